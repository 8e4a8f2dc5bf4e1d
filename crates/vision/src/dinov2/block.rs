//! One transformer block: attention and then a two-layer perceptron, each added to the tokens.

use fearless_simd::{f32x16, i32x16, prelude::*};
use fearless_simd_macros::simd;

use super::linear::{Columns, Rows, extremes};
use super::{MAX_TOKENS, Tensors, Token, WIDTH};

const HEAD: usize = 64;
const HIDDEN: usize = 4 * WIDTH;

/// A layer normalisation's scales and shifts.
pub(super) struct Norm([Vec<f32>; 2]);

pub(super) struct Block {
    norms: [Norm; 2],
    /// Queries, keys and values.
    projections: [Columns<WIDTH>; 3],
    merge: Columns<WIDTH>,
    expand: Columns<WIDTH>,
    contract: Columns<HIDDEN>,
}

/// The buffers of a block.
#[derive(Default)]
pub(super) struct Scratch {
    projected: [Vec<f32>; 3],
    wide: Vec<f32>,
    narrow: Vec<f32>,
    attended: Vec<Token>,
}

/// The sum of the lanes, in one order on every instruction set.
#[inline(always)]
fn total<S: Simd>(lanes: f32x16<S>) -> f32 {
    lanes.as_slice().iter().sum()
}

impl Norm {
    pub fn load(tensors: Tensors, name: &str) -> Option<Self> {
        Some(Self([tensors(&format!("{name}.weight"), WIDTH)?, tensors(&format!("{name}.bias"), WIDTH)?]))
    }

    #[inline(always)]
    pub fn apply<S: Simd>(&self, simd: S, token: &Token, out: &mut Token) {
        let (mut sums, mut squares) = (f32x16::splat(simd, 0.0), f32x16::splat(simd, 0.0));
        for values in token.chunks_exact(16) {
            let values = f32x16::from_slice(simd, values);
            (sums, squares) = (sums + values, squares + values * values);
        }
        let mean = total(sums) / WIDTH as f32;
        let gain = 1.0 / ((total(squares) / WIDTH as f32 - mean * mean).max(0.0) + 1e-6).sqrt();
        for (((out, value), scale), shift) in out.iter_mut().zip(token).zip(&self.0[0]).zip(&self.0[1]) {
            *out = (value - mean) * gain * scale + shift;
        }
    }

    #[inline(always)]
    fn rows<S: Simd>(&self, simd: S, tokens: &[Token]) -> Rows<WIDTH> {
        Rows::new(
            simd,
            tokens.len(),
            #[inline(always)]
            |number, row| self.apply(simd, &tokens[number], row),
        )
    }
}

/// The layer `name`, with each output multiplied by its entry of `scales`.
#[simd]
fn layer<S: Simd, const N: usize>(simd: S, tensors: Tensors, name: &str, scales: &[f32]) -> Option<Columns<N>> {
    let weights = tensors(&format!("{name}.weight"), scales.len() * N)?;
    let biases = tensors(&format!("{name}.bias"), scales.len())?;
    Some(Columns::new(
        simd,
        scales.len(),
        #[inline(always)]
        |column, out| {
            out.iter_mut().zip(&weights[column * N..]).for_each(|(out, weight)| *out = weight * scales[column]);
            biases[column] * scales[column]
        },
    ))
}

impl Block {
    pub fn load<S: Simd>(simd: S, tensors: Tensors, number: usize) -> Option<Self> {
        let name = |part: &str| format!("encoder.layer.{number}.{part}");
        let projection =
            |part: &str, scale| layer(simd, tensors, &name(&format!("attention.attention.{part}")), &[scale; WIDTH]);
        // Queries take on the softmax's temperature, and the change to powers of two.
        let temperature = std::f32::consts::LOG2_E / (HEAD as f32).sqrt();
        Some(Self {
            norms: [Norm::load(tensors, &name("norm1"))?, Norm::load(tensors, &name("norm2"))?],
            projections: [projection("query", temperature)?, projection("key", 1.0)?, projection("value", 1.0)?],
            merge: layer(
                simd,
                tensors,
                &name("attention.output.dense"),
                &tensors(&name("layer_scale1.lambda1"), WIDTH)?,
            )?,
            expand: layer(simd, tensors, &name("mlp.fc1"), &[1.0; HIDDEN])?,
            contract: layer(simd, tensors, &name("mlp.fc2"), &tensors(&name("layer_scale2.lambda1"), WIDTH)?)?,
        })
    }

    /// Updates `tokens`, of which the first `count` are real and the rest fill the last four.
    pub fn apply<S: Simd>(&self, simd: S, tokens: &mut [Token], count: usize, scratch: &mut Scratch) {
        attend(simd, self, tokens, count, scratch);
        perceive(simd, self, tokens, scratch);
    }
}

