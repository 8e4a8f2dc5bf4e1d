//! Seeing a landmark, at some pose, as a grid of orientation cells.

use daymark_vision::{CELL, CHANNELS, Cells, Homography, Image, Pyramid};
use serde::{Deserialize, Serialize};

use super::background::whitening;

/// How much more than the landmark's bounds a grid covers, so that it holds their edges too.
const MARGIN: f64 = 1.1;

/// A cell counts in full once this share of it is inside the mask, so that a silhouette's edge counts.
const MASKED_IN_FULL: f32 = 0.3;

/// Cells laid over the unit square, with one more ring around them for context.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Grid {
    pub columns: usize,
    pub rows: usize,
}

/// Reusable buffers that hold the pixels and cells of one grid.
#[derive(Default)]
pub(crate) struct Patch {
    pub image: Image,
    pub cells: Cells,
}

/// A grid's cells as plain numbers.
pub(crate) type Pattern = Vec<[f32; CHANNELS]>;

impl Grid {
    /// About `cells` square cells over a shape `aspect` times as wide as it is high.
    pub fn with_about(cells: f64, aspect: f64) -> Self {
        let side =
            |ratio: f64, least: f64| (cells * ratio).sqrt().round().clamp(least, (cells / 2.0).max(least)) as usize;
        Self { columns: side(aspect, (Cells::MIN_COLUMNS - 2) as f64), rows: side(1.0 / aspect, 3.0) }
    }

    /// The landmark's width and height, in cells.
    pub fn span(&self) -> [f64; 2] {
        [self.columns as f64 / MARGIN, self.rows as f64 / MARGIN]
    }

    /// From the pixels of the grid's patch to the unit square.
    pub fn unit_from_patch(&self) -> Homography {
        let [width, height] = self.span().map(|cells| cells * CELL as f64);
        let [x, y] = self.patch_size().map(|pixels| (pixels as f64 - 1.0) / 2.0);
        Homography::scaling(1.0 / width, 1.0 / height) * Homography::translation(-x, -y)
    }

    /// Fills `patch` with what `picture` shows of the unit square at this pose.
    pub fn look(&self, picture: &Pyramid, picture_from_unit: &Homography, patch: &mut Patch) {
        let [width, height] = self.patch_size();
        patch.image.reshape(width, height);
        picture.warp(&(*picture_from_unit * self.unit_from_patch()), &mut patch.image);
        patch.cells.describe(&patch.image, whitening(), CHANNELS);
    }

    /// The mean of a cutout's masked cells over `poses`.
    pub fn mean_pattern(&self, cutout: &Pyramid, poses: impl Iterator<Item = Homography>) -> Pattern {
        let (mut patch, mut sum) = (Patch::default(), vec![[0.0; CHANNELS]; (self.columns + 2) * (self.rows + 2)]);
        for pose in poses {
            self.look(cutout, &pose, &mut patch);
            for ((sum, cell), weight) in sum.iter_mut().zip(patch.cells.values()).zip(self.mask(&patch)) {
                *sum = std::array::from_fn(|n| sum[n] + cell[n] * weight);
            }
        }
        to_unit_length(sum)
    }

    /// How much each cell of a cutout's patch counts, from 0 to 1.
    pub fn mask<'a>(&self, patch: &'a Patch) -> impl Iterator<Item = f32> + 'a {
        let Self { columns, rows } = *self;
        (0..rows + 2).flat_map(move |y| (0..columns + 2).map(move |x| (x, y))).map(move |(x, y)| {
            if x == 0 || y == 0 || x > columns || y > rows {
                return 0.0;
            }
            let pixels = (1..=CELL).flat_map(|row| &patch.image.row(CELL * y + row)[CELL * x + 1..][..CELL]);
            let alpha: u32 = pixels.map(|pixel| u32::from(pixel[3])).sum();
            (alpha as f32 / (255 * CELL * CELL) as f32 / MASKED_IN_FULL).min(1.0)
        })
    }

    /// The distortion of the unit square that moves its points by up to `cells[n]` cells in each of eight ways:
    /// along x and y, stretching, shearing, and in perspective.
    pub fn distortion(&self, cells: [f64; 8]) -> Homography {
        let [across, down] = self.span().map(f64::recip);
        let tilt = 4.0 * across.min(down);
        Homography([
            [1.0 + 2.0 * across * cells[2], 2.0 * across * cells[4], across * cells[0]],
            [2.0 * down * cells[5], 1.0 + 2.0 * down * cells[3], down * cells[1]],
            [tilt * cells[6], tilt * cells[7], 1.0],
        ])
    }

    /// `count` random affine distortions of up to `cells`, in opposite pairs so that their mean is none.
    pub fn jitters(&self, count: usize, cells: f64) -> Vec<Homography> {
        let mut random = fastrand::Rng::with_seed(0);
        let pair = |_| {
            let sizes =
                [1.0, 1.0, 0.5, 0.5, 0.5, 0.5, 0.0, 0.0].map(|share| share * cells * (2.0 * random.f64() - 1.0));
            [self.distortion(sizes), self.distortion(sizes.map(|size| -size))]
        };
        (0..count / 2).flat_map(pair).collect()
    }

    /// The cells of `pattern` that lie on the grid itself.
    pub fn without_ring(&self, pattern: &Pattern) -> Pattern {
        let rows = pattern.chunks(self.columns + 2).skip(1).take(self.rows);
        rows.flat_map(|row| &row[1..=self.columns]).copied().collect()
    }

    fn patch_size(&self) -> [usize; 2] {
        [self.columns, self.rows].map(|cells| Cells::pixels_for(cells + 2))
    }
}

pub(crate) fn dot(a: &Pattern, b: &Pattern) -> f32 {
    let sums = a.iter().zip(b).fold([0.0; CHANNELS], |sums, (a, b)| std::array::from_fn(|n| sums[n] + a[n] * b[n]));
    sums.iter().sum()
}

/// The sum of `patterns`, each times its factor.
pub(crate) fn combine<'a>(patterns: impl IntoIterator<Item = (f32, &'a Pattern)>) -> Pattern {
    let mut sum = Pattern::new();
    for (factor, pattern) in patterns {
        sum.resize(pattern.len(), [0.0; CHANNELS]);
        sum.as_flattened_mut().iter_mut().zip(pattern.as_flattened()).for_each(|(sum, value)| *sum += factor * value);
    }
    sum
}

pub(crate) fn to_unit_length(pattern: Pattern) -> Pattern {
    combine([(dot(&pattern, &pattern).sqrt().max(1e-6).recip(), &pattern)])
}
