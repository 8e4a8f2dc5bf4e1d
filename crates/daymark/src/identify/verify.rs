//! Whether the matches between two photos agree on one pose.
//!
//! Features are upright, so one match gives a shift and a scale. The matches that most of their neighbours agree with
//! seed an affine fit, which grows into a homography. The evidence for it is the weight of its matches, summed so that
//! a crowd in one place counts for little: a row of windows or a logo is not a building.

use daymark_vision::{FitOptions, Fitter, Motion, Pair};

use super::outline::seen_within;
use super::scene::Scene;
use crate::{Homography, Point, Polygon};

/// The most distinct matches that are tried as seeds.
const SEEDS: usize = 100;

/// The seeds that are grown into poses.
const POSES: usize = 3;

/// Matches are a seed's neighbours within this many pixels. Every length here is in a scene's pixels.
const NEIGHBOURHOOD: f32 = 250.0;

/// A neighbour may miss where the seed puts it by this many pixels, and this share of its distance, for slant.
const SEED_SLACK: (f32, f32) = (8.0, 0.2);

/// Two scales agree within this factor.
const SCALE_SLACK: f32 = 1.35;

/// While a pose grows, it takes matches whose scale is within this factor of its seed's, for perspective.
const GROWING_SCALE_SLACK: f32 = 2.0;

/// The tangent of half the turn that a pose may make. Upright features do not match beyond it.
const MAX_TURN: f64 = 0.7;

/// A match within this distance of the pose lies on its plane.
const ON_PLANE: f32 = 6.0;

/// One within this distance lies before or behind it, as balconies and wings do, and counts half.
const NEAR_PLANE: f32 = 18.0;

/// The side of the squares in which the weight of matches saturates.
const SQUARE: f32 = 40.0;

/// Matches that deviate less than this across their narrowest direction, in both photos, count for less in proportion.
const FULL_SPREAD: f32 = 15.0;

/// The share of a photo's height, at its top and at its bottom, where watermarks, timestamps and bonnets are.
const MARGIN: f32 = 0.14;

/// Matches from margin to margin raise the evidence of the others by this factor at most.
const MARGIN_BONUS: f32 = 1.5;

const FIT: FitOptions =
    FitOptions { motion: Motion::Affine, tolerance: ON_PLANE, max_trials: 20, max_squeeze: 3.0, max_scaling: 12.0 };

/// How well a photo shows a scene.
#[derive(Clone, Debug, PartialEq)]
pub struct Verification {
    /// The weight of the matches that agree. Chance gives up to about 12, and a clear view over 30.
    pub evidence: f32,
    /// From the scene's whole photo to the query's.
    pub photo_from_view: Homography,
    /// The scene's region, as far as it lies in the query's photo.
    pub outline: Polygon,
    /// The matches that lie on the plane: a point in the scene's photo, and one in the query's.
    pub inliers: Vec<[Point; 2]>,
}

/// A match from a feature of the scene to one of the query.
#[derive(Clone, Copy)]
pub(super) struct Link {
    pub pair: Pair,
    /// How much larger the feature is in the query.
    pub scale: f32,
    pub weight: f32,
}

struct Pose {
    query_from_scene: Homography,
    inliers: Vec<usize>,
    evidence: f32,
}

/// The best pose that `links`, most distinct first, agree on.
pub(super) fn verify(links: &[Link], scene: &Scene, query: &Scene) -> Option<Verification> {
    let (mut explained, mut poses) = (vec![false; links.len()], Vec::new());
    let (in_scene_margin, in_query_margin) = (margin_of(scene), margin_of(query));
    let central: Vec<bool> =
        links.iter().map(|link| !(in_scene_margin(link.pair[0]) && in_query_margin(link.pair[1]))).collect();
    let mut seeds: Vec<(f32, usize)> = supports(links, SEEDS).zip(0..).collect();
    seeds.sort_by(|a, b| b.0.total_cmp(&a.0));
    let mut seeds = seeds.into_iter().map(|(_, seed)| seed);
    for _ in 0..POSES {
        let Some(seed) = seeds.find(|&seed| !explained[seed]) else { break };
        let neighbours: Vec<usize> = (0..links.len()).filter(|&n| links[seed].agrees_with(&links[n])).collect();
        let pose = grow(links, &links[seed], &neighbours, &central);
        neighbours.iter().chain(pose.iter().flat_map(|pose| &pose.inliers)).for_each(|&n| explained[n] = true);
        poses.extend(pose);
    }
    let pose = poses.into_iter().max_by(|a, b| a.evidence.total_cmp(&b.evidence))?;
    let photo_from_view = query.photo_from_scene * pose.query_from_scene * scene.photo_from_scene.inverse()?;
    let in_photos = |[from, to]: Pair| [scene.photo_from_scene.apply(from), query.photo_from_scene.apply(to)];
    let inliers: Vec<Pair> = pose.inliers.iter().map(|&n| in_photos(links[n].pair)).collect();
    let outline = seen_within(&scene.outline, &photo_from_view, inliers[0][0], &query.outline.bounds());
    Some(Verification { evidence: pose.evidence, photo_from_view: photo_from_view.normalised(), outline, inliers })
}

impl Link {
    /// Whether `other` is nearby, and where this match's shift and scale put it.
    #[inline(always)]
    fn agrees_with(&self, other: &Self) -> bool {
        let ([[x, y], [u, v]], [[other_x, other_y], [other_u, other_v]]) = (self.pair, other.pair);
        let (across, down) = ((other_x - x) * self.scale, (other_y - y) * self.scale);
        let (reach, miss) =
            (across * across + down * down, (other_u - u - across).powi(2) + (other_v - v - down).powi(2));
        (reach < NEIGHBOURHOOD.powi(2))
            & (miss < SEED_SLACK.0.powi(2) + SEED_SLACK.1.powi(2) * reach)
            & is_near(other.scale, self.scale, SCALE_SLACK)
    }

