//! Everything that parses what users send gives a value or a one-line error, however it is mangled.
//!
//! `MUTATIONS=1000000 cargo test --release --test mutations` searches for longer.

use std::io::Cursor;
use std::path::Path;

use daymark::{Catalog, Details, Error, Guide, GuideState, Lessons, Moment, Photo, Position, Region, Route, samples};
use fastrand::Rng;
use image::ImageFormat;

/// What parsers trip over.
const TOKENS: [&str; 22] = [
    "\"",
    ",",
    ";",
    "\t",
    "\r",
    "\n",
    "\0",
    "\u{feff}",
    "é",
    "−",
    "-",
    "NaN",
    "1e999",
    "1e-999",
    "0",
    "18446744073709551615",
    "<",
    ">",
    "&#0;",
    "[",
    "{",
    "null",
];

fn mangled(sound: &[u8], rng: &mut Rng) -> Vec<u8> {
    let mut bytes = sound.to_vec();
    for _ in 0..rng.u8(1..5) {
        let start = rng.usize(..=bytes.len());
        let span = start..bytes.len().min(start + rng.usize(..4));
        let from = rng.usize(..sound.len());
        let with = match rng.u8(..5) {
            0 => rng.choice(TOKENS).unwrap().into(),
            1 => sound[from..sound.len().min(from + rng.usize(..40))].to_vec(),
            2 => span.clone().map(|_| rng.choice([0, 1, 0x7f, 0x80, 0xff]).unwrap()).collect(),
            3 => span.clone().map(|_| rng.u8(..)).collect(),
            _ => Vec::new(),
        };
        bytes.splice(span, with);
    }
    bytes
}

/// Parses mangled copies of `sound`, fewer of them the more `cost`ly that is.
fn survives(sound: &[u8], cost: u64, parse: impl Fn(&[u8]) -> Result<(), Error>) {
    parse(sound).unwrap();
    let rounds = std::env::var("MUTATIONS").map_or(2000, |count| count.parse().unwrap()) / cost;
    for seed in 0..rounds {
        let bytes = mangled(sound, &mut Rng::with_seed(seed));
        let outcome = std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| parse(&bytes)));
        let message = outcome.unwrap_or_else(|_| panic!("seed {seed}")).err().map(|error| error.to_string());
        assert!(!message.is_some_and(|message| message.contains('\n')), "seed {seed}");
    }
}

fn through_a_file(bytes: &[u8], read: impl Fn(&Path) -> Result<(), Error>) -> Result<(), Error> {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, bytes).unwrap();
    read(file.path())
}

#[test]
fn tables() {
    let table = "Trip\r\n\r\nlandmark;image;x;y;w;h;polygon;lat;lon;title:de;data\r\n\
                 é;a.jpg;1;2;3,5;4;;−47,5;15;\"a;\r\nb\";[1]\r\nb;b\\c.jpg;;;;;1,1 9,1 5,9;;;;\r\n";
    let read = |path: &Path| Lessons::read(path)?.lessons.into_iter().try_for_each(|lesson| lesson.map(drop));
    survives(table.as_bytes(), 2, |bytes| through_a_file(bytes, read));
}

#[test]
fn routes() {
    let gpx =
        r#"<gpx><wpt lat="1.5" lon="2"><name>a</name><desc>Go</desc><time>2024-05-01T10:00:00Z</time></wpt></gpx>"#;
    for route in [gpx, "landmark,instruction,lat,lon\na,\"Left, then on\",1.5,2\n"] {
        survives(route.as_bytes(), 1, |bytes| Route::parse("route".as_ref(), bytes).map(drop));
    }
}

#[test]
fn regions_and_positions() {
    let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
    survives(b"47.5,15.25", 1, |bytes| text(bytes).parse::<Position>().map(drop));
    let photo = samples::street(1, 64, 48);
    let learn = |region: Region| {
        region.check(64, 48)?;
        daymark::rate(&photo, &region);
        daymark::Scene::new(&photo.to_gray(), &region);
        daymark::Model::learn(&photo, &region);
        Ok(())
    };
    survives(b"0.5,1.5,60.25,40.5", 20, |bytes| learn(Region::parse_box(&text(bytes))?));
    survives(b"0,1 63.5,2 30,47.5 20,20", 20, |bytes| learn(Region::parse_polygon(&text(bytes))?));
}

#[test]
fn details() {
    let json =
        br#"{"position":{"lat":1,"lon":2},"radius_m":50,"annotation":{"title":{"de":"a"},"link":"http://a.b/"}}"#;
    survives(json, 1, |bytes| serde_json::from_slice::<Details>(bytes).map_or(Ok(()), |details| details.check()));
}

#[test]
fn export_files() {
    let read = |path: &Path| daymark::read_export(path)?.try_for_each(|lesson| lesson.map(drop));
    survives(include_bytes!("fixtures/export-1.daymark"), 2, |bytes| through_a_file(bytes, read));
}

#[test]
fn photos() {
    let sign = samples::street(1, 40, 24);
    let pixels = image::RgbaImage::from_raw(40, 24, sign.values().as_flattened().to_vec()).unwrap();
    let mut files = vec![Photo::encode("", &sign).unwrap().bytes().to_vec()];
    files.push(heifer::encode_rgba8(40, 24, &pixels, &Default::default()).unwrap());
    for format in [ImageFormat::Png, ImageFormat::WebP, ImageFormat::Tiff] {
        let mut file = Cursor::new(Vec::new());
        pixels.write_to(&mut file, format).unwrap();
        files.push(file.into_inner());
    }
    for file in files {
        survives(&file, 4, |bytes| {
            let photo = Photo::from_bytes("photo", bytes.to_vec())?;
            photo.check_pixels(1 << 20)?;
            photo
                .decode_gray()
                .and(photo.decode())
                .map(|image| assert_eq!((image.width(), image.height()), photo.size()))
        });
    }
}

#[test]
fn guide_states() {
    let (folder, frame) = (tempfile::tempdir().unwrap(), samples::street(1, 160, 120));
    let catalog = Catalog::open_or_create(folder.path().join("catalog.db")).unwrap();
    let photo = daymark::PhotoSource::Loaded(Photo::encode("a.jpg", &frame).unwrap());
    daymark::learn_one(&catalog, daymark::Lesson::new("a", photo)).unwrap();
    let guide = Guide::new(&catalog, Route::parse("route".as_ref(), b"landmark\na\na\na").unwrap().0).unwrap();
    let watched = r#"[{"seen":{"stop":1,"side":"left","nearness":1.0},"first_s":0,"last_s":1,"looks_unseen":2}]"#;
    let state = format!(r#"{{"next":2,"ahead":{watched},"glimpsed":{watched},"passed":[0,1.0],"came_near":true}}"#);
    survives(state.as_bytes(), 2, |bytes| {
        let Ok(mut state) = serde_json::from_slice::<GuideState>(bytes) else { return Ok(()) };
        guide.step(&mut state, &frame, Moment { frame: 0, time_s: 9.0 }, None).map(drop)
    });
}
