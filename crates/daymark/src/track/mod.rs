//! Following landmarks through video: search now and then, align in between, and add up the evidence.

mod cuts;
mod evidence;
mod likeness;
mod motion;
mod tracks;

use daymark_vision::Pyramid;
use serde::{Deserialize, Serialize};

use self::cuts::Cuts;
use self::evidence::{WEAKEST_START, is_outshone, is_promising};
use self::tracks::{Step, Track};
use crate::find::{Finding, best_of_each_thing, is_same_instance};
use crate::{Detection, Finder, Frame, Moment};

/// The least and the most seconds between searches of the whole frame.
const SEARCH_INTERVAL_S: [f64; 2] = [0.1, 0.5];

/// The first frame of every so many seconds is searched too, so that a tracker which starts late falls into step.
pub(crate) const BEAT_S: f64 = 5.0;

/// Pixels times landmarks that are searched for each second of video, within those bounds: about half a core.
const SEARCHED_PER_SECOND: f64 = 1.4e8;

/// Describing a frame costs as much as scanning it for this many landmarks.
const FRAME_COST: usize = 4;

/// Frames this many seconds apart are separate photos rather than a moving picture.
const SPARSE_S: f32 = 0.35;

/// Follows a [`Finder`]'s landmarks through one video. It uses no later frame than the one it is given.
pub struct Tracker<'a> {
    finder: &'a Finder,
    pub(crate) state: TrackerState,
}

/// All that a tracker remembers, so that an interrupted survey can go on exactly where it stopped.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct TrackerState {
    tracks: Vec<Track>,
    /// The number of tracks that have been confirmed, and so the last id.
    confirmed: u64,
    last_time_s: Option<f64>,
    cuts: Cuts,
    pub schedule: Schedule,
}

/// Which frames are searched whole. It depends on their times alone, so that they can be searched ahead, in parallel.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Schedule {
    last_s: Option<f64>,
}

/// The findings of a search of the whole frame, each with its target's index.
pub(crate) type Searched = Vec<(usize, Finding)>;

impl TrackerState {
    /// What decides its future, apart from the numbers of tracks and from the tracks in `except`.
    pub fn essence(&self, except: &[u64]) -> Self {
        let kept = self.tracks.iter().filter(|track| track.id.is_none_or(|id| !except.contains(&id)));
        let mut tracks: Vec<_> = kept.cloned().collect();
        tracks.iter_mut().for_each(|track| track.id = track.id.and(Some(0)));
        Self { tracks, schedule: self.schedule, ..Self::default() }
    }
}

impl Schedule {
    /// Whether `frame`, which follows the last one given, is due for a search.
    pub fn is_due(&mut self, finder: &Finder, frame: &Frame) -> bool {
        let work = frame.image.values().len() * (finder.targets().len() + FRAME_COST);
        let interval_s = (work as f64 / SEARCHED_PER_SECOND).clamp(SEARCH_INTERVAL_S[0], SEARCH_INTERVAL_S[1]);
        let beat = |time_s: f64| (time_s / BEAT_S).floor();
        let is_due = self.last_s.is_none_or(|last_s| {
            !(0.0..0.99 * interval_s).contains(&(frame.time_s - last_s)) || beat(last_s) != beat(frame.time_s)
        });
        if is_due {
            self.last_s = Some(frame.time_s);
        }
        is_due
    }
}

impl<'a> Tracker<'a> {
    /// A tracker that has seen nothing yet.
    pub fn new(finder: &'a Finder) -> Self {
        Self { finder, state: TrackerState::default() }
    }

    /// The confirmed landmarks in the video's next frame, best first, each with its track's id.
    pub fn track(&mut self, frame: &Frame) -> Vec<Detection> {
        self.track_searched(frame, None)
    }

    /// Goes on from a state that was saved, without any track that cannot be of this finder's.
    pub(crate) fn restore(&mut self, state: TrackerState) {
        self.state = state;
        self.state.tracks.retain(|track| track.target < self.finder.targets().len());
    }

    /// What [`Tracker::track_searched`] takes for a frame that the [`Schedule`] names.
    pub(crate) fn search(finder: &Finder, pixels: &Pyramid) -> Searched {
        finder.search(pixels, finder.least_odds() + WEAKEST_START)
    }

