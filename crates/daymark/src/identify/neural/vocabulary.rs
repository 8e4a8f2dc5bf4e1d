//! What the network's tokens look like in ordinary photos.

use std::sync::LazyLock;

use bytemuck::{Pod, Zeroable};
use daymark_vision::{Code, PrincipalAxes, Quantiser, Token, shorten};
use rayon::prelude::*;

use super::{Thumbnail, Weights};
use crate::identify::vocabulary::{CODE_LENGTH, balanced_axes};
use crate::{Error, Photo, Region, Result};

/// Tokens are whitened in full. Their leading axes tell sky from wall from road, as they do in every street.
const WHITENING: f32 = 1.0;

/// One token in this many is trained on.
const SAMPLING: usize = 3;

/// The embedded file. Numbers are little-endian.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Stored {
    mean: Token,
    axes: [Token; size_of::<Code>()],
    centres: [[[u8; size_of::<Code>() / 2]; 256]; 2],
}

static STORED: LazyLock<Vec<Stored>> =
    LazyLock::new(|| bytemuck::pod_collect_to_vec(include_bytes!("../../../data/neural.bin")));

pub(in crate::identify) fn quantiser() -> &'static Quantiser {
    static QUANTISER: LazyLock<Quantiser> = LazyLock::new(|| Quantiser::new(&STORED[0].centres));
    &QUANTISER
}

pub(super) fn encode(tokens: &[Token]) -> Vec<Code> {
    shorten(tokens, &STORED[0].mean, &STORED[0].axes, CODE_LENGTH)
}

/// Learns the vocabulary of neural features from ordinary street photos. The weights must be in the cache.
#[doc(hidden)]
pub fn train_neural_vocabulary(photos: &[Photo]) -> Result<Vec<u8>> {
    let network = Weights::Cached.network()?;
    let sample = |photo: &Photo| -> Result<Vec<Token>> {
        let thumbnail = Thumbnail::new(&photo.decode_gray()?, &Region::Whole);
        Ok(network.tokens(&thumbnail.picture).into_iter().step_by(SAMPLING).collect())
    };
    let tokens = photos.par_iter().map(sample).collect::<Result<Vec<_>>>()?.concat();
    let principal = PrincipalAxes::of(&tokens);
    let (mean, axes) = (principal.mean, balanced_axes(&principal, WHITENING, &mut fastrand::Rng::with_seed(1)));
    let centres = Quantiser::train(&shorten(&tokens, &mean, &axes, CODE_LENGTH));
    let centres = centres.ok_or_else(|| Error::Invalid("a vocabulary needs more photos".into()))?;
    Ok(bytemuck::bytes_of(&Stored { mean, axes, centres }).to_vec())
}
