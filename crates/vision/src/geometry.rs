//! Points, boxes, outlines and the transforms between pictures.
//!
//! A transform is named `b_from_a`, so that `c_from_b * b_from_a` reads as `c_from_a`.

use std::ops::Mul;

use nalgebra::Matrix3;
use serde::{Deserialize, Serialize};

/// A position in pixels, as `[x, y]`.
pub type Point = [f32; 2];

/// An upright box.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(from = "[f32; 4]", into = "[f32; 4]")]
pub struct Rect {
    /// The left side.
    pub x: f32,
    /// The top side.
    pub y: f32,
    /// The distance to the right side.
    pub width: f32,
    /// The distance to the bottom side.
    pub height: f32,
}

impl Rect {
    /// The box with this top-left corner and size.
    pub fn new(x: f32, y: f32, width: f32, height: f32) -> Self {
        Self { x, y, width, height }
    }

    /// Width times height.
    pub fn area(&self) -> f32 {
        self.width * self.height
    }

    /// The point halfway between the corners.
    pub fn centre(&self) -> Point {
        [self.x + self.width / 2.0, self.y + self.height / 2.0]
    }

    /// The corners, clockwise on the screen from the top left.
    pub fn outline(&self) -> Polygon {
        let (right, bottom) = (self.x + self.width, self.y + self.height);
        Polygon(vec![[self.x, self.y], [right, self.y], [right, bottom], [self.x, bottom]])
    }

    /// The part inside both boxes, which has no area when they are apart.
    pub fn intersection(&self, other: &Self) -> Self {
        let (x, y) = (self.x.max(other.x), self.y.max(other.y));
        let right = (self.x + self.width).min(other.x + other.width);
        let bottom = (self.y + self.height).min(other.y + other.height);
        Self::new(x, y, (right - x).max(0.0), (bottom - y).max(0.0))
    }

    /// Intersection over union, from 0 to 1.
    pub fn overlap(&self, other: &Self) -> f32 {
        let shared = self.intersection(other).area();
        shared / (self.area() + other.area() - shared).max(f32::MIN_POSITIVE)
    }
}

impl From<[f32; 4]> for Rect {
    fn from([x, y, width, height]: [f32; 4]) -> Self {
        Self { x, y, width, height }
    }
}

impl From<Rect> for [f32; 4] {
    fn from(rect: Rect) -> Self {
        [rect.x, rect.y, rect.width, rect.height]
    }
}

/// A closed outline, as its corners in order.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Polygon(pub Vec<Point>);

impl Polygon {
    /// Each side's two ends.
    pub fn sides(&self) -> impl Iterator<Item = (Point, Point)> + '_ {
        self.0.iter().copied().zip(self.0.iter().copied().cycle().skip(1))
    }

    /// The area, positive when the corners run clockwise on the screen.
    pub fn signed_area(&self) -> f32 {
        self.sides().map(|(a, b)| a[0] * b[1] - b[0] * a[1]).sum::<f32>() / 2.0
    }

    /// The smallest upright box around it.
    pub fn bounds(&self) -> Rect {
        let least = |axis: usize| self.0.iter().map(|p| p[axis]).fold(f32::INFINITY, f32::min);
        let most = |axis: usize| self.0.iter().map(|p| p[axis]).fold(f32::NEG_INFINITY, f32::max);
        Rect::new(least(0), least(1), most(0) - least(0), most(1) - least(1))
    }

    /// Whether `point` is inside, by the even-odd rule.
    pub fn contains(&self, [x, y]: Point) -> bool {
        self.crossings(y).filter(|&crossing| x < crossing).count() % 2 == 1
    }

    /// Where the sides cross the row `y`. A point of that row is inside if an odd number lie to its right.
    pub fn crossings(&self, y: f32) -> impl Iterator<Item = f32> + '_ {
        let crossing = move |(a, b): (Point, Point)| a[0] + (y - a[1]) * (b[0] - a[0]) / (b[1] - a[1]);
        self.sides().filter(move |(a, b)| (a[1] > y) != (b[1] > y)).map(crossing)
    }

    /// The outline that `transform` carries this one to.
    pub fn transformed(&self, transform: &Homography) -> Self {
        Self(self.0.iter().map(|&point| transform.apply(point)).collect())
    }
}

/// A projective transform of the plane, as the rows of its matrix. Affine ones end in `[0, 0, 1]`.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Homography(pub [[f64; 3]; 3]);

impl Homography {
    /// Leaves every point where it is.
    pub const IDENTITY: Self = Self::scaling(1.0, 1.0);

    /// The transform `(x, y) → (ax + by + c, dx + ey + f)`, from `[a, b, c]` and `[d, e, f]`.
    pub const fn affine(x_row: [f64; 3], y_row: [f64; 3]) -> Self {
        Self([x_row, y_row, [0.0, 0.0, 1.0]])
    }

    /// A shift.
    pub const fn translation(x: f64, y: f64) -> Self {
        Self::affine([1.0, 0.0, x], [0.0, 1.0, y])
    }

