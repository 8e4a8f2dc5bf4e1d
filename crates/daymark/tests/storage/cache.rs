use std::sync::atomic::{AtomicU8, Ordering};

use daymark::Part;

use crate::store::*;

on_both_databases!(a_part_is_learned_again_only_when_outdated_or_damaged, blobs_are_swapped_all_or_none);

fn a_part_is_learned_again_only_when_outdated_or_damaged(store: &Store) {
    let (catalog, learned) = (store.open(), AtomicU8::new(0));
    teach(&catalog, "a", 1);
    teach(&catalog, "a", 2);
    let (landmark, revision) = (catalog.landmark("a").unwrap(), catalog.revision().unwrap());
    let views = [1, 0].map(|n| &landmark.views[n]);
    let times_learned = |version| {
        let parts = catalog.parts(Part { name: "test", version }, &views, |photo, _| {
            learned.fetch_add(1, Ordering::Relaxed);
            Ok(photo.name().into())
        });
        assert_eq!(parts.unwrap(), [b"2.jpg", b"1.jpg"]);
        learned.swap(0, Ordering::Relaxed)
    };
    assert_eq!([1, 1, 2, 2].map(times_learned), [2, 0, 2, 0]);
    store.tamper(&format!("UPDATE parts SET bytes = substr(bytes, 2) WHERE view_id = {}", views[0].id));
    assert_eq!([2, 2].map(times_learned), [1, 0]);
    assert_eq!(catalog.revision().unwrap(), revision, "caching is no change");
}

fn blobs_are_swapped_all_or_none(store: &Store) {
    let catalog = store.open();
    let blob = |name: &str, byte: u8| (name.to_owned(), vec![byte]);
    assert!(catalog.swap_blobs("t/list", None, &[blob("t/list", 1), blob("t/a", 7), blob("u", 0)], &[]).unwrap());
    assert!(!catalog.swap_blobs("t/list", None, &[blob("t/list", 2), blob("t/b", 8)], &["t/a".into()]).unwrap());
    assert_eq!(catalog.blobs(&["t/b", "t/a", "t/a"]).unwrap(), [None, Some(vec![7]), Some(vec![7])]);
    assert!(catalog.swap_blobs("t/list", Some(&[1]), &[blob("t/list", 2), blob("t/b", 8)], &["t/a".into()]).unwrap());
    assert_eq!(catalog.blob_keys("t/").unwrap(), ["t/b", "t/list"]);
}
