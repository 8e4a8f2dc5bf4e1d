//! Resizing and equalising a picture's brightness.

use fearless_simd::{Simd, dispatch};
use fearless_simd_macros::simd;

use crate::{Gray, Plane, simd::level};

/// The side of the blocks that local brightness and contrast are measured in. They are smoothed over about as far.
const BLOCK: usize = 16;

/// The standard deviation that equalising aims for. More would clip highlights and shadows.
const CONTRAST: f32 = 45.0;

/// Added to the local deviation before dividing by it, so that the noise of a blank sky stays faint.
const NOISE: f32 = 4.0;

impl Gray {
    /// The picture at another size, by a Catmull-Rom filter that widens to prevent aliasing. It must have pixels.
    pub fn resized(&self, width: usize, height: usize) -> Self {
        if (width, height) == (self.width(), self.height()) {
            return self.clone();
        }
        let with_height = |picture: &Self, height| dispatch!(level(), simd => resize_columns(simd, picture, height));
        transposed(&with_height(&transposed(&with_height(self, height)), width))
    }

    /// The picture with the same brightness and contrast everywhere, so that shadows show as much as sunlit walls.
    pub fn equalised(&self) -> Self {
        dispatch!(level(), simd => equalise(simd, self))
    }
}

fn transposed<T: Copy + Default>(plane: &Plane<T>) -> Plane<T> {
    let mut turned = Plane::new(plane.height(), plane.width());
    for x in 0..plane.width() {
        for (value, row) in turned.row_mut(x).iter_mut().zip(plane.values().chunks_exact(plane.width())) {
            *value = row[x];
        }
    }
    turned
}

fn catmull_rom(distance: f32) -> f32 {
    match distance.abs() {
        x if x < 1.0 => (1.5 * x - 2.5) * x * x + 1.0,
        x if x < 2.0 => ((-0.5 * x + 2.5) * x - 4.0) * x + 2.0,
        _ => 0.0,
    }
}

/// `value` rounded to a byte. Adding 2²³ leaves the integer in the lowest bits, which vectorises as a cast does not.
#[inline(always)]
pub(crate) fn to_byte(value: f32) -> u8 {
    (value.clamp(0.0, 255.0) + 8_388_608.0).to_bits() as u8
}

#[simd]
fn resize_columns<S: Simd>(_: S, picture: &Gray, height: usize) -> Gray {
    let step = picture.height() as f32 / height as f32;
    let (mut resized, mut sums) = (Gray::new(picture.width(), height), vec![0.0; picture.width()]);
    for y in 0..height {
        let (centre, scale) = ((y as f32 + 0.5) * step - 0.5, step.max(1.0));
        let rows = (centre - 2.0 * scale).ceil() as usize..picture.height().min((centre + 2.0 * scale) as usize + 1);
        let weight = |row: usize| catmull_rom((row as f32 - centre) / scale);
        let total: f32 = rows.clone().map(weight).sum();
        for row in rows {
            let weight = weight(row) / total;
            for (sum, &gray) in sums.iter_mut().zip(picture.row(row)) {
                *sum += weight * f32::from(gray);
            }
        }
        for (gray, sum) in resized.row_mut(y).iter_mut().zip(&mut sums) {
            *gray = to_byte(std::mem::take(sum));
        }
    }
    resized
}

