use super::*;

#[test]
fn an_identifier_follows_additions_removals_and_restorations() {
    let town = Town::of([]);
    let identifiers = [town.identifier(), town.identifier()];
    for number in 0..9 {
        town.learn(lesson(&number.to_string(), &building(number)));
        assert_eq!(name(&identifiers[number as usize % 2], number), Some(number.to_string()));
    }
    (0..7).for_each(|number| drop(town.catalog.remove(&number.to_string(), None).unwrap()));
    town.catalog.restore("3").unwrap();
    for identifier in &identifiers {
        assert_eq!(identifier.update().unwrap(), 3);
        assert_eq!((0..9).filter_map(|number| name(identifier, number)).collect::<Vec<_>>(), ["3", "7", "8"]);
    }
    // A root, and two blobs for each segment: what was merged away is gone.
    assert!(town.catalog.blob_keys("index/").unwrap().len() <= 5);
}

#[test]
fn the_stored_index_is_reused_and_a_damaged_one_is_built_again() {
    let town = Town::of(0..3);
    let expected = ask(&town.identifier(), &visit(1), None);
    let keys = town.catalog.blob_keys("index/").unwrap();
    assert_eq!(ask(&town.identifier(), &visit(1), None), expected);
    assert_eq!(town.catalog.blob_keys("index/").unwrap(), keys);
    for place in 0..keys.len() {
        let damaged = town.catalog.blob_keys("index/").unwrap().remove(place);
        assert!(town.catalog.swap_blobs("none", None, &[(damaged, vec![255; 9])], &[]).unwrap());
        assert_eq!(ask(&town.identifier(), &visit(1), None), expected);
        assert_eq!(town.catalog.blob_keys("index/").unwrap().len(), keys.len());
    }
}

#[test]
fn writers_and_readers_at_once_lose_nothing() {
    let town = Town::of([]);
    std::thread::scope(|scope| {
        for first in [0, 4, 8] {
            let town = &town;
            scope.spawn(move || {
                let identifier = Identifier::new(Catalog::open(town.folder.path().join("town.db")).unwrap()).unwrap();
                for number in first..first + 4 {
                    town.learn(lesson(&number.to_string(), &building(number)));
                    assert_eq!(name(&identifier, number), Some(number.to_string()));
                }
            });
        }
    });
    assert_eq!(town.identifier().update().unwrap(), 12);
}
