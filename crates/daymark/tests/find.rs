//! `find` on invented signs in invented streets, whose true outlines are known.

use daymark::draw::Canvas;
use daymark::samples::{Placement, place, sign, street};
use daymark::{Detection, FindOptions, Finder, Flaw, Grade, Image, Model, Point, Polygon, Rect, Region, Target, rate};
use daymark_vision::Pyramid;

fn target(name: &str, photo: &Image, region: &Region) -> Target {
    Target { landmark: name.into(), view: 1, model: Model::learn(photo, region) }
}

fn finder(photo: &Image, region: &Region) -> Finder {
    Finder::new(vec![target("sign", photo, region)], FindOptions::default())
}

fn street_with(sign: &Image, placement: Placement) -> (Image, Polygon) {
    let mut scene = street(3, 640, 480);
    let outline = place(&mut scene, sign, &placement);
    (scene, outline)
}

fn distance(a: Point, b: Point) -> f32 {
    (a[0] - b[0]).hypot(a[1] - b[1])
}

/// Asserts that there is one detection, with every corner within `share` of the truth's width.
#[track_caller]
fn assert_outlines(detections: &[Detection], truth: &Polygon, share: f32) {
    assert_eq!(detections.len(), 1, "for {truth:?}: {detections:?}");
    let errors = detections[0].outline.0.iter().zip(&truth.0).map(|(&found, &truth)| distance(found, truth));
    let (error, width) = (errors.fold(0.0, f32::max), distance(truth.0[0], truth.0[1]));
    assert!(error < share * width, "{error} px off for {truth:?}: {detections:?}");
}

#[test]
fn finds_a_sign_from_tiny_to_larger_than_the_frame() {
    let (sign, finder) = (sign(1), finder(&sign(1), &Region::Whole));
    for (width, share) in [(21.0, 0.15), (40.0, 0.06), (150.0, 0.03), (560.0, 0.02), (1100.0, 0.03)] {
        let (scene, truth) = street_with(&sign, Placement::at([300.0, 200.0], width));
        assert_outlines(&finder.find(&scene), &truth, share);
    }
}

#[test]
fn finds_a_sign_at_any_turn_and_a_steep_slant() {
    let (sign, finder) = (sign(2), finder(&sign(2), &Region::Whole));
    for (turn, slant) in [(20.0, 0.0), (90.0, 0.0), (173.0, 0.0), (250.0, 30.0), (0.0, 55.0), (70.0, -55.0)] {
        let (scene, truth) = street_with(&sign, Placement { centre: [320.0, 220.0], width: 190.0, turn, slant });
        assert_outlines(&finder.find(&scene), &truth, 0.06);
    }
}

#[test]
fn finds_a_sign_that_is_a_third_hidden_or_inverted() {
    let (sign, finder) = (sign(3), finder(&sign(3), &Region::Whole));
    for left in [245.0, 295.0, 345.0] {
        let (mut scene, truth) = street_with(&sign, Placement::at([320.0, 200.0], 150.0));
        Canvas(&mut scene).fill(&Rect::new(left, 100.0, 50.0, 300.0).outline(), [60, 90, 40]);
        assert_outlines(&finder.find(&scene), &truth, 0.06);
    }
    let negative = sign.map(|[red, green, blue, alpha]| [!red, !green, !blue, alpha]);
    for turn in [0.0, 120.0] {
        let (scene, truth) = street_with(&negative, Placement { turn, ..Placement::at([320.0, 200.0], 150.0) });
        assert_outlines(&finder.find(&scene), &truth, 0.04);
    }
}