#[simd]
fn equalise<S: Simd>(_: S, picture: &Gray) -> Gray {
    let moments = smooth_rows(&transposed(&smooth_rows(&transposed(&block_moments(picture)))));
    let levels = moments.map(|[mean, square]| [mean, CONTRAST / ((square - mean * mean).max(0.0).sqrt() + NOISE)]);
    let [means, gains] = [0, 1].map(|kind| {
        Plane::from_fn(picture.width(), levels.height(), |x, y| {
            let (left, right, share) = blocks_around(x, levels.width());
            levels[(left, y)][kind] + share * (levels[(right, y)][kind] - levels[(left, y)][kind])
        })
    });
    let mut equalised = picture.clone();
    for y in 0..picture.height() {
        let (above, below, share) = blocks_around(y, levels.height());
        let (means, gains) =
            (means.row(above).iter().zip(means.row(below)), gains.row(above).iter().zip(gains.row(below)));
        for ((gray, means), gains) in equalised.row_mut(y).iter_mut().zip(means).zip(gains) {
            let (mean, gain) = (means.0 + share * (means.1 - means.0), gains.0 + share * (gains.1 - gains.0));
            *gray = to_byte(128.0 + (f32::from(*gray) - mean) * gain);
        }
    }
    equalised
}

/// The two blocks whose centres `pixel` lies between, and how far it is from the first to the second.
#[inline(always)]
fn blocks_around(pixel: usize, blocks: usize) -> (usize, usize, f32) {
    let past_centre = pixel.saturating_sub(BLOCK / 2);
    let first = past_centre / BLOCK;
    (first, (first + 1).min(blocks - 1), (past_centre % BLOCK) as f32 / BLOCK as f32)
}

/// The mean and the mean square of each block.
#[inline(always)]
fn block_moments(picture: &Gray) -> Plane<[f32; 2]> {
    let mut moments = Plane::new(picture.width().div_ceil(BLOCK), picture.height().div_ceil(BLOCK));
    for y in 0..moments.height() {
        let rows = y * BLOCK..picture.height().min((y + 1) * BLOCK);
        let (mut sums, mut squares) = (vec![0_u32; picture.width()], vec![0_u32; picture.width()]);
        for row in rows.clone() {
            for ((sum, square), &gray) in sums.iter_mut().zip(&mut squares).zip(picture.row(row)) {
                *sum += u32::from(gray);
                *square += u32::from(gray).pow(2);
            }
        }
        for ((block, sums), squares) in moments.row_mut(y).iter_mut().zip(sums.chunks(BLOCK)).zip(squares.chunks(BLOCK))
        {
            *block = [sums, squares].map(|part| part.iter().sum::<u32>() as f32 / (part.len() * rows.len()) as f32);
        }
    }
    moments
}

fn smooth_rows(plane: &Plane<[f32; 2]>) -> Plane<[f32; 2]> {
    Plane::from_fn(plane.width(), plane.height(), |x, y| {
        let at = |tap: usize| plane[((x + tap).saturating_sub(2).min(plane.width() - 1), y)];
        [0, 1].map(|kind| (at(0)[kind] + at(4)[kind] + 4.0 * (at(1)[kind] + at(3)[kind]) + 6.0 * at(2)[kind]) / 16.0)
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn resizing_keeps_a_ramp_in_place_and_averages_a_fine_pattern() {
        let ramp = Gray::from_fn(40, 30, |x, y| (4 * x + 2 * y) as u8);
        assert_eq!(ramp.resized(20, 15)[(5, 5)], 63);
        assert_eq!(ramp.resized(120, 90)[(31, 31)], 60);
        let stripes = Gray::from_fn(90, 1, |x, _| if x % 2 == 0 { 0 } else { 200 });
        assert!(stripes.resized(13, 2).row(1).iter().all(|gray| gray.abs_diff(100) < 12));
    }

    #[test]
    fn equalising_gives_a_dark_half_nearly_the_contrast_of_a_bright_one() {
        let shade = |x: usize, y: usize| (if x < 150 { 24 } else { 120 }) * (1 + (x + y) as u8 % 2);
        let equalised = Gray::from_fn(301, 37, shade).equalised();
        let contrast = |x: usize| equalised[(x, 20)].abs_diff(equalised[(x + 1, 20)]);
        assert_eq!((contrast(40), contrast(260)), (68, 84));
        assert_eq!(Gray::from_fn(1, 1, |_, _| 9).equalised()[(0, 0)], 128);
    }
}
