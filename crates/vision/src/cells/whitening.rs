//! Removing from cells what their neighbours, and ordinary photos, already predict.
//!
//! With Σ the covariance of a block of histograms (a cell and its four neighbours) over background photos, the kernel is the centre cell's
//! rows of (Σ + λI)^(-1/2). Its outputs are then rotated so that the steadiest channels come first.

use fearless_simd::{dispatch, prelude::*};
use fearless_simd_macros::simd;
use nalgebra::{DMatrix, DVector};
use serde::{Deserialize, Serialize};

use super::{CHANNELS, Cells, Histograms, ZERO};
use crate::simd::{add_quad_dots, level};
use crate::{Homography, Image, Pyramid};

/// The cells of a block, centre first, counted from its top left. The corners would add almost nothing.
const NEIGHBOURS: [[usize; 2]; 5] = [[1, 1], [1, 0], [0, 1], [2, 1], [1, 2]];

/// Values in a block.
const BLOCK: usize = NEIGHBOURS.len() * CHANNELS;

/// λ, as a share of the mean variance. Less whitens harder, and amplifies noise.
const REGULARISER: f64 = 0.2;

/// Bytes to one standard deviation: 7 bits then span ±4.5 of them.
const STEPS_PER_DEVIATION: f64 = 14.0;

/// The statistics of ordinary photos, as a linear map from a block of histograms to its centre cell's channels.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Whitening {
    /// For each value of the block, its weight in each channel.
    kernel: Vec<[f32; CHANNELS]>,
    offsets: [f32; CHANNELS],
}

impl Whitening {
    /// Learns from ordinary photos. Gives nothing when they hold too little to learn from.
    pub fn learn(photos: impl Iterator<Item = Image>) -> Option<Self> {
        let (mut count, mut sum) = (0.0, DVector::zeros(BLOCK));
        let (mut products, mut shaken_products) = (DMatrix::zeros(BLOCK, BLOCK), DMatrix::zeros(BLOCK, BLOCK));
        for photo in photos {
            let (still, shaken) = (blocks(&photo, 0.0), blocks(&photo, 1.0));
            count += still.ncols() as f64;
            sum += still.column_sum();
            products += &still * still.transpose();
            shaken_products += &still * shaken.transpose();
        }
        let mean = sum / f64::max(count, 1.0);
        let [covariance, shaken] = [products, shaken_products].map(|sum| sum / count - &mean * mean.transpose());
        let floor = Some(REGULARISER * covariance.trace() / BLOCK as f64).filter(|&floor| floor > 1e-9)?;

        let mut eigen = covariance.clone().symmetric_eigen();
        eigen.eigenvalues.apply(|variance| *variance = (*variance + floor).sqrt().recip());
        let whiten = eigen.recompose().rows(0, CHANNELS).into_owned();
        let steadiness = &whiten * (&shaken + shaken.transpose()) * whiten.transpose();
        let kernel = steadiness.svd(true, false).u?.transpose() * whiten;
        let variance = (&kernel * covariance * kernel.transpose()).trace() / CHANNELS as f64;
        let kernel = kernel * (STEPS_PER_DEVIATION / variance.sqrt());
        let offsets = -&kernel * mean;
        Some(Self {
            kernel: kernel.column_iter().map(|weights| std::array::from_fn(|n| weights[n] as f32)).collect(),
            offsets: std::array::from_fn(|n| offsets[n] as f32),
        })
    }

    /// Fills the first `quads` planes of `cells` from its histograms.
    pub(super) fn apply(&self, cells: &mut Cells, quads: usize) {
        cells.quads.clear();
        cells.quads.resize(quads * cells.plane(), ZERO * 0x0101_0101);
        cells.energy.clear();
        cells.energy.resize(cells.plane(), 0);
        for quad in 0..quads {
            dispatch!(level(), simd => whiten(simd, self, quad, cells));
        }
    }
}

/// Blocks of histograms from all over `photo`, one a column. With `shake` at 1, each cell is seen as a slightly
/// wrong pose would show it: turned by 9° and moved by a pixel.
fn blocks(photo: &Image, shake: f64) -> DMatrix<f64> {
    const SIDE: usize = Cells::pixels_for(7);
    let (pyramid, mut patch, mut histograms) = (Pyramid::new(photo), Image::new(SIDE, SIDE), Histograms::default());
    let (mut random, mut values) = (fastrand::Rng::with_seed(0), Vec::new());
    for _ in 0..400 {
        let step = (random.f64() * 3.0 - 0.5).exp2();
        let [x, y] = [photo.width(), photo.height()]
            .map(|side| side as f64 / 2.0 + (random.f64() - 0.5) * (side as f64 - step * SIDE as f64));
        let [turn, across, down] =
            [0.16, 0.7, 0.7].map(|size| if random.bool() { shake * size } else { -shake * size });
        let photo_from_patch = Homography::translation(x, y)
            * Homography::scaling(step, step)
            * Homography::rotation(turn)
            * Homography::translation(across - 11.0, down - 11.0);
        pyramid.warp(&photo_from_patch, &mut patch);
        histograms.compute(&patch);
        values.extend(block_offsets(&histograms).map(|at| f64::from(histograms.bins[at + 2 * 7 + 2])));
    }
    DMatrix::from_vec(BLOCK, values.len() / BLOCK, values)
}

/// Where the values of the block whose first cell is cell 0 are.
fn block_offsets(histograms: &Histograms) -> [usize; BLOCK] {
    std::array::from_fn(|n| {
        let ([x, y], bin) = (NEIGHBOURS[n / CHANNELS], n % CHANNELS);
        bin * histograms.plane() + y * histograms.columns + x
    })
}

#[simd]
fn whiten<S: Simd>(simd: S, whitening: &Whitening, quad: usize, cells: &mut Cells) {
    const VECTORS: usize = 2;
    let (lanes, plane, centre) = (S::f32s::LEN, cells.plane(), cells.columns + 1);
    let (offsets, zero) = (block_offsets(&cells.histograms), S::f32s::splat(simd, 0.0));
    for first in (0..(cells.columns * cells.rows).saturating_sub(2 * centre)).step_by(VECTORS * lanes) {
        let mut sums = [[zero; 4]; VECTORS];
        for (&offset, weights) in offsets.iter().zip(&whitening.kernel) {
            let bins = &cells.histograms.bins[offset + first..][..VECTORS * lanes];
            for (sums, bins) in sums.iter_mut().zip(bins.chunks_exact(lanes)) {
                let bins = S::f32s::from_slice(simd, bins);
                for (sum, &weight) in sums.iter_mut().zip(&weights[4 * quad..4 * quad + 4]) {
                    *sum = bins.mul_add(weight, *sum);
                }
            }
        }
        for (vector, sums) in sums.into_iter().enumerate() {
            let at = first + centre + vector * lanes;
            let mut packed = S::i32s::splat(simd, 0);
            for (n, sum) in sums.into_iter().enumerate() {
                let byte = (sum + (whitening.offsets[4 * quad + n] + ZERO as f32 + 0.5)).max(0.0).min(127.0);
                packed |= byte.to_int::<S::i32s>() << (8 * n as u32);
            }
            packed.store_slice(&mut cells.quads[quad * plane + at..][..lanes]);
            let signed = packed.bitcast::<S::i8s>() - ZERO as i8;
            let sizes: S::i32s = signed.abs().bitcast();
            let energy = &mut cells.energy[at..at + lanes];
            add_quad_dots(simd, S::i32s::from_slice(simd, energy), sizes, sizes).store_slice(energy);
        }
    }
}
