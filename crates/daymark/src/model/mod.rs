//! What `find` learns from one view of a landmark.

mod appearance;
mod background;
mod cutout;
mod grid;
mod keypoints;
mod rating;
mod synthesis;
mod templates;

use daymark_vision::{Homography, Image, Polygon, Pyramid};
use serde::{Deserialize, Serialize};

pub(crate) use appearance::Appearance;
pub(crate) use background::whitening;
pub(crate) use cutout::Cutout;
pub(crate) use grid::Patch;
pub(crate) use keypoints::{Anchor, Keypoints, sift_options};
pub use rating::{Flaw, Grade, Rating, rate};
pub(crate) use templates::{SCAN_CHANNELS, Templates};

use crate::Region;

const COARSE_CELLS: f64 = 56.0;
const MIDDLE_CELLS: f64 = 130.0;
const FINE_CELLS: f64 = 330.0;

/// What is learned from one view. It can always be learned again from the view's pixels.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Model {
    pub(crate) photo_from_unit: Homography,
    /// The region's outline in the unit square.
    pub(crate) outline: Polygon,
    pub(crate) templates: Vec<Templates>,
    pub(crate) keypoints: Keypoints,
    /// From coarse to fine.
    pub(crate) appearances: [Appearance; 3],
    pub(crate) picture: Image,
}

impl Model {
    /// Rises whenever a change of method makes cached models stale.
    pub const VERSION: u32 = 1;

    /// Learns the landmark that `region` of `photo` shows.
    pub fn learn(photo: &Image, region: &Region) -> Self {
        let cutout = Cutout::new(photo, region);
        let pixels = Pyramid::new(&cutout.image);
        let templates = Templates::learn_all(&cutout, &pixels);
        let appearances = [(COARSE_CELLS, 6), (MIDDLE_CELLS, 6), (FINE_CELLS, 8)]
            .map(|(cells, parameters)| Appearance::learn(&cutout, &pixels, cells, parameters));
        let mut patch = Patch::default();
        appearances[1].grid.look(&pixels, &cutout.image_from_unit, &mut patch);
        Self {
            photo_from_unit: cutout.photo_from_unit,
            outline: cutout.outline.clone(),
            templates,
            keypoints: Keypoints::learn(&cutout, &pixels),
            appearances,
            picture: patch.image,
        }
    }

    /// The landmark's width over its height, in its photo.
    pub(crate) fn aspect(&self) -> f64 {
        self.photo_from_unit.0[0][0] / self.photo_from_unit.0[1][1]
    }
}
