//! Video, streamed from one ffmpeg process in constant memory.
//!
//! Frames arrive on its standard output as PAM pictures, which state their own size. A filter writes each one's time
//! to the log before the frame goes out.

use std::io::{self, BufRead, BufReader, Read};
use std::path::Path;
use std::process::{ChildStdout, Stdio};
use std::sync::mpsc::{Receiver, channel};

use daymark_vision::Image;

use super::MAX_PIXELS;
use super::exif::recorded_position;
use super::ffmpeg::{Ffmpeg, error_in, file_url, widen};
use super::photo::check_pixels;
use crate::{Error, Position, Result};

/// ffmpeg itself applies rotation, and counts time from the file's start.
const FILTERS: [&str; 7] = [
    "yadif=deint=interlaced",
    "scale=w=round(iw*sar):h=ih",
    "format=rgba",
    "settb=1/1000000",
    "metadata=mode=add:key=daymark:value=1",
    r"metadata=mode=print:key=daymark:direct=1:file='pipe\:2'",
    // The times are out, and the output must not be troubled by ones that repeat.
    "setpts=N/TB",
];

/// A video that had errors, and ends this many seconds before it should, was cut short.
const SHORTFALL_S: f64 = 0.25;

/// One upright frame, with square pixels.
#[derive(Clone, Debug)]
pub struct Frame {
    /// Its number, from 0.
    pub index: u64,
    /// Seconds since the start of the file.
    pub time_s: f64,
    /// Its pixels.
    pub image: Image,
}

/// What a video says of itself, where it does.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct VideoInfo {
    /// Its length in seconds.
    pub duration_s: Option<f64>,
    /// Its mean number of frames a second.
    pub frame_rate: Option<f64>,
    /// Where it was filmed.
    pub position: Option<Position>,
}

/// A video's frames, in order. A damaged one gives the frames that can be read, and then an error.
pub struct Video {
    name: String,
    ffmpeg: Ffmpeg,
    pictures: BufReader<ChildStdout>,
    notes: Receiver<Note>,
    info: VideoInfo,
    size: (usize, usize),
    first: Option<Frame>,
    frames_read: u64,
    time_s: f64,
    damage: Option<String>,
    ended: bool,
}

/// What a line of ffmpeg's log tells.
#[derive(Debug, PartialEq)]
enum Note {
    FrameTime(Option<f64>),
    Duration(f64),
    FrameRate(f64),
    Position(Position),
    /// ffmpeg would draw the text file as a film.
    Text,
    Error(String),
}

impl Video {
    /// Starts decoding the file, and waits for its first frame.
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        let name = path.as_ref().display().to_string();
        // Decoding is the smaller part of the work, and each further thread holds frames of its own.
        let threads = rayon::current_num_threads().div_ceil(2).min(8).to_string();
        let mut command = Ffmpeg::command();
        command.args(["-filter_threads", "1", "-threads", &threads, "-max_pixels", &MAX_PIXELS.to_string()]);
        command.args(["-protocol_whitelist", "file", "-i"]).arg(file_url(path.as_ref()));
        command.args(["-map", "0:V:0", "-vf", &FILTERS.join(","), "-fps_mode", "passthrough"]);
        command.args(["-threads", "1", "-c:v", "pam", "-f", "image2pipe", "pipe:1"]).stdout(Stdio::piped());

        let (sender, notes) = channel();
        let mut ffmpeg =
            Ffmpeg::start(&mut command, &name, move |line| drop(Note::of(line).map(|it| sender.send(it))))?;
        let pictures = ffmpeg.child.stdout.take().expect("the output is piped");
        widen(&pictures);
        let (pictures, info) = (BufReader::new(pictures), VideoInfo::default());
        let mut video = Self {
            name,
            ffmpeg,
            pictures,
            notes,
            info,
            size: (0, 0),
            first: None,
            frames_read: 0,
            time_s: 0.0,
            damage: None,
            ended: false,
        };
        video.first = video.next().transpose()?;
        Ok(video)
    }

    /// What it says of itself.
    pub fn info(&self) -> VideoInfo {
        self.info
    }

    /// The width and height of every frame.
    pub fn size(&self) -> (usize, usize) {
        self.size
    }

    fn read_frame(&mut self) -> Result<Option<Frame>> {
        let Ok(Some((width, height))) = read_pam_size(&mut self.pictures) else { return self.finish().map(|()| None) };
        self.size = (width, height);
        check_pixels(&self.name, self.size, MAX_PIXELS)?;
        let mut pixels = bytemuck::zeroed_vec(width * height);
        if self.pictures.read_exact(bytemuck::cast_slice_mut(&mut pixels)).is_err() {
            return self.finish().map(|()| None);
        }
        self.read_notes_to_frame()?;
        self.frames_read += 1;
        Ok(Some(Frame {
            index: self.frames_read - 1,
            time_s: self.time_s,
            image: Image::from_vec(width, height, pixels),
        }))
    }

    /// Takes in the log up to the next frame's time, or to its end.
    fn read_notes_to_frame(&mut self) -> Result<()> {
        let Self { info, damage, frames_read, .. } = self;
        for note in &self.notes {
            match note {
                Note::FrameTime(time_s) => {
                    self.time_s = time_s.unwrap_or(self.time_s);
                    break;
                }
                Note::Duration(seconds) => info.duration_s = info.duration_s.or(Some(seconds)),
                Note::FrameRate(rate) => info.frame_rate = info.frame_rate.or(Some(rate)),
                Note::Position(position) => info.position = info.position.or(Some(position)),
                Note::Text => return Err(unreadable(&self.name, "it is text")),
                // A recording that starts between key frames logs errors before its first whole frame.
                Note::Error(message) if *frames_read > 0 => *damage = damage.take().or(Some(message)),
                Note::Error(_) => {}
            }
        }
        Ok(())
    }

    /// Checks that the video was read to its end, and whole.
    fn finish(&mut self) -> Result<()> {
        let ending = self.ffmpeg.wait();
        self.read_notes_to_frame()?;
        let (frames, reached_s) = (self.frames_read, self.time_s + self.info.frame_rate.map_or(0.0, f64::recip));
        let complaint = self.damage.as_ref().or(ending.complaint.as_ref());
        let cause =
            complaint.map_or("ffmpeg stopped", |it| it.rsplit(&format!("file:{}: ", self.name)).next().unwrap_or(it));
        let missing_s = self.info.duration_s.map(|duration_s| duration_s - reached_s).filter(|&it| it > SHORTFALL_S);
        let fault = match missing_s {
            _ if frames == 0 => return Err(unreadable(&self.name, cause)),
            Some(missing_s) if complaint.is_some() || !ending.succeeded => {
                format!("the video is cut short: {frames} frames were read, and the last {missing_s:.1} s could not be")
            }
            _ if self.damage.is_some() || !ending.succeeded => {
                format!("the video is damaged: {frames} frames were read, and some may be missing or spoilt")
            }
            _ => return Ok(()),
        };
        Err(Error::bad_file(&self.name, format!("{fault} ({cause})")))
    }
}

