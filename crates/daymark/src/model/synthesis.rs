//! New views of a landmark, made from its one photo.

use daymark_vision::{Homography, Image, Pyramid, Rect};

use super::cutout::Cutout;

/// Pixels around a synthesised view, so that keypoints on the landmark's edge have surroundings.
const BORDER: f64 = 12.0;

/// A flat landmark's look from afar: the warp R(turn) · R(−axis) · diag(scales) · R(axis).
#[derive(Clone, Copy, Debug)]
pub(crate) struct Viewpoint {
    /// The camera's roll, in radians.
    pub turn: f64,
    /// The direction that the first of `scales` acts along, in radians.
    pub axis: f64,
    /// Relative to the cutout's pixels.
    pub scales: [f64; 2],
}

/// A cutout as seen from a [`Viewpoint`]. Its alpha is still the mask.
pub(crate) struct SynthesisedView {
    pub image: Image,
    pub image_from_unit: Homography,
}

impl Viewpoint {
    /// Renders `cutout`, whose `pixels` these are.
    pub fn render(&self, cutout: &Cutout, pixels: &Pyramid) -> SynthesisedView {
        let [width, height] = cutout.size();
        let warped_from_unit = Homography::rotation(self.turn - self.axis)
            * Homography::scaling(self.scales[0], self.scales[1])
            * Homography::rotation(self.axis)
            * Homography::scaling(width, height);
        let bounds = Rect::new(-0.5, -0.5, 1.0, 1.0).outline().transformed(&warped_from_unit).bounds();
        let [width, height] = [bounds.width, bounds.height].map(|side| f64::from(side).ceil() + 2.0 * BORDER);
        let image_from_unit = Homography::translation(width / 2.0, height / 2.0) * warped_from_unit;
        let mut image = Image::new(width as usize, height as usize);
        pixels.warp(&(cutout.image_from_unit * image_from_unit.inverse().unwrap_or(Homography::IDENTITY)), &mut image);
        SynthesisedView { image, image_from_unit }
    }
}
