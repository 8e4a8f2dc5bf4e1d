use daymark::{Fate, IdentifyMethod, Status};

use super::*;

#[test]
fn the_published_methods_rank_the_right_building_first_and_follow_the_catalog() {
    let town = Town::of(0..5);
    let identifier = town.identifier();
    let first = |method, number| {
        let options = IdentifyOptions { method, ..IdentifyOptions::default() };
        identifier.identify(&visit(number), None, &options).unwrap().candidates.remove(0).landmark
    };
    for method in [IdentifyMethod::Sift, IdentifyMethod::Isift, IdentifyMethod::Random] {
        assert_eq!([first(method, 1), first(method, 4)], ["1", "4"], "{method}");
    }
    town.learn(lesson("new", &building(7)));
    assert_eq!(first(IdentifyMethod::Isift, 7), "new");
}

#[test]
fn isift_keeps_and_attends_to_few_descriptors_in_each_neighbourhood() {
    let town = Town::of([]);
    (0..6).for_each(|number| town.learn_at(&number.to_string(), number, fix(47.0, 15.0 + (number / 4) as f64), None));
    let identifier = town.identifier();
    let voter = identifier.voter(fix(47.0, 15.0), IdentifyMethod::Isift).unwrap();
    let (kept, seen) = voter.kept_of_seen();
    assert!(voter.landmarks().len() == 4 && kept > 0 && kept * 4 < seen, "{kept} of {seen}");
    let attention = identifier.attend(&visit(2), fix(47.0, 15.0), IdentifyMethod::Isift).unwrap();
    let discarded = attention.keypoints.iter().filter(|(_, fate)| matches!(fate, Fate::Discarded(_))).count();
    assert!(discarded * 2 > attention.keypoints.len());
    assert_eq!(attention.identification.landmark.as_deref(), Some("2"));
    let nowhere = identifier.attend(&visit(2), fix(0.0, 1.0), IdentifyMethod::Isift).unwrap().identification;
    assert_eq!(nowhere.status, Status::Unknown);
}
