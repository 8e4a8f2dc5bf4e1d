//! Whether two pictures are copies, and how one lies on the other.
//!
//! An edit only scales, shifts and mirrors. Another photo of the same scene, however near, also turns a little or
//! shifts its parts against each other, and so fails when the thumbnails are compared block by block.

use daymark_vision::{FitOptions, Fitter, Gray, Homography, Image, Motion, Pair, Pyramid, Rect};

use super::signature::{Signature, Spot};

/// Codes that differ in at most this many bits are taken for a match.
const MOST_BITS_APART: u32 = 14;
/// How far a matched patch may be from where the placement puts it, in the thumbnail's pixels.
const TOLERANCE: f32 = 1.0;
const GUESSES: usize = 8;
/// The part that both show must be this share of each.
const LEAST_SHARED: f32 = 0.2;
/// A block's side in the coarser thumbnail's pixels.
const BLOCK: usize = 8;
/// A block whose grey levels deviate by less than this is plain, and says nothing.
const PLAIN: f32 = 4.0;
/// Blocks that correlate less than this differ. More tells closer photos apart, and loses rougher copies.
const LEAST_CORRELATION: f32 = 0.8;
/// A row of blocks is the same when at most this share of its blocks that are not plain differ.
const MOST_DIFFERING: f32 = 0.15;
/// Captions may cover this share of the rows.
const MOST_CAPTIONED: f32 = 0.4;
/// When anything differs, this share of the rows must be the same and not plain, so that a shared caption is no proof.
const LEAST_SAME: f32 = 0.35;
/// Plain blocks differ when their means are this many grey levels apart.
const SHADE: f32 = 12.0;

/// The transform from `copy`'s thumbnail to `known`'s, if they are copies.
pub(super) fn placement(copy: &Signature, known: &Signature) -> Option<Homography> {
    let is_right = |known_from_copy: &Homography| same_pixels(copy, known, known_from_copy);
    let by_patches = [false, true].into_iter().filter_map(|mirrored| fit_patches(copy, known, mirrored));
    by_patches.chain(fit_frames(copy, known)).find(is_right)
}

/// The placement that lays one frame on the other, for pictures that look alike as a whole.
fn fit_frames(copy: &Signature, known: &Signature) -> impl Iterator<Item = Homography> {
    let (from, to) = (copy.bounds(), known.bounds());
    let stretch = Homography::resizing((to.width / from.width).into(), (to.height / from.height).into());
    let mirror = Homography::affine([-1.0, 0.0, f64::from(from.width) - 1.0], [0.0, 1.0, 0.0]);
    let alike = copy.spots[0].distance(&known.spots[0]) <= MOST_BITS_APART;
    [stretch, stretch * mirror].into_iter().filter(move |_| alike)
}

fn fit_patches(copy: &Signature, known: &Signature, mirrored: bool) -> Option<Homography> {
    let nearest = |spot: &'_ Spot| {
        let same_way = known.spots[1..].iter().filter(|other| (spot.flipped != other.flipped) == mirrored);
        same_way.map(|other| (spot.distance(other), *spot, *other)).min_by_key(|&(distance, ..)| distance)
    };
    let mut matches: Vec<_> = copy.spots[1..].iter().filter_map(nearest).collect();
    matches.retain(|&(distance, ..)| distance <= MOST_BITS_APART);
    matches.sort_by_key(|&(distance, ..)| distance);

    let sign = if mirrored { -1.0 } else { 1.0 };
    let pairs: Vec<Pair> = matches.iter().map(|(_, a, b)| [[sign * a.centre[0], a.centre[1]], b.centre]).collect();
    let fitter =
        Fitter::new(&pairs, FitOptions { motion: Motion::Affine, tolerance: TOLERANCE, ..FitOptions::default() });
    let guesses = matches.iter().zip(&pairs).take(GUESSES).map(|((_, from, to), pair)| {
        let (scale, [[x, y], [u, v]]) = (f64::from(to.side / from.side), pair.map(|point| point.map(f64::from)));
        Homography::affine([scale, 0.0, u - scale * x], [0.0, scale, v - scale * y])
    });
    let fit = guesses.filter_map(|guess| fitter.refine(&guess)).max_by_key(|fit| fit.inliers.len())?;
    let inliers: Vec<_> = fit.inliers.iter().map(|&index| pairs[index]).collect();
    let ((across, left), (down, top)) = (fit_axis(&inliers, 0)?, fit_axis(&inliers, 1)?);
    Some(Homography::affine([across * f64::from(sign), 0.0, left], [0.0, down, top]))
}

/// The scale and shift along one axis, by least squares.
fn fit_axis(pairs: &[Pair], axis: usize) -> Option<(f64, f64)> {
    let moments = Moments::of(pairs.iter().map(|pair| pair.map(|point| point[axis])));
    let scale = moments.covariance / moments.variances[0];
    (scale > 0.0 && scale.is_finite()).then(|| (scale.into(), (moments.means[1] - scale * moments.means[0]).into()))
}

