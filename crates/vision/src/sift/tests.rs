use super::*;
use crate::{DescriptorSet, simd::levels};

/// Seeded light and dark spots, seen through `picture_from_scene`.
fn spots(width: usize, height: usize, picture_from_scene: Homography) -> Gray {
    let mut random = fastrand::Rng::with_seed(7);
    let spots: Vec<[f32; 4]> = (0..300).map(|_| [(); 4].map(|()| random.f32())).collect();
    let scene_from_picture = picture_from_scene.inverse().unwrap();
    Gray::from_fn(width, height, |x, y| {
        let [x, y] = scene_from_picture.apply([x as f32, y as f32]);
        let light = |&[u, v, size, shade]: &[f32; 4]| {
            let distance = ((x - 160.0 * u).powi(2) + (y - 120.0 * v).powi(2)) / (1.5 + 4.0 * size).powi(2);
            if distance < 20.0 { (shade - 0.5) * 200.0 * (-distance / 2.0).exp() } else { 0.0 }
        };
        (128.5 + spots.iter().map(light).sum::<f32>()) as u8
    })
}

fn root_sift() -> Sift {
    Sift::new(SiftOptions { root: true, ..SiftOptions::default() })
}

fn distance(a: Point, b: Point) -> f32 {
    (a[0] - b[0]).hypot(a[1] - b[1])
}

#[test]
fn a_spot_is_found_at_its_centre_and_size() {
    let (centre, sigma) = ([40.3, 30.6], 4.0_f32);
    let shade = |x: usize, y: usize| (-(distance([x as f32, y as f32], centre) / sigma).powi(2) / 2.0).exp();
    let picture = Gray::from_fn(81, 70, |x, y| (20.5 + 200.0 * shade(x, y)) as u8);
    for doubled in [false, true] {
        let found = Sift::new(SiftOptions { doubled, ..SiftOptions::default() }).extract(&picture, None).keypoints[0];
        assert!(distance(found.point, centre) < 0.1, "{found:?}");
        // A difference of layers is named after the finer one, which is a sixth of an octave below their middle.
        assert!((found.size / (2.0 * sigma * (-1.0_f32 / 6.0).exp2()) - 1.0).abs() < 0.04, "{found:?}");
    }
}

#[test]
fn matches_follow_a_known_turn_and_scaling() {
    let b_from_a = Homography::translation(90.0, 0.0) * Homography::rotation(0.6) * Homography::scaling(1.3, 1.3);
    let a = root_sift().extract(&spots(160, 120, Homography::IDENTITY), None);
    let b = root_sift().extract(&spots(270, 250, b_from_a), None);
    let matches = DescriptorSet::new(&b.descriptors).ratio_matches(&a.descriptors, 0.8);
    let agrees = |found: &&crate::Match| {
        let (a, b) = (a.keypoints[found.query], b.keypoints[found.nearest]);
        let nearby = [a.point[0] + 10.0, a.point[1]];
        distance(a.similarity_to(&b).apply(nearby), b_from_a.apply(nearby)) < 2.0
    };
    let right = matches.iter().filter(agrees).count();
    assert!(right > 60 && right * 10 > matches.len() * 8, "{right} of {}", matches.len());
}

#[test]
fn every_instruction_set_and_a_reused_extractor_give_the_same_bytes() {
    let picture = spots(157, 119, Homography::IDENTITY);
    let expected = root_sift().extract(&picture, None);
    let mut reused = root_sift();
    reused.extract(&spots(200, 90, Homography::rotation(0.2)), None);
    for level in levels() {
        assert!(reused.extract_at(level, &picture, None) == expected);
    }
    assert!(expected.descriptors.as_flattened().iter().all(|&byte| byte <= 127));
}

#[test]
fn a_negative_has_the_inverted_features() {
    let picture = spots(160, 120, Homography::IDENTITY);
    let plain = root_sift().extract(&picture, None);
    let negative = root_sift().extract(&picture.map(|gray| 255 - gray), None);
    let inverted: Vec<Descriptor> = plain.descriptors.iter().map(inverted_descriptor).collect();
    let same = |found: &&crate::Match| {
        let turn = plain.keypoints[found.query].inverted().angle - negative.keypoints[found.nearest].angle;
        found.distance < 400 && turn.abs() < 2.0
    };
    let same = DescriptorSet::new(&negative.descriptors).nearest(&inverted).iter().filter(same).count();
    assert!(same * 10 > inverted.len() * 9, "{same} of {}", inverted.len());
}

#[test]
fn the_cap_keeps_the_strongest_and_the_mask_keeps_its_side() {
    let picture = spots(160, 120, Homography::IDENTITY);
    let all = Sift::default().extract(&picture, None);
    let capped = Sift::new(SiftOptions { max_keypoints: 20, ..SiftOptions::default() }).extract(&picture, None);
    assert_eq!((&capped.keypoints[..], &capped.descriptors[..]), (&all.keypoints[..20], &all.descriptors[..20]));
    let masked = Sift::default().extract(&picture, Some(&Gray::from_fn(160, 120, |x, _| u8::from(x < 80))));
    let left: Vec<Keypoint> = all.keypoints.into_iter().filter(|keypoint| keypoint.point[0] < 79.5).collect();
    assert_eq!(masked.keypoints, left);
}

#[test]
fn blank_and_tiny_pictures_have_no_features_under_any_options() {
    for (width, height) in [(0, 0), (1, 1), (6, 6), (11, 11), (3000, 2), (2, 300), (64, 64)] {
        for (layers, sigma) in [(1, 0.5), (3, 1.6), (6, 12.0)] {
            let mut sift = Sift::new(SiftOptions { layers, sigma, contrast_threshold: 0.0, ..SiftOptions::default() });
            assert_eq!(sift.extract(&Gray::from_fn(width, height, |_, _| 255), None), Features::default());
        }
    }
}

#[test]
fn given_keypoints_are_described_as_extracted_ones_are() {
    let mut sift = root_sift();
    let features = sift.extract(&spots(160, 120, Homography::IDENTITY), None);
    let matches = DescriptorSet::new(&features.descriptors).nearest(&sift.describe(&features.keypoints));
    // A keypoint that lies between two layers may be described from the other one.
    let same = matches.iter().filter(|found| found.nearest == found.query && found.distance < 10).count();
    assert!(same * 10 > matches.len() * 8, "{same} of {}", matches.len());
}

#[test]
fn a_mirror_image_has_the_mirrored_upright_descriptors() {
    let picture = spots(161, 120, Homography::IDENTITY);
    let mut sift = Sift::new(SiftOptions { root: true, upright: true, doubled: false, ..SiftOptions::default() });
    let mirrored: Vec<Descriptor> = sift.extract(&picture, None).descriptors.iter().map(mirrored_descriptor).collect();
    let found = sift.extract(&Gray::from_fn(161, 120, |x, y| picture[(160 - x, y)]), None).descriptors;
    let same = DescriptorSet::new(&found).nearest(&mirrored).iter().filter(|found| found.distance < 100).count();
    assert!(same * 10 > mirrored.len() * 9, "{same} of {}", mirrored.len());
}
