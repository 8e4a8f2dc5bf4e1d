//! Whether a photo holds an object, by the keypoint matches that agree on one pose.
//!
//! Unlike `identify`'s verification, this takes an object at any turn, and one that is a small part of the photo.

use daymark_vision::{
    Descriptor, DescriptorSet, FitOptions, Fitter, Gray, Homography, Keypoint, Motion, Pair, Point, Polygon, Rect,
    SiftOptions,
};

use crate::fingerprints::distance;
use crate::method::gray_shrunk;
use crate::model::Cutout;

/// Photos are shrunk to this many pixels. More finds smaller objects, in proportionally more time.
const WORKING_PIXELS: f32 = 250_000.0;
/// The strongest keypoints kept. Matching time grows with its square.
const KEYPOINTS: usize = 2500;
const LEAST_CONTRAST: f32 = 0.02;
/// Lowe's ratio. It is lax because facades repeat themselves, and the pose sorts the matches out.
const MOST_RATIO: f32 = 0.9;
/// How far an inlier may be from where the pose puts it, in working pixels. Buildings are not flat.
const TOLERANCE: f32 = 6.0;
/// An inlier's own change of size must be within this factor of the pose's.
const MOST_GROWTH: f32 = 1.7;
/// The most distinct matches that are each tried as a pose.
const GUESSES: usize = 40;
/// The guesses that most matches agree with are refined.
const REFINED: usize = 3;
/// A match may miss where a guess puts it by this share of its distance from the guess, and turn by this many degrees.
const SLANT: f32 = 0.4;
const MOST_TURN: f32 = 30.0;
/// A match with this ratio or less has the full weight of 1, which falls to nothing at a ratio of 1.
const DISTINCT: f32 = 0.75;

const FIT: FitOptions =
    FitOptions { motion: Motion::Affine, tolerance: TOLERANCE, max_trials: 30, max_squeeze: 2.5, max_scaling: 8.0 };

/// A photo's keypoints, in working pixels.
pub(super) struct Described {
    keypoints: Vec<Keypoint>,
    descriptors: Vec<Descriptor>,
    photo_from_working: Homography,
    extent: Rect,
}

/// The keypoints on the object, in some photo of it.
pub(super) struct Example {
    keypoints: Vec<Keypoint>,
    descriptors: DescriptorSet,
    outline: Polygon,
}

/// Where an [`Example`] was found in another photo.
pub(super) struct Located {
    /// The inliers, each weighted by how distinct its match is.
    pub support: f32,
    /// In that photo's working pixels.
    pub outline: Polygon,
}

impl Described {
    pub fn new(photo: &Gray) -> Self {
        Self::within(photo, WORKING_PIXELS)
    }

    fn within(photo: &Gray, pixels: f32) -> Self {
        let options = SiftOptions {
            max_keypoints: KEYPOINTS,
            contrast_threshold: LEAST_CONTRAST,
            root: true,
            ..SiftOptions::default()
        };
        let (working, photo_from_working) = gray_shrunk(photo, (photo.values().len() as f32 / pixels).sqrt());
        let found = options.extract(&working, None);
        let extent = Rect::new(0.0, 0.0, photo.width() as f32, photo.height() as f32);
        Self { keypoints: found.keypoints, descriptors: found.descriptors, photo_from_working, extent }
    }

    /// The keypoints that are `on_object`, which has this outline.
    pub fn example(&self, outline: Polygon, on_object: impl Fn(Point) -> bool) -> Example {
        let all = self.keypoints.iter().zip(&self.descriptors);
        let (keypoints, descriptors): (_, Vec<Descriptor>) =
            all.filter(|(keypoint, _)| on_object(keypoint.point)).unzip();
        Example { keypoints, descriptors: DescriptorSet::new(&descriptors), outline }
    }

    /// The part of the photo, at its full size, around what was located in it.
    pub fn bounds(&self, located: &Located) -> Rect {
        located.outline.transformed(&self.photo_from_working).bounds().intersection(&self.extent)
    }
}

impl Example {
    pub fn of_model(cutout: &Cutout) -> Self {
        let outline = cutout.outline.transformed(&cutout.image_from_unit);
        let is_opaque = |[x, y]: Point| cutout.image[(x as usize, y as usize)][3] > 0;
        Described::within(&cutout.image.to_gray(), f32::INFINITY).example(outline, is_opaque)
    }

    pub fn keypoints(&self) -> usize {
        self.keypoints.len()
    }

    /// The pose with the most support.
    pub fn locate(&self, photo: &Described) -> Option<Located> {
        let matches = self.descriptors.ratio_matches(&photo.descriptors, MOST_RATIO);
        let ends: Vec<_> =
            matches.iter().map(|found| [self.keypoints[found.nearest], photo.keypoints[found.query]]).collect();
        let gather = |guess: &[Keypoint; 2]| {
            let similarity = guess[0].similarity_to(&guess[1]);
            (similarity, (0..ends.len()).filter(|&n| agrees(guess, &similarity, &ends[n])).collect::<Vec<_>>())
        };
        let mut guesses: Vec<_> = ends.iter().take(GUESSES).map(gather).collect();
        guesses.sort_by_key(|(_, agreeing)| std::cmp::Reverse(agreeing.len()));
        let located = guesses.iter().take(REFINED).filter_map(|(similarity, agreeing)| {
            let pairs: Vec<Pair> = agreeing.iter().map(|&n| ends[n].map(|keypoint| keypoint.point)).collect();
            let fitter = Fitter::new(&pairs, FIT);
            let fit =
                fitter.refine(similarity).into_iter().chain(fitter.search()).max_by_key(|fit| fit.inliers.len())?;
            let weight = |&inlier: &usize| ((1.0 - matches[agreeing[inlier]].ratio()) / (1.0 - DISTINCT)).min(1.0);
            let outline = self.outline.transformed(&fit.second_from_first);
            Some(Located { support: fit.inliers.iter().map(weight).sum(), outline })
        });
        located.max_by(|a, b| a.support.total_cmp(&b.support))
    }
}

/// Whether a match is roughly what the `similarity` of the match `guess` predicts, allowing for slant.
fn agrees(guess: &[Keypoint; 2], similarity: &Homography, [from, to]: &[Keypoint; 2]) -> bool {
    let growth = to.size * guess[0].size / (from.size * guess[1].size);
    let turn = to.angle - from.angle - guess[1].angle + guess[0].angle;
    (1.0 / MOST_GROWTH..MOST_GROWTH).contains(&growth)
        && (turn + MOST_TURN).rem_euclid(360.0) < 2.0 * MOST_TURN
        && distance(similarity.apply(from.point), to.point) < TOLERANCE.max(SLANT * distance(to.point, guess[1].point))
}
