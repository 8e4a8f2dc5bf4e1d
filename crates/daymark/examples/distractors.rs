//! Grows a catalog with generated landmarks, for `bench/identify_scale.py`.
//!
//! Usage: `distractors CATALOG PHOTOS TOTAL`, where the landmarks' features are cut from the folder `PHOTOS`.

use daymark::{Catalog, Error, Identifier, Photo, Region, Result, Scene};
use rayon::prelude::*;

fn main() -> Result<()> {
    let usage = || Error::Invalid("usage: distractors CATALOG PHOTOS TOTAL".into());
    let [catalog, photos, total] = std::env::args().skip(1).collect::<Vec<_>>().try_into().map_err(|_| usage())?;
    let (catalog, total) = (Catalog::open(catalog)?, total.parse().map_err(|_| usage())?);
    let scene = |path: Result<_>| Ok(Scene::new(&Photo::open(path?)?.decode_gray()?, &Region::Whole));
    let scenes: Vec<Scene> = daymark::photo_paths(&[photos]).into_par_iter().map(scene).collect::<Result<_>>()?;
    daymark::add_distractors(&catalog, &scenes, catalog.count()?..total)?;
    Identifier::new(catalog).map(drop)
}
