//! Searching a long video in pieces, on any machines and in any order, and joining their sightings.
//!
//! What a tracker does depends on all that it has seen, so one that starts at a seam is wrong for a while. The piece
//! before therefore runs on past the seam, beside an [`Understudy`], until both are in the same state. It reports the
//! sightings that have ended by then, and the next piece those that end later. They are those of an unbroken search.

mod span;
mod understudy;

use std::collections::HashMap;
use std::path::Path;

use daymark_vision::Pyramid;
use serde::{Deserialize, Serialize};

pub use self::span::Span;
use self::understudy::Understudy;
use super::clip::pace;
use crate::survey::{Gathered, OpenSightings};
use crate::track::Schedule;
use crate::{Error, Finder, Frame, Moment, Result, Sighting, Tracker, VideoOptions};

/// A piece gives up when the next cannot take over within this many seconds, lest each run to the video's end.
const LONGEST_OVERRUN_S: f64 = 300.0;

/// Stands for a frame after the video's last.
const END: u64 = u64::MAX;

/// What was seen in one [`Span`] of a video. It serialises, for the same release of Daymark to read.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Piece {
    /// Its first frame, and the next piece's. Frames are numbered from wherever decoding began.
    start: Option<Seam>,
    end: Option<Seam>,
    /// The last frame that it answers for. There is none if it gave up, or if time ran backwards.
    until: Option<u64>,
    seen: Vec<Seen>,
    fault: Option<String>,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
struct Seam {
    at: Moment,
    checksum: u32,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
struct Seen {
    gathered: Gathered,
    /// The frames in which its track was confirmed and ended.
    confirmed: u64,
    ended: u64,
    /// The next piece's track that continues it.
    goes_on_as: Option<u64>,
}

impl Piece {
    /// Tracks `finder`'s landmarks through one span of a video file. What can be read of a damaged one is kept.
    pub fn search(finder: &Finder, path: &Path, span: Span, options: &VideoOptions) -> Self {
        let mut piece = Self { until: Some(END), ..Self::default() };
        piece.fault = piece.track(finder, path, span, options).err().map(|error| match span.from_s {
            0.0 => error.to_string(),
            from_s => format!("{error}, counting from about {from_s} s"),
        });
        piece
    }

    /// What went wrong in reading it, as a line that names the file.
    pub fn fault(&self) -> Option<&str> {
        self.fault.as_deref()
    }

    /// The sightings in all of a video's pieces, which are given in order, by track.
    ///
    /// There are none if the pieces do not meet, as when the video's clock jumps. It must then be searched in one.
    pub fn join(pieces: Vec<Self>) -> Option<Vec<Sighting>> {
        let (mut joined, mut going_on) = (Vec::<Seen>::new(), HashMap::<u64, usize>::new());
        // Where the piece before met this one, and the last frame that has been answered for.
        let mut before: Option<(Option<Seam>, u64)> = None;
        for mut piece in pieces {
            match before {
                Some((_, END)) => break,
                Some((seam, _)) => piece.renumber(piece.start?.offset_to(seam?)?),
                None => {}
            }
            let (done, until) = (before.map(|(_, done)| done), piece.until?);
            let mut continued = std::mem::take(&mut going_on);
            for seen in piece.seen {
                if Some(seen.ended) <= done && seen.goes_on_as.is_none() {
                    continue;
                }
                let place = continued.remove(&seen.gathered.sighting.track).unwrap_or(joined.len());
                going_on.extend(seen.goes_on_as.map(|track| (track, place)));
                match joined.get_mut(place) {
                    Some(earlier) => earlier.gathered.extend(seen.gathered),
                    None => joined.push(seen),
                }
            }
            if !continued.is_empty() || Some(until) < done && !going_on.is_empty() {
                return None;
            }
            before = Some((piece.end, until.max(done.unwrap_or(0))));
        }
        joined.sort_by_key(|seen| (seen.confirmed, seen.gathered.sighting.from.frame, seen.gathered.sighting.track));
        Some(joined.into_iter().zip(1..).map(|(seen, track)| Sighting { track, ..seen.gathered.sighting }).collect())
    }

