//! Rebuilds a vocabulary that `identify` embeds. Raise its part's version in `identify/sense.rs` along with it.
//!
//! Usage: `identify_vocabulary PHOTOS crates/daymark/data/identify.bin`, or `.../neural.bin` for the neural one.

use std::path::PathBuf;

use daymark::{Error, Photo, Result};

/// The network is run on one photo in this many, which is plenty.
const NEURAL_SAMPLING: usize = 4;

fn main() -> Result<()> {
    let arguments: Vec<PathBuf> = std::env::args_os().skip(1).map(PathBuf::from).collect();
    let [folder, out] = &arguments[..] else {
        return Err(Error::Invalid("give a folder of photos, and a file to write".into()));
    };
    let photos = daymark::photo_paths(&[folder]).into_iter().map(|path| Photo::open(path?));
    let vocabulary = if out.ends_with("neural.bin") {
        daymark::train_neural_vocabulary(&photos.step_by(NEURAL_SAMPLING).collect::<Result<Vec<_>>>()?)?
    } else {
        daymark::train_identify_vocabulary(&photos.collect::<Result<Vec<_>>>()?)?
    };
    std::fs::write(out, vocabulary).map_err(Error::io(out))
}
