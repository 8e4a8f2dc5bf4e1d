//! Daymark's vision kernels: pixels in, features and geometry out.
//!
//! This crate knows no files and no landmarks. All of Daymark's SIMD lives here, chosen at run time.
//!
//! Coordinates follow OpenCV: x runs right, y runs down, and the centre of the top-left pixel is (0, 0).

mod blur;
mod cells;
mod cluster;
mod curves;
mod dinov2;
mod fit;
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
pub use cells::{CELL, CHANNELS, CellFilter, CellPeak, CellScanner, Cells, FilterBank, Whitening};
pub use cluster::cluster;
pub use curves::{Curve, Edges, Shape, ShapeContext};
pub use dinov2::{Dinov2, Tensors, Token};
pub use fit::{Fit, FitOptions, Fitter, Motion, Pair, fit_affine, fit_homography};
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
