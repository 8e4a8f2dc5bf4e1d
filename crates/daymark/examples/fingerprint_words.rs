//! Rebuilds the vocabularies that fingerprints embed. Raise the version of `PART` in `fingerprints/finder.rs` with them.
//!
//! Usage: `cargo run --release --example fingerprint_words PHOTOS crates/daymark/data/fingerprint-words.bin`

use std::path::PathBuf;

use daymark::{Error, Result, Vocabularies};

fn main() -> Result<()> {
    let arguments: Vec<PathBuf> = std::env::args_os().skip(1).map(PathBuf::from).collect();
    let [folder, out] = &arguments[..] else {
        return Err(Error::Invalid("give a folder of photos, and a file to write".into()));
    };
    let photos = daymark::photo_paths(&[folder]).into_iter().collect::<Result<Vec<_>>>()?;
    std::fs::write(out, Vocabularies::build(&photos)?.to_bytes()).map_err(Error::io(out))
}
