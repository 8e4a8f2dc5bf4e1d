//! Shape context (Belongie, Malik and Puzicha 2002): a log-polar histogram of the edge points around a shape.
//!
//! A curve gets one histogram, about its centroid, in the frame that makes its second moments round, so that size
//! and slant change it little. Rotation does change it. Each of 32 soft bins is split by four unsigned edge
//! directions, which makes light-on-dark equal dark-on-light. The curve's own points and the edges around it both
//! vote. Entries are square roots, so the squared distance between two descriptors approximates the χ² cost.

use std::f32::consts::TAU;
use std::sync::LazyLock;

use fearless_simd::{Simd, dispatch};
use fearless_simd_macros::simd;

use super::canny::Edgel;
use super::{Curve, Edges};
use crate::simd::level;
use crate::{Descriptor, Homography, Point, ROOT_SIFT_LENGTH};

/// Each ring's radius, as a share of the support's, and its number of sectors.
const RINGS: [(f32, usize); 3] = [(0.2, 4), (0.45, 12), (0.8, 16)];
const BINS: usize = 32;
/// Points first fall in a square grid of this side, which is then pooled into the bins.
const GRID: usize = 20;
/// The support's radius in standard deviations of the curve. More is more distinctive, and takes in more clutter.
const SUPPORT: f32 = 3.4;
/// The share of its total variance that is added to each of a curve's axes, so that a line's frame has a width.
const ROUNDING: f32 = 0.03;
/// The share of the votes that goes to the curve itself, and not to the edges around it.
const OWN_SHARE: f32 = 0.3;
/// Edge pixels are kept in bands of this many rows, each ordered from left to right.
const BAND: f32 = 8.0;
/// A support of more square pixels than this reads only some of its edge pixels. Less is faster and noisier.
const FULLY_READ_AREA: f32 = 6000.0;

type Grid = [[f32; 4]; GRID * GRID];

/// A curve's place and description.
#[derive(Clone, Debug)]
pub struct Shape {
    /// Carries the unit disc to the ellipse of one standard deviation around the curve's centroid.
    pub image_from_shape: Homography,
    /// The shape context.
    pub descriptor: Descriptor,
}

/// Describes curves among the edges of one picture.
pub struct ShapeContext {
    bands: Vec<Vec<Edgel>>,
}

impl ShapeContext {
    /// Indexes a picture's edges.
    pub fn new(edges: &Edges) -> Self {
        let rows = edges.edgels.chunk_by(|a, b| band_of(a.position[1]) == band_of(b.position[1]));
        let mut bands = Vec::new();
        for edgels in rows {
            bands.resize(band_of(edgels[0].position[1]), Vec::new());
            let mut band = edgels.to_vec();
            band.sort_by_key(|edgel| edgel.position[0] as u32);
            bands.push(band);
        }
        Self { bands }
    }

    /// Describes `curve`, which needs at least one point.
    pub fn describe(&self, curve: &Curve) -> Shape {
        let frame = Frame::of(&curve.points);
        let (mut own, mut around) = ([[0.0; 4]; GRID * GRID], [[0.0; 4]; GRID * GRID]);
        for (n, &position) in curve.points.iter().enumerate() {
            frame.vote(Edgel { position, tangent: curve.tangent(n) }, &mut own);
        }
        self.for_each_near(&frame, |edgel| frame.vote(edgel, &mut around));
        let shares = dispatch!(level(), simd => pool(simd, &own, &around));
        let ([xx, xy, yy], [x, y]) = (frame.spread.map(f64::from), frame.centre.map(f64::from));
        Shape { image_from_shape: Homography::affine([xx, xy, x], [xy, yy, y]), descriptor: root_descriptor(&shares) }
    }

    fn for_each_near(&self, frame: &Frame, mut visit: impl FnMut(Edgel)) {
        let ([x, y], [xx, xy, yy]) = (frame.centre, frame.spread);
        let (across, down) = (SUPPORT * xx.hypot(xy), SUPPORT * yy.hypot(xy));
        let stride = (4.0 * across * down / FULLY_READ_AREA).sqrt().ceil() as usize;
        for band in self.bands.iter().take(band_of(y + down) + 1).skip(band_of(y - down)) {
            let first = band.partition_point(|edgel| edgel.position[0] < x - across);
            let near = band[first..].iter().step_by(stride).take_while(|edgel| edgel.position[0] <= x + across);
            near.copied().for_each(&mut visit);
        }
    }
}

fn band_of(y: f32) -> usize {
    (y / BAND) as usize
}

/// Square roots, at RootSIFT's length, so that the two kinds of descriptor are matched alike.
fn root_descriptor(shares: &[f32; 4 * BINS]) -> Descriptor {
    let total = shares.iter().sum::<f32>().max(f32::MIN_POSITIVE);
    shares.map(|share| ((share / total).sqrt() * ROOT_SIFT_LENGTH + 0.5).min(127.0) as u8)
}

/// A curve's centroid, and the symmetric square root of its covariance as `[xx, xy, yy]`.
struct Frame {
    centre: Point,
    spread: [f32; 3],
    /// The inverse of `spread`, scaled to grid cells.
    to_grid: [f32; 3],
}

