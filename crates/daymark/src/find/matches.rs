//! Keypoint proposals: each good match implies a pose, which the other matches then support or not.

use daymark_vision::{
    FitOptions, Fitter, FoldedSet, Homography, Pair, Point, ROOT_SIFT_LENGTH, fit_affine, fit_homography,
};
use rayon::prelude::*;

use super::features::FrameFeatures;
use crate::model::{Anchor, CORNERS, Model, Proposal, distance_squared, size};

/// The furthest that two descriptors of one thing are apart, as a share of their length.
const FURTHEST: f32 = 0.5;

/// Keypoints that one thread matches at a time. Only large frames have more.
const MATCHED_TOGETHER: usize = 2048;

/// The best matches whose poses are tried.
const SEEDS: usize = 60;

/// How far a match may be from where a pose puts it: this share of the landmark's size, as a fitted pose, and of
/// the distance from the seed as well, as the pose of a single match.
const TOLERANCE: f32 = 0.035;
const SEED_TOLERANCE: f32 = 0.25;

/// How far a keypoint's axis may be from where a pose puts it, as a share of its length.
const AXIS_TOLERANCE: f32 = 0.45;

/// Fewer inliers than this fit an affine pose, and fewer than the second leave the seed's pose as it is.
const INLIERS_FOR_PERSPECTIVE: usize = 9;
const INLIERS_FOR_AFFINE: usize = 4;

/// It takes this many inliers, within a pixel and this share of the landmark's size, to beat an aligned pose.
const INLIERS_FOR_REFIT: usize = 20;
const CLOSE_TOLERANCE: f32 = 0.003;

/// A keypoint of the frame, and the landmark's keypoint that looks most like it.
#[derive(Clone, Copy)]
struct Match {
    on_landmark: Anchor,
    in_frame: Anchor,
    inverted: bool,
    distance: f32,
}

/// One landmark's matches in one frame.
pub(crate) struct Matches {
    best_first: Vec<Match>,
    /// Each one's place in the frame and its index, from the top down, so that a pose looks only at those near it.
    top_down: Vec<(Point, usize)>,
}

impl Matches {
    pub fn new(features: &FrameFeatures, model: &Model, descriptors: &FoldedSet) -> Self {
        let parts: Vec<_> =
            features.descriptors.par_chunks(MATCHED_TOGETHER).map(|it| descriptors.nearest(it)).collect();
        let mut best_first = Vec::new();
        for (both, anchors) in parts.iter().flatten().zip(&features.anchors) {
            for ((nearest, &in_frame), inverted) in both.iter().zip(anchors).zip([false, true]) {
                if (nearest.distance as f32) < (FURTHEST * ROOT_SIFT_LENGTH).powi(2) {
                    let distance = (nearest.distance as f32).sqrt() / ROOT_SIFT_LENGTH;
                    best_first.push(Match {
                        on_landmark: model.keypoints.anchors[nearest.index],
                        in_frame,
                        inverted,
                        distance,
                    });
                }
            }
        }
        best_first.sort_by_key(|found| found.distance.to_bits());
        let mut top_down: Vec<_> = best_first.iter().map(|found| found.in_frame.point).zip(0..).collect();
        top_down.sort_unstable_by(|a, b| a.0[1].total_cmp(&b.0[1]));
        Self { best_first, top_down }
    }

    /// The poses that the best matches grow into, each as strong as its support. `effort` multiplies their number.
    pub fn propose(&self, effort: f32) -> Vec<Proposal> {
        let mut explained = vec![false; self.best_first.len()];
        let mut proposals = Vec::new();
        for (number, seed) in self.best_first.iter().enumerate().take((SEEDS as f32 * effort) as usize) {
            let Some(anchor_from_unit) = seed.on_landmark.placement().inverse().filter(|_| !explained[number]) else {
                continue;
            };
            let (pose, inliers) = self.grow(seed.in_frame.placement() * anchor_from_unit, seed);
            inliers.iter().for_each(|&inlier| explained[inlier] = true);
            proposals.push(Proposal { pose, strength: self.weight(&inliers) });
        }
        proposals
    }

    /// The number of one-to-one matches that agree with `pose`.
    pub fn count_inliers(&self, pose: &Homography) -> usize {
        self.agreeing(pose).len()
    }

