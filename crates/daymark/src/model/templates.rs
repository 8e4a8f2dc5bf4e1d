//! The few coarse patterns that a frame is scanned with.
//!
//! Many plausible views are synthesised for each shape of window, and clustered. Each cluster's mean is a
//! template, so the templates go where the landmark's look changes fastest with its pose.

use daymark_vision::{FilterBank, Homography, Pyramid};
use serde::{Deserialize, Serialize};

use super::cutout::Cutout;
use super::grid::{Grid, Pattern, combine, dot, to_unit_length};

/// Cells in a window. Fewer propose more false places, and more miss the smallest landmarks.
const WINDOW_CELLS: f64 = 48.0;

/// Each shape of window, as the landmark's width there over its width in the photo. The last is a slant of 53°.
const WIDTH_FACTORS: [f64; 4] = [1.28, 1.0, 0.78, 0.6];

/// Views synthesised for each shape. Fewer make the templates noisy, and more slow learning.
const VIEWS: usize = 96;

/// The most extreme [`Slant`] synthesised. Further out, keypoints take over.
const MOST_SHEAR: f64 = 0.4;
const MOST_TURN: f64 = 0.5;

/// How far each view is shaken, in cells, and how often: a window is up to half a cell from the landmark.
const SCAN_JITTER: f64 = 0.45;
const JITTERS: usize = 4;

/// The share of the templates' energy that is kept. The cells that hold the rest are a quarter of the scan's time.
const KEPT_ENERGY: f32 = 0.88;

/// The templates of one shape of window.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Templates {
    pub bank: FilterBank,
    /// For each template, where it has the landmark, in cells from the window's centre.
    pub window_from_unit: Vec<Homography>,
}

/// How a synthesised view differs from the photo, apart from its width.
#[derive(Clone, Copy)]
struct Slant {
    /// The rise of a horizontal line, as when a wall is seen from one side.
    shear: f64,
    /// The camera's roll, in radians.
    turn: f64,
}

impl Templates {
    /// The templates of every shape of window.
    pub fn learn_all(cutout: &Cutout, pixels: &Pyramid) -> Vec<Self> {
        let grid = |factor: f64| Grid::with_about(WINDOW_CELLS, factor * cutout.aspect());
        WIDTH_FACTORS.iter().map(|&factor| Self::learn(cutout, pixels, grid(factor))).collect()
    }

    fn learn(cutout: &Cutout, pixels: &Pyramid, grid: Grid) -> Self {
        let (slants, jitters) = (plausible_slants(), grid.jitters(JITTERS * VIEWS, SCAN_JITTER));
        let view = |(slant, jitters): (&Slant, &[Homography])| {
            let [columns, rows] = grid.span();
            let unit_from_window = slant.window_from_unit(&grid).inverse().expect("a slant keeps areas");
            let pose = cutout.image_from_unit * unit_from_window * Homography::scaling(columns, rows);
            let mut pattern =
                grid.without_ring(&grid.mean_pattern(pixels, jitters.iter().map(|&jitter| pose * jitter)));
            pattern.iter_mut().for_each(|cell| cell[FilterBank::CHANNELS..].fill(0.0));
            to_unit_length(pattern)
        };
        let views: Vec<_> = slants.iter().zip(jitters.chunks(JITTERS)).map(view).collect();
        let clusters = cluster(&views, FilterBank::TEMPLATES);
        let templates = without_faint_cells(clusters.iter().map(|members| mean(&views, members)).collect());
        let mean_slant = |members: &Vec<usize>| {
            let mean =
                |of: fn(Slant) -> f64| members.iter().map(|&n| of(slants[n])).sum::<f64>() / members.len() as f64;
            Slant { shear: mean(|slant| slant.shear), turn: mean(|slant| slant.turn) }
        };
        Self {
            bank: FilterBank::new(grid.columns, grid.rows, &templates),
            window_from_unit: clusters.iter().map(|members| mean_slant(members).window_from_unit(&grid)).collect(),
        }
    }
}

impl Slant {
    fn window_from_unit(&self, grid: &Grid) -> Homography {
        let [columns, rows] = grid.span();
        Homography::rotation(self.turn) * Homography::affine([columns, 0.0, 0.0], [self.shear * columns, rows, 0.0])
    }
}

/// Slants on a spiral from upright outwards, and so crowded towards upright, as photos are.
fn plausible_slants() -> Vec<Slant> {
    const GOLDEN_ANGLE: f64 = 2.399_963;
    let slant = |n: usize| {
        let (radius, (sin, cos)) = (n as f64 / VIEWS as f64, (n as f64 * GOLDEN_ANGLE).sin_cos());
        Slant { shear: MOST_SHEAR * radius * cos, turn: MOST_TURN * radius * sin }
    };
    (0..VIEWS).map(slant).collect()
}

/// The members of up to `count` clusters of `views`, by spherical k-means from the most unlike views.
fn cluster(views: &[Pattern], count: usize) -> Vec<Vec<usize>> {
    const ROUNDS: usize = 8;
    let nearest = |view: &Pattern, centres: &[Pattern]| {
        let likenesses = centres.iter().map(|centre| dot(view, centre)).enumerate();
        likenesses.fold((0, f32::MIN), |best, next| if next.1 > best.1 { next } else { best })
    };
    let mut centres = vec![views[0].clone()];
    while centres.len() < count {
        let furthest = views.iter().min_by(|a, b| nearest(a, &centres).1.total_cmp(&nearest(b, &centres).1));
        centres.extend(furthest.cloned());
    }
    let mut clusters = Vec::new();
    for _ in 0..ROUNDS {
        clusters = vec![Vec::new(); centres.len()];
        views.iter().enumerate().for_each(|(n, view)| clusters[nearest(view, &centres).0].push(n));
        clusters.retain(|members| !members.is_empty());
        centres = clusters.iter().map(|members| mean(views, members)).collect();
    }
    clusters
}

fn mean(views: &[Pattern], members: &[usize]) -> Pattern {
    to_unit_length(combine(members.iter().map(|&n| (1.0, &views[n]))))
}

/// Clears the cells that matter least to all of `templates`, which the scan then skips.
fn without_faint_cells(mut templates: Vec<Pattern>) -> Vec<Pattern> {
    let energy = |cell: usize| templates.iter().flat_map(|template| template[cell]).map(|weight| weight * weight).sum();
    let mut cells: Vec<(f32, usize)> = (0..templates[0].len()).map(|cell| (energy(cell), cell)).collect();
    cells.sort_by(|a, b| a.0.total_cmp(&b.0));
    let mut spare = (1.0 - KEPT_ENERGY) * templates.len() as f32;
    for (energy, cell) in cells {
        spare -= energy;
        if spare > 0.0 {
            templates.iter_mut().for_each(|template| template[cell].fill(0.0));
        }
    }
    templates.into_iter().map(to_unit_length).collect()
}
