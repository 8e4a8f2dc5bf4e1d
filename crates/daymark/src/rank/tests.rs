use daymark_vision::{Image, Pyramid};

use super::*;
use crate::FingerprintOptions;
use crate::samples::{Placement, photograph_again, place, sign, street};

fn ranked(model: &Image, images: &[(&str, Image)], options: &RankOptions) -> Vec<Ranked> {
    let photos = images.iter().map(|(name, image)| Photo::encode(*name, image));
    rank(&Photo::encode("model", model).unwrap(), &Region::Whole, photos, options, Result::unwrap).unwrap()
}

fn shown(results: &[Ranked]) -> Vec<&str> {
    results.iter().take_while(|result| result.shows).map(|result| result.source.as_str()).collect()
}

fn with_sign(seed: u64, width: f32) -> Image {
    let mut scene = street(seed, 400, 300);
    place(&mut scene, &sign(1), &Placement::at([200.0, 140.0], width));
    scene
}

#[test]
fn a_building_is_found_from_another_side_and_on_its_side() {
    let (building, other) = (street(1, 480, 360), Image::from_fn(480, 360, |x, y| [(x ^ y) as u8, 90, 90, 255]));
    let turned = Image::from_fn(360, 480, |x, y| building[(y, 359 - x)]);
    let images = [("other", other), ("again", photograph_again(&building, 2)), ("turned", turned)];
    let results = ranked(&building, &images, &RankOptions::default());
    assert_eq!(shown(&results), ["turned", "again"]);
    assert_eq!((results[2].rank, results[2].bounds), (3, None));
}

#[test]
fn a_small_sign_is_found_and_its_copies_fold_into_the_best() {
    let large = with_sign(2, 150.0);
    let copy = Pyramid::new(&large).shrunk(1.3);
    let images = [("none", street(4, 400, 300)), ("copy", copy), ("large", large), ("small", with_sign(3, 44.0))];
    let mut results = ranked(&sign(1), &images, &RankOptions { diverse: true, ..RankOptions::default() });
    results[..2].sort_by(|a, b| a.source.cmp(&b.source));
    assert_eq!((shown(&results), results.len()), (vec!["large", "small"], 3));
    assert_eq!(results[0].copies, ["copy"]);
}

#[test]
fn the_other_sign_in_the_samples_is_not_shown() {
    let samples = std::path::Path::new(env!("CARGO_MANIFEST_DIR")).join("../../samples");
    let streets = (1..=4).map(|number| Photo::open(samples.join(format!("streets/street-{number}.jpg"))));
    let model = Photo::open(samples.join("sign.jpg")).unwrap();
    let results = rank(&model, &Region::Whole, streets, &RankOptions::default(), Result::unwrap).unwrap();
    assert_eq!(shown(&results).len(), 3, "{results:?}");
}

#[test]
fn fingerprints_order_by_count_and_then_by_size() {
    let plain = |side| Image::from_fn(side, side, |_, _| [80, 80, 80, 255]);
    let images = [("small", plain(40)), ("large", plain(90)), ("sign", with_sign(2, 170.0))];
    let options = RankOptions { method: Method::Fingerprints(FingerprintOptions::default()), ..RankOptions::default() };
    let results = ranked(&sign(1), &images, &options);
    assert_eq!(results.iter().map(|result| result.source.as_str()).collect::<Vec<_>>(), ["sign", "large", "small"]);
    assert!(results[0].fingerprints >= Some(10) && shown(&results) == ["sign"], "{results:?}");
}
