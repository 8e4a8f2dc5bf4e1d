//! Transforms fitted to pairs of points: by least squares, and robustly when many of the pairs are wrong.

mod least_squares;
mod ransac;

pub use least_squares::{fit_affine, fit_homography};
pub use ransac::{Fit, FitOptions, Fitter, Motion};

use crate::Point;

/// A point in one picture, and where it is thought to be in another.
pub type Pair = [Point; 2];
