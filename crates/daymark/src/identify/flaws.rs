//! What is wrong with a photo that was not identified.

use super::reply::Advice;
use super::scene::Scene;
use crate::Gray;

/// A photo is too dark when nine tenths of it are below this gray level.
const DARK: u8 = 50;

/// With fewer features, even a true match would hardly reach the evidence that is needed.
const FEW_FEATURES: usize = 60;

/// A photo is blurred when the median size of its strongest features is over this, in a scene's pixels.
const BLURRED_SIZE: f32 = 11.0;

/// The strongest features, which noise is not among.
const STRONGEST: usize = 200;

/// A photo that spans fewer gray levels than this has lost the fine detail that tells one facade from the next.
const ENOUGH_LEVELS: f32 = 24.0;

/// The doubt gained each time that the levels shrink by a factor of e.
const FAINT_DOUBT: f32 = 0.5;

/// The doubt of anything that is found in a nearly black or washed-out picture.
///
/// What is left of one is the layout of its windows, which other houses share. Its rivals lose their matches too, and
/// so no longer show how much chance gives.
pub(super) fn faintness(picture: &Gray) -> f32 {
    let mut sample: Vec<u8> = picture.values().iter().step_by(101).copied().collect();
    sample.sort_unstable();
    let outliers = sample.len() / 100;
    let levels = sample.get(outliers).map_or(0, |darkest| sample[sample.len() - 1 - outliers] - darkest);
    FAINT_DOUBT * (ENOUGH_LEVELS / (f32::from(levels) + 1.0)).ln().max(0.0)
}

pub(super) fn flaws(picture: &Gray, scene: &Scene, is_neural: bool) -> Vec<Advice> {
    let lit = picture.values().iter().filter(|&&gray| gray >= DARK).count();
    let large = scene.spots.iter().take(STRONGEST).filter(|spot| spot.size > BLURRED_SIZE).count();
    let flaw = if 10 * lit < picture.values().len() {
        Advice::TooDark
    } else if scene.features() < FEW_FEATURES {
        Advice::Featureless
    } else if 2 * large > scene.features().min(STRONGEST) {
        Advice::Blurred
    } else {
        return Vec::new();
    };
    [flaw].into_iter().chain((flaw == Advice::TooDark && !is_neural).then_some(Advice::NeedsNeural)).collect()
}
