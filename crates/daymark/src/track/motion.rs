//! Where a landmark is heading, and an outline for it that does not tremble.

use daymark_vision::{Homography, Pair, Point, fit_homography};
use serde::{Deserialize, Serialize};

use crate::model::{CORNERS, distance_squared, size};

/// The share of each new measurement in the velocity. More follows a shaking camera, and amplifies noise.
const VELOCITY_GAIN: f32 = 0.5;

/// A landmark is expected to go on as it went for this many seconds.
const HORIZON_S: f32 = 0.25;

/// The share of a tiny change that the outline follows, in its position and in its shape. The share rises to
/// all of it as the change reaches the third constant's share of the landmark's size, so real motion does not lag.
const POSITION_GAIN: f32 = 0.4;
const SHAPE_GAIN: f32 = 0.15;
const REAL_CHANGE: f32 = 0.06;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Motion {
    /// From the landmark's unit square to the frame, steadied.
    pub pose: Homography,
    /// In pixels a second.
    velocity: Point,
    /// The logarithm of its growth in a second.
    growth: f32,
}

impl Motion {
    pub fn new(pose: Homography) -> Self {
        Self { pose, velocity: [0.0; 2], growth: 0.0 }
    }

    /// The pose that is expected after `seconds`.
    pub fn expected(&self, seconds: f32) -> Homography {
        let seconds = seconds.min(HORIZON_S);
        let ([x, y], scale) =
            (self.velocity.map(|speed| f64::from(speed * seconds)), f64::from(self.growth * seconds).exp());
        Homography::translation(x, y) * self.pose * Homography::scaling(scale, scale)
    }

    /// Takes in the pose that was `measured` after `seconds`.
    pub fn update(&mut self, measured: &Homography, seconds: f32) {
        let steadied = steadied(&self.expected(seconds), measured).unwrap_or(*measured);
        let (from, to) = (self.pose.apply([0.0; 2]), steadied.apply([0.0; 2]));
        let follow = |old: f32, change: f32| old + VELOCITY_GAIN * (change / seconds - old);
        self.velocity = [0, 1].map(|axis| follow(self.velocity[axis], to[axis] - from[axis]));
        self.growth = follow(self.growth, (size(&steadied) / size(&self.pose)).ln()) * (1.0 - VELOCITY_GAIN / 2.0);
        self.pose = steadied;
    }
}

/// A pose between the `expected` and the `measured` one.
fn steadied(expected: &Homography, measured: &Homography) -> Option<Homography> {
    let changes = CORNERS.map(|corner| [0, 1].map(|axis| measured.apply(corner)[axis] - expected.apply(corner)[axis]));
    let shift = [0, 1].map(|axis| changes.iter().map(|change| change[axis]).sum::<f32>() / 4.0);
    let reshaping = changes.iter().map(|&change| distance_squared(change, shift)).sum::<f32>() / 4.0;
    let gain = |least: f32, squared: f32| (least + squared / (REAL_CHANGE * size(measured)).powi(2)).min(1.0);
    let (of_shift, of_shape) =
        (gain(POSITION_GAIN, 4.0 * distance_squared(shift, [0.0; 2])), gain(SHAPE_GAIN, reshaping / 2.0));
    let moved = |n: usize| -> Pair {
        let from = expected.apply(CORNERS[n]);
        [
            CORNERS[n],
            [0, 1].map(|axis| from[axis] + of_shift * shift[axis] + of_shape * (changes[n][axis] - shift[axis])),
        ]
    };
    fit_homography(&[0, 1, 2, 3].map(moved))
}
