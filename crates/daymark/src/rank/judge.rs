//! Whether one photo shows the model's object, by each method.

use daymark_vision::{Gray, Homography, Image, Rect};
use rayon::prelude::*;

use super::expansion::{Examples, Inquiry};
use super::keypoints::{Described, Example};
use super::{RankOptions, SHOWN};
use crate::fingerprints::{Cascade, FingerprintFinder};
use crate::identify::Exemplar;
use crate::method::at_most;
use crate::model::Cutout;
use crate::{Detection, Detector, FindOptions, Method, Photo, Region, Result, Subjects, decode_view};

/// A model with fewer keypoints than this is a sign or a logo, and is also looked for as `find` would. Buildings
/// have more, and their keypoints alone do as well in a third of the time.
const FEWEST_KEYPOINTS: usize = 500;

/// Detections down to this score order the photos that do not show the object.
const LEAST_SCORE: f32 = 0.05;

/// An object too small to see in this many pixels is not what a search result is about.
const DETECTOR_PIXELS: f32 = 1_000_000.0;

/// The parts that a method needs, learned from the model.
#[derive(Default)]
pub(super) struct Judge {
    examples: Option<Examples>,
    detector: Option<Detector>,
    exemplar: Option<Exemplar>,
    fingerprints: Option<FingerprintFinder>,
}

/// What a [`Judge`] makes of a photo.
#[derive(Default)]
pub(super) struct Opinion {
    pub score: f32,
    pub bounds: Option<Rect>,
    /// The index of the photo whose example it matched.
    pub via: Option<usize>,
    pub fingerprints: Option<usize>,
    /// Held while further examples may come.
    inquiry: Option<Inquiry>,
}

impl Judge {
    pub fn new(model: &Photo, region: &Region, options: &RankOptions) -> Result<Self> {
        let (subjects, method) = (Subjects::from_photo(model, region), &options.method);
        let detector = || Detector::new(&subjects, method, FindOptions { min_score: LEAST_SCORE });
        Ok(match method {
            Method::Default => {
                let image = decode_view(model, region)?;
                let example = Example::of_model(&Cutout::new(&image, region));
                let exemplar = options.neural.as_ref().map(|weights| Exemplar::new(&image.to_gray(), region, weights));
                let detector = (example.keypoints() < FEWEST_KEYPOINTS).then(detector).transpose()?;
                Self {
                    examples: Some(Examples::new(example)),
                    detector,
                    exemplar: exemplar.transpose()?,
                    fingerprints: None,
                }
            }
            Method::Fingerprints(options) => {
                Self { fingerprints: Some(FingerprintFinder::new(&subjects, options)?.0), ..Self::default() }
            }
            Method::Sift | Method::SiftCosine => Self { detector: Some(detector()?), ..Self::default() },
        })
    }

    /// Judges a photo, and gives its brightness too. One that is `in_pool` can be reconsidered.
    pub fn look(&self, photo: &Photo, in_pool: bool) -> Result<(Opinion, Gray)> {
        let (mut opinion, gray) = match (&self.detector, &self.fingerprints) {
            (None, None) => (Opinion::default(), photo.decode_gray()?),
            _ => photo.decode().map(|image| (self.look_in_colour(&image), image.to_gray()))?,
        };
        if let Some(examples) = &self.examples {
            let inquiry = examples.inquire(Described::new(&gray));
            opinion.weigh(&inquiry, self.detector.is_some());
            opinion.inquiry = in_pool.then_some(inquiry);
        }
        if let Some(exemplar) = self.exemplar.as_ref().filter(|_| opinion.score < SHOWN)
            && let Some((score, outline)) = exemplar.look_for(&gray).filter(|found| found.0 > opinion.score)
        {
            (opinion.score, opinion.bounds, opinion.via) = (score, Some(outline.bounds()), None);
        }
        Ok((opinion, gray))
    }

    fn look_in_colour(&self, image: &Image) -> Opinion {
        let mut opinion =
            self.fingerprints.as_ref().map(|finder| count_fingerprints(finder, image)).unwrap_or_default();
        if let Some(detector) = &self.detector {
            let (smaller, image_from_smaller) = at_most(image, DETECTOR_PIXELS);
            if let Some(Detection { score, bounds, .. }) = detector.find(&smaller).first() {
                let [scale, _] = image_from_smaller.stretches([0.0; 2]);
                let bounds = bounds.outline().transformed(&Homography::scaling(scale, scale)).bounds();
                opinion = Opinion { score: *score, bounds: Some(bounds), ..opinion };
            }
        }
        opinion
    }

    /// Takes further examples from the surest of these photos, and looks for those in the rest.
    pub fn reconsider(&mut self, mut opinions: Vec<&mut Opinion>) {
        let Some(examples) = &mut self.examples else { return };
        let mut inquiries: Vec<_> = opinions.iter_mut().filter_map(|opinion| opinion.inquiry.take()).collect();
        examples.expand(&mut inquiries);
        let is_sign = self.detector.is_some();
        opinions.into_par_iter().zip(inquiries).for_each(|(opinion, inquiry)| opinion.weigh(&inquiry, is_sign));
    }
}

impl Opinion {
    fn weigh(&mut self, inquiry: &Inquiry, is_sign: bool) {
        let score = inquiry.score(is_sign);
        if score > self.score {
            (self.score, self.bounds, self.via) = (score, inquiry.bounds(), inquiry.via);
        }
    }
}

/// The paper's rule: every stage is run, and the matched ones are counted.
fn count_fingerprints(finder: &FingerprintFinder, image: &Image) -> Opinion {
    let (observation, view) = (finder.observe(image), &finder.views[0]);
    let cascade = Cascade::new(&view.item, &observation.features);
    let bounds = cascade.run().first().map(|best| observation.detection(view, best, image).bounds);
    let count = cascade.count();
    Opinion {
        score: count as f32 / view.item.phrases.len() as f32,
        bounds,
        fingerprints: Some(count),
        ..Opinion::default()
    }
}
