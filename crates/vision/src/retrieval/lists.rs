//! For each word, the signatures that fell into it and whose they are: twelve bytes a descriptor.

use std::ops::Range;

use bytemuck::{cast_slice, pod_collect_to_vec, pod_read_unaligned};
use fearless_simd::{Simd, dispatch};
use fearless_simd_macros::simd;

use super::Word;
use crate::simd::{level, prefetch};

const WORDS: usize = 1 << u16::BITS;

/// Signatures that are ruled out together, in vectors.
const BLOCK: usize = 16;

/// A list is sent for this many lists before its turn. In a large catalog, hardly any is in the processor's cache.
const LISTS_AHEAD: usize = 8;

/// One stored descriptor.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Posting {
    /// Its nearest word.
    pub word: Word,
    /// The picture that it came from.
    pub owner: u16,
    /// Where it is in that picture, in whatever form the caller packs that.
    pub place: u16,
}

/// Postings by word. They never change once built.
#[derive(Debug, PartialEq)]
pub struct InvertedLists {
    /// For every 32 words, a bit for each that has a list, and the number of lists before them.
    directory: Vec<[u32; 2]>,
    /// Where each list starts, and where the last one ends.
    starts: Vec<u32>,
    signatures: Vec<u64>,
    /// Each posting's owner and place.
    owners: Vec<[u16; 2]>,
}

impl InvertedLists {
    /// Sorts `postings` by word. It goes through them twice.
    pub fn new(postings: impl Iterator<Item = Posting> + Clone) -> Self {
        let mut next = vec![0_u32; WORDS];
        postings.clone().for_each(|posting| next[usize::from(posting.word.number)] += 1);
        let (mut directory, mut starts, mut total) = (Vec::with_capacity(WORDS / 32), Vec::new(), 0);
        for counts in next.chunks_exact_mut(32) {
            let (mut present, before) = (0, starts.len() as u32);
            for (bit, count) in counts.iter_mut().enumerate().filter(|(_, count)| **count > 0) {
                present |= 1 << bit;
                starts.push(total);
                total += std::mem::replace(count, total);
            }
            directory.push([present, before]);
        }
        starts.push(total);
        let (mut signatures, mut owners) = (vec![0; total as usize], vec![[0; 2]; total as usize]);
        postings.for_each(|Posting { word, owner, place }| {
            let at = &mut next[usize::from(word.number)];
            (signatures[*at as usize], owners[*at as usize]) = (word.signature, [owner, place]);
            *at += 1;
        });
        Self { directory, starts, signatures, owners }
    }

    /// Every posting, by word.
    pub fn postings(&self) -> impl Iterator<Item = Posting> + Clone + '_ {
        let posting = |number, at: usize| Posting {
            word: Word { number, signature: self.signatures[at] },
            owner: self.owners[at][0],
            place: self.owners[at][1],
        };
        (0..=u16::MAX).flat_map(move |number| self.list(number).map(move |at| posting(number, at)))
    }

    /// Calls `found(probe, [owner, place], bits)` for each posting that is in a probe's word and whose signature differs from
    /// the probe's in at most `max_bits`. Probes are taken in order.
    pub fn search(&self, probes: &[Word], max_bits: u32, found: impl FnMut(usize, [u16; 2], u32)) {
        dispatch!(level(), simd => scan(simd, self, probes, max_bits, found));
    }

    /// The number of postings in a word.
    pub fn count(&self, word: u16) -> usize {
        self.list(word).len()
    }

    /// The memory that the lists take.
    pub fn size_in_bytes(&self) -> usize {
        self.sections().iter().map(|section| section.len()).sum()
    }

    /// The lists as stored: the numbers of starts and of postings, then each array, in this machine's byte order.
    pub fn to_bytes(&self) -> Vec<u8> {
        let counts = [self.starts.len() as u32, self.owners.len() as u32];
        let [directory, starts, signatures, owners] = self.sections();
        [cast_slice(&counts), directory, starts, signatures, owners].concat()
    }

    /// The lists that [`InvertedLists::to_bytes`] wrote, unless the bytes contradict themselves.
    pub fn from_bytes(mut bytes: &[u8]) -> Option<Self> {
        let [starts, postings] = pod_read_unaligned::<[u32; 2]>(bytes.split_off(..8)?).map(|count| count as usize);
        let lists = Self {
            directory: pod_collect_to_vec(bytes.split_off(..WORDS / 4)?),
            starts: pod_collect_to_vec(bytes.split_off(..4 * starts)?),
            signatures: pod_collect_to_vec(bytes.split_off(..8 * postings)?),
            owners: pod_collect_to_vec(bytes.split_off(..4 * postings)?),
        };
        let in_range = |&[present, before]: &[u32; 2]| before as usize + (present.count_ones() as usize) < starts;
        let ends_well = lists.starts.last().is_some_and(|&end| end as usize == postings);
        (ends_well && lists.starts.is_sorted() && lists.directory.iter().all(in_range)).then_some(lists)
    }

    fn sections(&self) -> [&[u8]; 4] {
        [cast_slice(&self.directory), cast_slice(&self.starts), cast_slice(&self.signatures), cast_slice(&self.owners)]
    }

    #[inline(always)]
    fn list(&self, word: u16) -> Range<usize> {
        let ([present, before], bit) = (self.directory[usize::from(word / 32)], word % 32);
        let rank = (before + (present & ((1 << bit) - 1)).count_ones()) as usize;
        self.starts[rank] as usize..self.starts[rank + (present >> bit & 1) as usize] as usize
    }
}

