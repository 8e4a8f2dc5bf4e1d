//! Nearest neighbours among byte descriptors, by brute force.
//!
//! The squared distance |q|² + |s|² − 2 q·s needs only dot products, and those are taken four bytes a lane, for a
//! block of queries against a panel of stored descriptors at once.

use bytemuck::{Pod, Zeroable};
use fearless_simd::{Level, dispatch, prelude::*};
use fearless_simd_macros::simd;

use crate::simd::{add_quad_dots, level};

/// Stored descriptors that lie side by side: two of the widest vectors.
pub(crate) const PANEL: usize = 32;

/// Queries compared at once. With two vectors each, their sums fill half of AVX2's registers.
pub(crate) const QUERIES: usize = 4;

/// Further than any two descriptors are apart.
const FAR: i32 = 1 << 30;

/// A query and the stored descriptor nearest to it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Match {
    /// The query's index.
    pub query: usize,
    /// The nearest descriptor's index; the lowest, of equals.
    pub nearest: usize,
    /// The squared distance to it.
    pub distance: u32,
    /// The squared distance to the second nearest, which is huge when there is none.
    pub second_distance: u32,
}

impl Match {
    /// Lowe's ratio: the distance to the nearest over that to the second nearest. It is 1 when they tie.
    pub fn ratio(&self) -> f32 {
        if self.second_distance == 0 { 1.0 } else { (self.distance as f32 / self.second_distance as f32).sqrt() }
    }
}

/// One number for each descriptor of a panel.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C, align(64))]
pub(crate) struct Lanes(pub [i32; PANEL]);

/// Descriptors of `N` bytes, a multiple of four, packed once to be searched many times.
///
/// Distances are exact when no stored byte exceeds 127, as in RootSIFT. Otherwise stored bytes lose their lowest bit.
#[derive(Clone, Debug, Default)]
pub struct DescriptorSet<const N: usize = 128> {
    /// For each panel, `N / 4` rows of four bytes a descriptor, and then a row of what each adds to any distance.
    rows: Vec<Lanes>,
    /// The bits dropped from each stored byte.
    shift: u32,
    len: usize,
}

impl<const N: usize> DescriptorSet<N> {
    const ROWS: usize = {
        assert!(N.is_multiple_of(4));
        N / 4 + 1
    };

    /// Packs `descriptors`.
    pub fn new(descriptors: &[[u8; N]]) -> Self {
        let shift = u32::from(descriptors.as_flattened().iter().fold(0, |bits, byte| bits | byte) >> 7);
        let mut rows = vec![Lanes([0; PANEL]); descriptors.len().div_ceil(PANEL) * Self::ROWS];
        for (panel, descriptors) in rows.chunks_exact_mut(Self::ROWS).zip(descriptors.chunks(PANEL)) {
            panel[N / 4] = Lanes([FAR; PANEL]);
            for (lane, descriptor) in descriptors.iter().enumerate() {
                let stored = descriptor.map(|byte| byte >> shift);
                for (row, &quad) in panel.iter_mut().zip(stored.as_chunks().0) {
                    row.0[lane] = i32::from_le_bytes(quad);
                }
                // Queries are made signed by taking 128 from each byte, which this makes up for.
                let term = |&byte: &u8| i32::from(i16::from(byte << shift)) * i32::from(i16::from(byte << shift) - 256);
                panel[N / 4].0[lane] = stored.iter().map(term).sum();
            }
        }
        Self { rows, shift, len: descriptors.len() }
    }

    /// The number of descriptors.
    pub fn len(&self) -> usize {
        self.len
    }

    /// Whether there are no descriptors.
    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    /// One match for each query, in their order, or none at all when the set is empty.
    pub fn nearest(&self, queries: &[[u8; N]]) -> Vec<Match> {
        self.nearest_at(level(), queries)
    }

