//! The Gaussian scale space, built and searched an octave at a time.
//!
//! Each layer trails the one before it by its kernel's radius, and the search trails the last, so that rows are used
//! while they are still in the cache. Only the layers that descriptors sample are kept whole; the others are rings.

use bytemuck::{Pod, Zeroable};
use fearless_simd::{Level, dispatch, prelude::*};
use fearless_simd_macros::simd;

use super::{
    Blob, SiftOptions,
    blur::{Blur, Kernel},
    extrema::{BORDER, MAX_DRIFT, Octave, Scanner},
};
use crate::Gray;

/// The values in a cache line. Rows are whole blocks.
pub(super) const BLOCK: usize = 32;

/// What one level of an 8-bit picture is worth. The sum of two values still fits 16 bits.
pub(super) const GRAY_LEVEL: u16 = 128;

/// The blur that a picture is assumed to come with, in its pixels.
const CAMERA_SIGMA: f32 = 0.5;

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C, align(64))]
struct Block([u16; BLOCK]);

/// Where one blurred picture lies in the scale space's values.
#[derive(Clone, Copy, Default)]
pub(super) struct Layer {
    start: u32,
    stride: u32,
    width: u32,
    height: u32,
    /// Row `y` is stored as row `y & ring`.
    ring: u32,
}

impl Layer {
    /// Reserves room at `end` for a layer that remembers at least its last `rows` rows.
    pub fn place(end: &mut usize, width: usize, height: usize, rows: usize) -> Self {
        // An odd number of blocks spreads a column over every cache set.
        let stride = (width.div_ceil(BLOCK) | 1) * BLOCK;
        let ring = rows.min(height).next_power_of_two();
        let start = std::mem::replace(end, *end + stride * ring.min(height));
        assert!(u32::try_from(*end).is_ok(), "the picture is too large for SIFT");
        let [start, stride, width, height, ring] = [start, stride, width, height, ring - 1].map(|n| n as u32);
        Self { start, stride, width, height, ring }
    }

    #[inline(always)]
    pub fn row_start(&self, y: usize) -> usize {
        self.start as usize + (y & self.ring as usize) * self.stride()
    }

    #[inline(always)]
    pub fn stride(&self) -> usize {
        self.stride as usize
    }

    #[inline(always)]
    pub fn width(&self) -> usize {
        self.width as usize
    }

    #[inline(always)]
    pub fn padded_width(&self) -> usize {
        self.width().next_multiple_of(BLOCK)
    }

    #[inline(always)]
    pub fn height(&self) -> usize {
        self.height as usize
    }
}

/// Every octave's layers, and the buffers that make them.
#[derive(Default)]
pub(super) struct ScaleSpace {
    blocks: Vec<Block>,
    /// The layers of each octave of the latest picture.
    pub octaves: Vec<Vec<Layer>>,
    /// The first takes the picture to the first layer, and each other takes a layer to the next.
    kernels: Vec<Kernel>,
    kernels_for: Option<(usize, f32, bool)>,
    blur: Blur,
    scanner: Scanner,
    mixed_row: Vec<u16>,
}

/// What an octave's first layer is made from.
#[derive(Clone, Copy)]
enum Source<'a> {
    /// The picture, by way of a ring of its rows in fixed point.
    Picture(&'a Gray, Layer),
    /// The layer of the octave before that has twice the first's blur.
    Finer(Layer),
}

impl ScaleSpace {
    pub fn values(&self) -> &[u16] {
        bytemuck::cast_slice(&self.blocks)
    }

    /// Builds the scale space of `picture`, and adds its extrema to `blobs`.
    pub fn search(&mut self, level: Level, picture: &Gray, options: &SiftOptions, blobs: &mut Vec<Blob>) {
        assert!(options.layers > 0, "SIFT needs at least one layer an octave");
        self.prepare_kernels(options);
        let (input, octaves) = self.lay_out(picture, options);
        let mut source = Source::Picture(picture, input);
        for (number, layers) in (0..).zip(&octaves) {
            let octave = Octave { number, layers, options };
            dispatch!(level, simd => search_octave(simd, self, source, &octave, blobs));
            source = Source::Finer(layers[options.layers]);
        }
        self.octaves = octaves;
    }

    fn prepare_kernels(&mut self, &SiftOptions { layers, sigma, doubled, .. }: &SiftOptions) {
        if self.kernels_for.replace((layers, sigma, doubled)) != Some((layers, sigma, doubled)) {
            let mut blur = CAMERA_SIGMA * if doubled { 2.0 } else { 1.0 };
            let step_to = |layer: usize| {
                let wanted = sigma * (layer as f32 / layers as f32).exp2();
                let had = std::mem::replace(&mut blur, wanted);
                Kernel::gaussian((wanted * wanted - had * had).max(0.01).sqrt())
            };
            self.kernels = (0..layers + 3).map(step_to).collect();
        }
    }

