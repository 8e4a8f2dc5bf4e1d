//! Photos, video and folders, read as upright pixels.

mod decode;
mod exif;
mod photo;

pub use photo::{MAX_PIXELS, Photo};
