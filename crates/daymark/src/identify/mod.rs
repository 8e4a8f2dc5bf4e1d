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
mod neural;
mod options;
mod outline;
mod published;
mod query;
mod reply;
mod scene;
mod search;
mod second_opinion;
mod sense;
mod verify;
mod vocabulary;

use std::sync::Arc;

use daymark_vision::Dinov2;

use self::cache::Cache;
use self::cue::Cue;
pub use self::cue::{DEFAULT_ACCURACY_M, DEFAULT_RADIUS_M};
pub use self::distractors::add_distractors;
use self::index::Index;
pub use self::look_alike::LookAlike;
pub(crate) use self::neural::Exemplar;
use self::neural::Thumbnail;
pub use self::neural::{Weights, enable_neural, train_neural_vocabulary};
pub use self::options::{IdentifyMethod, IdentifyOptions};
use self::published::Models;
pub use self::published::{Attention, Fate, Voter};
pub use self::query::Query;
pub use self::reply::{Advice, Candidate, Identification, Search, Status};
use self::scene::Describer;
pub use self::scene::Scene;
use self::search::Inquiry;
pub(crate) use self::sense::PART;
use self::sense::Sense;
pub use self::verify::Verification;
pub use self::vocabulary::train_identify_vocabulary;
use crate::{Catalog, Fix, Gray, Landmark, Photo, Region, Result, View, ViewId};

/// The memory for the scenes of views that were verified lately: about 500 of them.
const SCENE_BYTES: usize = 48 << 20;

/// Tells which of a catalog's landmarks a photo shows.
///
/// One serves any number of threads. Each answer takes in every change that the catalog had when it was asked for.
pub struct Identifier {
    catalog: Catalog,
    index: Index,
    neural_index: Index,
    scenes: Cache<(Sense, ViewId), Scene>,
    models: Models,
}

impl Identifier {
    /// Opens the catalog's index, and first brings it up to date if it is behind.
    pub fn new(catalog: Catalog) -> Result<Self> {
        let identifier = Self {
            index: Index::new(catalog.clone(), Sense::Sift),
            neural_index: Index::new(catalog.clone(), Sense::Neural),
            catalog,
            scenes: Cache::new(SCENE_BYTES),
            models: Models::default(),
        };
        identifier.update().map(|_| identifier)
    }

    /// Takes in the catalog's changes now rather than at the next photo, and returns the number of views.
    pub fn update(&self) -> Result<usize> {
        if self.catalog.neural()?.is_some() {
            self.neural_index.update()?;
        }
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
        let query = Query::upright(&describer);
        let mut inquiry = Inquiry::new(self, &query, min_score);
        let nearby = inquiry.search(&query, cue)?;
        if let Some(widened) = cue.widened().filter(|_| inquiry.is_open()) {
            inquiry.search(&query, widened)?;
        }
        if inquiry.is_open() {
            inquiry.search_turned(&describer, cue, &nearby)?;
        }
        inquiry.challenge(&describer)?;
        let network = if inquiry.is_open() || inquiry.findings.is_tied() { self.network()? } else { None };
        if let Some(network) = network {
            inquiry.consult_network(network, &query, &Thumbnail::new(picture, &Region::Whole), cue)?;
        }
        Ok(inquiry.decide(|| flaws::flaws(picture, &query.scene, network.is_some())))
    }

    /// Identifies a photo, at `fix` or else where its EXIF data says that it was taken.
    pub fn identify_photo(&self, photo: &Photo, fix: Option<Fix>, options: &IdentifyOptions) -> Result<Identification> {
        self.identify(&photo.decode_gray()?, fix.or(photo.fix()), options)
    }

    /// Verifies every view of a few of the catalog's landmarks, with no index, and returns each landmark, best first.
    pub fn compare(&self, query: &Query, landmarks: &[&Landmark]) -> Result<Vec<Candidate>> {
        let mut inquiry = Inquiry::new(self, query, IdentifyOptions::default().min_score);
        inquiry.compare(query, landmarks)?;
        if let Some(thumbnail) = query.thumbnail.as_ref().filter(|_| inquiry.is_open())
            && let Some(network) = self.network()?
        {
            inquiry.weigh_by_network(network, thumbnail)?;
        }
        Ok(inquiry.into_candidates())
    }

    /// The network, if the catalog has neural features.
    fn network(&self) -> Result<Option<&'static Dinov2>> {
        self.catalog.neural()?.map(|weights| weights.network()).transpose()
    }

    fn scenes(&self, sense: Sense, views: &[&View]) -> Result<Vec<Arc<Scene>>> {
        let mut scenes: Vec<_> = views.iter().map(|view| self.scenes.get(&(sense, view.id))).collect();
        let missing: Vec<usize> = (0..views.len()).filter(|&n| scenes[n].is_none()).collect();
        let loaded = sense.scenes(&self.catalog, &missing.iter().map(|&n| views[n]).collect::<Vec<_>>())?;
        for (n, scene) in missing.into_iter().zip(loaded) {
            let bytes = size_of::<Scene>() + size_of_val(&scene.codes[..]) + size_of_val(&scene.spots[..]);
            scenes[n] = Some(self.scenes.insert((sense, views[n].id), scene, bytes));
        }
        Ok(scenes.into_iter().flatten().collect())
    }
}
