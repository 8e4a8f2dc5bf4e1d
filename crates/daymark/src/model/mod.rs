//! What `find` learns from one view of a landmark, and how each part of it is compared with a frame.

mod align;
mod appearance;
mod background;
mod clutter;
mod colour;
mod cutout;
mod extent;
mod grid;
mod keypoints;
mod proposal;
mod rating;
mod rivals;
mod scan;
mod synthesis;
mod templates;

use daymark_vision::{Homography, Image, Polygon, Pyramid};
use serde::{Deserialize, Serialize};

pub(crate) use align::Aligner;
pub(crate) use appearance::{Appearance, Look};
use colour::Colours;
pub(crate) use colour::rectified;
pub(crate) use cutout::Cutout;
use extent::extent;
pub(crate) use keypoints::{Anchor, Keypoints, sift_options};
pub(crate) use proposal::{CORNERS, Proposal, Queue, distance_squared, size};
pub use rating::{Flaw, Grade, Rating, rate};
use rivals::Rivals;
pub(crate) use scan::scan;
pub(crate) use synthesis::Viewpoint;
pub(crate) use templates::Templates;

use crate::Region;

/// The grids that poses are aligned on: about how many cells each has, and how many parameters it moves.
/// Coarse grids reach further and cost less; only the finest can tell perspective.
const GRIDS: [(f64, usize); 3] = [(56.0, 6), (130.0, 6), (330.0, 8)];

/// What is learned from one view. It can always be learned again from the view's pixels.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Model {
    pub(crate) photo_from_unit: Homography,
    /// The region's outline in the unit square.
    pub(crate) outline: Polygon,
    /// The part of the unit square that the landmark's edges reach.
    pub(crate) extent: Polygon,
    pub(crate) templates: Vec<Templates>,
    pub(crate) keypoints: Keypoints,
    /// From coarse to fine.
    pub(crate) appearances: [Appearance; 3],
    pub(crate) colours: Colours,
}

impl Model {
    /// Rises whenever a change of method makes cached models stale.
    pub const VERSION: u32 = 5;

    /// Learns the landmark that `region` of `photo` shows. The region must pass [`Region::check`].
    pub fn learn(photo: &Image, region: &Region) -> Self {
        let cutout = Cutout::new(photo, region);
        let pixels = Pyramid::new(&cutout.image);
        let templates = Templates::learn_all(&cutout, &pixels);
        let keypoints = Keypoints::learn(&cutout, &pixels);
        let colours = Colours::learn(&cutout, &pixels);
        let mut appearances = GRIDS.map(|(cells, parameters)| Appearance::learn(&cutout, &pixels, cells, parameters));
        let rivals = Rivals::find(&templates, &appearances, cutout.aspect());
        appearances.iter_mut().for_each(|appearance| appearance.set_apart(&rivals));
        let (photo_from_unit, outline) = (cutout.photo_from_unit, cutout.outline.clone());
        Self { photo_from_unit, outline, extent: extent(&cutout, &pixels), templates, keypoints, appearances, colours }
    }

    /// The landmark's width over its height, in its photo.
    pub(crate) fn aspect(&self) -> f64 {
        self.photo_from_unit.0[0][0] / self.photo_from_unit.0[1][1]
    }

    /// The appearance that scores rest on.
    pub(crate) fn finest(&self) -> &Appearance {
        &self.appearances[GRIDS.len() - 1]
    }
}
