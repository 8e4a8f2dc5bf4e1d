//! Whether two thumbnails, laid on each other, are one picture.
//!
//! Another photo of the same scene, however near, has its parts shifted against each other, or other light, or other
//! cars. A copy differs only by coding noise, and where it is captioned.

use daymark_vision::{Gray, Homography, Image, Plane, Point, Pyramid, Rect, blurred};

use super::signature::Signature;

/// The part that both show must be this share of each.
const LEAST_SHARED: f32 = 0.2;
/// A glance takes this many pixels each way, and this share of them must agree. A quarter do in unrelated photos.
const GLANCE: usize = 16;
const LEAST_AT_A_GLANCE: f32 = 0.45;
/// A block's side in the coarser thumbnail's pixels.
const BLOCK: usize = 8;
/// The smoothing that hides how each thumbnail was resampled, in those pixels.
const SIGMA: f32 = 0.8;
/// A block whose grey levels deviate by less than this is plain.
const PLAIN: f32 = 4.0;
/// Blocks differ when their means are this many grey levels apart, or they correlate less than this.
const SHADE: f32 = 12.0;
const LEAST_CORRELATION: f32 = 0.94;
/// The median correlation of the blocks that are not plain. More tells closer photos apart, and loses rougher copies.
const LEAST_TYPICAL: f32 = 0.985;
/// Part of a picture is the same when at most this share of its blocks that are not plain differ.
const MOST_DIFFERING: f32 = 0.12;
/// Captions may cover this share of the rows of blocks.
const MOST_CAPTIONED: f32 = 0.4;
/// When anything differs, this share of the rows must be the same and not plain, so that a shared caption is no proof.
const LEAST_SAME: f32 = 0.35;
/// Writing over the middle only lightens or only darkens, by this share of its energy. A passing car does both.
const ONE_SIDED: f32 = 0.9;

pub(super) fn are_same(copy: &Signature, known: &Signature, known_from_copy: &Homography) -> bool {
    let extent = copy.bounds().outline().transformed(known_from_copy).bounds();
    let overlap = extent.intersection(&known.bounds());
    let shared = overlap.area() / extent.area().max(known.bounds().area());
    let Some(copy_from_known) = known_from_copy.inverse().filter(|_| shared >= LEAST_SHARED) else { return false };

    if !look_alike_at_a_glance(copy, known, &copy_from_known, &overlap) {
        return false;
    }
    let (known_from_grid, size) = grid_over(&overlap, known_from_copy.0[1][1].max(1.0) as f32);
    let of_copy = sample(&copy.thumbnail, &(copy_from_known * known_from_grid), size);
    let of_known = sample(&known.thumbnail, &known_from_grid, size);
    let blocks = Plane::from_fn(size[0] / BLOCK, size[1] / BLOCK, |x, y| Block::compare(&of_copy, &of_known, x, y));
    let is_identical = shared > 0.95 && blocks.values().iter().all(|block| !block.differs);
    is_typically_alike(&blocks) && (is_identical || rows_allow_a_caption(&blocks) && is_middle_unchanged(&blocks))
}

/// Whether a few pixels between the top and bottom quarters agree. Most pairs that only share a caption end here.
fn look_alike_at_a_glance(copy: &Signature, known: &Signature, copy_from_known: &Homography, overlap: &Rect) -> bool {
    let level = |Signature { thumbnail, .. }: &Signature, [x, y]: Point| {
        thumbnail[(((x + 0.5) as usize).min(thumbnail.width() - 1), ((y + 0.5) as usize).min(thumbnail.height() - 1))]
    };
    let agrees = |&n: &usize| {
        let [across, down] = [n % GLANCE, n / GLANCE].map(|step| (step as f32 + 0.5) / GLANCE as f32);
        let at = [overlap.x + across * overlap.width, overlap.y + (0.25 + down / 2.0) * overlap.height].map(f32::round);
        f32::from(level(known, at).abs_diff(level(copy, copy_from_known.apply(at)))) <= 2.0 * SHADE
    };
    (0..GLANCE * GLANCE).filter(agrees).count() as f32 >= LEAST_AT_A_GLANCE * (GLANCE * GLANCE) as f32
}

