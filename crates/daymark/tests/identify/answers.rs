use daymark::samples::{Placement, place, sign, street};
use daymark::{Advice, LookAlike, Query, Rect, Region, Search, Status};

use super::*;

#[test]
fn known_buildings_are_named_and_others_are_not_among_one_or_many() {
    for count in [0, 1, 8] {
        let town = Town::of(0..count);
        let identifier = town.identifier();
        for number in 0..12 {
            assert_eq!(name(&identifier, number), (number < count).then(|| number.to_string()), "{number} of {count}");
        }
    }
}

#[test]
fn streets_of_the_same_windows_and_shops_are_seldom_taken_for_each_other() {
    let town = Town::of([]);
    (0..8).for_each(|number| town.learn(lesson(&number.to_string(), &street(number, 480, 360))));
    let identifier = town.identifier();
    let named =
        |number| ask(&identifier, &photograph_again(&street(number, 480, 360), number).to_gray(), None).landmark;
    assert!((4..8).all(|number| named(number) == Some(number.to_string())));
    let wrong = (8..20).filter_map(named).count();
    assert!(wrong <= 2, "{wrong} of 12");
}

#[test]
fn the_reply_outlines_the_region_and_carries_the_annotation() {
    let town = Town::of(2..4);
    let details: Details = serde_json::from_str(r#"{"annotation": {"title": {"de": "Rathaus"}}}"#).unwrap();
    let region = Region::Box(Rect::new(100.0, 40.0, 300.0, 240.0));
    town.learn(Lesson { region, details: details.clone(), ..lesson("hall", &building(1)) });
    let reply = ask(&town.identifier(), &building(1).crop(60, 20, 400, 320).to_gray().resized(800, 640), None);
    assert_eq!(
        (reply.status, reply.search, reply.annotation),
        (Status::Identified, Search::Everywhere, Some(details.annotation))
    );
    assert!(reply.outline.unwrap().bounds().overlap(&Rect::new(79.5, 39.5, 600.0, 480.0)) > 0.98);
    assert!(reply.score > 0.99 && reply.candidates.len() == 3 && reply.candidates[1].score < 0.5);
}

#[test]
fn dark_and_sideways_photos_are_identified() {
    let town = Town::of(0..4);
    let (identifier, photo) = (town.identifier(), visit(2));
    let sideways = Gray::from_fn(photo.height(), photo.width(), |x, y| photo[(y, photo.height() - 1 - x)]);
    for picture in [photo.map(|gray| gray / 8), sideways] {
        assert_eq!(ask(&identifier, &picture, None).landmark.as_deref(), Some("2"));
    }
}

#[test]
fn a_poor_photo_gets_advice() {
    let town = Town::of(0..2);
    let identifier = town.identifier();
    let blank = |width, height| Gray::from_fn(width, height, |_, _| 200);
    for (picture, advice) in [
        (visit(9).map(|gray| gray / 8), Advice::TooDark),
        (visit(9).resized(40, 30).resized(640, 480), Advice::Blurred),
        (blank(1, 1), Advice::Featureless),
        (blank(20_000, 3), Advice::Featureless),
        (blank(0, 0), Advice::Featureless),
    ] {
        let reply = ask(&identifier, &picture, None);
        assert_eq!((reply.status, reply.advice.first()), (Status::Uncertain, Some(&advice)));
    }
}

#[test]
fn a_watermark_on_every_photo_names_nothing() {
    let stamped = |mut image: Image, shift: f32| {
        place(&mut image, &sign(1), &Placement::at([50.0 + shift, 335.0], 80.0));
        place(&mut image, &sign(2), &Placement::at([420.0 - shift, 25.0], 80.0));
        image
    };
    for count in [1, 5] {
        let town = Town::of([]);
        (0..count).for_each(|number| town.learn(lesson(&number.to_string(), &stamped(building(number), 0.0))));
        for shift in [0.0, 7.0] {
            assert_eq!(ask(&town.identifier(), &stamped(building(20), shift).to_gray(), None).landmark, None);
        }
        let again = stamped(photograph_again(&building(0), 1), 0.0).to_gray();
        assert_eq!(ask(&town.identifier(), &again, None).landmark.as_deref(), Some("0"));
    }
}

#[test]
fn twins_are_warned_of_and_not_guessed_between() {
    let town = Town::of(0..3);
    town.learn(lesson("twin", &building(1)));
    let identifier = town.identifier();
    let twins = LookAlike { landmark: "twin".into(), resembles: "1".into() };
    assert_eq!(identifier.look_alikes(&["0", "1", "2", "twin"]).unwrap(), [twins]);
    let reply = ask(&identifier, &visit(1), None);
    assert_eq!((reply.status, reply.advice), (Status::Uncertain, vec![Advice::LookAlike]));
}

#[test]
fn any_view_of_a_landmark_names_it() {
    let town = Town::of(0..2);
    town.learn(lesson("0", &building(5)));
    let (identifier, landmarks) = (town.identifier(), ["1", "0"].map(|name| town.catalog.landmark(name).unwrap()));
    assert_eq!([name(&identifier, 0), name(&identifier, 5)], [Some("0".into()), Some("0".into())]);
    let compared = identifier.compare(&Query::new(&visit(5)), &landmarks.each_ref()).unwrap();
    assert_eq!((compared.len(), &compared[0].landmark[..], compared[0].view), (2, "0", 2));
}