    /// The matches whose [`Match::ratio`] is under `max_ratio`, the most distinct first.
    pub fn ratio_matches(&self, queries: &[[u8; N]], max_ratio: f32) -> Vec<Match> {
        let mut matches = self.nearest(queries);
        matches.retain(|found| found.ratio() < max_ratio);
        matches.sort_by_cached_key(|found| found.ratio().to_bits());
        matches
    }

    /// Calls `each(query, distances)` with every query's squared distance to every descriptor.
    #[inline(always)]
    pub(crate) fn each_distances<S: Simd>(&self, simd: S, queries: &[[u8; N]], mut each: impl FnMut(usize, &[i32])) {
        let width = self.len.next_multiple_of(PANEL);
        let mut rows = vec![0; QUERIES * width];
        for (number, block) in queries.chunks(QUERIES).enumerate() {
            let mut lengths = [0; QUERIES];
            lengths.iter_mut().zip(block).for_each(|(length, query)| *length = squared_length(query));
            compare_block(
                simd,
                self,
                block,
                #[inline(always)]
                |query, start, distances| {
                    (distances + lengths[query]).store_slice(&mut rows[query * width + start..][..S::i32s::LEN]);
                },
            );
            for query in 0..block.len() {
                each(number * QUERIES + query, &rows[query * width..][..self.len]);
            }
        }
    }

    fn nearest_at(&self, level: Level, queries: &[[u8; N]]) -> Vec<Match> {
        if self.is_empty() { Vec::new() } else { dispatch!(level, simd => two_nearest(simd, self, queries)) }
    }
}

/// The two least distances that each lane has seen, and where the run of descriptors that held the least starts.
#[derive(Clone, Copy)]
struct Leaders<S: Simd> {
    first: S::i32s,
    second: S::i32s,
    start: S::i32s,
}

impl<S: Simd> Leaders<S> {
    #[inline(always)]
    fn offer(&mut self, distances: S::i32s, start: S::i32s) {
        self.start = distances.simd_lt(self.first).select(start, self.start);
        self.second = self.second.min(distances.max(self.first));
        self.first = self.first.min(distances);
    }

    /// The match over all lanes, given the query's own squared length.
    #[inline(always)]
    fn winner(&self, simd: S, query: usize, length: i32) -> Match {
        let (first, indices) = (self.first.reduce_min(), self.start + S::i32s::from_fn(simd, |lane| lane as i32));
        let nearest = self.first.simd_eq(first).select(indices, S::i32s::splat(simd, FAR)).reduce_min();
        let second = indices.simd_eq(nearest).select(self.second, self.first).reduce_min();
        let (distance, second_distance) = ((first + length) as u32, (second + length) as u32);
        Match { query, nearest: nearest as usize, distance, second_distance }
    }
}

#[simd]
fn two_nearest<S: Simd, const N: usize>(simd: S, set: &DescriptorSet<N>, queries: &[[u8; N]]) -> Vec<Match> {
    let far = S::i32s::splat(simd, FAR);
    let mut matches = Vec::with_capacity(queries.len());
    for block in queries.chunks(QUERIES) {
        let mut leaders = [Leaders::<S> { first: far, second: far, start: far }; QUERIES];
        compare_block(
            simd,
            set,
            block,
            #[inline(always)]
            |query, start, distances| leaders[query].offer(distances, S::i32s::splat(simd, start as i32)),
        );
        for (leaders, query) in leaders.iter().zip(block) {
            matches.push(leaders.winner(simd, matches.len(), squared_length(query)));
        }
    }
    matches
}

#[inline(always)]
fn squared_length(bytes: &[u8]) -> i32 {
    bytes.iter().map(|&byte| i32::from(byte).pow(2)).sum()
}

