//! Comaniciu and Meer's mean-shift segmentation (2002), with flat kernels, in L*u*v*.
//!
//! Each pixel moves to the mean of the pixels near it in both position and colour, until it rests at a mode.
//! Neighbours with near modes form a patch. The sums are whole numbers, and so the same on every CPU.

use fearless_simd::{Simd, dispatch};
use fearless_simd_macros::simd;

use super::graph::{Patches, sorted_links};
use super::{Segmentation, luv};
use crate::simd::level;
use crate::{Image, Plane};

/// Colours are whole numbers of this many to a unit.
const STEPS: f32 = 8.0;
/// A window's rows are read in runs of this many pixels.
const RUN: usize = 16;
/// The colour beyond the picture, which is near no real one.
const OUTSIDE: i32 = 10_000;
/// Most pixels rest after three or four moves; a few circle for ever.
const MOST_MOVES: usize = 10;

/// Segments `image` with a window of `spatial_band` pixels and `colour_band` units of L*u*v* in radius. No patch
/// has fewer than `least_pixels`.
pub fn mean_shift(image: &Image, spatial_band: usize, colour_band: f32, least_pixels: usize) -> Segmentation {
    let window = Window::new(image, spatial_band, colour_band);
    let modes = Plane::from_fn(image.width(), image.height(), |x, y| dispatch!(level(), s => climb(s, &window, x, y)));
    let links = sorted_links(&[0, 1, 2].map(|channel| modes.map(|mode| mode[channel] as f32 / STEPS)));
    let mut patches = Patches::new(image.values().len());
    patches.merge_where(&links, |link| link.weight < colour_band / 2.0);
    patches.absorb_small(&links, least_pixels);
    patches.into_segmentation(image.width(), image.height())
}

struct Window {
    /// The colours, with a border of `radius` above and to the left, and room for whole runs to the right.
    colours: [Plane<i32>; 3],
    radius: usize,
    /// The runs that cover the disc: each one's column and row from the window's corner, and its length.
    runs: Vec<(usize, usize, i32)>,
    squared_band: i32,
}

impl Window {
    fn new(image: &Image, radius: usize, colour_band: f32) -> Self {
        let (width, height) = (image.width(), image.height());
        let colours = luv(image).map(|plane| {
            Plane::from_fn(width + 2 * radius + RUN, height + 2 * radius, |x, y| {
                let (x, y) = (x.wrapping_sub(radius), y.wrapping_sub(radius));
                if x < width && y < height { (plane[(x, y)] * STEPS).round() as i32 } else { OUTSIDE }
            })
        });
        let runs = (0..=2 * radius).flat_map(|row| {
            let reach = (radius.pow(2) - row.abs_diff(radius).pow(2)).isqrt();
            (radius - reach..=radius + reach).step_by(RUN).map(move |x| (x, row, (radius + reach + 1 - x) as i32))
        });
        Self { colours, radius, runs: runs.collect(), squared_band: (colour_band * STEPS).powi(2) as i32 }
    }
}

/// The colour of the mode that the pixel at `(x, y)` moves to.
#[simd]
fn climb<S: Simd>(_: S, window: &Window, x: usize, y: usize) -> [i32; 3] {
    let (mut x, mut y) = (x, y);
    let mut colour = window.colours.each_ref().map(|plane| plane[(x + window.radius, y + window.radius)]);
    for _ in 0..MOST_MOVES {
        let mut sums = [[0_i32; RUN]; 6];
        for &(column, row, length) in &window.runs {
            let run = |channel: usize| &window.colours[channel].row(y + row)[x + column..][..RUN];
            let (l, u, v) = (run(0), run(1), run(2));
            for n in 0..RUN {
                let distance = (l[n] - colour[0]).pow(2) + (u[n] - colour[1]).pow(2) + (v[n] - colour[2]).pow(2);
                let near = -i32::from((distance <= window.squared_band) & ((n as i32) < length));
                for (sum, value) in sums.iter_mut().zip([1, (column + n) as i32, row as i32, l[n], u[n], v[n]]) {
                    sum[n] += near & value;
                }
            }
        }
        let [count, totals @ ..] = sums.map(|lanes| lanes.iter().sum::<i32>());
        if count == 0 {
            break;
        }
        let [column, row, mean @ ..] = totals.map(|total| (total as f32 / count as f32).round() as i32);
        let next = (x + column as usize - window.radius, y + row as usize - window.radius);
        let rests = next == (x, y) && (0..3).all(|channel| mean[channel].abs_diff(colour[channel]) <= 1);
        ((x, y), colour) = (next, mean);
        if rests {
            break;
        }
    }
    colour
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn halves_merge_once_the_colour_band_spans_their_difference() {
        // Greys 100 and 125 have L* 42.4 and 52.4.
        let halves = Image::from_fn(40, 20, |x, _| [if x < 20 { 100 } else { 125 }; 4]);
        assert_eq!([7.0, 14.0].map(|band| mean_shift(&halves, 9, band, 1).count), [2, 1]);
    }
}
