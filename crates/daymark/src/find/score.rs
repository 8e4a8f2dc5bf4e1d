//! One score for every landmark and scene: a logistic model of whether a pose shows the landmark.

use daymark_vision::{Homography, Polygon, Pyramid, Rect};
use serde::{Deserialize, Serialize};

use crate::model::{Look, Model, size};

/// Each piece of evidence's weight, in log odds. docs/find.md says how they were fitted and checked.
const BASE: f32 = -9.9;
const PER_DISTINCTION: f32 = 10.0;
/// Counts the interior's agreement up to the distinction, so that a like outline alone is not enough.
const PER_INTERIOR: f32 = 18.5;
const PER_COLOUR: f32 = 2.4;
const PER_LOG_SIZE: f32 = 0.4;
const PER_LOG_FORESHORTENING: f32 = -2.1;
const PER_INLIER: f32 = 0.4;

/// Another thing in a like typeface gathers about this many inliers, so only further ones count.
const CHANCE_INLIERS: u32 = 6;

/// A frame has fewer large places than small ones, and so fewer large look-alikes, up to this size in pixels.
const LARGE: f32 = 300.0;

/// How a place in a frame compares with a landmark.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Evidence {
    /// How alike the directions of their edges are, up to 1.
    pub agreement: f32,
    /// The same, leaving out what the landmark shares with plain shapes and lettering.
    pub distinction: f32,
    /// The agreement in the middle of the landmark, away from its outline.
    pub interior: f32,
    /// How alike their patterns of colour are, from -1 to 1. It is 0 when either is grey.
    pub colour: f32,
    /// Keypoint matches that agree with the pose, one to one.
    pub inliers: u32,
    /// With fingerprints, the first stage of the cascade that accepted it, from 1.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub level: Option<u32>,
}

/// An aligned and scored pose.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Finding {
    /// From the landmark's unit square to the frame.
    pub pose: Homography,
    /// The box around the landmark's outline.
    pub bounds: Rect,
    pub evidence: Evidence,
    /// The log odds that it is the landmark.
    pub odds: f32,
}

impl Finding {
    /// Scores a look on the finest grid, unless no colour could lift it to `least_odds`.
    pub fn new(model: &Model, frame: &Pyramid, look: &Look, inliers: usize, least_odds: f32) -> Option<Self> {
        let (Look { pose, agreement, distinction, interior }, inliers) = (*look, inliers as u32);
        let [most, least] = (pose * Homography::scaling(1.0 / model.aspect(), 1.0)).stretches([0.0; 2]);
        let in_grey = BASE
            + PER_DISTINCTION * distinction
            + PER_INTERIOR * interior.min(distinction)
            + PER_INLIER * inliers.saturating_sub(CHANCE_INLIERS) as f32
            + PER_LOG_SIZE * size(&pose).min(LARGE).ln()
            + PER_LOG_FORESHORTENING * (most / least).ln() as f32;
        let colour = (in_grey + PER_COLOUR >= least_odds).then(|| model.colours.correlation(frame, &pose))?;
        let (odds, bounds) = (in_grey + PER_COLOUR * colour, Polygon::transformed(&model.outline, &pose).bounds());
        let evidence = Evidence { agreement, distinction, interior, colour, inliers, level: None };
        (odds >= least_odds).then_some(Self { pose, bounds, evidence, odds })
    }

    /// The side of a square of the landmark's area, in pixels.
    pub fn size(&self) -> f32 {
        size(&self.pose)
    }
}

/// The score from 0 to 1 that stands for these log odds.
pub(crate) fn score_of(odds: f32) -> f32 {
    1.0 / (1.0 + (-odds).exp())
}

/// The log odds that `score` stands for.
pub(crate) fn odds_of(score: f32) -> f32 {
    (score / (1.0 - score)).ln().clamp(-20.0, 20.0)
}
