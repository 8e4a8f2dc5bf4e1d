//! How far a landmark's marks reach into the corners of its region.
//!
//! A round logo is learned from a square box. Turned, that square's bounds are up to twice the logo's area, while the
//! bounds of the square with its empty corners cut off stay tight.

use daymark_vision::{Homography, Polygon, Pyramid};

use super::colour::rectified;
use super::cutout::Cutout;
use super::proposal::CORNERS;
use super::rating::steps;

/// Pixels along each side that edges are measured at.
const SIDE: usize = 48;

/// A corner is cut off as far as it holds this share of the edges' energy.
const NEGLIGIBLE: f32 = 0.003;

/// The unit square, less the corners in which the landmark has no edges.
pub(super) fn extent(cutout: &Cutout, pixels: &Pyramid) -> Polygon {
    // One more pixel all round gives the outermost ones their steps.
    let widened = (SIDE + 2) as f64 / SIDE as f64;
    let pose = cutout.image_from_unit * Homography::scaling(widened, widened);
    let [across, down] = steps(&rectified(pixels, &pose, [SIDE + 2; 2]));
    let energy = |x: usize, y: usize| f32::from(across[(x, y)]).powi(2) + f32::from(down[(x, y)]).powi(2);
    let whole: f32 = (0..SIDE * SIDE).map(|n| energy(n % SIDE, n / SIDE)).sum();
    let cut_corner = |[x, y]: [f32; 2]| {
        let inwards = |corner: f32, steps: usize| if corner < 0.0 { steps } else { SIDE - 1 - steps };
        let mut passed = 0.0;
        let empty_diagonals = (0..SIDE / 2).take_while(|&depth| {
            passed += (0..=depth).map(|n| energy(inwards(x, n), inwards(y, depth - n))).sum::<f32>();
            passed < NEGLIGIBLE * whole
        });
        let kept = 1.0 - 2.0 * empty_diagonals.count() as f32 / SIDE as f32;
        if x == y { [[x, y * kept], [x * kept, y]] } else { [[x * kept, y], [x, y * kept]] }
    };
    Polygon(CORNERS.into_iter().flat_map(cut_corner).collect())
}
