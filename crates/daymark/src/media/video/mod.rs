//! Video from files, pipes, streams and cameras, through ffmpeg and in constant memory.

mod decoder;
mod input;
mod log;
mod relay;

use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use daymark_vision::Image;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use self::decoder::Decoder;
pub use self::input::{Feed, Input};
use self::relay::{Liveness, Relay};
use crate::{Position, Result};

/// Resuming seeks this far before the frame that it resumes after, so as to meet that frame again.
const RUN_UP_S: f64 = 2.0;

/// A frame this share of a sampling interval before its start has only had its time rounded down.
const ROUNDING: f64 = 0.001;

/// One upright frame, with square pixels.
#[derive(Clone, Debug)]
pub struct Frame {
    /// Its number in the source, from 0. Frames that were skipped or dropped keep theirs.
    pub index: u64,
    /// Seconds since the start of the source.
    pub time_s: f64,
    /// Its pixels.
    pub image: Image,
}

/// Which frame of a video, and when.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Moment {
    /// The frame's number, from 0.
    pub frame: u64,
    /// Seconds since the start of the source.
    pub time_s: f64,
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
    /// When it starts, by the camera's clock.
    pub started: Option<Timestamp>,
}

/// How a [`Video`] is read.
#[derive(Clone, Debug, Default)]
pub struct VideoOptions {
    /// Give only this many frames for each second of video.
    pub fps: Option<f64>,
    /// Treat a pipe as live, and drop frames rather than lag. Cameras and endless streams always are.
    pub live: bool,
    /// Ends the video early.
    pub stop: Stop,
}

/// A request to stop, which any thread or a signal handler may make.
#[derive(Clone, Debug, Default)]
pub struct Stop(pub Arc<AtomicBool>);

/// A video's frames, in order. A damaged one gives the frames that can be read, and then an error.
pub struct Video {
    reader: Option<Reader>,
    stop: Stop,
    info: VideoInfo,
    size: (usize, usize),
    first: Option<Frame>,
}

enum Reader {
    File(Box<Decoder>),
    Feed(Relay),
}

impl Frame {
    /// Its number and time.
    pub fn moment(&self) -> Moment {
        Moment { frame: self.index, time_s: self.time_s }
    }

    /// Which of `fps` intervals a second it falls in. Sampling takes the first frame of each.
    pub(crate) fn interval(&self, fps: f64) -> i64 {
        (self.time_s * fps + ROUNDING).floor() as i64
    }
}

impl Stop {
    /// Asks for the work to end after the frame or photo in hand.
    pub fn request(&self) {
        self.0.store(true, Ordering::Relaxed);
    }

    /// Whether that has been asked.
    pub fn is_requested(&self) -> bool {
        self.0.load(Ordering::Relaxed)
    }
}

impl Video {
    /// Starts decoding the file, and waits for its first frame.
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        Self::read(&Input::File(path.as_ref().into()), &VideoOptions::default())
    }

    /// Starts decoding any input, and waits for its first frame.
    pub fn read(input: &Input, options: &VideoOptions) -> Result<Self> {
        let decoder = Decoder::start(input, options.fps, None)?;
        let liveness = match input {
            Input::File(path) if path.is_file() => return Self::new(Reader::File(decoder.into()), options),
            _ if options.live => Liveness::Always,
            Input::File(_) | Input::Feed(Feed::Piped) => Liveness::Never,
            Input::Feed(Feed::Url(_)) => Liveness::IfEndless,
            Input::Feed(Feed::Camera(_)) => Liveness::Always,
        };
        Self::new(Reader::Feed(Relay::start(input.to_string(), decoder, liveness)), options)
    }

    /// The frames of a file that follow one which an earlier reading with these options gave.
    pub fn resume(path: &Path, options: &VideoOptions, after: Moment) -> Result<Self> {
        let input = Input::File(path.into());
        let mut decoder = Decoder::start(&input, options.fps, Some((after.time_s - RUN_UP_S).max(0.0)))?;
        let met = std::iter::from_fn(|| decoder.read_frame().ok().flatten()).find(|frame| frame.time_s >= after.time_s);
        if met.is_some_and(|frame| frame.time_s == after.time_s) {
            decoder.renumber(after.frame);
        } else {
            // Some containers cannot seek exactly, so the frames are counted from the start.
            decoder = Decoder::start(&input, options.fps, None)?;
            while decoder.read_frame()?.is_some_and(|frame| frame.index < after.frame) {}
        }
        Self::new(Reader::File(decoder.into()), options)
    }

    /// The frames of a file from about `from_s` on. They have their true times, but are numbered from 0.
    pub(crate) fn seek(path: &Path, options: &VideoOptions, from_s: f64) -> Result<Self> {
        let decoder = Decoder::start(&Input::File(path.into()), options.fps, Some(from_s))?;
        Self::new(Reader::File(decoder.into()), options)
    }

    /// The time of its first frame, until that has been taken.
    pub(crate) fn first_time_s(&self) -> Option<f64> {
        self.first.as_ref().map(|frame| frame.time_s)
    }

    /// The damage that has been met so far in a file, for a reader that stops before the end would report it.
    pub(crate) fn damage(&self) -> Option<&str> {
        if let Some(Reader::File(decoder)) = &self.reader { decoder.damage.as_deref() } else { None }
    }

    fn new(reader: Reader, options: &VideoOptions) -> Result<Self> {
        let stop = options.stop.clone();
        let mut video = Self { reader: Some(reader), stop, info: VideoInfo::default(), size: (0, 0), first: None };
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

    /// Whether frames come at a pace of their own, so that reading ahead of the work would only add delay.
    pub fn is_fed(&self) -> bool {
        matches!(self.reader, Some(Reader::Feed(_)))
    }
}

impl Iterator for Video {
    type Item = Result<Frame>;

    fn next(&mut self) -> Option<Self::Item> {
        if self.first.is_some() {
            return self.first.take().map(Ok);
        }
        let read = match self.reader.as_mut().filter(|_| !self.stop.is_requested())? {
            Reader::File(decoder) => decoder.read_frame().map(|frame| frame.map(|frame| (frame, decoder.info))),
            Reader::Feed(relay) => relay.receive(&self.stop),
        };
        match &read {
            Ok(Some((frame, info))) => (self.info, self.size) = (*info, (frame.image.width(), frame.image.height())),
            _ => self.reader = None,
        }
        Some(read.transpose()?.map(|(frame, _)| frame))
    }
}