    /// The homography that the inliers of `pose` agree on closely, if they are many.
    pub fn refit(&self, pose: &Homography) -> Option<Homography> {
        // The fitter tells points apart by their pixels, so the unit square is given some.
        let (side, inliers) = (f64::from(size(pose)), self.agreeing(pose));
        let pixels_from_unit = Homography::scaling(side, side);
        let pairs: Vec<Pair> = self.pairs(&inliers).map(|[unit, seen]| [pixels_from_unit.apply(unit), seen]).collect();
        let options =
            FitOptions { tolerance: CLOSE_TOLERANCE * side as f32 + 1.0, max_trials: 100, ..Default::default() };
        let fit = (pairs.len() >= INLIERS_FOR_REFIT).then(|| Fitter::new(&pairs, options).search())??;
        (fit.inliers.len() >= INLIERS_FOR_REFIT).then(|| fit.second_from_first * pixels_from_unit)
    }

    /// The inliers of `pose`, which are all in the frame's own contrast or all inverted.
    fn agreeing(&self, pose: &Homography) -> Vec<usize> {
        let [plain, inverted] = [false, true].map(|inverted| self.inliers(pose, inverted, None));
        if inverted.len() > plain.len() { inverted } else { plain }
    }

    fn pairs(&self, inliers: &[usize]) -> impl Iterator<Item = Pair> {
        inliers.iter().map(|&n| [self.best_first[n].on_landmark.point, self.best_first[n].in_frame.point])
    }

    /// How much `inliers` say for a pose: each adds up to 1, the more alike its descriptors are.
    fn weight(&self, inliers: &[usize]) -> f32 {
        inliers.iter().map(|&n| 1.0 - (self.best_first[n].distance / FURTHEST).powi(2)).sum()
    }

    /// Refits `pose` to the matches that agree with it, for as long as more come to agree.
    fn grow(&self, mut pose: Homography, seed: &Match) -> (Homography, Vec<usize>) {
        let mut near = self.inliers(&pose, seed.inverted, Some(seed));
        let mut inliers = near[..near.len().min(INLIERS_FOR_AFFINE - 1)].to_vec();
        while near.len() >= INLIERS_FOR_AFFINE {
            let pairs: Vec<Pair> = self.pairs(&near).collect();
            let fit = if pairs.len() >= INLIERS_FOR_PERSPECTIVE { fit_homography(&pairs) } else { fit_affine(&pairs) };
            let Some(fit) = fit else { break };
            near = self.inliers(&fit, seed.inverted, None);
            if near.len() <= inliers.len() {
                break;
            }
            (pose, inliers) = (fit, near.clone());
        }
        (pose, inliers)
    }

    /// The matches that `pose` explains in place, size and direction, no two of them at one spot.
    fn inliers(&self, pose: &Homography, inverted: bool, seed: Option<&Match>) -> Vec<usize> {
        let tolerance = (TOLERANCE * size(pose)).powi(2) + 4.0;
        let mut inliers: Vec<usize> = Vec::new();
        for number in self.around(pose, inverted) {
            let found = &self.best_first[number];
            let (Anchor { point, axes: [axis, _] }, seen) = (found.on_landmark, found.in_frame);
            let slack =
                seed.map_or(0.0, |seed| SEED_TOLERANCE.powi(2) * distance_squared(seed.in_frame.point, seen.point));
            let expected = pose.apply(point);
            if distance_squared(expected, seen.point) > tolerance + slack {
                continue;
            }
            let tip = pose.apply([point[0] + axis[0], point[1] + axis[1]]);
            let reach = distance_squared(seen.axes[0], [0.0; 2]);
            let turned_alike = distance_squared([tip[0] - expected[0], tip[1] - expected[1]], seen.axes[0])
                < AXIS_TOLERANCE.powi(2) * reach;
            let same_spot =
                |&other: &usize| distance_squared(self.best_first[other].in_frame.point, seen.point) < reach / 4.0;
            if turned_alike && !inliers.iter().any(same_spot) {
                inliers.push(number);
            }
        }
        inliers
    }

    /// The matches of one contrast that lie on or near the landmark at `pose`, best first.
    fn around(&self, pose: &Homography, inverted: bool) -> Vec<usize> {
        /// The reach of the tolerances, over the distance to the furthest corner.
        const MARGIN: f32 = 1.5;
        let centre = pose.apply([0.0; 2]);
        let radius = CORNERS.iter().map(|&it| distance_squared(pose.apply(it), centre)).fold(0.0, f32::max).sqrt();
        let reach = MARGIN * radius + 2.0;
        let band = &self.top_down[self.top_down.partition_point(|(point, _)| point[1] < centre[1] - reach)..];
        let band = &band[..band.partition_point(|(point, _)| point[1] <= centre[1] + reach)];
        let is_near = |(point, n): &&(Point, usize)| {
            (point[0] - centre[0]).abs() <= reach && self.best_first[*n].inverted == inverted
        };
        let mut near: Vec<_> = band.iter().filter(is_near).map(|&(_, n)| n).collect();
        near.sort_unstable();
        near
    }
}
