//! What is particular to a catalog in a file.

use std::path::Path;

use daymark::{Catalog, Listing, Target, learn_one, read_export};
use serde_json::json;

use crate::store::*;

#[test]
fn a_read_only_catalog_still_serves() {
    let store = Store::sqlite();
    teach(&store.open(), "a", 1);
    // A later write version in SQLite's header makes the file read-only, which permissions would not for root.
    let mut bytes = std::fs::read(&store.location).unwrap();
    bytes[18] = 3;
    std::fs::write(&store.location, &bytes).unwrap();

    let catalog = Catalog::open(&store.location).unwrap();
    assert!(catalog.is_read_only());
    assert_eq!(Target::from_catalog(&catalog, &[]).unwrap().len(), 1);
    assert!(learn_one(&catalog, lesson("b", 2)).unwrap_err().to_string().contains("read-only"));
    assert_eq!(std::fs::read(&store.location).unwrap(), bytes);
}

#[test]
fn another_programs_database_is_left_alone() {
    let store = Store::sqlite();
    store.tamper("CREATE TABLE recipes (name TEXT)");
    let before = std::fs::read(&store.location).unwrap();
    assert!(Catalog::open_or_create(&store.location).err().unwrap().to_string().contains("not a Daymark catalog"));
    assert_eq!(std::fs::read(&store.location).unwrap(), before);
}

#[test]
fn any_file_name_will_do() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("100%25 mine #1 é.db");
    teach(&Catalog::open_or_create(&path).unwrap(), "a", 1);
    assert_eq!(std::fs::read_dir(&folder).unwrap().map(|entry| entry.unwrap().path()).collect::<Vec<_>>(), [path]);
}

#[test]
fn a_purged_photo_leaves_no_trace_in_the_file() {
    let store = Store::sqlite();
    let (catalog, photo) = (store.open(), photo(1));
    let pixels = &photo.bytes()[photo.bytes().len() - 40..];
    let is_there = || std::fs::read(&store.location).unwrap().windows(pixels.len()).any(|window| window == pixels);
    teach(&catalog, "a", 1);
    catalog.remove("a", None).unwrap();
    assert!(is_there());
    catalog.purge("a").unwrap();
    assert!(!is_there());
}

/// These files were written by the first release, and are never written again.
#[test]
fn files_of_format_1_open_whole() {
    let fixtures = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures");
    let (stored, imported) = (Store::sqlite(), Store::sqlite());
    std::fs::copy(fixtures.join("catalog-1.db"), &stored.location).unwrap();
    let lessons = read_export(&fixtures.join("export-1.daymark")).unwrap();
    daymark::learn(&imported.open(), lessons, |learned| drop(learned.unwrap())).unwrap();

    for catalog in [stored.open(), imported.open()] {
        let tower = catalog.landmark("tower").unwrap();
        let annotation = json!({"title": {"de": "Turm"}, "link": "https://example.org/", "data": {"floors": 3}});
        let expected = json!({"position": {"lat": 47.5, "lon": 15.25}, "radius_m": 300, "annotation": annotation});
        assert_eq!(tower.details, details(expected));
        let regions: Vec<_> = tower.views.iter().map(|view| view.region.to_string()).collect();
        assert_eq!(regions, ["whole photo", "box 2,2,50,18", "polygon of 3 corners"]);
        assert_eq!(Target::from_catalog(&catalog, &[]).unwrap().len(), 3);
    }
    assert_eq!(names(stored.open().page(&Listing { removed: true, ..Listing::default() }, 9).unwrap()), ["gate"]);
}
