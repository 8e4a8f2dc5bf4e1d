//! One instance of a landmark, from frame to frame.

use daymark_vision::Pyramid;
use serde::{Deserialize, Serialize};

use super::evidence::{BEYOND_DOUBT, Tally};
use super::likeness::Likeness;
use super::motion::Motion;
use crate::find::{Finding, score_of};
use crate::model::{distance_squared, size};
use crate::{Detection, Finder, Frame, Moment};

/// The weakest log odds, counted from the threshold, at which a landmark is still in view where it was expected.
const WEAKEST_IN_VIEW: f32 = -4.0;

/// The least distinction with which a place that looks as the landmark just did is taken for it.
const FAINTEST_TRACE: f32 = 0.05;

/// A confirmed track ends when it has not been seen for this many seconds, and one that is not yet after that many.
const HIDDEN_S: f64 = 1.5;
const UNCONFIRMED_HIDDEN_S: f64 = 0.1;

/// After this many seconds unseen, a weak finding may be of something else, and must also look familiar.
const INTERRUPTION_S: f32 = 0.25;

/// A track is shown for this many seconds after its landmark was last seen well. That bounds any drift.
const DOUBTFUL_S: f64 = 2.0;

/// The weakest log odds at which a landmark that was once beyond doubt is still seen well.
const WEAKEST_SEEN_WELL: f32 = -1.5;

/// How far a landmark may be from where it was expected: this many times its size, and that many more each second.
const REACH: f32 = 0.5;
const REACH_PER_SECOND: f32 = 3.0;

/// Keypoints are matched only in searches. Their inliers count on while this share of the distinction remains.
const INLIERS_HOLD: f32 = 0.85;

/// One frame's circumstances.
pub(super) struct Step {
    pub now: Moment,
    /// The log odds that the least score stands for.
    pub threshold: f32,
    /// Whether no frame came shortly before this one.
    pub stands_alone: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Track {
    /// Given on confirmation.
    pub id: Option<u64>,
    /// The index of the view that matched last.
    pub target: usize,
    pub first: Moment,
    /// When the landmark was last seen, and how.
    last: Moment,
    finding: Finding,
    /// When it was last seen well.
    sure_s: f64,
    /// The inliers of the last search that found it, and its distinction then.
    matched: (u32, f32),
    /// Whether a much clearer instance has been seen beside it, and it has not been beyond doubt since.
    is_look_alike: bool,
    /// Whether it has been beyond doubt, which earns it the benefit of later doubt.
    was_clear: bool,
    likeness: Option<Likeness>,
    motion: Motion,
    tally: Tally,
}

impl Track {
    pub fn new(target: usize, finding: &Finding, now: Moment) -> Self {
        let (motion, tally) = (Motion::new(finding.pose), Tally::default());
        Self {
            id: None,
            target,
            first: now,
            last: now,
            finding: *finding,
            sure_s: now.time_s,
            matched: (0, 0.0),
            is_look_alike: false,
            was_clear: false,
            likeness: None,
            motion,
            tally,
        }
    }

    /// Looks for the landmark around where it is expected.
    pub fn follow(&self, finder: &Finder, frame: &Pyramid, step: &Step) -> Option<(usize, Finding)> {
        let inliers = |distinction: f32| if distinction >= INLIERS_HOLD * self.matched.1 { self.matched.0 } else { 0 };
        let expected = self.motion.expected(self.unseen_s(step));
        let is_near = |finding: &Finding| self.distance_to(finding, step).is_some();
        let by_model = finder.follow(self.target, frame, &expected, &self.finding, inliers).filter(is_near);
        let reaches = |least: f32| by_model.filter(|finding| finding.odds >= step.threshold + least);
        let by_likeness = || {
            let pose = self.likeness.as_ref()?.locate(frame, &expected)?;
            finder
                .judge(self.target, frame, &pose)
                .filter(|it| is_near(it) && it.evidence.distinction >= FAINTEST_TRACE)
        };
        Some((self.target, reaches(WEAKEST_SEEN_WELL).or_else(by_likeness).or(reaches(WEAKEST_IN_VIEW))?))
    }

