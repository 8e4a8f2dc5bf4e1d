//! Matching RootSIFT descriptors as they are and with their contrast inverted, for the price of one.
//!
//! Inverting exchanges a descriptor's two halves, a and b, the second taken cell by cell from the end. So with
//! q⁺ = a + b and q⁻ = a − b, the dot products of a query and of its inverse with s are (q⁺·s⁺ ± q⁻·s⁻) / 2.

use fearless_simd::{Level, dispatch, prelude::*};
use fearless_simd_macros::simd;

use crate::Descriptor;
use crate::matching::{Lanes, PANEL, QUERIES, block_dots};
use crate::simd::level;

const HALF: usize = size_of::<Descriptor>() / 2;

/// A panel has the rows of s⁺ / 2, those of s⁻ / 2 + `MIDDLE`, and a row of what each descriptor adds to any distance.
const ROWS: usize = 2 * HALF / 4 + 1;
const MIDDLE: i32 = 64;

/// Low bits of a distance that hold its descriptor's index, so that one minimum finds both.
const INDEX_BITS: u32 = 12;

/// Further than any two RootSIFT descriptors are apart, less a query's squared length.
const FAR: i32 = (1 << 18) - 1;

/// The stored descriptor that is nearest to a query.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Nearest {
    /// Its index; the lowest, of equals.
    pub index: usize,
    /// The squared distance to it, within the rounding of its bytes to seven bits.
    pub distance: u32,
}

/// RootSIFT descriptors, packed once to be searched many times in both contrasts.
#[derive(Clone, Debug, Default)]
pub struct FoldedSet {
    rows: Vec<Lanes>,
}

impl FoldedSet {
    /// The most descriptors that it holds.
    pub const CAPACITY: usize = 1 << INDEX_BITS;

    /// Packs the first [`FoldedSet::CAPACITY`] of `descriptors`.
    pub fn new(descriptors: &[Descriptor]) -> Self {
        let mut rows = Vec::new();
        for descriptors in descriptors.chunks(PANEL).take(Self::CAPACITY / PANEL) {
            // Spare lanes hold a descriptor of zeros that is far from everything.
            let mut panel = [Lanes([0; PANEL]); ROWS];
            panel[HALF / 4..].fill(Lanes([MIDDLE * 0x0101_0101; PANEL]));
            panel[ROWS - 1] = Lanes([FAR; PANEL]);
            for (lane, descriptor) in descriptors.iter().enumerate() {
                let [sums, differences] = fold(descriptor).map(|half| half.map(|value| value / 2));
                let bytes = [sums.map(|sum| sum as u8), differences.map(|it| (it + MIDDLE as i16) as u8)];
                for (row, &quad) in panel.iter_mut().zip(bytes.as_flattened().as_chunks().0) {
                    row.0[lane] = i32::from_le_bytes(quad);
                }
                // A query's sums are made signed by taking 128 from each, which this makes up for.
                panel[ROWS - 1].0[lane] = 2 * (squares(&sums) + squares(&differences)) - 256 * total(&sums);
            }
            rows.extend(panel);
        }
        Self { rows }
    }

    /// What is nearest to each query, and to its [`inverted_descriptor`](crate::inverted_descriptor).
    /// There is nothing at all when the set is empty.
    pub fn nearest(&self, queries: &[Descriptor]) -> Vec<[Nearest; 2]> {
        self.nearest_at(level(), queries)
    }

    fn nearest_at(&self, level: Level, queries: &[Descriptor]) -> Vec<[Nearest; 2]> {
        if self.rows.is_empty() { Vec::new() } else { dispatch!(level, simd => search(simd, &self.rows, queries)) }
    }
}

/// The sums and the differences of the descriptor's halves.
#[inline(always)]
fn fold(descriptor: &Descriptor) -> [[i16; HALF]; 2] {
    let (mut folded, mut mirrored) = ([[0; HALF]; 2], [0; HALF]);
    for (cell, opposite) in mirrored.as_chunks_mut::<8>().0.iter_mut().zip(descriptor.as_chunks().0.iter().rev()) {
        *cell = *opposite;
    }
    for n in 0..HALF {
        let (a, b) = (i16::from(descriptor[n] & 127), i16::from(mirrored[n] & 127));
        (folded[0][n], folded[1][n]) = (a + b, a - b);
    }
    folded
}

