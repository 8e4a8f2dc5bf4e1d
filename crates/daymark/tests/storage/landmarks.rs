use daymark::{Catalog, Details, Error, Expect, Lesson, Listing, Position, Rect, Region, learn, learn_one};
use serde_json::json;

use crate::store::*;

on_both_databases!(
    what_is_learned_reads_back_exactly,
    learning_again_changes_nothing,
    a_bad_lesson_fails_alone,
    a_stale_edit_is_refused,
    a_removed_landmark_can_be_restored_until_purged,
    view_numbers_are_never_used_again,
    readers_can_follow_every_change,
    pages_and_searches_take_text_literally,
    near_is_right_at_the_antimeridian_and_the_pole,
    writers_at_once_lose_nothing,
    a_newer_format_is_refused,
    a_changed_photo_is_noticed,
);

fn what_is_learned_reads_back_exactly(store: &Store) {
    let name = "Café'); DROP TABLE views; -- 東京";
    let said = json!({
        "position": {"lat": -33.856784123, "lon": 151.215297456}, "radius_m": 350.5,
        "annotation": {"title": {"default": "a\0b", "pt-br": "Ópera"}, "link": "https://example.org/", "data": [1, null]},
    });
    let region = Region::parse_polygon("1,1 14.5,2 8,11").unwrap();
    let camera = Some(Position { lat: 1.5, lon: 2.5 });
    learn_one(
        &store.open(),
        Lesson { region: region.clone(), camera, details: details(said.clone()), ..lesson(name, 1) },
    )
    .unwrap();

    let catalog = store.open();
    let landmark = catalog.landmark(name).unwrap();
    let view = &landmark.views[0];
    assert_eq!(landmark.details, details(said));
    assert_eq!((&view.region, view.position, view.width, view.height), (&region, camera, 16, 12));
    assert_eq!((view.source.as_str(), catalog.photo(view.id).unwrap().bytes()), ("1.jpg", photo(1).bytes()));
}

fn learning_again_changes_nothing(store: &Store) {
    let catalog = store.open();
    let run = || {
        let mut new = Vec::new();
        let lessons = [("a", 1), ("a", 2), ("a", 1), ("b", 1)].map(|(name, seed)| Ok(lesson(name, seed)));
        learn(&catalog, lessons, |learned| new.push(learned.unwrap().new)).unwrap();
        (new, catalog.revision().unwrap(), all(&catalog))
    };
    let (first, second) = (run(), run());
    assert_eq!((first.0, second.0), (vec![true, true, false, true], vec![false; 4]));
    assert_eq!((first.1, first.2), (second.1, second.2));
    assert_eq!(store.tamper("UPDATE photos SET bytes = bytes"), 2, "a photo is stored once");
}

fn a_bad_lesson_fails_alone(store: &Store) {
    let (catalog, mut outcomes) = (store.open(), Vec::new());
    let lessons = [
        lesson("a", 1),
        Lesson { region: Region::Box(Rect::new(10.0, 0.0, 20.0, 5.0)), ..lesson("outside", 2) },
        Lesson { expect: Expect::New, ..lesson("a", 3) },
        Lesson { expect: Expect::Existing, ..lesson("absent", 4) },
        lesson("b", 5),
    ];
    learn(&catalog, lessons.map(Ok), |outcome| outcomes.push(outcome)).unwrap();
    use Error::{BadFile, Conflict, NotFound};
    assert!(matches!(outcomes[..], [Ok(_), Err(BadFile { .. }), Err(Conflict(_)), Err(NotFound(_)), Ok(_)]));
    assert_eq!(names(all(&catalog)), ["a", "b"]);
}

fn a_stale_edit_is_refused(store: &Store) {
    let catalog = store.open();
    teach(&catalog, "a", 1);
    teach(&catalog, "taken", 2);
    let read = Some(catalog.landmark("a").unwrap().version);
    let first = catalog.edit("a", read, "a", details(json!({"radius_m": 10}))).unwrap();
    assert!(matches!(catalog.edit("a", read, "a", Details::default()), Err(Error::Stale(_))));
    assert!(matches!(catalog.remove("a", read), Err(Error::Stale(_))));
    assert!(matches!(catalog.edit("a", None, "taken", Details::default()), Err(Error::Conflict(_))));
    assert_eq!(catalog.landmark("a").unwrap(), first);
    catalog.edit("a", Some(first.version), "renamed", Details::default()).unwrap();
    assert_eq!(catalog.landmark("renamed").unwrap().views, first.views);
}

fn a_removed_landmark_can_be_restored_until_purged(store: &Store) {
    let catalog = store.open();
    for (name, seed) in [("a", 1), ("a", 2), ("sharer", 2)] {
        teach(&catalog, name, seed);
    }
    let views = catalog.remove("a", None).unwrap().views;
    assert!(matches!(catalog.landmark("a"), Err(Error::NotFound(_))));
    assert_eq!(names(catalog.page(&Listing { removed: true, ..Listing::default() }, 9).unwrap()), ["a"]);

    teach(&catalog, "a", 3);
    assert!(matches!(catalog.restore("a"), Err(Error::Conflict(_))));
    catalog.edit("a", None, "newcomer", Details::default()).unwrap();
    assert_eq!(catalog.restore("a").unwrap().views, views);

    assert!(catalog.purge("a").is_err(), "a live landmark is not purged");
    catalog.remove("a", None).and_then(|_| catalog.purge("a")).unwrap();
    assert!(matches!(catalog.restore("a"), Err(Error::NotFound(_))));
    assert_eq!(store.tamper("UPDATE photos SET bytes = bytes"), 2);
    catalog.photo(catalog.landmark("sharer").unwrap().views[0].id).unwrap();
}