    /// Whether a landmark that was plain to see in the last frame is suddenly not, which calls for a search.
    pub fn is_slipping(&self, seen: &Option<(usize, Finding)>, step: &Step) -> bool {
        let was_clear =
            self.id.is_some() && self.last.frame + 1 >= step.now.frame && self.finding.odds >= step.threshold;
        was_clear && seen.is_none()
    }

    /// How far `finding` is from where the track expects it, in its own sizes, unless that is out of reach.
    pub fn distance_to(&self, finding: &Finding, step: &Step) -> Option<f32> {
        let expected = self.motion.expected(self.unseen_s(step));
        let apart = distance_squared(expected.apply([0.0; 2]), finding.pose.apply([0.0; 2])).sqrt() / size(&expected);
        let distance = apart.hypot(2.0 * (finding.size() / size(&expected)).ln());
        (distance <= REACH + REACH_PER_SECOND * self.unseen_s(step)).then_some(distance)
    }

    /// Takes in this frame's finding, and tells whether the evidence now confirms the track.
    pub fn update(&mut self, target: usize, finding: Finding, outshone: bool, frame: &Pyramid, step: &Step) -> bool {
        let odds = finding.odds - step.threshold;
        self.is_look_alike = (self.is_look_alike || outshone) && odds < BEYOND_DOUBT;
        let was_hidden = self.unseen_s(step) > INTERRUPTION_S;
        let is_familiar = || self.likeness.as_ref().is_some_and(|it| it.locate(frame, &finding.pose).is_some());
        if self.id.is_some()
            && was_hidden
            && (self.is_look_alike || odds < 0.0 && (odds < WEAKEST_IN_VIEW || !is_familiar()))
        {
            return false;
        }
        if target != self.target || was_hidden || self.last == step.now {
            self.motion = Motion::new(finding.pose);
        } else {
            self.motion.update(&finding.pose, self.unseen_s(step));
        }
        if finding.evidence.inliers != self.matched.0 && finding.evidence.inliers > 0 {
            self.matched = (finding.evidence.inliers, finding.evidence.distinction);
        }
        self.tally.add(odds);
        self.was_clear |= self.id.is_some() && odds >= BEYOND_DOUBT;
        let confirms = !self.is_look_alike && self.tally.confirms(finding.size(), step.stands_alone);
        if confirms || self.was_clear && odds >= WEAKEST_SEEN_WELL && !self.is_look_alike {
            (self.sure_s, self.likeness) = (step.now.time_s, Some(Likeness::new(frame, &self.motion.pose)));
        }
        (self.target, self.finding, self.last) = (target, finding, step.now);
        confirms
    }

    pub fn has_ended(&self, step: &Step) -> bool {
        let patience_s = if self.id.is_some() { HIDDEN_S } else { UNCONFIRMED_HIDDEN_S };
        let is_gone = self.last != step.now && f64::from(self.unseen_s(step)) > patience_s;
        is_gone || self.id.is_some() && (step.now.time_s - self.sure_s).abs() > DOUBTFUL_S + HIDDEN_S
    }

    /// The landmark in `frame`, if the track is confirmed and in view there.
    pub fn detection(&self, finder: &Finder, frame: &Frame) -> Option<Detection> {
        let track = self.id.filter(|_| self.last == frame.moment() && frame.time_s - self.sure_s <= DOUBTFUL_S)?;
        // What the track has gathered speaks for a frame that is too weak by itself.
        let score = score_of(self.finding.odds.max(finder.least_odds()));
        let (target, size) = (&finder.targets()[self.target], [frame.image.width(), frame.image.height()]);
        Some(Detection {
            track: Some(track),
            ..Detection::new(target, &self.motion.pose, size, score, self.finding.evidence)
        })
    }

    fn unseen_s(&self, step: &Step) -> f32 {
        ((step.now.time_s - self.last.time_s).abs() as f32).max(1e-3)
    }
}