    fn track(&mut self, finder: &Finder, path: &Path, span: Span, options: &VideoOptions) -> Result<()> {
        let (mut video, name) = (span.open(path, options)?, path.display().to_string());
        let (_, frame_s) = pace(&video.info(), options.fps);
        let (mut tracker, mut understudy) = (Tracker::new(finder), Understudy::new(finder));
        let (mut open, mut confirmed) = (OpenSightings::default(), HashMap::new());
        let (mut schedule, mut last_s, mut outcome) = (Schedule::default(), f64::MIN, Ok(()));
        let (mut ended, mut lasting) = (Vec::new(), Vec::new());
        for frame in video.by_ref().map_while(|frame| frame.map_err(|error| outcome = Err(error)).ok()) {
            let is_disordered = frame.time_s < std::mem::replace(&mut last_s, frame.time_s) && span != Span::default();
            let overrun_s = span.to_s.map_or(f64::MIN, |to_s| frame.time_s - to_s);
            if is_disordered || overrun_s > LONGEST_OVERRUN_S {
                self.until = None;
                break;
            }
            if span.starts_after(frame.time_s) {
                continue;
            }
            self.start.get_or_insert_with(|| Seam::at(&frame));
            let searched =
                schedule.is_due(finder, &frame).then(|| Tracker::search(finder, &Pyramid::new(&frame.image)));
            let detections = tracker.track_searched(&frame, searched.clone());
            tracker.confirmed().for_each(|(track, _)| _ = confirmed.entry(track).or_insert(frame.index));
            let gone = open.follow(&name, &tracker, &detections, &frame, frame_s, None);
            ended.extend(gone.into_iter().map(|gathered| (gathered, frame.index)));
            if overrun_s >= 0.0 {
                self.end.get_or_insert_with(|| Seam::at(&frame));
                if let Some(pairs) = understudy.follow(&tracker, &detections, &frame, searched) {
                    (self.until, lasting) = (Some(frame.index), pairs);
                    break;
                }
            }
        }
        let until = self.until.unwrap_or(END);
        let goes_on_as = |track| lasting.iter().find(|pair| pair.0 == track).map(|pair| pair.1);
        let last = open.end(|track| until != END && goes_on_as(track).is_none());
        for (gathered, ended) in ended.into_iter().chain(last.into_iter().map(|gathered| (gathered, until))) {
            let track = gathered.sighting.track;
            self.seen.push(Seen { gathered, confirmed: confirmed[&track], ended, goes_on_as: goes_on_as(track) });
        }
        let damaged = |cause| format!("the video is damaged: some frames may be missing or spoilt ({cause})");
        video.damage().map_or(outcome, |cause| Err(Error::bad_file(&name, damaged(cause))))
    }

    fn renumber(&mut self, offset: u64) {
        let frames = self.seen.iter_mut().flat_map(|Seen { gathered, confirmed, ended, .. }| {
            let Sighting { from, to, best, .. } = &mut gathered.sighting;
            [&mut from.frame, &mut to.frame, &mut best.frame, confirmed, ended]
        });
        let own = self.end.iter_mut().map(|seam| &mut seam.at.frame).chain(&mut self.until);
        frames.chain(own).for_each(|frame| *frame = frame.saturating_add(offset));
    }
}

impl Seam {
    fn at(frame: &Frame) -> Self {
        Self { at: frame.moment(), checksum: crc32fast::hash(frame.image.values().as_flattened()) }
    }

    /// What turns its frame numbers into `other`'s, provided that both are the same frame.
    fn offset_to(self, other: Self) -> Option<u64> {
        let is_same = (self.at.time_s, self.checksum) == (other.at.time_s, other.checksum);
        other.at.frame.checked_sub(self.at.frame).filter(|_| is_same)
    }
}
