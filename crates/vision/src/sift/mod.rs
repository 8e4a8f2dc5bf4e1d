//! SIFT (Lowe 2004) and RootSIFT (Arandjelović and Zisserman 2012), with OpenCV's parameters and conventions.
//!
//! Keypoints are the extrema, over position and scale, of the difference between neighbouring Gaussian blurs of the
//! picture. Each gets the direction of its dominant gradients, and a 4 × 4 grid of 8-bin histograms of the gradients
//! around it, measured from that direction.
//!
//! The speed comes from three departures from OpenCV, none of which changes what a keypoint or a descriptor means:
//!
//! - The scale space is 15-bit fixed point, and each octave is blurred and searched in one pass down the rows.
//! - Gradients are sampled on a grid that scales with the keypoint, so that every keypoint costs the same.
//! - That lets each lane of a vector describe its own keypoint.
//!
//! No step uses a fused multiply-add or sums across lanes, so every instruction set gives the same bytes.

mod blur;
mod descriptor;
mod extrema;
mod orientation;
mod patch;
mod scale_space;
#[cfg(test)]
mod tests;

use bytemuck::{Pod, Zeroable};
use fearless_simd::{Level, dispatch};
use serde::{Deserialize, Serialize};

use crate::{Gray, Homography, Point, simd::level};
use scale_space::{Layer, ScaleSpace};

/// Gradient histograms around a keypoint, by row, column and direction, in OpenCV's order.
pub type Descriptor = [u8; 128];

/// The length of every RootSIFT descriptor, as a vector. It keeps each byte within the 127 that matching needs.
pub const ROOT_SIFT_LENGTH: f32 = 360.0;

/// A blob that can be found again from another viewpoint.
#[derive(Clone, Copy, Debug, Default, PartialEq, Pod, Zeroable, Serialize, Deserialize)]
#[repr(C)]
pub struct Keypoint {
    /// Its centre.
    pub point: Point,
    /// Its diameter in pixels: twice the sigma of the blur that it was found at.
    pub size: f32,
    /// The direction of its dominant gradient, in degrees from 0 to 360, clockwise on the screen from the x axis.
    pub angle: f32,
    /// Its contrast, as a share of the range from black to white.
    pub response: f32,
}

impl Keypoint {
    /// The turn, scaling and shift that carry this keypoint onto `other`.
    pub fn similarity_to(&self, other: &Self) -> Homography {
        let (sin, cos) = (other.angle - self.angle).to_radians().sin_cos();
        let [a, b] = [cos, sin].map(|part| f64::from(part * other.size / self.size));
        let ([x, y], [u, v]) = (self.point.map(f64::from), other.point.map(f64::from));
        Homography::affine([a, -b, u - a * x + b * y], [b, a, v - b * x - a * y])
    }

    /// This keypoint as it is found in the picture's negative. Its descriptor is [`inverted_descriptor`].
    pub fn inverted(&self) -> Self {
        Self { angle: (self.angle + 180.0) % 360.0, ..*self }
    }
}

/// The descriptor that the same keypoint has in the picture's negative.
///
/// Every gradient turns half a circle and the keypoint turns with them, so only the grid of cells is reversed.
pub fn inverted_descriptor(descriptor: &Descriptor) -> Descriptor {
    let mut inverted = *descriptor;
    inverted.as_chunks_mut::<8>().0.reverse();
    inverted
}

/// The descriptor that an upright keypoint has in the picture's mirror image, with left and right exchanged.
pub fn mirrored_descriptor(descriptor: &Descriptor) -> Descriptor {
    std::array::from_fn(|bin| descriptor[bin / 32 * 32 + (3 - bin / 8 % 4) * 8 + (12 - bin % 8) % 8])
}

/// A picture's keypoints, strongest first, and the descriptor of each.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Features {
    /// Where the features are.
    pub keypoints: Vec<Keypoint>,
    /// What they look like.
    pub descriptors: Vec<Descriptor>,
}

/// How [`Sift`] works. The defaults are OpenCV's.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct SiftOptions {
    /// Keep only this many of the strongest keypoints (OpenCV's `nfeatures`).
    pub max_keypoints: usize,
    /// The scales searched in each octave, at least 1 (`nOctaveLayers`).
    pub layers: usize,
    /// The least response, times `layers` (`contrastThreshold`).
    pub contrast_threshold: f32,
    /// The greatest ratio of a keypoint's two curvatures. Lower drops more that lie along edges (`edgeThreshold`).
    pub edge_threshold: f32,
    /// The blur of each octave's first layer, in its pixels (`sigma`).
    pub sigma: f32,
    /// Start from the picture at twice its size: three times the keypoints, all of them small, at four times the cost.
    pub doubled: bool,
    /// Give RootSIFT descriptors, of length [`ROOT_SIFT_LENGTH`], which match better than plain ones, of length 512.
    pub root: bool,
    /// Give every keypoint the angle 0, which matches better between pictures that are known to be upright.
    pub upright: bool,
}

impl Default for SiftOptions {
    fn default() -> Self {
        Self {
            max_keypoints: usize::MAX,
            layers: 3,
            contrast_threshold: 0.04,
            edge_threshold: 10.0,
            sigma: 1.6,
            doubled: true,
            root: false,
            upright: false,
        }
    }
}

impl SiftOptions {
    /// The distance between the first octave's pixels, and where its first one is centred, in the picture's pixels.
    fn first_octave(&self) -> (f32, f32) {
        if self.doubled { (0.5, -0.25) } else { (1.0, 0.0) }
    }
}

