//! Generated landmarks, which grow a catalog for benchmarks far faster than photos could.

use std::ops::Range;

use rayon::prelude::*;

use super::PART;
use super::scene::{Scene, Spot};
use crate::catalog::{Addition, NewView, sha256};
use crate::{Catalog, Details, Expect, Image, Photo, Position, Region, Result};

/// A distractor is made of this many patches, each from another scene.
const PATCHES: usize = 10;

/// The features of a patch.
const PATCH_FEATURES: usize = 100;

/// The most that a code's byte is changed by, so that no two distractors share a feature.
const NOISE: i8 = 12;

/// Distractors stand on a grid of this many degrees, about 35 m, in rows of `ROW`.
const SPACING: f64 = 0.0003;
const ROW: usize = 300;

const AT_ONCE: usize = 500;

/// Adds landmarks named after `numbers`, whose features are patchworks of `scenes` and whose photo is blank. They
/// stand in the Gulf of Guinea, as close together as a city's.
#[doc(hidden)]
pub fn add_distractors(catalog: &Catalog, scenes: &[Scene], numbers: Range<usize>) -> Result<()> {
    let photo = Photo::encode("blank.png", &Image::new(8, 8))?;
    let addition = |&number: &usize| {
        let [lat, lon] = [number / ROW, number % ROW].map(|steps| 1.0 + SPACING * steps as f64);
        let parts = vec![(PART, patchwork(scenes, number).to_bytes())];
        let (source, sha256) = (photo.name().into(), sha256(photo.bytes()));
        Addition {
            landmark: format!("distractor-{number}"),
            expect: Expect::default(),
            details: Details { position: Some(Position { lat, lon }), ..Details::default() },
            keep_details: false,
            view: NewView { photo: photo.clone(), sha256, source, region: Region::Whole, position: None, parts },
        }
    };
    for numbers in numbers.collect::<Vec<_>>().chunks(AT_ONCE) {
        let additions: Vec<Addition> = numbers.par_iter().map(addition).collect();
        catalog.add(&additions.iter().collect::<Vec<_>>())?.into_iter().try_for_each(|added| added.map(drop))?;
    }
    Ok(())
}

fn patchwork(scenes: &[Scene], number: usize) -> Scene {
    let mut random = fastrand::Rng::with_seed(number as u64);
    let mut made = Scene { spots: Vec::new(), codes: Vec::new(), ..scenes[0].clone() };
    for _ in 0..PATCHES {
        let scene = &scenes[random.usize(..scenes.len())];
        let Some(&Spot { point: [x, y], .. }) = random.choice(&scene.spots) else { continue };
        let distance = |spot: &Spot| ((spot.point[0] - x).powi(2) + (spot.point[1] - y).powi(2)) as u32;
        let mut nearest: Vec<(u32, usize)> = scene.spots.iter().map(distance).zip(0..).collect();
        nearest.select_nth_unstable(PATCH_FEATURES.min(scene.features() - 1));
        let to = [80.0 + 480.0 * random.f32(), 80.0 + 320.0 * random.f32()];
        for &(_, feature) in nearest.iter().take(PATCH_FEATURES) {
            let Spot { point, size } = scene.spots[feature];
            made.spots.push(Spot { point: [point[0] - x + to[0], point[1] - y + to[1]], size });
            let mut code = [0; 64];
            random.fill(&mut code);
            for (byte, original) in code.iter_mut().zip(scene.codes[feature]) {
                *byte = original.saturating_add_signed(byte.cast_signed() % NOISE).min(127);
            }
            made.codes.push(code);
        }
    }
    made
}