/// A grid of whole blocks over `area`, with samples about `step` apart, and its size.
fn grid_over(area: &Rect, step: f32) -> (Homography, [usize; 2]) {
    let size = [area.width, area.height].map(|side| ((side / step) as usize / BLOCK).max(1) * BLOCK);
    let (across, down) = (f64::from(area.width) / size[0] as f64, f64::from(area.height) / size[1] as f64);
    let (left, top) = (f64::from(area.x) + across / 2.0, f64::from(area.y) + down / 2.0);
    (Homography::affine([across, 0.0, left], [0.0, down, top]), size)
}

fn sample(thumbnail: &Gray, thumbnail_from_grid: &Homography, [width, height]: [usize; 2]) -> Plane<f32> {
    let mut samples = Image::new(width, height);
    Pyramid::new(&thumbnail.map(|level| [level; 4])).warp(thumbnail_from_grid, &mut samples);
    blurred(&samples.map(|pixel| f32::from(pixel[0])), SIGMA)
}

/// How one block of the two pictures compares.
#[derive(Clone, Copy, Default)]
struct Block {
    /// None when it is plain in both.
    correlation: Option<f32>,
    differs: bool,
    /// The squared differences, summed with their signs and without.
    lightening: f32,
    change: f32,
}

impl Block {
    fn compare(first: &Plane<f32>, second: &Plane<f32>, column: usize, row: usize) -> Self {
        let pixels = (0..BLOCK * BLOCK).map(|n| (column * BLOCK + n % BLOCK, row * BLOCK + n / BLOCK));
        let levels = pixels.map(|at| [first[at], second[at]]);
        let Moments { means, variances: [a, b], covariance } = Moments::of(levels.clone());
        // Adding the variance of coding noise to each term keeps faint blocks from differing by it alone.
        let noise = PLAIN * PLAIN / 2.0;
        let correlation =
            (a.max(b) >= PLAIN * PLAIN).then(|| (covariance + noise) / ((a + noise) * (b + noise)).sqrt());
        Self {
            correlation,
            differs: (means[0] - means[1]).abs() > SHADE || correlation.is_some_and(|it| it < LEAST_CORRELATION),
            lightening: levels.clone().map(|[a, b]| (a - b) * (a - b).abs()).sum(),
            change: levels.map(|[a, b]| (a - b).powi(2)).sum(),
        }
    }
}

/// Whether these blocks are the same in both pictures, or None when all are plain and alike.
fn agree(blocks: &[Block]) -> Option<bool> {
    let telling = blocks.iter().filter(|block| block.differs || block.correlation.is_some()).count();
    let differing = blocks.iter().filter(|block| block.differs).count();
    (telling > 0).then_some(differing as f32 <= MOST_DIFFERING * telling as f32)
}

fn is_typically_alike(blocks: &Plane<Block>) -> bool {
    let mut correlations: Vec<_> = blocks.values().iter().filter_map(|block| block.correlation).collect();
    correlations.sort_by(f32::total_cmp);
    correlations.get(correlations.len() / 2).is_none_or(|&median| median >= LEAST_TYPICAL)
}

fn rows_allow_a_caption(blocks: &Plane<Block>) -> bool {
    let rows = blocks.height();
    let share = |same: bool| (0..rows).filter(|&y| agree(blocks.row(y)) == Some(same)).count() as f32 / rows as f32;
    share(true) >= LEAST_SAME && share(false) <= MOST_CAPTIONED
}

/// Whether the rows between the top and bottom quarters are the same, or only written over.
fn is_middle_unchanged(blocks: &Plane<Block>) -> bool {
    let quarter = blocks.height() / 4 * blocks.width();
    let middle = &blocks.values()[quarter..blocks.values().len() - quarter];
    let total = |of: fn(&Block) -> f32| middle.iter().filter(|block| block.differs).map(of).sum::<f32>();
    agree(middle) != Some(false) || total(|block| block.lightening).abs() > ONE_SIDED * total(|block| block.change)
}

/// The first and second moments of paired values.
pub(super) struct Moments {
    pub means: [f32; 2],
    pub variances: [f32; 2],
    pub covariance: f32,
}

impl Moments {
    pub fn of(values: impl ExactSizeIterator<Item = [f32; 2]>) -> Self {
        let (count, mut sums) = (values.len() as f32, [0.0; 5]);
        for [a, b] in values {
            sums.iter_mut().zip([a, b, a * a, b * b, a * b]).for_each(|(sum, term)| *sum += term);
        }
        let [a, b, aa, bb, ab] = sums.map(|sum| sum / count);
        Self { means: [a, b], variances: [aa - a * a, bb - b * b], covariance: ab - a * b }
    }
}
