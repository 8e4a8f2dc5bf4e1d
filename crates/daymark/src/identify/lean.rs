//! How far a photo leans, by the edges of what it shows.

use crate::Gray;

/// One pixel in this many is looked at, each way.
const STRIDE: usize = 3;

/// Weaker gradients than this, by Scharr's operator on an equalised picture, are texture rather than edges.
const LEAST_EDGE: f32 = 400.0;

/// The edges within this many degrees of a direction count for it.
const SLACK: usize = 3;

/// The clockwise turn, from −45 to 44 degrees, that most edges have from the picture's axes.
///
/// Perspective fans out a building's horizontal edges more than its upright ones, so the peak follows the upright ones.
pub(super) fn lean(picture: &Gray) -> f32 {
    let mut edges = [0.0; 90];
    for y in (2..picture.height()).step_by(STRIDE) {
        let rows = [y - 2, y - 1, y].map(|y| picture.row(y));
        for x in (2..picture.width()).step_by(STRIDE) {
            let [[a, b, c], [d, _, f], [g, h, i]] = rows.map(|row| [row[x - 2], row[x - 1], row[x]].map(f32::from));
            let (across, down) = (3.0 * (c - a + i - g) + 10.0 * (f - d), 3.0 * (g - a + i - c) + 10.0 * (h - b));
            let strength = (across * across + down * down).sqrt();
            if strength > LEAST_EDGE {
                edges[(down.atan2(across).to_degrees() + 225.5) as usize % 90] += strength;
            }
        }
    }
    let share = |step: usize| (SLACK + 1 - step.abs_diff(SLACK)) as f32;
    let around =
        |bin: usize| (0..=2 * SLACK).map(|step| share(step) * edges[(bin + 90 + step - SLACK) % 90]).sum::<f32>();
    (0..90).fold(45, |best, bin| if around(bin) > around(best) { bin } else { best }) as f32 - 45.0
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn stripes_lean_as_they_were_turned() {
        for degrees in [0.0_f32, 12.0, -30.0] {
            let (sin, cos) = degrees.to_radians().sin_cos();
            let stripes =
                Gray::from_fn(90, 90, |x, y| (128.0 + 90.0 * ((x as f32 * cos + y as f32 * sin) / 2.0).sin()) as u8);
            assert_eq!(lean(&stripes), degrees);
        }
        assert_eq!(lean(&Gray::new(1, 1)), 0.0);
    }
}
