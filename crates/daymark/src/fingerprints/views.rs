//! The model view, and the views synthesised from it.
//!
//! The ranges are the paper's: both angles within ±45°, and both scales within 0.15 to 2. Within them, sizes are
//! spread evenly on a log scale and gentle slants and turns are likelier, as they are in a street.

use std::f64::consts::FRAC_PI_4;

use daymark_vision::{Gray, Homography, Image, Plane, Pyramid, blurred};
use fastrand::Rng;

use crate::model::{Cutout, Viewpoint};

/// The number of views, the model view included. More covers more poses, and learning takes that much longer.
pub(crate) const VIEWS: usize = 96;

/// The side of a square with the area that the landmark has in the model view, in pixels.
const MODEL_SIDE: f64 = 140.0;
const SCALES: [f64; 2] = [0.15, 2.0];
/// The greatest ratio of the two scales.
const MOST_SQUEEZE: f64 = 2.4;

const MOST_BLUR: f32 = 1.0;
/// In grey levels either way.
const MOST_NOISE: f32 = 8.0;
const LEAST_GAIN: f32 = 0.45;

/// A picture of the landmark.
pub(crate) struct View {
    pub image: Image,
    pub image_from_unit: Homography,
}

impl View {
    /// View number `n`, which is always the same one. Number 0 is the model view.
    pub fn synthesise(cutout: &Cutout, pixels: &Pyramid, n: usize) -> Self {
        let [width, height] = cutout.size();
        let scale = (MODEL_SIDE / (width * height).sqrt()).min(3.0 * MODEL_SIDE / width.max(height));
        let mut random = Rng::with_seed(n as u64);
        let mut viewpoint = Viewpoint { turn: 0.0, axis: 0.0, scales: [1.0; 2] };
        if n > 0 {
            viewpoint = random_viewpoint(n as f64 / VIEWS as f64, &mut random);
        }
        viewpoint.scales = viewpoint.scales.map(|relative| relative * scale);
        let view = viewpoint.render(cutout, pixels);
        let image = if n > 0 { degraded(&view.image, &mut random) } else { view.image };
        Self { image, image_from_unit: view.image_from_unit }
    }

    /// The landmark's pixels and those within two of them, where the edges of its outline fall.
    pub fn mask(&self) -> Gray {
        blurred(&self.image.map(|pixel| f32::from(pixel[3])), 1.5).map(|alpha| u8::from(alpha > 10.0))
    }
}

/// A viewpoint whose size lies `share` of the way from the least to the greatest.
fn random_viewpoint(share: f64, random: &mut Rng) -> Viewpoint {
    let size = SCALES[0] * (SCALES[1] / SCALES[0]).powf(share);
    let mut centred = || random.f64() - random.f64();
    let (turn, axis, squeeze) = (centred() * centred().abs().sqrt(), centred(), MOST_SQUEEZE.powf(centred() / 2.0));
    let scales = [size * squeeze, size / squeeze].map(|scale| scale.clamp(SCALES[0], SCALES[1]));
    Viewpoint { turn: turn * FRAC_PI_4, axis: axis * FRAC_PI_4, scales }
}

/// The picture as a worse camera would take it, in other light.
fn degraded(image: &Image, random: &mut Rng) -> Image {
    let (sigma, noise) = (MOST_BLUR * random.f32(), MOST_NOISE * random.f32());
    let gain = LEAST_GAIN + (1.0 - LEAST_GAIN) * random.f32();
    let offset = 255.0 * (1.0 - gain) * random.f32();
    let channels = [0, 1, 2].map(|channel| blurred(&image.map(|pixel| f32::from(pixel[channel])), sigma));
    Plane::from_fn(image.width(), image.height(), |x, y| {
        let shift = offset + noise * (2.0 * random.f32() - 1.0);
        let [red, green, blue] = channels.each_ref().map(|plane| (plane[(x, y)] * gain + shift) as u8);
        [red, green, blue, image[(x, y)][3]]
    })
}
