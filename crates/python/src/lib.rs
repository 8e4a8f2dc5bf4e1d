//! `daymark._native`, on which the Python package is built.
//!
//! Python checks arguments and shapes results; this side converts pixels and calls the library without the GIL.
//! Results and details cross as the JSON that the command line prints, so that both have the same words and numbers.

mod archive;
mod catalog;
mod errors;
mod finder;
mod parts;
mod picture;
mod sorting;
mod work;

use std::ffi::OsString;

use pyo3::prelude::*;

/// Runs the `daymark` command, and gives its exit code.
#[pyfunction]
fn run_command(py: Python<'_>, command_line: Vec<OsString>) -> u8 {
    py.detach(|| daymark_cli::run(command_line))
}

fn to_json(value: &impl serde::Serialize) -> String {
    serde_json::to_string(value).expect("results serialise")
}

fn from_json<T: serde::de::DeserializeOwned>(text: &str) -> daymark::Result<T> {
    serde_json::from_str(text).map_err(|cause| daymark::Error::Invalid(cause.to_string()))
}

#[pymodule]
mod _native {
    #[pymodule_export]
    use super::{
        archive::{join_pieces, list_sources, split_video, video_duration},
        catalog::Catalog,
        finder::{Events, Finder, Tracker},
        parts::{Sift, find_homography, ratio_matches},
        picture::{Picture, photo_paths},
        run_command,
        sorting::{dedup, rank},
        work::set_threads,
    };

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");
}
