//! Daymark's vision kernels: pixels in, features and geometry out.
//!
//! This crate knows no files and no landmarks. All of Daymark's SIMD lives here, chosen at run time.
//!
//! Coordinates follow OpenCV: x runs right, y runs down, and the centre of the top-left pixel is (0, 0).

mod geometry;
mod plane;
mod simd;

pub use geometry::{Homography, Point, Polygon, Rect};
pub use plane::{Gray, Image, Plane, Rgba};
pub use simd::simd_name;
