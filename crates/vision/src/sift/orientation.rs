//! The dominant gradient directions of blobs.

use fearless_simd::prelude::*;
use fearless_simd_macros::simd;

use super::{
    Blob,
    patch::{MAX_LANES, Patches, window},
};

/// Samples along each side of the patch.
const SIDE: usize = 12;

/// The distance between samples, in the blob's sigmas. With `SIDE`, it trades time against steady directions.
const SPACING: f32 = 0.72;

/// The sigma of the window that weighs gradients, in the blob's sigmas.
const WINDOW: f32 = 1.5;

/// Gradients that the window weighs less than this are left out.
const LEAST_WEIGHT: f32 = 0.03;

const BINS: usize = 36;

/// A peak this near the highest makes a keypoint of its own.
const PEAK_SHARE: f32 = 0.8;

/// Each blob once for each of its dominant directions.
#[simd]
pub(super) fn orient<S: Simd>(simd: S, values: &[u16], blobs: &[Blob]) -> Vec<Blob> {
    let weights = window::<SIDE>(WINDOW / SPACING);
    let mut oriented = Vec::with_capacity(blobs.len() * 3 / 2);
    for batch in blobs.chunks(S::f32s::LEN) {
        let heights = smooth(simd, &histograms(simd, Patches::new(simd, values, batch, SPACING), &weights));
        let mut floor = heights[0];
        for &height in &heights {
            floor = floor.max(height);
        }
        let mut peaks = [0_u64; MAX_LANES];
        for bin in 0..BINS {
            let sides = heights[(bin + BINS - 1) % BINS].max(heights[(bin + 1) % BINS]);
            let lanes = (heights[bin].simd_gt(sides) & heights[bin].simd_ge(floor * PEAK_SHARE)).to_bitmask();
            for (lane, peaks) in peaks.iter_mut().enumerate() {
                *peaks |= (lanes >> lane & 1) << bin;
            }
        }
        for (lane, (blob, mut peaks)) in batch.iter().zip(peaks).enumerate() {
            while peaks != 0 {
                let bin = peaks.trailing_zeros() as usize;
                peaks &= peaks - 1;
                let [before, peak, after] = [BINS - 1, 0, 1].map(|step| heights[(bin + step) % BINS][lane]);
                let offset = 0.5 * (before - after) / (before - 2.0 * peak + after);
                oriented.push(Blob { direction: ((bin as f32 + offset) / BINS as f32 + 1.0).fract(), ..*blob });
            }
        }
    }
    oriented
}

/// Each lane's histogram of gradient directions. The two bins past the end belong to the start.
#[inline(always)]
fn histograms<S: Simd>(simd: S, mut patches: Patches<S, SIDE>, weights: &[f32; SIDE]) -> [S::f32s; BINS + 2] {
    let zero = S::f32s::splat(simd, 0.0);
    // What each bin gets for itself and for the next one, side by side so that one addition serves both.
    let mut sums = [[[0.0_f32; 2]; BINS + 1]; MAX_LANES];
    for row_weight in &weights[..SIDE - 1] {
        patches.next_row();
        for (column, column_weight) in weights[..SIDE - 1].iter().enumerate() {
            if row_weight * column_weight >= LEAST_WEIGHT {
                let gradient = patches.gradient(column);
                let position = gradient.direction * BINS as f32;
                let (bins, whole) = (position.to_int::<S::i32s>(), gradient.magnitude * (row_weight * column_weight));
                let upper = whole * (position - position.floor());
                let mut shares = [0.0; 2 * MAX_LANES];
                let (first, second) = (whole - upper).interleave(upper);
                first.store_slice(&mut shares[..S::f32s::LEN]);
                second.store_slice(&mut shares[S::f32s::LEN..][..S::f32s::LEN]);
                for ((sums, &bin), share) in sums.iter_mut().zip(bins.as_slice()).zip(shares.as_chunks::<2>().0) {
                    let sum = &mut sums[bin as usize];
                    *sum = [sum[0] + share[0], sum[1] + share[1]];
                }
            }
        }
    }
    let mut heights = [zero; BINS + 2];
    for (lane, sums) in sums[..S::f32s::LEN].iter().enumerate() {
        let mut carried = 0.0;
        for (height, [own, next]) in heights.iter_mut().zip(sums) {
            height[lane] = own + std::mem::replace(&mut carried, *next);
        }
        heights[BINS + 1][lane] = carried;
    }
    heights
}

#[inline(always)]
fn smooth<S: Simd>(simd: S, unwrapped: &[S::f32s; BINS + 2]) -> [S::f32s; BINS] {
    let mut heights = *unwrapped;
    (heights[0], heights[1]) = (heights[0] + heights[BINS], heights[1] + heights[BINS + 1]);
    let mut smoothed = [S::f32s::splat(simd, 0.0); BINS];
    for (bin, smoothed) in smoothed.iter_mut().enumerate() {
        let near = heights[(bin + 1) % BINS] + heights[(bin + BINS - 1) % BINS];
        let far = heights[(bin + 2) % BINS] + heights[(bin + BINS - 2) % BINS];
        *smoothed = heights[bin] * 6.0 + near * 4.0 + far;
    }
    smoothed
}
