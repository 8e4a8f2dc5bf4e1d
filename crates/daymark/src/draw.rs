//! Smooth shapes and text on a picture. Coordinates are pixel edges: the top-left pixel spans 0 to 1.

use std::sync::LazyLock;

use ab_glyph::{Font, FontRef, ScaleFont, point};
use ab_glyph_rasterizer::Rasterizer;
use daymark_vision::{Image, Point, Polygon, Rect};

use crate::Detection;

/// Red, green and blue.
pub type Colour = [u8; 3];

/// Bright enough for black text, and distinct from each other and from most streets.
const PALETTE: [Colour; 8] = [
    [0, 230, 118],
    [255, 214, 0],
    [64, 196, 255],
    [255, 128, 171],
    [255, 145, 0],
    [179, 136, 255],
    [24, 255, 255],
    [198, 255, 0],
];

/// Covers Latin, Greek and Cyrillic.
static FONT: LazyLock<FontRef> =
    LazyLock::new(|| FontRef::try_from_slice(dejavu::sans::bold()).expect("the embedded font is sound"));

/// A picture to draw on. What falls outside it is left out.
pub struct Canvas<'a>(pub &'a mut Image);

/// The colour that stands for a name, the same in every picture.
pub fn colour_of(name: &str) -> Colour {
    PALETTE[crc32fast::hash(name.as_bytes()) as usize % PALETTE.len()]
}

/// The width of a line of text that is `height` pixels high.
pub fn text_width(text: &str, height: f32) -> f32 {
    let font = FONT.as_scaled(height);
    text.chars().map(|letter| font.h_advance(font.glyph_id(letter))).sum()
}

impl Canvas<'_> {
    /// Fills a polygon.
    pub fn fill(&mut self, polygon: &Polygon, colour: Colour) {
        let inside = clipped(polygon, self.0.width() as f32, self.0.height() as f32);
        if inside.0.len() < 3 {
            return;
        }
        let bounds = inside.bounds();
        let (left, top) = (bounds.x.floor(), bounds.y.floor());
        let mut rasterizer = Rasterizer::new(bounds.width as usize + 3, bounds.height as usize + 3);
        let local = |[x, y]: Point| point(x - left, y - top);
        inside.sides().for_each(|(from, to)| rasterizer.draw_line(local(from), local(to)));
        rasterizer.for_each_pixel_2d(|x, y, cover| self.blend([left + x as f32, top + y as f32], colour, cover));
    }

    /// Draws a straight line with square ends.
    pub fn line(&mut self, from: Point, to: Point, thickness: f32, colour: Colour) {
        let reach = thickness / 2.0 / (to[0] - from[0]).hypot(to[1] - from[1]);
        let (dx, dy) = ((to[0] - from[0]) * reach, (to[1] - from[1]) * reach);
        let (start, end) = ([from[0] - dx, from[1] - dy], [to[0] + dx, to[1] + dy]);
        let beside = |[x, y]: Point, side: f32| [x - side * dy, y + side * dx];
        self.fill(&Polygon(vec![beside(start, 1.0), beside(end, 1.0), beside(end, -1.0), beside(start, -1.0)]), colour);
    }

    /// Draws a polygon's sides.
    pub fn outline(&mut self, polygon: &Polygon, thickness: f32, colour: Colour) {
        polygon.sides().for_each(|(from, to)| self.line(from, to, thickness, colour));
    }

    /// Writes one line of text, `height` pixels high, from its top-left corner.
    pub fn text(&mut self, text: &str, [mut x, y]: Point, height: f32, colour: Colour) {
        let font = FONT.as_scaled(height);
        for glyph in text.chars().map(|letter| font.glyph_id(letter)) {
            if let Some(shape) = font.outline_glyph(glyph.with_scale_and_position(height, point(x, y + font.ascent())))
            {
                let corner = shape.px_bounds().min;
                shape.draw(|x, y, cover| self.blend([corner.x + x as f32, corner.y + y as f32], colour, cover));
            }
            x += font.h_advance(glyph);
        }
    }

    /// Writes text on a tag whose bottom-left corner is as near to `[x, y]` as keeps it in the picture.
    pub fn label(&mut self, text: &str, [x, y]: Point, colour: Colour) {
        let height = 7.0 * self.pen();
        let (margin, width) = (height / 4.0, text_width(text, height) + height / 2.0);
        let x = x.min(self.0.width() as f32 - width).max(0.0).round();
        let y = (y.min(self.0.height() as f32) - height).max(0.0).round();
        self.fill(&Rect::new(x, y, width, height).outline(), colour);
        self.text(text, [x + margin, y], height, [0, 0, 0]);
    }

    /// Outlines and labels a landmark, in its own colour.
    pub fn mark(&mut self, landmark: &str, score: f32, outline: &Polygon) {
        let (colour, pen) = (colour_of(landmark), self.pen());
        let top_left = outline.0.iter().min_by(|a, b| (a[0] + 4.0 * a[1]).total_cmp(&(b[0] + 4.0 * b[1])));
        let Some(&[x, y]) = top_left else { return };
        self.outline(outline, pen + 1.5, [0, 0, 0]);
        self.outline(outline, pen, colour);
        self.label(&format!("{landmark} {score:.2}"), [x - pen, y - pen], colour);
    }

    /// Marks each of `detections`, which come best first, with the best on top.
    pub fn mark_all(&mut self, detections: &[Detection]) {
        detections.iter().rev().for_each(|it| self.mark(&it.landmark, it.score, &it.outline));
    }

    /// A line thickness that still shows when the picture is fitted to a screen.
    pub fn pen(&self) -> f32 {
        (self.0.width().max(self.0.height()) as f32 / 350.0).max(2.0)
    }

    fn blend(&mut self, [x, y]: Point, [red, green, blue]: Colour, cover: f32) {
        if cover < 1.0 / 512.0 || x < 0.0 || y < 0.0 || x >= self.0.width() as f32 || y >= self.0.height() as f32 {
            return;
        }
        for (below, above) in self.0[(x as usize, y as usize)].iter_mut().zip([red, green, blue, u8::MAX]) {
            *below = (f32::from(*below) + cover.min(1.0) * (f32::from(above) - f32::from(*below)) + 0.5) as u8;
        }
    }
}

