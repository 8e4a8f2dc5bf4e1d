//! i-SIFT's learning: which of a neighbourhood's descriptors tell its landmarks apart, and how to spot such ones.

use daymark_vision::{Descriptor, KdTree, PrincipalAxes, Projection};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::CHECKS;
use super::samples::HELD_OUT;
use super::tree::{CLASSES, DecisionTree, entropy};
use crate::identify::vocabulary::Vocabulary;

pub(super) const DIMENSIONS: usize = 40;

/// A descriptor's leading principal components, as bytes.
pub(super) type Reduced = [u8; DIMENSIONS];

/// Scales a component so that the first one fits a byte.
const COMPONENT_SCALE: f32 = 0.4;

/// A descriptor is informative up to this entropy, in bits. It is also the width of the tree's five intervals.
const THRESHOLD: f32 = 1.0;

/// The most samples in a Parzen window. Entropies then reach five bits, which is five intervals.
const WINDOW_SAMPLES: usize = 32;

/// The window is widened until this share of the descriptors is informative. The paper gives no radius, and kept 12%.
const KEPT_SHARE: f32 = 0.18;

/// The descriptors that the principal axes and the window's radius are fitted on.
const FITTING_SAMPLE: usize = 4000;

/// The tree's examples of each interval. The paper's had about as many.
const EXAMPLES_A_CLASS: usize = 2000;

/// Descriptors, and the number of the landmark that each belongs to.
#[derive(Default)]
pub(super) struct Labelled<T> {
    pub points: Vec<T>,
    pub owners: Vec<u32>,
}

/// What i-SIFT keeps of a neighbourhood.
#[derive(Serialize, Deserialize)]
pub(super) struct Selection {
    /// The mean descriptor, and then the principal axes.
    basis: Vec<f32>,
    /// The informative descriptors, end to end.
    pub kept: Vec<u8>,
    pub owners: Vec<u32>,
    /// The number of descriptors that they were chosen from.
    pub seen: usize,
    /// Tells a descriptor's entropy interval, of which the first is informative.
    pub attention: DecisionTree,
    /// A descriptor with no kept one within this squared distance does not vote.
    pub reach: u32,
}

impl<T> FromIterator<(T, u32)> for Labelled<T> {
    fn from_iter<I: IntoIterator<Item = (T, u32)>>(pairs: I) -> Self {
        let (points, owners) = pairs.into_iter().unzip();
        Self { points, owners }
    }
}

/// Every descriptor of each view, with that view's owner.
pub(super) fn labelled<'a>(views: impl Iterator<Item = &'a [Descriptor]>, owners: &[u32]) -> Labelled<Descriptor> {
    views.zip(owners).flat_map(|(view, &owner)| view.iter().map(move |&descriptor| (descriptor, owner))).collect()
}

pub(super) fn reduce(projection: &Projection<DIMENSIONS>, descriptors: &[Descriptor]) -> Vec<Reduced> {
    let to_byte = |component: f32| (component * COMPONENT_SCALE + 128.5) as u8;
    projection.apply(descriptors).into_iter().map(|components| components.map(to_byte)).collect()
}

fn projection(basis: &[f32]) -> Projection<DIMENSIONS> {
    let rows = basis.as_chunks().0;
    Projection::new(&rows[0], &std::array::from_fn(|axis| rows[axis + 1]))
}

fn sample<T: Copy>(items: &[T]) -> Vec<T> {
    fastrand::Rng::with_seed(2).choose_multiple(items.iter().copied(), FITTING_SAMPLE)
}

impl Selection {
    /// Learns from each view's own and synthesised descriptors. With `at_random`, which is the paper's control, as
    /// many are kept, by lot.
    pub fn learn(seen: &[Vec<Descriptor>], synthesised: &[Vec<Descriptor>], owners: &[u32], at_random: bool) -> Self {
        let seen = labelled(seen.iter().map(Vec::as_slice), owners);
        let PrincipalAxes { mean, axes } = PrincipalAxes::of(&sample(&seen.points));
        let basis: Vec<f32> = mean.into_iter().chain(axes[..DIMENSIONS].iter().flat_map(|axis| axis.1)).collect();
        let projection = projection(&basis);
        let reduced =
            |all: Labelled<Descriptor>| Labelled { points: reduce(&projection, &all.points), owners: all.owners };
        let parts = || synthesised.iter().map(|view| view.split_at(view.len().min(HELD_OUT)));
        let (held_out, others) =
            (labelled(parts().map(|part| part.0), owners), labelled(parts().map(|part| part.1), owners));
        let seen = reduced(seen);

        let density = Density::new(&seen, reduced(others), reduce(&projection, Vocabulary::plain_descriptors()));
        let mut intervals = density.intervals(&seen.points);
        let attention = learn_attention(&seen.points, &intervals);
        if at_random {
            fastrand::Rng::with_seed(3).shuffle(&mut intervals);
        }
        let informative = (0..intervals.len()).filter(|&n| intervals[n] == 0);
        let kept: Labelled<Reduced> = informative.map(|n| (seen.points[n], seen.owners[n])).collect();
        let reach = fit_reach(&kept, &reduced(held_out));
        Self { basis, kept: kept.points.into_flattened(), owners: kept.owners, seen: intervals.len(), attention, reach }
    }

