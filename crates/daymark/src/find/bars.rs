//! How good a proposal must be at each step to be worth the next.
//!
//! Time goes into the landmarks that a frame does not show. With a few landmarks that costs little, and the bars stop
//! only the hopeless. With hundreds they are higher, which loses the faintest finds and most of the time.

use daymark_vision::ScanBars;

/// The numbers of views for which the low and the high bars hold. Between them they rise with the logarithm.
const FEW: f32 = 8.0;
const MANY: f32 = 500.0;

#[derive(Clone, Copy, Debug)]
pub(super) struct Bars {
    /// The weakest correlation of a template that is proposed.
    pub scanned: ScanBars,
    /// The weakest keypoint proposal that is aligned.
    pub matched: f32,
    /// The weakest look on each grid that is taken further.
    pub aligned: [f32; 3],
}

impl Bars {
    pub fn among(views: usize) -> Self {
        let crowding = ((views as f32 / FEW).ln() / (MANY / FEW).ln()).clamp(0.0, 1.0);
        let between = |low: f32, high: f32| low + crowding * (high - low);
        Self {
            scanned: ScanBars { leading: between(0.08, 0.18), whole: between(0.35, 0.4) },
            matched: between(0.15, 0.4),
            aligned: [between(0.12, 0.26), between(0.13, 0.28), 0.0],
        }
    }
}
