//! RANSAC with local optimisation (Chum, Matas and Kittler 2003), drawing from the first pairs first.

use fearless_simd::{Simd, dispatch};
use fearless_simd_macros::simd;

use super::{Pair, fit_affine, fit_homography};
use crate::{Homography, Point, simd::level};

/// The tolerances of successive refits, as multiples of the final one. Starting wide lets a rough guess spread.
const REFITS: [f32; 4] = [3.0, 2.0, 1.0, 1.0];

/// Rounds of refits, at most. A round that gains nothing is the last.
const MAX_ROUNDS: usize = 3;

/// With fewer pairs than this a homography bends to their noise, so refits stay affine.
const LEAST_FOR_PERSPECTIVE: usize = 7;

/// The search stops when a better fit would have been drawn with this probability.
const CONFIDENCE: f64 = 0.995;

const SEED: u64 = 0x5eed;

/// The kind of transform to fit.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Motion {
    /// Six degrees of freedom: a plane seen from far away.
    Affine,
    /// Eight: a plane seen from anywhere.
    Homography,
}

/// How a [`Fitter`] works.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct FitOptions {
    /// The kind of transform.
    pub motion: Motion,
    /// How far an inlier may be from where the transform puts it, in the second picture's pixels.
    pub tolerance: f32,
    /// The most samples drawn.
    pub max_trials: usize,
    /// A fit is collapsed where it stretches one direction this many times more than another.
    pub max_squeeze: f64,
    /// A fit is collapsed where it grows or shrinks lengths by more than this factor.
    pub max_scaling: f64,
}

impl Default for FitOptions {
    fn default() -> Self {
        Self { motion: Motion::Homography, tolerance: 3.0, max_trials: 2000, max_squeeze: 8.0, max_scaling: 50.0 }
    }
}

/// A transform, and the pairs that agree with it.
#[derive(Clone, Debug, PartialEq)]
pub struct Fit {
    /// Carries each pair's first point to its second. It neither mirrors nor collapses at the inliers.
    pub second_from_first: Homography,
    /// Indices of pairs, ascending. No two share a pixel in either picture.
    pub inliers: Vec<usize>,
}

/// Fits transforms to one list of pairs, many of which may be wrong. The same input always gives the same fit.
pub struct Fitter<'a> {
    pairs: &'a [Pair],
    options: FitOptions,
    /// The pairs' four coordinates, each in a column of its own.
    columns: [Vec<f32>; 4],
    /// For each side and pair, the first pair whose point is in the same pixel.
    pixels: [Vec<u32>; 2],
}

impl<'a> Fitter<'a> {
    /// Prepares `pairs`. Put the most trusted first: they are tried first, and win a pixel that two pairs share.
    pub fn new(pairs: &'a [Pair], options: FitOptions) -> Self {
        let columns = std::array::from_fn(|n| pairs.iter().map(|pair| pair[n / 2][n % 2]).collect());
        Self { pairs, options, columns, pixels: [0, 1].map(|side| first_in_pixel(pairs, side)) }
    }

    /// The fit with the most inliers that random samples lead to.
    pub fn search(&self) -> Option<Fit> {
        let (size, count) = (self.sample_size(), self.pairs.len());
        let mut random = fastrand::Rng::with_seed(SEED);
        let (mut best, mut best_drawn): (Option<Fit>, usize) = (None, size - 1);
        let (mut trial, mut trials) = (0, if count < size { 0 } else { self.options.max_trials });
        while trial < trials {
            // The pool grows to all of the pairs over the first half of the trials.
            let pool = count.min(2 * size + trial.max(2 * count * trial / trials));
            trial += 1;
            let Some(guess) = self.draw(&mut random, pool) else { continue };
            if self.count_near(&guess) <= best_drawn {
                continue;
            }
            let Some(drawn) = self.judge(guess).filter(|fit| fit.inliers.len() > best_drawn) else { continue };
            best_drawn = drawn.inliers.len();
            let fit = self.improve(&guess, Some(drawn))?;
            if best.as_ref().is_none_or(|best| fit.inliers.len() > best.inliers.len()) {
                let all_right = (fit.inliers.len() as f64 / count as f64).powi(size as i32);
                trials = trials.min(((1.0 - CONFIDENCE).ln() / (-all_right).ln_1p()).ceil() as usize);
                best = Some(fit);
            }
        }
        best
    }

    /// The fit that `guess` grows into, such as the pose that a single keypoint match implies.
    pub fn refine(&self, guess: &Homography) -> Option<Fit> {
        self.improve(guess, self.judge(*guess))
    }

