//! Invented signs and streets, for trying Daymark and for testing it. The same seed always gives the same picture.
//!
//! ```
//! use daymark::samples::{self, Placement};
//!
//! let sign = samples::sign(1);
//! let mut street = samples::street(7, 640, 480);
//! let outline = samples::place(&mut street, &sign, &Placement { slant: 30.0, ..Placement::at([300.0, 200.0], 90.0) });
//! assert!(outline.contains([300.0, 200.0]));
//! ```

mod mangled;
mod sign;
mod street;

use std::f32::consts::TAU;

use daymark_vision::{Homography, Image, Point, Polygon, Pyramid, Rect};
use fastrand::Rng;

pub use self::mangled::mangled;
pub use self::sign::{sign, sign_name};
pub use self::street::street;
use crate::draw::Colour;

/// The camera stands this many of a sign's widths away from it, which sets how much a slant foreshortens it.
const DISTANCE: f64 = 3.0;

/// Where a sign hangs in a scene.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Placement {
    /// Its centre, in pixels.
    pub centre: Point,
    /// How wide it would be if it faced the camera, in pixels.
    pub width: f32,
    /// How far it is turned in the picture's plane, in degrees clockwise.
    pub turn: f32,
    /// How far it faces away from the camera, in degrees about its upright axis.
    pub slant: f32,
}

impl Placement {
    /// Upright, and facing the camera.
    pub fn at(centre: Point, width: f32) -> Self {
        Self { centre, width, turn: 0.0, slant: 0.0 }
    }

    /// Along pixel edges.
    fn scene_from(&self, sign: &Image) -> Homography {
        let (width, height) = (sign.width() as f64, sign.height() as f64);
        let (sin, cos) = f64::from(self.slant).to_radians().sin_cos();
        let slanted = Homography([[cos, 0.0, 0.0], [0.0, 1.0, 0.0], [sin / (DISTANCE * width), 0.0, 1.0]]);
        let scale = f64::from(self.width) / width;
        Homography::translation(self.centre[0].into(), self.centre[1].into())
            * Homography::rotation(f64::from(self.turn).to_radians())
            * Homography::scaling(scale, scale)
            * slanted
            * Homography::translation(-width / 2.0, -height / 2.0)
    }
}

/// Hangs `sign` in `scene`, and gives its true outline there, along pixel edges.
pub fn place(scene: &mut Image, sign: &Image, placement: &Placement) -> Polygon {
    let scene_from_sign = placement.scene_from(sign);
    let outline = whole(sign).outline().transformed(&scene_from_sign);
    let bounds = outline.bounds().intersection(&whole(scene));
    let (left, top) = (bounds.x as usize, bounds.y as usize);
    let patch_from_sign = Homography::translation(-(left as f64), -(top as f64)) * scene_from_sign;
    let patch = warped(sign, &patch_from_sign, bounds.width.ceil() as usize, bounds.height.ceil() as usize);
    for (x, y) in (0..patch.height()).flat_map(|y| (0..patch.width()).map(move |x| (x, y))) {
        let corners = [[0.25, 0.25], [0.75, 0.25], [0.25, 0.75], [0.75, 0.75]];
        let inside =
            corners.iter().filter(|[dx, dy]| outline.contains([(left + x) as f32 + dx, (top + y) as f32 + dy]));
        let cover = inside.count() as f32 / 4.0 * f32::from(patch[(x, y)][3]) / 255.0;
        for (below, above) in scene[(left + x, top + y)][..3].iter_mut().zip(patch[(x, y)]) {
            *below = (f32::from(*below) * (1.0 - cover) + f32::from(above) * cover).round() as u8;
        }
    }
    outline
}

/// Another photo of the same flat scene: nearer, from one side, a little askew and in other light.
pub fn photograph_again(scene: &Image, seed: u64) -> Image {
    let rng = &mut Rng::with_seed(seed);
    let centre = whole(scene).centre().map(|middle| middle * between(rng, 0.92, 1.08));
    let width = scene.width() as f32 * between(rng, 1.35, 1.5);
    let placement = Placement { centre, width, turn: between(rng, -4.0, 4.0), slant: between(rng, -20.0, 20.0) };
    let mut photo = warped(scene, &placement.scene_from(scene), scene.width(), scene.height());
    expose(&mut photo, rng);
    photo
}

/// Gives a drawing a camera's faults: uneven light, a colour cast and grain.
fn expose(image: &mut Image, rng: &mut Rng) {
    let (light, fall) = (between(rng, 0.85, 1.05), between(rng, -0.2, 0.2));
    let cast = [(); 3].map(|()| light * between(rng, 0.96, 1.04));
    let width = image.width();
    for (n, pixel) in image.values_mut().iter_mut().enumerate() {
        let (here, grain) = (1.0 + fall * ((n % width) as f32 / width as f32 - 0.5), between(rng, -3.0, 3.0));
        (0..3).for_each(|channel| pixel[channel] = (f32::from(pixel[channel]) * cast[channel] * here + grain) as u8);
    }
}

/// `target_from_image` is along pixel edges.
fn warped(image: &Image, target_from_image: &Homography, width: usize, height: usize) -> Image {
    let image_from_target = target_from_image.inverse().unwrap_or(Homography::IDENTITY);
    let by_centres = Homography::translation(-0.5, -0.5) * image_from_target * Homography::translation(0.5, 0.5);
    let mut target = Image::new(width, height);
    if width * height > 0 {
        Pyramid::new(image).warp(&by_centres, &mut target);
    }
    target
}

fn whole(image: &Image) -> Rect {
    Rect::new(0.0, 0.0, image.width() as f32, image.height() as f32)
}

fn between(rng: &mut Rng, low: f32, high: f32) -> f32 {
    low + (high - low) * rng.f32()
}

fn pick<T: Copy>(rng: &mut Rng, choices: &[T]) -> T {
    // `u32` draws the same numbers on every platform, which `usize` does not.
    choices[rng.u32(..choices.len() as u32) as usize]
}

fn shaded(colour: Colour, factor: f32) -> Colour {
    colour.map(|value| (f32::from(value) * factor) as u8)
}

/// A closed curve around `centre`, whose distance from it is `radius` of the angle in radians.
fn round_shape(centre: Point, corners: u32, radius: impl Fn(f32) -> f32) -> Polygon {
    let angles = (0..corners).map(|n| n as f32 / corners as f32 * TAU);
    Polygon(
        angles
            .map(|angle| [centre[0] + radius(angle) * angle.sin(), centre[1] - radius(angle) * angle.cos()])
            .collect(),
    )
}
