//! Approximate nearest neighbours by best-bin-first search of a k-d tree (Beis and Lowe 1997).

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use fearless_simd::{Simd, dispatch};
use fearless_simd_macros::simd;

use crate::simd::level;

/// The most points in a leaf.
const LEAF: usize = 8;

/// The points of a node whose spread chooses the axis to split it on.
const SAMPLE: usize = 64;

/// A balanced tree over points of `N` bytes. The node over a range splits it at its middle.
pub struct KdTree<const N: usize> {
    /// In the tree's order.
    points: Vec<[u8; N]>,
    /// Each point's place in the list that the tree was built from.
    indices: Vec<u32>,
    /// Each node's axis and the value there that parts its halves. The children of node `n` are `2n` and `2n + 1`.
    splits: Vec<(u8, u8)>,
}

impl<const N: usize> KdTree<N> {
    /// Builds the tree. `N` is at most 256.
    pub fn new(points: &[[u8; N]]) -> Self {
        let mut indices: Vec<u32> = (0..points.len() as u32).collect();
        let mut splits = vec![(0, 0); points.len().div_ceil(LEAF).next_power_of_two()];
        split(points, &mut indices, 1, &mut splits);
        Self { points: indices.iter().map(|&index| points[index as usize]).collect(), indices, splits }
    }

    /// Up to `count` points near `query`, nearest first, as their squared distances and indices. The search stops
    /// after about `checks` points.
    pub fn nearest(&self, query: &[u8; N], count: usize, checks: usize) -> Vec<(u32, usize)> {
        dispatch!(level(), simd => search(simd, self, query, count, checks))
    }
}

fn split<const N: usize>(points: &[[u8; N]], indices: &mut [u32], node: usize, splits: &mut [(u8, u8)]) {
    if indices.len() <= LEAF {
        return;
    }
    let (mut sums, mut squares, mut count) = ([0_u32; N], [0_u32; N], 0);
    for &index in indices.iter().step_by(indices.len().div_ceil(SAMPLE)) {
        for ((sum, square), &byte) in sums.iter_mut().zip(&mut squares).zip(&points[index as usize]) {
            (*sum, *square) = (*sum + u32::from(byte), *square + u32::from(byte).pow(2));
        }
        count += 1;
    }
    let axis = (0..N).max_by_key(|&axis| count * squares[axis] - sums[axis].pow(2)).unwrap_or(0);
    let middle = indices.len() / 2;
    indices.select_nth_unstable_by_key(middle, |&index| points[index as usize][axis]);
    splits[node] = (axis as u8, points[indices[middle] as usize][axis]);
    let (lower, upper) = indices.split_at_mut(middle);
    split(points, lower, 2 * node, splits);
    split(points, upper, 2 * node + 1, splits);
}

#[simd]
fn search<S: Simd, const N: usize>(
    _: S,
    tree: &KdTree<N>,
    query: &[u8; N],
    count: usize,
    checks: usize,
) -> Vec<(u32, usize)> {
    let (mut found, mut checked) = (Vec::<(u32, usize)>::with_capacity(count + 1), 0);
    // Bins not yet entered, by the sum of the squared gaps that were crossed to reach them.
    let mut bins = BinaryHeap::with_capacity(checks.min(1024));
    bins.push(Reverse((0, 1_u32, 0, tree.points.len() as u32)));
    while checked < checks
        && let Some(Reverse((crossed, mut node, mut start, mut end))) = bins.pop()
    {
        while (end - start) as usize > LEAF {
            let ((axis, value), middle) = (tree.splits[node as usize], start + (end - start) / 2);
            let (lower, upper) = ((2 * node, start, middle), (2 * node + 1, middle, end));
            let (near, far) = if query[usize::from(axis)] < value { (lower, upper) } else { (upper, lower) };
            bins.push(Reverse((
                crossed + u32::from(query[usize::from(axis)].abs_diff(value)).pow(2),
                far.0,
                far.1,
                far.2,
            )));
            (node, start, end) = near;
        }
        for at in start as usize..end as usize {
            let mut distance = 0;
            for (&a, &b) in query.iter().zip(&tree.points[at]) {
                distance += i32::from(i16::from(a) - i16::from(b)).pow(2);
            }
            if found.len() < count || found.last().is_some_and(|last| (distance as u32) < last.0) {
                let neighbour = (distance as u32, tree.indices[at] as usize);
                found.insert(found.partition_point(|nearer| *nearer < neighbour), neighbour);
                found.truncate(count);
            }
        }
        checked += (end - start) as usize;
    }
    found
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::DescriptorSet;

    #[test]
    fn a_full_search_is_exact_and_a_short_one_finds_near_copies() {
        let mut random = fastrand::Rng::with_seed(8);
        let points: Vec<[u8; 16]> = (0..3001).map(|_| [(); 16].map(|()| random.u8(..120))).collect();
        let queries: Vec<[u8; 16]> = points[..50].iter().map(|point| point.map(|byte| byte + random.u8(..6))).collect();
        let tree = KdTree::new(&points);
        for (query, exact) in queries.iter().zip(DescriptorSet::new(&points).nearest(&queries)) {
            let found = tree.nearest(query, 2, usize::MAX);
            assert_eq!((found[0], found[1].0), ((exact.distance, exact.nearest), exact.second_distance));
            assert_eq!(tree.nearest(query, 1, 64), [found[0]]);
        }
        assert!(KdTree::new(&[]).nearest(&[0; 16], 2, 64).is_empty());
    }
}