impl SiftOptions {
    /// As [`Sift::extract`], on an extractor that this thread keeps for the purpose.
    pub fn extract(self, picture: &Gray, mask: Option<&Gray>) -> Features {
        thread_local!(static SPARE: std::cell::Cell<Sift> = Default::default());
        let mut sift = Sift { options: self, ..SPARE.take() };
        let features = sift.extract(picture, mask);
        SPARE.set(sift);
        features
    }
}

/// A keypoint in the pixels of the layer that it was found in.
#[derive(Clone, Copy)]
struct Blob {
    layer: Layer,
    octave: u32,
    point: Point,
    sigma: f32,
    /// In turns, clockwise on the screen.
    direction: f32,
    response: f32,
}

/// A SIFT extractor. Keep one for each thread: it reuses its buffers, 8 bytes a pixel or 32 when `doubled`.
#[derive(Default)]
pub struct Sift {
    /// May be changed between pictures.
    pub options: SiftOptions,
    space: ScaleSpace,
    blobs: Vec<Blob>,
}

impl Sift {
    /// An extractor that has allocated nothing yet.
    pub fn new(options: SiftOptions) -> Self {
        Self { options, ..Self::default() }
    }

    /// The features of `picture`, leaving out those centred where `mask` is zero.
    ///
    /// Panics if the mask is not the picture's size, or the picture is over 250 megapixels.
    pub fn extract(&mut self, picture: &Gray, mask: Option<&Gray>) -> Features {
        self.extract_at(level(), picture, mask)
    }

    /// The descriptors of any `keypoints` in the picture that was last given to [`Sift::extract`], with the same options.
    pub fn describe(&self, keypoints: &[Keypoint]) -> Vec<Descriptor> {
        if self.space.octaves.is_empty() {
            return vec![[0; 128]; keypoints.len()];
        }
        let blobs: Vec<Blob> = keypoints.iter().map(|keypoint| self.blob(keypoint)).collect();
        dispatch!(level(), simd => descriptor::describe(simd, self.space.values(), &blobs, self.options.root))
    }

    /// `keypoint` in the whole layer whose blur is nearest to its size.
    fn blob(&self, keypoint: &Keypoint) -> Blob {
        let (SiftOptions { layers, sigma, .. }, (first_step, shift)) = (self.options, self.options.first_octave());
        let rank = ((keypoint.size / (2.0 * sigma * first_step)).log2() * layers as f32).round() as usize;
        let rank = rank.clamp(1, layers * self.space.octaves.len()) - 1;
        let (octave, step) = (rank / layers, first_step * (1 << (rank / layers)) as f32);
        Blob {
            layer: self.space.octaves[octave][rank % layers + 1],
            octave: octave as u32,
            point: keypoint.point.map(|at| (at - shift) / step),
            sigma: keypoint.size / (2.0 * step),
            direction: keypoint.angle / 360.0,
            response: keypoint.response,
        }
    }

    fn extract_at(&mut self, level: Level, picture: &Gray, mask: Option<&Gray>) -> Features {
        self.blobs.clear();
        self.space.search(level, picture, &self.options, &mut self.blobs);
        if let Some(mask) = mask {
            assert_eq!((mask.width(), mask.height()), (picture.width(), picture.height()), "the mask's size is wrong");
            self.blobs.retain(|blob| {
                let [x, y] = blob.keypoint(&self.options).point;
                mask[((x + 0.5) as usize, (y + 0.5) as usize)] != 0
            });
        }
        self.drop_weakest();
        let values = self.space.values();
        if !self.options.upright {
            self.blobs = dispatch!(level, simd => orientation::orient(simd, values, &self.blobs));
            self.drop_weakest();
        }
        let (values, root) = (self.space.values(), self.options.root);
        let descriptors = dispatch!(level, simd => descriptor::describe(simd, values, &self.blobs, root));
        self.strongest_first(&descriptors)
    }

    /// Drops the blobs past `max_keypoints`, and keeps the order of the rest, in which neighbours share cache lines.
    fn drop_weakest(&mut self) {
        if self.blobs.len() > self.options.max_keypoints {
            let mut responses: Vec<f32> = self.blobs.iter().map(|blob| blob.response).collect();
            let cut = *responses.select_nth_unstable_by(self.options.max_keypoints, |a, b| b.total_cmp(a)).1;
            self.blobs.retain(|blob| blob.response >= cut);
        }
    }

    fn strongest_first(&self, descriptors: &[Descriptor]) -> Features {
        // Responses are positive, so their bits sort as they do.
        let rank = |(index, blob): (usize, &Blob)| u64::from(!blob.response.to_bits()) << 32 | index as u64;
        let mut ranks: Vec<u64> = self.blobs.iter().enumerate().map(rank).collect();
        ranks.sort_unstable();
        let order = ranks.iter().take(self.options.max_keypoints).map(|&rank| rank as u32 as usize);
        Features {
            keypoints: order.clone().map(|index| self.blobs[index].keypoint(&self.options)).collect(),
            descriptors: order.map(|index| descriptors[index]).collect(),
        }
    }
}

impl Blob {
    fn keypoint(&self, options: &SiftOptions) -> Keypoint {
        let (first_step, shift) = options.first_octave();
        let step = first_step * (1 << self.octave) as f32;
        Keypoint {
            point: self.point.map(|at| at * step + shift),
            size: 2.0 * self.sigma * step,
            angle: self.direction * 360.0,
            response: self.response,
        }
    }
}