    pub(crate) fn track_searched(&mut self, frame: &Frame, searched: Option<Searched>) -> Vec<Detection> {
        let (finder, pixels) = (self.finder, Pyramid::new(&frame.image));
        let step = self.advance(frame.moment());
        let is_cut = self.state.cuts.is_cut(&pixels) && !step.stands_alone;
        if is_cut {
            self.state.tracks.clear();
        }
        let mut seen: Vec<_> = self.state.tracks.iter().map(|track| track.follow(finder, &pixels, &step)).collect();
        let is_slipping = self.state.tracks.iter().zip(&seen).any(|(track, seen)| track.is_slipping(seen, &step));
        if self.state.schedule.is_due(finder, frame) || is_cut || is_slipping {
            self.assign(searched.unwrap_or_else(|| Self::search(finder, &pixels)), &mut seen, &step);
        }
        self.keep_one_track_a_thing(&mut seen);
        self.weigh(&seen, &pixels, &step);
        self.detections(frame)
    }

    /// The ids of the tracks that have not ended, each with its first frame, which precedes its confirmation.
    pub(crate) fn confirmed(&self) -> impl Iterator<Item = (u64, Moment)> + '_ {
        self.state.tracks.iter().filter_map(|track| Some((track.id?, track.first)))
    }

    fn advance(&mut self, now: Moment) -> Step {
        let seconds = self.state.last_time_s.replace(now.time_s).map(|last_s| (now.time_s - last_s) as f32);
        Step { now, threshold: self.finder.least_odds(), stands_alone: seconds.is_none_or(|it| it.abs() >= SPARSE_S) }
    }

    /// Gives each finding of a search to the track that it continues, or to a new one.
    fn assign(&mut self, searched: Searched, seen: &mut Vec<Option<(usize, Finding)>>, step: &Step) {
        let (targets, tracks) = (self.finder.targets(), &mut self.state.tracks);
        for (target, finding) in searched {
            let own = || (0..tracks.len()).filter(|&n| targets[tracks[n].target].landmark == targets[target].landmark);
            let is_followed = |&n: &usize| seen[n].is_some_and(|(_, followed)| is_same_instance(&followed, &finding));
            let is_free =
                |&n: &usize| seen[n].is_none_or(|(_, followed)| followed.odds < step.threshold.min(finding.odds - 4.0));
            let nearest = own().filter(is_free).filter_map(|n| Some((n, tracks[n].distance_to(&finding, step)?)));
            match own().find(is_followed).or_else(|| Some(nearest.min_by(|a, b| a.1.total_cmp(&b.1))?.0)) {
                Some(n) if seen[n].is_none_or(|(_, followed)| followed.odds < finding.odds) => {
                    seen[n] = Some((target, finding))
                }
                None if is_promising(finding.odds - step.threshold, finding.size()) => {
                    tracks.push(Track::new(target, &finding, step.now));
                    seen.push(Some((target, finding)));
                }
                _ => {}
            }
        }
    }

    /// Takes its finding from each track that another explains, so that tracks neither merge nor swap.
    fn keep_one_track_a_thing(&self, seen: &mut [Option<(usize, Finding)>]) {
        let kept = best_of_each_thing(self.finder.targets(), seen.iter().flatten().copied().collect());
        let mut unclaimed: Vec<_> = kept.into_iter().map(Some).collect();
        // Tracks are in order of age, so an instance that two of them follow stays with the older.
        for seen in seen.iter_mut().filter(|seen| seen.is_some()) {
            let targets = self.finder.targets();
            let is_own = |kept: &&mut Option<(usize, Finding)>| {
                let same = |((a, kept), (b, own)): ((usize, Finding), (usize, Finding))| {
                    targets[a].landmark == targets[b].landmark && kept.bounds.overlap(&own.bounds) > 0.5
                };
                kept.zip(*seen).is_some_and(same)
            };
            *seen = unclaimed.iter_mut().find(is_own).and_then(Option::take);
        }
    }

    fn weigh(&mut self, seen: &[Option<(usize, Finding)>], frame: &Pyramid, step: &Step) {
        let (TrackerState { tracks, confirmed, .. }, targets) = (&mut self.state, self.finder.targets());
        for (track, own) in tracks.iter_mut().zip(seen) {
            let Some((target, finding)) = *own else { continue };
            let mut copies =
                seen.iter().flatten().filter(|(other, _)| targets[*other].landmark == targets[target].landmark);
            let outshone = copies.any(|(_, copy)| is_outshone(&finding, copy));
            if track.update(target, finding, outshone, frame, step) && track.id.is_none() {
                *confirmed += 1;
                track.id = Some(*confirmed);
            }
        }
        tracks.retain(|track| !track.has_ended(step));
    }

    fn detections(&self, frame: &Frame) -> Vec<Detection> {
        let mut detections: Vec<_> =
            self.state.tracks.iter().filter_map(|track| track.detection(self.finder, frame)).collect();
        detections.sort_by(|a, b| b.score.total_cmp(&a.score));
        detections
    }
}
