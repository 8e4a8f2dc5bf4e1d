//! Transforms fitted to pairs of points: by least squares, and robustly when many of the pairs are wrong.

mod least_squares;
mod ransac;

pub use least_squares::{fit_affine, fit_homography};
pub use ransac::{Fit, FitOptions, Fitter, Motion};

use crate::{Homography, Point};

/// A point in one picture, and where it is thought to be in another.
pub type Pair = [Point; 2];

/// The homography that most of `pairs` agree with, and for each pair whether it lies within `tolerance` pixels of it.
///
/// This is OpenCV's `findHomography` with RANSAC. A [`Fitter`] does the work, and so nothing mirrored is fitted.
pub fn find_homography(pairs: &[Pair], tolerance: f32, max_trials: usize) -> Option<(Homography, Vec<bool>)> {
    let fit = Fitter::new(pairs, FitOptions { tolerance, max_trials, ..FitOptions::default() }).search()?;
    let is_inlier = |&[first, second]: &Pair| {
        let [x, y] = fit.second_from_first.apply(first);
        (x - second[0]).hypot(y - second[1]) <= tolerance
    };
    Some((fit.second_from_first.normalised(), pairs.iter().map(is_inlier).collect()))
}
