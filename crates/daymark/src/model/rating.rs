//! Whether a photo is a good one to learn from.

use std::fmt;

use daymark_vision::{Gray, Image, Pyramid};
use serde::{Deserialize, Serialize};

use super::colour::rectified;
use super::cutout::Cutout;
use crate::Region;

/// For each flaw, the measure that is poor and the one that is only fair.
/// The side of a square of the same area, in pixels; the finest grid is about 50 across.
const SIDE: [f32; 2] = [24.0, 40.0];
/// The side that the landmark could be shrunk to without losing detail, in pixels.
const SHARP_SIDE: [f32; 2] = [20.0, 32.0];
/// The share of the landmark that has edges, across the direction that has most.
const DETAIL: [f32; 2] = [0.03, 0.07];

/// The side that detail is measured at, and the least step across two pixels there that is an edge, in grey levels.
const MEASURED_SIDE: f64 = 48.0;
const EDGE: u8 = 12;

/// How well a landmark will be found from a photo.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Rating {
    /// The verdict.
    pub grade: Grade,
    /// Why it is not good.
    pub flaws: Vec<Flaw>,
}

/// A verdict on a photo.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Grade {
    /// It will often be missed: take another photo.
    Poor,
    /// It will be missed in hard scenes.
    Fair,
    /// Another photo would gain little.
    Good,
}

/// What is wrong with a photo.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Flaw {
    /// The landmark covers few pixels.
    TooSmall,
    /// It covers enough, but they hold little detail.
    Blurred,
    /// It has hardly any edges, or only in one direction.
    Featureless,
}

/// Rates `region` of `photo` as something to learn from.
pub fn rate(photo: &Image, region: &Region) -> Rating {
    let cutout = Cutout::new(photo, region);
    let pixels = Pyramid::new(&cutout.image);
    let side = cutout.size().iter().product::<f64>().sqrt();
    let size = (Flaw::TooSmall, grade(side as f32, SIDE));
    let detail = (Flaw::Featureless, grade(detail(&resized(&cutout, &pixels, MEASURED_SIDE / side)), DETAIL));
    let sharpness = (Flaw::Blurred, grade(sharp_side(&cutout, &pixels, side), SHARP_SIDE));

    // A small or blank photo has no fine detail either, and saying so would mislead.
    let explained = size.1 <= sharpness.1 || contrast(&cutout.image) < 2 * EDGE;
    let found =
        [size, detail].into_iter().chain((!explained).then_some(sharpness)).filter(|&(_, grade)| grade < Grade::Good);
    let (flaws, grades): (Vec<_>, Vec<_>) = found.unzip();
    Rating { grade: grades.into_iter().min().unwrap_or(Grade::Good), flaws }
}

fn grade(measure: f32, [poor, fair]: [f32; 2]) -> Grade {
    [(poor, Grade::Poor), (fair, Grade::Fair)]
        .into_iter()
        .find(|&(under, _)| measure < under)
        .map_or(Grade::Good, |(_, grade)| grade)
}

/// The landmark alone, scaled.
fn resized(cutout: &Cutout, pixels: &Pyramid, scale: f64) -> Image {
    rectified(pixels, &cutout.image_from_unit, cutout.size().map(|side| (side * scale).ceil().max(1.0) as usize))
}

/// For each unmasked pixel, the largest change in any colour across it, along x and along y.
pub(super) fn steps(image: &Image) -> [Gray; 2] {
    let (width, height) = (image.width().saturating_sub(2), image.height().saturating_sub(2));
    [[0, 1], [1, 0]].map(|[left, top]| {
        Gray::from_fn(width, height, |x, y| {
            let (before, after) = (image[(x + left, y + top)], image[(x + 2 - left, y + 2 - top)]);
            let step = (0..3).map(|channel| before[channel].abs_diff(after[channel])).fold(0, u8::max);
            if before[3].max(after[3]) > 0 { step } else { 0 }
        })
    })
}

fn detail(image: &Image) -> f32 {
    let edges = steps(image).map(|steps| steps.values().iter().filter(|&&step| step >= EDGE).count());
    edges[0].min(edges[1]) as f32 / image.values().len() as f32
}

/// The widest range of any colour in the landmark.
fn contrast(image: &Image) -> u8 {
    let range = |channel: usize| {
        let values = || image.values().iter().filter(|pixel| pixel[3] > 0).map(|pixel| pixel[channel]);
        values().max().unwrap_or(0) - values().min().unwrap_or(0)
    };
    (0..3).map(range).fold(0, u8::max)
}

/// The side at which the strongest edges are about two pixels wide, along the blurrier axis.
///
/// A sharp edge makes its whole step at any size, while a blurred one's step shrinks as the picture grows. So the
/// landmark is sharp at a size when its steps there are nearly those at half the size.
fn sharp_side(cutout: &Cutout, pixels: &Pyramid, side: f64) -> f32 {
    const NEARLY: f32 = 0.7;
    let strongest = |at: f32| {
        steps(&resized(cutout, pixels, f64::from(at) / side)).map(|steps| {
            let mut steps = steps.into_vec();
            steps.sort_unstable_by(|a, b| b.cmp(a));
            steps.iter().take(at as usize).map(|&step| f32::from(step)).sum::<f32>() / at
        })
    };
    let is_sharp =
        |&at: &f32| strongest(2.0 * at).into_iter().zip(strongest(at)).all(|(large, small)| large >= NEARLY * small);
    SHARP_SIDE.into_iter().rev().find(is_sharp).unwrap_or(0.0)
}

impl Grade {
    /// The verdict as a word.
    pub fn name(self) -> &'static str {
        match self {
            Self::Poor => "poor",
            Self::Fair => "fair",
            Self::Good => "good",
        }
    }
}

impl fmt::Display for Rating {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.grade.name())?;
        self.flaws.iter().enumerate().try_for_each(|(n, flaw)| write!(f, "{} {flaw}", if n == 0 { ":" } else { ";" }))
    }
}

impl fmt::Display for Flaw {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::TooSmall => "too small, so move closer or zoom in",
            Self::Blurred => "blurred, so hold still and focus on it",
            Self::Featureless => "featureless, so include lettering or a distinct shape",
        })
    }
}
