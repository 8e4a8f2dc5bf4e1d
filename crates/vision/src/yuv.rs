//! Video's planar 4:2:0 pictures as RGBA.
//!
//! With luma `y` from 0 to 1 and chroma from -½ to ½, `red = y + 2(1 - kr) cr` and `blue = y + 2(1 - kb) cb`, and
//! green is what makes `kr red + kg green + kb blue = y`. Each chroma sample serves its four pixels.

use fearless_simd::{Simd, dispatch};
use fearless_simd_macros::simd;

use crate::simd::level;
use crate::{Image, Rgba};

/// The fraction bits of the 16-bit sums. One more would overflow them.
const FRACTION: u32 = 6;

/// How a video encodes colour.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct YuvCoding {
    /// The shares of red and of blue in luma, which are one of this type's constants.
    pub weights: [f32; 2],
    /// Whether luma spans 0 to 255, rather than 16 to 235.
    pub full_range: bool,
}

impl YuvCoding {
    /// ITU-R BT.601, of standard definition and JPEG.
    pub const BT_601: [f32; 2] = [0.299, 0.114];
    /// ITU-R BT.709, of high definition.
    pub const BT_709: [f32; 2] = [0.2126, 0.0722];
    /// ITU-R BT.2020, of HDR.
    pub const BT_2020: [f32; 2] = [0.2627, 0.0593];

    /// The length of a picture's three planes, whose chroma has half the width and height, rounded up.
    pub fn bytes(width: usize, height: usize) -> usize {
        width * height + 2 * width.div_ceil(2) * height.div_ceil(2)
    }

    /// The picture whose Y, Cb and Cr planes follow each other in `planes`.
    pub fn to_image(&self, planes: &[u8], width: usize, height: usize) -> Image {
        assert_eq!(planes.len(), Self::bytes(width, height), "the planes are those of a {width}×{height} picture");
        let mut image = Image::from_vec(width, height, bytemuck::zeroed_vec(width * height));
        if !planes.is_empty() {
            dispatch!(level(), simd => convert(simd, self, planes, width, image.values_mut()));
        }
        image
    }

    /// Black's luma, and what a step of luma and of chroma is worth in RGB.
    fn scales(&self) -> [f32; 3] {
        if self.full_range { [0.0, 1.0, 1.0] } else { [16.0, 255.0 / 219.0, 255.0 / 224.0] }
    }

    /// What `cb` and `cr` add to each of red, green and blue.
    fn matrix(&self) -> [[f32; 2]; 3] {
        let [kr, kb] = self.weights;
        let (red, blue, kg) = (2.0 * (1.0 - kr), 2.0 * (1.0 - kb), 1.0 - kr - kb);
        [[0.0, red], [-blue * kb / kg, -red * kr / kg], [blue, 0.0]]
    }
}

#[simd]
fn convert<S: Simd>(_: S, coding: &YuvCoding, planes: &[u8], width: usize, pixels: &mut [Rgba]) {
    let (one, [black, luma_step, chroma_step]) = ((1 << FRACTION) as f32, coding.scales());
    let matrix = coding.matrix().map(|row| row.map(|weight| (weight * chroma_step * one).round() as i16));
    // Luma's gain has one more bit, since its error would show in every pixel.
    let (gain, offset) = ((2.0 * luma_step * one).round() as u16, ((0.5 - black * luma_step) * one) as i16);

    let (luma, chroma) = planes.split_at(pixels.len());
    let ((cb, cr), half) = (chroma.split_at(chroma.len() / 2), width.div_ceil(2));
    let mut tints = [(); 3].map(|()| vec![[0i16; 2]; half]);
    let row_pairs = luma.chunks(2 * width).zip(pixels.chunks_mut(2 * width));
    for ((luma, pixels), (cb, cr)) in row_pairs.zip(cb.chunks(half).zip(cr.chunks(half))) {
        for (tint, [by_cb, by_cr]) in tints.iter_mut().zip(matrix) {
            for (pair, (&cb, &cr)) in tint.iter_mut().zip(cb.iter().zip(cr)) {
                *pair = [by_cb * (i16::from(cb) - 128) + by_cr * (i16::from(cr) - 128) + offset; 2];
            }
        }
        let [red, green, blue] = [0, 1, 2].map(|channel| &tints[channel].as_flattened()[..width]);
        for (luma, pixels) in luma.chunks_exact(width).zip(pixels.chunks_exact_mut(width)) {
            for x in 0..width {
                let light = ((u16::from(luma[x]) * gain) >> 1) as i16;
                let channel = |tint: i16| (light.saturating_add(tint) >> FRACTION).clamp(0, 255) as u32;
                pixels[x] =
                    (channel(red[x]) | channel(green[x]) << 8 | channel(blue[x]) << 16 | 0xff << 24).to_le_bytes();
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::simd::levels;

    #[test]
    fn every_level_agrees_with_the_formula() {
        let (width, height, mut rng) = (75, 5, fastrand::Rng::with_seed(1));
        let planes: Vec<u8> = (0..YuvCoding::bytes(width, height)).map(|_| rng.u8(..)).collect();
        for (weights, full_range) in
            [(YuvCoding::BT_601, true), (YuvCoding::BT_709, false), (YuvCoding::BT_2020, false)]
        {
            let coding = YuvCoding { weights, full_range };
            let ([black, luma_step, chroma_step], image) = (coding.scales(), coding.to_image(&planes, width, height));
            for (n, pixel) in image.values().iter().enumerate() {
                let sample = width * height + n / width / 2 * 38 + n % width / 2;
                let [cb, cr] = [sample, sample + 38 * 3].map(|at| (f32::from(planes[at]) - 128.0) * chroma_step);
                for ([by_cb, by_cr], &got) in coding.matrix().into_iter().zip(pixel) {
                    let exact = (f32::from(planes[n]) - black) * luma_step + by_cb * cb + by_cr * cr;
                    assert!((exact.clamp(0.0, 255.0) - f32::from(got)).abs() < 2.0);
                }
            }
            for level in levels() {
                let mut pixels = vec![[0; 4]; width * height];
                dispatch!(level, simd => convert(simd, &coding, &planes, width, &mut pixels));
                assert_eq!(pixels, image.values());
            }
        }
    }
}
