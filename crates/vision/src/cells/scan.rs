//! Normalised correlation of templates with every window of a grid of cells.

use fearless_simd::{Level, dispatch, prelude::*};
use fearless_simd_macros::simd;
use serde::{Deserialize, Serialize};

use super::filter::{bias_of, quantise, unit_for};
use super::{CHANNELS, Cells, SLACK};
use crate::simd::{add_quad_dots, level};

/// Templates scanned at a time, so that each load of cells serves them all.
const BLOCK: usize = 3;

/// Low bits of a response that hold its template's number, so that one maximum finds both.
const NUMBER_BITS: u32 = 5;

/// Added to each cell's energy, so that a blank window cannot correlate well. About a tenth of a typical cell's.
pub(super) const ENERGY_FLOOR: f32 = 60.0;

/// Templates that share one window size.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct FilterBank {
    columns: usize,
    rows: usize,
    blocks: Vec<Block>,
    /// The weight that a byte of 1 stands for.
    unit: f32,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Block {
    taps: Vec<Tap>,
    /// What each template gives on cells that are all zero.
    biases: [i32; BLOCK],
}

/// Four channels of one cell of the window, and each template's weights for them.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Tap {
    x: u8,
    y: u8,
    quad: u8,
    weights: [[i8; 4]; BLOCK],
}

/// A window that correlates better than those around it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct CellPeak {
    /// The window's first column.
    pub x: usize,
    /// The window's first row.
    pub y: usize,
    /// The number of the template that fits best.
    pub template: usize,
    /// The cosine between that template and the window.
    pub correlation: f32,
}

impl FilterBank {
    /// A bank of up to 32 templates of unit length, each listing the cells of a `columns` × `rows` window.
    /// Cells and channels that have no weight cost no time.
    pub fn new(columns: usize, rows: usize, templates: &[Vec<[f32; CHANNELS]>]) -> Self {
        assert!(templates.len() <= 1 << NUMBER_BITS && columns.max(rows) <= 256);
        let unit = templates.iter().map(|template| unit_for(template.as_flattened())).fold(0.0, f32::max);
        let block = |templates: &[Vec<[f32; CHANNELS]>]| {
            let tap = |n: usize| {
                let (quad, cell) = (n / (columns * rows), n % (columns * rows));
                let weights =
                    |k: usize| templates.get(k).map_or([0; 4], |cells| quantise(&cells[cell][4 * quad..], unit));
                Tap {
                    x: (cell % columns) as u8,
                    y: (cell / columns) as u8,
                    quad: quad as u8,
                    weights: std::array::from_fn(weights),
                }
            };
            let taps: Vec<_> =
                (0..CHANNELS / 4 * columns * rows).map(tap).filter(|tap| tap.weights != [[0; 4]; BLOCK]).collect();
            Block { biases: std::array::from_fn(|k| bias_of(taps.iter().map(|tap| &tap.weights[k]))), taps }
        };
        Self { columns, rows, blocks: templates.chunks(BLOCK).map(block).collect(), unit }
    }

    /// The window's width and height, in cells.
    pub fn size(&self) -> [usize; 2] {
        [self.columns, self.rows]
    }
}

/// Scans grids of cells, reusing its buffers.
#[derive(Default)]
pub struct CellScanner {
    /// The sum of the energy above and to the left of each cell.
    integral: Vec<i32>,
    responses: Vec<i32>,
    /// Each window's correlation, after a row and one cell of zeros.
    correlations: Vec<f32>,
    offsets: Vec<usize>,
}

impl CellScanner {
    /// Prepares to scan `cells`, with any number of banks.
    pub fn prepare(&mut self, cells: &Cells) {
        self.integral.clear();
        self.integral.resize(cells.plane() + cells.columns, 0);
        for (y, energy) in cells.energy.chunks_exact(cells.columns).take(cells.rows).enumerate() {
            let (above, here) = self.integral[y * cells.columns..].split_at_mut(cells.columns);
            let mut along = 0_i32;
            for ((here, above), &energy) in here.iter_mut().zip(above).zip(energy) {
                *here = above.wrapping_add(along);
                along = along.wrapping_add(energy);
            }
        }
    }

    /// Reports each peak of at least `least` among the windows of the prepared `cells` that start before cell `end`.
    pub fn scan(
        &mut self,
        cells: &Cells,
        bank: &FilterBank,
        end: [usize; 2],
        least: f32,
        report: impl FnMut(CellPeak),
    ) {
        self.scan_at(level(), cells, bank, end, least, report);
    }

