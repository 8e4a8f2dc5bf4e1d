//! Each photo format's decoder, behind one enum. Pixels come out as stored, before EXIF's orientation.

use std::io::Cursor;

use bytemuck::Pod;
use daymark_vision::{Gray, Image, Plane, Rgba};
use heifer::heifer_isobmff::HeifFile;
use heifer::heifer_isobmff::boxes::Property;
use image::{ImageDecoder, ImageError, ImageFormat, ImageReader, Limits};
use zune_jpeg::JpegDecoder;
use zune_jpeg::zune_core::bytestream::ZCursor;
use zune_jpeg::zune_core::colorspace::ColorSpace;
use zune_jpeg::zune_core::options::DecoderOptions;

use super::MAX_PIXELS;

/// A decoder's own account of what is wrong.
pub(super) type Failure = Box<dyn std::error::Error>;

/// The widest pixel that a decoder holds: four 16-bit channels.
const MAX_BYTES_PER_PIXEL: u64 = 8;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Format {
    Jpeg,
    Png,
    WebP,
    Tiff,
    Heic,
}

impl Format {
    /// How many leading bytes [`Format::of`] reads.
    pub const SIGNATURE_BYTES: u64 = 32;

    pub fn of(bytes: &[u8]) -> Result<Self, Failure> {
        match image::guess_format(bytes) {
            Ok(ImageFormat::Jpeg) => Ok(Self::Jpeg),
            Ok(ImageFormat::Png) => Ok(Self::Png),
            Ok(ImageFormat::WebP) if bytes.get(8..12) == Some(b"WEBP") => Ok(Self::WebP),
            Ok(ImageFormat::Tiff) => Ok(Self::Tiff),
            Ok(ImageFormat::Avif) => Err("AVIF photos are not supported; convert it to JPEG or PNG".into()),
            _ if matches!(bytes.get(4..12), Some(b"ftypheic" | b"ftypheix" | b"ftypmif1")) => Ok(Self::Heic),
            _ if bytes.is_empty() => Err("the file is empty".into()),
            _ => Err("not a JPEG, PNG, WebP, TIFF or HEIC photo".into()),
        }
    }

    /// Whether the bytes are for [`Format::of`] to accept or refuse by name, and so not for ffmpeg.
    pub fn claims(bytes: &[u8]) -> bool {
        bytes.is_empty() || Self::of(bytes).is_ok() || matches!(image::guess_format(bytes), Ok(ImageFormat::Avif))
    }

    pub fn name(self) -> &'static str {
        ["JPEG", "PNG", "WebP", "TIFF", "HEIC"][self as usize]
    }

    pub fn extension(self) -> &'static str {
        ["jpg", "png", "webp", "tif", "heic"][self as usize]
    }

    /// The size that [`Format::decode`] gives, from the header alone.
    pub fn size(self, bytes: &[u8]) -> Result<(usize, usize), Failure> {
        let (width, height) = match self {
            Self::Jpeg => return Ok(jpeg_header(bytes, ColorSpace::RGBA)?.dimensions().ok_or("no frame header")?),
            Self::Heic => heic_size(bytes)?,
            Self::WebP if riff_is_cut_short(bytes) => return Err("it is shorter than its header says".into()),
            Self::Tiff => reader(bytes)?.into_dimensions().map_err(|cause| match cause {
                ImageError::Unsupported(_) => "JPEG-in-TIFF, YCbCr and Lab are not read; save it as PNG".into(),
                cause => Failure::from(cause),
            })?,
            _ => reader(bytes)?.into_dimensions()?,
        };
        Ok((width as usize, height as usize))
    }

    pub fn decode(self, bytes: &[u8]) -> Result<Image, Failure> {
        if self == Self::Jpeg && jpeg_stores_luma(bytes)? {
            return decode_jpeg(bytes, ColorSpace::RGBA);
        }
        let (width, height, rgba) = match self {
            Self::Jpeg => return Ok(decode_jpeg(bytes, ColorSpace::RGB)?.map(|[r, g, b]: [u8; 3]| [r, g, b, u8::MAX])),
            Self::Heic => {
                let options = heifer::Options { max_threads: rayon::current_num_threads(), max_pixels: MAX_PIXELS };
                let image = heifer::decode_rgba8(bytes, &options)?;
                (image.width, image.height, image.data)
            }
            _ => {
                let image = reader(bytes)?.decode()?.into_rgba8();
                (image.width(), image.height(), image.into_raw())
            }
        };
        let pixels = bytemuck::try_cast_vec(rgba).unwrap_or_else(|(_, rgba)| rgba.as_chunks().0.to_vec());
        let mut image = Image::from_vec(width as usize, height as usize, pixels);
        if (image.width(), image.height()) != self.size(bytes)? {
            return Err("its size is not the one in its header".into());
        }
        set_off_transparency(image.values_mut());
        Ok(image)
    }

    /// The EXIF block, which is laid out as a TIFF file.
    pub fn exif_block(self, bytes: &[u8]) -> Result<Option<Vec<u8>>, Failure> {
        Ok(match self {
            Self::Jpeg => jpeg_header(bytes, ColorSpace::RGB)?.exif().cloned(),
            Self::Heic => heifer::read_metadata(bytes)?.exif,
            Self::Tiff => Some(bytes.to_vec()),
            Self::Png | Self::WebP => reader(bytes)?.into_decoder()?.exif_metadata()?,
        })
    }

    pub fn decode_gray(self, bytes: &[u8]) -> Result<Gray, Failure> {
        if self == Self::Jpeg && jpeg_stores_luma(bytes)? {
            return decode_jpeg(bytes, ColorSpace::Luma);
        }
        Ok(self.decode(bytes)?.to_gray())
    }
}

