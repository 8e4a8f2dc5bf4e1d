//! Finds the sample sign in a sample photo. Run it from the project's root.

use daymark::{FindOptions, Finder, Photo, Region, Target};

fn main() -> daymark::Result<()> {
    let sign = Target::from_photo(&Photo::open("samples/sign.jpg")?, &Region::Whole)?;
    let finder = Finder::new(vec![sign], FindOptions::default());
    for detection in finder.find(&Photo::open("samples/streets/street-2.jpg")?.decode()?) {
        println!("{} scores {:.2} at {:?}", detection.landmark, detection.score, detection.bounds);
    }
    Ok(())
}
