//! Rebuilds the vocabulary that `identify` embeds. Raise `identify::PART`'s version along with it.
//!
//! Usage: `cargo run --release --example identify_vocabulary PHOTOS crates/daymark/data/identify.bin`

use std::path::PathBuf;

use daymark::{Error, Photo, Result};

fn main() -> Result<()> {
    let arguments: Vec<PathBuf> = std::env::args_os().skip(1).map(PathBuf::from).collect();
    let [folder, out] = &arguments[..] else {
        return Err(Error::Invalid("give a folder of photos, and a file to write".into()));
    };
    let paths = daymark::photo_paths(std::slice::from_ref(folder));
    let photos = paths.into_iter().map(|path| Photo::open(path?)).collect::<Result<Vec<_>>>()?;
    std::fs::write(out, daymark::train_identify_vocabulary(&photos)?).map_err(Error::io(out))
}
