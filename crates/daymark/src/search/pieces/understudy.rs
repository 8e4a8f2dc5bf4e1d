//! Finding the frame from which the next piece can take over.

use crate::track::Searched;
use crate::{Detection, Finder, Frame, Moment, Tracker};

/// A tracker needs this many frames to learn how much the picture usually changes, by which it tells cuts.
const SETTLING_FRAMES: u32 = 30;

/// A landmark that never leaves would keep the trackers apart for ever. After both have followed it for this many
/// seconds, in boxes that overlap this much, they count as agreeing on it.
const LASTING_S: f64 = 30.0;
const SAME_INSTANCE: f32 = 0.5;

/// A tracker that starts at a seam, and so does exactly what the next piece's does.
pub(super) struct Understudy<'a> {
    tracker: Tracker<'a>,
    frames: u32,
}

impl<'a> Understudy<'a> {
    pub fn new(finder: &'a Finder) -> Self {
        Self { tracker: Tracker::new(finder), frames: 0 }
    }

    /// Tracks the frame in which `lead` has just made `detections`. Once both are in one state, it gives the tracks
    /// that last, each by the lead's number and by its own.
    pub fn follow(
        &mut self,
        lead: &Tracker,
        detections: &[Detection],
        frame: &Frame,
        searched: Option<Searched>,
    ) -> Option<Vec<(u64, u64)>> {
        let own = self.tracker.track_searched(frame, searched);
        let mut unpaired = lasting(&self.tracker, &own, frame.moment());
        let pair = |(track, theirs): (u64, &Detection)| {
            let is_same = |(_, ours): &mut (u64, &Detection)| {
                ours.landmark == theirs.landmark && ours.bounds.overlap(&theirs.bounds) >= SAME_INSTANCE
            };
            Some((track, unpaired.extract_if(.., is_same).next()?.0))
        };
        let pairs: Vec<_> = lasting(lead, detections, frame.moment()).into_iter().filter_map(pair).collect();
        let (theirs, ours): (Vec<_>, Vec<_>) = pairs.iter().copied().unzip();
        self.frames += 1;
        let agree = self.frames >= SETTLING_FRAMES && lead.state.essence(&theirs) == self.tracker.state.essence(&ours);
        agree.then_some(pairs)
    }
}

fn lasting<'d>(tracker: &Tracker, detections: &'d [Detection], now: Moment) -> Vec<(u64, &'d Detection)> {
    let old = tracker.confirmed().filter(|(_, first)| now.time_s - first.time_s >= LASTING_S);
    old.filter_map(|(track, _)| Some((track, detections.iter().find(|it| it.track == Some(track))?))).collect()
}
