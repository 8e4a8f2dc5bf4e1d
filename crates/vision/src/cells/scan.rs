//! Normalised correlation of templates with every window of a grid of cells.
//!
//! A window is first compared at the templates' strongest cells alone. Few windows do well there, and only those are
//! compared at the rest.

use fearless_simd::{Level, dispatch, prelude::*};
use fearless_simd_macros::simd;
use serde::{Deserialize, Serialize};

use super::filter::{bias_of, quantise, unit_for};
use super::{CHANNELS, Cells, SLACK};
use crate::simd::{add_quad_dots, level};

const TEMPLATES: usize = FilterBank::TEMPLATES;

/// Vectors of windows compared at a time. Twelve sums hide the instruction's latency, and fit AVX2's sixteen registers.
const VECTORS: usize = 4;

/// Low bits of a response that hold its template's number, so that one maximum finds both.
const NUMBER_BITS: u32 = 2;

/// Added to each cell's energy, so that a blank window cannot correlate well. About a tenth of a typical cell's.
pub(super) const ENERGY_FLOOR: f32 = 60.0;

/// The share of the templates' energy in their strongest cells, which are about a quarter of them.
const LEADING_ENERGY: f32 = 0.5;

/// A few templates that share one window size.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct FilterBank {
    columns: usize,
    rows: usize,
    /// The strongest cells, and the others.
    parts: [Part; 2],
    /// The weight that a byte of 1 stands for.
    unit: f32,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Part {
    taps: Vec<Tap>,
    /// What each template gives on cells that are all zero.
    biases: [i32; TEMPLATES],
}

/// One cell of the window, and each template's weights for its channels.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Tap {
    x: u8,
    y: u8,
    weights: [[i8; 4]; TEMPLATES],
}

/// How well a window must correlate with a template to be reported.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct ScanBars {
    /// What the template's strongest cells must give by themselves. A higher bar is faster.
    pub leading: f32,
    /// What all its cells must give.
    pub whole: f32,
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
    /// The most templates in a bank. Each load of cells serves them all.
    pub const TEMPLATES: usize = 3;

    /// A scan reads only the steadier half of the channels, which is twice as fast and finds as much.
    pub const CHANNELS: usize = 4;

    /// A bank of templates of unit length, each listing the cells of a `columns` × `rows` window.
    /// Cells that have no weight cost no time.
    pub fn new(columns: usize, rows: usize, templates: &[Vec<[f32; CHANNELS]>]) -> Self {
        assert!(templates.len() <= TEMPLATES && columns.max(rows) <= 256);
        let unit = templates.iter().map(|template| unit_for(template.as_flattened())).fold(0.0, f32::max);
        let tap = |cell: usize| Tap {
            x: (cell % columns) as u8,
            y: (cell / columns) as u8,
            weights: std::array::from_fn(|n| templates.get(n).map_or([0; 4], |cells| quantise(&cells[cell], unit))),
        };
        let mut taps: Vec<_> = (0..columns * rows).map(tap).filter(|tap| tap.energy() > 0.0).collect();
        taps.sort_by(|a, b| b.energy().total_cmp(&a.energy()));
        let mut wanted = LEADING_ENERGY * taps.iter().map(Tap::energy).sum::<f32>();
        let is_leading = |tap: &Tap| {
            wanted -= tap.energy();
            wanted + tap.energy() / 2.0 > 0.0
        };
        let parts: [_; 2] = taps.into_iter().partition(is_leading).into();
        Self { columns, rows, parts: parts.map(Part::new), unit }
    }

    /// The window's width and height, in cells.
    pub fn size(&self) -> [usize; 2] {
        [self.columns, self.rows]
    }

    /// Whether its cells lie in its window, which those of a bank that was read from storage might not.
    fn is_sound(&self) -> bool {
        let mut taps = self.parts.iter().flat_map(|part| &part.taps);
        taps.all(|tap| usize::from(tap.x) < self.columns && usize::from(tap.y) < self.rows)
    }
}

impl Part {
    fn new(taps: Vec<Tap>) -> Self {
        Self { biases: std::array::from_fn(|n| bias_of(taps.iter().map(|tap| &tap.weights[n]))), taps }
    }
}

impl Tap {
    fn energy(&self) -> f32 {
        self.weights.as_flattened().iter().map(|&weight| f32::from(weight).powi(2)).sum()
    }
}

