//! A row of houses with shops, seen from across the street.

use daymark_vision::{Image, Rect};
use fastrand::Rng;

use super::sign::word;
use super::{between, expose, pick, round_shape, shaded};
use crate::draw::{Canvas, Colour, text_width};

const WALLS: [Colour; 8] = [
    [176, 98, 74],
    [222, 200, 160],
    [196, 160, 120],
    [150, 166, 172],
    [228, 220, 204],
    [150, 82, 66],
    [178, 190, 160],
    [214, 168, 150],
];
const PAINTS: [Colour; 6] = [[36, 70, 62], [120, 36, 40], [40, 56, 96], [60, 56, 54], [186, 120, 40], [70, 110, 130]];
const GLASS: Colour = [58, 76, 92];
const TRIM: Colour = [238, 234, 224];

/// A street with no sign of [`sign`](super::sign)'s in it, though with lettering of its own.
pub fn street(seed: u64, width: usize, height: usize) -> Image {
    let mut image = Image::from_fn(width, height, |_, y| {
        let haze = y as f32 / height as f32;
        [(132.0 + 190.0 * haze) as u8, (180.0 + 120.0 * haze) as u8, 236, u8::MAX]
    });
    let mut rng = Rng::with_seed(seed);
    let (width, height) = (width as f32, height as f32);
    let mut street = Street { canvas: Canvas(&mut image), rng: &mut rng, metre: height / 20.0, ground: 0.84 * height };
    let mut left = -street.metres(0.0, 4.0);
    while left < width {
        left += street.house(left);
    }
    street.road(width, height);
    expose(&mut image, &mut rng);
    image
}

struct Street<'a> {
    canvas: Canvas<'a>,
    rng: &'a mut Rng,
    /// Pixels in a metre.
    metre: f32,
    /// The row on which the houses stand.
    ground: f32,
}

impl Street<'_> {
    /// Draws one house, and gives its width.
    fn house(&mut self, left: f32) -> f32 {
        let (bays, floors) = (self.rng.u32(2..5), self.rng.u32(2..5));
        let (bay, floor, shop) = (self.metres(2.1, 2.9), self.metres(2.6, 3.1), self.metres(3.8, 4.4));
        let (width, top) = (bays as f32 * bay, self.ground - shop - floors as f32 * floor);
        let wall = shaded(pick(self.rng, &WALLS), between(self.rng, 0.9, 1.08));
        self.wall(Rect::new(left, top, width, self.ground - top), wall);
        self.block(Rect::new(left, top - 0.3 * self.metre, width, 0.45 * self.metre), shaded(wall, 0.6));

        let (across, down, arched) =
            (bay * between(self.rng, 0.4, 0.6), floor * between(self.rng, 0.5, 0.62), self.rng.bool());
        for (column, row) in (0..bays).flat_map(|column| (0..floors).map(move |row| (column as f32, row as f32))) {
            self.window(
                Rect::new(left + (column + 0.5) * bay - across / 2.0, top + (row + 0.28) * floor, across, down),
                arched,
            );
        }
        self.shop(Rect::new(left + 0.3 * self.metre, self.ground - 0.9 * shop, width - 0.6 * self.metre, 0.9 * shop));
        width
    }

    /// Plaster, with stones and stains that make each house unlike any other.
    fn wall(&mut self, wall: Rect, colour: Colour) {
        self.block(wall, colour);
        for _ in 0..(wall.area() / self.metre.powi(2) * 1.5) as usize {
            let (width, height) = (self.metres(0.25, 0.8), self.metres(0.15, 0.35));
            let (x, y) = (between(self.rng, 0.0, wall.width - width), between(self.rng, 0.0, wall.height - height));
            let stone = shaded(colour, between(self.rng, 0.78, 1.14));
            self.block(Rect::new(wall.x + x, wall.y + y, width, height), stone);
        }
    }

    fn window(&mut self, pane: Rect, arched: bool) {
        let ([middle, _], bar) = (pane.centre(), 0.1 * self.metre);
        if arched {
            self.canvas.fill(&round_shape([middle, pane.y], 20, |_| pane.width * 0.42), TRIM);
        }
        let glass = shaded(GLASS, between(self.rng, 0.6, 1.6));
        self.block(pane, glass);
        let blind = Rect { height: pane.height * between(self.rng, -0.4, 0.7).max(0.0), ..pane };
        let cloth = shaded(TRIM, between(self.rng, 0.65, 0.9));
        self.block(blind, cloth);
        self.canvas.outline(&pane.outline(), bar, TRIM);
        self.canvas.line([middle, pane.y], [middle, pane.y + pane.height], 0.6 * bar, TRIM);
        if self.rng.f32() < 0.3 {
            let at = [pane.x + pane.width * self.rng.f32(), pane.y + pane.height];
            self.foliage(at, 0.3 * self.metre);
        }
    }

    fn shop(&mut self, front: Rect) {
        let (paint, band) = (pick(self.rng, &PAINTS), front.height / 4.0);
        self.block(front, paint);
        let name = word(self.rng) + pick(self.rng, &[" & co", "'s", " deli", " bar", ""]);
        let height = (0.9 * band).min(0.9 * front.width / text_width(&name, 1.0));
        self.canvas.text(&name, [front.centre()[0] - text_width(&name, height) / 2.0, front.y], height, TRIM);

        let (panes, gap) = (self.rng.u32(2..5), 0.15 * self.metre);
        let step = (front.width - gap) / panes as f32;
        for pane in
            (0..panes).map(|n| Rect::new(front.x + gap + n as f32 * step, front.y + band, step - gap, 2.6 * band))
        {
            self.block(pane, shaded(GLASS, 0.7));
            for _ in 0..4 {
                let at = [
                    pane.x + pane.width * between(self.rng, 0.2, 0.8),
                    pane.y + pane.height * between(self.rng, 0.3, 0.85),
                ];
                let (size, colour) = (self.metres(0.12, 0.3), pick(self.rng, &WALLS));
                self.canvas.fill(&round_shape(at, self.rng.u32(3..7), |_| size), colour);
            }
        }
    }

    fn road(&mut self, width: f32, height: f32) {
        let kerb = self.ground + 0.9 * self.metre;
        self.block(Rect::new(0.0, self.ground, width, height), [168, 164, 158]);
        self.block(Rect::new(0.0, kerb, width, height), [78, 80, 86]);
        let mut x = self.metres(0.0, 12.0);
        while x < width {
            let crown = [x, kerb - self.metres(4.0, 5.0)];
            self.canvas.line(crown, [x, kerb - 0.4 * self.metre], 0.25 * self.metre, [74, 56, 42]);
            self.foliage(crown, 1.3 * self.metre);
            self.block(Rect::new(x + 2.0 * self.metre, height - self.metre, 3.0 * self.metre, 0.15 * self.metre), TRIM);
            x += self.metres(11.0, 18.0);
        }
    }

    fn foliage(&mut self, [x, y]: [f32; 2], radius: f32) {
        for _ in 0..(40.0 * radius / self.metre) as usize {
            let (distance, (sin, cos)) = (radius * self.rng.f32().sqrt(), between(self.rng, 0.0, 7.0).sin_cos());
            let green = shaded([72, 122, 58], between(self.rng, 0.6, 1.35));
            self.canvas.fill(&round_shape([x + distance * cos, y + distance * sin], 9, |_| radius * 0.35), green);
        }
    }

    fn block(&mut self, rect: Rect, colour: Colour) {
        self.canvas.fill(&rect.outline(), colour);
    }

    fn metres(&mut self, low: f32, high: f32) -> f32 {
        self.metre * between(self.rng, low, high)
    }
}
