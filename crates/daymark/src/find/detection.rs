//! What `find` answers with.

use daymark_vision::{Homography, Polygon, Rect};
use serde::{Deserialize, Serialize};

use super::Target;

/// A landmark in one frame.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Detection {
    /// The landmark's name.
    pub landmark: String,
    /// The number of the view that matched.
    pub view: u32,
    /// From 0 to 1, on one scale for every landmark and scene.
    pub score: f32,
    /// The part of the frame around the outline. Like a view's box, it is measured along pixel edges.
    #[serde(rename = "box")]
    pub bounds: Rect,
    /// The view's region as it appears in the frame, along pixel edges. It may leave the frame.
    pub outline: Polygon,
    /// From the view's whole upright photo to the frame, with pixel centres at whole numbers, as in OpenCV.
    pub homography: Homography,
    /// What the score rests on.
    pub evidence: Evidence,
}

/// How a place in a frame compares with a landmark.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Evidence {
    /// How alike the directions of their edges are, up to 1.
    pub agreement: f32,
    /// How alike their patterns of light and dark are, from 1 down to -1 for a negative.
    pub shading: f32,
    /// How alike their patterns of colour are, from -1 to 1. It is 0 when either is grey.
    pub colour: f32,
    /// Keypoint matches that agree with the pose, one to one.
    pub inliers: u32,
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
        let outline = target.model.outline.transformed(&(Homography::translation(0.5, 0.5) * *frame_from_unit));
        let unit_from_photo = target.model.photo_from_unit.inverse().unwrap_or(Homography::IDENTITY);
        Self {
            landmark: target.landmark.clone(),
            view: target.view,
            score,
            bounds: outline.bounds().intersection(&Rect::new(0.0, 0.0, frame[0] as f32, frame[1] as f32)),
            outline,
            homography: (*frame_from_unit * unit_from_photo).normalised(),
            evidence,
        }
    }
}

/// Two detections of one landmark are the same instance when they share this much of the smaller one's box.
const SAME_INSTANCE: f32 = 0.5;

/// Keeps the best detection of each instance, best first.
pub(crate) fn best_of_each(mut detections: Vec<Detection>) -> Vec<Detection> {
    detections.sort_by(|a, b| b.score.total_cmp(&a.score).then(b.evidence.agreement.total_cmp(&a.evidence.agreement)));
    let mut kept: Vec<Detection> = Vec::new();
    for detection in detections {
        let is_same = |better: &Detection| {
            let smaller = better.bounds.area().min(detection.bounds.area());
            better.landmark == detection.landmark
                && better.bounds.intersection(&detection.bounds).area() >= SAME_INSTANCE * smaller
        };
        if !kept.iter().any(is_same) {
            kept.push(detection);
        }
    }
    kept
}
