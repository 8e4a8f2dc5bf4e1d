//! Pictures of the plain shapes and lettering that streets are full of, to learn what a landmark is mistaken for.

use std::f32::consts::TAU;
use std::sync::LazyLock;

use daymark_vision::{Homography, Image, Polygon, Rect};
use fastrand::Rng;

use crate::draw::{Canvas, Colour, text_width};

/// The side of one motif in pixels: a little more than the finest grid resolves.
const MOTIF: usize = 72;

/// Motifs along a sheet's side. More steadies each landmark's calibration, and slows learning.
const MOTIFS: usize = 16;

/// One sheet of seeded motifs, the same on every machine.
pub(crate) fn clutter() -> &'static Image {
    static SHEET: LazyLock<Image> = LazyLock::new(|| {
        let (mut sheet, mut random) = (Image::new(MOTIF * MOTIFS, MOTIF * MOTIFS), Rng::with_seed(1));
        for number in 0..MOTIFS * MOTIFS {
            let motif = motif(number, &mut random);
            for y in 0..MOTIF {
                sheet.row_mut(number / MOTIFS * MOTIF + y)[number % MOTIFS * MOTIF..][..MOTIF]
                    .copy_from_slice(motif.row(y));
            }
        }
        sheet
    });
    &SHEET
}

fn motif(number: usize, random: &mut Rng) -> Image {
    // Neighbouring motifs share a ground, so that the sheet's own grid is no pattern.
    let mut image = Image::from_fn(MOTIF, MOTIF, |_, _| [128, 128, 128, 255]);
    let mut canvas = Canvas(&mut image);
    let whole = Rect::new(0.0, 0.0, MOTIF as f32, MOTIF as f32);
    match number % 7 {
        0 | 1 => nested_shapes(&mut canvas, random),
        2 => lettering(&mut canvas, random, whole, 1),
        3 => {
            let lines = random.usize(2..=4);
            lettering(&mut canvas, random, whole, lines);
        }
        4 => scattered_shapes(&mut canvas, random),
        _ => plate(&mut canvas, random),
    }
    image
}

/// Discs, rings, frames and triangles.
fn nested_shapes(canvas: &mut Canvas, random: &mut Rng) {
    let (corners, middle) = ([32, 32, 32, 4, 4, 3][random.usize(..6)], MOTIF as f64 / 2.0);
    let (mut radius, squash) =
        (middle * (0.6 + 0.35 * random.f64()), if corners == 4 { 1.0 - 0.7 * random.f64() } else { 1.0 });
    for _ in 0..random.usize(1..=4) {
        let placed = Homography::translation(middle, middle) * Homography::scaling(radius, radius * squash);
        canvas.fill(&regular(corners).transformed(&placed), colour(random));
        radius *= 0.45 + 0.45 * random.f64();
    }
}

fn lettering(canvas: &mut Canvas, random: &mut Rng, area: Rect, lines: usize) {
    let (height, colour) = (area.height / lines as f32, colour(random));
    for line in 0..lines {
        let capitals = random.bool();
        let mut text: String =
            (0..10).map(|_| if capitals { random.uppercase() } else { random.lowercase() }).collect();
        while text_width(&text, height) > area.width {
            text.pop();
        }
        canvas.text(
            &text,
            [(MOTIF as f32 - text_width(&text, height)) / 2.0, area.y + line as f32 * height],
            height,
            colour,
        );
    }
}

/// A board with a line or two of lettering, as most signs are.
fn plate(canvas: &mut Canvas, random: &mut Rng) {
    let (width, height) = (0.9 * MOTIF as f32, (0.25 + 0.6 * random.f32()) * MOTIF as f32);
    let inset = |by: f32| {
        Rect::new(
            (MOTIF as f32 - width) / 2.0 + by,
            (MOTIF as f32 - height) / 2.0 + by,
            width - 2.0 * by,
            height - 2.0 * by,
        )
    };
    canvas.fill(&inset(0.0).outline(), colour(random));
    if random.bool() {
        canvas.fill(&inset(2.0).outline(), colour(random));
    }
    let lines = random.usize(1..=2);
    lettering(canvas, random, inset(3.0), lines);
}

/// Overlapping shapes and bars, which make corners, wedges and junctions.
fn scattered_shapes(canvas: &mut Canvas, random: &mut Rng) {
    for _ in 0..random.usize(2..=6) {
        let [x, y, width, height] = [(); 4].map(|()| random.f64() * MOTIF as f64);
        let placed = Homography::translation(x / 2.0 + 18.0, y / 2.0 + 18.0)
            * Homography::rotation(if random.bool() { 0.0 } else { random.f64() * 6.0 })
            * Homography::scaling(3.0 + width / 2.5, 3.0 + height / 2.5);
        canvas.fill(&regular([3, 4, 32][random.usize(..3)]).transformed(&placed), colour(random));
    }
}

/// A regular polygon of radius 1 that stands on a side.
fn regular(corners: usize) -> Polygon {
    let corner = |n: usize| <[f32; 2]>::from((TAU * (n as f32 + 0.5) / corners as f32).sin_cos());
    Polygon((0..corners).map(corner).collect())
}

fn colour(random: &mut Rng) -> Colour {
    [(); 3].map(|()| random.u8(..))
}
