//! Daymark learns a landmark from one photo, then finds it in photos and video.

mod error;
mod find;
mod landmark;
mod media;
mod model;
mod position;
mod region;
mod table;

pub use daymark_vision::{Gray, Homography, Image, Point, Polygon, Rect};
pub use error::{Error, Result};
pub use find::{Detection, Evidence, FindOptions, Finder, Target};
pub use landmark::{Annotation, Details, Landmark, LandmarkId, Translations, View, ViewId};
pub use media::{MAX_PIXELS, Photo};
pub use model::{Flaw, Grade, Model, Rating, rate};
pub use position::{Fix, Position};
pub use region::Region;
pub use table::{Row, Table};
