//! Gaussian smoothing of real-valued planes.

use fearless_simd::{Simd, dispatch};
use fearless_simd_macros::simd;

use crate::Plane;
use crate::simd::level;

/// The kernel ends this many sigmas from its centre.
const REACH: f32 = 3.0;

/// `plane` smoothed by a Gaussian of `sigma` pixels, with its border repeated.
pub fn blurred(plane: &Plane<f32>, sigma: f32) -> Plane<f32> {
    let radius = (REACH * sigma).round() as i32;
    let bell = (-radius..=radius).map(|offset| (-0.5 * (offset as f32 / sigma.max(0.01)).powi(2)).exp());
    let total: f32 = bell.clone().sum();
    let kernel: Vec<_> = bell.map(|weight| weight / total).collect();
    let mut smooth = Plane::new(plane.width(), plane.height());
    if !plane.values().is_empty() {
        dispatch!(level(), simd => convolve(simd, plane, &kernel, &mut smooth));
    }
    smooth
}

#[simd]
fn convolve<S: Simd>(_: S, plane: &Plane<f32>, kernel: &[f32], smooth: &mut Plane<f32>) {
    let (width, radius) = (plane.width(), kernel.len() / 2);
    let mut padded = vec![0.0; width + 2 * radius];
    for y in 0..plane.height() {
        padded.fill(0.0);
        for (n, &weight) in kernel.iter().enumerate() {
            add_scaled(
                &mut padded[radius..],
                plane.row((y + n).saturating_sub(radius).min(plane.height() - 1)),
                weight,
            );
        }
        let (first, last) = (padded[radius], padded[radius + width - 1]);
        padded[..radius].fill(first);
        padded[radius + width..].fill(last);
        for (n, &weight) in kernel.iter().enumerate() {
            add_scaled(smooth.row_mut(y), &padded[n..], weight);
        }
    }
}

#[inline(always)]
fn add_scaled(sums: &mut [f32], values: &[f32], weight: f32) {
    for (sum, value) in sums.iter_mut().zip(values) {
        *sum += weight * value;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_point_becomes_the_normal_density() {
        let smooth = blurred(&Plane::from_fn(21, 17, |x, y| f32::from((x, y) == (10, 8))), 2.0);
        for (x, y) in [(10, 8), (12, 8), (7, 12)] {
            let squared = (x as f32 - 10.0).powi(2) + (y as f32 - 8.0).powi(2);
            assert!((smooth[(x, y)] - (-squared / 8.0).exp() / (8.0 * std::f32::consts::PI)).abs() < 2e-4);
        }
    }
}
