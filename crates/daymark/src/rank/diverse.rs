//! Folding near-duplicates, so that the first page is not one picture ten times.

use std::collections::HashMap;

use super::Ranked;
use crate::dedup::{Signature, dedup};

/// Keeps one of each picture's copies, at the place of the highest: the best copy, unless only another shows the
/// object. Each result comes after the index of its signature.
pub(super) fn fold(order: Vec<(usize, Ranked)>, signatures: &[Signature]) -> Vec<Ranked> {
    let groups = dedup(signatures);
    let group_of: HashMap<_, _> =
        groups.iter().flat_map(|group| group.copies.iter().map(move |copy| (copy.index, group))).collect();
    let indices: Vec<_> = order.iter().map(|(index, _)| *index).collect();
    let mut results: HashMap<_, _> = order.into_iter().collect();
    let take = |index: usize| {
        let Some(group) = group_of.get(&index) else { return results.remove(&index) };
        let highest = results.get(&index)?.score;
        let mut copies: Vec<_> = group.copies.iter().filter_map(|copy| results.remove(&copy.index)).collect();
        let kept = copies.remove(copies.iter().position(|copy| copy.shows).unwrap_or(0));
        Some(Ranked { score: highest, copies: copies.into_iter().map(|copy| copy.source).collect(), ..kept })
    };
    indices.into_iter().filter_map(take).collect()
}