#[test]
fn the_homography_maps_the_whole_photo_by_pixel_centres() {
    let (photo, outline) = street_with(&sign(4), Placement::at([400.0, 150.0], 300.0));
    let detections = finder(&photo, &Region::Box(outline.bounds())).find(&Pyramid::new(&photo).shrunk(2.0));
    let error = distance(detections[0].homography.apply([400.0, 150.0]), [199.75, 74.75]);
    assert!(error < 0.15, "{error} px off, where pixel edges would be 0.35 px off");
    let halved = Polygon(outline.0.iter().map(|corner| corner.map(|at| at / 2.0)).collect());
    assert_outlines(&detections, &halved, 0.004);
}

#[test]
fn a_polygon_or_alpha_leaves_the_surroundings_out() {
    let turned = Placement { turn: 35.0, ..Placement::at([320.0, 240.0], 260.0) };
    let (photo, outline) = street_with(&sign(5), turned);
    let mut scene = street(8, 640, 480);
    let truth = place(&mut scene, &sign(5), &Placement { width: 70.0, ..turned });
    assert_outlines(&finder(&photo, &Region::Polygon(outline.clone())).find(&scene), &truth, 0.05);

    let cut_out =
        Image::from_fn(640, 480, |x, y| if outline.contains([x as f32, y as f32]) { photo[(x, y)] } else { [0; 4] });
    assert_outlines(&finder(&cut_out, &Region::Whole).find(&scene), &truth.bounds().outline(), 0.06);
}

#[test]
fn finds_each_of_200_copies_once() {
    let (sign, mut scene) = (sign(6), Image::from_fn(1000, 900, |_, _| [120, 125, 130, 255]));
    let at = |n: usize| {
        Placement::at([50.0 + 100.0 * (n % 10) as f32, 22.0 + 45.0 * (n / 10) as f32], 50.0 + (n % 7 * 5) as f32)
    };
    let truths: Vec<_> = (0..200).map(|n| place(&mut scene, &sign, &at(n)).bounds()).collect();
    let detections = finder(&sign, &Region::Whole).find(&scene);
    assert_eq!(detections.len(), 200);
    assert!(truths.iter().all(|truth| detections.iter().any(|found| found.bounds.overlap(truth) > 0.8)));
}

#[test]
fn learned_look_alikes_are_told_apart() {
    let targets = (0..8).map(|seed| target(&seed.to_string(), &sign(seed), &Region::Whole)).collect();
    let finder = Finder::new(targets, FindOptions::default());
    for seed in 0..8 {
        let detections = finder.find(&street_with(&sign(seed), Placement::at([300.0, 200.0], 110.0)).0);
        assert_eq!(detections.iter().map(|found| found.landmark.as_str()).collect::<Vec<_>>(), [seed.to_string()]);
    }
}

#[test]
fn hard_scenes_give_no_detection() {
    let mut random = fastrand::Rng::with_seed(1);
    let grey = |light: bool| if light { [230, 230, 230, 255] } else { [40, 40, 40, 255] };
    let scenes = [
        Image::new(1, 1),
        Image::new(640, 480),
        Image::from_fn(640, 480, |_, _| random.u32(..).to_le_bytes()),
        Image::from_fn(640, 480, |x, y| grey((x / 16 + y / 16) % 2 == 0)),
        Image::from_fn(640, 480, |x, y| grey(y % 20 < 2 || (x + y / 20 % 2 * 25) % 50 < 2)),
        Image::from_fn(20_000, 12, |x, y| grey((x * y) % 7 < 3)),
        Image::from_fn(3, 5000, |_, y| grey(y % 9 < 4)),
        street(1, 640, 480),
    ];
    let targets = (0..3).map(|seed| target(&seed.to_string(), &sign(seed), &Region::Whole)).collect();
    let finder = Finder::new(targets, FindOptions::default());
    for scene in scenes {
        assert_eq!(finder.find(&scene), [], "in {}×{}", scene.width(), scene.height());
    }
}

