//! Where a finder's targets come from: a catalog, or one photo.

use crate::method::Named;
use crate::{Catalog, Landmark, Model, Part, Photo, Region, Result, Subjects, Target};

/// How a catalog caches a view's [`Model`].
pub(crate) const MODEL_PART: Part = Part { name: "find", version: Model::VERSION };

impl Subjects {
    /// Each view's model. Those that a catalog has not cached yet are learned.
    pub fn targets(&self) -> Result<Vec<Target>> {
        let models = self.cached(MODEL_PART, Model::learn)?.into_iter();
        Ok(models.map(|Named { landmark, view, item }| Target { landmark, view, model: item }).collect())
    }
}

impl Target {
    /// A landmark learned from one photo, with no catalog, and named after its file.
    pub fn from_photo(photo: &Photo, region: &Region) -> Result<Self> {
        Ok(Subjects::from_photo(photo, region).targets()?.remove(0))
    }

    /// Every view of the named landmarks, or of all when none is named.
    pub fn from_catalog(catalog: &Catalog, names: &[String]) -> Result<Vec<Self>> {
        Subjects::from_catalog(catalog, names)?.targets()
    }

    /// Every view of these landmarks of `catalog`.
    pub fn from_landmarks(catalog: &Catalog, landmarks: &[Landmark]) -> Result<Vec<Self>> {
        Subjects::from_landmarks(catalog, landmarks)?.targets()
    }
}
