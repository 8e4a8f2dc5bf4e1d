//! Pictures with nothing in them or too much of one thing, and other processors.

use daymark::Image;
use serde_json::Value;

use crate::workspace::{Ran, Workspace, each};

/// The folder `hard`, and the number of pictures in it.
fn hard_scenes() -> (Workspace, usize) {
    let noise =
        |x: usize, y: usize| (((x * 7919 + y) as u64).wrapping_mul(0x9e37_79b9_7f4a_7c15).wrapping_pow(3) >> 56) as u8;
    let grey = |level: u8| [level, level, level, 255];
    let brick =
        |x: usize, y: usize| if y % 12 < 2 || (x + y / 12 * 14) % 28 < 2 { grey(200) } else { [160, 70, 50, 255] };
    let scenes = [
        ("blank", Image::from_fn(320, 240, |_, _| grey(128))),
        ("bricks", Image::from_fn(320, 240, brick)),
        ("chessboard", Image::from_fn(320, 240, |x, y| grey(255 * ((x / 16 + y / 16) % 2) as u8))),
        ("dot", Image::from_fn(1, 1, |_, _| grey(9))),
        ("noise", Image::from_fn(320, 240, |x, y| grey(noise(x, y)))),
        ("panorama", Image::from_fn(9000, 8, |x, y| grey(noise(x / 4, y / 4)))),
    ];
    let work = Workspace::new();
    scenes.iter().for_each(|(name, image)| work.save(&format!("hard/{name}.jpg"), image));
    (work, scenes.len())
}

#[test]
fn a_hard_scene_shows_no_landmark_and_is_no_copy() {
    let (work, count) = hard_scenes();
    let assert_all = |arguments: &str, field: &str, expected: Value| {
        let answers: Vec<_> = work.json(arguments).iter().map(|line| line[field].clone()).collect();
        assert_eq!(answers, vec![expected; count], "{arguments}");
    };
    for method in ["fingerprints", "sift", "sift-cosine"] {
        assert_all(
            &format!("find hard --model samples/sign.jpg --method {method}"),
            "detections",
            Value::Array(vec![]),
        );
    }
    for model in ["samples/sign.jpg", "samples/visitor.jpg"] {
        assert_all(&format!("rank {model} hard --diverse"), "shows", false.into());
    }
    assert!(work.json("dedup hard").is_empty());
    work.json("learn --from samples/buildings.csv");
    assert_all("identify hard", "landmark", Value::Null);
    work.json("explain --identify hard");
    work.json("explain --model samples/sign.jpg hard");
}

#[test]
fn a_hard_scene_can_be_the_model() {
    let (work, _) = hard_scenes();
    for name in ["blank", "chessboard", "dot", "panorama"] {
        assert_eq!(work.json(&format!("rank hard/{name}.jpg samples/sign.jpg"))[0]["shows"], false, "{name}");
        work.json(&format!("explain --model hard/{name}.jpg"));
    }
    let ran = work.run("find --method fingerprints --model hard/blank.jpg samples/sign.jpg");
    assert!(ran.errors[0].contains("no usable fingerprints"), "{:?}", ran.errors);
}

#[test]
fn every_instruction_set_decides_alike_from_a_catalog_that_another_made() {
    let (work, levels) = (Workspace::new(), ["avx512", "avx2", "sse2"]);
    let json = |level: &str, arguments: String| {
        let ran = Ran::from(work.command(&arguments).arg("--json").env("DAYMARK_SIMD", level).output().unwrap());
        assert_eq!(ran.code, Some(0), "{:?}", ran.errors);
        ran.lines()
    };
    for (learner, user) in levels.into_iter().zip(levels.into_iter().cycle().skip(1)) {
        json(learner, format!("learn --from samples/buildings.csv --catalog {learner}.db"));
        json(learner, format!("learn --from samples/models.csv --catalog {learner}.db"));
        let found = json(user, format!("find samples/streets --landmark sign --catalog {learner}.db"));
        let counts: Vec<_> =
            found.iter().map(|photo| each(photo["detections"].as_array().unwrap(), "landmark").len()).collect();
        assert_eq!(counts, [1, 2, 1, 0], "{learner}, then {user}");
        let answer = json(user, format!("identify samples/visitor.jpg --catalog {learner}.db"));
        assert_eq!(each(&answer, "landmark"), ["harbour-terrace"], "{learner}, then {user}");
    }
}
