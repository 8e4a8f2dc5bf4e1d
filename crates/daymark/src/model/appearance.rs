//! How a landmark looks on one grid, and how that look changes when the pose is slightly wrong.
//!
//! With t the landmark's pattern and J its derivative by the pose's parameters, cells f seen at a pose that is
//! off by δ are about α(t + Jδ). So δ ≈ (JᵀJ + λI)⁻¹Jᵀf / (t·f): one fixed filter for each parameter.

use daymark_vision::{CELL, CellFilter, Cells, Homography, Pyramid};
use nalgebra::DMatrix;
use serde::{Deserialize, Serialize};

use super::cutout::Cutout;
use super::grid::{Grid, Patch, Pattern, combine, dot, to_unit_length};
use super::proposal::Proposal;
use super::rivals::Rivals;

/// How far patterns are shaken, in cells. More forgives another drawing of the same design, and more clutter.
const JITTER: f64 = 0.25;

/// The step over which derivatives are taken, in cells. More widens alignment's reach and blunts its aim.
const DERIVATIVE_STEP: f64 = 0.5;

/// λ, as a share of the mean of JᵀJ's diagonal. It holds still what the landmark does not pin down.
const DAMPING: f32 = 0.05;

/// The longest correction that one look is trusted for, in derivative steps.
const LONGEST_CORRECTION: f32 = 1.5;

/// Agreement's share in the strength by which looks are ranked. The rest is distinction.
const AGREEMENT_SHARE: f32 = 0.25;

/// Each blurrier pattern has this share of the last one's resolution.
const BLUR_STEP: f64 = 0.65;

/// The interior is this share of the landmark's width and height. Another sign of the same shape differs there.
const INTERIOR: f32 = 0.6;

/// An interior with less than this share of the mask, as in a ring, is too little to judge by.
const LEAST_INTERIOR: f32 = 0.15;

/// The cosine between a pattern and a uniform texture that signs reach too, and the one that they do not.
const UNIFORMITY: [f32; 2] = [0.27, 0.4];

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Appearance {
    grid: Grid,
    /// How much each cell counts, out of 255.
    mask: Vec<u8>,
    interior_mask: Vec<u8>,
    /// The landmark seen from near, and from further and further away.
    patterns: Vec<Patterns>,
    /// What gives each parameter's error.
    corrections: Vec<CellFilter>,
}

/// The landmark at one sharpness. No pattern is longer than 1.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Patterns {
    whole: CellFilter,
    interior: CellFilter,
    /// The whole, less what it shares with the landmark's rivals.
    distinctive: CellFilter,
}

/// The result of looking at one pose.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Look {
    /// From the landmark's unit square to the frame.
    pub pose: Homography,
    /// The cosine between the cells seen and the landmark's.
    pub agreement: f32,
    /// The cosine between the cells seen and what sets the landmark apart from its rivals.
    pub distinction: f32,
    /// The agreement in the landmark's interior alone.
    pub interior: f32,
}

impl Look {
    pub fn proposal(&self) -> Proposal {
        Proposal {
            pose: self.pose,
            strength: AGREEMENT_SHARE * self.agreement + (1.0 - AGREEMENT_SHARE) * self.distinction,
        }
    }
}

impl Appearance {
    /// Learns on a grid of about `cells` cells, to align by the first `parameters` of [`Grid::distortion`].
    pub fn learn(cutout: &Cutout, pixels: &Pyramid, cells: f64, parameters: usize) -> Self {
        let grid = Grid::with_about(cells, cutout.aspect());
        let jitters = grid.jitters(12, JITTER);
        let pattern =
            |pixels: &Pyramid, pose: Homography| grid.mean_pattern(pixels, jitters.iter().map(|&jitter| pose * jitter));

        let sharp = pattern(pixels, cutout.image_from_unit);
        let blurred = (1..=2).map(|times| {
            let step = (cutout.size()[0] / (grid.span()[0] * CELL as f64) / BLUR_STEP.powi(times)).max(1.0);
            let far = pixels.shrunk(step as f32);
            pattern(&Pyramid::new(&far), Homography::resizing(1.0 / step, 1.0 / step) * cutout.image_from_unit)
        });
        let derivative = |parameter: usize| {
            let [ahead, behind] = [DERIVATIVE_STEP, -DERIVATIVE_STEP].map(|step| {
                let distortion = grid.distortion(std::array::from_fn(|n| if n == parameter { step } else { 0.0 }));
                pattern(pixels, cutout.image_from_unit * distortion)
            });
            let share = |moved: &Pattern| 0.5 / dot(moved, &sharp).max(0.1);
            combine([(share(&ahead), &ahead), (-share(&behind), &behind)])
        };
        let corrections = least_squares(&(0..parameters).map(derivative).collect::<Vec<_>>());

        let mut patch = Patch::default();
        grid.look(pixels, &cutout.image_from_unit, &mut patch);
        let mask: Vec<_> = grid.mask(&patch).map(|weight| (weight * 255.0) as u8).collect();
        let interior_mask = interior_of(&grid, &mask);
        let patterns = [sharp.clone()].into_iter().chain(blurred).map(|pattern| {
            let (whole, interior) = (CellFilter::new(&pattern), CellFilter::new(&masked(&pattern, &interior_mask)));
            Patterns { distinctive: whole.clone(), whole, interior }
        });
        Self { grid, patterns: patterns.collect(), mask, interior_mask, corrections }
    }