#[test]
fn a_view_with_nothing_to_learn_finds_nothing() {
    let (photo, blank) = (street(1, 640, 480), Image::from_fn(640, 480, |_, _| [200, 200, 200, 255]));
    let slivers = [Rect::new(5.0, 5.0, 1.0, 1.0), Rect::new(0.0, 9.0, 640.0, 1.0), Rect::new(639.0, 0.0, 1.0, 480.0)];
    let views = slivers.map(|sliver| (&photo, Region::Box(sliver))).into_iter().chain([(&blank, Region::Whole)]);
    for (photo, region) in views {
        assert_eq!(rate(photo, &region).grade, Grade::Poor, "{region}");
        let finder = finder(photo, &region);
        assert_eq!([finder.find(&street(2, 320, 240)), finder.find(&blank)].concat(), [], "{region}");
    }
}

#[test]
fn a_view_of_mostly_stripes_is_not_found_on_other_stripes() {
    let stripes = |period: usize, seed| {
        let mut random = fastrand::Rng::with_seed(seed);
        let rows: Vec<_> = (0..480).map(|_| random.u8(40..220)).collect();
        Image::from_fn(640, 480, |_, y| [rows[y / period], rows[y / period], 150, 255])
    };
    let finder = finder(&stripes(9, 1), &Region::Box(Rect::new(200.0, 150.0, 160.0, 120.0)));
    assert_eq!([finder.find(&stripes(4, 2)), finder.find(&stripes(12, 3))].concat(), []);
}

#[test]
fn the_box_of_a_turned_round_sign_stays_tight() {
    let face = Pyramid::new(&sign(2)).shrunk(sign(2).height() as f32 / 200.0);
    let is_inside = |x: usize, y: usize| distance([x as f32, y as f32], [99.5; 2]) < 100.0;
    let disc = Image::from_fn(200, 200, |x, y| if is_inside(x, y) { face[(x + 100, y)] } else { [128, 128, 128, 255] });
    let (scene, square) = street_with(&disc, Placement { turn: 45.0, ..Placement::at([320.0, 240.0], 160.0) });
    let detections = finder(&disc, &Region::Whole).find(&scene);
    assert_outlines(&detections, &square, 0.04);
    assert!(detections[0].bounds.overlap(&Rect::new(240.0, 160.0, 160.0, 160.0)) > 0.8, "{detections:?}");
}

#[test]
fn a_sign_is_found_among_hundreds_of_landmarks() {
    let (own, other) = (target("own", &sign(1), &Region::Whole), target("other", &sign(2), &Region::Whole));
    let finder = Finder::new([own].into_iter().chain(vec![other; 499]).collect(), FindOptions::default());
    let (scene, truth) = street_with(&sign(1), Placement::at([300.0, 200.0], 40.0));
    assert_outlines(&finder.find(&scene), &truth, 0.06);
}

#[test]
fn a_rating_says_why_a_photo_is_poor() {
    let flaws = |photo: &Image| rate(photo, &Region::Whole).flaws;
    let (good, tiny) = (sign(1), Pyramid::new(&sign(1)).shrunk(sign(1).width() as f32 / 30.0));
    assert_eq!(rate(&good, &Region::Whole).grade, Grade::Good);
    assert_eq!(flaws(&tiny), [Flaw::TooSmall]);
    assert_eq!(flaws(&Pyramid::new(&tiny).shrunk(0.1)), [Flaw::Blurred]);
    assert_eq!(flaws(&Image::from_fn(200, 200, |_, _| [90, 120, 200, 255])), [Flaw::Featureless]);
}

#[test]
fn results_do_not_depend_on_the_number_of_threads() {
    let mut scene = street(4, 1700, 900);
    place(&mut scene, &sign(7), &Placement { turn: 100.0, ..Placement::at([850.0, 450.0], 200.0) });
    place(&mut scene, &sign(7), &Placement::at([1500.0, 200.0], 26.0));
    let [one, three] = [1, 3].map(|threads| {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        pool.install(|| finder(&sign(7), &Region::Whole).find(&scene))
    });
    assert_eq!((one.len(), &one), (2, &three));
}
