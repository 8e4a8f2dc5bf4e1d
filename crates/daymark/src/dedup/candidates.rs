//! The pairs of pictures that are worth comparing, found by sorting and not by trying them all.

use rayon::prelude::*;

use super::signature::{KEY_BITS, Signature};

/// Codes that differ in more bits than this are of different patches.
const MOST_BITS_APART: u32 = 9;
/// Each patch meets only this many of the later ones with its key, so that a watermark on every picture costs
/// linear time. Copies that do not meet directly are joined through the ones between them.
const WINDOW: usize = 6;

const SPOT_BITS: u32 = 8;
const PICTURE_BITS: u32 = u64::BITS - KEY_BITS - SPOT_BITS;

/// For each picture, the others that share a patch with it.
pub(super) fn for_each_picture(signatures: &[Signature]) -> Vec<Vec<u32>> {
    let file = |(picture, signature): (usize, &Signature)| {
        let spots = signature.spots.iter().zip(0..).flat_map(|(spot, n)| spot.keys().map(|key| (u64::from(key), n)));
        spots.map(|(key, n): (u64, u64)| (key << PICTURE_BITS | picture as u64) << SPOT_BITS | n).collect::<Vec<_>>()
    };
    let mut entries: Vec<u64> = signatures.par_iter().enumerate().flat_map_iter(file).collect();
    entries.par_sort_unstable();

    let picture = |entry: u64| (entry >> SPOT_BITS) as u32 & ((1 << PICTURE_BITS) - 1);
    let spot = |entry: u64| &signatures[picture(entry) as usize].spots[usize::from(entry as u8)];
    let meetings = |at: usize| {
        let (entry, later) = (entries[at], entries[at + 1..].iter().take(WINDOW));
        let same_key = later.take_while(move |&&other| (entry ^ other) >> (u64::BITS - KEY_BITS) == 0);
        let alike = same_key.filter(move |&&other| spot(entry).distance(spot(other)) <= MOST_BITS_APART);
        alike.map(move |&other| (picture(entry), picture(other))).filter(|(a, b)| a != b)
    };
    let mut pairs: Vec<_> = (0..entries.len()).into_par_iter().flat_map_iter(meetings).collect();
    pairs.par_sort_unstable();
    pairs.dedup();

    let mut candidates = vec![Vec::new(); signatures.len()];
    for (a, b) in pairs {
        candidates[a as usize].push(b);
        candidates[b as usize].push(a);
    }
    candidates
}
