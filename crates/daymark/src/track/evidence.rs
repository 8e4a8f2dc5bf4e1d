//! Adding up a track's evidence over its frames.
//!
//! Neighbouring frames are nearly the same picture, so their log odds must not simply be summed: a look-alike
//! would be confirmed by standing still. They are averaged instead, which removes luck, and a distant landmark,
//! whose single frames are held down by noise, earns a bounded bonus for lasting.

use serde::{Deserialize, Serialize};

use crate::find::Finding;

/// Log odds here are counted from the threshold. One frame counts for no more than this either way.
const MOST_PER_FRAME: f32 = 4.0;

/// The least share of the newest frame in the mean.
const NEWEST_SHARE: f32 = 0.5;

/// The bonus that a landmark of up to `DISTANT` pixels can earn, and the frames in which it earns half of it.
const LASTING_BONUS: f32 = 2.0;
const DISTANT: f32 = 24.0;
const HALF_BONUS_FRAMES: f32 = 1.0;

/// What a track's best frame must reach. Small blobs of clutter last as well as signs do, and stay just under it.
const LEAST_PEAK: f32 = 0.0;

/// The weakest finding of a distant landmark that starts a track.
pub(super) const WEAKEST_START: f32 = -3.0;

/// What a near landmark must have to spare. Video offers a look-alike hundreds of tries where a photo offers one.
const NEAR_MARGIN: f32 = 0.5;

/// Log odds that are enough in one frame, when no neighbouring frame can be asked.
const ENOUGH_ALONE: f32 = 1.0;

/// Log odds that leave no doubt, whatever else has been seen.
pub(super) const BEYOND_DOUBT: f32 = 3.0;

/// One instance outshines another with this lead in log odds, if the other has at least that share of its size.
const OUTSHINING_LEAD: f32 = 4.0;
const COMPARABLE_SIZE: f32 = 0.7;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct Tally {
    frames: u32,
    mean: f32,
    /// Whether any frame has reached `LEAST_PEAK`.
    has_peaked: bool,
}

impl Tally {
    pub fn add(&mut self, odds: f32) {
        self.frames = self.frames.saturating_add(1);
        self.has_peaked |= odds >= LEAST_PEAK;
        self.mean +=
            (odds.clamp(-MOST_PER_FRAME, MOST_PER_FRAME) - self.mean) * (self.frames as f32).recip().max(NEWEST_SHARE);
    }

    /// The log odds that the track, which is `size` pixels large, follows the landmark.
    fn belief(&self, size: f32) -> f32 {
        let (lasted, distant) = (self.frames as f32 - 1.0, distance(size));
        self.mean + distant * LASTING_BONUS * lasted / (lasted + HALF_BONUS_FRAMES) - (1.0 - distant) * NEAR_MARGIN
    }

    /// Whether the evidence suffices. It never does after one frame, unless that frame `stands_alone`.
    pub fn confirms(&self, size: f32, stands_alone: bool) -> bool {
        if self.frames > 1 {
            self.has_peaked && self.belief(size) >= 0.0
        } else {
            stands_alone && self.mean >= ENOUGH_ALONE
        }
    }
}

/// Whether a finding with these log odds, of `size` pixels, is worth following in case it earns confirmation.
pub(super) fn is_promising(odds: f32, size: f32) -> bool {
    odds >= WEAKEST_START + (1.0 - distance(size)) * LASTING_BONUS
}

/// 1 for a landmark that is small in the frame, falling to 0 for one that is twice that size.
fn distance(size: f32) -> f32 {
    (2.0 - size / DISTANT).clamp(0.0, 1.0)
}

/// Whether `finding` is too weak to be a second copy of what `clear` shows in the same frame.
///
/// A true copy of about that size, in the same light and camera, would be seen about as clearly.
pub(super) fn is_outshone(finding: &Finding, clear: &Finding) -> bool {
    clear.odds >= finding.odds + OUTSHINING_LEAD && finding.size() > COMPARABLE_SIZE * clear.size()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_distant_track_is_confirmed_by_its_first_good_frame_and_never_by_lasting_alone() {
        let mut tally = Tally::default();
        for _ in 0..100 {
            tally.add(-0.8);
            assert!(!tally.confirms(DISTANT, false));
        }
        tally.add(0.1);
        assert!(tally.confirms(DISTANT, false) && !tally.confirms(2.0 * DISTANT, false));
    }
}
