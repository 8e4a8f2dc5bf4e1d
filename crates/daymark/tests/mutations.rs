//! Everything that parses what users send gives a value or a one-line error, however it is mangled.
//!
//! `MUTATIONS=1000000 cargo test --release --test mutations` searches for longer.

use std::io::Cursor;
use std::path::Path;

use daymark::{
    Catalog, Details, Detector, Error, Event, FindOptions, Guide, GuideState, Identifier, IdentifyOptions, Image,
    Lesson, Lessons, Method, Moment, Photo, PhotoSource, Position, Region, Route, SearchOptions, Source, Subjects,
    Trail, samples,
};
use image::ImageFormat;

/// Parses mangled copies of `sound`, fewer of them the more `cost`ly that is.
fn survives(sound: &[u8], cost: u64, parse: impl Fn(&[u8]) -> Result<(), Error>) {
    parse(sound).unwrap();
    for (seed, bytes) in samples::mangled(sound, cost) {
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

/// A catalog with one landmark, `a`, and the picture of it.
fn small_catalog(folder: &Path) -> (Catalog, Image) {
    let (catalog, image) = (Catalog::open_or_create(folder.join("catalog.db")).unwrap(), samples::street(1, 160, 120));
    daymark::learn_one(&catalog, Lesson::new("a", PhotoSource::Loaded(Photo::encode("a.jpg", &image).unwrap())))
        .unwrap();
    (catalog, image)
}

#[test]
fn guide_states() {
    let folder = tempfile::tempdir().unwrap();
    let (catalog, frame) = small_catalog(folder.path());
    let guide = Guide::new(&catalog, Route::parse("route".as_ref(), b"landmark\na\na\na").unwrap().0).unwrap();
    let watched = r#"[{"seen":{"stop":1,"side":"left","nearness":1.0},"first_s":0,"last_s":1,"looks_unseen":2}]"#;
    let state = format!(r#"{{"next":2,"ahead":{watched},"glimpsed":{watched},"passed":[0,1.0],"came_near":true}}"#);
    survives(state.as_bytes(), 2, |bytes| {
        let Ok(mut state) = serde_json::from_slice::<GuideState>(bytes) else { return Ok(()) };
        guide.step(&mut state, &frame, Moment { frame: 0, time_s: 9.0 }, None).map(drop)
    });
}

#[test]
fn gpx_tracks() {
    let point =
        |second: u8| format!("<trkpt lat='1.5' lon='-2'><time>2024-05-01T10:00:0{second}.5+02:00</time></trkpt>");
    let gpx = format!("<?xml version='1.0'?><gpx xmlns='g'><trk><trkseg>{}{}</trkseg></trk></gpx>", point(1), point(2));
    survives(gpx.as_bytes(), 2, |bytes| through_a_file(bytes, |path| Trail::read(&[path]).map(drop)));
}

#[test]
fn a_damaged_journal_changes_no_sighting() {
    let (folder, photo) = (tempfile::tempdir().unwrap(), Photo::encode("", &samples::street(1, 96, 64)).unwrap());
    let paths = ["a.jpg", "b.jpg"].map(|name| folder.path().join(name));
    paths.iter().for_each(|path| std::fs::write(path, photo.bytes()).unwrap());
    let subjects = Subjects::from_photo(&photo, &Region::Whole);
    let detector = Detector::new(&subjects, &Method::Sift, FindOptions::default()).unwrap();
    let survey = |detector: &Detector, journal: &Path| {
        let (options, mut sightings) = (SearchOptions { journal: Some(journal.into()), ..Default::default() }, vec![]);
        let searched = daymark::search(detector, &paths.clone().map(Source::Photo), &options, |event| {
            sightings.extend(if let Event::Sighting(sighting) = event { Some(sighting) } else { None });
            Ok(())
        });
        searched.map(|()| sightings)
    };
    let journal = folder.path().join("journal");
    let whole = survey(&detector, &journal).unwrap();
    assert_eq!(whole.len(), 2);
    let resume = |path: &Path| survey(&detector, path).map(|sightings| assert_eq!(sightings, whole));
    survives(&std::fs::read(&journal).unwrap(), 10, |bytes| through_a_file(bytes, resume));

    let other = Detector::new(&subjects, &Method::SiftCosine, FindOptions::default()).unwrap();
    assert!(survey(&other, &journal).unwrap_err().to_string().contains("other landmarks or options"));
}

#[test]
fn catalogs_and_their_caches() {
    let folder = tempfile::tempdir().unwrap();
    let (_, image) = small_catalog(folder.path());
    let recognise = |path: &Path| {
        let catalog = Catalog::open(path)?;
        Detector::new(&Subjects::from_catalog(&catalog, &[])?, &Method::Default, FindOptions::default())?.find(&image);
        Identifier::new(catalog)?.identify(&image.to_gray(), None, &IdentifyOptions::default()).map(drop)
    };
    recognise(&folder.path().join("catalog.db")).unwrap();
    let sound = std::fs::read(folder.path().join("catalog.db")).unwrap();
    // A disk changes bytes and moves none. Each page is as likely to be hit, or the large cached parts would take it all.
    survives(b"12345678", 100, |salt| {
        let (mut bytes, mut rng) = (sound.clone(), fastrand::Rng::with_seed(crc32fast::hash(salt).into()));
        let used: Vec<_> = (0..bytes.len()).filter(|&n| bytes[n] != 0 && salt != b"12345678").collect();
        for _ in 0..used.len().min(3) {
            let page = rng.usize(..bytes.len() / 8192) * 8192;
            let on_page = &used[used.partition_point(|&n| n < page)..used.partition_point(|&n| n < page + 8192)];
            rng.choice(on_page).into_iter().for_each(|&n| bytes[n] = rng.u8(..));
        }
        through_a_file(&bytes, recognise)
    });
}

/// The index would take a view whose photo is not found for one that is being removed, and try again for ever.
#[test]
fn a_view_that_has_lost_its_photo_is_damage() {
    let folder = tempfile::tempdir().unwrap();
    let view = small_catalog(folder.path()).0.landmark("a").unwrap().views.remove(0);
    let sound = std::fs::read(folder.path().join("catalog.db")).unwrap();
    let digests = (0..sound.len()).filter(|&n| sound[n..].starts_with(view.sha256.as_bytes()));
    let errors = digests.filter_map(|n| {
        let bytes = [&sound[..n], b"x", &sound[n + 1..]].concat();
        through_a_file(&bytes, |path| Catalog::open(path)?.photo(view.id).map(drop)).err()
    });
    let errors: Vec<_> = errors.map(|error| error.to_string()).collect();
    assert!(!errors.is_empty() && errors.iter().all(|error| error.contains("damaged")), "{errors:?}");
}
