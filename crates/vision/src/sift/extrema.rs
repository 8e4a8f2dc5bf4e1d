//! Extrema of the difference of Gaussians, found a row at a time and placed between pixels and layers.

use fearless_simd::prelude::*;
use nalgebra::{Matrix3, Vector3};

use super::{
    Blob, SiftOptions,
    scale_space::{BLOCK, GRAY_LEVEL, Layer},
};

/// The pixels along each side of an octave in which nothing is looked for.
pub(super) const BORDER: usize = 5;

/// The rows that an extremum may move while it is refined. The rings of the scale space grow with it.
pub(super) const MAX_DRIFT: usize = 3;

/// The moves that an extremum may take to settle.
const MAX_STEPS: usize = 5;

/// An extremum has settled when its fitted peak is this near, in pixels and layers. At a half, one that lies midway
/// between two pixels would bounce between them and be lost.
const SETTLED: f32 = 0.6;

/// The share of the contrast threshold that a pixel needs before it is refined. Refining seldom adds more than the rest.
const PRESELECTION: f32 = 0.8;

const WHITE: f32 = 255.0 * GRAY_LEVEL as f32;

/// One octave of the scale space.
pub(super) struct Octave<'a> {
    pub number: u32,
    pub layers: &'a [Layer],
    pub options: &'a SiftOptions,
}

/// The buffers of the search.
#[derive(Default)]
pub(super) struct Scanner {
    /// For each difference of layers, three rows: its values, and the most and the least of each column of three.
    rows: Vec<i16>,
    /// The most and the least of each such column over three differences.
    bounds: Vec<i16>,
    /// Where the latest extrema settled, since two can settle on one place.
    settled: Vec<[usize; 3]>,
}

impl Scanner {
    /// Adds the extrema of row `y` to `blobs`.
    #[inline(always)]
    pub fn scan_row<S: Simd>(&mut self, simd: S, values: &[u16], octave: &Octave, y: usize, blobs: &mut Vec<Blob>) {
        let (width, padded, lanes) = (octave.layers[0].width(), octave.layers[0].padded_width(), S::i16s::LEN);
        if y == BORDER {
            self.settled.clear();
            self.rows.resize(3 * padded * (octave.layers.len() - 1) + BLOCK, 0);
            self.bounds.resize(2 * (padded + 2), 0);
        }
        self.settled.retain(|place| place[1] + MAX_DRIFT >= y);
        let aligned = self.rows.as_ptr().align_offset(2 * BLOCK).min(BLOCK);
        let rows = &mut self.rows[aligned..];
        for (pair, rows) in octave.layers.windows(2).zip(rows.chunks_exact_mut(3 * padded)) {
            subtract_layers(bytemuck::cast_slice(values), [&pair[0], &pair[1]], y, rows);
        }
        let least_contrast = PRESELECTION * WHITE * octave.options.contrast_threshold / octave.options.layers as f32;
        let floor = S::i16s::splat(simd, (least_contrast as i16).max(GRAY_LEVEL as i16 / 8));
        let (most, least) = self.bounds.split_at_mut(padded + 2);
        for layer in 1..=octave.options.layers {
            let row = |layer: usize, kind: usize| &rows[(3 * layer + kind) * padded..][..padded];
            merge_rows([row(layer - 1, 1), row(layer, 1), row(layer + 1, 1)], &mut most[1..], i16::max);
            merge_rows([row(layer - 1, 2), row(layer, 2), row(layer + 1, 2)], &mut least[1..], i16::min);
            for (start, centres) in (0..).step_by(lanes).zip(row(layer, 0).chunks_exact(lanes)) {
                let centre = S::i16s::from_slice(simd, centres);
                let [left, own, right] = neighbours(simd, &most[start..]);
                let peaks = centre.simd_gt(left.max(floor)) & centre.simd_ge(own.max(right));
                let [left, own, right] = neighbours(simd, &least[start..]);
                let pits = centre.simd_lt(left.min(-floor)) & centre.simd_le(own.min(right));
                let mut found = (peaks | pits).to_bitmask();
                while found != 0 {
                    let x = start + found.trailing_zeros() as usize;
                    found &= found - 1;
                    if (BORDER..width - BORDER).contains(&x) {
                        blobs.extend(octave.refine(values, [x, y, layer], &mut self.settled));
                    }
                }
            }
        }
    }
}

#[inline(always)]
fn neighbours<S: Simd>(simd: S, row: &[i16]) -> [S::i16s; 3] {
    let (lanes, row) = (S::i16s::LEN, &row[..S::i16s::LEN + 2]);
    [
        S::i16s::from_slice(simd, &row[..lanes]),
        S::i16s::from_slice(simd, &row[1..=lanes]),
        S::i16s::from_slice(simd, &row[2..]),
    ]
}

/// Fills `rows` with row `y` of `upper - lower`, then with the most and the least of it and the rows beside it.
#[inline(always)]
fn subtract_layers(values: &[i16], [lower, upper]: [&Layer; 2], y: usize, rows: &mut [i16]) {
    let width = lower.padded_width();
    let blocks = |layer: &Layer, y: usize| values[layer.row_start(y)..][..width].as_chunks::<BLOCK>().0;
    let [above, level, below] = [y - 1, y, y + 1].map(|y| (blocks(upper, y), blocks(lower, y)));
    let (rows, count) = (rows.as_chunks_mut::<BLOCK>().0, width / BLOCK);
    for block in 0..count {
        let [mut centre, mut most, mut least] = [[0; BLOCK]; 3];
        for x in 0..BLOCK {
            let (a, b) = (above.0[block][x] - above.1[block][x], below.0[block][x] - below.1[block][x]);
            centre[x] = level.0[block][x] - level.1[block][x];
            (most[x], least[x]) = (a.max(b).max(centre[x]), a.min(b).min(centre[x]));
        }
        (rows[block], rows[count + block], rows[2 * count + block]) = (centre, most, least);
    }
}

