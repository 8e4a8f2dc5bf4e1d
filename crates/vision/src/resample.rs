//! Bilinear scaling along the axes.

use fearless_simd::{dispatch, prelude::*};
use fearless_simd_macros::simd;
use rayon::prelude::*;

use crate::plane::SHARED_PIXELS;
use crate::simd::level;
use crate::{Image, Point, Rgba};

/// The widest vector, in pixels. Buffers carry this much slack so that kernels need no scalar tail.
pub(crate) const MAX_LANES: usize = 16;

/// Fills `target` so that its pixel `(x, y)` shows `source` at `origin + step * (x, y)`, repeating the border.
///
/// `step` is at most 2, where the samples become means of 2×2 blocks; a [`crate::Pyramid`] shrinks further.
pub(crate) fn resample(source: &Image, origin: Point, step: f32, target: &mut Image) {
    assert!(step > 0.0 && step <= 2.0, "a vector of targets must come from two vectors of sources");
    let width = target.width().max(1);
    let band = SHARED_PIXELS.div_ceil(width);
    target.values_mut().par_chunks_mut(band * width).enumerate().for_each(|(number, pixels)| {
        let rows = (number * band..).zip(pixels.chunks_exact_mut(width));
        dispatch!(level(), simd => resample_rows(simd, source, origin, step, width, rows));
    });
}

/// The pixel at or before `position`, and the next one's weight out of 256.
#[inline(always)]
fn locate(position: f32, count: usize) -> (usize, u32) {
    let fixed = (position.clamp(0.0, (count - 1) as f32) * 256.0 + 0.5) as usize;
    (fixed >> 8, fixed as u32 & 255)
}

/// Rows of the target, each with its number.
type Rows<'a> = std::iter::Zip<std::ops::RangeFrom<usize>, std::slice::ChunksExactMut<'a, Rgba>>;

#[simd]
fn resample_rows<S: Simd>(simd: S, source: &Image, origin: Point, step: f32, width: usize, rows: Rows) {
    let lanes = S::u32s::LEN;
    let column = |x: usize| locate(origin[0] + step * x as f32, source.width());
    let (first, end) = (column(0).0, (column(width).0 + 2).min(source.width()));

    // For each vector of targets: where its sources start, which bytes each lane takes, and how it mixes them.
    let picks: Vec<_> = (0..width)
        .step_by(lanes)
        .map(|x| {
            let start = column(x).0;
            let bytes = S::u32s::from_fn(simd, |lane| (column(x + lane).0 - start) as u32 * 0x0404_0404 + 0x0302_0100);
            (start - first, bytes, S::u32s::from_fn(simd, |lane| column(x + lane).1))
        })
        .collect();

    let mut between = vec![0_u32; end - first + 2 * MAX_LANES];
    let mut finished = vec![0_u32; picks.len() * lanes];
    for (y, target) in rows {
        let (above, weight) = locate(origin[1] + step * y as f32, source.height());
        let row = |y: usize| source.row(y.min(source.height() - 1))[first..end].as_flattened();
        let (weight, mixed) = (weight as u16, bytemuck::cast_slice_mut::<u32, u8>(&mut between));
        for ((mixed, &a), &b) in mixed.iter_mut().zip(row(above)).zip(row(above + 1)) {
            *mixed = ((u16::from(a) * (256 - weight) + u16::from(b) * weight + 128) >> 8) as u8;
        }
        for (&(start, bytes, weights), finished) in picks.iter().zip(finished.chunks_exact_mut(lanes)) {
            let low = S::u32s::from_slice(simd, &between[start..][..lanes]);
            let high = S::u32s::from_slice(simd, &between[start + lanes..][..lanes]);
            let left = low.concat_swizzle_dyn(high, bytes.to_bytes());
            let right = low.concat_swizzle_dyn(high, (bytes + 0x0404_0404).to_bytes());
            blend::<S>(left, right, weights).store_slice(finished);
        }
        target.copy_from_slice(bytemuck::cast_slice(&finished[..width]));
    }
}

/// Mixes pixels channel by channel, giving `b` its lane's weight out of 256.
#[inline(always)]
pub(crate) fn blend<S: Simd>(a: S::u32s, b: S::u32s, weights: S::u32s) -> S::u32s {
    let [a, b, of_b] = [a, b, weights | weights << 16].map(Bytes::bitcast::<S::u16s>);
    let of_a = S::u16s::splat(a.token(), 256) - of_b;
    let even = (a & 255) * of_a + (b & 255) * of_b + 128;
    let odd = (a >> 8) * of_a + (b >> 8) * of_b + 128;
    (even >> 8 | odd & 0xff00).bitcast()
}

#[cfg(test)]
pub(crate) mod tests {
    use super::*;
    use crate::simd::levels;

    pub fn noise(width: usize, height: usize) -> Image {
        let mut random = fastrand::Rng::with_seed(1);
        Image::from_fn(width, height, |_, _| random.u32(..).to_le_bytes())
    }

    /// Asserts that each pixel of `target` is the bilinear sample of `source` at `position(x, y)`.
    pub fn assert_samples(source: &Image, target: &Image, position: impl Fn(f32, f32) -> Point) {
        for (n, pixel) in target.values().iter().enumerate() {
            let [x, y] = position((n % target.width()) as f32, (n / target.width()) as f32);
            let (x, y) = (x.clamp(0.0, source.width() as f32 - 1.0), y.clamp(0.0, source.height() as f32 - 1.0));
            for (channel, &found) in pixel.iter().enumerate() {
                let at = |x: f32, y: f32| f32::from(source[(x as usize, y as usize)][channel]);
                let along = |y: f32| at(x, y) + x.fract() * (at(x.ceil(), y) - at(x, y));
                let expected = along(y) + y.fract() * (along(y.ceil()) - along(y));
                assert!((f32::from(found) - expected).abs() < 2.5, "at {x}, {y}: {found} for {expected}");
            }
        }
    }

    #[test]
    fn matches_scalar_bilinear_sampling_at_every_level() {
        for level in levels() {
            for (source, step) in [(noise(70, 30), 2.0), (noise(70, 30), 1.37), (noise(9, 9), 0.4), (noise(1, 1), 1.0)]
            {
                let mut target = Image::new(53, 21);
                let width = target.width();
                let rows = (0..).zip(target.values_mut().chunks_exact_mut(width));
                dispatch!(level, simd => resample_rows(simd, &source, [-2.3, 0.5], step, width, rows));
                assert_samples(&source, &target, |x, y| [x * step - 2.3, y * step + 0.5]);
            }
        }
    }
}
