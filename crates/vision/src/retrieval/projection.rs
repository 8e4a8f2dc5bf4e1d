//! Principal component analysis of descriptors, and their projection onto a few axes.

use fearless_simd::{Simd, dispatch};
use fearless_simd_macros::simd;
use nalgebra::DMatrix;

use crate::{Descriptor, DescriptorSet, simd::level};

const INPUTS: usize = size_of::<Descriptor>();

/// The byte that stands for zero, in an axis and in a projected descriptor.
const MIDDLE: i32 = 64;

/// The directions in which descriptors vary.
pub struct PrincipalAxes<const N: usize> {
    /// The mean descriptor.
    pub mean: [f32; N],
    /// The variance along each unit axis, and the axis. The greatest is first.
    pub axes: Vec<(f32, [f32; N])>,
}

impl<const N: usize> PrincipalAxes<N> {
    /// Analyses `descriptors`. Twenty thousand are plenty.
    pub fn of<T: Copy + Into<f32>>(descriptors: &[[T; N]]) -> Self {
        let count = descriptors.len().max(1) as f32;
        let sum = |input: usize| descriptors.iter().map(|descriptor| f64::from(descriptor[input].into())).sum::<f64>();
        let mean: [f32; N] = std::array::from_fn(|input| sum(input) as f32 / count);
        let mut scatter = vec![[0.0_f32; N]; N];
        for descriptor in descriptors {
            let centred: [f32; N] = std::array::from_fn(|input| descriptor[input].into() - mean[input]);
            for (row, factor) in scatter.iter_mut().zip(centred) {
                row.iter_mut().zip(centred).for_each(|(sum, other)| *sum += factor * other);
            }
        }
        let eigen = DMatrix::from_fn(N, N, |a, b| f64::from(scatter[a][b] / count)).symmetric_eigen();
        let axis =
            |n: usize| (eigen.eigenvalues[n] as f32, std::array::from_fn(|at| eigen.eigenvectors[(at, n)] as f32));
        let mut axes: Vec<_> = (0..N).map(axis).collect();
        axes.sort_by(|a, b| b.0.total_cmp(&a.0));
        Self { mean, axes }
    }
}

/// A linear map from descriptors to `N` numbers, with its axes rounded to seven bits for the matching kernel.
pub struct Projection<const N: usize> {
    axes: DescriptorSet,
    /// The squared length of each stored axis.
    squares: [i32; N],
    /// Where the mean goes, before scaling.
    origin: [f32; N],
    /// What one step of a stored axis is worth.
    unit: f32,
}

impl<const N: usize> Projection<N> {
    /// The map whose output `n` is `axes[n] · (descriptor − mean)`.
    pub fn new(mean: &[f32; INPUTS], axes: &[[f32; INPUTS]; N]) -> Self {
        let unit = axes.as_flattened().iter().fold(f32::MIN_POSITIVE, |most, entry| most.max(entry.abs())) / 63.0;
        let steps = axes.map(|axis| axis.map(|entry| (entry / unit).round()));
        let stored = steps.map(|axis| axis.map(|step| (step + MIDDLE as f32) as u8));
        Self {
            axes: DescriptorSet::new(&stored),
            squares: stored.map(|axis| axis.iter().map(|&byte| i32::from(byte).pow(2)).sum()),
            origin: steps.map(|axis| axis.iter().zip(mean).map(|(step, mean)| step * mean).sum()),
            unit,
        }
    }

    /// Each descriptor's outputs.
    pub fn apply(&self, descriptors: &[Descriptor]) -> Vec<[f32; N]> {
        dispatch!(level(), simd => project(simd, self, descriptors))
    }

    /// Each descriptor's outputs, scaled to `length` as a vector, as bytes from 0 to 127 of which 64 is zero.
    pub fn to_bytes(&self, descriptors: &[Descriptor], length: f32) -> Vec<[u8; N]> {
        dispatch!(level(), simd => normalise(simd, &self.apply(descriptors), length))
    }
}

