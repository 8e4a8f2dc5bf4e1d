//! Daymark learns a landmark from one photo, then finds it in photos and video, or tells which of many a photo shows.
//!
//! | To | Start at |
//! |---|---|
//! | Find landmarks in a frame | [`Finder`] |
//! | Follow them through video | [`Tracker`] and [`Video`], or [`search()`] for whole files and folders |
//! | Store landmarks | [`Catalog`] and [`learn()`] |
//! | Tell which landmark a photo shows | [`Identifier`] |
//! | Order photos, or group their copies | [`rank()`] and [`dedup()`] |
//! | Guide someone along a route | [`Guide`] |
//!
//! SIFT, matching and homographies by themselves are in [`daymark_vision`]. The examples below make their pictures
//! with [`samples`]; [`Photo::open`] reads real ones.
//!
//! # Finding and tracking
//!
//! ```
//! use daymark::samples::{Placement, place, sign, street};
//! use daymark::{FindOptions, Finder, Frame, Photo, Region, Target, Tracker};
//!
//! let photo = Photo::encode("bakery.jpg", &sign(1))?;
//! let finder = Finder::new(vec![Target::from_photo(&photo, &Region::Whole)?], FindOptions::default());
//!
//! let mut image = street(1, 640, 480);
//! place(&mut image, &sign(1), &Placement::at([300.0, 200.0], 120.0));
//! assert_eq!(finder.find(&image)[0].landmark, "bakery");
//!
//! let mut tracker = Tracker::new(&finder);
//! for index in 0..5 {
//!     let frame = Frame { index, time_s: index as f64 / 25.0, image: image.clone() };
//!     assert_eq!(tracker.track(&frame)[0].track, Some(1));
//! }
//! # Ok::<(), daymark::Error>(())
//! ```
//!
//! # Identifying
//!
//! ```
//! use daymark::samples::{photograph_again, street};
//! use daymark::{Catalog, Identifier, IdentifyOptions, Lesson, Photo, PhotoSource, learn_one};
//!
//! # let folder = tempfile::tempdir().unwrap();
//! # let path = folder.path().join("town.db");
//! let catalog = Catalog::open_or_create(path)?;
//! let photo = Photo::encode("mill-row.jpg", &street(1, 640, 480))?;
//! learn_one(&catalog, Lesson::new("mill-row", PhotoSource::Loaded(photo)))?;
//!
//! let visitor = photograph_again(&street(1, 640, 480), 7).to_gray();
//! let answer = Identifier::new(catalog)?.identify(&visitor, None, &IdentifyOptions::default())?;
//! assert_eq!(answer.landmark.as_deref(), Some("mill-row"));
//! # Ok::<(), daymark::Error>(())
//! ```

mod catalog;
mod dedup;
pub mod draw;
mod error;
mod evaluate;
mod exchange;
mod explain;
mod find;
mod fingerprints;
mod guide;
mod identify;
mod landmark;
mod learn;
mod media;
mod method;
mod model;
mod ordered;
mod position;
mod rank;
mod region;
mod report;
pub mod samples;
mod search;
mod survey;
mod table;
mod track;

pub use catalog::{Catalog, Expect, Listing, Part};
pub use daymark_vision::{Gray, Homography, Image, Point, Polygon, Rect};
pub use dedup::{Copies, Duplicate, Signature, copies_page, dedup};
pub use error::{Error, Result};
pub use evaluate::{EvaluateOptions, Evaluation, Progress, Task, evaluate};
pub use exchange::{export, export_geojson, read_export};
pub use explain::Explanation;
pub use find::{Detection, Evidence, FindOptions, Finder, Target};
pub use fingerprints::{FeatureKind, FingerprintOptions, Vocabularies};
pub use guide::{
    Guidance, Guide, GuideEvent, GuideOptions, GuideState, Guiding, InView, Passage, Route, RouteStop, Side,
};
pub use identify::{
    Advice, Attention, Candidate, DEFAULT_ACCURACY_M, DEFAULT_RADIUS_M, Fate, Identification, Identifier,
    IdentifyMethod, IdentifyOptions, LookAlike, Query, Scene, Search, Status, Verification, Voter, add_distractors,
    enable_neural, train_identify_vocabulary, train_neural_vocabulary,
};
pub use landmark::{Annotation, Details, Landmark, LandmarkId, Translations, View, ViewId};
pub use learn::{Learned, Lesson, Lessons, PhotoSource, decode_view, learn, learn_one};
pub use media::{
    Feed, Frame, Input, MAX_PIXELS, Moment, Photo, Source, Stop, Video, VideoInfo, VideoOptions, VideoWriter,
    distinct_photo_paths, photo_paths, sources,
};
pub use method::{Detector, Method, Subjects};
pub use model::{Flaw, Grade, Model, Rating, rate};
pub use ordered::{for_each_ordered, for_each_ordered_within};
pub use position::{Fix, Position};
pub use rank::{RankOptions, Ranked, rank, ranking_page};
pub use region::Region;
pub use report::Page;
pub use search::{Event, Found, Piece, SearchOptions, Span, search};
pub use survey::{ScreenTime, Sighting, SightingFile, Total, Trail};
pub use table::{Row, Table};
pub use track::Tracker;
