//! Three ways to cut a picture into patches, and the patches' boundaries.

mod felzenszwalb;
mod graph;
mod mean_shift;
mod normalized_cuts;

pub use felzenszwalb::felzenszwalb;
pub use mean_shift::mean_shift;
pub use normalized_cuts::NormalizedCuts;

use crate::curves::NEIGHBOURS;
use crate::{Curve, Image, Plane};

/// A picture cut into patches, each of them connected.
#[derive(Clone, Debug, PartialEq)]
pub struct Segmentation {
    /// Each pixel's patch. Patches are numbered from 0, in the reading order of their first pixels.
    pub labels: Plane<u32>,
    /// The number of patches.
    pub count: usize,
}

impl Segmentation {
    /// Each patch's outer boundary, clockwise on the screen.
    pub fn boundaries(&self) -> Vec<Curve> {
        let (mut boundaries, width) = (Vec::with_capacity(self.count), self.labels.width());
        for (at, &label) in self.labels.values().iter().enumerate() {
            if label as usize == boundaries.len() {
                boundaries.push(self.trace((at % width, at / width)));
            }
        }
        boundaries
    }

    /// Moore's tracing, from a patch's first pixel until its first step comes round again.
    fn trace(&self, start: (usize, usize)) -> Curve {
        let step = |(x, y): (usize, usize), heading: usize| {
            (heading + 6..heading + 14).map(|direction| direction % 8).find_map(|direction| {
                let [across, down] = NEIGHBOURS[direction];
                let next = (x.wrapping_add_signed(across), y.wrapping_add_signed(down));
                let inside = next.0 < self.labels.width() && next.1 < self.labels.height();
                (inside && self.labels[next] == self.labels[start]).then_some((next, direction))
            })
        };
        let first = step(start, 0);
        let steps =
            std::iter::successors(first, |&(at, heading)| step(at, heading).filter(|&next| Some(next) != first));
        let mut points: Vec<_> = steps.map(|((x, y), _)| [x as f32, y as f32]).collect();
        if points.is_empty() {
            points.push([start.0 as f32, start.1 as f32]);
        }
        Curve { points, closed: true }
    }
}

/// The picture's L*, u* and v* (CIE 1976, white D65), in which distance follows seen difference.
fn luv(image: &Image) -> [Plane<f32>; 3] {
    const XYZ_FROM_RGB: [[f32; 3]; 3] = [[0.4124, 0.3576, 0.1805], [0.2126, 0.7152, 0.0722], [0.0193, 0.1192, 0.9505]];
    const WHITE: [f32; 2] = [0.19784, 0.46834];
    let linear: [f32; 256] = std::array::from_fn(|level| match level as f32 / 255.0 {
        dark @ ..=0.04045 => dark / 12.92,
        light => ((light + 0.055) / 1.055).powf(2.4),
    });
    let colours = image.map(|pixel| {
        let [x, y, z] = XYZ_FROM_RGB.map(|row| (0..3).map(|n| row[n] * linear[usize::from(pixel[n])]).sum::<f32>());
        let lightness = if y > 0.008856 { 116.0 * y.cbrt() - 16.0 } else { 903.3 * y };
        let sum = (x + 15.0 * y + 3.0 * z).max(1e-9);
        [lightness, 13.0 * lightness * (4.0 * x / sum - WHITE[0]), 13.0 * lightness * (9.0 * y / sum - WHITE[1])]
    });
    [0, 1, 2].map(|channel| colours.map(|colour| colour[channel]))
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Which of four figures a pixel of [`noisy_figures`] belongs to.
    fn figure(x: usize, y: usize) -> usize {
        match (x, y) {
            _ if (x as f32 - 20.0).hypot(y as f32 - 24.0) < 13.0 => 1,
            (42..60, 6..22) => 2,
            (38.., 30..) => 3,
            _ => 0,
        }
    }

    fn noisy_figures() -> Image {
        let colours = [[200, 200, 200], [190, 30, 30], [30, 60, 170], [40, 140, 50]];
        let mut random = fastrand::Rng::with_seed(4);
        Image::from_fn(64, 48, |x, y| {
            let [red, green, blue] = colours[figure(x, y)].map(|level: u8| level + random.u8(..10));
            [red, green, blue, 255]
        })
    }

    fn assert_finds_the_figures(segmentation: &Segmentation) {
        assert_eq!(segmentation.count, 4);
        let labels = [(0, 0), (20, 24), (50, 14), (60, 44)].map(|inside| segmentation.labels[inside]);
        let right = Plane::from_fn(64, 48, |x, y| segmentation.labels[(x, y)] == labels[figure(x, y)]);
        assert!(right.values().iter().filter(|&&right| right).count() > 64 * 48 * 96 / 100);
    }

    #[test]
    fn felzenszwalb_finds_known_figures() {
        assert_finds_the_figures(&felzenszwalb(&noisy_figures(), 0.5, 500.0, 200));
    }

    #[test]
    fn mean_shift_finds_known_figures() {
        assert_finds_the_figures(&mean_shift(&noisy_figures(), 7, 14.0, 50));
    }

    #[test]
    fn normalized_cuts_find_known_figures() {
        assert_finds_the_figures(&NormalizedCuts::new(&noisy_figures()).cut(4));
    }

    #[test]
    fn one_pixel_is_one_patch() {
        let image = Image::new(1, 1);
        let cuts = NormalizedCuts::new(&image);
        for segmentation in [felzenszwalb(&image, 0.5, 250.0, 50), mean_shift(&image, 5, 7.0, 9), cuts.cut(5)] {
            assert_eq!(segmentation.boundaries(), [Curve { points: vec![[0.0, 0.0]], closed: true }]);
        }
    }

    #[test]
    fn boundaries_go_once_round_each_patch() {
        let labels = Plane::from_fn(9, 8, |x, y| u32::from((2..7).contains(&x) && (3..6).contains(&y)));
        let boundaries = Segmentation { labels, count: 2 }.boundaries();
        let areas: Vec<_> = boundaries.iter().map(|curve| crate::Polygon(curve.points.clone()).signed_area()).collect();
        assert_eq!((areas, boundaries[1].points.len()), (vec![56.0, 8.0], 12));
    }

    #[test]
    fn red_has_its_published_luv() {
        let found = luv(&Image::from_vec(1, 1, vec![[255, 0, 0, 255]])).map(|plane| plane[(0, 0)]);
        assert!(
            found.iter().zip([53.24, 175.01, 37.76]).all(|(found, known)| (found - known).abs() < 0.1),
            "{found:?}"
        );
    }
}
