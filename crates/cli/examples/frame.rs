//! Times the library on one frame, for `bench/python.py`. It is here so that it has the command's allocator.
//!
//! Usage: `frame MODEL PHOTO`. For each line of standard input, it finds once and prints the seconds that took.

use std::error::Error;
use std::hint::black_box;
use std::time::Instant;

use daymark::{FindOptions, Finder, Photo, Region, Target};
use daymark_cli as _;

fn main() -> Result<(), Box<dyn Error>> {
    let [_, model, photo] = &std::env::args().collect::<Vec<_>>()[..] else {
        return Err("usage: frame MODEL PHOTO".into());
    };
    let finder = Finder::new(vec![Target::from_photo(&Photo::open(model)?, &Region::Whole)?], FindOptions::default());
    let image = Photo::open(photo)?.decode()?;
    for _ in std::io::stdin().lines() {
        let start = Instant::now();
        black_box(finder.find(&image));
        println!("{}", start.elapsed().as_secs_f64());
    }
    Ok(())
}
