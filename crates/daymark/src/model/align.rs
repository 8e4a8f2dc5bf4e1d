//! Moving a pose until the frame agrees best with a landmark's appearance.

use daymark_vision::{Homography, Pyramid};

use super::appearance::{Appearance, Look};
use super::grid::Patch;

/// The most that a pose may stretch one way more than the other: a slant of 73°.
const MOST_FORESHORTENING: f64 = 3.5;

/// The most that depth may differ between opposite corners, as a share of the centre's.
const MOST_PERSPECTIVE: f64 = 1.2;

/// A correction that gains less agreement than this is the last.
const LEAST_GAIN: f32 = 0.004;

/// Alignment seldom lifts a look from this share of a strength to all of it.
const HOPELESS: f32 = 0.65;

/// Aligns one landmark in one frame.
pub(crate) struct Aligner<'a> {
    frame: &'a Pyramid<'a>,
    /// The landmark's width over its height.
    aspect: f64,
    patch: Patch,
}

impl<'a> Aligner<'a> {
    pub fn new(frame: &'a Pyramid, aspect: f64) -> Self {
        Self { frame, aspect, patch: Patch::default() }
    }

    /// Corrects `pose` for as long as its agreement rises, looking at most `looks` times.
    pub fn align(&mut self, appearance: &Appearance, pose: Homography, looks: usize) -> Look {
        self.align_towards(f32::MIN, appearance, pose, looks)
    }

    /// As [`Aligner::align`], but gives up when the look is too weak ever to reach the strength `goal`.
    pub fn align_towards(&mut self, goal: f32, appearance: &Appearance, mut pose: Homography, looks: usize) -> Look {
        let mut best = Look { pose, agreement: 0.0, distinction: 0.0, interior: 0.0 };
        for _ in 0..looks {
            if !self.is_plausible(&pose) {
                break;
            }
            let (look, corrected) = appearance.look(self.frame, pose, &mut self.patch);
            let gain = look.agreement - best.agreement;
            if gain > 0.0 {
                (best, pose) = (look, corrected);
            }
            if gain < LEAST_GAIN || best.proposal().strength < HOPELESS * goal {
                break;
            }
        }
        best
    }

    /// Whether a camera could see a flat landmark so: not mirrored, edge-on, or partly behind it.
    pub fn is_plausible(&self, pose: &Homography) -> bool {
        let [most, least] = (*pose * Homography::scaling(1.0 / self.aspect, 1.0)).stretches([0.0; 2]);
        let [by_x, by_y, depth] = pose.0[2];
        most < MOST_FORESHORTENING * least && by_x.abs() + by_y.abs() < MOST_PERSPECTIVE * depth.abs()
    }
}
