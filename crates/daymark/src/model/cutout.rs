//! The part of a view's photo that shows the landmark.

use daymark_vision::{Homography, Image, Point, Polygon, Pyramid, Rect, Rgba};

use crate::Region;

/// The longest side that a landmark is learned at. More adds detail that no frame's keypoints match.
const LONGEST_SIDE: f32 = 512.0;

/// The border around the landmark, as a share of its longest side.
const BORDER: f32 = 0.2;

/// How far the photo's own pixels are kept around the region, as a share of its shorter side. Further out they
/// repeat. More keeps an edge that a tight box cuts, and learns more of a wall that will not be there next time.
const SURROUNDINGS: f32 = 0.04;

/// A landmark's pixels, with its mask as their alpha, and a border around them.
///
/// Poses are given for the *unit square*: the region's upright bounds, centred on the origin, with sides of 1.
pub(crate) struct Cutout {
    pub image: Image,
    pub image_from_unit: Homography,
    pub photo_from_unit: Homography,
    /// The region's outline in the unit square.
    pub outline: Polygon,
}

impl Cutout {
    pub fn new(photo: &Image, region: &Region) -> Self {
        let outline = outline_of(photo, region).transformed(&Homography::translation(-0.5, -0.5));
        let bounds = outline.bounds();
        let photo_from_unit = from_unit(&bounds);
        let unit_from_photo = photo_from_unit.inverse().unwrap_or(Homography::IDENTITY);

        let step = (bounds.width.max(bounds.height) / LONGEST_SIDE).max(1.0);
        let border = (BORDER * bounds.width.max(bounds.height) / step).ceil() + 2.0;
        let origin = [bounds.x, bounds.y].map(|side| (side + 0.5).floor() + (step - 1.0) / 2.0 - border * step);
        let [width, height] = [bounds.width, bounds.height].map(|side| ((side / step).ceil() + 2.0 * border) as usize);
        let (surroundings, [left, top]) = surroundings(photo, &bounds);
        let mut image = Image::new(width, height);
        Pyramid::new(&surroundings).resample([origin[0] - left, origin[1] - top], step, &mut image);

        let [x, y, step] = [origin[0], origin[1], step].map(f64::from);
        let image_from_photo = Homography::scaling(1.0 / step, 1.0 / step) * Homography::translation(-x, -y);
        let inside = outline.transformed(&image_from_photo);
        for y in 0..height {
            let crossings: Vec<f32> = inside.crossings(y as f32).collect();
            for (x, pixel) in image.row_mut(y).iter_mut().enumerate() {
                if crossings.iter().filter(|&&crossing| (x as f32) < crossing).count() % 2 == 0 {
                    pixel[3] = 0;
                }
            }
        }
        let outline = outline.transformed(&unit_from_photo);
        Self { image, image_from_unit: image_from_photo * photo_from_unit, photo_from_unit, outline }
    }

    /// The landmark's width and height in the cutout's pixels.
    pub fn size(&self) -> [f64; 2] {
        [self.image_from_unit.0[0][0], self.image_from_unit.0[1][1]]
    }

    /// The landmark's width over its height.
    pub fn aspect(&self) -> f64 {
        self.size()[0] / self.size()[1]
    }
}

/// The region's outline along pixel edges. A whole photo's is the box around its opaque pixels.
fn outline_of(photo: &Image, region: &Region) -> Polygon {
    let opaque_ends = |y: usize| {
        let is_opaque = |pixel: &Rgba| pixel[3] > 0;
        let (first, last) = (photo.row(y).iter().position(is_opaque)?, photo.row(y).iter().rposition(is_opaque)?);
        Some([[first, y], [last + 1, y + 1]].map(|corner| corner.map(|n| n as f32)))
    };
    if *region == Region::Whole {
        let corners: Vec<Point> = (0..photo.height()).filter_map(opaque_ends).flatten().collect();
        if !corners.is_empty() {
            return Polygon(corners).bounds().outline();
        }
    }
    region.outline(photo.width(), photo.height())
}

fn from_unit(bounds: &Rect) -> Homography {
    let [x, y] = bounds.centre().map(f64::from);
    Homography::affine([bounds.width.into(), 0.0, x], [0.0, bounds.height.into(), y])
}

/// The pixels in and just around `bounds`, and where they start.
fn surroundings(photo: &Image, bounds: &Rect) -> (Image, Point) {
    let reach = SURROUNDINGS * bounds.width.min(bounds.height);
    let span = |start: f32, length: f32, limit: usize| {
        let first = ((start + 0.5 - reach).round() as usize).min(limit - 1);
        (first, ((start + 0.5 + length + reach).round() as usize).clamp(first + 1, limit) - first)
    };
    let ((x, width), (y, height)) =
        (span(bounds.x, bounds.width, photo.width()), span(bounds.y, bounds.height, photo.height()));
    (photo.crop(x, y, width, height), [x as f32, y as f32])
}