#[simd]
fn scan<S: Simd>(
    _: S,
    lists: &InvertedLists,
    probes: &[Word],
    max_bits: u32,
    mut found: impl FnMut(usize, [u16; 2], u32),
) {
    // Looking every list up first, and noting near postings without a branch, lets the cache misses overlap.
    let mut ranges = Vec::with_capacity(probes.len());
    for (index, probe) in probes.iter().enumerate() {
        let range = lists.list(probe.number);
        if !range.is_empty() {
            ranges.push((index as u32, range));
        }
    }
    let mut near = vec![[0; 3]; 1024];
    let mut coming = ranges.iter().skip(LISTS_AHEAD);
    for ranges in ranges.chunks(64) {
        let mut count = 0;
        for (index, range) in ranges {
            coming.next().inspect(|(_, range)| prefetch(&lists.signatures[range.clone()]));
            if near.len() < count + range.len() {
                near.resize(2 * (count + range.len()), [0; 3]);
            }
            let probe = probes[*index as usize].signature;
            for start in range.clone().step_by(BLOCK) {
                // A block runs on into the next lists, which costs at most a needless second look.
                let is_far = |block: &[u64; BLOCK]| {
                    block.iter().fold(u64::MAX, |least, it| least.min((it ^ probe).count_ones().into()))
                        > max_bits.into()
                };
                if range.len() > BLOCK / 4 && lists.signatures[start..].first_chunk().is_some_and(is_far) {
                    continue;
                }
                for (at, signature) in (start..).zip(&lists.signatures[start..range.end.min(start + BLOCK)]) {
                    let bits = (signature ^ probe).count_ones();
                    near[count] = [*index, at as u32, bits];
                    count += usize::from(bits <= max_bits);
                }
            }
        }
        near[..count].iter().for_each(|&[_, at, _]| prefetch(&lists.owners[at as usize..][..1]));
        for &[index, at, bits] in &near[..count] {
            found(index as usize, lists.owners[at as usize], bits);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn stored_lists_find_what_a_full_scan_finds() {
        let mut random = fastrand::Rng::with_seed(6);
        let mut word = || Word { number: random.u16(..60).wrapping_sub(20), signature: random.u64(..) };
        let postings: Vec<Posting> = (0..3000).map(|owner| Posting { word: word(), owner, place: !owner }).collect();
        let probes: Vec<Word> = (0..100).map(|_| word()).chain([Word { number: 999, signature: 0 }]).collect();
        let bytes = InvertedLists::new(postings.iter().copied()).to_bytes();
        let lists = InvertedLists::from_bytes(&bytes).unwrap();
        let (mut found, mut expected) = (Vec::new(), Vec::new());
        lists.search(&probes, 30, |probe, owner, bits| found.push((probe, owner, bits)));
        for (index, probe) in probes.iter().enumerate() {
            let same = postings.iter().filter(|posting| posting.word.number == probe.number);
            let hits = same.map(|posting| {
                (index, [posting.owner, posting.place], (posting.word.signature ^ probe.signature).count_ones())
            });
            expected.extend(hits.filter(|hit| hit.2 <= 30));
        }
        assert!(found == expected && found.len() > 1000);
        assert!(InvertedLists::new(lists.postings()) == lists);
        assert!(InvertedLists::from_bytes(&bytes[..bytes.len() - 1]).is_none());
    }
}