fn same_pixels(copy: &Signature, known: &Signature, known_from_copy: &Homography) -> bool {
    let extent = copy.bounds().outline().transformed(known_from_copy).bounds();
    let shared = extent.intersection(&known.bounds());
    let Some(copy_from_known) = known_from_copy.inverse() else { return false };
    if shared.area() < LEAST_SHARED * extent.area().max(known.bounds().area()) {
        return false;
    }
    let step = known_from_copy.0[1][1].max(1.0) as f32;
    let (known_from_grid, size) = grid_over(&shared, step);
    let of_copy = sample(&copy.thumbnail, &(copy_from_known * known_from_grid), size);
    let of_known = sample(&known.thumbnail, &known_from_grid, size);

    let rows: Vec<_> = (0..size[1] / BLOCK).map(|row| compare_row(&of_copy, &of_known, row)).collect();
    let share = |wanted: Verdict| rows.iter().filter(|&&row| row == wanted).count() as f32 / rows.len() as f32;
    let (same, different) = (share(Verdict::Same), share(Verdict::Different));
    let is_whole = shared.area() > 0.95 * extent.area().max(known.bounds().area());
    same >= LEAST_SAME && different <= MOST_CAPTIONED || is_whole && different == 0.0 && share(Verdict::Shaded) == 0.0
}

/// A grid of whole blocks over `area`, with samples about `step` apart, and its size.
fn grid_over(area: &Rect, step: f32) -> (Homography, [usize; 2]) {
    let size = [area.width, area.height].map(|side| ((side / step) as usize / BLOCK).max(1) * BLOCK);
    let (across, down) = (f64::from(area.width) / size[0] as f64, f64::from(area.height) / size[1] as f64);
    let (left, top) = (f64::from(area.x) + across / 2.0, f64::from(area.y) + down / 2.0);
    (Homography::affine([across, 0.0, left], [0.0, down, top]), size)
}

fn sample(thumbnail: &Gray, thumbnail_from_grid: &Homography, [width, height]: [usize; 2]) -> Gray {
    let mut samples = Image::new(width, height);
    Pyramid::new(&thumbnail.map(|level| [level; 4])).warp(thumbnail_from_grid, &mut samples);
    samples.map(|pixel| pixel[0])
}

#[derive(Clone, Copy, PartialEq)]
enum Verdict {
    Same,
    Different,
    /// Plain in both pictures.
    Plain,
    /// Plain in both, and of different shades.
    Shaded,
}

fn compare_row(first: &Gray, second: &Gray, row: usize) -> Verdict {
    let blocks: Vec<_> = (0..first.width() / BLOCK).map(|column| compare_block(first, second, column, row)).collect();
    let count = |wanted: Verdict| blocks.iter().filter(|&&block| block == wanted).count() as f32;
    let (same, different) = (count(Verdict::Same), count(Verdict::Different));
    match () {
        () if different > MOST_DIFFERING * (same + different) => Verdict::Different,
        () if same > 0.0 => Verdict::Same,
        () if count(Verdict::Shaded) > 0.0 => Verdict::Shaded,
        () => Verdict::Plain,
    }
}

fn compare_block(first: &Gray, second: &Gray, column: usize, row: usize) -> Verdict {
    let pixels = (0..BLOCK * BLOCK).map(|n| (column * BLOCK + n % BLOCK, row * BLOCK + n / BLOCK));
    let Moments { means, variances, covariance } = Moments::of(pixels.map(|at| [first[at], second[at]].map(f32::from)));
    if variances[0].max(variances[1]) < PLAIN * PLAIN {
        return if (means[0] - means[1]).abs() < SHADE { Verdict::Plain } else { Verdict::Shaded };
    }
    // Adding the variance of coding noise to each term keeps faint blocks from differing by it alone.
    let noise = PLAIN * PLAIN / 2.0;
    let correlation = (covariance + noise) / ((variances[0] + noise) * (variances[1] + noise)).sqrt();
    if correlation < LEAST_CORRELATION { Verdict::Different } else { Verdict::Same }
}

/// The first and second moments of paired values.
struct Moments {
    means: [f32; 2],
    variances: [f32; 2],
    covariance: f32,
}

impl Moments {
    fn of(values: impl ExactSizeIterator<Item = [f32; 2]>) -> Self {
        let (count, mut sums) = (values.len() as f32, [0.0; 5]);
        for [a, b] in values {
            sums.iter_mut().zip([a, b, a * a, b * b, a * b]).for_each(|(sum, term)| *sum += term);
        }
        let [a, b, aa, bb, ab] = sums.map(|sum| sum / count);
        Self { means: [a, b], variances: [aa - a * a, bb - b * b], covariance: ab - a * b }
    }
}
