//! A C4.5 decision tree over bytes (Quinlan 1993): splits by gain ratio, pruned by pessimistic error.

use serde::{Deserialize, Serialize};

/// The classes that a tree tells apart.
pub(super) const CLASSES: usize = 5;

/// The fewest examples on each side of a split.
const LEAST_EXAMPLES: u32 = 2;

/// The normal deviate of C4.5's 25% confidence. Higher prunes more.
const PESSIMISM: f32 = 0.6745;

/// Past this depth a node is a leaf. The paper's tree was 52 deep.
const MAX_DEPTH: usize = 100;

type Counts = [u32; CLASSES];

#[derive(Debug, PartialEq, Serialize, Deserialize)]
enum Node {
    Leaf {
        class: u8,
    },
    /// Values up to `threshold` go on to the next node, and higher ones to the node `above`.
    Split {
        attribute: u8,
        threshold: u8,
        above: u32,
    },
}

#[derive(Debug, Serialize, Deserialize)]
pub(super) struct DecisionTree(Vec<Node>);

struct Split {
    attribute: usize,
    threshold: u8,
    gain: f32,
    gain_ratio: f32,
}

/// The entropy, in bits, of the shares that `counts` make.
pub(super) fn entropy(counts: &[u32]) -> f32 {
    let total = counts.iter().sum::<u32>() as f32;
    counts.iter().filter(|&&count| count > 0).map(|&count| count as f32 / total * (total / count as f32).log2()).sum()
}

impl DecisionTree {
    /// Learns from examples and their classes.
    pub fn learn<const N: usize>(mut examples: Vec<([u8; N], u8)>) -> Self {
        let mut tree = Self(Vec::new());
        tree.grow(&mut examples, 0);
        tree
    }

    pub fn classify(&self, values: &[u8]) -> u8 {
        let mut at = 0;
        loop {
            at = match self.0[at] {
                Node::Leaf { class } => return class,
                Node::Split { attribute, threshold, .. } if values[usize::from(attribute)] <= threshold => at + 1,
                Node::Split { above, .. } => above as usize,
            };
        }
    }

    /// Appends the subtree of `examples`, and returns the errors that it is expected to make.
    fn grow<const N: usize>(&mut self, examples: &mut [([u8; N], u8)], depth: usize) -> f32 {
        let mut counts = [0; CLASSES];
        examples.iter().for_each(|&(_, class)| counts[usize::from(class)] += 1);
        let class = (0..CLASSES).rev().max_by_key(|&class| counts[class]).unwrap_or(0);
        let (at, leaf_errors) = (self.0.len(), pessimistic_errors(examples.len() as f32, counts[class] as f32));
        self.0.push(Node::Leaf { class: class as u8 });
        let Some(Split { attribute, threshold, .. }) = best_split(examples, counts).filter(|_| depth < MAX_DEPTH)
        else {
            return leaf_errors;
        };
        examples.sort_by_key(|(values, _)| values[attribute] > threshold);
        let (lower, upper) =
            examples.split_at_mut(examples.partition_point(|(values, _)| values[attribute] <= threshold));
        let lower_errors = self.grow(lower, depth + 1);
        let above = self.0.len() as u32;
        let errors = lower_errors + self.grow(upper, depth + 1);
        if errors < leaf_errors {
            self.0[at] = Node::Split { attribute: attribute as u8, threshold, above };
        } else {
            self.0.truncate(at + 1);
        }
        errors.min(leaf_errors)
    }
}

/// The upper confidence bound on a leaf's errors, when `right` of its `total` examples are of its class.
fn pessimistic_errors(total: f32, right: f32) -> f32 {
    let (rate, square) = (((total - right + 0.5) / total).min(1.0), PESSIMISM * PESSIMISM);
    let deviation = (rate * (1.0 - rate) / total + square / (4.0 * total * total)).sqrt();
    total * (rate + square / (2.0 * total) + PESSIMISM * deviation) / (1.0 + square / total)
}

/// Of the attributes whose gain is at least the average, the split with the highest gain ratio.
fn best_split<const N: usize>(examples: &[([u8; N], u8)], counts: Counts) -> Option<Split> {
    let splits: Vec<Split> = (0..N).filter_map(|attribute| best_threshold(examples, counts, attribute)).collect();
    let average = splits.iter().map(|split| split.gain).sum::<f32>() / splits.len() as f32;
    splits
        .into_iter()
        .filter(|split| split.gain >= 0.999 * average)
        .max_by(|a, b| a.gain_ratio.total_cmp(&b.gain_ratio))
}

fn best_threshold<const N: usize>(examples: &[([u8; N], u8)], counts: Counts, attribute: usize) -> Option<Split> {
    let mut by_value = [[0; CLASSES]; 256];
    examples.iter().for_each(|(values, class)| by_value[usize::from(values[attribute])][usize::from(*class)] += 1);
    let (total, before) = (examples.len() as f32, entropy(&counts));
    let (mut lower, mut thresholds, mut best) = ([0; CLASSES], 0.0_f32, None::<(f32, u8, [u32; 2])>);
    for (threshold, here) in (0..=u8::MAX).zip(by_value).filter(|(_, here)| *here != [0; CLASSES]) {
        lower = std::array::from_fn(|class| lower[class] + here[class]);
        let upper: Counts = std::array::from_fn(|class| counts[class] - lower[class]);
        let sizes = [lower, upper].map(|side| side.iter().sum::<u32>());
        if sizes.iter().all(|&size| size >= LEAST_EXAMPLES) {
            let gain = before - (sizes[0] as f32 * entropy(&lower) + sizes[1] as f32 * entropy(&upper)) / total;
            best = best.filter(|best| best.0 >= gain).or(Some((gain, threshold, sizes)));
            thresholds += 1.0;
        }
    }
    let (gain, threshold, sizes) = best?;
    // Saying which of the thresholds was chosen costs information too (Quinlan 1996).
    let gain = gain - thresholds.log2() / total;
    (gain > 0.0).then(|| Split { attribute, threshold, gain, gain_ratio: gain / entropy(&sizes) })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn entropies_are_in_bits() {
        assert_eq!([entropy(&[7, 0]), entropy(&[3, 3]), entropy(&[2, 1, 1]), entropy(&[])], [0.0, 1.0, 1.5, 0.0]);
    }

    #[test]
    fn a_rule_is_learned_through_noise_and_the_noise_is_pruned() {
        let mut random = fastrand::Rng::with_seed(1);
        let rule = |values: &[u8; 4]| {
            if values[1] <= 100 {
                0
            } else if values[3] <= 50 {
                2
            } else {
                4
            }
        };
        let example = |_| {
            let values = [(); 4].map(|()| random.u8(..));
            (values, if random.u8(..10) == 0 { random.u8(..5) } else { rule(&values) })
        };
        let tree = DecisionTree::learn((0..3000).map(example).collect());
        let fresh = (0..1000).map(|_| [(); 4].map(|()| random.u8(..)));
        assert!(fresh.filter(|values| tree.classify(values) == rule(values)).count() > 985);
        assert!(tree.0.len() < 20, "{} nodes", tree.0.len());
        assert_eq!(DecisionTree::learn::<4>(Vec::new()).0, [Node::Leaf { class: 0 }]);
    }
}
