//! Finding a landmark again near where it just was, at a small share of a search's cost.

use daymark_vision::{Homography, Pyramid};

use super::Finder;
use super::score::Finding;
use crate::model::{Aligner, Look};

/// A landmark that keeps this share of its distinction at the expected pose needs no wider look.
const STILL_THERE: f32 = 0.85;

/// The wider look starts at these places around the expected one, in cells of the coarsest grid.
const AROUND: [[f64; 2]; 9] =
    [[0.0, 0.0], [1.3, 0.0], [-1.3, 0.0], [0.0, 1.3], [0.0, -1.3], [2.6, 0.0], [-2.6, 0.0], [0.0, 2.6], [0.0, -2.6]];

const LOOKS: usize = 3;

impl Finder {
    /// The best finding of `target` near the `expected` pose. `inliers` tells how many to credit at a distinction.
    pub(crate) fn follow(
        &self,
        target: usize,
        frame: &Pyramid,
        expected: &Homography,
        last: &Finding,
        inliers: impl Fn(f32) -> u32,
    ) -> Option<Finding> {
        let model = &self.targets[target].model;
        let [coarse, middle, fine] = &model.appearances;
        let mut aligner = Aligner::new(frame, model.aspect());
        let better = |a: Look, b: Look| if b.proposal().strength > a.proposal().strength { b } else { a };
        let mut best = aligner.align(fine, *expected, LOOKS);
        if best.distinction < STILL_THERE * last.evidence.distinction {
            let roughly = AROUND
                .iter()
                .map(|&cells| aligner.align(coarse, coarse.shifted(expected, cells), LOOKS))
                .reduce(better)?;
            let closer = aligner.align(middle, roughly.pose, LOOKS);
            best = better(best, aligner.align(fine, closer.pose, LOOKS));
        }
        let inliers = aligner.is_plausible(&best.pose).then(|| inliers(best.distinction))?;
        Finding::new(model, frame, &best, inliers as usize, f32::MIN)
    }

    /// The finding of `target` at exactly this pose.
    pub(crate) fn judge(&self, target: usize, frame: &Pyramid, pose: &Homography) -> Option<Finding> {
        let model = &self.targets[target].model;
        let mut aligner = Aligner::new(frame, model.aspect());
        let look = aligner.is_plausible(pose).then(|| aligner.align(model.finest(), *pose, 1))?;
        Finding::new(model, frame, &look, 0, f32::MIN)
    }
}
