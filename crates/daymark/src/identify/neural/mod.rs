//! Neural features: a second opinion for the photos that SIFT leaves open, such as those taken by night.
//!
//! A photo becomes about 400 patches, and DINOv2 says what each shows. Two photos of one place have many patches that
//! are each other's nearest and agree on a pose. So, to a lesser degree, do two photos of any street, which is why
//! their agreement only scales SIFT's evidence.

mod exemplar;
mod vocabulary;
mod weights;

use std::path::Path;

use daymark_vision::{DescriptorSet, Dinov2, FitOptions, Fitter, Match, Motion, Pair};

pub(crate) use self::exemplar::Exemplar;
pub(super) use self::vocabulary::quantiser;
pub use self::vocabulary::train_neural_vocabulary;
pub use self::weights::Weights;
use super::scene::{AREA, Scene, Spot, outline};
use super::verify::Verification;
use super::vocabulary::CODE_LENGTH;
use crate::{Catalog, Gray, Homography, Polygon, Region, Result};

/// The patches that a region is cut into, about. Time grows a little faster than they do.
const PATCHES: f32 = 400.0;

/// Every patch is given this size in a scene, so that votes agree at any scale near 1.
const SPOT_SIZE: f32 = 8.0;

/// The tolerance is 1.3 patches.
const FIT: FitOptions =
    FitOptions { motion: Motion::Homography, tolerance: 36.0, max_trials: 200, max_squeeze: 2.5, max_scaling: 4.0 };

/// The agreement of the best of a shortlist that holds no true view, typically. It leaves the evidence as it is.
const NEUTRAL_AGREEMENT: f32 = 18.0;

/// Among look-alikes, the neutral agreement is this many times the typical rival's.
const OVER_TYPICAL: f32 = 1.5;

/// The share of the neutral agreement that is added to any, so that none at all does not rule a view out.
const FLOOR: f32 = 0.3;

/// The power of its agreement that scales a view's evidence. Higher names more by night, and more look-alikes by day.
const POWER: f32 = 0.45;

/// Turns neural features on for `catalog`, which remembers it. Its views get them when an [`Identifier`] next updates.
///
/// The weights are read from `folder`, or from the one that the catalog remembers if this machine has it. Otherwise they
/// come from the cache, as [`Weights::provide`] tells.
///
/// [`Identifier`]: super::Identifier
pub fn enable_neural(catalog: &Catalog, folder: Option<&Path>, progress: impl FnMut(u64)) -> Result<()> {
    let weights = match (folder, catalog.neural()?) {
        (None, Some(Weights::Folder(remembered))) if remembered.is_dir() => Weights::Folder(remembered),
        _ => Weights::in_folder(folder)?,
    };
    weights.provide(progress)?;
    catalog.set_neural(Some(&weights))
}

/// A region of a photo, at the size that the network takes.
#[derive(Clone)]
pub(super) struct Thumbnail {
    picture: Gray,
    photo_from_picture: Homography,
    outline: Polygon,
}

impl Thumbnail {
    pub fn new(photo: &Gray, region: &Region) -> Self {
        let [x, y, width, height] =
            <[f32; 4]>::from(region.bounds(photo.width(), photo.height())).map(|at| at as usize);
        let outline = outline(photo, region);
        if width == 0 || height == 0 {
            return Self { picture: Gray::default(), photo_from_picture: Homography::IDENTITY, outline };
        }
        let rows = ((PATCHES * height as f32 / width as f32).sqrt().round() as usize).clamp(1, Dinov2::MAX_PATCHES);
        let columns = ((rows * width + height / 2) / height).clamp(1, Dinov2::MAX_PATCHES / rows);
        let [across, down] = [columns, rows].map(|patches| patches * Dinov2::PATCH_SIDE);
        let (picture, photo_from_picture) = super::scene::resized_box(photo, [x, y, width, height], across, down);
        Self { picture, photo_from_picture, outline }
    }

    /// See [`Describer::mirrored`](super::scene::Describer::mirrored).
    pub fn mirrored(&self) -> Self {
        let (width, height) = (self.picture.width(), self.picture.height());
        Self { picture: Gray::from_fn(width, height, |x, y| self.picture[(width - 1 - x, y)]), ..self.clone() }
    }

    pub fn scene(&self, network: &Dinov2) -> Scene {
        let tokens = network.tokens(&self.picture);
        let (side, scale) = (Dinov2::PATCH_SIDE, (AREA / self.picture.values().len().max(1) as f32).sqrt());
        let photo_from_scene =
            self.photo_from_picture * Homography::scaling(f64::from(1.0 / scale), f64::from(1.0 / scale));
        let columns = self.picture.width() / side;
        let centre = |patch: usize| [patch % columns, patch / columns].map(|at| (at * side + side / 2) as f32 * scale);
        let spots = (0..tokens.len()).map(|patch| Spot { point: centre(patch), size: SPOT_SIZE });
        let inside = |(spot, _): &(Spot, _)| self.outline.contains(photo_from_scene.apply(spot.point));
        let (spots, codes) = spots.zip(vocabulary::encode(&tokens)).filter(inside).unzip();
        Scene { spots, codes, photo_from_scene, outline: self.outline.clone() }
    }
}

/// The pose that the most mutual nearest patches agree on. Its evidence is their agreement: the sum of their cosines.
pub(super) fn verify(scene: &Scene, query: &Scene) -> Option<Verification> {
    let back = DescriptorSet::new(&query.codes).nearest(&scene.codes);
    let mut mutual = DescriptorSet::new(&scene.codes).nearest(&query.codes);
    mutual.retain(|found| back[found.nearest].nearest == found.query);
    mutual.sort_by_key(|found| found.distance);
    let pair = |found: &Match| [scene.spots[found.nearest].point, query.spots[found.query].point];
    let pairs: Vec<Pair> = mutual.iter().map(pair).collect();
    let fit = Fitter::new(&pairs, FIT).search()?;
    let agreement = fit.inliers.iter().map(|&n| 1.0 - mutual[n].distance as f32 / (2.0 * CODE_LENGTH.powi(2))).sum();
    Verification::new(agreement, &fit.second_from_first, fit.inliers.iter().map(|&n| pairs[n]), scene, query)
}

/// The factor that `agreement` scales a view's evidence by, where its typical rival has the agreement `typical`.
pub(super) fn support(agreement: f32, typical: f32) -> f32 {
    let neutral = NEUTRAL_AGREEMENT.max(OVER_TYPICAL * typical);
    ((agreement.max(0.0) / neutral + FLOOR) / (1.0 + FLOOR)).powf(POWER)
}