#[inline(always)]
fn merge_rows([a, b, c]: [&[i16]; 3], out: &mut [i16], merge: impl Fn(i16, i16) -> i16) {
    let blocks = a.as_chunks::<BLOCK>().0.iter().zip(b.as_chunks::<BLOCK>().0).zip(c.as_chunks::<BLOCK>().0);
    for (out, ((a, b), c)) in out.as_chunks_mut::<BLOCK>().0.iter_mut().zip(blocks) {
        let mut merged = [0; BLOCK];
        for x in 0..BLOCK {
            merged[x] = merge(merge(a[x], b[x]), c[x]);
        }
        *out = merged;
    }
}

impl Octave<'_> {
    /// The differences around a place, by layer, row and column.
    fn cube(&self, values: &[u16], [x, y, layer]: [usize; 3]) -> [[[f32; 3]; 3]; 3] {
        let mut cube = [[[0.0; 3]; 3]; 3];
        for row in 0..3 {
            let three = |layer: &Layer| &values[layer.row_start(y + row - 1) + x - 1..][..3];
            for (square, pair) in cube.iter_mut().zip(self.layers[layer - 1..layer + 3].windows(2)) {
                let (lower, upper) = (three(&pair[0]), three(&pair[1]));
                square[row] = std::array::from_fn(|x| (i32::from(upper[x]) - i32::from(lower[x])) as f32);
            }
        }
        cube
    }

    /// Follows the fitted quadratic from `found` to its peak, and keeps that if it is a new, strong and round one.
    fn refine(&self, values: &[u16], found: [usize; 3], settled: &mut Vec<[usize; 3]>) -> Option<Blob> {
        let mut place = found;
        for _ in 0..MAX_STEPS {
            let cube = self.cube(values, place);
            let centre = cube[1][1][1];
            // Of two equal neighbours, the first stands for both.
            if place == found && (centre == cube[1][0][1] || centre == cube[0][1][1]) {
                return None;
            }
            let (gradient, hessian) = derivatives(&cube);
            let offset = -(hessian.try_inverse()? * gradient);
            if offset.amax() < SETTLED {
                let response = (centre + gradient.dot(&offset) / 2.0).abs() / WHITE;
                if !self.is_distinct(response, &hessian) || settled.contains(&place) {
                    return None;
                }
                settled.push(place);
                return Some(self.blob(place, offset, response));
            }
            place = std::array::from_fn(|axis| (place[axis] as f32 + offset[axis] + 0.5) as usize);
            if !self.contains(place) || place[1].abs_diff(found[1]) > MAX_DRIFT {
                return None;
            }
        }
        None
    }

    fn contains(&self, [x, y, layer]: [usize; 3]) -> bool {
        (BORDER..self.layers[0].width() - BORDER).contains(&x)
            && (BORDER..self.layers[0].height() - BORDER).contains(&y)
            && (1..=self.options.layers).contains(&layer)
    }

    /// Whether a peak has enough contrast, and curves in both directions rather than lying along an edge.
    fn is_distinct(&self, response: f32, hessian: &Matrix3<f32>) -> bool {
        let SiftOptions { layers, contrast_threshold, edge_threshold, .. } = *self.options;
        let (trace, determinant) = (hessian.m11 + hessian.m22, hessian.m11 * hessian.m22 - hessian.m12 * hessian.m12);
        response * layers as f32 >= contrast_threshold
            && trace * trace * edge_threshold < (edge_threshold + 1.0).powi(2) * determinant
    }

    fn blob(&self, [x, y, layer]: [usize; 3], offset: Vector3<f32>, response: f32) -> Blob {
        Blob {
            layer: self.layers[layer],
            octave: self.number,
            point: [x as f32 + offset.x, y as f32 + offset.y],
            sigma: self.options.sigma * ((layer as f32 + offset.z) / self.options.layers as f32).exp2(),
            direction: 0.0,
            response,
        }
    }
}

/// The gradient and the Hessian at the centre of `cube`, by x, y and layer.
fn derivatives([finer, own, coarser]: &[[[f32; 3]; 3]; 3]) -> (Vector3<f32>, Matrix3<f32>) {
    let gradient = Vector3::new(own[1][2] - own[1][0], own[2][1] - own[0][1], coarser[1][1] - finer[1][1]) / 2.0;
    let xx = own[1][2] + own[1][0] - 2.0 * own[1][1];
    let yy = own[2][1] + own[0][1] - 2.0 * own[1][1];
    let ss = coarser[1][1] + finer[1][1] - 2.0 * own[1][1];
    let xy = (own[2][2] - own[2][0] - own[0][2] + own[0][0]) / 4.0;
    let xs = (coarser[1][2] - coarser[1][0] - finer[1][2] + finer[1][0]) / 4.0;
    let ys = (coarser[2][1] - coarser[0][1] - finer[2][1] + finer[0][1]) / 4.0;
    (gradient, Matrix3::new(xx, xy, xs, xy, yy, ys, xs, ys, ss))
}
