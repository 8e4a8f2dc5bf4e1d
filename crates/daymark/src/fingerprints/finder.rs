//! Finding landmarks by their fingerprints (section 5).

use daymark_vision::{Gray, Homography, Image, Pyramid, Saliency};
use rayon::prelude::*;

use super::cascade::{Acceptance, Cascade};
use super::features::{Extractor, FeatureKind, Features};
use super::{FingerprintOptions, Fingerprints};
use crate::method::{Named, graded, working_frame};
use crate::{Detection, Error, Evidence, Part, Result, Subjects};

/// How a catalog caches the fingerprints of the default options. The version rises with the method or its words.
const PART: Part = Part { name: "fingerprints", version: 3 };

/// Features are looked for where the saliency is this share of its mean. More saves time, and loses landmarks.
const LEAST_SALIENCY: f32 = 0.3;

/// An acceptance of this strength scores one half.
const ENOUGH_STRENGTH: f32 = 3.0;

/// The cascades of some views.
pub(crate) struct FingerprintFinder {
    pub views: Vec<Named<Fingerprints>>,
    saliency: bool,
}

/// A frame's features, found once for every landmark.
pub(crate) struct Observation {
    pub features: [Features; 3],
    pub frame_from_working: Homography,
    /// Where features were looked for, unless that is everywhere.
    pub salient: Option<Gray>,
}

impl FingerprintFinder {
    /// The finder, and a warning for each view with no fingerprints. It is an error when no view has any.
    pub fn new(subjects: &Subjects, options: &FingerprintOptions) -> Result<(Self, Vec<String>)> {
        let finder = Self::learn(subjects, options)?;
        let barren = finder.views.iter().filter(|view| view.item.phrases.is_empty());
        let warnings: Vec<_> =
            barren.map(|view| format!("{}, view {}: {NO_FINGERPRINTS}", view.landmark, view.view)).collect();
        if warnings.len() == finder.views.len() {
            return Err(Error::Invalid(warnings.join("; ")));
        }
        Ok((finder, warnings))
    }

    pub fn learn(subjects: &Subjects, options: &FingerprintOptions) -> Result<Self> {
        options.check(&subjects.names())?;
        let views = if *options == (FingerprintOptions { saliency: options.saliency, ..Default::default() }) {
            subjects.cached(PART, |photo, region| Fingerprints::learn(photo, region, options, None))?
        } else {
            subjects.learn(|name, photo, region| {
                Fingerprints::learn(photo, region, options, options.segmentation_of(name))
            })?
        };
        Ok(Self { views, saliency: options.saliency })
    }

    /// Finds the kinds of feature that some fingerprint has, where the frame is salient.
    pub fn observe(&self, frame: &Image) -> Observation {
        let (working, frame_from_working) = working_frame(frame);
        let salient = self.saliency.then(|| Saliency::new(&Pyramid::new(&working)).mask(LEAST_SALIENCY));
        let mut kinds = FeatureKind::ALL.to_vec();
        kinds
            .retain(|&kind| self.views.iter().flat_map(|view| &view.item.features).any(|feature| feature.kind == kind));
        let features = Extractor::new(&working, salient.as_ref()).all(&kinds);
        Observation { features, frame_from_working, salient }
    }

    /// Every acceptance of every view.
    pub fn find(&self, frame: &Image) -> Vec<Detection> {
        let observation = &self.observe(frame);
        let detections = self.views.par_iter().flat_map_iter(|view| {
            let accepted = Cascade::new(&view.item, &observation.features).run();
            accepted.into_iter().map(move |acceptance| observation.detection(view, &acceptance, frame))
        });
        detections.collect()
    }
}

/// Why a view has no fingerprints, and what to do.
pub(crate) const NO_FINGERPRINTS: &str =
    "no usable fingerprints, because no two of its features last through its views; use a photo with more detail";

impl Observation {
    pub fn detection(&self, view: &Named<Fingerprints>, acceptance: &Acceptance, frame: &Image) -> Detection {
        let pose = self.frame_from_working * acceptance.frame_from_model * view.item.model_from_unit;
        let evidence = Evidence {
            inliers: acceptance.support.len() as u32,
            level: Some(acceptance.level as u32),
            ..Evidence::default()
        };
        view.item.placement.detection(view, &pose, frame, graded(acceptance.strength, ENOUGH_STRENGTH), evidence)
    }
}
