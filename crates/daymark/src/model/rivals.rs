//! The plain things that a landmark is most easily mistaken for.
//!
//! A round logo agrees well with any ring, and a wordmark with any word. So each landmark is looked for in
//! synthetic clutter, and what the best of those false finds have in common is taken out of its patterns.
//! What is left is particular to the landmark, and one threshold on it serves plain and rich landmarks alike.

use daymark_vision::{Pyramid, ScanBars};

use super::align::Aligner;
use super::clutter::clutter;
use super::grid::{Grid, Pattern};
use super::proposal::{Proposal, Queue};
use super::{Appearance, Templates, scan};

/// Places in the clutter that are aligned on the coarsest grid. Each finer grid keeps the better half, and the
/// better half of the last are the rivals. Fewer make the rivals' mean noisy.
const TRIED: usize = 400;

/// The clutter's motifs are large, so it is scanned from cells of this many pixels.
const SMALLEST_CELL: f32 = 4.0;

/// The weakest correlation of a template with a place that is tried.
const BARS: ScanBars = ScanBars { leading: 0.0, whole: 0.35 };

const LOOKS: usize = 3;

pub(super) struct Rivals {
    clutter: Pyramid<'static>,
    found: Vec<Proposal>,
}

impl Rivals {
    pub fn find(templates: &[Templates], appearances: &[Appearance], aspect: f64) -> Self {
        let clutter = Pyramid::new(clutter());
        let mut aligner = Aligner::new(&clutter, aspect);
        let mut found = scan(&clutter, &[templates], SMALLEST_CELL, BARS).remove(0);
        for (stage, appearance) in appearances.iter().enumerate() {
            let align = |proposal: Proposal| aligner.align(appearance, proposal.pose, LOOKS).proposal();
            found = Queue::from(found).take(TRIED >> stage).into_iter().map(align).collect();
        }
        Self { found: Queue::from(found).take(TRIED >> appearances.len()), clutter }
    }

    /// What the rivals have in common on `grid`.
    pub fn mean_pattern(&self, grid: &Grid) -> Pattern {
        grid.mean_pattern(&self.clutter, self.found.iter().map(|rival| rival.pose))
    }
}
