//! Daymark learns a landmark from one photo, then finds it in photos and video, or tells which of many a photo shows.
//!
//! | To | Start at |
//! |---|---|
//! | Find landmarks in a frame | [`Finder`] |
//! | Follow them through video | [`Tracker`] and [`Video`] |
//! | Store landmarks | [`Catalog`] and [`learn()`] |
//! | Tell which landmark a photo shows | [`Identifier`] |
//! | Order photos, or group their copies | [`rank()`] and [`dedup()`] |
//!
//! SIFT, matching and homographies by themselves are in [`parts`]. The examples below make their pictures with
//! [`samples`]; [`Photo::open`] reads real ones.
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
//!
//! # Grouping copies
//!
//! ```
//! use daymark::samples::street;
//! use daymark::{Photo, Signature, dedup};
//!
//! let (first, other) = (street(1, 640, 480), street(2, 640, 480));
//! let cropped = first.crop(40, 30, 560, 420);
//! let mut signatures = Vec::new();
//! for (name, image) in [("cropped", cropped), ("other", other), ("first", first)] {
//!     signatures.push(Signature::new(&Photo::encode(name, &image)?)?);
//! }
//! let groups = dedup(&signatures);
//! assert_eq!((groups.len(), groups[0].best.as_str()), (1, "first"));
//! # Ok::<(), daymark::Error>(())
//! ```

mod catalog;
mod dedup;
#[doc(hidden)]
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

pub use catalog::{Catalog, Listing};
pub use daymark_vision::{Gray, Homography, Image, Point, Polygon, Rect};
pub use dedup::{Copies, Duplicate, Signature, dedup};
pub use error::{Error, Result};
pub use exchange::{export, read_export};
pub use find::{Detection, Evidence, FindOptions, Finder, Target};
pub use identify::{
    Advice, Candidate, Identification, Identifier, IdentifyOptions, Search, Status, Weights, enable_neural,
};
pub use landmark::{Annotation, Details, Landmark, View};
pub use learn::{Learned, Lesson, PhotoSource, learn, learn_one};
pub use media::{Frame, Photo, Video};
pub use position::{Fix, Position};
pub use rank::{RankOptions, Ranked, rank};
pub use region::Region;
pub use track::Tracker;

/// SIFT, the ratio test and homographies, with OpenCV's parameters and conventions. [`daymark_vision`] has an example.
pub mod parts {
    pub use daymark_vision::{
        Descriptor, DescriptorSet, Features, Keypoint, Match, Pair, Sift, SiftOptions, find_homography,
    };
}

// Not part of the API: what Daymark's own command, server, Python module and tests need, since they are other crates.
#[doc(hidden)]
pub use {
    catalog::{Expect, Part},
    dedup::copies_page,
    evaluate::{EvaluateOptions, Evaluation, Progress, Task, evaluate},
    exchange::export_geojson,
    explain::Explanation,
    fingerprints::{FeatureKind, FingerprintOptions, Vocabularies},
    guide::{Guidance, Guide, GuideEvent, GuideOptions, GuideState, Guiding, InView, Passage, Route, RouteStop, Side},
    identify::{
        Attention, DEFAULT_ACCURACY_M, DEFAULT_RADIUS_M, Fate, IdentifyMethod, LookAlike, Query, Scene, Verification,
        Voter, add_distractors, train_identify_vocabulary, train_neural_vocabulary,
    },
    landmark::{LandmarkId, Translations, ViewId},
    learn::{Lessons, decode_view},
    media::{
        Feed, Input, MAX_PIXELS, Moment, Source, Stop, VideoInfo, VideoOptions, VideoWriter, distinct_photo_paths,
        photo_paths, sources,
    },
    method::{Detector, Method, Subjects},
    model::{Flaw, Grade, Model, Rating, rate},
    ordered::{for_each_ordered, for_each_ordered_within},
    rank::ranking_page,
    report::Page,
    search::{Event, Found, Piece, SearchOptions, Span, search},
    survey::{ScreenTime, Sighting, SightingFile, Total, Trail},
    table::{Row, Table},
};
