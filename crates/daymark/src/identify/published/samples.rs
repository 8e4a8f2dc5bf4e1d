//! The plain SIFT descriptors that the published methods learn from.

use daymark_vision::{Descriptor, Features, Keypoint, Pyramid, Sift, SiftOptions};

use crate::identify::scene::WorkingPicture;
use crate::{Catalog, Gray, Homography, Part, Region, Result, View};

/// A view's own descriptors.
const SEEN: Part = Part { name: "sift", version: 1 };

/// The descriptors of its synthesised views.
const SYNTHESISED: Part = Part { name: "isift", version: 1 };

/// The strongest keypoints of a photo. Few photos of the working size have more.
const MAX_KEYPOINTS: usize = 3000;

/// The synthesised views that are trained on: two from either side, as in the paper's data.
const TRAINING_VIEWS: [Homography; 2] =
    [Homography::affine([0.68, 0.0, 0.0], [0.12, 0.8, 0.0]), Homography::affine([0.68, 0.0, 0.0], [-0.12, 0.8, 0.0])];

/// The one that is left out, to fit the rejection distance on.
const HELD_OUT_VIEW: Homography = Homography::affine([0.7, 0.1, 0.0], [-0.05, 0.55, 0.0]);

/// The descriptors of the held-out view, which come first in a part.
pub(super) const HELD_OUT: usize = 50;

/// The features of `region` of `picture`, as OpenCV's SIFT finds them, with keypoints in the picture's pixels.
pub(in crate::identify) fn features(picture: &Gray, region: &Region) -> Features {
    let working = WorkingPicture::new(picture, region, 1.0);
    let mut features = sift().extract(&working.picture, working.mask.as_ref());
    let scale = working.photo_from_working.0[0][0] as f32;
    let in_photo =
        |at: &Keypoint| Keypoint { point: working.photo_from_working.apply(at.point), size: at.size * scale, ..*at };
    features.keypoints = features.keypoints.iter().map(in_photo).collect();
    features
}

fn sift() -> Sift {
    Sift::new(SiftOptions { max_keypoints: MAX_KEYPOINTS, ..SiftOptions::default() })
}

/// Each view's descriptors.
pub(super) fn seen(catalog: &Catalog, views: &[&View]) -> Result<Vec<Vec<Descriptor>>> {
    descriptors(catalog, SEEN, views, |picture, region| features(picture, region).descriptors)
}

/// Each view's descriptors from other viewpoints: [`HELD_OUT`] to test on, and then those to train on.
pub(super) fn synthesised(catalog: &Catalog, views: &[&View]) -> Result<Vec<Vec<Descriptor>>> {
    descriptors(catalog, SYNTHESISED, views, |picture, region| {
        let working = WorkingPicture::new(picture, region, 1.0);
        let mask = working.mask.unwrap_or_else(|| working.picture.map(|_| u8::MAX));
        let mut sift = sift();
        let mut seen_from =
            |view| sift.extract(&warped(&working.picture, view), Some(&warped(&mask, view))).descriptors;
        let mut held_out = fastrand::Rng::with_seed(1).choose_multiple(seen_from(HELD_OUT_VIEW), HELD_OUT);
        held_out.extend(TRAINING_VIEWS.into_iter().flat_map(seen_from));
        held_out
    })
}

fn descriptors(
    catalog: &Catalog,
    part: Part,
    views: &[&View],
    learn: impl Fn(&Gray, &Region) -> Vec<Descriptor> + Sync,
) -> Result<Vec<Vec<Descriptor>>> {
    let parts =
        catalog.parts(part, views, |photo, view| Ok(learn(&photo.decode_gray()?, &view.region).into_flattened()))?;
    Ok(parts.into_iter().map(|bytes| bytes.as_chunks().0.to_vec()).collect())
}

fn warped(picture: &Gray, view_from_picture: Homography) -> Gray {
    let frame = Region::Whole.outline(picture.width(), picture.height()).transformed(&view_from_picture).bounds();
    let picture_from_view = view_from_picture.inverse().expect("the views are not collapsed");
    let mut view = crate::Image::new(frame.width.ceil() as usize, frame.height.ceil() as usize);
    let picture_from_frame = picture_from_view * Homography::translation(frame.x.into(), frame.y.into());
    Pyramid::new(&picture.map(|gray| [gray; 4])).warp(&picture_from_frame, &mut view);
    view.map(|[gray, ..]| gray)
}
