//! What is kept of a picture, to find its copies by.
//!
//! A patch's code is the signs of its 63 lowest cosine waves, coarsest first. Mirroring a patch turns over the signs
//! of the waves that are odd from left to right, so a code is stored whichever way round makes the first of those
//! positive, and a picture and its mirror image have the same codes.

use std::f32::consts::PI;
use std::sync::LazyLock;

use daymark_vision::{Gray, Homography, Image, Keypoint, Point, Pyramid, Rect, SiftOptions};

use crate::method::gray_shrunk;
use crate::{Error, Photo, Result};

/// Their signatures and the sorted keys take about 5 GB.
const MOST_PHOTOS: usize = 250_000;

/// The thumbnail's longer side. More tells closer photos apart, and costs memory for every picture.
const THUMBNAIL_SIDE: usize = 128;
/// Keypoints are found in a picture of this many times the thumbnail's size.
const SEARCH_SCALE: usize = 2;
/// Patches are read from a picture of up to this many times its size, in which the smallest is not blurred.
const SOURCE_SCALE: usize = 4;
/// The patches kept. More finds smaller crops.
const SPOTS: usize = 128;
/// No quarter of the picture's height has more of them than this, while another has keypoints to spare.
const BANDS: usize = 4;
const MOST_IN_BAND: usize = 40;
/// A patch's side, in keypoint diameters, and in samples.
const PATCH_DIAMETERS: f32 = 6.0;
const SAMPLES: usize = 16;
const WAVES: usize = 8;
/// The bits of a code that must be equal for two patches to meet. More makes chance meetings rarer, and true ones.
pub(super) const KEY_BITS: u32 = 28;

/// What is kept of a picture, to find its copies by: about 16 KB.
#[derive(Clone, Debug)]
pub struct Signature {
    pub(super) source: String,
    pub(super) size: (usize, usize),
    file_bytes: usize,
    pub(super) thumbnail: Gray,
    /// The first is the whole picture.
    pub(super) spots: Vec<Spot>,
}

/// A coded patch, placed in the thumbnail's pixels.
#[derive(Clone, Copy, Debug)]
pub(super) struct Spot {
    pub code: u64,
    pub centre: Point,
    pub side: f32,
    /// Whether the code is that of the patch's mirror image.
    pub flipped: bool,
    /// The two bits of the key whose waves are faintest, and so likeliest to differ in a copy.
    doubtful: [u8; 2],
}

impl Signature {
    /// Decodes and reduces `photo`.
    pub fn new(photo: &Photo) -> Result<Self> {
        Ok(Self::from_pixels(photo, &photo.decode_gray()?))
    }

    /// Refuses more photos than [`dedup`](super::dedup) can hold in memory.
    pub fn check_count(photos: usize) -> Result<()> {
        let refusal = || Error::Invalid(format!("{photos} photos are over the limit of {MOST_PHOTOS} for `dedup`"));
        (photos <= MOST_PHOTOS).then_some(()).ok_or_else(refusal)
    }

    pub(crate) fn from_pixels(photo: &Photo, gray: &Gray) -> Self {
        let longer_side = |gray: &Gray| gray.width().max(gray.height()) as f32;
        let (source, _) = gray_shrunk(gray, longer_side(gray) / (SOURCE_SCALE * THUMBNAIL_SIDE) as f32);
        let (image, step) = (source.map(|level| [level; 4]), longer_side(&source) / THUMBNAIL_SIDE as f32);
        let pyramid = Pyramid::new(&image);
        let thumbnail = pyramid.shrunk(step).to_gray();
        let (search_step, scale) = (step / SEARCH_SCALE as f32, 1.0 / SEARCH_SCALE as f64);

        let whole = ([thumbnail.width(), thumbnail.height()]).map(|side| side as f32);
        let around = |keypoint: Keypoint| {
            let side = keypoint.size * PATCH_DIAMETERS * scale as f32;
            (Homography::resizing(scale, scale).apply(keypoint.point), [side; 2])
        };
        let patches = std::iter::once((whole.map(|side| (side - 1.0) / 2.0), whole))
            .chain(lasting_keypoints(&pyramid.shrunk(search_step).to_gray()).into_iter().map(around));
        let image_from_thumbnail = Homography::resizing(step.into(), step.into());
        let spots = patches.map(|(centre, sides)| Spot::new(&pyramid, &image_from_thumbnail, centre, sides)).collect();
        Self { source: photo.name().into(), size: photo.size(), file_bytes: photo.bytes().len(), thumbnail, spots }
    }

