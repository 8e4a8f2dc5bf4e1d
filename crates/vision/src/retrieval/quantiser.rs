//! 65,536 words from two small vocabularies, one for each half of a code: the inverted multi-index of Babenko and
//! Lempitsky (2012). A signature places the code within its word, as in Jégou, Douze and Schmid's Hamming embedding.

use fearless_simd::{Simd, dispatch};
use fearless_simd_macros::simd;

use crate::{DescriptorSet, cluster, simd::level};

/// A shortened descriptor, with no byte over 127.
pub type Code = [u8; 2 * HALF];

const HALF: usize = 32;

/// The centres of each half.
const CENTRES: usize = 256;

/// The nearest centres of each half that are combined into words.
const NEAR: usize = 4;

const ROUNDS: usize = 20;

/// A code, as one word sees it.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Word {
    /// Which word it is.
    pub number: u16,
    /// A bit for each byte of the code: whether it is above the word's centre.
    pub signature: u64,
}

/// Sorts codes into words.
pub struct Quantiser {
    centres: [[[u8; HALF]; CENTRES]; 2],
    sets: [DescriptorSet<HALF>; 2],
}

/// A half of a code, as one centre sees it.
#[derive(Clone, Copy, Default)]
struct HalfWord {
    distance: u32,
    centre: u8,
    signature: u32,
}

impl Quantiser {
    /// The centres that suit `codes`, unless there are fewer than 256 of those.
    pub fn train(codes: &[Code]) -> Option<[[[u8; HALF]; CENTRES]; 2]> {
        let [first, second] = [0, 1].map(|half| cluster(&halves(codes, half), CENTRES, ROUNDS).try_into().ok());
        Some([first?, second?])
    }

    /// The quantiser with these centres.
    pub fn new(centres: &[[[u8; HALF]; CENTRES]; 2]) -> Self {
        Self { centres: *centres, sets: centres.each_ref().map(|centres| DescriptorSet::new(centres)) }
    }

    /// For each code in turn, `count` words near it, at most 16. The nearest of all is first.
    pub fn words(&self, codes: &[Code], count: usize) -> Vec<Word> {
        let [firsts, seconds] = [0, 1].map(|half| dispatch!(level(), simd => half_words(simd, self, half, codes)));
        let mut words = Vec::with_capacity(codes.len() * count);
        for (first, second) in firsts.iter().zip(&seconds) {
            let rank = |pair: usize| (first[pair / NEAR].distance + second[pair % NEAR].distance) << 8 | pair as u32;
            let mut ranks: [u32; NEAR * NEAR] = std::array::from_fn(rank);
            if count > 1 {
                ranks.sort_unstable();
            }
            words.extend(ranks[..count].iter().map(|&rank| {
                let (first, second) = (first[rank as u8 as usize / NEAR], second[rank as u8 as usize % NEAR]);
                let signature = u64::from(first.signature) << HALF | u64::from(second.signature);
                Word { number: u16::from_be_bytes([first.centre, second.centre]), signature }
            }));
        }
        words
    }
}

fn halves(codes: &[Code], half: usize) -> Vec<[u8; HALF]> {
    codes.iter().map(|code| code.as_chunks().0[half]).collect()
}

#[simd]
fn half_words<S: Simd>(simd: S, quantiser: &Quantiser, half: usize, codes: &[Code]) -> Vec<[HalfWord; NEAR]> {
    let halves = halves(codes, half);
    let mut words = vec![[HalfWord::default(); NEAR]; codes.len()];
    quantiser.sets[half].each_distances(
        simd,
        &halves,
        #[inline(always)]
        |index, distances| {
            let mut floor = 0_u32;
            for word in &mut words[index] {
                // Ranks below the floor wrap round to the top, which leaves the next nearest as the least.
                let mut least = u32::MAX;
                for (centre, &distance) in (0..CENTRES as u32).zip(&distances[..CENTRES]) {
                    least = least.min(((distance as u32) << 8 | centre).wrapping_sub(floor));
                }
                let rank = least + floor;
                floor = rank + 1;
                let mut signature = 0;
                for (bit, (byte, centre)) in
                    halves[index].iter().zip(&quantiser.centres[half][rank as u8 as usize]).enumerate()
                {
                    signature |= u32::from(byte > centre) << bit;
                }
                *word = HalfWord { distance: rank >> 8, centre: rank as u8, signature };
            }
        },
    );
    words
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn words_are_the_nearest_pairs_of_centres_in_order() {
        let mut random = fastrand::Rng::with_seed(4);
        let codes: Vec<Code> = (0..600).map(|_| std::array::from_fn(|_| random.u8(..128))).collect();
        let centres = Quantiser::train(&codes).unwrap();
        let centre = |word: u16| [centres[0][usize::from(word >> 8)], centres[1][usize::from(word & 255)]].concat();
        for (code, words) in codes.iter().zip(Quantiser::new(&centres).words(&codes[..5], 3).chunks(3)) {
            let distance = |word| code.iter().zip(centre(word)).map(|(&a, b)| u32::from(a.abs_diff(b)).pow(2)).sum();
            let mut distances: Vec<u32> = (0..=u16::MAX).map(distance).collect();
            distances.sort_unstable();
            assert_eq!(words.iter().map(|word| distance(word.number)).collect::<Vec<_>>(), distances[..3]);
            let above = code.iter().zip(centre(words[0].number)).filter(|&(&a, b)| a > b).count();
            assert_eq!(words[0].signature.count_ones() as usize, above);
        }
        assert!(Quantiser::train(&codes[..255]).is_none());
    }
}
