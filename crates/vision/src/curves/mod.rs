//! Curves in a picture, and their description by shape context.

mod canny;
mod shape_context;

pub use canny::Edges;
pub use shape_context::{Shape, ShapeContext};

use crate::Point;

/// The steps to a pixel's eight neighbours, clockwise on the screen from the right. Odd ones are diagonal.
pub(crate) const NEIGHBOURS: [[isize; 2]; 8] = [[1, 0], [1, 1], [0, 1], [-1, 1], [-1, 0], [-1, -1], [0, -1], [1, -1]];

/// A run of neighbouring pixels: an edge chain, an edge loop or a patch's boundary.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Curve {
    /// The pixels, in order along it.
    pub points: Vec<Point>,
    /// Whether it returns to its start.
    pub closed: bool,
}

impl Curve {
    /// The direction of travel at its `n`th point, measured over a few pixels. It is not of unit length.
    fn tangent(&self, n: usize) -> Point {
        const REACH: usize = 2;
        let count = self.points.len();
        let (before, after) = match self.closed {
            true => ((n + REACH * count - REACH) % count, (n + REACH) % count),
            false => (n.saturating_sub(REACH), (n + REACH).min(count - 1)),
        };
        [0, 1].map(|axis| self.points[after][axis] - self.points[before][axis])
    }
}
