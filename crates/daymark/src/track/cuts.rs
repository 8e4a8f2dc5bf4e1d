//! Telling where one shot ends and the next begins.

use daymark_vision::{Homography, Image, Pyramid};
use serde::{Deserialize, Serialize};

/// Frames are compared at this size, which is too coarse to show ordinary motion.
const THUMBNAIL: [usize; 2] = [16, 12];

/// The least change that is a cut, as one less the correlation of two thumbnails, which ignores exposure.
const LEAST_CUT: f32 = 0.35;

/// A cut also changes the picture this many times more than the frames before it did, which a fast pan does not.
const SUDDENNESS: f32 = 3.0;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct Cuts {
    last: Vec<u8>,
    usual_change: f32,
}

impl Cuts {
    /// Whether `frame`, which follows the last one given, starts a new shot.
    pub fn is_cut(&mut self, frame: &Pyramid) -> bool {
        let [across, down] = [frame.image().width(), frame.image().height()].map(|side| side as f64);
        let mut thumbnail = Image::new(THUMBNAIL[0], THUMBNAIL[1]);
        frame.warp(&Homography::resizing(across / THUMBNAIL[0] as f64, down / THUMBNAIL[1] as f64), &mut thumbnail);
        let colours: Vec<_> = thumbnail.values().iter().flat_map(|pixel| &pixel[..3]).copied().collect();
        let change = if self.last.is_empty() { 0.0 } else { 1.0 - correlation(&self.last, &colours) };
        let is_cut = change > LEAST_CUT.max(SUDDENNESS * self.usual_change);
        *self = Self { last: colours, usual_change: 0.8 * self.usual_change + 0.2 * change.min(LEAST_CUT) };
        is_cut
    }
}

/// Two blank pictures correlate fully, and a blank one does not with any other.
fn correlation(a: &[u8], b: &[u8]) -> f32 {
    const NOISE: f32 = 25.0;
    let count = a.len() as f32;
    let mean = |values: &[u8]| values.iter().map(|&value| f32::from(value)).sum::<f32>() / count;
    let covariance = |a: &[u8], b: &[u8]| {
        a.iter().zip(b).map(|(&a, &b)| f32::from(a) * f32::from(b)).sum::<f32>() / count - mean(a) * mean(b) + NOISE
    };
    covariance(a, b) / (covariance(a, a) * covariance(b, b)).sqrt()
}
