//! Where a finder's targets come from: a catalog, or one photo.

use std::path::Path;

use crate::{Catalog, Error, Landmark, Listing, Model, Part, Photo, Region, Result, Target, decode_view};

/// How a catalog caches a view's [`Model`].
pub(crate) const MODEL_PART: Part = Part { name: "find", version: Model::VERSION };

/// The most views to look for at once. Each costs memory, and time in every frame.
const MAX_TARGETS: usize = 2000;

impl Target {
    /// A landmark learned from one photo, with no catalog, and named after its file.
    pub fn from_photo(photo: &Photo, region: &Region) -> Result<Self> {
        let landmark = Path::new(photo.name()).file_stem().unwrap_or_default().to_string_lossy().into_owned();
        Ok(Self { landmark, view: 1, model: Model::learn(&decode_view(photo, region)?, region) })
    }

    /// Every view of the named landmarks, or of all when none is named. Models that are not cached yet are learned.
    pub fn from_catalog(catalog: &Catalog, names: &[String]) -> Result<Vec<Self>> {
        let landmarks: Result<Vec<_>> = match names {
            [] => catalog.landmarks(Listing::default()).take(MAX_TARGETS + 1).collect(),
            _ => names.iter().map(|name| catalog.landmark(name)).collect(),
        };
        Self::from_landmarks(catalog, &landmarks?)
    }

    /// Every view of these landmarks of `catalog`.
    pub fn from_landmarks(catalog: &Catalog, landmarks: &[Landmark]) -> Result<Vec<Self>> {
        let (names, views): (Vec<_>, Vec<_>) =
            landmarks.iter().flat_map(|landmark| landmark.views.iter().map(|view| (&landmark.name, view))).unzip();
        if views.is_empty() {
            return Err(Error::NotFound("the catalog has no landmarks; `daymark learn` adds one".into()));
        }
        if views.len() > MAX_TARGETS {
            let advice = "name the landmarks to look for, or use `identify` to tell which of many a photo shows";
            return Err(Error::Invalid(format!("`find` looks for {MAX_TARGETS} views at most; {advice}")));
        }
        let models =
            catalog.models(MODEL_PART, &views, |photo, view| Ok(Model::learn(&photo.decode()?, &view.region)))?;
        let targets = names.into_iter().zip(views).zip(models);
        Ok(targets.map(|((name, view), model)| Self { landmark: name.clone(), view: view.number, model }).collect())
    }
}
