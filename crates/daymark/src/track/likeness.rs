//! How a tracked landmark looked a moment ago, in this camera and this light.
//!
//! It carries a track through a shadow, a blur or a change of background, where the model alone would lose it.
//! It is taken only from frames in which the model recognises the landmark, so it cannot drift by itself.

use daymark_vision::{Homography, Pyramid};
use nalgebra::{Matrix5, Vector5};
use serde::{Deserialize, Serialize};

use crate::model::rectified;

/// Pixels along each side. Few enough that blur and noise hardly matter.
const SIDE: usize = 24;

/// The least correlation with which the landmark is still there. Another thing of its shape reaches about 0.7.
const LEAST_LIKENESS: f32 = 0.8;

/// Steps of alignment, and how strongly turning and stretching are held back, against shifting.
const STEPS: usize = 6;
const STIFFNESS: f32 = 0.02;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Likeness(Vec<u8>);

impl Likeness {
    pub fn new(frame: &Pyramid, pose: &Homography) -> Self {
        Self(rectified(frame, pose, [SIDE; 2]).to_gray().into_vec())
    }

    /// The pose near `expected` at which `frame` looks like this, by inverse compositional alignment.
    pub fn locate(&self, frame: &Pyramid, expected: &Homography) -> Option<Homography> {
        let own = Some(self.standardised()).filter(|own| own.len() == SIDE * SIDE)?;
        let slopes: Vec<_> = inner().map(|(x, y)| (y * SIDE + x, slope(&own, x, y))).collect();
        let normal: Matrix5<f32> = slopes.iter().map(|(_, slope)| slope * slope.transpose()).sum();
        let solver = (normal
            + Matrix5::from_diagonal(&Vector5::new(0.0, 0.0, 1.0, 1.0, 1.0)) * STIFFNESS * normal.trace())
        .cholesky()?;
        let (mut pose, mut best) = (*expected, (LEAST_LIKENESS, None));
        for _ in 0..STEPS {
            let seen = Self::new(frame, &pose).standardised();
            let correlation: f32 = own.iter().zip(&seen).map(|(own, seen)| own * seen).sum();
            if correlation > best.0 {
                best = (correlation, Some(pose));
            }
            let error = |n: usize| seen[n] / correlation.max(0.5) - own[n];
            let [x, y, wider, taller, turn] = solver
                .solve(&slopes.iter().map(|(n, slope)| slope * error(*n)).sum::<Vector5<f32>>())
                .cast::<f64>()
                .into();
            pose = pose * Homography::affine([1.0 + wider, -turn, x], [turn, 1.0 + taller, y]).inverse()?;
        }
        best.1
    }

    /// The pixels, with a mean of 0 and a length of 1.
    fn standardised(&self) -> Vec<f32> {
        let mean = self.0.iter().map(|&value| f32::from(value)).sum::<f32>() / self.0.len() as f32;
        let centred = || self.0.iter().map(|&value| f32::from(value) - mean);
        let length = centred().map(|value| value * value).sum::<f32>().sqrt().max(1.0);
        centred().map(|value| value / length).collect()
    }
}

fn inner() -> impl Iterator<Item = (usize, usize)> {
    (1..SIDE - 1).flat_map(|y| (1..SIDE - 1).map(move |x| (x, y)))
}

/// How a pixel changes as the unit square shifts along x and y, widens, grows taller, and turns.
fn slope(pixels: &[f32], x: usize, y: usize) -> Vector5<f32> {
    let n = y * SIDE + x;
    let [across, down] = [1, SIDE].map(|step| (pixels[n + step] - pixels[n - step]) * SIDE as f32 / 2.0);
    let [x, y] = [x, y].map(|at| (at as f32 + 0.5) / SIDE as f32 - 0.5);
    Vector5::new(across, down, across * x, down * y, down * x - across * y)
}
