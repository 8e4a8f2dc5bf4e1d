//! Whether the matches between two photos agree on one pose.
//!
//! Features are upright, so one match gives a shift and a scale. The matches that most of their neighbours agree with
//! seed an affine fit, which grows into a homography.

use daymark_vision::{FitOptions, Fitter, Motion, Pair};

use super::evidence::{central_links, evidence};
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
    let central = central_links(links, scene, query);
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
    Verification::new(pose.evidence, &pose.query_from_scene, pose.inliers.iter().map(|&n| links[n].pair), scene, query)
}

impl Verification {
    /// Carries a pose and its inliers from the two scenes' pixels to their photos'.
    pub(super) fn new(
        evidence: f32,
        query_from_scene: &Homography,
        inliers: impl Iterator<Item = Pair>,
        scene: &Scene,
        query: &Scene,
    ) -> Option<Self> {
        let photo_from_view = query.photo_from_scene * *query_from_scene * scene.photo_from_scene.inverse()?;
        let in_photos = |[from, to]: Pair| [scene.photo_from_scene.apply(from), query.photo_from_scene.apply(to)];
        let inliers: Vec<Pair> = inliers.map(in_photos).collect();
        let outline = seen_within(&scene.outline, &photo_from_view, inliers.first()?[0], &query.outline.bounds());
        Some(Self { evidence, photo_from_view: photo_from_view.normalised(), outline, inliers })
    }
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
    let evidence = evidence(links, &inliers, &near, central);
    (inliers.len() >= 3).then_some(Pose { query_from_scene, inliers, evidence })
}
