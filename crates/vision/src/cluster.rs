//! k-means over byte descriptors.

use rayon::prelude::*;

use crate::{DescriptorSet, Match};

/// Descriptors that one thread assigns at a time.
const CHUNK: usize = 4096;

const SEED: u64 = 0x6b6d;

/// The centres of `words` clusters, after `rounds` of Lloyd's algorithm from a seeded sample of `descriptors`.
///
/// There are fewer centres only when there are fewer descriptors.
pub fn cluster<const N: usize>(descriptors: &[[u8; N]], words: usize, rounds: usize) -> Vec<[u8; N]> {
    let mut random = fastrand::Rng::with_seed(SEED);
    let mut centres = random.choose_multiple(descriptors.iter().copied(), words);
    for _ in 0..rounds {
        let set = DescriptorSet::new(&centres);
        let matches: Vec<Match> = descriptors.par_chunks(CHUNK).flat_map_iter(|chunk| set.nearest(chunk)).collect();
        let mut sums = vec![([0_u64; N], 0_u64); centres.len()];
        for (descriptor, found) in descriptors.iter().zip(matches) {
            let (sum, count) = &mut sums[found.nearest];
            sum.iter_mut().zip(descriptor).for_each(|(sum, &byte)| *sum += u64::from(byte));
            *count += 1;
        }
        for (centre, (sum, count)) in centres.iter_mut().zip(sums) {
            *centre = match count {
                0 => descriptors[random.u64(..descriptors.len() as u64) as usize],
                _ => sum.map(|sum| ((sum + count / 2) / count) as u8),
            };
        }
    }
    centres
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn two_clumps_give_their_means() {
        let mut centres = cluster(&[[8; 4], [100; 4], [10; 4], [104; 4], [12; 4]], 2, 5);
        centres.sort_unstable();
        assert_eq!(centres, [[10; 4], [102; 4]]);
        assert_eq!(cluster(&[[7; 4]], 3, 2), [[7; 4]]);
    }
}
