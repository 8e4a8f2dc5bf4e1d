use daymark::Search;
use daymark::samples::street;

use super::*;

fn found(identifier: &Identifier, number: u64, fix: Option<Fix>) -> (Option<String>, Search) {
    let reply = ask(identifier, &visit(number), fix);
    (reply.landmark, reply.search)
}

#[test]
fn the_search_is_nearby_then_widened_once_and_no_further() {
    let town = Town::of([1]);
    town.learn_at("tower", 2, fix(47.0, 15.0), None);
    town.learn_at("peak", 3, fix(47.1, 15.0), Some(20_000.0));
    let identifier = town.identifier();
    assert_eq!(found(&identifier, 2, fix(47.0005, 15.0)), (Some("tower".into()), Search::Nearby));
    assert_eq!(found(&identifier, 2, fix(47.003, 15.0)), (Some("tower".into()), Search::Widened));
    assert_eq!(found(&identifier, 2, fix(47.01, 15.0)), (None, Search::Widened));
    assert_eq!(found(&identifier, 2, None), (Some("tower".into()), Search::Everywhere));
    let vague = fix(47.03, 15.0).map(|fix| Fix { accuracy_m: Some(5000.0), ..fix });
    assert_eq!(found(&identifier, 2, vague), (Some("tower".into()), Search::Nearby));
    assert_eq!(found(&identifier, 3, fix(47.0, 15.0)), (Some("peak".into()), Search::Nearby));
    assert_eq!(found(&identifier, 1, fix(-30.0, 100.0)), (Some("1".into()), Search::Nearby));
}

#[test]
fn position_tells_twins_apart_across_the_antimeridian_and_the_pole() {
    let town = Town::of([]);
    town.learn_at("fiji", 1, fix(-16.8, 179.9998), None);
    town.learn_at("pole", 1, fix(89.9997, 10.0), None);
    let identifier = town.identifier();
    assert_eq!(found(&identifier, 1, fix(-16.8, -179.9998)), (Some("fiji".into()), Search::Nearby));
    assert_eq!(found(&identifier, 1, fix(89.9997, -170.0)), (Some("pole".into()), Search::Nearby));
}

#[test]
fn a_view_is_found_from_where_its_camera_stood_and_a_moved_landmark_from_its_new_place() {
    let town = Town::of([]);
    let details = |lat| Details { position: Some(Position::new(lat, 15.0).unwrap()), ..Details::default() };
    town.learn(Lesson { details: details(47.0), camera: details(47.02).position, ..lesson("tower", &building(2)) });
    let identifier = town.identifier();
    let seen_from = |lat| found(&identifier, 2, fix(lat, 15.0)).0.is_some();
    assert_eq!([47.0, 47.02, 48.0].map(seen_from), [true, true, false]);
    town.catalog.edit("tower", None, "tower", details(48.0)).unwrap();
    assert_eq!([47.0, 47.02, 48.0].map(seen_from), [false, true, true]);
}

#[test]
fn a_good_position_does_not_name_a_dark_photo_of_another_street() {
    let town = Town::of([]);
    let spot = |number: u64| fix(47.0 + 0.001 * number as f64, 15.0);
    for number in 0..3 {
        let details = Details { position: spot(number).map(|fix| fix.position), ..Details::default() };
        town.learn(Lesson { details, ..lesson(&number.to_string(), &street(number, 480, 360)) });
    }
    let (identifier, mut named) = (town.identifier(), Vec::new());
    for (number, darkness) in (3..19).flat_map(|number| [20, 40, 80].map(|darkness| (number, darkness))) {
        let dark = street(number, 480, 360).to_gray().map(|gray| gray / darkness);
        let reply = ask(&identifier, &dark, spot(number % 3));
        named.extend(reply.landmark.map(|_| (number, darkness)));
    }
    assert_eq!(named, []);
    let again = photograph_again(&street(1, 480, 360), 1).to_gray().map(|gray| gray / 10);
    assert_eq!(ask(&identifier, &again, spot(1)).landmark.as_deref(), Some("1"));
}
