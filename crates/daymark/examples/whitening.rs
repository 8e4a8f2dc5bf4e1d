//! Rebuilds `data/whitening.json` from folders of ordinary photos:
//! `cargo run --release --example whitening -- FOLDER... > whitening.json`.

use daymark::{Photo, photo_paths};
use daymark_vision::Whitening;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let folders: Vec<_> = std::env::args_os().skip(1).collect();
    let photos = photo_paths(&folders).into_iter().map(|path| Photo::open(path?)?.decode());
    let readable = photos.filter_map(|photo| photo.inspect_err(|error| eprintln!("skipped {error}")).ok());
    let whitening = Whitening::learn(readable).ok_or("give a folder of photos that are not blank")?;
    println!("{}", serde_json::to_string(&whitening)?);
    Ok(())
}