    /// The number of pairs within the tolerance of `guess`: a quick bound on its inliers.
    pub fn count_near(&self, guess: &Homography) -> usize {
        dispatch!(level(), simd => count_near(simd, &self.columns, Gate::new(guess, self.options.tolerance)))
    }

    fn sample_size(&self) -> usize {
        if self.options.motion == Motion::Affine { 3 } else { 4 }
    }

    /// The transform through a sample of the first `pool` pairs, unless a triangle of them is flat or mirrored.
    fn draw(&self, random: &mut fastrand::Rng, pool: usize) -> Option<Homography> {
        let sample: [Pair; 4] = std::array::from_fn(|_| self.pairs[random.u32(..pool as u32) as usize]);
        let keeps_turn = |corners: [usize; 3]| {
            let [first, second] = [0, 1].map(|side| turn(corners.map(|corner| sample[corner][side])));
            first * second > 0.0
        };
        match self.options.motion {
            Motion::Affine => keeps_turn([0, 1, 2]).then(|| fit_affine(&sample[..3]))?,
            Motion::Homography => {
                let triangles = [[0, 1, 2], [0, 1, 3], [0, 2, 3], [1, 2, 3]];
                triangles.into_iter().all(keeps_turn).then(|| fit_homography(&sample))?
            }
        }
    }

    /// Refits to the inliers of `guess` for as long as that gains some, and returns the best of that and `best`.
    fn improve(&self, guess: &Homography, mut best: Option<Fit>) -> Option<Fit> {
        let support = |fit: &Option<Fit>| fit.as_ref().map_or(0, |fit| fit.inliers.len());
        let mut transform = *guess;
        for _ in 0..MAX_ROUNDS {
            let before = support(&best);
            for widening in REFITS {
                let near = self.inliers(&transform, widening * self.options.tolerance);
                let near: Vec<Pair> = near.into_iter().map(|index| self.pairs[index]).collect();
                let bends = self.options.motion == Motion::Homography && near.len() >= LEAST_FOR_PERSPECTIVE;
                let Some(refitted) = (if bends { fit_homography(&near) } else { fit_affine(&near) }) else { break };
                transform = refitted;
            }
            let fit = self.judge(transform);
            if support(&fit) >= before {
                best = fit;
            }
            if support(&best) == before {
                break;
            }
        }
        best
    }

    /// The fit that `transform` makes, if it has enough inliers and is sound at the outermost of them.
    fn judge(&self, transform: Homography) -> Option<Fit> {
        let inliers = self.inliers(&transform, self.options.tolerance);
        let points = || inliers.iter().map(|&index| self.pairs[index][0]);
        let depth = |point: &Point| transform.0[2][0] * f64::from(point[0]) + transform.0[2][1] * f64::from(point[1]);
        let by_depth = |a: &Point, b: &Point| depth(a).total_cmp(&depth(b));
        let is_sound = |point: Point| {
            let ([most, least], FitOptions { max_squeeze, max_scaling, .. }) =
                (transform.stretches(point), self.options);
            most < least * max_squeeze && most < max_scaling && least * max_scaling > 1.0
        };
        let sound = is_sound(points().min_by(by_depth)?) && is_sound(points().max_by(by_depth)?);
        (sound && inliers.len() >= self.sample_size()).then_some(Fit { second_from_first: transform, inliers })
    }

    fn inliers(&self, transform: &Homography, tolerance: f32) -> Vec<usize> {
        let mut near = vec![0; self.pairs.len()];
        dispatch!(level(), simd => mark_near(simd, &self.columns, Gate::new(transform, tolerance), &mut near));
        let mut taken = vec![[false; 2]; self.pairs.len()];
        let mut inliers = Vec::new();
        for index in (0..near.len()).filter(|&index| near[index] != 0) {
            let (first, second) = (self.pixels[0][index] as usize, self.pixels[1][index] as usize);
            if !taken[first][0] && !taken[second][1] {
                (taken[first][0], taken[second][1]) = (true, true);
                inliers.push(index);
            }
        }
        inliers
    }
}

/// Twice the signed area of a triangle.
fn turn([a, b, c]: [Point; 3]) -> f32 {
    (b[0] - a[0]) * (c[1] - a[1]) - (b[1] - a[1]) * (c[0] - a[0])
}

