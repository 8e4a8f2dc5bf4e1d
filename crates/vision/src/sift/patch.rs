//! Gradients on a square grid around each of a batch of blobs, one blob to a lane.

use std::f32::consts::TAU;

use fearless_simd::prelude::*;

use super::Blob;

/// The most lanes that a vector of any instruction set has.
pub(super) const MAX_LANES: usize = 16;

/// One gradient of each patch.
#[derive(Clone, Copy)]
pub(super) struct Gradient<S: Simd> {
    /// Zero outside the picture.
    pub magnitude: S::f32s,
    /// In turns from 0 to 1, clockwise on the screen from the blob's direction.
    pub direction: S::f32s,
}

/// Patches of `N` × `N` samples, read a row at a time. A gradient lies at the centre of every four samples.
pub(super) struct Patches<'a, S: Simd, const N: usize> {
    simd: S,
    values: &'a [u16],
    start: S::u32s,
    stride: S::u32s,
    /// The last column and row.
    limit: [S::f32s; 2],
    /// Where the next row of samples starts.
    corner: [S::f32s; 2],
    /// From one sample of a row to the next.
    step: [S::f32s; 2],
    /// The latest two rows of samples.
    rows: [[S::f32s; N]; 2],
    /// One where a sample of the latest row is inside the picture, and zero elsewhere.
    inside: [[S::f32s; N]; 2],
}

impl<'a, S: Simd, const N: usize> Patches<'a, S, N> {
    /// Patches turned to each blob's direction, with samples `spacing` sigmas apart. Spare lanes repeat the last blob.
    #[inline(always)]
    pub fn new(simd: S, values: &'a [u16], blobs: &[Blob], spacing: f32) -> Self {
        let zero = S::f32s::splat(simd, 0.0);
        let (start, rows) = (S::u32s::splat(simd, 0), [[zero; N]; 2]);
        let (limit, corner, step) = ([zero; 2], [zero; 2], [zero; 2]);
        let mut patches = Self { simd, values, start, stride: start, limit, corner, step, rows, inside: rows };
        for lane in 0..S::f32s::LEN {
            let Blob { layer, point, sigma, direction, .. } = blobs[lane.min(blobs.len() - 1)];
            let (sin, cos) = if direction == 0.0 { (0.0, 1.0) } else { (direction * TAU).sin_cos() };
            let (x, y, half) = (cos * spacing * sigma, sin * spacing * sigma, (N - 1) as f32 / 2.0);
            (patches.start[lane], patches.stride[lane]) = (layer.row_start(0) as u32, layer.stride() as u32);
            patches.limit[0][lane] = (layer.width() - 1) as f32;
            patches.limit[1][lane] = (layer.height() - 1) as f32;
            patches.corner[0][lane] = point[0] - half * (x - y);
            patches.corner[1][lane] = point[1] - half * (y + x);
            (patches.step[0][lane], patches.step[1][lane]) = (x, y);
        }
        patches.next_row();
        patches
    }

    /// Moves down a row, interpolating its samples bilinearly.
    #[inline(always)]
    pub fn next_row(&mut self) {
        let (simd, lanes) = (self.simd, S::f32s::LEN);
        let (zero, one) = (S::f32s::splat(simd, 0.0), S::f32s::splat(simd, 1.0));
        (self.rows[0], self.inside[0]) = (self.rows[1], self.inside[1]);
        let mut fractions = [[zero; 2]; N];
        let mut pairs = [[[0; MAX_LANES]; 2]; N];
        let [mut x, mut y] = self.corner;
        for column in 0..N {
            let (inner_x, inner_y) = (x.max(zero).min(self.limit[0]), y.max(zero).min(self.limit[1]));
            self.inside[1][column] = (inner_x.simd_eq(x) & inner_y.simd_eq(y)).select(one, zero);
            let (left, top) = (inner_x.floor().min(self.limit[0] - 1.0), inner_y.floor().min(self.limit[1] - 1.0));
            fractions[column] = [inner_x - left, inner_y - top];
            let (left, top) = (left.to_int::<S::i32s>(), top.to_int::<S::i32s>());
            let above = self.start + top.bitcast::<S::u32s>() * self.stride + left.bitcast::<S::u32s>();
            above.store_slice(&mut pairs[column][0][..lanes]);
            (above + self.stride).store_slice(&mut pairs[column][1][..lanes]);
            (x, y) = (x + self.step[0], y + self.step[1]);
        }
        fetch_pairs(self.values, pairs.as_flattened_mut(), lanes);
        for ((sample, [across, down]), [above, below]) in self.rows[1].iter_mut().zip(fractions).zip(&pairs) {
            let (above, below) = (between(simd, &above[..lanes], across), between(simd, &below[..lanes], across));
            *sample = above + (below - above) * down;
        }
        self.corner = [self.corner[0] - self.step[1], self.corner[1] + self.step[0]];
    }

    /// The gradient between the latest two rows, and between `column` and the next.
    #[inline(always)]
    pub fn gradient(&self, column: usize) -> Gradient<S> {
        let [above, below] = &self.rows;
        let (falling, rising) = (below[column + 1] - above[column], above[column + 1] - below[column]);
        let (x, y) = (falling + rising, falling - rising);
        let inside = self.inside[0][column] * self.inside[0][column + 1];
        let inside = inside * self.inside[1][column] * self.inside[1][column + 1];
        Gradient { magnitude: (x * x + y * y).sqrt() * inside, direction: turns::<S>(self.simd, x, y) }
    }
}

/// Replaces each index by the value there and the next one, in the low and high halves.
#[inline(always)]
fn fetch_pairs(values: &[u16], indices: &mut [[u32; MAX_LANES]], lanes: usize) {
    for indices in indices {
        for index in &mut indices[..lanes] {
            let pair = &values[*index as usize..*index as usize + 2];
            *index = u32::from(pair[0]) | u32::from(pair[1]) << 16;
        }
    }
}

#[inline(always)]
fn between<S: Simd>(simd: S, pairs: &[u32], fraction: S::f32s) -> S::f32s {
    let pairs = S::u32s::from_slice(simd, pairs).bitcast::<S::i32s>();
    let (left, right) = ((pairs & 0xffff).to_float::<S::f32s>(), (pairs >> 16).to_float::<S::f32s>());
    left + (right - left) * fraction
}

/// The direction of `(x, y)` in turns from 0 to 1, to within a twentieth of a degree.
#[inline(always)]
fn turns<S: Simd>(simd: S, x: S::f32s, y: S::f32s) -> S::f32s {
    let zero = S::f32s::splat(simd, 0.0);
    let tangent = x.abs().min(y.abs()) / (x.abs().max(y.abs()) + 1e-12);
    let square = tangent * tangent;
    let octant = ((square * (0.079_331 / TAU) - 0.288_679 / TAU) * square + 0.995_354 / TAU) * tangent;
    let quadrant = y.abs().simd_gt(x.abs()).select(-octant + 0.25, octant);
    let half = x.simd_lt(zero).select(-quadrant + 0.5, quadrant);
    y.simd_lt(zero).select(-half + 1.0, half)
}

/// A Gaussian of `sigma` samples at each of the `N - 1` gradients along a side of a patch.
pub(super) fn window<const N: usize>(sigma: f32) -> [f32; N] {
    std::array::from_fn(|at| (-0.5 * ((at as f32 - (N - 2) as f32 / 2.0) / sigma).powi(2)).exp())
}
