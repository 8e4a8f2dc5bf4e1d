//! What `find` answers with.

use daymark_vision::{Homography, Polygon, Rect};
use serde::{Deserialize, Serialize};

use super::{Evidence, Target};

/// A landmark in one frame.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Detection {
    /// The landmark's name.
    pub landmark: String,
    /// The number of the view that matched.
    pub view: u32,
    /// In tracked video, the number that this instance keeps from frame to frame, counted from 1 in each source.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub track: Option<u64>,
    /// From 0 to 1, on one scale for every landmark and scene.
    pub score: f32,
    /// The part of the frame around the outline, less any empty corners that a round landmark leaves in it.
    /// Like a view's box, it is measured along pixel edges.
    #[serde(rename = "box")]
    pub bounds: Rect,
    /// The view's region as it appears in the frame, along pixel edges. It may leave the frame.
    pub outline: Polygon,
    /// From the view's whole upright photo to the frame, with pixel centres at whole numbers, as in OpenCV.
    pub homography: Homography,
    /// What the score rests on.
    pub evidence: Evidence,
}

impl Detection {
    /// `target` at a pose in a frame of this width and height.
    pub(crate) fn new(
        target: &Target,
        frame_from_unit: &Homography,
        frame: [usize; 2],
        score: f32,
        evidence: Evidence,
    ) -> Self {
        let region = (&target.model.outline, &target.model.photo_from_unit);
        let placed = Self::placed((&target.landmark, target.view), region, frame_from_unit, frame, score, evidence);
        let extent = target.model.extent.transformed(&(Homography::translation(0.5, 0.5) * *frame_from_unit));
        Self { bounds: placed.bounds.intersection(&extent.bounds()), ..placed }
    }

    /// As [`Detection::new`], for a method that knows only a view's outline in the unit square, and where that lies.
    pub(crate) fn placed(
        (landmark, view): (&str, u32),
        (outline, photo_from_unit): (&Polygon, &Homography),
        frame_from_unit: &Homography,
        frame: [usize; 2],
        score: f32,
        evidence: Evidence,
    ) -> Self {
        let outline = outline.transformed(&(Homography::translation(0.5, 0.5) * *frame_from_unit));
        let unit_from_photo = photo_from_unit.inverse().unwrap_or(Homography::IDENTITY);
        Self {
            landmark: landmark.into(),
            view,
            track: None,
            score,
            bounds: outline.bounds().intersection(&Rect::new(0.0, 0.0, frame[0] as f32, frame[1] as f32)),
            outline,
            homography: (*frame_from_unit * unit_from_photo).normalised(),
            evidence,
        }
    }
}
