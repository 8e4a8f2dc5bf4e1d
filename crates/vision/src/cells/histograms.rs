//! Contrast-normalised histograms of edge direction, one for each cell.

use std::f32::consts::SQRT_2;

use fearless_simd::{Level, dispatch, prelude::*};
use fearless_simd_macros::simd;

use super::{CELL, CHANNELS, Cells, SLACK};
use crate::Image;
use crate::simd::level;

/// Edges weaker than this, in grey levels across two pixels, fade out. Less finds dimmer signs, and more noise.
pub(super) const FAINT_EDGE: f32 = 10.0;

/// The pooling tent's weights, 1 2 3 2 1 each way, add up to this.
const TENT_SUM: f32 = 81.0;

/// One plane of cells for each bin.
#[derive(Default)]
pub(super) struct Histograms {
    pub columns: usize,
    pub rows: usize,
    pub bins: Vec<f32>,
    /// Votes pooled down the cells, and not yet across them.
    tall: Vec<f32>,
    /// Each cell's squared contrast, after a row and one cell of zeros.
    contrast: Vec<f32>,
}

impl Histograms {
    pub fn compute(&mut self, image: &Image) {
        self.compute_at(level(), image);
    }

    /// The distance between one bin's plane and the next.
    pub fn plane(&self) -> usize {
        self.columns * self.rows + SLACK
    }

    pub fn compute_at(&mut self, level: Level, image: &Image) {
        (self.columns, self.rows) = ((image.width() - 2) / CELL, (image.height() - 2) / CELL);
        assert!(self.columns >= Cells::MIN_COLUMNS, "a row of pixels must fill a vector");
        self.tall.resize(CHANNELS * CELL * self.plane(), 0.0);
        self.bins.resize(CHANNELS * self.plane(), 0.0);
        self.contrast.clear();
        self.contrast.resize(self.plane() + 2 * self.columns + 2, 0.0);
        dispatch!(level, simd => pool_down(simd, image, self));
        dispatch!(level, simd => pool_across(simd, self));
        dispatch!(level, simd => normalise(simd, self));
    }
}

/// A vector of pixels as 16-bit pairs: red with blue, and green with zero.
type Colours<S> = [<S as Simd>::i16s; 2];

#[inline(always)]
fn load<S: Simd>(simd: S, image: &Image, x: usize, y: usize) -> Colours<S> {
    let pixels = &image.values()[y * image.width() + x..][..S::u32s::LEN];
    let pixels: S::u32s = S::u8s::from_slice(simd, pixels.as_flattened()).bitcast();
    [(pixels & 0x00ff_00ff).bitcast(), (pixels >> 8 & 255).bitcast()]
}

#[inline(always)]
fn dot<S: Simd>(a: Colours<S>, b: Colours<S>) -> S::i32s {
    a[0].pairwise_dot_product(b[0]) + a[1].pairwise_dot_product(b[1])
}

/// The votes of the pixels that start at `(x, y)`.
///
/// The tensor's doubled-angle vector, scaled to the edge's strength, is split between the two nearest of eight
/// directions, which takes no arctangent.
#[inline(always)]
fn votes<S: Simd>(simd: S, image: &Image, x: usize, y: usize) -> [S::f32s; CHANNELS] {
    let (left, right) = (load(simd, image, x - 1, y), load(simd, image, x + 1, y));
    let (above, below) = (load(simd, image, x, y - 1), load(simd, image, x, y + 1));
    let (across, down) = ([right[0] - left[0], right[1] - left[1]], [below[0] - above[0], below[1] - above[1]]);
    let cos: S::f32s = (dot::<S>(across, across) - dot::<S>(down, down)).to_float();
    let sin: S::f32s = (dot::<S>(across, down) << 1).to_float();
    let scale = inverse_fourth_root::<S>(cos * cos + sin * sin);
    let (cos, sin) = (cos * scale, sin * scale);
    let (diagonal_cos, diagonal_sin) = (cos * SQRT_2, sin * SQRT_2);
    [
        (cos - sin.abs()).max(0.0),
        diagonal_cos.min(diagonal_sin).max(0.0),
        (sin - cos.abs()).max(0.0),
        (-diagonal_cos).min(diagonal_sin).max(0.0),
        (-cos - sin.abs()).max(0.0),
        (-diagonal_cos.max(diagonal_sin)).max(0.0),
        (-sin - cos.abs()).max(0.0),
        diagonal_cos.min(-diagonal_sin).max(0.0),
    ]
}