    /// Makes room for the picture's ring and each octave's layers.
    fn lay_out(&mut self, picture: &Gray, options: &SiftOptions) -> (Layer, Vec<Vec<Layer>>) {
        let [mut width, mut height] = [picture.width(), picture.height()].map(|side| side << u8::from(options.doubled));
        let mut end = 0;
        let input = Layer::place(&mut end, width, height, 2 * self.kernels[0].radius() + 1);
        let rows_needed = |layer: usize| {
            let lead: usize = self.kernels[layer + 1..].iter().map(Kernel::radius).sum();
            let blurred = self.kernels.get(layer + 1).map_or(0, |next| 2 * next.radius() + 1);
            if (1..=options.layers).contains(&layer) { usize::MAX } else { blurred.max(lead + 2 * MAX_DRIFT + 3) }
        };
        let mut octaves = Vec::new();
        while width.min(height) > 2 * BORDER {
            let place = |layer| Layer::place(&mut end, width, height, rows_needed(layer));
            octaves.push((0..self.kernels.len()).map(place).collect());
            (width, height) = (width / 2, height / 2);
        }
        if self.blocks.len() * BLOCK < end {
            self.blocks = Vec::new();
            self.blocks = bytemuck::zeroed_vec(end / BLOCK);
        }
        (input, octaves)
    }
}

#[simd]
fn search_octave<S: Simd>(simd: S, space: &mut ScaleSpace, source: Source, octave: &Octave, blobs: &mut Vec<Blob>) {
    let values: &mut [u16] = bytemuck::cast_slice_mut(&mut space.blocks);
    let (layers, kernels, height) = (octave.layers, &space.kernels, octave.layers[0].height());
    let total_lag = kernels.iter().map(Kernel::radius).sum::<usize>() + MAX_DRIFT + 1;
    for step in 0..height + total_lag {
        let behind = |lag: usize| step.checked_sub(lag).filter(|&y| y < height);
        let mut lag = kernels[0].radius();
        match source {
            Source::Picture(picture, input) => {
                if let Some(y) = behind(0) {
                    let row = &mut values[input.row_start(y)..][..input.width()];
                    read_row(picture, y, &mut space.mixed_row, row);
                }
                if let Some(y) = behind(lag) {
                    space.blur.row(simd, values, [&input, &layers[0]], &kernels[0], y);
                }
            }
            Source::Finer(finer) => {
                if let Some(y) = behind(lag) {
                    halve_row(values, [&finer, &layers[0]], y);
                }
            }
        }
        for (pair, kernel) in layers.windows(2).zip(&kernels[1..]) {
            lag += kernel.radius();
            if let Some(y) = behind(lag) {
                space.blur.row(simd, values, [&pair[0], &pair[1]], kernel, y);
            }
        }
        if let Some(y) = behind(total_lag).filter(|y| (BORDER..height - BORDER).contains(y)) {
            space.scanner.scan_row(simd, values, octave, y, blobs);
        }
    }
}

/// Fills `row` with row `y` of the picture, or of the picture doubled bilinearly when `row` is twice as wide.
#[inline(always)]
fn read_row(picture: &Gray, y: usize, mixed: &mut Vec<u16>, row: &mut [u16]) {
    let width = picture.width();
    if row.len() == width {
        for (value, &gray) in row.iter_mut().zip(picture.row(y)) {
            *value = u16::from(gray) * GRAY_LEVEL;
        }
        return;
    }
    let far = if y.is_multiple_of(2) { (y / 2).saturating_sub(1) } else { (y / 2 + 1).min(picture.height() - 1) };
    mixed.resize(width + 2, 0);
    for ((mixed, &near), &far) in mixed[1..].iter_mut().zip(picture.row(y / 2)).zip(picture.row(far)) {
        *mixed = (3 * u16::from(near) + u16::from(far)) * (GRAY_LEVEL / 16);
    }
    (mixed[0], mixed[width + 1]) = (mixed[1], mixed[width]);
    let neighbours = mixed.iter().zip(&mixed[1..]).zip(&mixed[2..]);
    for (pair, ((&left, &near), &right)) in row.as_chunks_mut().0.iter_mut().zip(neighbours) {
        *pair = [3 * near + left, 3 * near + right];
    }
}

/// Writes row `y` of `coarser` from every second value of `finer`, which lies before it.
#[inline(always)]
fn halve_row(values: &mut [u16], [finer, coarser]: [&Layer; 2], y: usize) {
    let (before, after) = values.split_at_mut(coarser.row_start(y));
    let pairs: &[u32] = bytemuck::cast_slice(&before[finer.row_start(2 * y)..][..2 * coarser.width()]);
    for (value, &pair) in after.iter_mut().zip(pairs) {
        *value = bytemuck::cast::<u32, [u16; 2]>(pair)[0];
    }
}
