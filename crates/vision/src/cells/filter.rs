//! A linear function of a whole grid of cells.

use fearless_simd::{dispatch, prelude::*};
use fearless_simd_macros::simd;
use serde::{Deserialize, Serialize};

use super::{CHANNELS, Cells, ZERO};
use crate::resample::MAX_LANES;
use crate::simd::{add_quad_dots, level};

/// Weights for every channel of every cell of a grid, in 8 bits.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct CellFilter {
    /// One plane for each four channels, padded with zeros to whole vectors.
    quads: Vec<[i8; 4]>,
    /// The weight that a byte of 1 stands for.
    unit: f32,
    /// What the bytes give on cells that are all zero.
    bias: i32,
}

impl CellFilter {
    /// The filter with these weights, listed as [`Cells::values`] lists cells.
    pub fn new(weights: &[[f32; CHANNELS]]) -> Self {
        let unit = unit_for(weights.as_flattened());
        let mut quads = Vec::new();
        for quad in 0..CHANNELS / 4 {
            quads.extend(weights.iter().map(|cell| quantise(&cell[4 * quad..], unit)));
            quads.resize(quads.len().next_multiple_of(MAX_LANES), [0; 4]);
        }
        Self { bias: bias_of(quads.iter()), quads, unit }
    }

    /// The weights of the grid's `cells` cells, as rounded.
    pub fn weights(&self, cells: usize) -> Vec<[f32; CHANNELS]> {
        let plane = self.quads.len() / (CHANNELS / 4);
        (0..cells)
            .map(|cell| std::array::from_fn(|n| f32::from(self.quads[n / 4 * plane + cell][n % 4]) * self.unit))
            .collect()
    }

    /// The weighted sum of `cells`, which must have the filter's grid and all channels.
    pub fn apply(&self, cells: &Cells) -> f32 {
        (dispatch!(level(), simd => dot(simd, &self.quads, cells)) - self.bias) as f32 * self.unit
    }
}

/// The step that fits `weights` into signed bytes.
pub(super) fn unit_for(weights: &[f32]) -> f32 {
    weights.iter().fold(f32::MIN_POSITIVE, |most, weight| most.max(weight.abs())) / 127.0
}

/// The first four of `weights`, in steps of `unit`.
pub(super) fn quantise(weights: &[f32], unit: f32) -> [i8; 4] {
    std::array::from_fn(|n| (weights[n] / unit).round() as i8)
}

/// What `quads` give on cells that are all zero.
pub(super) fn bias_of<'a>(quads: impl Iterator<Item = &'a [i8; 4]>) -> i32 {
    ZERO * quads.flatten().map(|&byte| i32::from(byte)).sum::<i32>()
}

#[simd]
fn dot<S: Simd>(simd: S, weights: &[[i8; 4]], cells: &Cells) -> i32 {
    let (lanes, zero) = (S::i32s::LEN, S::i32s::splat(simd, 0));
    let (first_weights, second_weights) = weights.split_at(weights.len() / 2);
    let (first_cells, second_cells) = cells.quads.split_at(cells.plane());
    let planes = [(first_weights, first_cells), (second_weights, second_cells)];
    let mut sums = [zero; 2];
    for at in (0..first_weights.len()).step_by(lanes) {
        for (sum, (weights, cells)) in sums.iter_mut().zip(planes) {
            let weights = S::i8s::from_slice(simd, weights[at..at + lanes].as_flattened()).bitcast();
            *sum = add_quad_dots(simd, *sum, S::i32s::from_slice(simd, &cells[at..at + lanes]), weights);
        }
    }
    (sums[0] + sums[1]).reduce_sum()
}