/// `value^(-1/4)` within 4%, by arithmetic on the exponent, and finite at zero.
#[inline(always)]
fn inverse_fourth_root<S: Simd>(value: S::f32s) -> S::f32s {
    (S::u32s::splat(value.token(), 0x4f58_cae5) - (value.bitcast::<S::u32s>() >> 2)).bitcast()
}

#[simd]
fn pool_down<S: Simd>(simd: S, image: &Image, histograms: &mut Histograms) {
    let (lanes, width, plane) = (S::f32s::LEN, CELL * histograms.columns, CELL * histograms.plane());
    let zeros = [S::f32s::splat(simd, 0.0); CHANNELS];
    for x in (0..width).step_by(lanes).map(|x| x.min(width - lanes)) {
        let (mut last, mut first) = (zeros, votes(simd, image, x + 1, 1));
        for row in 0..histograms.rows {
            let (y, mut sums) = (CELL * row + 1, last);
            let middle = votes(simd, image, x + 1, y + 1);
            for bin in 0..CHANNELS {
                sums[bin] = middle[bin].mul_add(3.0, first[bin].mul_add(2.0, sums[bin]));
            }
            last = votes(simd, image, x + 1, y + 2);
            first = if row + 1 < histograms.rows { votes(simd, image, x + 1, y + 3) } else { zeros };
            for bin in 0..CHANNELS {
                let sum = last[bin].mul_add(2.0, sums[bin]) + first[bin];
                sum.store_slice(&mut histograms.tall[bin * plane + 1 + row * width + x..][..lanes]);
            }
        }
    }
}

#[simd]
fn pool_across<S: Simd>(simd: S, histograms: &mut Histograms) {
    let (lanes, plane, count) = (S::f32s::LEN, histograms.plane(), histograms.columns * histograms.rows);
    let contrast = &mut histograms.contrast[histograms.columns + 1..];
    let from_two = S::u32s::from_fn(simd, |lane| (CELL * lane % (2 * lanes)) as u32 * 0x0404_0404 + 0x0302_0100);
    let in_third = S::u32s::from_fn(simd, |lane| (CELL * lane) as u32).simd_ge(2 * lanes as u32);
    for (tall, bins) in histograms.tall.chunks_exact_mut(CELL * plane).zip(histograms.bins.chunks_exact_mut(plane)) {
        tall[0] = 0.0;
        tall[1 + CELL * count..][..CELL * lanes + 4].fill(0.0);
        for cell in (0..count).step_by(lanes) {
            let tall = &tall[CELL * cell..][..CELL * lanes + 4];
            let (a, b, c) = (tent(simd, tall), tent(simd, &tall[lanes..]), tent(simd, &tall[2 * lanes..]));
            let sums =
                in_third.select(c.swizzle_dyn(from_two.to_bytes()), a.concat_swizzle_dyn(b, from_two.to_bytes()));
            sums.store_slice(&mut bins[cell..cell + lanes]);
            let contrast = &mut contrast[cell..cell + lanes];
            sums.mul_add(sums, S::f32s::from_slice(simd, contrast)).store_slice(contrast);
        }
    }
    contrast[count..].fill(0.0);
}

#[inline(always)]
fn tent<S: Simd>(simd: S, values: &[f32]) -> S::f32s {
    let lanes = S::f32s::LEN;
    let outer = S::f32s::from_slice(simd, &values[..lanes]) + S::f32s::from_slice(simd, &values[4..4 + lanes]);
    let inner = S::f32s::from_slice(simd, &values[1..1 + lanes]) + S::f32s::from_slice(simd, &values[3..3 + lanes]);
    S::f32s::from_slice(simd, &values[2..2 + lanes]).mul_add(3.0, inner.mul_add(2.0, outer))
}

#[simd]
fn normalise<S: Simd>(simd: S, histograms: &mut Histograms) {
    let (lanes, plane, columns) = (S::f32s::LEN, histograms.plane(), histograms.columns);
    for cell in (0..columns * histograms.rows).step_by(lanes) {
        let mut around = S::f32s::splat(simd, 0.0);
        for neighbour in 0..9 {
            around += S::f32s::from_slice(
                simd,
                &histograms.contrast[cell + neighbour / 3 * columns + neighbour % 3..][..lanes],
            );
        }
        let scale = (around / 9.0 + (FAINT_EDGE * TENT_SUM).powi(2)).sqrt().recip();
        for bin in 0..CHANNELS {
            let values = &mut histograms.bins[bin * plane + cell..][..lanes];
            (S::f32s::from_slice(simd, values) * scale).sqrt().store_slice(values);
        }
    }
}