    /// How far this match is from `pose`, unless their scales or directions disagree.
    fn miss(&self, pose: &Homography) -> Option<f32> {
        let ([x, y], [u, v]) = (pose.apply(self.pair[0]), self.pair[1]);
        let miss = Some(((x - u).powi(2) + (y - v).powi(2)).sqrt()).filter(|&miss| miss < NEAR_PLANE)?;
        let [[a, b, _], [c, d, _], _] = pose.linearised(self.pair[0]).0;
        let scale = (a * d - b * c).sqrt() as f32;
        (is_near(self.scale, scale, SCALE_SLACK) && (c - b).abs() < MAX_TURN * (a + d)).then_some(miss)
    }
}

#[inline(always)]
fn is_near(a: f32, b: f32, factor: f32) -> bool {
    (a < b * factor) & (b < a * factor)
}

/// For each of the first `seeds` links, the weight of the neighbours that agree with it.
pub(super) fn supports(links: &[Link], seeds: usize) -> impl Iterator<Item = f32> {
    // Whole numbers can be summed in any order, and so in vectors.
    let weights: Vec<u32> = links.iter().map(|link| (65_536.0 * link.weight) as u32).collect();
    links.iter().take(seeds).map(move |seed| {
        let agreeing =
            links.iter().zip(&weights).map(|(link, &weight)| if seed.agrees_with(link) { weight } else { 0 });
        agreeing.sum::<u32>() as f32 / 65_536.0
    })
}

fn grow(links: &[Link], seed: &Link, neighbours: &[usize], central: &[bool]) -> Option<Pose> {
    let pairs = |chosen: &[usize]| chosen.iter().map(|&n| links[n].pair).collect::<Vec<_>>();
    let local = Fitter::new(&pairs(neighbours), FIT).search()?.second_from_first;
    let alike: Vec<usize> =
        (0..links.len()).filter(|&n| is_near(links[n].scale, seed.scale, GROWING_SCALE_SLACK)).collect();
    let fit = Fitter::new(&pairs(&alike), FitOptions { motion: Motion::Homography, ..FIT }).refine(&local)?;
    let query_from_scene = fit.second_from_first;
    let agrees = |&n: &usize| links[n].miss(&query_from_scene).is_some();
    let inliers: Vec<usize> = fit.inliers.iter().map(|&n| alike[n]).filter(agrees).collect();
    let near: Vec<usize> = (0..links.len()).filter(agrees).collect();
    let spread = spread(links, &inliers, 0).max(spread(links, &inliers, 1));
    let whole = coverage(links, &inliers) + coverage(links, &near);
    let centre =
        |chosen: &[usize]| coverage(links, &chosen.iter().copied().filter(|&n| central[n]).collect::<Vec<_>>());
    let evidence = whole.min(MARGIN_BONUS * (centre(&inliers) + centre(&near))) * (spread / FULL_SPREAD).min(1.0);
    (inliers.len() >= 3).then_some(Pose { query_from_scene, inliers, evidence })
}

/// The test of whether a point of `scene` lies in its top or bottom margin.
fn margin_of(scene: &Scene) -> impl Fn(Point) -> bool {
    let (bounds, photo_from_scene) = (scene.outline.bounds(), scene.photo_from_scene);
    move |point| (photo_from_scene.apply(point)[1] - bounds.centre()[1]).abs() > (0.5 - MARGIN) * bounds.height
}

fn square(point: Point) -> [i32; 2] {
    point.map(|at| (at / SQUARE + 1024.0) as i32)
}

/// The weight of the chosen links, with diminishing returns in each square, in the photo where that is less.
fn coverage(links: &[Link], chosen: &[usize]) -> f32 {
    let [first, second] = [0, 1].map(|side| {
        let mut placed: Vec<_> = chosen.iter().map(|&n| (square(links[n].pair[side]), n)).collect();
        placed.sort_unstable();
        let weight = |together: &[(_, usize)]| together.iter().map(|&(_, n)| links[n].weight).sum::<f32>();
        placed.chunk_by(|a, b| a.0 == b.0).map(|together| weight(together).ln_1p()).sum::<f32>()
    });
    first.min(second)
}

/// The standard deviation of the chosen links' points in one photo, across the direction in which it is least.
fn spread(links: &[Link], chosen: &[usize], side: usize) -> f32 {
    let mean = |of: &dyn Fn(Point) -> f32| {
        chosen.iter().map(|&n| of(links[n].pair[side])).sum::<f32>() / chosen.len().max(1) as f32
    };
    let (u, v) = (mean(&|[x, _]| x), mean(&|[_, y]| y));
    let (xx, yy) = (mean(&|[x, _]| (x - u).powi(2)), mean(&|[_, y]| (y - v).powi(2)));
    let xy = mean(&|[x, y]| (x - u) * (y - v));
    ((xx + yy) / 2.0 - ((xx - yy) / 2.0).hypot(xy)).max(0.0).sqrt()
}

/// Of the squares that hold any of a scene's features, the share that hold one of `features`.
pub(super) fn occupied_share(scene: &Scene, features: &[usize]) -> f32 {
    let occupied = |features: &mut dyn Iterator<Item = usize>| {
        // Squares 64 apart share a bit, which only a very long panorama has.
        let mut rows = [0_u64; 64];
        features.map(|n| square(scene.spots[n].point)).for_each(|[x, y]| rows[y as usize % 64] |= 1 << (x % 64));
        rows.iter().map(|row| row.count_ones()).sum::<u32>() as f32
    };
    occupied(&mut features.iter().copied()) / occupied(&mut (0..scene.spots.len()))
}
