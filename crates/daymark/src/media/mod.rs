//! Photos, video and folders, read as upright pixels.

mod decode;
mod exif;
mod ffmpeg;
mod photo;
mod source;
mod video;
mod video_writer;

pub(crate) use photo::MAX_PHOTO_BYTES;
pub use photo::{MAX_PIXELS, Photo};
pub use source::{Source, distinct_photo_paths, photo_paths, sources};
pub use video::{Frame, Video, VideoInfo};
pub use video_writer::VideoWriter;