#[simd]
fn attend<S: Simd>(simd: S, block: &Block, tokens: &mut [Token], count: usize, scratch: &mut Scratch) {
    let normalised = block.norms[0].rows(simd, tokens);
    for (columns, out) in block.projections.iter().zip(&mut scratch.projected) {
        columns.multiply(simd, &normalised, out);
    }
    scratch.attended.resize(tokens.len(), [0.0; WIDTH]);
    for head in 0..WIDTH / HEAD {
        attend_head(simd, head * HEAD, count, scratch);
    }
    let attended = Rows::new(
        simd,
        tokens.len(),
        #[inline(always)]
        |number, row| *row = scratch.attended[number],
    );
    block.merge.multiply(simd, &attended, &mut scratch.narrow);
    add(tokens, &scratch.narrow);
}

/// Fills the channels of `scratch.attended` from `first` on, with one head's weighted means of the values.
#[simd]
fn attend_head<S: Simd>(simd: S, first: usize, count: usize, scratch: &mut Scratch) {
    let Scratch { projected: [queries, keys, values], wide: scores, narrow: means, attended } = scratch;
    let channels = |token: usize| token * WIDTH + first..token * WIDTH + first + HEAD;
    let queries = Rows::<HEAD>::new(
        simd,
        attended.len(),
        #[inline(always)]
        |token, row| row.copy_from_slice(&queries[channels(token)]),
    );
    let keys = Columns::new(
        simd,
        MAX_TOKENS,
        #[inline(always)]
        |token, column| {
            column.copy_from_slice(&keys[channels(token.min(count - 1))]);
            if token < count { 0.0 } else { -1e4 }
        },
    );
    keys.multiply(simd, &queries, scores);
    let weights = Rows::<MAX_TOKENS>::new(
        simd,
        attended.len(),
        #[inline(always)]
        |token, row| {
            softmax(simd, &scores[token * MAX_TOKENS..][..MAX_TOKENS], row);
        },
    );
    let values = Columns::new(
        simd,
        HEAD,
        #[inline(always)]
        |channel, column: &mut [f32; MAX_TOKENS]| {
            column.iter_mut().zip(values.as_chunks::<WIDTH>().0).for_each(|(out, token)| *out = token[first + channel]);
            0.0
        },
    );
    values.multiply(simd, &weights, means);
    for (token, mean) in attended.iter_mut().zip(means.as_chunks::<HEAD>().0) {
        token[first..first + HEAD].copy_from_slice(mean);
    }
}

#[simd]
fn perceive<S: Simd>(simd: S, block: &Block, tokens: &mut [Token], scratch: &mut Scratch) {
    block.expand.multiply(simd, &block.norms[1].rows(simd, tokens), &mut scratch.wide);
    let activated = Rows::<HIDDEN>::new(
        simd,
        tokens.len(),
        #[inline(always)]
        |token, row| {
            for (out, values) in row.chunks_exact_mut(16).zip(scratch.wide[token * HIDDEN..].chunks_exact(16)) {
                // GELU, by its usual approximation as a logistic curve of a cubic.
                let x = f32x16::from_slice(simd, values);
                (x / (exp2(x * (x * x * -0.102_943 - 2.302_208)) + 1.0)).store_slice(out);
            }
        },
    );
    block.contract.multiply(simd, &activated, &mut scratch.narrow);
    add(tokens, &scratch.narrow);
}

#[inline(always)]
fn add(tokens: &mut [Token], changes: &[f32]) {
    tokens.as_flattened_mut().iter_mut().zip(changes).for_each(|(value, change)| *value += change);
}

#[inline(always)]
fn softmax<S: Simd>(simd: S, scores: &[f32], out: &mut [f32]) {
    let (most, mut sums) = (extremes(simd, scores).1, f32x16::splat(simd, 0.0));
    for (out, scores) in out.chunks_exact_mut(16).zip(scores.chunks_exact(16)) {
        let powers = exp2(f32x16::from_slice(simd, scores) - most);
        powers.store_slice(out);
        sums += powers;
    }
    let share = 1.0 / total(sums);
    out.iter_mut().for_each(|power| *power *= share);
}

/// Two to the power of each lane, to four digits, for lanes from −60 to 60.
#[inline(always)]
fn exp2<S: Simd>(x: f32x16<S>) -> f32x16<S> {
    let x = x.max(-60.0).min(60.0);
    let (whole, part) = (x.floor(), x - x.floor());
    let power = ((part * 0.078_024_5 + 0.226_067_2) * part + 0.695_833_5) * part + 0.999_925_2;
    (power.bitcast::<i32x16<S>>() + (whole.to_int::<i32x16<S>>() << 23)).bitcast()
}