fn reader(bytes: &[u8]) -> Result<ImageReader<Cursor<&[u8]>>, Failure> {
    let mut reader = ImageReader::new(Cursor::new(bytes)).with_guessed_format()?;
    let mut limits = Limits::no_limits();
    limits.max_alloc = Some(2 * MAX_BYTES_PER_PIXEL * MAX_PIXELS);
    reader.limits(limits);
    Ok(reader)
}

/// The WebP decoder would make up the missing pixels.
fn riff_is_cut_short(bytes: &[u8]) -> bool {
    let stated = bytes[4..].first_chunk().map_or(0, |&length| u32::from_le_bytes(length));
    bytes.len() - 8 < stated as usize
}

fn jpeg_header(bytes: &[u8], output: ColorSpace) -> Result<JpegDecoder<ZCursor<&[u8]>>, Failure> {
    // Strict mode refuses quirks that cameras have. Without it, only incremental mode reports a file cut short.
    let options = DecoderOptions::default().set_strict_mode(false).jpeg_set_out_colorspace(output);
    let options = options.set_max_width(usize::MAX).set_max_height(usize::MAX);
    let mut decoder = JpegDecoder::new_with_options(ZCursor::new(bytes), options);
    decoder.set_incremental_mode(true);
    decoder.decode_headers()?;
    Ok(decoder)
}

/// Whether this is the usual kind of JPEG, which decodes straight to brightness or RGBA. Others go through RGB.
fn jpeg_stores_luma(bytes: &[u8]) -> Result<bool, Failure> {
    Ok(matches!(jpeg_header(bytes, ColorSpace::RGB)?.input_colorspace(), Some(ColorSpace::YCbCr | ColorSpace::Luma)))
}

fn decode_jpeg<T: Pod + Default>(bytes: &[u8], output: ColorSpace) -> Result<Plane<T>, Failure> {
    let mut decoder = jpeg_header(bytes, output)?;
    let (width, height) = decoder.dimensions().ok_or("no frame header")?;
    let mut pixels = bytemuck::zeroed_vec(width * height);
    decoder.decode_into(bytemuck::cast_slice_mut(&mut pixels))?;
    Ok(Plane::from_vec(width, height, pixels))
}

/// The primary picture's size after the container's own cropping and turning, which the decoder applies.
fn heic_size(bytes: &[u8]) -> Result<(u32, u32), Failure> {
    let file = HeifFile::parse(bytes)?;
    let (mut width, mut height) = file.image_size(file.primary_id)?.ok_or("no size")?;
    for property in file.item_properties(file.primary_id)? {
        let rounded = |(over, under): (u32, u32)| (f64::from(over) / f64::from(under)).round() as u32;
        match *property {
            Property::CleanAperture { width: across, height: down, .. } => {
                (width, height) = (rounded(across).min(width), rounded(down).min(height));
            }
            Property::Rotation(1 | 3) => (width, height) = (height, width),
            _ => {}
        }
    }
    Ok((width, height))
}

/// Blends see-through pixels onto white, or onto black when the rest is light, and keeps their alpha.
///
/// What a file stores under transparency is arbitrary: a black logo often lies on invisible black.
fn set_off_transparency(pixels: &mut [Rgba]) {
    /// Brightness above which a logo would be lost on white.
    const LIGHT: u64 = 200;

    if pixels.iter().all(|pixel| pixel[3] == u8::MAX) {
        return;
    }
    let (light, cover) = pixels.iter().fold((0, 0), |(light, cover), pixel| {
        let [red, green, blue, alpha] = pixel.map(u64::from);
        (light + alpha * (red + 2 * green + blue) / 4, cover + alpha)
    });
    let backdrop = if light > LIGHT * cover { 0 } else { 255 };
    for [colour @ .., alpha] in pixels {
        let alpha = u32::from(*alpha);
        *colour = colour.map(|value| ((u32::from(value) * alpha + backdrop * (255 - alpha) + 127) / 255) as u8);
    }
}
