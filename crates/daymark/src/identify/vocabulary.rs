//! What descriptors of ordinary photos look like. None of it depends on a catalog, so no index goes stale as one grows.

use std::sync::LazyLock;

use bytemuck::{Pod, Zeroable};
use daymark_vision::{Code, Descriptor, DescriptorSet, PrincipalAxes, Projection, Quantiser};
use nalgebra::DMatrix;
use rayon::prelude::*;

use super::Voter;
use super::scene::Describer;
use crate::{Error, Photo, Region, Result};

const CODE_BYTES: usize = size_of::<Code>();

/// The length of every code as a vector: as long as can be while hardly any byte is clipped.
pub(super) const CODE_LENGTH: f32 = 180.0;

/// Each axis is divided by its standard deviation to this power. At 0 a few axes rule every distance; at 1 noise does.
const WHITENING: f32 = 0.4;

/// Codes that stand for everything that is not the landmark. More steady the weight of a match, and cost time.
const ORDINARY_CODES: usize = 4096;

/// Plain SIFT descriptors that stand for the same in i-SIFT's Parzen windows.
const PLAIN_DESCRIPTORS: usize = 2048;

/// One descriptor in this many is trained on.
const SAMPLING: usize = 4;

/// The embedded file. Numbers are little-endian.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Stored {
    mean: [f32; 128],
    axes: [[f32; 128]; CODE_BYTES],
    centres: [[[u8; CODE_BYTES / 2]; 256]; 2],
    ordinary: [Code; ORDINARY_CODES],
    plain: [Descriptor; PLAIN_DESCRIPTORS],
}

fn stored() -> &'static Stored {
    #[repr(C, align(4))]
    struct Aligned([u8; size_of::<Stored>()]);

    static FILE: Aligned = Aligned(*include_bytes!("../../data/identify.bin"));
    bytemuck::from_bytes(&FILE.0)
}

pub(super) struct Vocabulary {
    projection: Projection<CODE_BYTES>,
    pub quantiser: Quantiser,
    /// Codes from photos of no landmark in particular.
    pub ordinary: DescriptorSet<CODE_BYTES>,
}

impl Vocabulary {
    pub fn embedded() -> &'static Self {
        static VOCABULARY: LazyLock<Vocabulary> = LazyLock::new(|| {
            let Stored { mean, axes, centres, ordinary, .. } = stored();
            Vocabulary {
                projection: Projection::new(mean, axes),
                quantiser: Quantiser::new(centres),
                ordinary: DescriptorSet::new(ordinary),
            }
        });
        &VOCABULARY
    }

    pub fn plain_descriptors() -> &'static [Descriptor] {
        &stored().plain
    }

    pub fn encode(&self, descriptors: &[Descriptor]) -> Vec<Code> {
        self.projection.to_bytes(descriptors, CODE_LENGTH)
    }
}

/// Learns the vocabulary that `identify` embeds, from some hundreds of ordinary street photos.
#[doc(hidden)]
pub fn train_identify_vocabulary(photos: &[Photo]) -> Result<Vec<u8>> {
    let sample = |photo: &Photo| -> Result<[Vec<Descriptor>; 2]> {
        let picture = photo.decode_gray()?;
        let (describer, plain) = (Describer::new(&picture, &Region::Whole), Voter::features(&picture));
        Ok([describer.descriptors(), &plain.descriptors].map(|all| all.iter().step_by(SAMPLING).copied().collect()))
    };
    let samples = photos.par_iter().map(sample).collect::<Result<Vec<_>>>()?;
    let [descriptors, plain] = [0, 1].map(|kind| samples.iter().flat_map(|it| &it[kind]).copied().collect::<Vec<_>>());
    let principal = PrincipalAxes::of(&descriptors);
    let mut random = fastrand::Rng::with_seed(1);
    let (mean, axes) = (principal.mean, balanced_axes(&principal, WHITENING, &mut random));
    let codes = Projection::new(&mean, &axes).to_bytes(&descriptors, CODE_LENGTH);
    let too_few = || Error::Invalid(format!("{} photos have too few features for a vocabulary", photos.len()));
    let ordinary = random.choose_multiple(codes.iter().copied(), ORDINARY_CODES).try_into().map_err(|_| too_few())?;
    let plain = random.choose_multiple(plain, PLAIN_DESCRIPTORS).try_into().map_err(|_| too_few())?;
    let centres = Quantiser::train(&codes).ok_or_else(too_few)?;
    Ok(bytemuck::bytes_of(&Stored { mean, axes, centres, ordinary, plain }).to_vec())
}

/// The leading axes, whitened and dealt alternately to a code's two halves. Each half is then turned at random,
/// so that every byte varies as much and every bit of a signature tells as much.
pub(super) fn balanced_axes<const N: usize>(
    principal: &PrincipalAxes<N>,
    whitening: f32,
    random: &mut fastrand::Rng,
) -> [[f32; N]; CODE_BYTES] {
    const HALF: usize = CODE_BYTES / 2;
    let halves = [0, 1].map(|half| {
        let whitened = DMatrix::from_fn(HALF, N, |row, input| {
            let (variance, axis) = &principal.axes[2 * row + (half + row) % 2];
            axis[input] / variance.powf(whitening / 2.0)
        });
        DMatrix::from_fn(HALF, HALF, |_, _| random.f32() - 0.5).qr().q() * whitened
    });
    std::array::from_fn(|row| std::array::from_fn(|input| halves[row / HALF][(row % HALF, input)]))
}
