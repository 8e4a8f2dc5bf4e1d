//! How much the matches that agree on a pose prove.
//!
//! Their weight is summed so that a crowd in one place counts for little: a row of windows or a logo is not a building.

use super::scene::Scene;
use super::verify::Link;
use crate::Point;

/// The side of the squares in which the weight of matches saturates.
const SQUARE: f32 = 40.0;

/// Matches that deviate less than this across their narrowest direction, in both photos, count for less in proportion.
const FULL_SPREAD: f32 = 15.0;

/// The share of a photo's height, at its top and at its bottom, where watermarks, timestamps and bonnets are.
const MARGIN: f32 = 0.14;

/// Matches from margin to margin raise the evidence of the others by this factor at most.
const MARGIN_BONUS: f32 = 1.5;

/// The weight of the matches that agree with no pose, between unrelated photos. Where there is more, the two are built
/// of the same parts, and so more agree by chance.
const USUAL_STRAY: f32 = 290.0;

/// The evidence of the links `on_plane` and `near_plane`. The first are among the second, and so count twice.
pub(super) fn evidence(links: &[Link], on_plane: &[usize], near_plane: &[usize], central: &[bool]) -> f32 {
    let centre =
        |chosen: &[usize]| coverage(links, &chosen.iter().copied().filter(|&n| central[n]).collect::<Vec<_>>());
    let whole = coverage(links, on_plane) + coverage(links, near_plane);
    let trusted = whole.min(MARGIN_BONUS * (centre(on_plane) + centre(near_plane)));
    let spread = spread(links, on_plane, 0).max(spread(links, on_plane, 1));
    let agreeing: f32 = near_plane.iter().map(|&n| links[n].weight).sum();
    let stray = links.iter().map(|link| link.weight).sum::<f32>() - agreeing;
    trusted * (spread / FULL_SPREAD).min(1.0) / (stray / USUAL_STRAY).max(1.0).powi(2)
}

/// For each link, whether it has an end outside the margins.
pub(super) fn central_links(links: &[Link], scene: &Scene, query: &Scene) -> Vec<bool> {
    let (in_scene_margin, in_query_margin) = (margin_of(scene), margin_of(query));
    links.iter().map(|link| !(in_scene_margin(link.pair[0]) && in_query_margin(link.pair[1]))).collect()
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
