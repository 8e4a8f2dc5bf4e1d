//! The part of a view's outline that a photo shows.

use crate::{Homography, Point, Polygon, Rect};

/// Where `photo_from_view` carries `outline`, cut to `frame`.
///
/// A slanted facade's far corners may pass the horizon, so the cutting is done before dividing by depth. `seen` is a
/// point of the view that is known to lie in front of the camera.
pub(super) fn seen_within(outline: &Polygon, photo_from_view: &Homography, seen: Point, frame: &Rect) -> Polygon {
    let lift = |[x, y]: Point| photo_from_view.0.map(|row| row[0] * f64::from(x) + row[1] * f64::from(y) + row[2]);
    let sign = lift(seen)[2].signum();
    let mut corners: Vec<[f64; 3]> = outline.0.iter().map(|&corner| lift(corner).map(|part| part * sign)).collect();
    let [left, top, width, height] = <[f32; 4]>::from(*frame).map(f64::from);
    for side in [[1.0, 0.0, -left], [0.0, 1.0, -top], [-1.0, 0.0, left + width], [0.0, -1.0, top + height]] {
        corners = cut(&corners, side);
    }
    Polygon(corners.into_iter().map(|[u, v, depth]| [(u / depth) as f32, (v / depth) as f32]).collect())
}

/// The part of a polygon where its product with `side` is positive (Sutherland and Hodgman 1974).
fn cut(corners: &[[f64; 3]], side: [f64; 3]) -> Vec<[f64; 3]> {
    let inside = |corner: &[f64; 3]| corner.iter().zip(side).map(|(a, b)| a * b).sum::<f64>();
    let mut kept = Vec::new();
    for (from, to) in corners.iter().zip(corners.iter().cycle().skip(1)) {
        let (before, after) = (inside(from), inside(to));
        kept.extend((before > 0.0).then_some(*from));
        if (before > 0.0) != (after > 0.0) {
            kept.push(std::array::from_fn(|n| from[n] + (to[n] - from[n]) * before / (before - after)));
        }
    }
    kept
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_outline_is_cut_to_the_frame_even_past_the_horizon() {
        let (outline, frame) = (Rect::new(0.0, 0.0, 100.0, 50.0).outline(), Rect::new(0.0, 0.0, 80.0, 80.0));
        let shifted = seen_within(&outline, &Homography::translation(30.0, 10.0), [1.0, 1.0], &frame);
        assert_eq!(shifted.bounds(), Rect::new(30.0, 10.0, 50.0, 50.0));
        let steep = Homography([[-1.0, 0.0, 0.0], [0.0, -1.0, 0.0], [0.02, 0.0, -1.0]]);
        assert!(seen_within(&outline, &steep, [1.0, 1.0], &frame).bounds().overlap(&frame) > 0.999);
    }
}
