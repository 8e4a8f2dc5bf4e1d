//! The two things that Daymark takes from EXIF: which way is up, and where the camera stood.

use daymark_vision::Plane;
use exif::{In, Reader, Tag, Value};

use super::decode::Format;
use crate::{Fix, Position};

/// Rows turned together, so that transposing reads whole cache lines.
const BAND: usize = 16;

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Exif {
    pub orientation: Orientation,
    pub fix: Option<Fix>,
}

/// What makes stored pixels upright: mirror them, then transpose.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) struct Orientation {
    left_right: bool,
    top_bottom: bool,
    pub transposed: bool,
}

impl Exif {
    /// What can be read. Damaged metadata does not make a photo unusable.
    pub fn read(bytes: &[u8], format: Format) -> Self {
        let Some(fields) = fields(bytes, format) else { return Self::default() };
        // HEIC's container turns the picture, and its EXIF only repeats that.
        let code =
            value(&fields, Tag::Orientation).and_then(|value| value.get_uint(0)).filter(|_| format != Format::Heic);
        Self { orientation: code.map(Orientation::from_code).unwrap_or_default(), fix: fix(&fields) }
    }
}

impl Orientation {
    fn from_code(code: u32) -> Self {
        Self {
            left_right: matches!(code, 2 | 3 | 7 | 8),
            top_bottom: matches!(code, 3 | 4 | 6 | 7),
            transposed: matches!(code, 5..=8),
        }
    }

    pub fn apply<T: Copy + Default>(self, mut plane: Plane<T>) -> Plane<T> {
        let (width, height) = (plane.width(), plane.height());
        if self.top_bottom {
            plane.values_mut().reverse();
        }
        if self.left_right != self.top_bottom {
            plane.values_mut().chunks_exact_mut(width).for_each(<[T]>::reverse);
        }
        if !self.transposed {
            return plane;
        }
        let mut upright = Plane::new(height, width);
        for (number, band) in plane.values().chunks(BAND * width).enumerate() {
            for x in 0..width {
                let column = band[x..].iter().step_by(width);
                upright.row_mut(x)[number * BAND..].iter_mut().zip(column).for_each(|(to, from)| *to = *from);
            }
        }
        upright
    }
}

fn fields(bytes: &[u8], format: Format) -> Option<exif::Exif> {
    let block = format.exif_block(bytes).ok()??;
    // Some WebP writers keep JPEG's marker in front of the block.
    let block = block.strip_prefix(b"Exif\0\0").map(<[u8]>::to_vec).unwrap_or(block);
    Reader::new().continue_on_error(true).read_raw(block).or_else(|error| error.distill_partial_result(drop)).ok()
}

fn value(fields: &exif::Exif, tag: Tag) -> Option<&Value> {
    fields.get_field(tag, In::PRIMARY).map(|field| &field.value)
}

fn fix(fields: &exif::Exif) -> Option<Fix> {
    let starts_with = |tag, letter: u8| {
        matches!(value(fields, tag), Some(Value::Ascii(texts))
            if texts.iter().flatten().next().is_some_and(|first| first.eq_ignore_ascii_case(&letter)))
    };
    let sexagesimal = |tag| match value(fields, tag)? {
        Value::Rational(parts) if parts.first()?.denom != 0 => {
            let given = parts.iter().zip([1.0, 60.0, 3600.0]).filter(|(part, _)| part.denom != 0);
            Some(given.map(|(part, per_unit)| part.to_f64() / per_unit).sum::<f64>())
        }
        _ => None,
    };
    let lat = sexagesimal(Tag::GPSLatitude)? * if starts_with(Tag::GPSLatitudeRef, b'S') { -1.0 } else { 1.0 };
    let lon = sexagesimal(Tag::GPSLongitude)? * if starts_with(Tag::GPSLongitudeRef, b'W') { -1.0 } else { 1.0 };
    let accuracy_m = sexagesimal(Tag::GPSHPositioningError).filter(|&metres| metres > 0.0);
    Some(Fix { position: recorded_position(lat, lon)?, accuracy_m })
}

/// A position from a file's metadata. Cameras with no fix write 0,0.
pub(super) fn recorded_position(lat: f64, lon: f64) -> Option<Position> {
    Position::new(lat, lon).ok().filter(|_| (lat, lon) != (0.0, 0.0))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_orientation_puts_the_first_row_and_column_where_exif_says() {
        let upright = |code| Orientation::from_code(code).apply(Plane::from_vec(3, 2, b"abcdef".to_vec())).into_vec();
        let expected = ["abcdef", "cbafed", "fedcba", "defabc", "adbecf", "daebfc", "fcebda", "cfbead"];
        for (code, expected) in (1..).zip(expected) {
            assert_eq!(upright(code), expected.as_bytes(), "orientation {code}");
        }
    }
}
