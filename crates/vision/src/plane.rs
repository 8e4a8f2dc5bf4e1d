//! Pixel buffers.

use std::ops::{Index, IndexMut};

use fearless_simd::{Simd, dispatch};
use fearless_simd_macros::simd;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use crate::simd::level;

/// Work on a picture is shared among threads in parts of this many pixels, so a small one stays on its thread.
pub(crate) const SHARED_PIXELS: usize = 1 << 20;

/// Red, green, blue and alpha. Only a view's mask reads alpha.
pub type Rgba = [u8; 4];

/// A colour picture.
pub type Image = Plane<Rgba>;

/// A picture's brightness.
pub type Gray = Plane<u8>;

/// A grid of values, stored row after row with no padding, and indexed by `(x, y)`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Plane<T> {
    width: usize,
    height: usize,
    values: Vec<T>,
}

impl<T: Copy + Default> Plane<T> {
    /// A plane of zeros.
    pub fn new(width: usize, height: usize) -> Self {
        Self::from_vec(width, height, vec![T::default(); width * height])
    }

    /// Wraps `values`, and panics unless there are `width * height` of them.
    pub fn from_vec(width: usize, height: usize, values: Vec<T>) -> Self {
        assert_eq!(values.len(), width * height, "a {width}×{height} plane needs one value a pixel");
        Self { width, height, values }
    }

    /// A plane whose value at `(x, y)` is `value(x, y)`.
    pub fn from_fn(width: usize, height: usize, mut value: impl FnMut(usize, usize) -> T) -> Self {
        let mut values = Vec::with_capacity(width * height);
        for y in 0..height {
            values.extend((0..width).map(|x| value(x, y)));
        }
        Self { width, height, values }
    }

    /// Changes the size and keeps the allocation. The values are left unspecified.
    pub fn reshape(&mut self, width: usize, height: usize) {
        (self.width, self.height) = (width, height);
        self.values.resize(width * height, T::default());
    }

    /// The number of columns.
    pub fn width(&self) -> usize {
        self.width
    }

    /// The number of rows.
    pub fn height(&self) -> usize {
        self.height
    }

    /// Every value, row after row.
    pub fn values(&self) -> &[T] {
        &self.values
    }

    /// Every value, row after row.
    pub fn values_mut(&mut self) -> &mut [T] {
        &mut self.values
    }

    /// Gives up the buffer, for reuse.
    pub fn into_vec(self) -> Vec<T> {
        self.values
    }

    /// Row `y`.
    #[inline]
    pub fn row(&self, y: usize) -> &[T] {
        &self.values[y * self.width..][..self.width]
    }

    /// Row `y`.
    #[inline]
    pub fn row_mut(&mut self, y: usize) -> &mut [T] {
        &mut self.values[y * self.width..][..self.width]
    }

    /// A plane of the same size, with `convert` applied to each value.
    pub fn map<U: Copy + Default>(&self, convert: impl FnMut(T) -> U) -> Plane<U> {
        Plane::from_vec(self.width, self.height, self.values.iter().copied().map(convert).collect())
    }

    /// A copy of the `width` × `height` block whose top-left pixel is `(x, y)`. The block must lie inside.
    pub fn crop(&self, x: usize, y: usize, width: usize, height: usize) -> Self {
        let mut values = Vec::with_capacity(width * height);
        for row in y..y + height {
            values.extend_from_slice(&self.row(row)[x..x + width]);
        }
        Self { width, height, values }
    }
}

impl<T> Index<(usize, usize)> for Plane<T> {
    type Output = T;

    #[inline]
    fn index(&self, (x, y): (usize, usize)) -> &T {
        &self.values[y * self.width + x]
    }
}

impl<T> IndexMut<(usize, usize)> for Plane<T> {
    #[inline]
    fn index_mut(&mut self, (x, y): (usize, usize)) -> &mut T {
        &mut self.values[y * self.width + x]
    }
}

impl Image {
    /// The brightness, by JPEG's weights (ITU-R BT.601).
    pub fn to_gray(&self) -> Gray {
        let mut gray = Gray::new(self.width, self.height);
        let parts = self.values.par_chunks(SHARED_PIXELS).zip(gray.values.par_chunks_mut(SHARED_PIXELS));
        parts.for_each(|(pixels, gray)| dispatch!(level(), simd => luma(simd, pixels, gray)));
        gray
    }
}

#[simd]
fn luma<S: Simd>(_: S, pixels: &[Rgba], gray: &mut [u8]) {
    for (&pixel, gray) in pixels.iter().zip(gray) {
        let rgb = u32::from_le_bytes(pixel);
        *gray = ((77 * (rgb & 255) + 150 * (rgb >> 8 & 255) + 29 * (rgb >> 16 & 255) + 128) >> 8) as u8;
    }
}
