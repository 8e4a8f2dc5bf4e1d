//! DINOv2-small (Oquab et al. 2023) on gray pictures, in eight bits.
//!
//! A vision transformer: each 14-pixel patch becomes a token, and blocks of attention let the tokens inform each other.
//! What a patch's token ends up holding says what the patch shows, far more than how it is lit.

mod block;
mod linear;

use fearless_simd::{Level, Simd, dispatch};
use fearless_simd_macros::simd;

use self::block::{Block, Norm, Scratch};
use self::linear::{Columns, Rows};
use crate::{Gray, simd::level};

const WIDTH: usize = 384;
const SIDE: usize = Dinov2::PATCH_SIDE;

/// A patch's pixels, filled up to whole vectors.
const PIXELS: usize = (SIDE * SIDE).next_multiple_of(16);

/// The blocks that are run, of twelve. The last two make tokens tell more of kinds of things, and less of places.
const BLOCKS: usize = 10;

/// The patches and the class token.
const MAX_TOKENS: usize = Dinov2::MAX_PATCHES + 1;

/// The side of the grid that the position embeddings were trained on.
const TRAINED_GRID: usize = 37;

/// The mean and the deviation of each colour in the training photos, from 0 to 1.
const COLOURS: [(f32, f32); 3] = [(0.485, 0.229), (0.456, 0.224), (0.406, 0.225)];

/// What the network makes of one patch.
pub type Token = [f32; WIDTH];

/// Gives the tensor of a name, as Hugging Face names them, if it has this many numbers.
pub type Tensors<'a> = &'a dyn Fn(&str, usize) -> Option<Vec<f32>>;

/// The network. Its tokens are the same on every instruction set.
pub struct Dinov2 {
    embedding: Columns<PIXELS>,
    class: Vec<f32>,
    /// The class token's, and then the grid's.
    positions: Vec<f32>,
    blocks: Vec<Block>,
    norm: Norm,
}

impl Dinov2 {
    /// A patch's side, in pixels.
    pub const PATCH_SIDE: usize = 14;

    /// The most patches in a picture.
    pub const MAX_PATCHES: usize = 415;

    /// Rounds the weights of `facebook/dinov2-small`, unless a tensor is missing.
    pub fn new(tensors: Tensors) -> Option<Self> {
        let block = |number| dispatch!(level(), simd => Block::load(simd, tensors, number));
        Some(Self {
            embedding: dispatch!(level(), simd => gray_embedding(simd, tensors))?,
            class: tensors("embeddings.cls_token", WIDTH)?,
            positions: tensors("embeddings.position_embeddings", (1 + TRAINED_GRID * TRAINED_GRID) * WIDTH)?,
            blocks: (0..BLOCKS).map(block).collect::<Option<_>>()?,
            norm: Norm::load(tensors, "layernorm")?,
        })
    }

    /// The token of each whole patch of `picture`, row after row. Panics if there are too many.
    pub fn tokens(&self, picture: &Gray) -> Vec<Token> {
        self.tokens_at(level(), picture)
    }

    fn tokens_at(&self, level: Level, picture: &Gray) -> Vec<Token> {
        let count = 1 + (picture.width() / SIDE) * (picture.height() / SIDE);
        assert!(count <= MAX_TOKENS, "the picture has too many patches");
        dispatch!(level, simd => run(simd, self, picture, count))
    }

    /// Adds the position embedding of `patch` in a grid of this size: the trained ones, resized as PyTorch does.
    #[inline(always)]
    fn add_position(&self, patch: usize, [columns, rows]: [usize; 2], token: &mut Token) {
        for (y, down) in cubic_taps(patch / columns, rows) {
            for (x, across) in cubic_taps(patch % columns, columns) {
                let trained = &self.positions[(1 + y * TRAINED_GRID + x) * WIDTH..];
                token.iter_mut().zip(trained).for_each(|(value, trained)| *value += across * down * trained);
            }
        }
    }
}

