//! The few coarse patterns that a frame is scanned with.
//!
//! Many plausible views are synthesised for each shape of window, and clustered. Each cluster's mean is a
//! template, so the templates go where the landmark's look changes fastest with its pose.

use daymark_vision::{CHANNELS, FilterBank, Homography, Pyramid};
use serde::{Deserialize, Serialize};

use super::cutout::Cutout;
use super::grid::{Grid, Pattern, combine, dot, to_unit_length};

/// Cells in a window. More proposes fewer false places, and misses smaller landmarks.
const WINDOW_CELLS: f64 = 48.0;

/// Channels that the scan reads.
pub(crate) const SCAN_CHANNELS: usize = 4;

const WIDEST: f64 = 1.28;
const NARROWER: f64 = 1.28;
const SHAPES: usize = 4;
const TEMPLATES_PER_SHAPE: usize = 3;
const VIEWS_PER_SHAPE: usize = 96;
const MOST_SHEAR: f64 = 0.4;
const MOST_TURN: f64 = 0.5;
const SCAN_JITTER: f64 = 0.45;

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
    pub fn learn_all(cutout: &Cutout, pixels: &Pyramid) -> Vec<Self> {
        (0..SHAPES).map(|shape| Self::learn(cutout, pixels, WIDEST / NARROWER.powi(shape as i32))).collect()
    }

    fn learn(cutout: &Cutout, pixels: &Pyramid, width_factor: f64) -> Self {
        let [width, height] = cutout.size();
        let grid = Grid::with_about(WINDOW_CELLS, width_factor * width / height);
        let [columns, rows] = grid.span();
        let window_from_unit = |slant: Slant| {
            Homography::rotation(slant.turn)
                * Homography::affine([columns, 0.0, 0.0], [slant.shear * columns, rows, 0.0])
        };
        let jitters = grid.jitters(4 * VIEWS_PER_SHAPE, SCAN_JITTER);
        let view = |(&slant, jitters): (&Slant, &[Homography])| {
            let unit_from_window = window_from_unit(slant).inverse().unwrap_or(Homography::IDENTITY);
            let pose = cutout.image_from_unit * unit_from_window * Homography::scaling(columns, rows);
            let mut pattern = grid.mean_pattern(pixels, jitters.iter().map(|&jitter| pose * jitter));
            pattern.iter_mut().for_each(|cell| cell[SCAN_CHANNELS..].fill(0.0));
            to_unit_length(pattern)
        };
        let slants = plausible_slants();
        let views: Vec<_> = slants.iter().zip(jitters.chunks(4)).map(view).collect();

        let clusters = cluster(&views, TEMPLATES_PER_SHAPE);
        let templates: Vec<_> = clusters.iter().map(|members| without_ring(&grid, &mean(&views, members))).collect();
        let mean_slant = |members: &Vec<usize>| {
            let mean =
                |of: fn(Slant) -> f64| members.iter().map(|&n| of(slants[n])).sum::<f64>() / members.len() as f64;
            Slant { shear: mean(|slant| slant.shear), turn: mean(|slant| slant.turn) }
        };
        Self {
            bank: FilterBank::new(grid.columns, grid.rows, &templates),
            window_from_unit: clusters.iter().map(mean_slant).map(window_from_unit).collect(),
        }
    }
}

/// Slants spread evenly over their range, and crowded towards upright, as photos are.
fn plausible_slants() -> Vec<Slant> {
    const GOLDEN_ANGLE: f64 = 2.399_963;
    let slant = |n: usize| {
        let (radius, (sin, cos)) = (n as f64 / VIEWS_PER_SHAPE as f64, (n as f64 * GOLDEN_ANGLE).sin_cos());
        Slant { shear: MOST_SHEAR * radius * cos, turn: MOST_TURN * radius * sin }
    };
    (0..VIEWS_PER_SHAPE).map(slant).collect()
}

/// The members of up to `count` clusters of `views`, by spherical k-means from the most unlike views.
fn cluster(views: &[Pattern], count: usize) -> Vec<Vec<usize>> {
    let nearest = |view: &Pattern, centres: &[Pattern]| {
        centres
            .iter()
            .map(|centre| dot(view, centre))
            .enumerate()
            .fold((0, f32::MIN), |a, b| if b.1 > a.1 { b } else { a })
    };
    let mut centres = vec![views[0].clone()];
    while centres.len() < count {
        let furthest = views.iter().min_by(|a, b| nearest(a, &centres).1.total_cmp(&nearest(b, &centres).1));
        centres.extend(furthest.cloned());
    }
    let mut clusters = Vec::new();
    for _ in 0..8 {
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

fn without_ring(grid: &Grid, pattern: &Pattern) -> Vec<[f32; CHANNELS]> {
    pattern.chunks(grid.columns + 2).skip(1).take(grid.rows).flat_map(|row| &row[1..=grid.columns]).copied().collect()
}
