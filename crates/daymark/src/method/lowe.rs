//! The two baselines of the fingerprints paper: Lowe's matching (2004), and Zhang and Košecká's variant of it.

use daymark_vision::{DescriptorSet, Features, FitOptions, Fitter, Homography, Image, Match, Pair, SiftOptions};
use rayon::prelude::*;

use super::{Named, Placement, Subjects, graded, working_frame};
use crate::model::Cutout;
use crate::{Detection, Evidence, Region, Result};

/// Lowe's ratio.
const MOST_RATIO: f32 = 0.8;
/// Zhang's criterion keeps a match that fails the ratio test when the descriptors' cosine is over this.
const LEAST_COSINE: f32 = 0.97;
/// The length of a plain SIFT descriptor, as a vector.
const SIFT_LENGTH: f32 = 512.0;
/// In the frame's pixels, as in OpenCV's tutorial.
const TOLERANCE: f32 = 5.0;
/// A homography with this many inliers scores one half. Any four matches fit one.
const ENOUGH_INLIERS: f32 = 5.0;

pub(super) struct Lowe {
    views: Vec<Named<Described>>,
    by_cosine: bool,
}

struct Described {
    placement: Placement,
    image_from_unit: Homography,
    features: Features,
}

impl Lowe {
    pub fn new(subjects: &Subjects, by_cosine: bool) -> Result<Self> {
        let describe = |_: &str, photo: &Image, region: &Region| {
            let cutout = Cutout::new(photo, region);
            let features =
                SiftOptions::default().extract(&cutout.image.to_gray(), Some(&cutout.image.map(|pixel| pixel[3])));
            Described { placement: Placement::of(&cutout), image_from_unit: cutout.image_from_unit, features }
        };
        Ok(Self { views: subjects.learn(describe)?, by_cosine })
    }

    /// One detection at most for each view.
    pub fn find(&self, frame: &Image) -> Vec<Detection> {
        let (working, frame_from_working) = working_frame(frame);
        let seen = SiftOptions::default().extract(&working.to_gray(), None);
        let descriptors = DescriptorSet::new(&seen.descriptors);
        let locate = |view: &Named<Described>| {
            let Described { placement, image_from_unit, features } = &view.item;
            let mut matches = descriptors.nearest(&features.descriptors);
            matches.retain(|found| self.keeps(found));
            matches.sort_by(|a, b| a.ratio().total_cmp(&b.ratio()));
            let pair = |found: &Match| [features.keypoints[found.query].point, seen.keypoints[found.nearest].point];
            let pairs: Vec<Pair> = matches.iter().map(pair).collect();
            let fit = Fitter::new(&pairs, FitOptions { tolerance: TOLERANCE, ..FitOptions::default() }).search()?;
            let pose = frame_from_working * fit.second_from_first * *image_from_unit;
            let evidence = Evidence { inliers: fit.inliers.len() as u32, ..Evidence::default() };
            let is_in_front = placement.outline.0.iter().all(|&corner| pose.stretches(corner)[1] > 0.0);
            is_in_front.then(|| {
                placement.detection(view, &pose, frame, graded(evidence.inliers as f32, ENOUGH_INLIERS), evidence)
            })
        };
        self.views.par_iter().filter_map(locate).collect()
    }

    fn keeps(&self, found: &Match) -> bool {
        let cosine = 1.0 - found.distance as f32 / (2.0 * SIFT_LENGTH.powi(2));
        found.ratio() < MOST_RATIO || self.by_cosine && cosine > LEAST_COSINE
    }
}
