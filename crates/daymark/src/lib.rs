//! Daymark learns a landmark from one photo, then finds it in photos and video.

mod catalog;
pub mod draw;
mod error;
mod exchange;
mod find;
mod landmark;
mod learn;
mod media;
mod model;
mod ordered;
mod position;
mod region;
pub mod samples;
mod search;
mod table;

pub use catalog::{Catalog, Expect, Listing, Part};
pub use daymark_vision::{Gray, Homography, Image, Point, Polygon, Rect};
pub use error::{Error, Result};
pub use exchange::{export, export_geojson, read_export};
pub use find::{Detection, Evidence, FindOptions, Finder, Target};
pub use landmark::{Annotation, Details, Landmark, LandmarkId, Translations, View, ViewId};
pub use learn::{Learned, Lesson, Lessons, PhotoSource, decode_view, learn, learn_one};
pub use media::{Frame, MAX_PIXELS, Photo, Source, Video, VideoInfo, VideoWriter, photo_paths, sources};
pub use model::{Flaw, Grade, Model, Rating, rate};
pub use ordered::{for_each_ordered, for_each_ordered_within};
pub use position::{Fix, Position};
pub use region::Region;
pub use search::{Found, search};
pub use table::{Row, Table};
