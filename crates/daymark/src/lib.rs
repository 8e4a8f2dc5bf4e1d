//! Daymark learns a landmark from one photo, then finds it in photos and video.

mod error;
mod landmark;
mod media;
mod position;
mod region;
mod table;

pub use daymark_vision::{Gray, Homography, Image, Point, Polygon, Rect};
pub use error::{Error, Result};
pub use landmark::{Annotation, Details, Landmark, LandmarkId, Translations, View, ViewId};
pub use media::{MAX_PIXELS, Photo};
pub use position::{Fix, Position};
pub use region::Region;
pub use table::{Row, Table};
