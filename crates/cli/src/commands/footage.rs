//! The options for reading video, which `find` and `guide` share.

use std::path::PathBuf;

use clap::Args;
use daymark::{Error, Result, Stop, Trail, VideoOptions};
use jiff::{SignedDuration, Timestamp};
use signal_hook::consts::TERM_SIGNALS;
use signal_hook::flag;

use crate::output::INTERRUPTED;

#[derive(Args)]
#[command(next_help_heading = "Video")]
pub struct FootageArguments {
    /// Look at only this many frames for each second of video
    #[arg(long, value_name = "N", value_parser = parse_rate)]
    fps: Option<f64>,

    /// Drop frames of a pipe rather than lag, as for cameras and streams
    #[arg(long)]
    live: bool,

    /// A GPX track of the camera, matched to the video by time; may be repeated
    #[arg(long, value_name = "FILE")]
    gpx: Vec<PathBuf>,

    /// What to add to the camera's clock to get the track's: seconds, or as in -2h or 1h30m
    #[arg(long, value_name = "TIME", requires = "gpx", allow_hyphen_values = true, value_parser = parse_offset)]
    clock_offset: Option<SignedDuration>,

    /// When the video starts, if it does not record that itself, as in 2026-05-01T14:30:00+02:00
    #[arg(long, value_name = "TIME", requires = "gpx")]
    start: Option<Timestamp>,
}

impl FootageArguments {
    /// How to read video. From now on Ctrl-C asks the work to stop, and a second one ends the program.
    pub fn video(&self) -> Result<VideoOptions> {
        let stop = Stop::default();
        for &signal in TERM_SIGNALS {
            flag::register_conditional_shutdown(signal, INTERRUPTED.into(), stop.0.clone())
                .and_then(|_| flag::register(signal, stop.0.clone()))
                .map_err(Error::io("the signal handler".as_ref()))?;
        }
        Ok(VideoOptions { fps: self.fps, live: self.live, stop })
    }

    /// Where the camera was while it filmed this many videos.
    pub fn trail(&self, videos: usize) -> Result<Option<Trail>> {
        if self.start.is_some() && videos > 1 {
            return Err(Error::Invalid(format!("--start is one video's start, and there are {videos}")));
        }
        let mut trail = (!self.gpx.is_empty()).then(|| Trail::read(&self.gpx)).transpose()?;
        if let Some(trail) = &mut trail {
            (trail.clock_offset, trail.start) = (self.clock_offset.unwrap_or_default(), self.start);
        }
        Ok(trail)
    }
}

fn parse_rate(text: &str) -> Result<f64, &'static str> {
    text.parse().ok().filter(|rate| (0.001..=1000.0).contains(rate)).ok_or("a rate is a number from 0.001 to 1000")
}

fn parse_offset(text: &str) -> Result<SignedDuration, jiff::Error> {
    text.parse().map_or_else(|_| text.parse(), SignedDuration::try_from_secs_f64)
}

/// `1:02:03.4`, or `2:03.4` within the first hour.
pub fn clock(seconds: f64) -> String {
    let tenths = (seconds * 10.0).round() as u64;
    let (minutes, seconds) = (tenths / 600, (tenths % 600) as f64 / 10.0);
    if minutes < 60 {
        format!("{minutes}:{seconds:04.1}")
    } else {
        format!("{}:{:02}:{seconds:04.1}", minutes / 60, minutes % 60)
    }
}
