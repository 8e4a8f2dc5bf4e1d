//! Sightings, where they were made, and the files that they are kept in.

mod files;
mod gpx;
mod places;
mod screen_time;
mod sighting;
mod trail;

pub use files::SightingFile;
pub(crate) use gpx::{Gpx, GpxPoint, MAX_GPX_BYTES};
pub use screen_time::{ScreenTime, Total};
pub use sighting::Sighting;
pub(crate) use sighting::{Crops, Gathered, OpenSightings};
pub use trail::Trail;