#[simd]
fn project<S: Simd, const N: usize>(simd: S, projection: &Projection<N>, descriptors: &[Descriptor]) -> Vec<[f32; N]> {
    let mut outputs = vec![[0.0; N]; descriptors.len()];
    projection.axes.each_distances(
        simd,
        descriptors,
        #[inline(always)]
        |index, distances| {
            // What is left of |d − a|² without |d|² and |a|² is −2 d·a, and each entry of a is `MIDDLE` too high.
            let own: i32 =
                descriptors[index].iter().map(|&byte| i32::from(byte) * (i32::from(byte) - 2 * MIDDLE)).sum();
            for (n, (output, distance)) in outputs[index].iter_mut().zip(&distances[..N]).enumerate() {
                let dot = (own + projection.squares[n] - distance) as f32 / 2.0;
                *output = (dot - projection.origin[n]) * projection.unit;
            }
        },
    );
    outputs
}

/// As [`Projection::to_bytes`], for vectors of any length and without rounding the axes.
pub fn shorten<const M: usize, const N: usize>(
    vectors: &[[f32; M]],
    mean: &[f32; M],
    axes: &[[f32; M]; N],
    length: f32,
) -> Vec<[u8; N]> {
    let by_input: Vec<[f32; N]> = (0..M).map(|input| axes.each_ref().map(|axis| axis[input])).collect();
    dispatch!(level(), simd => normalise(simd, &project_floats(simd, vectors, mean, &by_input), length))
}

#[simd]
fn project_floats<S: Simd, const M: usize, const N: usize>(
    _: S,
    vectors: &[[f32; M]],
    mean: &[f32; M],
    by_input: &[[f32; N]],
) -> Vec<[f32; N]> {
    let mut outputs = Vec::with_capacity(vectors.len());
    for vector in vectors {
        let mut sums = [0.0; N];
        for ((value, mean), entries) in vector.iter().zip(mean).zip(by_input) {
            sums.iter_mut().zip(entries).for_each(|(sum, entry)| *sum += (value - mean) * entry);
        }
        outputs.push(sums);
    }
    outputs
}

#[simd]
fn normalise<S: Simd, const N: usize>(_: S, vectors: &[[f32; N]], length: f32) -> Vec<[u8; N]> {
    let mut bytes = vec![[0; N]; vectors.len()];
    for (bytes, vector) in bytes.iter_mut().zip(vectors) {
        let mut squares = [0.0; 16];
        for values in vector.chunks(16) {
            squares.iter_mut().zip(values).for_each(|(square, value)| *square += value * value);
        }
        let scale = length / (squares.iter().sum::<f32>() + 1e-12).sqrt();
        for (byte, value) in bytes.iter_mut().zip(vector) {
            *byte = crate::gray::to_byte(value * scale + MIDDLE as f32).min(127);
        }
    }
    bytes
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_first_axis_is_the_one_that_varies_and_projection_agrees_with_its_scalar_twin() {
        let mut random = fastrand::Rng::with_seed(2);
        let descriptor = |_| {
            let strength = random.u8(..100);
            std::array::from_fn(|input| random.u8(..5) + if input < 4 { strength } else { 0 })
        };
        let descriptors: Vec<Descriptor> = (0..201).map(descriptor).collect();
        let PrincipalAxes { mean, axes } = PrincipalAxes::of(&descriptors);
        assert!(axes[0].1[..4].iter().all(|entry| (entry.abs() - 0.5).abs() < 0.02) && axes[0].0 > 100.0 * axes[1].0);
        let projection = Projection::new(&mean, &[axes[0].1, axes[1].1]);
        for (descriptor, [output, _]) in descriptors.iter().zip(projection.apply(&descriptors)) {
            let exact: f32 = (0..INPUTS).map(|at| axes[0].1[at] * (f32::from(descriptor[at]) - mean[at])).sum();
            assert!((output - exact).abs() < 1.0);
        }
        let floats: Vec<[f32; INPUTS]> = descriptors.iter().map(|descriptor| descriptor.map(f32::from)).collect();
        for bytes in
            [projection.to_bytes(&descriptors, 50.0), shorten(&floats, &mean, &[axes[0].1, axes[1].1], 50.0)].concat()
        {
            assert!(((f32::from(bytes[0]) - 64.0).hypot(f32::from(bytes[1]) - 64.0) - 50.0).abs() < 1.0);
        }
    }
}
