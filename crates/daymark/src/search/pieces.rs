//! Searching a long video in pieces, on any machines and in any order, and joining their sightings.
//!
//! A piece starts with a run-up through the end of the one before. Both then know the last frame before the seam and
//! the tracks in it, which gives the later piece its frame numbers, and tells which sightings go on.

use std::collections::{BTreeMap, HashMap};
use std::path::Path;

use daymark_vision::{Image, Rect};
use serde::{Deserialize, Serialize};

use super::clip::pace;
use crate::survey::{Gathered, OpenSightings};
use crate::track::BEAT_S;
use crate::{Detection, Error, Finder, Input, Moment, Result, Sighting, Tracker, Video, VideoOptions};

/// Longer than a track stays hidden or doubtful, so that the tracker knows at the seam what an unbroken one would.
const RUN_UP_S: f64 = BEAT_S;

/// Two pieces follow the same instance if the boxes in which they last saw it overlap this much.
const SAME_INSTANCE: f32 = 0.3;

/// The frames of a video from one time up to another.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Span {
    /// Where it starts, in seconds.
    pub from_s: f64,
    /// Where the next one starts. The last runs to the video's end.
    pub to_s: Option<f64>,
}

/// What was seen in one [`Span`] of a video. It serialises, for the same release of Daymark to read.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Piece {
    /// The end of the run-up, and of the span. Frames and tracks are numbered from the start of the run-up.
    start: Seam,
    end: Seam,
    sightings: Vec<Gathered>,
    /// Whether time ran backwards, as in recordings that were strung together, so that spans mean nothing.
    is_disordered: bool,
    fault: Option<String>,
}

/// The last frame before a seam, and each track that goes on, with its landmark and where that was last seen.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
struct Seam {
    frame: Option<Moment>,
    tracks: BTreeMap<u64, (String, Rect)>,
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
        let first = frames.find(|frame| !frame.as_ref().is_ok_and(|frame| frame.time_s < self.from_s));
        Ok(first.ok_or_else(|| Error::bad_file(path.display(), format!("it ends before {} s", self.from_s)))??.image)
    }

    /// The video from the start of the run-up or, where it cannot seek to a frame before the span, from its own.
    fn open(&self, path: &Path, options: &VideoOptions) -> Result<Video> {
        let seek = || Video::seek(path, options, self.from_s - RUN_UP_S).ok();
        let sought = (self.from_s > RUN_UP_S).then(seek).flatten();
        match sought.filter(|video| video.first_time_s().is_some_and(|time_s| time_s < self.from_s - RUN_UP_S / 2.0)) {
            Some(video) => Ok(video),
            None => Video::read(&Input::File(path.into()), options),
        }
    }
}

impl Piece {
    /// Tracks `finder`'s landmarks through one span of a video file. What can be read of a damaged one is kept.
    pub fn search(finder: &Finder, path: &Path, span: Span, options: &VideoOptions) -> Self {
        let mut piece = Self::default();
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
    /// There are none if the pieces do not meet, because the video's clock jumps. It must then be searched in one.
    pub fn join(pieces: Vec<Self>) -> Option<Vec<Sighting>> {
        let is_split = pieces.len() > 1;
        let (mut joined, mut before) = (Vec::<Gathered>::new(), Seam::default());
        // For each track of the piece before, its place in `joined`.
        let mut places = HashMap::new();
        for mut piece in pieces {
            let [ours, theirs] = [&piece.start, &before].map(|seam| seam.frame.map(|frame| frame.time_s));
            if is_split && piece.is_disordered || ours != theirs {
                return None;
            }
            piece.renumber(before.frame.zip(piece.start.frame).map_or(Some(0), |(a, b)| a.frame.checked_sub(b.frame))?);
            let links = piece.start.links(&before).into_iter();
            places = links.filter_map(|(track, earlier)| Some((track, *places.get(&earlier)?))).collect();
            piece.sightings.sort_by_key(|gathered| gathered.sighting.track);
            for mut gathered in piece.sightings {
                let place = *places.entry(gathered.sighting.track).or_insert(joined.len());
                gathered.sighting.track = place as u64 + 1;
                match joined.get_mut(place) {
                    Some(earlier) => earlier.extend(gathered),
                    None => joined.push(gathered),
                }
            }
            before = piece.end;
        }
        Some(joined.into_iter().map(|gathered| gathered.sighting).collect())
    }

    fn track(&mut self, finder: &Finder, path: &Path, span: Span, options: &VideoOptions) -> Result<()> {
        let (mut video, name) = (span.open(path, options)?, path.display().to_string());
        let (_, frame_s) = pace(&video.info(), options.fps);
        let (mut tracker, mut open, mut outcome) = (Tracker::new(finder), OpenSightings::default(), Ok(()));
        for frame in video.by_ref().map_while(|frame| frame.map_err(|error| outcome = Err(error)).ok()) {
            if span.to_s.is_some_and(|to_s| frame.time_s >= to_s) {
                break;
            }
            self.is_disordered |= self.end.frame.is_some_and(|last| frame.time_s < last.time_s);
            let is_own = span.from_s == 0.0 || frame.time_s >= span.from_s;
            let detections =
                if is_own || frame.time_s >= span.from_s - RUN_UP_S { tracker.track(&frame) } else { Vec::new() };
            self.end.advance(frame.moment(), &tracker, &detections);
            if is_own {
                self.sightings.extend(open.follow(&name, &tracker, &detections, &frame, frame_s, None));
            } else {
                self.start = self.end.clone();
            }
        }
        self.sightings.extend(open.end(|_| false));
        let damaged = |cause| format!("the video is damaged: some frames may be missing or spoilt ({cause})");
        video.damage().map_or(outcome, |cause| Err(Error::bad_file(&name, damaged(cause))))
    }

    fn renumber(&mut self, offset: u64) {
        let sightings = self.sightings.iter_mut().map(|gathered| &mut gathered.sighting);
        let moments = sightings.flat_map(|Sighting { from, to, best, .. }| [from, to, best]);
        moments.chain(&mut self.end.frame).for_each(|moment| moment.frame += offset);
    }
}

impl Seam {
    fn advance(&mut self, frame: Moment, tracker: &Tracker, detections: &[Detection]) {
        self.frame = Some(frame);
        self.tracks.extend(detections.iter().filter_map(|it| Some((it.track?, (it.landmark.clone(), it.bounds)))));
        self.tracks.retain(|&track, _| tracker.confirmed().any(|(other, _)| other == track));
    }

    /// For each of its tracks that continues one of `earlier`'s, which that is.
    fn links(&self, earlier: &Self) -> HashMap<u64, u64> {
        let mut pairs = Vec::new();
        for (&track, (landmark, bounds)) in &self.tracks {
            let alike = earlier.tracks.iter().filter(|(_, (other, _))| other == landmark);
            pairs.extend(alike.map(|(&other, (_, other_bounds))| (bounds.overlap(other_bounds), track, other)));
        }
        pairs.sort_by(|a, b| b.0.total_cmp(&a.0));
        let mut links = HashMap::new();
        for (_, track, other) in pairs.into_iter().take_while(|pair| pair.0 >= SAME_INSTANCE) {
            if !links.values().any(|&taken| taken == other) {
                links.entry(track).or_insert(other);
            }
        }
        links
    }
}