    /// A stretch about the origin.
    pub const fn scaling(x: f64, y: f64) -> Self {
        Self::affine([x, 0.0, 0.0], [0.0, y, 0.0])
    }

    /// What resizing a picture by these factors does to its pixel centres.
    pub const fn resizing(x: f64, y: f64) -> Self {
        Self::affine([x, 0.0, (x - 1.0) / 2.0], [0.0, y, (y - 1.0) / 2.0])
    }

    /// A turn about the origin, clockwise on the screen.
    pub fn rotation(radians: f64) -> Self {
        let (sin, cos) = radians.sin_cos();
        Self::affine([cos, -sin, 0.0], [sin, cos, 0.0])
    }

    /// Where `point` goes.
    #[inline]
    pub fn apply(&self, [x, y]: Point) -> Point {
        let [u, v, w] = self.0.map(|row| row[0] * f64::from(x) + row[1] * f64::from(y) + row[2]);
        [(u / w) as f32, (v / w) as f32]
    }

    /// The transform that undoes this one, unless it collapses the plane.
    pub fn inverse(&self) -> Option<Self> {
        Matrix3::from(*self).try_inverse().map(Self::from)
    }

    /// The affine transform that agrees with this one at `point`, in position and derivative.
    pub fn linearised(&self, point: Point) -> Self {
        let [x, y] = point.map(f64::from);
        let [u, v, w] = self.0.map(|row| row[0] * x + row[1] * y + row[2]);
        let tangent = |row: [f64; 3], to: f64| {
            let (by_x, by_y) = ((row[0] - to * self.0[2][0]) / w, (row[1] - to * self.0[2][1]) / w);
            [by_x, by_y, to - by_x * x - by_y * y]
        };
        Self::affine(tangent(self.0[0], u / w), tangent(self.0[1], v / w))
    }

    /// The most and the least that lengths grow at `point`. The least is negative where the transform mirrors.
    pub fn stretches(&self, point: Point) -> [f64; 2] {
        let [[a, b, _], [c, d, _], _] = self.linearised(point).0;
        let (turning, mirroring) = ((a + d).hypot(c - b) / 2.0, (a - d).hypot(c + b) / 2.0);
        [turning + mirroring, turning - mirroring]
    }

    /// The same transform, scaled so that its last entry is 1, as OpenCV gives it.
    pub fn normalised(&self) -> Self {
        Self(self.0.map(|row| row.map(|entry| entry / self.0[2][2])))
    }
}

impl Mul for Homography {
    type Output = Self;

    fn mul(self, first: Self) -> Self {
        (Matrix3::from(self) * Matrix3::from(first)).into()
    }
}

impl From<Homography> for Matrix3<f64> {
    fn from(homography: Homography) -> Self {
        Self::from(homography.0).transpose()
    }
}

impl From<Matrix3<f64>> for Homography {
    fn from(matrix: Matrix3<f64>) -> Self {
        Self(matrix.transpose().into())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const SLANT: Homography = Homography([[1.2, 0.3, 5.0], [-0.1, 0.8, 7.0], [0.002, -0.001, 1.0]]);

    fn distance(a: Point, b: Point) -> f32 {
        (a[0] - b[0]).hypot(a[1] - b[1])
    }

    #[test]
    fn a_product_applies_its_right_side_first() {
        let moved = Homography::translation(1.0, 2.0) * Homography::scaling(10.0, 10.0);
        assert_eq!(moved.apply([1.0, 1.0]), [11.0, 12.0]);
    }

    #[test]
    fn the_inverse_undoes() {
        let back = SLANT.inverse().unwrap().apply(SLANT.apply([30.0, 40.0]));
        assert!(distance(back, [30.0, 40.0]) < 1e-4);
        assert!(Homography::scaling(1.0, 0.0).inverse().is_none());
    }

    #[test]
    fn a_linearised_transform_agrees_nearby() {
        let near = [30.5, 39.5];
        assert!(distance(SLANT.linearised([30.0, 40.0]).apply(near), SLANT.apply(near)) < 2e-3);
    }

    #[test]
    fn stretches_are_singular_values_and_show_mirroring() {
        let [most, least] = (Homography::rotation(0.7) * Homography::scaling(3.0, -2.0)).stretches([0.0, 0.0]);
        assert!((most - 3.0).abs() < 1e-12 && (least + 2.0).abs() < 1e-12);
    }

    #[test]
    fn boxes_and_outlines_agree() {
        let rect = Rect::new(1.0, 2.0, 4.0, 3.0);
        let outline = rect.outline();
        assert_eq!((outline.bounds(), outline.signed_area()), (rect, 12.0));
        assert!(outline.contains([2.0, 3.0]) && !outline.contains([0.0, 3.0]));
        assert_eq!(rect.overlap(&Rect::new(3.0, 2.0, 4.0, 3.0)), 1.0 / 3.0);
    }
}
