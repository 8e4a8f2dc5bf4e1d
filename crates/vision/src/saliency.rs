//! Hou and Zhang's spectral-residual saliency (2007).
//!
//! The log amplitude spectra of natural pictures are smooth. What remains of one after its 3×3 mean is taken away,
//! put back with the original phases, is strong where the picture holds something unexpected.

use std::f32::consts::TAU;

use nalgebra::Complex;

use crate::blur::blurred;
use crate::{Gray, Homography, Image, Plane, Pyramid};

/// The side of the square that the picture is shrunk to.
const SIDE: usize = 64;
/// The smoothing of the map, in its own pixels.
const SIGMA: f32 = 2.5;

type Spectrum = Plane<Complex<f32>>;

/// How much each part of a picture stands out.
pub struct Saliency {
    map: Plane<f32>,
    size: [usize; 2],
}

impl Saliency {
    /// Measures the picture.
    pub fn new(pyramid: &Pyramid) -> Self {
        let size = [pyramid.image().width(), pyramid.image().height()];
        let [across, down] = size.map(|side| side as f64 / SIDE as f64);
        let mut small = Image::new(SIDE, SIDE);
        pyramid.warp(&Homography::resizing(across, down), &mut small);
        let spectrum = fourier(&small.to_gray().map(|level| Complex::from(f32::from(level))));
        // The forward transform of the conjugate has the magnitudes of the inverse transform.
        let energy = fourier(&residual(&spectrum).map(|wave| wave.conj())).map(|value| value.norm_sqr());
        let smooth = blurred(&energy, SIGMA);
        let mean = (smooth.values().iter().sum::<f32>() / (SIDE * SIDE) as f32).max(f32::MIN_POSITIVE);
        Self { map: smooth.map(|energy| energy / mean), size }
    }

    /// For each pixel of the picture, `shade` of its saliency, which is a multiple of the picture's mean.
    pub fn shaded(&self, shade: impl FnMut(f32) -> u8) -> Gray {
        let ([width, height], shades) = (self.size, self.map.map(shade));
        let columns: Vec<_> = (0..width).map(|x| x * SIDE / width).collect();
        Gray::from_fn(width, height, |x, y| shades[(columns[x], y * SIDE / height)])
    }

    /// 1 for each pixel whose saliency is at least `least` times the mean, and 0 for the rest.
    pub fn mask(&self, least: f32) -> Gray {
        self.shaded(|saliency| u8::from(saliency >= least))
    }
}

/// Divides each wave by the geometric mean of the amplitudes around it.
fn residual(spectrum: &Spectrum) -> Spectrum {
    let logs = spectrum.map(|wave| (wave.norm_sqr() + 1.0).ln() / 2.0);
    Plane::from_fn(SIDE, SIDE, |x, y| {
        let around = (0..9).map(|n| logs[((x + SIDE - 1 + n % 3) % SIDE, (y + SIDE - 1 + n / 3) % SIDE)]);
        spectrum[(x, y)] * (-around.sum::<f32>() / 9.0).exp()
    })
}

fn fourier(values: &Spectrum) -> Spectrum {
    transform_rows_into_columns(&transform_rows_into_columns(values))
}

/// Cooley and Tukey's transform of every row at once, transposed.
fn transform_rows_into_columns(values: &Spectrum) -> Spectrum {
    let mut waves = Plane::from_fn(SIDE, SIDE, |x, y| values[(y.reverse_bits() >> (usize::BITS - SIDE.ilog2()), x)]);
    for half in (0..SIDE.ilog2()).map(|stage| 1 << stage) {
        for block in waves.values_mut().chunks_exact_mut(2 * half * SIDE) {
            let (even, odd) = block.split_at_mut(half * SIDE);
            for (n, (even, odd)) in even.chunks_exact_mut(SIDE).zip(odd.chunks_exact_mut(SIDE)).enumerate() {
                let turn = Complex::cis(-TAU * n as f32 / (2 * half) as f32);
                for (even, odd) in even.iter_mut().zip(odd) {
                    (*even, *odd) = (*even + *odd * turn, *even - *odd * turn);
                }
            }
        }
    }
    waves
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_plane_wave_has_one_frequency() {
        let wave = Plane::from_fn(SIDE, SIDE, |x, y| Complex::cis(TAU * (3 * x + 7 * y) as f32 / SIDE as f32));
        let amplitudes = fourier(&wave).map(|wave| (wave.norm() / 4096.0 * 100.0).round());
        assert_eq!(amplitudes, Plane::from_fn(SIDE, SIDE, |x, y| if (x, y) == (3, 7) { 100.0 } else { 0.0 }));
    }

    #[test]
    fn a_lone_figure_stands_out_from_a_pattern() {
        let image = Image::from_fn(256, 192, |x, y| match (x, y) {
            (180..196, 50..66) => [250; 4],
            _ => [60 + 60 * (x / 16 % 2) as u8; 4],
        });
        let saliency = Saliency::new(&Pyramid::new(&image));
        assert!(saliency.mask(3.0)[(188, 58)] == 1 && saliency.mask(1.0)[(60, 140)] == 0);
    }
}