/// Scans grids of cells, reusing its buffers. Banks of one size are quickest one after the other.
#[derive(Default)]
pub struct CellScanner {
    /// The sum of the energy above and to the left of each cell.
    integral: Vec<i32>,
    /// The first column and row at which no window starts.
    end: [usize; 2],
    /// One over the length of each window of the size `scaled`, or zero where a window means nothing.
    scales: Vec<f32>,
    scaled: [usize; 2],
    /// Where the vectors of windows start that hold a good one. Only those have responses and correlations.
    good: Vec<usize>,
    responses: Vec<i32>,
    /// Each window's correlation, after a row and one cell of zeros.
    correlations: Vec<f32>,
}

impl CellScanner {
    /// Prepares to scan the windows of `cells` that start before the cell `end`, with any number of banks.
    pub fn prepare(&mut self, cells: &Cells, end: [usize; 2]) {
        (self.end, self.scaled) = (end, [0; 2]);
        self.responses.resize(cells.plane(), 0);
        self.correlations.resize(cells.plane() + 2 * cells.columns, 0.0);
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

    /// Reports each peak that reaches `bars`, among the windows of the prepared `cells`.
    pub fn scan(&mut self, cells: &Cells, bank: &FilterBank, bars: ScanBars, report: impl FnMut(CellPeak)) {
        self.scan_at(level(), cells, bank, bars, report);
    }

    pub(super) fn scan_at(
        &mut self,
        level: Level,
        cells: &Cells,
        bank: &FilterBank,
        bars: ScanBars,
        mut report: impl FnMut(CellPeak),
    ) {
        let stride = cells.columns;
        let [columns, rows] =
            [0, 1].map(|axis| [stride, cells.rows][axis].saturating_sub(bank.size()[axis]).min(self.end[axis]));
        if columns < 2 || rows < 2 || !bank.is_sound() {
            return;
        }
        let windows = (rows - 1) * stride + columns;
        if std::mem::replace(&mut self.scaled, bank.size()) != bank.size() {
            self.scales.resize(windows + SLACK, 0.0);
            dispatch!(level, simd => measure(simd, stride, windows, self));
            // The outermost cells mean nothing, and windows past `columns` wrap into the next row.
            self.scales[windows..].fill(0.0);
            for row in self.scales[..windows].chunks_mut(stride) {
                row[0] = 0.0;
                row[columns..].fill(0.0);
            }
        }
        dispatch!(level, simd => correlate(simd, cells, bank, windows, bars, self));
        dispatch!(level, simd => take_peaks(simd, stride, bars.whole, self, &mut report));
    }
}

#[simd]
fn measure<S: Simd>(simd: S, stride: usize, windows: usize, scanner: &mut CellScanner) {
    let (lanes, [columns, rows]) = (S::f32s::LEN, scanner.scaled);
    let floor = ENERGY_FLOOR * (columns * rows) as f32;
    for at in (stride..windows).step_by(lanes) {
        let [top, bottom] = [&scanner.integral[at..], &scanner.integral[at + rows * stride..]];
        let energy = S::i32s::from_slice(simd, &bottom[columns..][..lanes])
            - S::i32s::from_slice(simd, &bottom[..lanes])
            + (S::i32s::from_slice(simd, &top[..lanes]) - S::i32s::from_slice(simd, &top[columns..][..lanes]));
        let length = (energy.max(0).to_float::<S::f32s>() + floor).sqrt();
        (S::f32s::splat(simd, 1.0) / length).store_slice(&mut scanner.scales[at..at + lanes]);
    }
}

type Sums<S> = [[<S as Simd>::i32s; TEMPLATES]; VECTORS];

/// Adds `part`'s share of each template's response to the windows that start at `quads`.
#[inline(always)]
fn add_part<S: Simd>(simd: S, mut sums: Sums<S>, part: &Part, quads: &[i32], stride: usize) -> Sums<S> {
    let lanes = S::i32s::LEN;
    for tap in &part.taps {
        let cells = &quads[usize::from(tap.y) * stride + usize::from(tap.x)..][..VECTORS * lanes];
        for (sums, cells) in sums.iter_mut().zip(cells.chunks_exact(lanes)) {
            let cells = S::i32s::from_slice(simd, cells);
            for (sum, &weights) in sums.iter_mut().zip(&tap.weights) {
                *sum = add_quad_dots(simd, *sum, cells, S::i32s::splat(simd, bytemuck::cast(weights)));
            }
        }
    }
    sums
}

#[simd]
fn correlate<S: Simd>(
    simd: S,
    cells: &Cells,
    bank: &FilterBank,
    windows: usize,
    bars: ScanBars,
    scanner: &mut CellScanner,
) {
    let (lanes, stride) = (S::i32s::LEN, cells.columns);
    let (gate, zero) = (bars.leading / bank.unit, S::f32s::splat(simd, 0.0));
    for first in (stride..windows).step_by(VECTORS * lanes) {
        // The compiler would otherwise keep the biases in registers, and spill the sums in their place.
        let [leading, rest] = &std::hint::black_box(bank).parts;
        let mut start = [S::i32s::splat(simd, 0); TEMPLATES];
        for (start, bias) in start.iter_mut().zip(leading.biases) {
            *start -= bias;
        }
        let (quads, scales) = (&cells.quads[first..], &scanner.scales[first..][..VECTORS * lanes]);
        let sums = add_part(simd, [start; VECTORS], leading, quads, stride);
        let mut promise = [zero; VECTORS];
        for ((promise, [a, b, c]), scales) in promise.iter_mut().zip(sums).zip(scales.chunks_exact(lanes)) {
            *promise = a.max(b).max(c).to_float::<S::f32s>() * S::f32s::from_slice(simd, scales);
        }
        if !promise[0].max(promise[1]).max(promise[2].max(promise[3])).simd_ge(gate).any_true() {
            continue;
        }
        for (vector, sums) in add_part(simd, sums, rest, quads, stride).into_iter().enumerate() {
            let mut best = S::i32s::splat(simd, 0);
            for (number, sum) in sums.into_iter().enumerate() {
                best = best.max((sum - rest.biases[number]) << NUMBER_BITS | number as i32);
            }
            // Each window must pass for itself, or the result would depend on the width of a vector.
            let scales = promise[vector]
                .simd_ge(gate)
                .select(S::f32s::from_slice(simd, &scales[vector * lanes..][..lanes]), zero);
            let (correlations, at) =
                ((best >> NUMBER_BITS).to_float::<S::f32s>() * bank.unit * scales, first + vector * lanes);
            if correlations.simd_ge(bars.whole).any_true() {
                best.store_slice(&mut scanner.responses[at..at + lanes]);
                correlations.store_slice(&mut scanner.correlations[at + stride + 1..][..lanes]);
                scanner.good.push(at);
            }
        }
    }
}

/// Reports the peaks among the good windows, and leaves all correlations zero.
#[simd]
fn take_peaks<S: Simd>(
    simd: S,
    stride: usize,
    least: f32,
    scanner: &mut CellScanner,
    report: &mut dyn FnMut(CellPeak),
) {
    let lanes = S::f32s::LEN;
    for &first in &scanner.good {
        let around = &scanner.correlations[first..];
        let (here, mut highest) =
            (S::f32s::from_slice(simd, &around[stride + 1..][..lanes]), S::f32s::splat(simd, least));
        for neighbour in 0..9 {
            highest =
                highest.max(S::f32s::from_slice(simd, &around[neighbour / 3 * stride + neighbour % 3..][..lanes]));
        }
        let mut found = here.simd_ge(highest).to_bitmask();
        while found != 0 {
            let lane = found.trailing_zeros() as usize;
            let (at, template) = (first + lane, scanner.responses[first + lane] as usize % (1 << NUMBER_BITS));
            report(CellPeak { x: at % stride, y: at / stride, template, correlation: here[lane] });
            found &= found - 1;
        }
    }
    for first in scanner.good.drain(..) {
        scanner.correlations[first + stride + 1..][..lanes].fill(0.0);
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::cells::tests::{blobs, described};

    #[test]
    fn a_bank_with_a_cell_outside_its_window_finds_nothing() {
        let (cells, mut scanner) = (described(&blobs(20, 20), 4), CellScanner::default());
        scanner.prepare(&cells, [usize::MAX; 2]);
        let mut peaks = |bank: &FilterBank| {
            let mut count = 0;
            scanner.scan(&cells, bank, ScanBars { leading: 0.0, whole: 0.01 }, |_| count += 1);
            count
        };
        let mut bank = FilterBank::new(2, 2, &[vec![[0.25; CHANNELS]; 4]]);
        assert!(peaks(&bank) > 0);
        bank.parts[0].taps[0].y = 200;
        assert_eq!(peaks(&bank), 0);
    }
}
