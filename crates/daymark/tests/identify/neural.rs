use daymark::samples::street;
use daymark::{Advice, Candidate, Query, RankOptions, Region, Weights};

use super::*;

fn weights() -> Weights {
    static ONCE: std::sync::Once = std::sync::Once::new();
    ONCE.call_once(|| Weights::Cached.provide(drop).unwrap());
    Weights::Cached
}

fn by_night(number: u64) -> Gray {
    photograph_again(&street(number, 480, 360), number).to_gray().map(|gray| gray / 12)
}

/// The answer when no score is enough, so that the network is asked if the catalog has one.
fn best(identifier: &Identifier, picture: &Gray) -> Candidate {
    let options = IdentifyOptions { min_score: 2.0, ..IdentifyOptions::default() };
    identifier.identify(picture, None, &options).unwrap().candidates.remove(0)
}

fn streets(count: u64) -> Town {
    let town = Town::of([]);
    (0..count).for_each(|number| town.learn(lesson(&number.to_string(), &street(number, 480, 360))));
    town
}

#[test]
#[ignore = "downloads facebook/dinov2-small"]
fn an_upgraded_catalog_backs_the_right_street_and_names_no_look_alike() {
    let town = streets(12);
    let identifier = town.identifier();
    let advises = || ask(&identifier, &by_night(12), None).advice.contains(&Advice::NeedsNeural);
    let without = [1, 5].map(|number| (number, best(&identifier, &by_night(number))));
    assert!(advises());
    town.catalog.set_neural(Some(&weights())).unwrap();
    assert!(!advises());
    for (number, without) in without {
        let with = best(&identifier, &by_night(number));
        assert!(with.landmark == number.to_string() && with.evidence > without.evidence, "{with:?} {without:?}");
    }
    let named: Vec<_> =
        (12..30).filter(|&number| ask(&identifier, &by_night(number), None).landmark.is_some()).collect();
    assert_eq!(named, [0; 0]);
}

#[test]
#[ignore = "downloads facebook/dinov2-small"]
fn what_sift_answers_is_unchanged_and_the_neural_index_follows_the_catalog() {
    let town = Town::of(0..3);
    let identifier = town.identifier();
    let expected = ask(&identifier, &visit(1), None);
    town.catalog.set_neural(Some(&weights())).unwrap();
    assert_eq!(ask(&identifier, &visit(1), None), expected);

    town.learn(lesson("new", &street(1, 480, 360)));
    let first = || best(&identifier, &by_night(1)).landmark;
    assert_eq!(first(), "new");
    let landmark = town.catalog.landmark("new").unwrap();
    let part = daymark::Part { name: "neural", version: 1 };
    let stored = town.catalog.parts(part, &[&landmark.views[0]], |_, _| unreachable!("it is stored")).unwrap();
    assert!(stored[0].len() < 32_000);
    town.catalog.remove("new", None).unwrap();
    assert_ne!(first(), "new");
}

#[test]
#[ignore = "downloads facebook/dinov2-small"]
fn a_guide_and_a_ranking_ask_the_network_too() {
    let town = streets(3);
    let landmark = town.catalog.landmark("2").unwrap();
    let evidence = || town.identifier().compare(&Query::new(&visit(7)), &[&landmark]).unwrap()[0].evidence;
    let without = evidence();
    town.catalog.set_neural(Some(&weights())).unwrap();
    assert!(evidence() < without, "{} against {without}", evidence());

    let rank = |neural| {
        let photo =
            |number: u64| Photo::encode(number.to_string(), &by_night(number).map(|it| [it / 2, it / 2, it / 2, 255]));
        let (model, options) =
            (town.catalog.photo(landmark.views[0].id).unwrap(), RankOptions { neural, ..Default::default() });
        daymark::rank(&model, &Region::Whole, (0..6).map(photo), &options, Result::unwrap).unwrap()
    };
    let (without, with) = (rank(None), rank(Some(weights())));
    assert!(with[0].source == "2" && with[0].shows, "{with:?}");
    assert!(with[0].score > without[0].score, "{without:?}");
}
