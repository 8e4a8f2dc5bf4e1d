//! A landmark's RootSIFT keypoints, over the slants that SIFT itself does not survive.

use std::f64::consts::PI;

use daymark_vision::{Descriptor, Homography, Keypoint, Point, Pyramid, Sift, SiftOptions};
use serde::{Deserialize, Serialize};

use super::cutout::Cutout;
use super::synthesis::Viewpoint;

/// The side of a square with the area that a landmark is described at, in pixels.
const DESCRIBED_SIDE: f64 = 180.0;

/// For each step of slant, how much it squeezes the landmark, and along how many axes: 0°, 50° and 65°.
const TILTS: [(f64, usize); 3] = [(1.0, 1), (1.55, 4), (2.4, 6)];

/// The upright view is described again this many times larger, where the photo has the detail, for a landmark that
/// fills the frame or overflows it.
const CLOSE_UP: f64 = 2.2;

/// The strongest keypoints kept from each view. Matching time grows with it.
const KEYPOINTS_PER_VIEW: usize = 120;

/// The least contrast of a keypoint. It is low because the strongest are chosen afterwards.
const LEAST_CONTRAST: f32 = 0.02;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Keypoints {
    pub anchors: Vec<Anchor>,
    /// One descriptor for each anchor, end to end.
    descriptors: Vec<u8>,
}

/// Where a keypoint is on the landmark. Matched to a keypoint in a frame, it gives a whole affine pose.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Anchor {
    /// In the unit square.
    pub point: Point,
    /// The keypoint's own x and y axes, each as long as its size, in the unit square.
    pub axes: [[f32; 2]; 2],
}

impl Keypoints {
    pub fn learn(cutout: &Cutout, pixels: &Pyramid) -> Self {
        let [width, height] = cutout.size();
        let scale = (DESCRIBED_SIDE / (width * height).sqrt()).min(3.0 * DESCRIBED_SIDE / width.max(height));
        let tilted = TILTS.into_iter().flat_map(|(tilt, axes)| {
            (0..axes).map(move |n| Viewpoint {
                turn: 0.0,
                axis: PI * n as f64 / axes as f64,
                scales: [scale / tilt, scale],
            })
        });
        let close_up = (scale < 1.0).then_some(Viewpoint { turn: 0.0, axis: 0.0, scales: [CLOSE_UP * scale; 2] });
        let (mut sift, mut anchors, mut descriptors) = (Sift::default(), Vec::new(), Vec::new());
        for viewpoint in tilted.chain(close_up) {
            let view = viewpoint.render(cutout, pixels);
            let unit_from_view = view.image_from_unit.inverse().unwrap_or(Homography::IDENTITY);
            sift.options = sift_options((KEYPOINTS_PER_VIEW as f64 * (viewpoint.scales[1] / scale).powi(2)) as usize);
            let features = sift.extract(&view.image.to_gray(), Some(&view.image.map(|pixel| pixel[3])));
            anchors.extend(features.keypoints.iter().map(|keypoint| Anchor::new(keypoint, &unit_from_view)));
            descriptors.extend_from_slice(features.descriptors.as_flattened());
        }
        Self { anchors, descriptors }
    }

    pub fn descriptors(&self) -> &[Descriptor] {
        self.descriptors.as_chunks().0
    }
}

/// How both views and frames are described. Small landmarks are the templates' job, so the picture is not doubled.
pub(crate) fn sift_options(max_keypoints: usize) -> SiftOptions {
    SiftOptions { max_keypoints, contrast_threshold: LEAST_CONTRAST, doubled: false, root: true, ..Default::default() }
}

impl Anchor {
    /// `keypoint`, carried by an affine `transform`.
    pub fn new(keypoint: &Keypoint, transform: &Homography) -> Self {
        let (sin, cos) = keypoint.angle.to_radians().sin_cos();
        let carry = |[x, y]: [f32; 2]| {
            [0, 1].map(|n| (transform.0[n][0] as f32 * x + transform.0[n][1] as f32 * y) * keypoint.size)
        };
        Self { point: transform.apply(keypoint.point), axes: [carry([cos, sin]), carry([-sin, cos])] }
    }

    /// From the keypoint's own axes to the picture that it is in.
    pub fn placement(&self) -> Homography {
        let row = |n: usize| [self.axes[0][n], self.axes[1][n], self.point[n]].map(f64::from);
        Homography::affine(row(0), row(1))
    }
}