fn first_in_pixel(pairs: &[Pair], side: usize) -> Vec<u32> {
    let pixel = |[x, y]: Point| u64::from((x + 0.5) as i32 as u32) << 32 | u64::from((y + 0.5) as i32 as u32);
    let mut sorted: Vec<(u64, u32)> = pairs.iter().map(|pair| pixel(pair[side])).zip(0..).collect();
    sorted.sort_unstable();
    let mut firsts = vec![0; pairs.len()];
    for same in sorted.chunk_by(|a, b| a.0 == b.0) {
        same.iter().for_each(|&(_, index)| firsts[index as usize] = same[0].1);
    }
    firsts
}

/// The test of whether a transform carries a point near enough to another, without a division.
#[derive(Clone, Copy)]
struct Gate {
    rows: [[f32; 3]; 3],
    tolerance: f32,
}

impl Gate {
    fn new(transform: &Homography, tolerance: f32) -> Self {
        Self { rows: transform.0.map(|row| row.map(|entry| entry as f32)), tolerance }
    }

    #[inline(always)]
    fn passes(&self, (((&x, &y), &u), &v): (((&f32, &f32), &f32), &f32)) -> bool {
        let [a, b, c] = &self.rows;
        let depth = c[0] * x + c[1] * y + c[2];
        let (across, down) = (a[0] * x + a[1] * y + a[2] - u * depth, b[0] * x + b[1] * y + b[2] - v * depth);
        across * across + down * down < (self.tolerance * depth) * (self.tolerance * depth)
    }
}

#[simd]
fn count_near<S: Simd>(_: S, [x, y, u, v]: &[Vec<f32>; 4], gate: Gate) -> usize {
    let mut count = 0;
    for pair in x.iter().zip(y).zip(u).zip(v) {
        count += u32::from(gate.passes(pair));
    }
    count as usize
}

#[simd]
fn mark_near<S: Simd>(_: S, [x, y, u, v]: &[Vec<f32>; 4], gate: Gate, near: &mut [u32]) {
    for (near, pair) in near.iter_mut().zip(x.iter().zip(y).zip(u).zip(v)) {
        *near = u32::from(gate.passes(pair));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const SLANT: Homography = Homography([[1.1, 0.2, 30.0], [-0.1, 0.9, 12.0], [0.0006, -0.0003, 1.0]]);

    /// Pairs of which every fourth follows `truth`, with half a pixel of noise.
    fn mostly_wrong(truth: Homography) -> Vec<Pair> {
        let mut random = fastrand::Rng::with_seed(5);
        let pair = |index: usize| {
            let [from, wrong, noise] = [500.0, 500.0, 1.0].map(|side| [random.f32() * side, random.f32() * side]);
            let [x, y] = truth.apply(from);
            [from, if index.is_multiple_of(4) { [x + noise[0] - 0.5, y + noise[1] - 0.5] } else { wrong }]
        };
        (0..240).map(pair).collect()
    }

    fn assert_recovers(fit: &Fit, truth: Homography) {
        assert_eq!(fit.inliers, (0..240).step_by(4).collect::<Vec<_>>());
        let ([x, y], [u, v]) = (fit.second_from_first.apply([400.0, 100.0]), truth.apply([400.0, 100.0]));
        assert!((x - u).hypot(y - v) < 0.4);
    }

    #[test]
    fn a_transform_is_found_among_wrong_pairs() {
        for (motion, truth) in [(Motion::Homography, SLANT), (Motion::Affine, SLANT.linearised([0.0, 0.0]))] {
            let pairs = mostly_wrong(truth);
            assert_recovers(&Fitter::new(&pairs, FitOptions { motion, ..Default::default() }).search().unwrap(), truth);
        }
    }

    #[test]
    fn a_local_guess_grows_into_the_whole_fit() {
        let pairs = mostly_wrong(SLANT);
        let fit = Fitter::new(&pairs, FitOptions::default()).refine(&SLANT.linearised([250.0, 250.0]));
        assert_recovers(&fit.unwrap(), SLANT);
    }

    #[test]
    fn mirrored_and_collapsed_transforms_are_refused() {
        for truth in [Homography::affine([-1.0, 0.0, 500.0], [0.0, 1.0, 0.0]), Homography::scaling(1.0, 0.01)] {
            let pairs = mostly_wrong(truth);
            let fitter = Fitter::new(&pairs, FitOptions::default());
            assert!(fitter.refine(&truth).is_none());
            assert!(fitter.search().is_none_or(|fit| fit.inliers.len() < 15));
        }
    }

    #[test]
    fn a_point_is_counted_once() {
        let pairs = mostly_wrong(SLANT).repeat(2);
        assert_recovers(&Fitter::new(&pairs, FitOptions::default()).search().unwrap(), SLANT);
        assert!(Fitter::new(&pairs[..3], FitOptions::default()).search().is_none());
    }
}