fn view_numbers_are_never_used_again(store: &Store) {
    let catalog = store.open();
    assert_eq!([1, 2].map(|seed| teach(&catalog, "a", seed).view), [1, 2]);
    catalog.remove_view("a", 2, None).unwrap();
    assert!(matches!(catalog.remove_view("a", 1, None), Err(Error::Invalid(_))));
    assert_eq!(teach(&catalog, "a", 3).view, 3);

    let (old, region) = (catalog.landmark("a").unwrap().views.remove(0), Region::parse_box("1,1,9,9").unwrap());
    assert!(catalog.edit_view("a", 1, None, Region::parse_box("9,9,99,9").unwrap(), None).is_err());
    catalog.edit_view("a", 1, None, region.clone(), None).unwrap();
    let new = catalog.landmark("a").unwrap().views.remove(0);
    assert!(new.id > old.id && new.number == 1 && new.region == region && catalog.photo(new.id).is_ok());
}

fn readers_can_follow_every_change(store: &Store) {
    let (writer, reader) = (store.open(), store.open());
    teach(&writer, "a", 1);
    teach(&writer, "b", 2);
    let (mut revision, ids) = reader.changes_since(0).unwrap();
    assert_eq!(names(reader.landmarks_by_id(&ids).unwrap()), ["a", "b"]);
    let changes: [fn(&Catalog); 5] = [
        |it| drop(teach(it, "b", 3)),
        |it| drop(it.remove("b", None)),
        |it| drop(it.restore("b")),
        |it| drop(it.remove("b", None)),
        |it| it.purge("b").unwrap(),
    ];
    for change in changes {
        change(&writer);
        assert_eq!(reader.changes_since(revision).unwrap(), (revision + 1, vec![ids[1]]));
        revision += 1;
    }
    assert_eq!(reader.changes_since(revision).unwrap(), (reader.revision().unwrap(), vec![]));
}

fn pages_and_searches_take_text_literally(store: &Store) {
    let catalog = store.open();
    learn(&catalog, (0..1001).map(|n| Ok(lesson(&format!("n{n:04}"), 1))), |learned| drop(learned.unwrap())).unwrap();
    teach_with(&catalog, "Z 100%", 1, json!({"annotation": {"title": {"de": "Großer TÜRM"}}}));
    let listed = names(all(&catalog));
    assert!(listed.len() == 1002 && listed.is_sorted() && catalog.count().unwrap() == 1002);
    let search = |text: &str| catalog.page(&Listing { search: text.into(), ..Listing::default() }, 20).unwrap().len();
    assert_eq!(["%", "türm", "z 1", "N099", "n_", "!", "\0\0"].map(search), [1, 1, 1, 10, 0, 0, 0]);
}

fn near_is_right_at_the_antimeridian_and_the_pole(store: &Store) {
    let catalog = store.open();
    let places = [("east", 0.0, -179.9995), ("west", 0.0, 179.998), ("far", 0.0, 179.9), ("pole", 89.9995, -90.0)];
    for (name, lat, lon) in places {
        teach_with(&catalog, name, 1, json!({"position": {"lat": lat, "lon": lon}}));
    }
    teach(&catalog, "nowhere", 1);
    let near = |lat, lon, limit| {
        let found = catalog.near(Position { lat, lon }, 500.0, limit).unwrap();
        found.into_iter().map(|(landmark, metres)| format!("{} {metres:.0}", landmark.name)).collect::<Vec<_>>()
    };
    assert_eq!(near(0.0, 179.9995, 9), ["east 111", "west 167"]);
    assert_eq!(near(0.0, 179.9985, 1), ["west 56"]);
    assert_eq!(near(89.9995, 90.0, 9), ["pole 111"]);
}

fn writers_at_once_lose_nothing(store: &Store) {
    std::thread::scope(|scope| {
        for writer in 0..4 {
            scope.spawn(move || {
                let catalog = store.open();
                (0..5).for_each(|n| drop(teach(&catalog, "shared", 10 * writer + n)));
            });
        }
    });
    assert!(store.open().landmark("shared").unwrap().views.iter().map(|view| view.number).eq(1..=20));
}

fn a_newer_format_is_refused(store: &Store) {
    store.open();
    store.tamper("UPDATE daymark SET format = 999");
    assert!(Catalog::open(&store.location).err().unwrap().to_string().contains("newer Daymark"));
}

fn a_changed_photo_is_noticed(store: &Store) {
    let catalog = store.open();
    teach(&catalog, "a", 1);
    store.tamper("UPDATE photos SET bytes = substr(bytes, 2)");
    let error = catalog.photo(catalog.landmark("a").unwrap().views[0].id).unwrap_err();
    assert!(error.to_string().contains("damaged"), "{error}");
}
