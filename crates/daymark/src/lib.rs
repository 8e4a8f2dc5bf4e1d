//! Daymark learns a landmark from one photo, then finds it in photos and video.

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
pub use search::{Event, Found, SearchOptions, search};
pub use survey::{ScreenTime, Sighting, SightingFile, Total, Trail};
pub use table::{Row, Table};
pub use track::Tracker;