impl Frame {
    fn of(points: &[Point]) -> Self {
        let mean = |value: &dyn Fn(&Point) -> f32| points.iter().map(value).sum::<f32>() / points.len() as f32;
        let centre = [mean(&|point| point[0]), mean(&|point| point[1])];
        let moment = |a: usize, b: usize| mean(&|point| (point[a] - centre[a]) * (point[b] - centre[b]));
        let (xx, xy, yy) = (moment(0, 0), moment(0, 1), moment(1, 1));
        let added = ROUNDING * (xx + yy) + 0.25;
        let (xx, yy) = (xx + added, yy + added);
        let determinant = (xx * yy - xy * xy).sqrt();
        let spread = [xx + determinant, xy, yy + determinant].map(|entry| entry / (xx + yy + 2.0 * determinant).sqrt());
        let scale = GRID as f32 / (2.0 * SUPPORT * determinant);
        Self { centre, spread, to_grid: [spread[2] * scale, -spread[1] * scale, spread[0] * scale] }
    }

    #[inline]
    fn vote(&self, edgel: Edgel, grid: &mut Grid) {
        let [xx, xy, yy] = self.to_grid;
        let rounded = |[x, y]: Point| [xx * x + xy * y, xy * x + yy * y];
        let offset = [edgel.position[0] - self.centre[0], edgel.position[1] - self.centre[1]];
        let [column, row] = rounded(offset).map(|cells| cells + GRID as f32 / 2.0);
        if column.min(row) < 0.0 || column.max(row) >= GRID as f32 {
            return;
        }
        // The cosine and sine of twice the direction, scaled by the tangent's length.
        let [x, y] = rounded(edgel.tangent);
        let length = (x * x + y * y).sqrt().max(f32::MIN_POSITIVE);
        let (cos, sin) = ((x * x - y * y) / length, 2.0 * x * y / length);
        for (sum, vote) in grid[row as usize * GRID + column as usize].iter_mut().zip([cos, sin, -cos, -sin]) {
            *sum += vote.max(0.0);
        }
    }
}

/// How much each grid cell gives to each bin.
static POOLING: LazyLock<Vec<[f32; BINS]>> = LazyLock::new(|| {
    let sectors = RINGS.iter().flat_map(|&(radius, count)| (0..count).map(move |n| (radius, n as f32 / count as f32)));
    let bins: Vec<_> = sectors.map(|(radius, turn)| (radius, (turn * TAU).sin_cos())).collect();
    let weights = |cell: usize| {
        let [x, y] = [cell % GRID, cell / GRID].map(|n| (2 * n + 1) as f32 / GRID as f32 - 1.0);
        std::array::from_fn(|bin| {
            let (radius, (sin, cos)) = bins[bin];
            let width = 0.08 + 0.08 * radius;
            (-0.5 * ((x - radius * cos).hypot(y - radius * sin) / width).powi(2)).exp()
        })
    };
    (0..GRID * GRID).map(weights).collect()
});

/// Mixes the two grids and pools them into the bins, direction by direction.
#[simd]
fn pool<S: Simd>(_: S, own: &Grid, around: &Grid) -> [f32; 4 * BINS] {
    let total = |grid: &Grid| {
        let sums = grid.iter().fold([0.0; 4], |sums: [f32; 4], cell| std::array::from_fn(|n| sums[n] + cell[n]));
        sums.iter().sum::<f32>().max(1e-6)
    };
    let (of_own, of_around) = (OWN_SHARE / total(own), (1.0 - OWN_SHARE) / total(around));
    let mut pooled = [[0.0; BINS]; 4];
    for ((own, around), weights) in own.iter().zip(around).zip(POOLING.iter()) {
        for direction in 0..4 {
            let votes = own[direction] * of_own + around[direction] * of_around;
            for bin in 0..BINS {
                pooled[direction][bin] += votes * weights[bin];
            }
        }
    }
    bytemuck::cast(pooled)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{DescriptorSet, Gray};

    /// The longest edge of the figure `inside`, drawn with these half sizes and grey levels.
    fn shape(inside: fn(f32, f32) -> bool, [across, down]: [f32; 2], [ink, paper]: [u8; 2]) -> Shape {
        let is_ink = |x: usize, y: usize| inside((x as f32 - 80.0) / across, (y as f32 - 70.0) / down);
        let edges = Edges::find(&Gray::from_fn(160, 140, |x, y| if is_ink(x, y) { ink } else { paper }));
        ShapeContext::new(&edges).describe(edges.chains.iter().max_by_key(|chain| chain.points.len()).unwrap())
    }

    fn disc(x: f32, y: f32) -> bool {
        x.hypot(y) < 1.0
    }

    fn crescent(x: f32, y: f32) -> bool {
        disc(x, y) && !disc(1.4 * x - 0.8, 1.4 * y)
    }

    #[test]
    fn size_slant_and_contrast_matter_less_than_shape() {
        let model = shape(crescent, [50.0, 50.0], [220, 30]).descriptor;
        let changed = shape(crescent, [22.0, 30.0], [60, 140]).descriptor;
        let other = shape(disc, [50.0, 50.0], [220, 30]).descriptor;
        let found = DescriptorSet::new(&[model]).nearest(&[changed, other]);
        assert!(4 * found[0].distance < found[1].distance, "{found:?}");
    }

    #[test]
    fn a_circle_spreads_by_its_radius_over_root_two() {
        let [[xx, xy, x], [_, yy, y], _] = shape(disc, [40.0, 40.0], [220, 30]).image_from_shape.0;
        let expected = 40.0 * f64::from(0.5 + ROUNDING).sqrt();
        assert!((xx - expected).abs() < 1.0 && (yy - expected).abs() < 1.0 && xy.abs() < 1.0);
        assert!((x - 80.0).hypot(y - 70.0) < 1.0);
    }

    #[test]
    fn a_single_point_has_a_frame() {
        let context = ShapeContext::new(&Edges::find(&Gray::new(9, 9)));
        let shape = context.describe(&Curve { points: vec![[3.0, 4.0]], closed: true });
        assert!(shape.image_from_shape.inverse().is_some());
    }
}
