//! Bilinear sampling through a homography.

use fearless_simd::{dispatch, prelude::*};
use fearless_simd_macros::simd;

use crate::resample::{MAX_LANES, blend};
use crate::simd::level;
use crate::{Homography, Image};

/// Pixels worked on at a time: few enough for the first-level cache.
const BATCH: usize = 256;

/// Fills `target` with what `source` shows where `source_from_target` points, repeating the border.
pub(crate) fn warp(source: &Image, source_from_target: &Homography, target: &mut Image) {
    if source.width() < 2 || source.height() < 2 {
        return target.values_mut().fill(source.values().first().copied().unwrap_or_default());
    }
    dispatch!(level(), simd => warp_pixels(simd, source, source_from_target, target));
}

#[simd]
fn warp_pixels<S: Simd>(simd: S, source: &Image, source_from_target: &Homography, target: &mut Image) {
    const _: () = assert!(BATCH.is_multiple_of(MAX_LANES));
    let lanes = S::f32s::LEN;
    let [to_x, to_y, to_w] = source_from_target.0.map(|row| row.map(|entry| entry as f32));
    let (width, stride, bytes) = (target.width() as f32, source.width(), source.values().as_flattened());
    let (mut offsets, mut across, mut down) = ([0_u32; BATCH], [0_u32; BATCH], [0_u32; BATCH]);
    let (mut upper, mut lower, mut mixed) = ([0_u64; BATCH], [0_u64; BATCH], [0_u32; BATCH]);

    for (batch, pixels) in target.values_mut().chunks_mut(BATCH).enumerate() {
        let (first_y, first_x) = (batch * BATCH / width as usize, batch * BATCH % width as usize);
        for at in (0..pixels.len()).step_by(lanes) {
            let along = S::f32s::from_fn(simd, |lane| lane as f32) + (first_x + at) as f32;
            let wraps = ((along + 0.5) * width.recip()).floor();
            let (x, y) = (along - wraps * width, wraps + first_y as f32);
            let scale = S::f32s::splat(simd, 256.0) / (x * to_w[0] + y * to_w[1] + to_w[2]);
            let u = fixed_point::<S>((x * to_x[0] + y * to_x[1] + to_x[2]) * scale, source.width());
            let v = fixed_point::<S>((x * to_y[0] + y * to_y[1] + to_y[2]) * scale, source.height());
            ((v >> 8) * stride as u32 + (u >> 8)).store_slice(&mut offsets[at..at + lanes]);
            (u & 255).store_slice(&mut across[at..at + lanes]);
            (v & 255).store_slice(&mut down[at..at + lanes]);
        }
        // One load fetches two neighbours, which beats the gather instructions.
        for ((&offset, upper), lower) in offsets[..pixels.len()].iter().zip(&mut upper).zip(&mut lower) {
            let block = &bytes[4 * offset as usize..][..4 * stride + 8];
            *upper = bytemuck::pod_read_unaligned(&block[..8]);
            *lower = bytemuck::pod_read_unaligned(&block[4 * stride..]);
        }
        for at in (0..pixels.len()).step_by(lanes) {
            let across = S::u32s::from_slice(simd, &across[at..at + lanes]);
            let (above, below) = (blend_pairs(simd, &upper[at..], across), blend_pairs(simd, &lower[at..], across));
            blend::<S>(above, below, S::u32s::from_slice(simd, &down[at..at + lanes]))
                .store_slice(&mut mixed[at..at + lanes]);
        }
        pixels.copy_from_slice(bytemuck::cast_slice(&mixed[..pixels.len()]));
    }
}

/// Positions in 256ths of a pixel, held short of the last of `count` pixels so that each has a next one.
#[inline(always)]
fn fixed_point<S: Simd>(position: S::f32s, count: usize) -> S::u32s {
    let rounded = (position + 0.5).min_precise(2e9).to_int::<S::i32s>();
    rounded.max(0).bitcast::<S::u32s>().min((count as u32 - 1).saturating_mul(256) - 1)
}

#[inline(always)]
fn blend_pairs<S: Simd>(simd: S, pairs: &[u64], weights: S::u32s) -> S::u32s {
    let (low, high) = bytemuck::cast_slice::<u64, u32>(&pairs[..S::u32s::LEN]).split_at(S::u32s::LEN);
    let (left, right) = S::u32s::from_slice(simd, low).deinterleave(S::u32s::from_slice(simd, high));
    blend::<S>(left, right, weights)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::resample::tests::{assert_samples, noise};
    use crate::simd::levels;

    #[test]
    fn matches_scalar_bilinear_sampling_at_every_level() {
        let source_from_target = Homography([[1.1, 0.4, -6.0], [-0.3, 0.9, 4.0], [0.004, 0.002, 1.0]]);
        let source = noise(40, 30);
        for level in levels() {
            for (width, height) in [(45, 37), (3, 100), (300, 2)] {
                let mut target = Image::new(width, height);
                dispatch!(level, simd => warp_pixels(simd, &source, &source_from_target, &mut target));
                assert_samples(&source, &target, |x, y| source_from_target.apply([x, y]));
            }
        }
    }

    #[test]
    fn a_transform_through_infinity_stays_inside_the_source() {
        let (source, mut target) = (Image::from_fn(4, 4, |_, _| [9; 4]), Image::new(20, 20));
        warp(&source, &Homography([[1e30, 0.0, 0.0], [0.0, f64::NAN, 0.0], [1.0, 0.0, -5.0]]), &mut target);
        assert!(target.values().iter().all(|&pixel| pixel == [9; 4]));
    }
}
