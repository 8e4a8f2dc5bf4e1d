//! A frame's keypoints, found once for every landmark.

use daymark_vision::{Descriptor, Features, Gray, Homography, Keypoint, Pyramid, Sift};
use rayon::prelude::*;

use crate::model::{Anchor, sift_options};

/// The longest side that is described whole. Larger frames are cut into tiles, which bounds memory, feeds every
/// core and spreads the keypoints evenly.
const TILE: usize = 800;

/// Pixels that tiles share, which is the reach of the largest keypoint that they keep.
const OVERLAP: usize = 48;

/// Tiles keep keypoints up to this size. Larger ones come from a copy that is `SHRINK` times smaller.
const LARGEST_IN_TILE: f32 = 14.4;
const SHRINK: f32 = 4.0;

/// Pixels for each keypoint kept, and the fewest kept. Matching time grows with their number.
const PIXELS_PER_KEYPOINT: usize = 500;
const FEWEST_KEYPOINTS: usize = 400;

#[derive(Default)]
pub(crate) struct FrameFeatures {
    /// Each keypoint as it is, and as the frame's negative would have it.
    pub anchors: Vec<[Anchor; 2]>,
    pub descriptors: Vec<Descriptor>,
}

impl FrameFeatures {
    pub fn new(frame: &Pyramid) -> Self {
        let mut all = Self::default();
        for (features, frame_from_part) in describe(frame, 1.0) {
            let both =
                |keypoint: &Keypoint| [*keypoint, keypoint.inverted()].map(|it| Anchor::new(&it, &frame_from_part));
            all.anchors.extend(features.keypoints.iter().map(both));
            all.descriptors.extend(features.descriptors);
        }
        all
    }
}

/// The features of the frame when it is `step` times smaller, and of every smaller size, with where each part lies.
fn describe(frame: &Pyramid, step: f32) -> Vec<(Features, Homography)> {
    let gray = if step == 1.0 { frame.image().to_gray() } else { frame.shrunk(step).to_gray() };
    let frame_from_gray = Homography::resizing(step.into(), step.into());
    if gray.width().max(gray.height()) <= TILE {
        return vec![(extract(&mut Sift::default(), &gray), frame_from_gray)];
    }
    let tiles: Vec<_> =
        spans(gray.height()).flat_map(|rows| spans(gray.width()).map(move |columns| [columns, rows])).collect();
    let describe_tile = |sift: &mut Sift, [columns, rows]: [[usize; 2]; 2]| {
        let [x, y] = [columns[0], rows[0]].map(|start| start.saturating_sub(OVERLAP));
        let [right, bottom] = [(columns[1] + OVERLAP).min(gray.width()), (rows[1] + OVERLAP).min(gray.height())];
        let found = extract(sift, &gray.crop(x, y, right - x, bottom - y));
        let within = |at: f32, [start, end]: [usize; 2]| (start..end).contains(&(at as usize));
        let (keypoints, descriptors) = (found.keypoints.into_iter().zip(found.descriptors))
            .filter(|(keypoint, _)| keypoint.size <= LARGEST_IN_TILE)
            .filter(|(keypoint, _)| {
                within(keypoint.point[0] + x as f32, columns) && within(keypoint.point[1] + y as f32, rows)
            })
            .unzip();
        (Features { keypoints, descriptors }, frame_from_gray * Homography::translation(x as f64, y as f64))
    };
    let (mut fine, coarse): (Vec<_>, _) = rayon::join(
        || tiles.into_par_iter().map_init(Sift::default, describe_tile).collect(),
        || describe(frame, step * SHRINK),
    );
    fine.extend(coarse);
    fine
}

fn extract(sift: &mut Sift, gray: &Gray) -> Features {
    sift.options = sift_options((gray.values().len() / PIXELS_PER_KEYPOINT).max(FEWEST_KEYPOINTS));
    sift.extract(gray, None)
}

/// The start and end of each of the equal tiles along a side.
fn spans(side: usize) -> impl Iterator<Item = [usize; 2]> {
    let count = side.div_ceil(TILE);
    (0..count).map(move |n| [n, n + 1].map(|n| n * side / count))
}