fn cubic_taps(at: usize, length: usize) -> [(usize, f32); 4] {
    let centre = (at as f32 + 0.5) * TRAINED_GRID as f32 / length as f32 - 0.5;
    [-1.0, 0.0, 1.0, 2.0].map(|step| {
        let (tap, x) = (centre.floor() + step, (centre.floor() + step - centre).abs());
        let weight = if x <= 1.0 { (1.25 * x - 2.25) * x * x + 1.0 } else { -0.75 * (((x - 5.0) * x + 8.0) * x - 4.0) };
        ((tap as usize).min(TRAINED_GRID - 1), weight)
    })
}

/// The patch embedding for pixels whose three colours are equal, with their normalisation folded in.
fn gray_embedding<S: Simd>(simd: S, tensors: Tensors) -> Option<Columns<PIXELS>> {
    let weights = tensors("embeddings.patch_embeddings.projection.weight", WIDTH * 3 * SIDE * SIDE)?;
    let biases = tensors("embeddings.patch_embeddings.projection.bias", WIDTH)?;
    Some(Columns::new(simd, WIDTH, |channel, column| {
        let mut bias = biases[channel];
        column.fill(0.0);
        for (weights, (mean, deviation)) in weights.chunks_exact(SIDE * SIDE).skip(3 * channel).zip(COLOURS) {
            for (sum, weight) in column.iter_mut().zip(weights) {
                *sum += weight / (255.0 * deviation);
                bias += weight * (128.0 / 255.0 - mean) / deviation;
            }
        }
        bias
    }))
}

#[simd]
fn run<S: Simd>(simd: S, network: &Dinov2, picture: &Gray, count: usize) -> Vec<Token> {
    let (grid, mut embedded) = ([picture.width() / SIDE, picture.height() / SIDE], Vec::new());
    // The patches come first, and the class token after them.
    let patches = Rows::new(simd, count.next_multiple_of(4), |patch, pixels: &mut [f32; PIXELS]| {
        for (y, pixels) in pixels.chunks_exact_mut(SIDE).take(if patch < count - 1 { SIDE } else { 0 }).enumerate() {
            let row = &picture.row(patch / grid[0] * SIDE + y)[patch % grid[0] * SIDE..];
            pixels.iter_mut().zip(row).for_each(|(pixel, &gray)| *pixel = f32::from(gray) - 128.0);
        }
    });
    network.embedding.multiply(simd, &patches, &mut embedded);
    let tokens: &mut [Token] = embedded.as_chunks_mut().0;
    for (patch, token) in tokens[..count - 1].iter_mut().enumerate() {
        network.add_position(patch, grid, token);
    }
    tokens[count - 1] = std::array::from_fn(|channel| network.class[channel] + network.positions[channel]);

    let mut scratch = Scratch::default();
    for block in &network.blocks {
        block.apply(simd, tokens, count, &mut scratch);
    }
    let mut normalised = vec![[0.0; WIDTH]; count - 1];
    for (out, token) in normalised.iter_mut().zip(tokens) {
        network.norm.apply(simd, token, out);
    }
    normalised
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::simd::levels;

    #[test]
    fn every_level_gives_the_same_tokens_and_a_missing_tensor_gives_no_network() {
        let random = |name: &str, count: usize| {
            let mut random = fastrand::Rng::with_seed(name.bytes().map(u64::from).sum());
            Some((0..count).map(|_| 0.2 * (random.f32() - 0.5)).collect())
        };
        let network = Dinov2::new(&random).unwrap();
        let picture = Gray::from_fn(45, 30, |x, y| (x * y) as u8);
        let expected = network.tokens(&picture);
        assert!(expected.len() == 6 && expected[0] != expected[5]);
        assert!(levels().into_iter().all(|level| network.tokens_at(level, &picture) == expected));
        assert!(Dinov2::new(&|name, count| random(name, count).filter(|_| !name.contains("layer.0"))).is_none());
    }
}
