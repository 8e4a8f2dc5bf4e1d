//! Daymark's vision kernels: pixels in, features and geometry out.
//!
//! This crate knows no files and no landmarks. All of Daymark's SIMD lives here, chosen at run time.
//!
//! Coordinates follow OpenCV: x runs right, y runs down, and the centre of the top-left pixel is (0, 0).
//!
//! # SIFT, the ratio test and a homography
//!
//! ```
//! use daymark_vision::{DescriptorSet, Gray, Sift, find_homography};
//!
//! // Random squares, and a part of them that starts at (40, 24).
//! let scene = Gray::from_fn(320, 240, |x, y| fastrand::Rng::with_seed((x / 8 * 100 + y / 8) as u64).u8(..));
//! let part = scene.crop(40, 24, 160, 120);
//!
//! let mut sift = Sift::default();
//! let (first, second) = (sift.extract(&part, None), sift.extract(&scene, None));
//! let matches = DescriptorSet::new(&second.descriptors).ratio_matches(&first.descriptors, 0.75);
//! let pairs: Vec<_> =
//!     matches.iter().map(|it| [first.keypoints[it.query].point, second.keypoints[it.nearest].point]).collect();
//! let (homography, inliers) = find_homography(&pairs, 3.0, 2000).expect("the pictures overlap");
//!
//! let [x, y] = homography.apply([0.0, 0.0]);
//! assert!((x - 40.0).hypot(y - 24.0) < 0.5 && inliers.iter().filter(|&&it| it).count() > 50);
//! ```

mod blur;
mod cells;
mod cluster;
mod curves;
mod dinov2;
mod fit;
mod folded;
mod geometry;
mod gray;
mod matching;
mod plane;
mod pyramid;
mod resample;
mod retrieval;
mod saliency;
mod segment;
mod sift;
mod simd;
mod warp;
mod yuv;

pub use blur::blurred;
pub use cells::{CELL, CHANNELS, CellFilter, CellPeak, CellScanner, Cells, FilterBank, ScanBars, Whitening};
pub use cluster::cluster;
pub use curves::{Curve, Edges, Shape, ShapeContext};
pub use dinov2::{Dinov2, Tensors, Token};
pub use fit::{Fit, FitOptions, Fitter, Motion, Pair, find_homography, fit_affine, fit_homography};
pub use folded::{FoldedSet, Nearest};
pub use geometry::{Homography, Point, Polygon, Rect};
pub use matching::{DescriptorSet, Match};
pub use plane::{Gray, Image, Plane, Rgba};
pub use pyramid::Pyramid;
pub use retrieval::{Code, InvertedLists, KdTree, Posting, PrincipalAxes, Projection, Quantiser, Word, shorten};
pub use saliency::Saliency;
pub use segment::{NormalizedCuts, Segmentation, felzenszwalb, mean_shift};
pub use sift::{
    Descriptor, Features, Keypoint, ROOT_SIFT_LENGTH, Sift, SiftOptions, inverted_descriptor, mirrored_descriptor,
};
pub use simd::simd_name;
pub use yuv::YuvCoding;
