use super::*;
use crate::samples::{self, place, sign, street};
use crate::{FeatureKind, Photo, Rect, Region};

fn detector(model: &Image, method: &Method) -> Result<Detector> {
    let subjects = Subjects::from_photo(&Photo::encode("sign", model).unwrap(), &Region::Whole);
    Detector::new(&subjects, method, FindOptions::default())
}

fn scene() -> (Image, Rect) {
    let mut scene = street(2, 480, 360);
    let placement = samples::Placement { centre: [250.0, 150.0], width: 200.0, turn: 8.0, slant: 20.0 };
    let truth = place(&mut scene, &sign(1), &placement).bounds();
    (scene, truth)
}

fn assert_finds(detector: &Detector, scene: &Image, truth: &Rect) {
    let found = detector.find(scene);
    assert!(found.len() == 1 && found[0].bounds.overlap(truth) > 0.7, "{found:?}");
}

#[test]
fn each_published_method_finds_a_sign_and_nothing_else() {
    let (scene, truth) = scene();
    for method in [Method::Fingerprints(FingerprintOptions::default()), Method::Sift, Method::SiftCosine] {
        let detector = detector(&sign(1), &method).unwrap();
        assert_finds(&detector, &scene, &truth);
        assert_eq!(detector.find(&street(2, 480, 360)), []);
        assert_eq!(detector.find(&Image::new(1, 1)), []);
    }
}

#[test]
fn fingerprints_survive_a_hidden_third_and_a_negative() {
    let (scene, truth) = scene();
    let detector = detector(&sign(1), &Method::Fingerprints(FingerprintOptions::default())).unwrap();
    let is_hidden = |x: usize| (x as f32) < truth.x + truth.width / 3.0;
    let hidden = Image::from_fn(480, 360, |x, y| if is_hidden(x) { [70, 90, 60, 255] } else { scene[(x, y)] });
    assert_finds(&detector, &hidden, &truth);
    assert_finds(&detector, &scene.map(|[red, green, blue, alpha]| [!red, !green, !blue, alpha]), &truth);
}

#[test]
fn edges_and_patches_find_a_sign_without_keypoints() {
    let (scene, truth) = scene();
    let options = FingerprintOptions { kinds: vec![FeatureKind::Edge, FeatureKind::Patch], ..Default::default() };
    assert_finds(&detector(&sign(1), &Method::Fingerprints(options)).unwrap(), &scene, &truth);
}

#[test]
fn a_landmark_with_no_fingerprints_says_so() {
    for (width, height) in [(60, 40), (1, 1), (500, 2)] {
        let plain = Image::from_fn(width, height, |_, _| [200, 30, 30, 255]);
        let error = detector(&plain, &Method::Fingerprints(FingerprintOptions::default())).err().unwrap();
        assert!(error.to_string().starts_with("sign, view 1: no usable fingerprints"), "{error}");
    }
}
