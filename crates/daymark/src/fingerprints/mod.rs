//! Object fingerprints: a landmark is known by any one of a few pairs and triplets of its features.
//!
//! `docs/fingerprints.md` gives the method, and where this departs from the paper. Section and equation numbers
//! are the paper's.

mod cascade;
mod features;
mod finder;
mod learn;
mod options;
mod selection;
mod soup;
mod tracks;
mod views;
mod vocabulary;

use daymark_vision::{Homography, Point};
use serde::{Deserialize, Serialize};

pub(crate) use self::cascade::{Acceptance, Cascade};
pub use self::features::FeatureKind;
pub(crate) use self::features::{Extractor, Features, distance};
pub(crate) use self::finder::{FingerprintFinder, NO_FINGERPRINTS, Observation};
pub use self::options::FingerprintOptions;
pub(crate) use self::selection::{Phrase, STAGES};
pub(crate) use self::soup::{SEGMENTERS, segment_every_way};
pub(crate) use self::views::{VIEWS, View};
pub use self::vocabulary::Vocabularies;
use crate::method::Placement;

/// The cascade that is learned from one view.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Fingerprints {
    pub placement: Placement,
    pub model_from_unit: Homography,
    pub features: Vec<Feature>,
    /// In the cascade's order.
    pub phrases: Vec<Phrase>,
    /// ψ: the mismatch allowed to each kind.
    pub thresholds: [f32; 3],
    /// The number of the segmentation that gave the patches, or 0 when none are used.
    pub segmentation: usize,
    /// For each segmentation, how well the views recover its patches.
    pub recovered: Vec<f32>,
}

/// A feature of the model view.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Feature {
    pub kind: FeatureKind,
    pub centre: Point,
    /// Its radius.
    pub size: f32,
    /// Its pixels; none for a keypoint.
    pub curve: Vec<Point>,
    /// Its descriptor in each of `views`, end to end.
    descriptors: Vec<u8>,
    /// A view's number, and the rows of the transform from the model view to the feature's axes as found there.
    views: Vec<(u8, [[f32; 3]; 2])>,
}

impl Fingerprints {
    /// The side of a square with the landmark's area in the model view.
    fn side(&self) -> f32 {
        features::scale(&self.model_from_unit)
    }
}
