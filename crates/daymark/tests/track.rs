//! Tracking through frames that are drawn in memory.

use daymark::draw::Canvas;
use daymark::samples::{Placement, place, sign, street};
use daymark::{Detection, FindOptions, Finder, Frame, Image, Model, Rect, Region, Target, Tracker};

fn finder() -> Finder {
    let target = Target { landmark: "sign".into(), view: 1, model: Model::learn(&sign(1), &Region::Whole) };
    Finder::new(vec![target], FindOptions::default())
}

/// Each frame's detections, at 30 frames a second.
fn tracked(count: u64, mut picture: impl FnMut(u64) -> Image) -> Vec<Vec<Detection>> {
    let finder = finder();
    let mut tracker = Tracker::new(&finder);
    (0..count)
        .map(|index| tracker.track(&Frame { index, time_s: index as f64 / 30.0, image: picture(index) }))
        .collect()
}

fn with_sign(street: &Image, centre: [f32; 2], width: f32) -> Image {
    let mut scene = street.clone();
    place(&mut scene, &sign(1), &Placement::at(centre, width));
    scene
}

/// Each run of frames that show one track: its id and its first and last frame.
fn runs(frames: &[Vec<Detection>]) -> Vec<(u64, usize, usize)> {
    let shown: Vec<_> =
        frames.iter().enumerate().flat_map(|(n, all)| all.iter().map(move |it| (it.track.unwrap(), n))).collect();
    shown.chunk_by(|a, b| (a.0, a.1 + 1) == *b).map(|run| (run[0].0, run[0].1, run[run.len() - 1].1)).collect()
}

#[test]
fn follows_an_approaching_sign_as_one_track_until_it_leaves() {
    let (street, at) = (street(1, 320, 240), |n: u64| ([150.0 + 4.0 * n as f32, 100.0], 40.0 + n as f32));
    let frames = tracked(75, |n| with_sign(&street, at(n).0, at(n).1));
    // It is half out of the frame at 42, and gone at 55.
    let runs = runs(&frames);
    assert!(matches!(runs[0], (1, 0, 42..)) && runs.iter().all(|run| matches!(run, (1, _, ..55))), "{runs:?}");
    for n in 0..34 {
        let (found, truth) = (frames[n as usize][0].bounds, at(n));
        assert!(
            (found.centre()[0] - truth.0[0]).abs() < 1.5 && (found.width / truth.1 - 1.0).abs() < 0.06,
            "{n}: {found:?}"
        );
    }
}

#[test]
fn a_sign_in_one_frame_never_shows() {
    let street = street(2, 320, 240);
    for only in 3..7 {
        let frames = tracked(12, |n| if n == only { with_sign(&street, [160.0, 100.0], 90.0) } else { street.clone() });
        assert_eq!(runs(&frames), []);
    }
}

#[test]
fn a_hidden_sign_is_not_shown_and_keeps_its_track() {
    let street = street(3, 320, 240);
    let frames = tracked(45, |n| {
        let mut scene = with_sign(&street, [100.0 + n as f32, 100.0], 70.0);
        if (10..30).contains(&n) {
            Canvas(&mut scene).fill(&Rect::new(70.0, 80.0, 100.0, 40.0).outline(), [90, 90, 100]);
        }
        scene
    });
    assert!(matches!(runs(&frames)[..], [(1, 0, 9), (1, 30..=33, 44)]), "{:?}", runs(&frames));
}

#[test]
fn a_cut_ends_a_track_even_where_the_sign_stays_put() {
    let shots = [street(4, 320, 240), Image::from_fn(320, 240, |x, y| [(y / 2) as u8, (x / 2) as u8, 30, 255])];
    let frames = tracked(20, |n| with_sign(&shots[n as usize / 10], [160.0, 100.0], 70.0));
    assert_eq!(runs(&frames), [(1, 0, 9), (2, 11, 19)]);
}

#[test]
fn two_copies_keep_their_own_tracks() {
    let street = street(5, 320, 240);
    let frames = tracked(40, |n| {
        with_sign(&with_sign(&street, [60.0 + 5.0 * n as f32, 80.0], 60.0), [260.0 - 5.0 * n as f32, 110.0], 60.0)
    });
    let upper_track = |all: &Vec<Detection>| all.iter().find(|it| it.bounds.centre()[1] < 95.0).and_then(|it| it.track);
    assert!(frames.iter().all(|all| all.len() == 2 && upper_track(all) == upper_track(&frames[0])));
}

#[test]
fn outlines_are_steadier_than_single_frames() {
    let still = with_sign(&street(6, 320, 240), [160.0, 100.0], 60.0);
    let grainy = |n: u64| {
        let mut random = fastrand::Rng::with_seed(n);
        still.map(|pixel| {
            let grain = random.i8(-40..=40);
            pixel.map(|value| value.saturating_add_signed(grain))
        })
    };
    let tremble = |frames: &[Vec<Detection>]| -> f32 {
        let corners = |all: &Vec<Detection>| all[0].outline.0.concat();
        frames
            .windows(2)
            .flat_map(|pair| corners(&pair[0]).into_iter().zip(corners(&pair[1])))
            .map(|(a, b)| (a - b).abs())
            .sum()
    };
    let finder = finder();
    let single: Vec<_> = (0..30).map(|n| finder.find(&grainy(n))).collect();
    let (single, tracked) = (tremble(&single), tremble(&tracked(30, grainy)));
    assert!(tracked < 0.5 * single, "{tracked} against {single}");
}