    pub(super) fn scan_at(
        &mut self,
        level: Level,
        cells: &Cells,
        bank: &FilterBank,
        end: [usize; 2],
        least: f32,
        mut report: impl FnMut(CellPeak),
    ) {
        let stride = cells.columns;
        let [columns, rows] =
            [stride.saturating_sub(bank.columns).min(end[0]), cells.rows.saturating_sub(bank.rows).min(end[1])];
        if columns < 2 || rows < 2 {
            return;
        }
        let windows = (rows - 1) * stride + columns;
        self.responses.clear();
        self.responses.resize(windows + SLACK, 0);
        for (number, block) in bank.blocks.iter().enumerate() {
            let offset =
                |tap: &Tap| usize::from(tap.quad) * cells.plane() + usize::from(tap.y) * stride + usize::from(tap.x);
            self.offsets.clear();
            self.offsets.extend(block.taps.iter().map(offset));
            dispatch!(level, simd => correlate(simd, &cells.quads, block, number * BLOCK, stride..windows, self));
        }
        self.correlations.clear();
        self.correlations.resize(windows + 2 * stride + SLACK, 0.0);
        dispatch!(level, simd => normalise(simd, bank, stride, windows, self));
        // The outermost cells mean nothing, and windows past `columns` wrap into the next row.
        for row in self.correlations[stride + 1..].chunks_mut(stride).take(rows) {
            row[0] = 0.0;
            row[columns..].fill(0.0);
        }
        dispatch!(level, simd => peaks(simd, &self.correlations, stride, windows, least, &mut |at, correlation| {
            let template = (self.responses[at] & ((1 << NUMBER_BITS) - 1)) as usize;
            report(CellPeak { x: at % stride, y: at / stride, template, correlation });
        }));
    }
}

#[simd]
fn correlate<S: Simd>(
    simd: S,
    quads: &[i32],
    block: &Block,
    first_number: usize,
    windows: std::ops::Range<usize>,
    scanner: &mut CellScanner,
) {
    // Twelve sums hide the instruction's latency, and still fit AVX2's sixteen registers.
    const VECTORS: usize = 4;
    let lanes = S::i32s::LEN;
    for first in windows.step_by(VECTORS * lanes) {
        let mut sums = [[S::i32s::splat(simd, 0); BLOCK]; VECTORS];
        for (tap, &offset) in block.taps.iter().zip(&scanner.offsets) {
            let cells = &quads[first + offset..][..VECTORS * lanes];
            for (sums, cells) in sums.iter_mut().zip(cells.chunks_exact(lanes)) {
                let cells = S::i32s::from_slice(simd, cells);
                for (sum, &weights) in sums.iter_mut().zip(&tap.weights) {
                    *sum = add_quad_dots(simd, *sum, cells, S::i32s::splat(simd, bytemuck::cast(weights)));
                }
            }
        }
        for (sums, responses) in sums.iter().zip(scanner.responses[first..][..VECTORS * lanes].chunks_exact_mut(lanes))
        {
            let mut best = S::i32s::from_slice(simd, responses);
            for (k, &sum) in sums.iter().enumerate() {
                best = best.max((sum - block.biases[k]) << NUMBER_BITS | (first_number + k) as i32);
            }
            best.store_slice(responses);
        }
    }
}

#[simd]
fn normalise<S: Simd>(simd: S, bank: &FilterBank, stride: usize, windows: usize, scanner: &mut CellScanner) {
    let (lanes, below) = (S::f32s::LEN, bank.rows * stride);
    let floor = ENERGY_FLOOR * (bank.columns * bank.rows) as f32;
    for at in (stride..windows).step_by(lanes) {
        let [top, bottom] = [&scanner.integral[at..], &scanner.integral[at + below..]];
        let energy = S::i32s::from_slice(simd, &bottom[bank.columns..][..lanes])
            - S::i32s::from_slice(simd, &bottom[..lanes])
            + (S::i32s::from_slice(simd, &top[..lanes]) - S::i32s::from_slice(simd, &top[bank.columns..][..lanes]));
        let response = S::i32s::from_slice(simd, &scanner.responses[at..at + lanes]) >> NUMBER_BITS;
        let correlation =
            response.to_float::<S::f32s>() * bank.unit / (energy.max(0).to_float::<S::f32s>() + floor).sqrt();
        correlation.store_slice(&mut scanner.correlations[at + stride + 1..][..lanes]);
    }
}

#[simd]
fn peaks<S: Simd>(
    simd: S,
    correlations: &[f32],
    stride: usize,
    windows: usize,
    least: f32,
    report: &mut dyn FnMut(usize, f32),
) {
    let lanes = S::f32s::LEN;
    for at in (stride..windows).step_by(lanes) {
        let here = S::f32s::from_slice(simd, &correlations[at + stride + 1..][..lanes]);
        if here.simd_ge(least).any_true() {
            let mut highest = S::f32s::splat(simd, least);
            for neighbour in 0..9 {
                highest = highest.max(S::f32s::from_slice(
                    simd,
                    &correlations[at + neighbour / 3 * stride + neighbour % 3..][..lanes],
                ));
            }
            let mut found = here.simd_ge(highest).to_bitmask();
            while found != 0 {
                let lane = found.trailing_zeros() as usize;
                report(at + lane, here[lane]);
                found &= found - 1;
            }
        }
    }
}