    /// Learns what sets the landmark apart from `rivals`. Until then, all of it does.
    pub(super) fn set_apart(&mut self, rivals: &Rivals) {
        let common = masked(&rivals.mean_pattern(&self.grid), &self.mask);
        for patterns in &mut self.patterns {
            let whole = patterns.whole.weights(self.mask.len());
            let particular = to_unit_length(combine([(1.0, &whole), (-dot(&whole, &common), &common)]));
            patterns.distinctive = CellFilter::new(&without_uniformity(particular, &self.mask));
        }
    }

    /// Compares what `frame` shows at `pose` with the landmark, and guesses a better pose.
    pub fn look(&self, frame: &Pyramid, pose: Homography, patch: &mut Patch) -> (Look, Homography) {
        self.grid.look(frame, &pose, patch);
        self.hide_outside(frame, &pose, patch);
        let cells = &patch.cells;
        let responses = self.patterns.iter().map(|patterns| (patterns, patterns.whole.apply(cells)));
        let (patterns, response) =
            responses.fold((&self.patterns[0], 1e-3), |best, next| if next.1 > best.1 { next } else { best });
        let [norm, interior_norm] = [&self.mask, &self.interior_mask].map(|mask| cells.norm(mask).max(1.0));
        let look = Look {
            pose,
            agreement: response / norm,
            distinction: patterns.distinctive.apply(cells) / norm,
            interior: patterns.interior.apply(cells) / interior_norm,
        };
        (look, pose * self.correction(cells, response))
    }

    /// `pose`, moved by this many of the grid's cells along the landmark's own axes.
    pub fn shifted(&self, pose: &Homography, [across, down]: [f64; 2]) -> Homography {
        *pose * self.grid.distortion([across, down, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0])
    }

    /// What undoes the pose's error, given the `response` of `cells` to the landmark's pattern.
    fn correction(&self, cells: &Cells, response: f32) -> Homography {
        let mut error = [0.0; 8];
        for (error, correction) in error.iter_mut().zip(&self.corrections) {
            let steps = (correction.apply(cells) / response).clamp(-LONGEST_CORRECTION, LONGEST_CORRECTION);
            *error = f64::from(steps) * DERIVATIVE_STEP;
        }
        self.grid.distortion(error).inverse().unwrap_or(Homography::IDENTITY)
    }

    /// Hides the cells beyond the frame's border, which then count neither for the landmark nor against it.
    fn hide_outside(&self, frame: &Pyramid, frame_from_unit: &Homography, patch: &mut Patch) {
        let [width, height] = [frame.image().width(), frame.image().height()].map(|side| side as f32);
        let (frame_from_patch, columns) = (*frame_from_unit * self.grid.unit_from_patch(), self.grid.columns + 2);
        let is_outside = |cell: usize| {
            let [x, y] = frame_from_patch.apply([cell % columns, cell / columns].map(|n| (CELL * n + 2) as f32));
            !((-0.5..width).contains(&x) && (-0.5..height).contains(&y))
        };
        if [0, columns - 1, self.mask.len() - columns, self.mask.len() - 1].into_iter().any(is_outside) {
            (0..self.mask.len()).filter(|&cell| is_outside(cell)).for_each(|cell| patch.cells.hide(cell));
        }
    }
}

fn interior_of(grid: &Grid, mask: &[u8]) -> Vec<u8> {
    let is_inner =
        |cell: usize, cells: usize| (cell as f32 - (cells + 1) as f32 / 2.0).abs() < INTERIOR * cells as f32 / 2.0;
    let weight = |(n, &weight): (usize, &u8)| {
        let (x, y) = (n % (grid.columns + 2), n / (grid.columns + 2));
        if is_inner(x, grid.columns) && is_inner(y, grid.rows) { weight } else { 0 }
    };
    let (interior, sum): (Vec<_>, _) = (mask.iter().enumerate().map(weight).collect(), |mask: &[u8]| {
        mask.iter().map(|&it| f32::from(it)).sum::<f32>()
    });
    if sum(&interior) >= LEAST_INTERIOR * sum(mask) { interior } else { mask.to_vec() }
}

/// `pattern`, less the texture that it has all over if that is much of it, as in a view of mostly sky or stripes.
/// What is left stays as faint as it is, so that such a view is not found on every blank wall.
fn without_uniformity(pattern: Pattern, mask: &[u8]) -> Pattern {
    let sums = std::array::from_fn(|channel| pattern.iter().map(|cell| cell[channel]).sum());
    let uniform = masked(&vec![sums; pattern.len()], mask);
    let (cosine, [harmless, overwhelming]) = (dot(&pattern, &uniform), UNIFORMITY);
    let removed = ((cosine - harmless) / (overwhelming - harmless)).clamp(0.0, 1.0);
    combine([(1.0, &pattern), (-removed * cosine, &uniform)])
}

fn masked(pattern: &Pattern, mask: &[u8]) -> Pattern {
    to_unit_length(
        pattern.iter().zip(mask).map(|(cell, &weight)| cell.map(|value| value * f32::from(weight))).collect(),
    )
}

/// The rows of (JᵀJ + λI)⁻¹Jᵀ, from the columns of J.
fn least_squares(derivatives: &[Pattern]) -> Vec<CellFilter> {
    let count = derivatives.len();
    let normal = DMatrix::from_fn(count, count, |a, b| dot(&derivatives[a], &derivatives[b]));
    let damping = DAMPING * normal.trace() / count as f32 + 1e-6;
    let inverse =
        (normal + DMatrix::identity(count, count) * damping).try_inverse().unwrap_or(DMatrix::zeros(count, count));
    inverse.row_iter().map(|factors| CellFilter::new(&combine(factors.iter().copied().zip(derivatives)))).collect()
}
