//! Matrix products in eight bits.
//!
//! Each row of the left factor is rounded to 256 levels between its extremes, and each column of the right to 127
//! levels about zero, so that the matching kernel can multiply them. The sums are exact integers.

use bytemuck::Zeroable;
use fearless_simd::{f32x16, prelude::*};

use crate::gray::to_byte;
use crate::matching::{Lanes, PANEL, QUERIES, block_dots};

/// The byte that stands for zero in a column.
const MIDDLE: i32 = 64;

/// Rows of `N` numbers, a multiple of 16, in whole blocks. A number is `step * byte + middle`, with the byte signed.
pub(super) struct Rows<const N: usize> {
    bytes: Vec<[u8; N]>,
    /// Each row's `step` and `middle`, and the sum of its bytes times [`MIDDLE`].
    terms: Vec<(f32, f32, i32)>,
}

impl<const N: usize> Rows<N> {
    /// The rows that `fill` writes, of which there are `count`: a multiple of four.
    #[inline(always)]
    pub fn new<S: Simd>(simd: S, count: usize, mut fill: impl FnMut(usize, &mut [f32; N])) -> Self {
        let (mut rows, mut values) = (Self { bytes: vec![[0; N]; count], terms: Vec::with_capacity(count) }, [0.0; N]);
        for (number, bytes) in rows.bytes.iter_mut().enumerate() {
            fill(number, &mut values);
            let (least, most) = extremes(simd, &values);
            let step = ((most - least) / 255.0).max(1e-20);
            let (per_step, mut sum) = (1.0 / step, 0);
            for (byte, value) in bytes.iter_mut().zip(&values) {
                *byte = to_byte((value - least) * per_step) ^ 128;
                sum += i32::from(byte.cast_signed());
            }
            rows.terms.push((step, least + 128.0 * step, MIDDLE * sum));
        }
        rows
    }
}

#[inline(always)]
pub(super) fn extremes<S: Simd>(simd: S, values: &[f32]) -> (f32, f32) {
    let (mut least, mut most) = (f32x16::splat(simd, f32::MAX), f32x16::splat(simd, f32::MIN));
    for values in values.chunks_exact(16) {
        let values = f32x16::from_slice(simd, values);
        (least, most) = (least.min(values), most.max(values));
    }
    (least.reduce_min(), most.reduce_max())
}

/// Columns of `N` weights each, with a bias, in whole panels.
pub(super) struct Columns<const N: usize> {
    lanes: Vec<Lanes>,
    /// For each panel: its columns' steps, their sums and their biases.
    terms: Vec<[[f32; PANEL]; 3]>,
}

impl<const N: usize> Columns<N> {
    /// The columns that `fill` writes, returning each one's bias. There are `count`: a multiple of 32.
    #[inline(always)]
    pub fn new<S: Simd>(simd: S, count: usize, mut fill: impl FnMut(usize, &mut [f32; N]) -> f32) -> Self {
        let (mut lanes, mut terms) =
            (vec![Lanes::zeroed(); count / PANEL * N / 4], vec![[[0.0; PANEL]; 3]; count / PANEL]);
        let (mut weights, mut bytes) = ([0.0; N], [0; N]);
        for column in 0..count {
            let (panel, lane, bias) = (column / PANEL, column % PANEL, fill(column, &mut weights));
            let (least, most) = extremes(simd, &weights);
            let step = (most.max(-least) / 63.0).max(1e-20);
            let (per_step, mut sum) = (1.0 / step, 0);
            for (byte, weight) in bytes.iter_mut().zip(&weights) {
                *byte = to_byte(weight * per_step + MIDDLE as f32);
                sum += i32::from(*byte) - MIDDLE;
            }
            for (row, &quad) in lanes[panel * N / 4..].iter_mut().zip(bytes.as_chunks().0) {
                row.0[lane] = i32::from_le_bytes(quad);
            }
            [terms[panel][0][lane], terms[panel][1][lane], terms[panel][2][lane]] = [step, step * sum as f32, bias];
        }
        Self { lanes, terms }
    }

    /// Writes each row's product with every column, plus the biases, to `out`, row after row.
    #[inline(always)]
    pub fn multiply<S: Simd>(&self, simd: S, rows: &Rows<N>, out: &mut Vec<f32>) {
        let (lanes, width) = (S::f32s::LEN, self.terms.len() * PANEL);
        out.resize(rows.bytes.len() * width, 0.0);
        for (number, (panel, terms)) in self.lanes.chunks_exact(N / 4).zip(&self.terms).enumerate() {
            let blocks = rows.bytes.as_chunks::<QUERIES>().0.iter().zip(rows.terms.as_chunks::<QUERIES>().0);
            for ((block, row_terms), out) in blocks.zip(out.chunks_exact_mut(QUERIES * width)) {
                for offset in (0..PANEL / (2 * lanes)).map(|pair| pair * 2 * lanes) {
                    let dots = block_dots(simd, panel, offset, block);
                    for (half, at) in [(0, offset), (1, offset + lanes)] {
                        let steps = S::f32s::from_slice(simd, &terms[0][at..][..lanes]);
                        let sums = S::f32s::from_slice(simd, &terms[1][at..][..lanes]);
                        let biases = S::f32s::from_slice(simd, &terms[2][at..][..lanes]);
                        for (row, &(step, middle, excess)) in row_terms.iter().enumerate() {
                            let product = (dots[row][half] - excess).to_float::<S::f32s>() * (steps * step);
                            (product + sums * middle + biases)
                                .store_slice(&mut out[row * width + number * PANEL + at..][..lanes]);
                        }
                    }
                }
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use fearless_simd::dispatch;

    use super::*;
    use crate::simd::levels;

    #[test]
    fn a_product_agrees_with_its_scalar_twin_and_is_the_same_at_every_level() {
        let mut random = fastrand::Rng::with_seed(1);
        let vectors: Vec<[f32; 48]> = (0..72).map(|_| [(); 48].map(|()| random.f32() - 0.3)).collect();
        let (rows, columns) = vectors.split_at(8);
        let products = levels().into_iter().map(|level| {
            let mut out = Vec::new();
            dispatch!(level, simd => {
                let column = |n: usize, weights: &mut [f32; 48]| {
                    *weights = columns[n];
                    n as f32
                };
                Columns::new(simd, 64, column).multiply(simd, &Rows::new(simd, 8, |n, row| *row = rows[n]), &mut out);
            });
            out
        });
        let products: Vec<Vec<f32>> = products.collect();
        assert!(products.iter().all(|other| *other == products[0]));
        for (at, product) in products[0].iter().enumerate() {
            let exact: f32 = rows[at / 64].iter().zip(columns[at % 64]).map(|(a, b)| a * b).sum();
            assert!((product - exact - (at % 64) as f32).abs() < 0.04);
        }
    }
}
