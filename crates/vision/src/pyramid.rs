//! A picture at every half octave of size, so that any view of it can be sampled without aliasing.

use std::f32::consts::SQRT_2;

use crate::resample::resample;
use crate::warp::warp;
use crate::{Homography, Image, Point};

/// Added to the wanted level before rounding down. More trades sharpness for less aliasing.
const LEVEL_BIAS: f32 = 0.2;

/// A picture and its copies, each √2 times smaller than the last.
pub struct Pyramid<'a> {
    full: &'a Image,
    smaller: Vec<Image>,
}

impl<'a> Pyramid<'a> {
    /// Builds the smaller copies of `image`, which together take as much memory as it does.
    pub fn new(image: &'a Image) -> Self {
        let mut pyramid = Self { full: image, smaller: Vec::new() };
        for level in 1.. {
            let (source, step) = if level == 1 { (image, SQRT_2) } else { (pyramid.level(level - 2), 2.0) };
            let [width, height] = [source.width(), source.height()].map(|side| (side as f32 / step).ceil() as usize);
            if width.min(height) < 2 {
                break;
            }
            let mut smaller = Image::new(width, height);
            resample(source, [(step - 1.0) / 2.0; 2], step, &mut smaller);
            pyramid.smaller.push(smaller);
        }
        pyramid
    }

    /// The picture at its full size.
    pub fn image(&self) -> &'a Image {
        self.full
    }

    /// Fills `target` with a scaled part of the picture: its pixel `(x, y)` shows `origin + step * (x, y)`.
    pub fn resample(&self, origin: Point, step: f32, target: &mut Image) {
        let (source, scale) = self.level_for(step);
        if f64::from(step) * scale > 2.0 {
            let [x, y] = origin.map(f64::from);
            return self.warp(&Homography::affine([step.into(), 0.0, x], [0.0, step.into(), y]), target);
        }
        resample(source, Homography::resizing(scale, scale).apply(origin), step * scale as f32, target);
    }

    /// Fills `target` with what the picture shows where `image_from_target` points, repeating its border.
    pub fn warp(&self, image_from_target: &Homography, target: &mut Image) {
        let [most, least] = image_from_target.stretches([target.width() as f32 / 2.0, target.height() as f32 / 2.0]);
        let (source, scale) = self.level_for((most * least).abs().sqrt() as f32);
        warp(source, &(Homography::resizing(scale, scale) * *image_from_target), target);
    }

    /// The whole picture, `step` times smaller.
    pub fn shrunk(&self, step: f32) -> Image {
        let side = |pixels: usize| ((pixels as f32 / step).round() as usize).max(1);
        let mut target = Image::new(side(self.full.width()), side(self.full.height()));
        self.resample([(step - 1.0) / 2.0; 2], step, &mut target);
        target
    }

    fn level(&self, level: usize) -> &Image {
        level.checked_sub(1).map_or(self.full, |n| &self.smaller[n])
    }

    /// The level to read for samples `step` pixels apart, and its size relative to the picture's.
    fn level_for(&self, step: f32) -> (&Image, f64) {
        let level = ((2.0 * step.log2() + LEVEL_BIAS) as usize).min(self.smaller.len());
        (self.level(level), (level as f64 / -2.0).exp2())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_level_keeps_pixel_centres() {
        let ramp = Image::from_fn(256, 256, |x, y| [x as u8, y as u8, 0, 255]);
        let pyramid = Pyramid::new(&ramp);
        for step in [0.5, 1.0, 1.5, 2.0, 3.0, 7.0] {
            let (mut scaled, mut warped) = (Image::new(20, 20), Image::new(20, 20));
            pyramid.resample([40.0, 60.0], step, &mut scaled);
            pyramid.warp(&Homography::affine([step.into(), 0.0, 40.0], [0.0, step.into(), 60.0]), &mut warped);
            for [x, y, ..] in [scaled[(10, 4)], warped[(10, 4)]].map(|pixel| pixel.map(f32::from)) {
                assert!((x - 40.0 - 10.0 * step).abs() <= 2.0 && (y - 60.0 - 4.0 * step).abs() <= 2.0, "{step}");
            }
        }
    }

    #[test]
    fn fine_stripes_shrink_to_grey() {
        let stripes = Image::from_fn(200, 200, |x, _| [255 * (x % 2) as u8; 4]);
        assert!(Pyramid::new(&stripes).shrunk(4.3).values().iter().all(|pixel| pixel[0].abs_diff(128) < 3));
    }
}
