//! Finding landmarks in a frame: propose poses, align them, and decide by one score.

mod align;
mod detection;
mod features;
mod matches;
mod proposal;
mod scan;

use daymark_vision::{DescriptorSet, Image, Pyramid};
use rayon::prelude::*;

pub use detection::{Detection, Evidence};
use features::FrameFeatures;
use matches::Matches;
use proposal::Proposal;

use crate::model::{Model, Patch};

/// One view of a landmark to look for.
#[derive(Clone, Debug)]
pub struct Target {
    /// The landmark's name.
    pub landmark: String,
    /// The view's number.
    pub view: u32,
    /// What was learned from the view.
    pub model: Model,
}

/// How a [`Finder`] works.
#[derive(Clone, Debug, PartialEq)]
pub struct FindOptions {
    /// The least score of a detection, from 0 to 1.
    pub min_score: f32,
}

impl Default for FindOptions {
    fn default() -> Self {
        Self { min_score: 0.5 }
    }
}

/// Finds a fixed set of landmarks in any number of frames, from any number of threads.
pub struct Finder {
    targets: Vec<Target>,
    /// Each target's keypoint descriptors, packed for matching.
    descriptors: Vec<DescriptorSet>,
    options: FindOptions,
}

impl Finder {
    /// Prepares to find `targets`.
    pub fn new(targets: Vec<Target>, options: FindOptions) -> Self {
        let descriptors =
            targets.iter().map(|target| DescriptorSet::new(target.model.keypoints.descriptors())).collect();
        Self { targets, descriptors, options }
    }

    /// Every instance of every landmark in `frame`, best first.
    pub fn find(&self, frame: &Image) -> Vec<Detection> {
        let pixels = Pyramid::new(frame);
        let models: Vec<_> = self.targets.iter().map(|target| &target.model).collect();
        let (features, scanned) = rayon::join(|| FrameFeatures::new(&pixels), || scan::propose(&pixels, &models));
        let each_target = scanned.into_par_iter().enumerate();
        let detections =
            each_target.flat_map_iter(|(target, scanned)| self.verify(target, &pixels, &features, scanned));
        detection::best_of_each(detections.collect())
    }

    fn verify(
        &self,
        target: usize,
        frame: &Pyramid,
        features: &FrameFeatures,
        scanned: Vec<Proposal>,
    ) -> Vec<Detection> {
        let (descriptors, target) = (&self.descriptors[target], &self.targets[target]);
        let matches = Matches::new(features, &target.model, descriptors);
        let aligned = align::align_all(frame, &target.model, scanned, matches.propose(1.0), &mut Patch::default());
        let decide = |proposal: Proposal| {
            let (inliers, support) = matches.support(&proposal.pose);
            let score = 1.0 / (1.0 + (5.5 - 13.0 * proposal.strength - 1.9 * support.ln_1p()).exp());
            let evidence = Evidence { agreement: proposal.strength, inliers: inliers as u32, ..Evidence::default() };
            Detection::new(target, &proposal.pose, [frame.image().width(), frame.image().height()], score, evidence)
        };
        aligned.into_iter().map(decide).filter(|detection| detection.score >= self.options.min_score).collect()
    }
}
