//! How a landmark looks on one grid, and how that look changes when the pose is slightly wrong.
//!
//! With t the landmark's pattern and J its derivative by the pose's parameters, cells f seen at a pose that is
//! off by δ are about α(t + Jδ). So δ ≈ (JᵀJ + λI)⁻¹Jᵀf / (t·f): one fixed filter for each parameter.

use daymark_vision::{CELL, CellFilter, Homography, Pyramid};
use nalgebra::DMatrix;
use serde::{Deserialize, Serialize};

use super::cutout::Cutout;
use super::grid::{Grid, Patch, Pattern, combine, dot};

/// How far patterns are shaken, in cells. More forgives another drawing of the same design, and more clutter.
const JITTER: f64 = 0.3;

/// The step over which derivatives are taken, in cells. More widens alignment's reach and blunts its aim.
const DERIVATIVE_STEP: f64 = 0.5;

/// λ, as a share of the mean of JᵀJ's diagonal. It holds still what the landmark does not pin down.
const DAMPING: f32 = 0.05;

/// The longest correction that one look is trusted for, in derivative steps.
const LONGEST_CORRECTION: f32 = 1.5;

/// Each blurrier pattern has this share of the last one's resolution.
const BLUR_STEP: f64 = 0.65;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Appearance {
    pub grid: Grid,
    /// How much each cell counts, out of 255.
    pub mask: Vec<u8>,
    /// The landmark seen from near, and from further and further away.
    pub patterns: Vec<CellFilter>,
    /// What gives each parameter's error.
    corrections: Vec<CellFilter>,
}

/// The result of looking at one pose.
pub(crate) struct Look {
    /// The cosine between the cells seen and the landmark's, from -1 to 1.
    pub agreement: f32,
    /// A better guess at the pose.
    pub corrected: Homography,
}

impl Appearance {
    /// Learns on a grid of about `cells` cells, to align by the first `parameters` of [`Grid::distortion`].
    pub fn learn(cutout: &Cutout, pixels: &Pyramid, cells: f64, parameters: usize) -> Self {
        let [width, height] = cutout.size();
        let grid = Grid::with_about(cells, width / height);
        let jitters = grid.jitters(12, JITTER);
        let pattern =
            |pixels: &Pyramid, pose: Homography| grid.mean_pattern(pixels, jitters.iter().map(|&jitter| pose * jitter));

        let sharp = pattern(pixels, cutout.image_from_unit);
        let blurred = (1..=2).map(|times| {
            let step = (width / (grid.span()[0] * CELL as f64) / BLUR_STEP.powi(times)).max(1.0);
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
        Self {
            grid,
            mask: grid.mask(&patch).map(|weight| (weight * 255.0) as u8).collect(),
            patterns: [sharp.clone()].into_iter().chain(blurred).map(|pattern| CellFilter::new(&pattern)).collect(),
            corrections,
        }
    }

    /// Compares what `frame` shows at this pose with the landmark.
    pub fn look(&self, frame: &Pyramid, frame_from_unit: &Homography, patch: &mut Patch) -> Look {
        self.grid.look(frame, frame_from_unit, patch);
        self.hide_outside(frame, frame_from_unit, patch);
        let response = self.patterns.iter().map(|pattern| pattern.apply(&patch.cells)).fold(1e-3, f32::max);
        let mut error = [0.0; 8];
        for (error, correction) in error.iter_mut().zip(&self.corrections) {
            let steps = (correction.apply(&patch.cells) / response).clamp(-LONGEST_CORRECTION, LONGEST_CORRECTION);
            *error = f64::from(steps) * DERIVATIVE_STEP;
        }
        let undo = self.grid.distortion(error).inverse().unwrap_or(Homography::IDENTITY);
        Look { agreement: response / patch.cells.norm(&self.mask).max(1.0), corrected: *frame_from_unit * undo }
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

/// The rows of (JᵀJ + λI)⁻¹Jᵀ, from the columns of J.
fn least_squares(derivatives: &[Pattern]) -> Vec<CellFilter> {
    let count = derivatives.len();
    let normal = DMatrix::from_fn(count, count, |a, b| dot(&derivatives[a], &derivatives[b]));
    let damping = DAMPING * normal.trace() / count as f32 + 1e-6;
    let inverse =
        (normal + DMatrix::identity(count, count) * damping).try_inverse().unwrap_or(DMatrix::zeros(count, count));
    inverse.row_iter().map(|factors| CellFilter::new(&combine(factors.iter().copied().zip(derivatives)))).collect()
}
