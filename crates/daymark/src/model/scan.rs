//! Template proposals: every landmark's templates, scanned over every size of the frame in tiles.

use daymark_vision::{CELL, CellPeak, CellScanner, Cells, FilterBank, Homography, Pyramid, ScanBars};
use rayon::prelude::*;

use super::background::whitening;
use super::grid::Patch;
use super::proposal::Proposal;
use super::templates::Templates;

/// Sizes scanned for each halving of the frame. Windows of neighbouring shapes and alignment bridge the steps.
const SIZES_PER_OCTAVE: f32 = 3.0;

/// The smallest window's longer side, in the frame's pixels.
const SMALLEST_WINDOW: f32 = 19.0;

/// Windows along a tile's sides. Larger tiles repeat less of their neighbours' cells, and leave the cache.
const TILE: [usize; 2] = [192, 96];

/// Cells beyond the frame's border that a window may cover, the ring of context included.
const OVERHANG: usize = 2;

/// A block of windows at one size of the frame.
struct Tile {
    /// A cell's side in the frame's pixels.
    cell: f32,
    /// The tile's first cell in the frame's grid, and how many cells that grid has from there on.
    first: [usize; 2],
    remaining: [usize; 2],
}

/// Each model's proposals that reach `bars`, in no order, from cells of `smallest_cell` pixels and more.
pub(crate) fn scan(frame: &Pyramid, models: &[&[Templates]], smallest_cell: f32, bars: ScanBars) -> Vec<Vec<Proposal>> {
    let mut banks: Vec<_> = (0..).zip(models).flat_map(|(n, model)| model.iter().map(move |it| (n, it))).collect();
    banks.sort_by_key(|(_, templates)| templates.bank.size());
    let sizes = || banks.iter().map(|(_, templates)| templates.bank.size());
    let largest = sizes().fold([0, 0], |most, size| [most[0].max(size[0]), most[1].max(size[1])]);
    let scan_tile = |(patch, scanner): &mut (Patch, CellScanner), tile: Tile| {
        tile.describe(frame, largest, patch);
        scanner.prepare(&patch.cells, TILE.map(|side| side + 1));
        let mut found = Vec::new();
        for &(number, templates) in banks.iter().filter(|(_, templates)| tile.suits(templates.bank.size())) {
            scanner.scan(&patch.cells, &templates.bank, bars, |peak| {
                found.push((number, Proposal { pose: tile.pose(templates, &peak), strength: peak.correlation }));
            });
        }
        found
    };
    let tiles: Vec<_> = tiles(frame, smallest_cell).filter(|tile| sizes().any(|size| tile.suits(size))).collect();
    let found: Vec<_> = tiles.into_par_iter().map_init(Default::default, scan_tile).collect();
    let mut proposals = vec![Vec::new(); models.len()];
    found.into_iter().flatten().for_each(|(number, proposal): (usize, _)| proposals[number].push(proposal));
    proposals
}

fn tiles(frame: &Pyramid, smallest_cell: f32) -> impl Iterator<Item = Tile> {
    let size = [frame.image().width(), frame.image().height()].map(|side| side as f32);
    let cells = (0..).map(move |n| smallest_cell * (n as f32 / SIZES_PER_OCTAVE).exp2());
    cells.take_while(move |&cell| 2.5 * cell <= size[0].min(size[1])).flat_map(move |cell| {
        let [columns, rows] = size.map(|side| (side / cell).round() as usize + 2 * OVERHANG);
        let corners = (0..rows).step_by(TILE[1]).flat_map(move |y| (0..columns).step_by(TILE[0]).map(move |x| [x, y]));
        corners.map(move |[x, y]| Tile { cell, first: [x, y], remaining: [columns - x, rows - y] })
    })
}

impl Tile {
    /// Whether windows of this size fit in the tile, and are large enough to hold a landmark worth finding.
    fn suits(&self, [columns, rows]: [usize; 2]) -> bool {
        let fits = columns + 2 <= self.remaining[0] && rows + 2 <= self.remaining[1];
        fits && columns.max(rows) as f32 * self.cell >= SMALLEST_WINDOW
    }

    /// Fills `patch` with the cells under the tile's windows, the `largest` included.
    fn describe(&self, frame: &Pyramid, largest: [usize; 2], patch: &mut Patch) {
        let [width, height] =
            [0, 1].map(|axis| Cells::pixels_for(self.remaining[axis].min(TILE[axis] + largest[axis] + 1)));
        let step = self.cell / CELL as f32;
        patch.image.reshape(width, height);
        frame.resample(self.in_frame([0.0; 2]).map(|centre| centre - 2.0 * step), step, &mut patch.image);
        patch.cells.describe(&patch.image, whitening(), FilterBank::CHANNELS);
    }

    /// Where the centre of one of the tile's cells is in the frame.
    fn in_frame(&self, cell: [f32; 2]) -> [f32; 2] {
        [0, 1].map(|axis| (self.first[axis] as f32 + cell[axis] + 0.5 - OVERHANG as f32) * self.cell - 0.5)
    }

    fn pose(&self, templates: &Templates, peak: &CellPeak) -> Homography {
        let [columns, rows] = templates.bank.size();
        let centre = [peak.x as f32 + (columns - 1) as f32 / 2.0, peak.y as f32 + (rows - 1) as f32 / 2.0];
        let ([x, y], cell) = (self.in_frame(centre).map(f64::from), f64::from(self.cell));
        Homography::affine([cell, 0.0, x], [0.0, cell, y]) * templates.window_from_unit[peak.template]
    }
}
