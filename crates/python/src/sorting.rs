//! Ranking photos, and grouping their copies.

use daymark::{Error, RankOptions, Signature, Stop, Weights};
use pyo3::prelude::*;

use crate::errors::{Batch, Outcome, batch};
use crate::from_json;
use crate::picture::Picture;
use crate::work::run;

/// With `is_strict`, the first photo that cannot be read ends the work.
#[pyfunction]
pub fn rank(
    py: Python<'_>,
    model: Picture,
    region: &str,
    photos: Vec<Picture>,
    diverse: bool,
    neural: bool,
    is_strict: bool,
) -> Outcome<Batch> {
    let region = from_json(region)?;
    let (ranked, errors) = run(py, move |stop| {
        let neural = neural.then(|| Weights::in_folder(None)).transpose()?;
        let options = RankOptions { diverse, neural, ..RankOptions::default() };
        let (photos, mut errors) = (until(stop, photos).map(|picture| picture.photo()), Vec::new());
        let report = |outcome: Result<_, _>| outcome.unwrap_or_else(|error| note(error, &mut errors, is_strict, stop));
        Ok((daymark::rank(&model.photo()?, &region, photos, &options, report)?, errors))
    })?;
    Ok(batch(&ranked, errors))
}

#[pyfunction]
pub fn dedup(py: Python<'_>, photos: Vec<Picture>, is_strict: bool) -> Outcome<Batch> {
    Signature::check_count(photos.len())?;
    let (groups, errors) = run(py, move |stop| {
        let (mut signatures, mut errors) = (Vec::new(), Vec::new());
        let keep = |signature| {
            match signature {
                Ok(signature) => signatures.push(signature),
                Err(error) => note(error, &mut errors, is_strict, stop),
            }
            Ok(())
        };
        daymark::for_each_ordered(until(stop, photos), |picture| Signature::new(&picture.photo()?), keep)?;
        Ok((if stop.is_requested() { Vec::new() } else { daymark::dedup(&signatures) }, errors))
    })?;
    Ok(batch(&groups, errors))
}

fn until(stop: &Stop, photos: Vec<Picture>) -> impl Iterator<Item = Picture> {
    photos.into_iter().take_while(|_| !stop.is_requested())
}

fn note(error: Error, errors: &mut Vec<Error>, is_strict: bool, stop: &Stop) {
    errors.push(error);
    if is_strict {
        stop.request();
    }
}
