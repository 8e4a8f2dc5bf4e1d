//! Cutting an archive into jobs for other processes, and joining what they saw.

use std::ffi::OsString;
use std::path::PathBuf;

use daymark::{Piece, Result, Source, Span, Video};
use pyo3::prelude::*;

use crate::errors::Outcome;
use crate::work::run;
use crate::{from_json, to_json};

/// When a span of a video starts, and when the next one does.
pub type Times = (f64, Option<f64>);

/// A file's name in results, its path, and whether it is a video; or else why it cannot be scanned.
type Listed = (String, OsString, bool, Option<String>);

/// Each file that `path` stands for.
#[pyfunction]
pub fn list_sources(py: Python<'_>, path: PathBuf) -> Outcome<Vec<Listed>> {
    run(py, move |_| {
        let refused = |name, why| (name, OsString::new(), false, Some(why));
        let entry = |source: Result<Source>| match source {
            Ok(source) => match source.path() {
                Some(path) => (source.to_string(), path.into(), source.is_video(), None),
                None => refused(source.to_string(), format!("{source}: only files can be scanned")),
            },
            Err(error) => refused(path.display().to_string(), error.to_string()),
        };
        Ok(daymark::sources(&[&path]).into_iter().map(entry).collect())
    })
}

/// A video's length in seconds, or 0 if it does not say.
#[pyfunction]
pub fn video_duration(py: Python<'_>, path: PathBuf) -> Outcome<f64> {
    run(py, move |_| Ok(Video::open(path)?.info().duration_s.unwrap_or(0.0)))
}

#[pyfunction]
pub fn split_video(duration_s: f64, length_s: f64) -> Vec<Times> {
    Span::split(duration_s, length_s).into_iter().map(|span| (span.from_s, span.to_s)).collect()
}

/// A video's sightings, or `null` if its pieces do not meet, and its first fault.
#[pyfunction]
pub fn join_pieces(pieces: Vec<String>) -> Outcome<(String, Option<String>)> {
    let pieces: Vec<Piece> = pieces.iter().map(|piece| from_json(piece)).collect::<Result<_>>()?;
    let fault = pieces.iter().find_map(Piece::fault).map(String::from);
    Ok((to_json(&Piece::join(pieces)), fault))
}