impl Iterator for Video {
    type Item = Result<Frame>;

    fn next(&mut self) -> Option<Self::Item> {
        if self.first.is_some() || self.ended {
            return self.first.take().map(Ok);
        }
        let frame = self.read_frame().transpose();
        self.ended = !matches!(frame, Some(Ok(_)));
        frame
    }
}

impl Note {
    fn of(line: &str) -> Option<Self> {
        // This may follow part of a line from another of ffmpeg's threads.
        if let Some((before, _)) = line.rsplit_once(" pts_time:") {
            let microseconds = before.rsplit_once(" pts:")?.1.trim().parse::<f64>().ok();
            return Some(Self::FrameTime(microseconds.map(|it| it / 1e6)));
        }
        let Some(said) = line.strip_prefix("[info] ").map(str::trim) else {
            return error_in(line).map(|message| Self::Error(message.into()));
        };
        let (subject, rest) = said.split_once(':')?;
        match subject.trim_end() {
            "Duration" => {
                let mut parts = rest.split(',').next()?.trim().split(':');
                parts.try_fold(0.0, |sum, part| Some(60.0 * sum + part.parse::<f64>().ok()?)).map(Self::Duration)
            }
            "Stream #0" => {
                let rate = rest.split(", ").find_map(|field| field.strip_suffix(" fps")?.parse::<f64>().ok());
                rate.filter(|rate| rate.is_normal() && *rate > 0.0).map(Self::FrameRate)
            }
            "location" | "com.apple.quicktime.location.ISO6709" => iso_6709(rest.trim()).map(Self::Position),
            subject => subject.starts_with("Input #0, tty,").then_some(Self::Text),
        }
    }
}

/// Reads `+27.1281+100.2508+000.000/`, as phones write it.
fn iso_6709(text: &str) -> Option<Position> {
    let starts: Vec<_> = text.match_indices(['+', '-', '/']).map(|(start, _)| start).collect();
    let number = |n: usize| text[*starts.get(n)?..*starts.get(n + 1).unwrap_or(&text.len())].parse().ok();
    recorded_position(number(0)?, number(1)?)
}

/// Reads the header of the next picture, if there is one.
fn read_pam_size(pictures: &mut impl BufRead) -> io::Result<Option<(usize, usize)>> {
    let (mut width, mut height) = (None, None);
    for line in pictures.lines() {
        match line?.split_ascii_whitespace().collect::<Vec<_>>()[..] {
            ["WIDTH", value] => width = value.parse().ok(),
            ["HEIGHT", value] => height = value.parse().ok(),
            ["ENDHDR"] => return Ok(width.zip(height)),
            _ => {}
        }
    }
    Ok(None)
}

fn unreadable(name: &str, cause: &str) -> Error {
    Error::bad_file(name, format!("not a photo, nor a video that ffmpeg can read ({cause})"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_log_gives_times_length_rate_and_position() {
        for (line, note) in [
            ("frame:12345 pts:3600000001 pts_time:3600", Note::FrameTime(Some(3600.000001))),
            ("[info]   Metadata:frame:0    pts:NOPTS   pts_time:NOPTS", Note::FrameTime(None)),
            ("[info]   Duration: 01:02:03.50, start: 0.000000, bitrate: 12317 kb/s", Note::Duration(3723.5)),
            (
                "[info]   Stream #0:0[0x1](und): Video: h264, yuv420p(tv, bt709), 29.97 fps, 60 tbr",
                Note::FrameRate(29.97),
            ),
            ("[info]     location        : -27.25+112.5+010.0/", Note::Position(Position { lat: -27.25, lon: 112.5 })),
            ("[h264 @ 0x55] [error] no frame!", Note::Error("no frame!".into())),
        ] {
            assert_eq!(Note::of(line), Some(note));
        }
        assert_eq!(Note::of("[info]   Duration: N/A, bitrate: N/A"), None);
    }
}
