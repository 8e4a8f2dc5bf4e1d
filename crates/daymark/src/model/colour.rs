//! Which parts of a landmark are redder or yellower than the rest, whatever the light.

use daymark_vision::{Homography, Image, Pyramid, Rgba};
use serde::{Deserialize, Serialize};

use super::cutout::Cutout;

/// About how many places on the landmark are compared.
const SAMPLES: f64 = 400.0;

/// Added to a pixel's brightness before its colour is divided by it, so that dark noise is grey.
const DARK: f32 = 60.0;

/// Colours that vary less than this, as a share of brightness, count as one.
const FAINTEST_TINT: f32 = 0.01;

/// A small picture of the landmark, with its mask as alpha.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Colours(Image);

impl Colours {
    pub fn learn(cutout: &Cutout, pixels: &Pyramid) -> Self {
        let side = |ratio: f64| (SAMPLES * ratio).sqrt().clamp(2.0, SAMPLES / 2.0) as usize;
        let size = [side(cutout.aspect()), side(1.0 / cutout.aspect())];
        Self(rectified(pixels, &cutout.image_from_unit, size))
    }

    /// The correlation of the landmark's tints with those that `frame` shows at `pose`. It is 0 when either is grey.
    pub fn correlation(&self, frame: &Pyramid, pose: &Homography) -> f32 {
        let seen = rectified(frame, pose, [self.0.width(), self.0.height()]);
        let unmasked = self.0.values().iter().zip(seen.values()).filter(|(own, _)| own[3] >= 128);
        let tints: Vec<_> = unmasked.map(|(&own, &seen)| [tint(own), tint(seen)]).collect();
        let count = tints.len().max(1) as f32;
        let means =
            [0, 1].map(|side| [0, 1].map(|axis| tints.iter().map(|pair| pair[side][axis]).sum::<f32>() / count));
        let covariance = |a: usize, b: usize| {
            let product =
                |pair: &[[f32; 2]; 2], axis: usize| (pair[a][axis] - means[a][axis]) * (pair[b][axis] - means[b][axis]);
            tints.iter().map(|pair| product(pair, 0) + product(pair, 1)).sum::<f32>() / count
        };
        let spread = |side: usize| (covariance(side, side) + FAINTEST_TINT.powi(2)).sqrt();
        covariance(0, 1) / (spread(0) * spread(1))
    }
}

/// The unit square, as a picture of this width and height.
pub(crate) fn rectified(picture: &Pyramid, picture_from_unit: &Homography, [width, height]: [usize; 2]) -> Image {
    let unit_from_image = Homography::translation(-0.5, -0.5)
        * Homography::scaling(1.0 / width as f64, 1.0 / height as f64)
        * Homography::translation(0.5, 0.5);
    let mut image = Image::new(width, height);
    picture.warp(&(*picture_from_unit * unit_from_image), &mut image);
    image
}

/// Red against green, and yellow against blue.
fn tint(pixel: Rgba) -> [f32; 2] {
    let [red, green, blue, _] = pixel.map(f32::from);
    [red - green, (red + green - 2.0 * blue) / 3.0_f32.sqrt()].map(|opposed| opposed / (red + green + blue + DARK))
}
