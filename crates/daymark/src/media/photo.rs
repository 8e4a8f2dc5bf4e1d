//! A photo as its camera or editor saved it.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use daymark_vision::{Gray, Image, Plane, Pyramid};
use image::ExtendedColorType;
use image::codecs::jpeg::JpegEncoder;
use image::codecs::png::PngEncoder;

use super::decode::{Failure, Format};
use super::exif::Exif;
use crate::{Error, Fix, Result};

/// The most pixels in a photo or video frame. Phones' "200 MP" sensors give 199,756,800.
pub const MAX_PIXELS: u64 = 200_000_000;

/// The largest photo file. SQLite stores nothing over 1,000 MB in one value.
pub(crate) const MAX_PHOTO_BYTES: u64 = 900 << 20;

/// High enough that re-encoding changes no detection.
const JPEG_QUALITY: u8 = 90;

/// A JPEG, PNG, WebP, TIFF or HEIC file, still encoded. Its kind is known by its content, and its header is sound.
#[derive(Clone)]
pub struct Photo {
    name: String,
    bytes: Vec<u8>,
    format: Format,
    stored_size: (usize, usize),
    exif: Exif,
}

impl Photo {
    /// Reads the file and checks its header. Nothing is decoded yet.
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        let name = path.display().to_string();
        let (file, mut bytes) = open_with_signature(path)?;
        Format::of(&bytes).map_err(|failure| Error::bad_file(&name, failure))?;
        let length = file.metadata().map_err(Error::io(path))?.len();
        check_length(&name, length)?;
        bytes.reserve(length as usize);
        file.take(MAX_PHOTO_BYTES).read_to_end(&mut bytes).map_err(Error::io(path))?;
        Self::from_bytes(name, bytes)
    }

    /// The photo that `bytes` encode. Errors call it `name`.
    pub fn from_bytes(name: impl Into<String>, bytes: Vec<u8>) -> Result<Self> {
        let name = name.into();
        check_length(&name, bytes.len() as u64)?;
        let format = Format::of(&bytes).map_err(|failure| Error::bad_file(&name, failure))?;
        let stored_size = format.size(&bytes).map_err(|failure| damaged(&name, format, failure))?;
        let photo = Self { exif: Exif::read(&bytes, format), name, bytes, format, stored_size };
        photo.check_pixels(MAX_PIXELS)?;
        Ok(photo)
    }

    /// Encodes pixels, with no metadata: as PNG when they have transparency, and otherwise as JPEG.
    pub fn encode(name: impl Into<String>, image: &Image) -> Result<Self> {
        let (name, mut bytes) = (name.into(), Vec::new());
        let (width, height) = (image.width() as u32, image.height() as u32);
        let encoded = if image.values().iter().any(|pixel| pixel[3] < u8::MAX) || width.max(height) > u16::MAX.into() {
            let rgba = image.values().as_flattened();
            image::ImageEncoder::write_image(PngEncoder::new(&mut bytes), rgba, width, height, ExtendedColorType::Rgba8)
        } else {
            let rgb = image.map(|[red, green, blue, _]| [red, green, blue]);
            let mut encoder = JpegEncoder::new_with_quality(&mut bytes, JPEG_QUALITY);
            encoder.encode(rgb.values().as_flattened(), width, height, ExtendedColorType::Rgb8)
        };
        encoded.map_err(|cause| Error::bad_file(&name, cause))?;
        Self::from_bytes(name, bytes)
    }

    /// Refuses a photo of more than `limit` pixels.
    pub fn check_pixels(&self, limit: u64) -> Result<()> {
        check_pixels(&self.name, self.size(), limit)
    }

    /// The path or name that it was opened by.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The file's content, metadata included.
    pub fn bytes(&self) -> &[u8] {
        &self.bytes
    }

    /// The usual file name extension of its format, such as `jpg`.
    pub fn extension(&self) -> &'static str {
        self.format.extension()
    }

    /// The media type of its format, such as `image/jpeg`.
    pub fn media_type(&self) -> String {
        format!("image/{}", self.format.name().to_lowercase())
    }

    /// Its width and height when upright.
    pub fn size(&self) -> (usize, usize) {
        let (width, height) = self.stored_size;
        if self.exif.orientation.transposed { (height, width) } else { (width, height) }
    }

    /// Where it was taken, by its EXIF data.
    pub fn fix(&self) -> Option<Fix> {
        self.exif.fix
    }

    /// The upright pixels. Transparent ones keep their alpha, and take a colour that sets off the rest.
    pub fn decode(&self) -> Result<Image> {
        self.upright(self.format.decode(&self.bytes))
    }

    /// The upright brightness alone, which a JPEG gives faster than its colours.
    pub fn decode_gray(&self) -> Result<Gray> {
        self.upright(self.format.decode_gray(&self.bytes))
    }

    /// An upright copy with no metadata, no longer than `side` pixels.
    pub fn preview(&self, side: usize) -> Result<Self> {
        let image = self.decode()?;
        let step = image.width().max(image.height()) as f32 / side.max(1) as f32;
        Self::encode(&self.name, &if step > 1.0 { Pyramid::new(&image).shrunk(step) } else { image })
    }

    fn upright<T: Copy + Default>(&self, stored: Result<Plane<T>, Failure>) -> Result<Plane<T>> {
        Ok(self.exif.orientation.apply(stored.map_err(|failure| damaged(&self.name, self.format, failure))?))
    }
}

impl std::fmt::Debug for Photo {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Photo").field("name", &self.name).field("size", &self.size()).finish_non_exhaustive()
    }
}

/// Opens a file and reads the bytes that tell its format.
pub(super) fn open_with_signature(path: &Path) -> Result<(File, Vec<u8>)> {
    let (file, mut signature) = (File::open(path).map_err(Error::io(path))?, Vec::new());
    (&file).take(Format::SIGNATURE_BYTES).read_to_end(&mut signature).map_err(Error::io(path))?;
    Ok((file, signature))
}

pub(super) fn check_pixels(name: &str, (width, height): (usize, usize), limit: u64) -> Result<()> {
    if width as u64 * height as u64 > limit {
        let cause = format!("{width}×{height} is over the limit of {} megapixels", limit as f64 / 1e6);
        return Err(Error::TooLarge { file: name.into(), cause });
    }
    if width == 0 || height == 0 {
        return Err(Error::bad_file(name, "the picture has no pixels"));
    }
    Ok(())
}

fn check_length(name: &str, bytes: u64) -> Result<()> {
    if bytes > MAX_PHOTO_BYTES {
        let cause = format!("{} MB is over the limit of {} MB for a photo", bytes >> 20, MAX_PHOTO_BYTES >> 20);
        return Err(Error::TooLarge { file: name.into(), cause });
    }
    Ok(())
}

fn damaged(name: &str, format: Format, failure: Failure) -> Error {
    Error::bad_file(name, format!("this {} is damaged, cut short or of an unsupported kind ({failure})", format.name()))
}
