//! `identify` on drawn buildings.

mod answers;
mod index;
mod neural;
mod positions;
mod published;

use daymark::samples::photograph_again;
use daymark::{
    Catalog, Details, Fix, Gray, Identification, Identifier, IdentifyOptions, Image, Lesson, Photo, PhotoSource,
    Position,
};
use tempfile::TempDir;

/// A catalog in a folder of its own.
struct Town {
    catalog: Catalog,
    folder: TempDir,
}

/// A facade of overlapping tiles, which shares nothing with any other.
fn building(number: u64) -> Image {
    let (mut random, mut image) =
        (fastrand::Rng::with_seed(number), Image::from_fn(480, 360, |_, _| [128, 128, 128, 255]));
    for tile in 0..900 {
        let [width, height] = [(); 2].map(|()| random.usize(5..12 + 20_000 / (200 + tile)));
        let (x, y, shade) = (random.usize(..480 - width), random.usize(..360 - height), random.u8(..));
        (y..y + height).for_each(|y| image.row_mut(y)[x..x + width].fill([shade, shade, shade, 255]));
    }
    image
}

fn visit(number: u64) -> Gray {
    photograph_again(&building(number), number).to_gray()
}

fn lesson(name: &str, image: &Image) -> Lesson {
    Lesson::new(name, PhotoSource::Loaded(Photo::encode(name, image).unwrap()))
}

fn fix(lat: f64, lon: f64) -> Option<Fix> {
    Some(Fix { position: Position::new(lat, lon).unwrap(), accuracy_m: Some(20.0) })
}

impl Town {
    /// A town of these buildings, named by their numbers, with no positions.
    fn of(numbers: impl IntoIterator<Item = u64>) -> Self {
        let folder = TempDir::new().unwrap();
        let town = Self { catalog: Catalog::open_or_create(folder.path().join("town.db")).unwrap(), folder };
        numbers.into_iter().for_each(|number| town.learn(lesson(&number.to_string(), &building(number))));
        town
    }

    fn learn(&self, lesson: Lesson) {
        daymark::learn_one(&self.catalog, lesson).unwrap();
    }

    fn learn_at(&self, name: &str, number: u64, at: Option<Fix>, radius_m: Option<f64>) {
        let details = Details { position: at.map(|fix| fix.position), radius_m, ..Details::default() };
        self.learn(Lesson { details, ..lesson(name, &building(number)) });
    }

    fn identifier(&self) -> Identifier {
        Identifier::new(self.catalog.clone()).unwrap()
    }
}

fn ask(identifier: &Identifier, picture: &Gray, fix: Option<Fix>) -> Identification {
    identifier.identify(picture, fix, &IdentifyOptions::default()).unwrap()
}

fn name(identifier: &Identifier, number: u64) -> Option<String> {
    ask(identifier, &visit(number), None).landmark
}
