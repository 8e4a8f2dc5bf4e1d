//! The views that a method learns from: photos at hand, or a catalog's.

use std::collections::HashMap;
use std::path::Path;

use daymark_vision::Image;
use rayon::prelude::*;
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::{Catalog, Error, Landmark, Listing, Part, Photo, Region, Result, View, decode_view};

/// The most views to look for at once. Each costs memory, and time in every frame.
const MAX_VIEWS: usize = 2000;

/// The landmarks to look for, before anything is learned from them.
pub struct Subjects(Origin);

enum Origin {
    Photos(Vec<Named<(Photo, Region)>>),
    Catalog(Catalog, Vec<Named<View>>),
}

/// Something that belongs to one view of a landmark.
pub(crate) struct Named<T> {
    pub landmark: String,
    pub view: u32,
    pub item: T,
}

impl<T> Named<T> {
    pub fn with<U>(&self, item: U) -> Named<U> {
        Named { landmark: self.landmark.clone(), view: self.view, item }
    }
}

impl Subjects {
    /// The landmark in `region` of one photo, named after its file.
    pub fn from_photo(photo: &Photo, region: &Region) -> Self {
        let name = Path::new(photo.name()).file_stem().unwrap_or_default().to_string_lossy().into_owned();
        Self::from_photos([(name, photo.clone(), region.clone())])
    }

    /// Named regions of photos. A further photo under one name is a further view.
    pub fn from_photos(photos: impl IntoIterator<Item = (String, Photo, Region)>) -> Self {
        let mut views = HashMap::new();
        let named = photos.into_iter().map(|(landmark, photo, region)| {
            let view = *views.entry(landmark.clone()).and_modify(|view| *view += 1).or_insert(1);
            Named { landmark, view, item: (photo, region) }
        });
        Self(Origin::Photos(named.collect()))
    }

    /// Every view of the named landmarks, or of all when none is named.
    pub fn from_catalog(catalog: &Catalog, names: &[String]) -> Result<Self> {
        let landmarks: Result<Vec<_>> = match names {
            [] => catalog.landmarks(Listing::default()).take(MAX_VIEWS + 1).collect(),
            _ => names.iter().map(|name| catalog.landmark(name)).collect(),
        };
        Self::from_landmarks(catalog, &landmarks?)
    }

    /// Every view of these landmarks of `catalog`.
    pub fn from_landmarks(catalog: &Catalog, landmarks: &[Landmark]) -> Result<Self> {
        let named = |landmark: &Landmark, view: &View| Named {
            landmark: landmark.name.clone(),
            view: view.number,
            item: view.clone(),
        };
        let views: Vec<_> =
            landmarks.iter().flat_map(|landmark| landmark.views.iter().map(|view| named(landmark, view))).collect();
        if views.is_empty() {
            return Err(Error::NotFound("the catalog has no landmarks; `daymark learn` adds one".into()));
        }
        if views.len() > MAX_VIEWS {
            let advice = "name the landmarks to look for, or use `identify` to tell which of many a photo shows";
            return Err(Error::Invalid(format!("`find` looks for {MAX_VIEWS} views at most; {advice}")));
        }
        Ok(Self(Origin::Catalog(catalog.clone(), views)))
    }

    /// Each view's landmark.
    pub fn names(&self) -> Vec<&str> {
        match &self.0 {
            Origin::Photos(photos) => photos.iter().map(|named| named.landmark.as_str()).collect(),
            Origin::Catalog(_, views) => views.iter().map(|named| named.landmark.as_str()).collect(),
        }
    }

    /// What `learn` makes of each view's landmark name, pixels and region, on every core.
    pub(crate) fn learn<T: Send>(&self, learn: impl Fn(&str, &Image, &Region) -> T + Sync) -> Result<Vec<Named<T>>> {
        let study = |name: &str, photo: &Photo, region: &Region| Ok(learn(name, &decode_view(photo, region)?, region));
        match &self.0 {
            Origin::Photos(photos) => {
                photos.par_iter().map(|it| Ok(it.with(study(&it.landmark, &it.item.0, &it.item.1)?))).collect()
            }
            Origin::Catalog(catalog, views) => {
                let each =
                    |it: &Named<View>| Ok(it.with(study(&it.landmark, &catalog.photo(it.item.id)?, &it.item.region)?));
                views.par_iter().map(each).collect()
            }
        }
    }

    /// As [`Subjects::learn`], for a `part` that a catalog caches.
    pub(crate) fn cached<T: Serialize + DeserializeOwned + Send>(
        &self,
        part: Part,
        learn: impl Fn(&Image, &Region) -> T + Sync,
    ) -> Result<Vec<Named<T>>> {
        let Origin::Catalog(catalog, named) = &self.0 else {
            return self.learn(|_, image, region| learn(image, region));
        };
        let views: Vec<_> = named.iter().map(|named| &named.item).collect();
        let parts = catalog.models(part, &views, |photo, view| Ok(learn(&photo.decode()?, &view.region)))?;
        Ok(named.iter().zip(parts).map(|(named, part)| named.with(part)).collect())
    }
}
