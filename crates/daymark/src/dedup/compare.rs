//! How one picture lies on another, if it is a copy. An edit only scales, shifts and mirrors.

use daymark_vision::{FitOptions, Fitter, Homography, Motion, Pair};

use super::pixels::{Moments, are_same};
use super::signature::{Signature, Spot};

/// Codes that differ in at most this many bits are taken for a match.
const MOST_BITS_APART: u32 = 14;
/// How far a matched patch may be from where the placement puts it, in the thumbnail's pixels.
const TOLERANCE: f32 = 1.0;
const GUESSES: usize = 8;

/// The transform from `copy`'s thumbnail to `known`'s, if they are copies.
pub(super) fn placement(copy: &Signature, known: &Signature) -> Option<Homography> {
    let is_right = |known_from_copy: &Homography| are_same(copy, known, known_from_copy);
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
    let by_way: [(Vec<u64>, Vec<&Spot>); 2] = [false, true]
        .map(|flipped| known.spots[1..].iter().filter(|it| it.flipped == flipped).map(|it| (it.code, it)).unzip());
    let nearest = |spot: &Spot| {
        let (codes, others) = &by_way[usize::from(spot.flipped != mirrored)];
        // The least of bare distances vectorises, and most patches have no match whose place must then be found.
        let distances = codes.iter().map(|code| (code ^ spot.code).count_ones());
        let least = distances.clone().min().filter(|&least| least <= MOST_BITS_APART)?;
        distances.zip(others).find(|&(distance, _)| distance == least).map(|(_, other)| (least, *spot, **other))
    };
    let mut matches: Vec<_> = copy.spots[1..].iter().filter_map(nearest).collect();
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
