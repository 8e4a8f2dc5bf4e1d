//! Which of very many landmarks fills a photo: cue by position, vote through an index, verify the best few.

mod cache;
mod cue;
mod decide;
mod distractors;
mod evidence;
mod flaws;
mod index;
mod lean;
mod look_alike;
mod outline;
mod published;
mod query;
mod reply;
mod scene;
mod search;
mod verify;
mod vocabulary;

use std::sync::Arc;

use self::cache::Cache;
use self::cue::Cue;
pub use self::cue::{DEFAULT_ACCURACY_M, DEFAULT_RADIUS_M};
pub use self::distractors::add_distractors;
use self::index::Index;
pub use self::look_alike::LookAlike;
use self::published::Models;
pub use self::published::{Attention, Fate, Voter};
pub use self::query::Query;
pub use self::reply::{Advice, Candidate, Identification, Search, Status};
use self::scene::Describer;
pub use self::scene::Scene;
use self::search::Inquiry;
pub use self::verify::Verification;
pub use self::vocabulary::train_identify_vocabulary;
use crate::{Catalog, Error, Fix, Gray, Landmark, Part, Photo, Region, Result, View, ViewId};

/// A view's [`Scene`]. Raise the version whenever scenes or the vocabulary change; the index follows it.
pub(crate) const PART: Part = Part { name: "scene", version: 1 };

/// The memory for the scenes of views that were verified lately: about 500 of them.
const SCENE_BYTES: usize = 48 << 20;

/// A way to identify.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, serde::Serialize, serde::Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum IdentifyMethod {
    /// Votes through an index, and geometric verification. It is by far the most accurate.
    #[default]
    Default,
    /// i-SIFT as published: only informative descriptors are stored and attended to, and vote.
    Isift,
    /// The paper's baseline: every descriptor is stored, and votes if it passes the ratio test.
    Sift,
    /// The paper's control: as many descriptors are stored as by i-SIFT, at random.
    Random,
}

impl IdentifyMethod {
    /// Every method.
    pub const ALL: [Self; 4] = [Self::Default, Self::Isift, Self::Sift, Self::Random];
}

impl std::fmt::Display for IdentifyMethod {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        serde::Serialize::serialize(self, f)
    }
}

impl std::str::FromStr for IdentifyMethod {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        let method = Self::ALL.into_iter().find(|method| method.to_string() == name);
        method.ok_or_else(|| {
            Error::Invalid(format!("{name:?} is no method of identify: use default, isift, sift or random"))
        })
    }
}

/// How [`Identifier::identify`] works.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct IdentifyOptions {
    /// Which method.
    pub method: IdentifyMethod,
    /// The least score at which the default method names a landmark, from 0 to 1. The others keep the paper's rules.
    pub min_score: f32,
    /// The most candidates in a reply.
    pub candidates: usize,
}

impl Default for IdentifyOptions {
    fn default() -> Self {
        Self { method: IdentifyMethod::Default, min_score: 0.5, candidates: 5 }
    }
}

/// Tells which of a catalog's landmarks a photo shows.
///
/// One serves any number of threads. Each answer takes in every change that the catalog had when it was asked for.
pub struct Identifier {
    catalog: Catalog,
    index: Index,
    scenes: Cache<ViewId, Scene>,
    models: Models,
}

impl Identifier {
    /// Opens the catalog's index, and first brings it up to date if it is behind.
    pub fn new(catalog: Catalog) -> Result<Self> {
        let identifier = Self {
            index: Index::new(catalog.clone()),
            catalog,
            scenes: Cache::new(SCENE_BYTES),
            models: Models::default(),
        };
        identifier.update().map(|_| identifier)
    }

    /// Takes in the catalog's changes now rather than at the next photo, and returns the number of views.
    pub fn update(&self) -> Result<usize> {
        self.index.update()
    }

    /// Identifies an upright picture that was taken at `fix`. In an empty catalog, everything is unknown.
    pub fn identify(&self, picture: &Gray, fix: Option<Fix>, options: &IdentifyOptions) -> Result<Identification> {
        let mut identification = match options.method {
            IdentifyMethod::Default => self.inquire(picture, fix, options.min_score)?,
            method => self.attend(picture, fix, method)?.identification,
        };
        identification.candidates.truncate(options.candidates);
        Ok(identification)
    }

    fn inquire(&self, picture: &Gray, fix: Option<Fix>, min_score: f32) -> Result<Identification> {
        let (describer, cue) = (Describer::new(picture, &Region::Whole), Cue::new(fix));
        let query = Query::of(describer.upright());
        let mut inquiry = Inquiry::new(self, min_score);
        let nearby = inquiry.search(&query, cue)?;
        if let Some(widened) = cue.widened().filter(|_| inquiry.is_open()) {
            inquiry.search(&query, widened)?;
        }
        if inquiry.is_open() {
            inquiry.search_turned(&describer, cue, &nearby)?;
        }
        inquiry.challenge(&describer)?;
        Ok(inquiry.decide(|| flaws::flaws(picture, &query.scene)))
    }

    /// Identifies a photo, at `fix` or else where its EXIF data says that it was taken.
    pub fn identify_photo(&self, photo: &Photo, fix: Option<Fix>, options: &IdentifyOptions) -> Result<Identification> {
        self.identify(&photo.decode_gray()?, fix.or(photo.fix()), options)
    }

    /// Verifies every view of a few of the catalog's landmarks, with no index, and returns each landmark, best first.
    pub fn compare(&self, query: &Query, landmarks: &[&Landmark]) -> Result<Vec<Candidate>> {
        let mut inquiry = Inquiry::new(self, 0.0);
        inquiry.compare(query, landmarks)?;
        Ok(inquiry.into_candidates())
    }

    fn scenes(&self, views: &[&View]) -> Result<Vec<Arc<Scene>>> {
        let mut scenes: Vec<_> = views.iter().map(|view| self.scenes.get(&view.id)).collect();
        let missing: Vec<usize> = (0..views.len()).filter(|&n| scenes[n].is_none()).collect();
        let loaded = load_scenes(&self.catalog, &missing.iter().map(|&n| views[n]).collect::<Vec<_>>())?;
        for (n, scene) in missing.into_iter().zip(loaded) {
            let bytes = size_of::<Scene>() + size_of_val(&scene.codes[..]) + size_of_val(&scene.spots[..]);
            scenes[n] = Some(self.scenes.insert(views[n].id, scene, bytes));
        }
        Ok(scenes.into_iter().flatten().collect())
    }
}

/// The scenes of `views`, learned first where the catalog has none.
fn load_scenes(catalog: &Catalog, views: &[&View]) -> Result<Vec<Scene>> {
    if views.is_empty() {
        return Ok(Vec::new());
    }
    let parts =
        catalog.parts(PART, views, |photo, view| Ok(Scene::new(&photo.decode_gray()?, &view.region).to_bytes()))?;
    let damaged = || Error::Catalog { catalog: catalog.name().into(), cause: "a cached scene is damaged".into() };
    parts.iter().map(|bytes| Scene::from_bytes(bytes).ok_or_else(damaged)).collect()
}