/// Calls `each(query, start, distances)` with the squared distances, less the query's squared length, from each query
/// of a block to each vector of stored descriptors. A short block is filled up with queries of no meaning.
#[inline(always)]
fn compare_block<S: Simd, const N: usize>(
    simd: S,
    set: &DescriptorSet<N>,
    block: &[[u8; N]],
    mut each: impl FnMut(usize, usize, S::i32s),
) {
    let (lanes, mut signed) = (S::i32s::LEN, [[0; N]; QUERIES]);
    for (signed, byte) in signed.as_flattened_mut().iter_mut().zip(block.as_flattened()) {
        *signed = byte ^ 128;
    }
    for (number, panel) in set.rows.chunks_exact(DescriptorSet::<N>::ROWS).enumerate() {
        for offset in (0..PANEL / (2 * lanes)).map(|pair| pair * 2 * lanes) {
            let dots = block_dots(simd, panel, offset, &signed);
            for half in 0..2 {
                let own = S::i32s::from_slice(simd, &panel[N / 4].0[offset + half * lanes..][..lanes]);
                for (query, dots) in dots.iter().enumerate() {
                    each(query, number * PANEL + offset + half * lanes, own - (dots[half] << (set.shift + 1)));
                }
            }
        }
    }
}

/// The dot products of each query with the two vectors of descriptors that start at `offset` in `panel`.
#[inline(always)]
pub(crate) fn block_dots<S: Simd, const N: usize>(
    simd: S,
    panel: &[Lanes],
    offset: usize,
    queries: &[[u8; N]; QUERIES],
) -> [[S::i32s; 2]; QUERIES] {
    let lanes = S::i32s::LEN;
    let mut dots = [[S::i32s::splat(simd, 0); 2]; QUERIES];
    for (quad, row) in panel[..N / 4].iter().enumerate() {
        let low = S::i32s::from_slice(simd, &row.0[offset..][..lanes]);
        let high = S::i32s::from_slice(simd, &row.0[offset + lanes..][..lanes]);
        for (dots, query) in dots.iter_mut().zip(queries) {
            let query = S::i32s::splat(simd, i32::from_le_bytes(query.as_chunks().0[quad]));
            *dots = [add_quad_dots(simd, dots[0], low, query), add_quad_dots(simd, dots[1], high, query)];
        }
    }
    dots
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::simd::levels;

    fn scalar_twin(stored: &[[u8; 40]], query: usize, bytes: &[u8; 40]) -> Match {
        let distance = |other: &[u8; 40]| bytes.iter().zip(other).map(|(&a, &b)| u32::from(a.abs_diff(b)).pow(2)).sum();
        let mut ranked: Vec<(u32, usize)> = stored.iter().map(distance).zip(0..).collect();
        ranked.sort_unstable();
        Match { query, nearest: ranked[0].1, distance: ranked[0].0, second_distance: ranked[1].0 }
    }

    #[test]
    fn neighbours_agree_with_the_scalar_twin_at_every_level() {
        let mut random = fastrand::Rng::with_seed(3);
        // Bytes within 127, even bytes past it, and so few values that distances tie.
        for (count, bits) in [(2, 0x7f), (33, 0xfe), (200, 0x7f), (100, 0x01)] {
            let stored: Vec<[u8; 40]> = (0..count).map(|_| [(); 40].map(|()| random.u8(..) & bits)).collect();
            let queries: Vec<[u8; 40]> =
                (0..23).map(|_| [(); 40].map(|()| random.u8(..) & (bits | bits << 1))).collect();
            let expected: Vec<Match> = (0..).zip(&queries).map(|(n, query)| scalar_twin(&stored, n, query)).collect();
            for level in levels() {
                assert_eq!(DescriptorSet::new(&stored).nearest_at(level, &queries), expected);
            }
        }
    }

    #[test]
    fn the_ratio_test_drops_ambiguous_matches_and_sorts_the_rest() {
        let set = DescriptorSet::new(&[[0; 4], [100; 4], [100; 4], [40; 4]]);
        let matches = set.ratio_matches(&[[10; 4], [100; 4], [20; 4], [41; 4]], 0.8);
        assert_eq!(matches.iter().map(|found| (found.query, found.nearest)).collect::<Vec<_>>(), [(3, 3), (0, 0)]);
        assert!(DescriptorSet::new(&[]).nearest(&[[0; 4]]).is_empty());
    }
}
