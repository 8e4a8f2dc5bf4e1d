//! A picture or plot with marks over it, as SVG.

use std::fmt::Display;

use base64::prelude::{BASE64_STANDARD, Engine};
use daymark_vision::{Homography, Image, Point, Polygon, Pyramid, Rect};

use super::escaped;
use crate::Photo;

/// The colour of a mark. The palette is Okabe and Ito's, which colour-blind readers can tell apart.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Ink {
    Blue,
    Orange,
    Green,
    Red,
    Pink,
    Yellow,
}

impl Ink {
    /// The `n`th of a series.
    pub fn nth(n: usize) -> Self {
        [Self::Blue, Self::Orange, Self::Green, Self::Red, Self::Pink, Self::Yellow][n % 6]
    }

    pub fn code(self) -> &'static str {
        ["#56b4e9", "#e69f00", "#00c48c", "#f0501e", "#cc79a7", "#f0e442"][self as usize]
    }
}

/// A drawing and its caption. Marks are placed in the pixels of the picture at its full size.
#[derive(Clone)]
pub(crate) struct Figure {
    area: Rect,
    /// The page's pixels to one of the drawing's.
    zoom: f32,
    svg: String,
    caption: String,
    class: &'static str,
}

impl Figure {
    /// An empty drawing.
    pub fn blank(width: f32, height: f32) -> Self {
        let area = Rect::new(-0.5, -0.5, width, height);
        Self { area, zoom: 1.0, svg: String::new(), caption: String::new(), class: "" }
    }

    /// Shows `image` with a longer side of `side` pixels on the page.
    pub fn picture(image: &Image, side: usize) -> Self {
        let mut figure = Self::blank(image.width() as f32, image.height() as f32);
        figure.zoom = side as f32 / image.width().max(image.height()) as f32;
        figure.paste(image, figure.area);
        figure
    }

    /// Shows the photo in a file, or says why it cannot.
    pub fn photo(path: &str, side: usize) -> Self {
        match Photo::open(path).and_then(|photo| photo.decode()) {
            Ok(image) => Self::picture(&image, side),
            Err(error) => Self::blank(side as f32, 1.0).captioned(error),
        }
    }

    /// Adds `image` to the right, at most `side` wide on the page, and returns where its pixels now lie.
    pub fn extend(&mut self, image: &Image, side: usize) -> Homography {
        let (width, height) = (image.width() as f32, image.height() as f32);
        let scale = (self.area.height / height).min(side as f32 / self.zoom / width);
        let area = Rect::new(self.area.x + self.area.width, self.area.y, width * scale, height * scale);
        self.paste(image, area);
        self.area.width += area.width;
        Homography::translation(f64::from(area.x) + 0.5, 0.0) * Homography::resizing(scale.into(), scale.into())
    }

    fn paste(&mut self, image: &Image, Rect { x, y, width, height }: Rect) {
        let small = Pyramid::new(image).shrunk((image.width() as f32 / (width * self.zoom)).max(1.0));
        let opaque = small.map(|[red, green, blue, _]| [red, green, blue, u8::MAX]);
        let jpeg = Photo::encode("figure", &opaque).expect("a small picture encodes");
        self.draw(format!(
            "<image x=\"{x}\" y=\"{y}\" width=\"{width}\" height=\"{height}\" preserveAspectRatio=\"none\" \
             href=\"data:image/jpeg;base64,{}\"/>",
            BASE64_STANDARD.encode(jpeg.bytes())
        ));
    }

    /// Adds a line to the caption.
    pub fn captioned(mut self, text: impl Display) -> Self {
        self.caption += &format!("<span>{}</span>", escaped(text));
        self
    }

    /// Frames the figure as the one that was chosen.
    pub fn chosen(self, is_chosen: bool) -> Self {
        Self { class: if is_chosen { "chosen" } else { self.class }, ..self }
    }

    /// Fades the figure as one that was rejected.
    pub fn faded(self, is_faded: bool) -> Self {
        Self { class: if is_faded { "faded" } else { self.class }, ..self }
    }

    pub fn line(&mut self, points: &[Point], ink: Ink) {
        self.stroke("polyline", points, ink);
    }

    pub fn outline(&mut self, polygon: &Polygon, ink: Ink) {
        self.stroke("polygon", &polygon.0, ink);
    }

    pub fn circle(&mut self, [x, y]: Point, radius: f32, ink: Ink) {
        let (radius, colour) = (radius.max(1.5 / self.zoom), ink.code());
        self.draw(format!("<circle cx=\"{x:.1}\" cy=\"{y:.1}\" r=\"{radius:.1}\" stroke=\"{colour}\"/>"));
    }

    fn stroke(&mut self, element: &str, points: &[Point], ink: Ink) {
        let points: String = points.iter().map(|[x, y]| format!("{x:.1},{y:.1} ")).collect();
        self.draw(format!("<{element} points=\"{points}\" stroke=\"{}\"/>", ink.code()));
    }

    pub(super) fn draw(&mut self, svg: String) {
        self.svg += &svg;
    }

    pub(super) fn into_html(self) -> String {
        let Self { area: Rect { x, y, width, height }, zoom, svg, caption, class } = self;
        let (across, down) = ((width * zoom).ceil(), (height * zoom).ceil());
        format!(
            "<figure class=\"{class}\" style=\"width:{across}px\">\
             <svg role=\"img\" viewBox=\"{x} {y} {width} {height}\" width=\"{across}\" height=\"{down}\">{svg}</svg>\
             <figcaption>{caption}</figcaption></figure>\n"
        )
    }
}
