//! Photos, video and folders, read as upright pixels.

mod decode;
mod exif;
mod ffmpeg;
mod photo;
mod saving;
mod source;
mod video;
mod video_writer;

pub(crate) use photo::MAX_PHOTO_BYTES;
pub use photo::{MAX_PIXELS, Photo};
pub(crate) use saving::{Names, file_stem_for, save_picture};
pub use source::{Source, distinct_photo_paths, photo_paths, sources};
pub use video::{Feed, Frame, Input, Moment, Stop, Video, VideoInfo, VideoOptions};
pub use video_writer::VideoWriter;
