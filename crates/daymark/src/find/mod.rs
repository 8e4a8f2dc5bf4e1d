//! Finding landmarks in a frame: propose poses, align them, and decide by one score.

mod bars;
mod cascade;
mod detection;
mod features;
mod follow;
mod instances;
mod matches;
mod score;

use daymark_vision::{FoldedSet, Image, Pyramid};
use rayon::prelude::*;

use bars::Bars;
use cascade::Cascade;
pub use detection::Detection;
use features::FrameFeatures;
pub(crate) use instances::{best_of_each_thing, is_same_box, is_same_instance, unexplained};
use matches::Matches;
pub use score::Evidence;
pub(crate) use score::{Finding, odds_of, score_of};

use crate::model::{Model, scan};

/// The smallest cell that frames are scanned with, in pixels. It sets the smallest wide sign that is found,
/// and the scan's time grows with its inverse square.
const SMALLEST_CELL: f32 = 1.8;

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
    descriptors: Vec<FoldedSet>,
    options: FindOptions,
}

impl Finder {
    /// Prepares to find `targets`.
    pub fn new(targets: Vec<Target>, options: FindOptions) -> Self {
        let descriptors = targets.iter().map(|target| FoldedSet::new(target.model.keypoints.descriptors())).collect();
        Self { targets, descriptors, options }
    }

    /// Every instance of every landmark in `frame`, best first.
    pub fn find(&self, frame: &Image) -> Vec<Detection> {
        let detection = |(target, finding): (usize, Finding)| {
            let size = [frame.width(), frame.height()];
            Detection::new(&self.targets[target], &finding.pose, size, score_of(finding.odds), finding.evidence)
        };
        self.search(&Pyramid::new(frame), self.least_odds()).into_iter().map(detection).collect()
    }

    /// What it looks for.
    pub fn targets(&self) -> &[Target] {
        &self.targets
    }

    /// The log odds that the least score stands for.
    pub(crate) fn least_odds(&self) -> f32 {
        odds_of(self.options.min_score)
    }

    /// The findings that reach `least_odds`, best first, each with its target's index.
    pub(crate) fn search(&self, frame: &Pyramid, least_odds: f32) -> Vec<(usize, Finding)> {
        let templates: Vec<_> = self.targets.iter().map(|target| target.model.templates.as_slice()).collect();
        let bars = Bars::among(self.targets.len());
        let (features, scanned) =
            rayon::join(|| FrameFeatures::new(frame), || scan(frame, &templates, SMALLEST_CELL, bars.scanned));
        let findings = scanned.into_par_iter().enumerate().flat_map_iter(|(target, scanned)| {
            let model = &self.targets[target].model;
            let matches = Matches::new(&features, model, &self.descriptors[target]);
            let findings = Cascade::new(model, frame, &matches, scanned, bars).run(least_odds);
            findings.into_iter().map(move |finding| (target, finding))
        });
        best_of_each_thing(&self.targets, findings.collect())
    }
}
