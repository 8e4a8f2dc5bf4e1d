//! The descriptors of oriented blobs.

use fearless_simd::prelude::*;
use fearless_simd_macros::simd;

use super::{
    Blob, Descriptor, ROOT_SIFT_LENGTH,
    patch::{Patches, window},
};

const CELLS: usize = 4;
const DIRECTIONS: usize = 8;
const LENGTH: usize = CELLS * CELLS * DIRECTIONS;

/// A cell's side, in the blob's sigmas.
const CELL_SIDE: f32 = 3.0;

/// Gradients along a cell's side. The layer is blurred by about one sigma, so more would add only time.
const PER_CELL: usize = 3;

/// Samples along each side of the patch, which reaches half a cell past the outer cells.
const SIDE: usize = (CELLS + 1) * PER_CELL + 1;

/// No bin may hold more than this share of the descriptor's length, so that one strong edge cannot rule it.
const CLIP: f32 = 0.2;

const SIFT_LENGTH: f32 = 512.0;

/// Each blob's descriptor.
#[simd]
pub(super) fn describe<S: Simd>(simd: S, values: &[u16], blobs: &[Blob], root: bool) -> Vec<Descriptor> {
    let shares = cell_shares();
    let mut descriptors = vec![[0; LENGTH]; blobs.len()];
    for (batch, descriptors) in blobs.chunks(S::f32s::LEN).zip(descriptors.chunks_mut(S::f32s::LEN)) {
        let mut bins = histograms(simd, Patches::new(simd, values, batch, CELL_SIDE / PER_CELL as f32), &shares);
        let bins = bins.as_flattened_mut().as_flattened_mut();
        normalise(simd, bins, root);
        for (quad, bins) in bins.chunks_exact(4).enumerate() {
            let mut bytes = S::i32s::splat(simd, 0);
            for &bin in bins.iter().rev() {
                bytes = bytes << 8 | (bin + 0.5).to_int::<S::i32s>();
            }
            for (descriptor, bytes) in descriptors.iter_mut().zip(bytes.as_slice()) {
                descriptor[4 * quad..][..4].copy_from_slice(&bytes.to_le_bytes());
            }
        }
    }
    descriptors
}

/// For each cell along a side, what it takes of each gradient: a tent over its neighbours' centres, times the window.
fn cell_shares() -> [[f32; SIDE]; CELLS] {
    let weights = window::<SIDE>((CELLS * PER_CELL) as f32 / 2.0);
    let distance = |at: usize, cell: usize| ((at as f32 + 0.5) / PER_CELL as f32 - (cell + 1) as f32).abs();
    std::array::from_fn(|cell| std::array::from_fn(|at| weights[at] * (1.0 - distance(at, cell)).max(0.0)))
}

#[inline(always)]
fn histograms<S: Simd>(
    simd: S,
    mut patches: Patches<S, SIDE>,
    shares: &[[f32; SIDE]; CELLS],
) -> [[[S::f32s; DIRECTIONS]; CELLS]; CELLS] {
    let zero = S::f32s::splat(simd, 0.0);
    let mut bins = [[[zero; DIRECTIONS]; CELLS]; CELLS];
    let mut split = [[zero; DIRECTIONS]; SIDE];
    for row in 0..SIDE - 1 {
        patches.next_row();
        for (column, split) in split[..SIDE - 1].iter_mut().enumerate() {
            let gradient = patches.gradient(column);
            // OpenCV's bins run anticlockwise. A direction is as near one bin as it is far from the opposite one.
            let position = (-gradient.direction + 1.0) * DIRECTIONS as f32;
            for bin in 0..DIRECTIONS / 2 {
                let from_opposite = (position - (bin + DIRECTIONS / 2) as f32).abs();
                let from_opposite = from_opposite.min(-from_opposite + DIRECTIONS as f32);
                split[bin] = (from_opposite - (DIRECTIONS / 2 - 1) as f32).max(zero) * gradient.magnitude;
                split[bin + DIRECTIONS / 2] = (-from_opposite + 1.0).max(zero) * gradient.magnitude;
            }
        }
        for across in 0..CELLS {
            let mut sums = [zero; DIRECTIONS];
            for column in across * PER_CELL..(across + 2) * PER_CELL {
                add_share::<S>(&mut sums, &split[column], shares[across][column]);
            }
            for down in (row / PER_CELL).saturating_sub(1)..(row / PER_CELL + 1).min(CELLS) {
                add_share::<S>(&mut bins[down][across], &sums, shares[down][row]);
            }
        }
    }
    bins
}

#[inline(always)]
fn add_share<S: Simd>(sums: &mut [S::f32s; DIRECTIONS], values: &[S::f32s; DIRECTIONS], share: f32) {
    for (sum, &value) in sums.iter_mut().zip(values) {
        *sum += value * share;
    }
}

/// Clips the bins and scales them to the range of a byte.
#[inline(always)]
fn normalise<S: Simd>(simd: S, bins: &mut [S::f32s], root: bool) {
    let tiny = S::f32s::splat(simd, 1e-12);
    let mut energy = tiny;
    for &bin in bins.iter() {
        energy += bin * bin;
    }
    let (ceiling, mut total) = (energy.sqrt() * CLIP, tiny);
    for bin in bins.iter_mut() {
        *bin = bin.min(ceiling);
        if root {
            *bin = bin.sqrt();
        }
        total += *bin * *bin;
    }
    let (length, most) = if root { (ROOT_SIFT_LENGTH, 127.0) } else { (SIFT_LENGTH, 255.0) };
    let scale = S::f32s::splat(simd, length) / total.sqrt();
    for bin in bins {
        *bin = (*bin * scale).min(most);
    }
}
