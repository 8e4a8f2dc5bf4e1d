//! A shop's sign: an emblem and a made-up name on a coloured board.

use daymark_vision::{Image, Point, Polygon, Rect};
use fastrand::Rng;

use super::{between, pick, round_shape};
use crate::draw::{Canvas, Colour, text_width};

const WIDTH: f32 = 300.0;
const HEIGHT: f32 = 120.0;

/// The board, the lettering and the emblem.
const SCHEMES: [[Colour; 3]; 7] = [
    [[16, 58, 110], [250, 248, 240], [255, 176, 32]],
    [[176, 32, 40], [255, 244, 220], [250, 250, 250]],
    [[244, 238, 220], [40, 44, 52], [206, 64, 36]],
    [[18, 92, 68], [250, 226, 120], [240, 246, 240]],
    [[250, 204, 40], [36, 30, 28], [24, 84, 160]],
    [[36, 34, 40], [240, 240, 240], [40, 196, 188]],
    [[96, 44, 120], [255, 255, 255], [255, 150, 170]],
];

/// The name on the sign with this seed.
pub fn sign_name(seed: u64) -> String {
    word(&mut Rng::with_seed(seed))
}

/// A sign, 300×120 pixels, seen from straight ahead.
pub fn sign(seed: u64) -> Image {
    let rng = &mut Rng::with_seed(seed);
    let (name, [board, lettering, accent]) = (word(rng).to_uppercase(), pick(rng, &SCHEMES));
    let mut image = Image::from_fn(WIDTH as usize, HEIGHT as usize, |_, _| [board[0], board[1], board[2], u8::MAX]);
    let canvas = &mut Canvas(&mut image);
    canvas.outline(&Rect::new(6.0, 6.0, WIDTH - 12.0, HEIGHT - 12.0).outline(), 3.0, lettering);

    let (emblem_x, text_x, room) = if rng.bool() { (58.0, 108.0, 176.0) } else { (WIDTH - 58.0, 18.0, 176.0) };
    emblem(canvas, rng, [emblem_x, HEIGHT / 2.0], accent, board);
    let height = (room / text_width(&name, 1.0)).min(64.0);
    canvas.text(&name, [text_x, 50.0 - height / 2.0], height, lettering);
    let trade = pick(rng, &["BAKERY", "BOOKS", "CYCLES", "COFFEE", "GARDEN", "MARKET", "OPTICS", "TRAVEL"]);
    canvas.text(trade, [text_x + between(rng, 0.0, room - text_width(trade, 24.0)), 76.0], 24.0, accent);
    image
}

pub(super) fn word(rng: &mut Rng) -> String {
    let mut syllable = || [pick(rng, b"bdfgklmnprstvz"), pick(rng, b"aeiou")].map(char::from);
    let mut word: String = [syllable(), syllable()].as_flattened().iter().collect();
    word.push_str(pick(rng, &["rn", "lk", "x", "th", "sk", "ly", "mp", "nd"]));
    word
}

/// A star or flower with a shape cut out of it.
fn emblem(canvas: &mut Canvas, rng: &mut Rng, centre: Point, colour: Colour, board: Colour) {
    let (points, depth) = (pick(rng, &[3, 4, 5, 8, 7, 10]), between(rng, 4.0, 11.0));
    let corners = if rng.bool() { 2 * points } else { 96 };
    canvas.fill(&round_shape(centre, corners, |angle| 42.0 - depth + depth * (points as f32 * angle).cos()), colour);
    let hole: Polygon =
        round_shape([centre[0] + between(rng, -3.0, 3.0), centre[1]], pick(rng, &[3, 4, 5, 32]), |_| 15.0);
    canvas.fill(&hole, board);
}
