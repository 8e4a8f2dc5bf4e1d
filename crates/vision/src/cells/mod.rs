//! Orientation cells: a picture as a grid of edge directions, blind to colour and to which side is brighter.
//!
//! 1. Each pixel's colour structure tensor gives an edge strength and an unsigned direction, which votes
//!    for the two nearest of 8 bins (`histograms`).
//! 2. Votes are pooled over cells of 3×3 pixels, divided by the contrast around the cell, and square-rooted.
//! 3. Each cell is whitened, with its neighbours, by the statistics of ordinary photos, so that what is common
//!    (long straight edges, foliage) counts for little and what is particular counts for much (`whitening`).
//!
//! The result is kept in 7 bits a channel, and compared with templates by integer dot products (`filter`, `scan`).

mod filter;
mod histograms;
mod scan;
#[cfg(test)]
mod tests;
mod whitening;

pub use filter::CellFilter;
use histograms::Histograms;
pub use scan::{CellPeak, CellScanner, FilterBank, ScanBars};
pub use whitening::Whitening;

use crate::Image;

/// Pixels along a cell's side.
pub const CELL: usize = 3;

/// Values that describe one cell.
pub const CHANNELS: usize = 8;

/// The byte that stands for a channel value of zero.
const ZERO: i32 = 64;

/// Spare values after each plane, so that kernels can run whole blocks of vectors past its end.
const SLACK: usize = 80;

/// Computes a picture's cells and holds them, reusing its buffers from one picture to the next.
///
/// Cell `(x, y)` is centred on pixel `(3x + 2, 3y + 2)`. The outermost ring of cells is context for the rest
/// and has no meaningful values.
#[derive(Default)]
pub struct Cells {
    columns: usize,
    rows: usize,
    histograms: Histograms,
    /// One plane for each four channels, packed a byte each.
    quads: Vec<i32>,
    /// The sum of each cell's squared channels.
    energy: Vec<i32>,
}

impl Cells {
    /// The fewest columns that a grid can have.
    pub const MIN_COLUMNS: usize = 6;

    /// The pixels along the side of a picture that has `cells` cells along it.
    pub const fn pixels_for(cells: usize) -> usize {
        CELL * cells + 2
    }

    /// Describes `image` by the first `channels` channels, 4 or 8. The first four best survive misalignment.
    pub fn describe(&mut self, image: &Image, whitening: &Whitening, channels: usize) {
        self.histograms.compute(image);
        (self.columns, self.rows) = (self.histograms.columns, self.histograms.rows);
        whitening.apply(self, channels / 4);
    }

    /// The number of cells in a row.
    pub fn columns(&self) -> usize {
        self.columns
    }

    /// The number of rows of cells.
    pub fn rows(&self) -> usize {
        self.rows
    }

    /// Each cell's channels, row after row. Channels that were not described are zero.
    pub fn values(&self) -> impl Iterator<Item = [f32; CHANNELS]> + '_ {
        (0..self.columns * self.rows).map(|cell| {
            std::array::from_fn(|channel| {
                let quad = self.quads.get(channel / 4 * self.plane() + cell);
                quad.map_or(0.0, |quad| (i32::from(quad.to_le_bytes()[channel % 4]) - ZERO) as f32)
            })
        })
    }

    /// Makes the cell at this index count as unseen: it neither agrees nor disagrees with any filter.
    pub fn hide(&mut self, cell: usize) {
        let plane = self.plane();
        self.quads.chunks_exact_mut(plane).for_each(|quads| quads[cell] = ZERO * 0x0101_0101);
        self.energy[cell] = 0;
    }

    /// The length of the vector of all channels, with each cell's squares scaled by its weight.
    pub fn norm(&self, weights: &[u8]) -> f32 {
        let sum: i64 =
            self.energy.iter().zip(weights).map(|(&energy, &weight)| i64::from(energy * i32::from(weight))).sum();
        (sum as f32 / 255.0).sqrt()
    }

    fn plane(&self) -> usize {
        self.columns * self.rows + SLACK
    }
}