    pub fn projection(&self) -> Projection<DIMENSIONS> {
        projection(&self.basis)
    }
}

/// The samples that posteriors are estimated from.
struct Density {
    tree: KdTree<DIMENSIONS>,
    owners: Vec<u32>,
}

impl Density {
    /// Each background descriptor stands for a landmark of its own, which is not in the catalog.
    fn new(seen: &Labelled<Reduced>, synthesised: Labelled<Reduced>, background: Vec<Reduced>) -> Self {
        let strangers = (0..background.len() as u32).map(|number| u32::MAX - number);
        let owners = seen.owners.iter().copied().chain(synthesised.owners).chain(strangers).collect();
        Self { tree: KdTree::new(&[&seen.points[..], &synthesised.points, &background].concat()), owners }
    }

    fn neighbours(&self, point: &Reduced) -> Vec<(u32, usize)> {
        self.tree.nearest(point, WINDOW_SAMPLES, CHECKS)
    }

    /// The interval of the posterior's entropy (the paper's equation 1) in the window of this squared radius.
    fn interval(&self, neighbours: &[(u32, usize)], window: u32) -> u8 {
        let inside = neighbours.iter().take_while(|neighbour| neighbour.0 <= window);
        let mut owners: Vec<u32> = inside.map(|neighbour| self.owners[neighbour.1]).collect();
        owners.sort_unstable();
        let counts: Vec<u32> = owners.chunk_by(u32::eq).map(|same| same.len() as u32).collect();
        (((entropy(&counts) / THRESHOLD).ceil() as usize).clamp(1, CLASSES) - 1) as u8
    }

    fn intervals(&self, points: &[Reduced]) -> Vec<u8> {
        let trials: Vec<_> = sample(points).par_iter().map(|point| self.neighbours(point)).collect();
        let keeps_too_many = |window: &u32| {
            let kept = trials.iter().filter(|neighbours| self.interval(neighbours, *window) == 0).count();
            kept as f32 > KEPT_SHARE * trials.len() as f32
        };
        // With few rivals no window is that wide, and the median distance to the last sample bounds it.
        let mut furthest: Vec<u32> = trials.iter().filter_map(|neighbours| Some(neighbours.last()?.0)).collect();
        furthest.sort_unstable();
        let windows: Vec<u32> = (0..=furthest.get(furthest.len() / 2).copied().unwrap_or(0) * 2).step_by(16).collect();
        let window = windows[windows.partition_point(keeps_too_many).min(windows.len() - 1)];
        points.par_iter().map(|point| self.interval(&self.neighbours(point), window)).collect()
    }
}

fn learn_attention(points: &[Reduced], intervals: &[u8]) -> DecisionTree {
    let mut random = fastrand::Rng::with_seed(4);
    let examples = |class: u8| {
        let members = points.iter().copied().zip(intervals.iter().copied()).filter(|example| example.1 == class);
        random.choose_multiple(members, EXAMPLES_A_CLASS)
    };
    DecisionTree::learn((0..CLASSES as u8).flat_map(examples).collect())
}

/// The squared distance within which held-out descriptors' right votes most outnumber their wrong ones.
fn fit_reach(kept: &Labelled<Reduced>, held_out: &Labelled<Reduced>) -> u32 {
    let tree = KdTree::new(&kept.points);
    let vote = |(point, owner): (&Reduced, &u32)| {
        let (distance, nearest) = tree.nearest(point, 1, CHECKS).pop()?;
        Some((distance, if kept.owners[nearest] == *owner { 1 } else { -1 }))
    };
    let mut votes: Vec<(u32, i32)> = held_out.points.par_iter().zip(&held_out.owners).filter_map(vote).collect();
    votes.sort_unstable();
    let leads = votes.iter().scan(0, |lead, &(distance, vote)| {
        *lead += vote;
        Some((*lead, distance))
    });
    leads.max().map_or(0, |(_, distance)| distance)
}
