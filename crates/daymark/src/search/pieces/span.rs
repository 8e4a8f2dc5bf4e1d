//! A stretch of a video.

use std::path::Path;

use daymark_vision::Image;

use crate::track::BEAT_S;
use crate::{Error, Input, Result, Video, VideoOptions};

/// Decoding starts this many seconds early, so that filters have settled.
const RUN_UP_S: f64 = 2.0;

/// The frames of a video from one time up to another.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Span {
    /// Where it starts, in seconds.
    pub from_s: f64,
    /// Where the next one starts. The last runs to the video's end.
    pub to_s: Option<f64>,
}

impl Span {
    /// Cuts a video of `duration_s` into spans of about `length_s`, and at least 5 seconds.
    pub fn split(duration_s: f64, length_s: f64) -> Vec<Self> {
        let beats = (duration_s / BEAT_S).floor();
        let count = (duration_s / length_s.max(BEAT_S)).round().min(beats).max(1.0) as usize;
        let seam = |n: usize| (beats * n as f64 / count as f64).floor() * BEAT_S;
        (0..count).map(|n| Self { from_s: seam(n), to_s: (n + 1 < count).then(|| seam(n + 1)) }).collect()
    }

    /// Its first frame's pixels in a video file.
    pub fn first_image(&self, path: &Path) -> Result<Image> {
        let mut frames = self.open(path, &VideoOptions::default())?;
        let first = frames.find(|frame| !frame.as_ref().is_ok_and(|frame| self.starts_after(frame.time_s)));
        Ok(first.ok_or_else(|| Error::bad_file(path.display(), format!("it ends before {} s", self.from_s)))??.image)
    }

    pub(super) fn starts_after(&self, time_s: f64) -> bool {
        self.from_s > 0.0 && time_s < self.from_s
    }

    /// The video from shortly before the span or, where it cannot seek to there, from its own start.
    pub(super) fn open(&self, path: &Path, options: &VideoOptions) -> Result<Video> {
        let seek = || Video::seek(path, options, self.from_s - RUN_UP_S).ok();
        let sought = (self.from_s > RUN_UP_S).then(seek).flatten();
        match sought.filter(|video| video.first_time_s().is_some_and(|time_s| time_s < self.from_s)) {
            Some(video) => Ok(video),
            None => Video::read(&Input::File(path.into()), options),
        }
    }
}
