//! The methods of `find`: the default, and the published ones that it is measured against.

mod lowe;
mod subjects;

use std::borrow::Cow;

use daymark_vision::{Gray, Homography, Image, Polygon, Pyramid};
use serde::{Deserialize, Serialize};

use self::lowe::Lowe;
pub(crate) use self::subjects::Named;
pub use self::subjects::Subjects;
use crate::find::{is_same_box, unexplained};
use crate::fingerprints::FingerprintFinder;
use crate::model::Cutout;
use crate::{Detection, Evidence, FindOptions, Finder, FingerprintOptions, Result};

/// A way to find landmarks.
#[derive(Clone, Debug, Default, PartialEq)]
pub enum Method {
    /// Proposals, alignment and one calibrated score: the most accurate, and the fastest.
    #[default]
    Default,
    /// The cascade of object fingerprints, as published.
    Fingerprints(FingerprintOptions),
    /// SIFT, Lowe's ratio test and a RANSAC homography.
    Sift,
    /// As [`Method::Sift`], with Zhang's further matches, whose descriptors have a high cosine.
    SiftCosine,
}

/// Finds a fixed set of landmarks by any [`Method`], in any number of frames, from any number of threads.
pub struct Detector {
    engine: Engine,
    warnings: Vec<String>,
    description: String,
}

enum Engine {
    Default(Finder),
    Fingerprints(FingerprintFinder, f32),
    Lowe(Lowe, f32),
}

impl Detector {
    /// Learns what `method` needs of `subjects`, or reads it from their catalog.
    pub fn new(subjects: &Subjects, method: &Method, options: FindOptions) -> Result<Self> {
        let (engine, warnings) = match method {
            Method::Default => return Ok(Finder::new(subjects.targets()?, options).into()),
            Method::Fingerprints(settings) => {
                let (finder, warnings) = FingerprintFinder::new(subjects, settings)?;
                (Engine::Fingerprints(finder, options.min_score), warnings)
            }
            Method::Sift | Method::SiftCosine => {
                (Engine::Lowe(Lowe::new(subjects, *method == Method::SiftCosine)?, options.min_score), Vec::new())
            }
        };
        Ok(Self { engine, warnings, description: format!("{method:?} {:?} {}", subjects.names(), options.min_score) })
    }

    /// A line for each view that the method can learn nothing from, and so will never find.
    pub fn warnings(&self) -> &[String] {
        &self.warnings
    }

    /// What tells it from another that has no [`Detector::finder`]: its method, landmarks and least score.
    pub(crate) fn description(&self) -> &str {
        &self.description
    }

    /// The default method's finder, which is the one that can track.
    pub fn finder(&self) -> Option<&Finder> {
        if let Engine::Default(finder) = &self.engine { Some(finder) } else { None }
    }

    /// The landmarks in `frame`, best first.
    pub fn find(&self, frame: &Image) -> Vec<Detection> {
        let (mut detections, min_score) = match &self.engine {
            Engine::Default(finder) => return finder.find(frame),
            Engine::Fingerprints(finder, min_score) => (finder.find(frame), *min_score),
            Engine::Lowe(lowe, min_score) => (lowe.find(frame), *min_score),
        };
        detections.retain(|detection| detection.score >= min_score);
        unexplained(detections, |it| it.score, |a, b| a.landmark == b.landmark && is_same_box(&a.bounds, &b.bounds))
    }
}

impl From<Finder> for Detector {
    fn from(finder: Finder) -> Self {
        Self { engine: Engine::Default(finder), warnings: Vec::new(), description: String::new() }
    }
}

/// Where a view's region lies in its photo, which turns a pose into a [`Detection`].
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Placement {
    photo_from_unit: Homography,
    pub outline: Polygon,
}

impl Placement {
    pub fn of(cutout: &Cutout) -> Self {
        Self { photo_from_unit: cutout.photo_from_unit, outline: cutout.outline.clone() }
    }

    pub fn detection<T>(
        &self,
        named: &Named<T>,
        pose: &Homography,
        frame: &Image,
        score: f32,
        evidence: Evidence,
    ) -> Detection {
        let (name, size) = ((named.landmark.as_str(), named.view), [frame.width(), frame.height()]);
        Detection::placed(name, (&self.outline, &self.photo_from_unit), pose, size, score, evidence)
    }
}

/// A frame is shrunk to this many pixels before a published method looks at it, since they take it whole.
const WORKING_PIXELS: f32 = 2_100_000.0;

/// `image`, shrunk if it has more than `pixels`, and the transform back to it.
pub(crate) fn at_most(image: &Image, pixels: f32) -> (Cow<'_, Image>, Homography) {
    let step = (image.values().len() as f32 / pixels).sqrt();
    if step <= 1.0 {
        return (Cow::Borrowed(image), Homography::IDENTITY);
    }
    let shrunk = Pyramid::new(image).shrunk(step);
    (Cow::Owned(shrunk), Homography::resizing(step.into(), step.into()))
}

/// `gray`, shrunk if `step` is over 1, and the transform back to it. It is several times faster than [`at_most`].
pub(crate) fn gray_shrunk(gray: &Gray, step: f32) -> (Gray, Homography) {
    let sides = [gray.width(), gray.height()];
    let [width, height] = sides.map(|side| ((side as f32 / step.max(1.0)).round() as usize).max(1));
    (gray.resized(width, height), Homography::resizing(sides[0] as f64 / width as f64, sides[1] as f64 / height as f64))
}

/// A frame at the size that the published methods work at, and the transform back to it.
pub(crate) fn working_frame(frame: &Image) -> (Cow<'_, Image>, Homography) {
    at_most(frame, WORKING_PIXELS)
}

/// A score from 0 to 1 for an amount of evidence, which is one half at `enough`.
pub(crate) fn graded(evidence: f32, enough: f32) -> f32 {
    evidence / (evidence + enough)
}

#[cfg(test)]
mod tests;
