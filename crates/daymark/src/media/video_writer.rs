//! Video, written through ffmpeg.

use std::io::Write;
use std::path::Path;
use std::process::Stdio;

use super::Frame;
use super::ffmpeg::{Ffmpeg, file_url, widen};
use crate::{Error, Result};

/// For a source that states no rate.
const DEFAULT_FRAME_RATE: f64 = 25.0;

/// The longest that a frame is held to bridge a gap in the source's times.
const MAX_HOLD_S: f64 = 10.0;

/// Writes frames of one size to a video file, in the format that its name asks for.
pub struct VideoWriter {
    name: String,
    ffmpeg: Ffmpeg,
    frame_rate: f64,
    /// The time at which the next frame written will be shown.
    clock_s: f64,
}

impl VideoWriter {
    /// Starts the file, in place of any that is there.
    pub fn create(path: &Path, (width, height): (usize, usize), frame_rate: Option<f64>) -> Result<Self> {
        let (name, frame_rate) = (path.display().to_string(), frame_rate.unwrap_or(DEFAULT_FRAME_RATE));
        let mut command = Ffmpeg::command();
        command.args(["-f", "rawvideo", "-pixel_format", "rgba", "-video_size", &format!("{width}x{height}")]);
        command.args(["-framerate", &frame_rate.to_string(), "-i", "pipe:0"]).stdin(Stdio::piped());
        // Players need 4:2:0, which needs even sides.
        command.args(["-vf", "pad=ceil(iw/2)*2:ceil(ih/2)*2,format=yuv420p", "-preset", "veryfast", "-y"]);
        let ffmpeg = Ffmpeg::start(command.arg(file_url(path)), &name, |_| {})?;
        ffmpeg.child.stdin.iter().for_each(widen);
        Ok(Self { name, ffmpeg, frame_rate, clock_s: 0.0 })
    }

    /// Adds a frame, repeated where the source's rate drops, so that the file keeps the source's time.
    pub fn write(&mut self, frame: &Frame) -> Result<()> {
        self.clock_s = self.clock_s.max(frame.time_s - MAX_HOLD_S);
        let repeats = ((frame.time_s - self.clock_s) * self.frame_rate).max(0.0) as usize;
        self.clock_s += (1 + repeats) as f64 / self.frame_rate;
        let (pipe, pixels) = (self.ffmpeg.child.stdin.as_mut(), frame.image.values().as_flattened());
        match pipe.map(|pipe| (0..=repeats).try_for_each(|_| pipe.write_all(pixels))) {
            Some(Ok(())) => Ok(()),
            _ => self.finish().and(Err(Error::bad_file(&self.name, "ffmpeg stopped taking frames"))),
        }
    }

    /// Completes the file. Dropping the writer does too, but cannot report a failure.
    pub fn finish(&mut self) -> Result<()> {
        let ending = self.ffmpeg.wait();
        match ending.complaint {
            None if ending.succeeded => Ok(()),
            cause => {
                Err(Error::bad_file(&self.name, format!("ffmpeg could not write it ({})", cause.unwrap_or_default())))
            }
        }
    }
}

impl Drop for VideoWriter {
    fn drop(&mut self) {
        self.ffmpeg.wait();
    }
}