    /// The better copy has the greater one.
    pub(super) fn quality(&self) -> (usize, usize) {
        (self.size.0 * self.size.1, self.file_bytes)
    }

    /// The thumbnail's outer edges.
    pub(super) fn bounds(&self) -> Rect {
        Rect::new(-0.5, -0.5, self.thumbnail.width() as f32, self.thumbnail.height() as f32)
    }
}

/// The keypoints likeliest to outlast an edit: the large and strong ones.
fn lasting_keypoints(gray: &Gray) -> Vec<Keypoint> {
    let options = SiftOptions { contrast_threshold: 0.01, doubled: false, upright: true, ..SiftOptions::default() };
    let mut keypoints = options.extract(gray, None).keypoints;
    keypoints.sort_by(|a, b| (b.response * b.size).total_cmp(&(a.response * a.size)));
    // A caption's letters are stronger than most of a picture, and would crowd it out.
    let mut in_band = [0; BANDS];
    keypoints.sort_by_cached_key(|keypoint| {
        let band = &mut in_band[(keypoint.point[1] as usize * BANDS / gray.height()).min(BANDS - 1)];
        *band += 1;
        *band > MOST_IN_BAND
    });
    keypoints.truncate(SPOTS);
    keypoints
}

/// For each bit of a code, its wave's frequency across and down.
static FREQUENCIES: LazyLock<Vec<(usize, usize)>> = LazyLock::new(|| {
    let mut frequencies: Vec<_> = (1..WAVES * WAVES).map(|n| (n % WAVES, n / WAVES)).collect();
    frequencies.sort_by_key(|&(across, down)| across * across + down * down);
    frequencies
});

static COSINES: LazyLock<[[f32; WAVES]; SAMPLES]> = LazyLock::new(|| {
    std::array::from_fn(|n| std::array::from_fn(|wave| (PI * wave as f32 * (n as f32 + 0.5) / SAMPLES as f32).cos()))
});

impl Spot {
    fn new(pyramid: &Pyramid, image_from_thumbnail: &Homography, centre: Point, sides: [f32; 2]) -> Self {
        let [across, down] = sides.map(|side| f64::from(side) / SAMPLES as f64);
        let [left, top] = [0, 1].map(|axis| f64::from(centre[axis] - sides[axis] / 2.0 * (1.0 - 1.0 / SAMPLES as f32)));
        let mut patch = Image::new(SAMPLES, SAMPLES);
        pyramid.warp(&(*image_from_thumbnail * Homography::affine([across, 0.0, left], [0.0, down, top])), &mut patch);
        let waves = cosine_waves(&patch.to_gray());

        let flipped = waves[0][1] < 0.0;
        let amplitude = |bit: u8| {
            let (across, down) = FREQUENCIES[usize::from(bit)];
            if flipped && across % 2 == 1 { -waves[down][across] } else { waves[down][across] }
        };
        let code = (0..FREQUENCIES.len() as u8).map(|bit| u64::from(amplitude(bit) > 0.0) << bit).sum();
        let mut bits: [u8; KEY_BITS as usize - 1] = std::array::from_fn(|n| n as u8 + 1);
        bits.select_nth_unstable_by_key(1, |&bit| amplitude(bit).abs().to_bits());
        Self { code, centre, side: sides[0], flipped, doubtful: [bits[0], bits[1]] }
    }

    /// The keys to file it under: its own, with each doubtful bit either way.
    pub fn keys(&self) -> [u32; 4] {
        let (key, [first, second]) = (self.code as u32 & ((1 << KEY_BITS) - 1), self.doubtful.map(|bit| 1 << bit));
        [key, key ^ first, key ^ second, key ^ first ^ second]
    }

    /// The number of bits in which two codes differ.
    pub fn distance(&self, other: &Self) -> u32 {
        (self.code ^ other.code).count_ones()
    }
}

/// The discrete cosine transform's lowest waves, by frequency down and then across.
fn cosine_waves(patch: &Gray) -> [[f32; WAVES]; WAVES] {
    let (cosines, mut waves) = (&*COSINES, [[0.0; WAVES]; WAVES]);
    for (y, down) in cosines.iter().enumerate() {
        let mut row = [0.0; WAVES];
        for (&level, across) in patch.row(y).iter().zip(cosines) {
            row.iter_mut().zip(across).for_each(|(sum, cosine)| *sum += f32::from(level) * cosine);
        }
        for (waves, cosine) in waves.iter_mut().zip(down) {
            waves.iter_mut().zip(row).for_each(|(sum, wave)| *sum += wave * cosine);
        }
    }
    waves
}