#[inline(always)]
fn squares(values: &[i16; HALF]) -> i32 {
    values.iter().map(|&value| i32::from(value) * i32::from(value)).sum()
}

#[inline(always)]
fn total(values: &[i16; HALF]) -> i32 {
    values.iter().map(|&value| i32::from(value)).sum()
}

#[simd]
fn search<S: Simd>(simd: S, rows: &[Lanes], queries: &[Descriptor]) -> Vec<[Nearest; 2]> {
    let (lanes, mut found) = (S::i32s::LEN, Vec::with_capacity(queries.len()));
    for block in queries.chunks(QUERIES) {
        let ([mut sums, mut differences], [mut lengths, mut excesses]) = ([[[0; HALF]; QUERIES]; 2], [[0; QUERIES]; 2]);
        for (query, descriptor) in block.iter().enumerate() {
            let [plus, minus] = fold(descriptor);
            for n in 0..HALF {
                (sums[query][n], differences[query][n]) = ((plus[n] - 128) as u8, minus[n] as u8);
            }
            (lengths[query], excesses[query]) = ((squares(&plus) + squares(&minus)) / 2, MIDDLE * total(&minus));
        }
        let mut least = [[S::i32s::splat(simd, i32::MAX); 2]; QUERIES];
        for (number, panel) in rows.chunks_exact(ROWS).enumerate() {
            for offset in (0..PANEL).step_by(2 * lanes) {
                let even = block_dots(simd, panel, offset, &sums);
                let odd = block_dots(simd, &panel[HALF / 4..], offset, &differences);
                for half in 0..2 {
                    let first = offset + half * lanes;
                    let index = S::i32s::from_fn(simd, |lane| lane as i32) + (number * PANEL + first) as i32;
                    let own = S::i32s::from_slice(simd, &panel[ROWS - 1].0[first..][..lanes]) << INDEX_BITS | index;
                    for (query, least) in least.iter_mut().enumerate() {
                        let both = own - (even[query][half] << (INDEX_BITS + 1));
                        let either = (odd[query][half] - excesses[query]) << (INDEX_BITS + 1);
                        *least = [least[0].min(both - either), least[1].min(both + either)];
                    }
                }
            }
        }
        for (least, length) in least.iter().zip(lengths).take(block.len()) {
            found.push([least[0].reduce_min(), least[1].reduce_min()].map(|key| Nearest {
                index: key as usize % FoldedSet::CAPACITY,
                distance: ((key >> INDEX_BITS) + length) as u32,
            }));
        }
    }
    found
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::simd::levels;
    use crate::{DescriptorSet, ROOT_SIFT_LENGTH, inverted_descriptor};

    #[test]
    fn agrees_with_matching_each_contrast_by_itself_at_every_level() {
        let mut random = fastrand::Rng::with_seed(5);
        let mut descriptor = || {
            let bins = [(); 128].map(|()| random.f32().powi(4));
            let length = bins.iter().map(|bin| bin * bin).sum::<f32>().sqrt();
            // Even bytes lose nothing to the rounding.
            bins.map(|bin| (bin * ROOT_SIFT_LENGTH / length).min(127.0) as u8 & !1)
        };
        for count in [1, 33, 300] {
            let stored: Vec<_> = (0..count).map(|_| descriptor()).collect();
            let queries: Vec<_> = (0..21).map(|_| descriptor()).chain([inverted_descriptor(&stored[0])]).collect();
            let exact = DescriptorSet::new(&stored);
            let nearest = |query| {
                exact.nearest(&[query]).iter().map(|it| Nearest { index: it.nearest, distance: it.distance }).next()
            };
            let expected: Vec<_> =
                queries.iter().map(|it| [*it, inverted_descriptor(it)].map(|it| nearest(it).unwrap())).collect();
            assert_eq!(expected[21][1], Nearest { index: 0, distance: 0 });
            for level in levels() {
                assert_eq!(FoldedSet::new(&stored).nearest_at(level, &queries), expected);
            }
        }
        let lopsided = std::array::from_fn(|bin| if bin < HALF { 45 } else { 0 });
        assert_eq!(FoldedSet::new(&[descriptor()]).nearest(&[lopsided])[0].map(|it| it.index), [0, 0]);
        assert!(FoldedSet::new(&[]).nearest(&[[0; 128]]).is_empty());
    }
}