/// The part of a polygon inside a picture, by Sutherland and Hodgman's method.
fn clipped(polygon: &Polygon, width: f32, height: f32) -> Polygon {
    if !polygon.0.as_flattened().iter().all(|value| value.is_finite()) {
        return Polygon::default();
    }
    let borders = [(0, 0.0, 1.0), (0, width, -1.0), (1, 0.0, 1.0), (1, height, -1.0)];
    borders.into_iter().fold(polygon.clone(), |polygon, (axis, border, inward): (usize, f32, f32)| {
        let mut corners = Vec::new();
        for (from, to) in polygon.sides() {
            let [near, far] = [from, to].map(|corner| inward * (corner[axis] - border));
            if near >= 0.0 {
                corners.push(from);
            }
            if (near >= 0.0) != (far >= 0.0) {
                let mut crossing = [0, 1].map(|n| from[n] + near / (near - far) * (to[n] - from[n]));
                crossing[axis] = border;
                corners.push(crossing);
            }
        }
        Polygon(corners)
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn ink(draw: impl FnOnce(&mut Canvas)) -> f32 {
        let mut image = Image::new(20, 20);
        draw(&mut Canvas(&mut image));
        image.values().iter().map(|pixel| f32::from(pixel[0]) / 255.0).sum()
    }

    #[test]
    fn a_shape_covers_as_much_as_lies_inside() {
        let white = [255; 3];
        assert!((ink(|it| it.fill(&Rect::new(2.5, 3.25, 4.0, 5.0).outline(), white)) - 20.0).abs() < 0.1);
        assert!((ink(|it| it.fill(&Rect::new(-1e6, 15.0, 2e6, 1e6).outline(), white)) - 100.0).abs() < 0.1);
        assert!((ink(|it| it.line([5.0, 5.0], [11.0, 13.0], 2.0, white)) - 24.0).abs() < 0.1);
        assert_eq!(ink(|it| it.line([f32::NAN, 5.0], [11.0, 13.0], 2.0, white)), 0.0);
        assert!(ink(|it| it.text("Ж", [-2.0, 0.0], 20.0, white)) > 40.0);
    }
}
