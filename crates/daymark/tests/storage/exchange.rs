use std::path::{Path, PathBuf};

use daymark::{Catalog, Lesson, Position, Region, export, export_geojson, learn, learn_one, read_export};
use serde_json::{Value, json};

use crate::store::*;

on_both_databases!(a_catalog_moves_in_and_out_whole);

fn exported_town(store: &Store) -> (Catalog, PathBuf) {
    let (catalog, file) = (store.open(), store.folder.path().join("town.daymark"));
    let tower = json!({"position": {"lat": 47.07123456789012, "lon": 15.4}, "annotation": {"title": {"de": "Turm"}}});
    teach_with(&catalog, "../tower", 1, tower);
    let (region, camera) = (Region::parse_box("1,2,9,8").unwrap(), Some(Position { lat: 3.0, lon: 4.0 }));
    learn_one(&catalog, Lesson { region, camera, ..lesson("../tower", 2) }).unwrap();
    teach(&catalog, "gate", 3);
    assert_eq!(export(&catalog, all(&catalog).into_iter().map(Ok), &file).unwrap(), 2);
    (catalog, file)
}

/// Gives the errors.
fn import(catalog: &Catalog, file: &Path) -> Vec<String> {
    let mut errors = Vec::new();
    learn(catalog, read_export(file).unwrap(), |outcome| errors.extend(outcome.err().map(|it| it.to_string())))
        .unwrap();
    errors
}

fn users_data(catalog: &Catalog) -> Value {
    all(catalog).iter().map(|landmark| json!([landmark.name, landmark.details, landmark.views])).collect()
}

fn a_catalog_moves_in_and_out_whole(store: &Store) {
    let (first, last) = (Store::sqlite(), Store::sqlite());
    let ((original, file), catalog) = (exported_town(&first), store.open());
    assert!(import(&catalog, &file).is_empty() && import(&catalog, &file).is_empty());
    export(&catalog, all(&catalog).into_iter().map(Ok), &file).unwrap();
    assert!(import(&last.open(), &file).is_empty());
    assert_eq!(users_data(&last.open()), users_data(&original));
}

#[test]
fn damage_anywhere_is_an_error_or_harmless() {
    let store = Store::sqlite();
    let (_, file) = exported_town(&store);
    let (whole, mut rng) = (std::fs::read(&file).unwrap(), fastrand::Rng::with_seed(1));
    let views_read = |bytes: &[u8]| {
        std::fs::write(&file, bytes).unwrap();
        read_export(&file).and_then(Iterator::collect::<daymark::Result<Vec<_>>>).map(|lessons| lessons.len()).ok()
    };
    let end = whole.iter().rposition(|&byte| byte != 0).unwrap();
    assert!((0..end).step_by(97).all(|length| views_read(&whole[..length]).is_none()));
    for _ in 0..500 {
        let mut bytes = whole.clone();
        bytes[rng.usize(..end)] = rng.u8(..);
        assert!(matches!(views_read(&bytes), None | Some(3)));
    }
}

#[test]
fn a_newer_export_or_an_enormous_entry_is_refused() {
    let store = Store::sqlite();
    let (catalog, file) = exported_town(&store);
    let whole = std::fs::read(&file).unwrap();
    let patched =
        |at: usize, with: &[u8]| std::fs::write(&file, [&whole[..at], with, &whole[at + with.len()..]].concat());
    patched(512, br#"{"format":2}"#).unwrap();
    assert!(read_export(&file).err().unwrap().to_string().contains("newer Daymark"));
    patched(1024 + 124, b"77777777777").unwrap();
    assert!(import(&catalog, &file)[0].contains("likely size"));
}

#[test]
fn geojson_puts_longitude_first() {
    let store = Store::sqlite();
    let (catalog, file) = exported_town(&store);
    export_geojson(all(&catalog).into_iter().map(Ok), &file).unwrap();
    let map: Value = serde_json::from_slice(&std::fs::read(file).unwrap()).unwrap();
    assert_eq!(map["features"][0]["geometry"]["coordinates"], json!([15.4, 47.07123456789012]));
    assert_eq!(map["features"][0]["properties"], json!({"name": "../tower", "views": 2, "title:de": "Turm"}));
    assert_eq!(map["features"][1]["geometry"], Value::Null);
}
