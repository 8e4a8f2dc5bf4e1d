//! The published methods' recognition: each descriptor votes for the landmark of its nearest neighbour.

use daymark_vision::{Descriptor, KdTree, Projection};

use super::CHECKS;
use super::informative::{DIMENSIONS, Labelled, Selection, reduce};
use crate::Landmark;

/// Lowe's test: the nearest neighbour must be within this share of the distance to the second.
const RATIO: f32 = 0.8;

/// One neighbourhood's model, by one of the published methods.
pub struct Voter {
    pub(super) landmarks: Vec<Landmark>,
    model: Model,
}

enum Model {
    Sift { tree: KdTree<128>, owners: Vec<u32> },
    Isift { tree: KdTree<DIMENSIONS>, projection: Box<Projection<DIMENSIONS>>, selection: Selection, attends: bool },
}

/// What became of one of a photo's descriptors.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fate {
    /// The decision tree put its entropy above the threshold, in this interval from 1 to 4, so it was not searched for.
    Discarded(u8),
    /// No stored descriptor is near enough.
    Rejected,
    /// It voted for this one of [`Voter::landmarks`].
    Voted(usize),
}

impl Voter {
    pub(super) fn sift(landmarks: Vec<Landmark>, seen: Labelled<Descriptor>) -> Self {
        Self { landmarks, model: Model::Sift { tree: KdTree::new(&seen.points), owners: seen.owners } }
    }

    pub(super) fn isift(landmarks: Vec<Landmark>, selection: Selection, attends: bool) -> Self {
        let (tree, projection) = (KdTree::new(selection.kept.as_chunks().0), Box::new(selection.projection()));
        Self { landmarks, model: Model::Isift { tree, projection, selection, attends } }
    }

    /// The landmarks that compete.
    pub fn landmarks(&self) -> &[Landmark] {
        &self.landmarks
    }

    /// The number of descriptors that are stored, and the number that the landmarks' photos have.
    pub fn kept_of_seen(&self) -> (usize, usize) {
        match &self.model {
            Model::Sift { owners, .. } => (owners.len(), owners.len()),
            Model::Isift { selection, .. } => (selection.owners.len(), selection.seen),
        }
    }

    pub(super) fn size_in_bytes(&self) -> usize {
        self.kept_of_seen().0 * (size_of::<Descriptor>() + 8)
    }

    /// What becomes of each descriptor.
    pub fn vote(&self, descriptors: &[Descriptor]) -> Vec<Fate> {
        match &self.model {
            Model::Sift { tree, owners } => {
                let fate = |descriptor| match tree.nearest(descriptor, 2, CHECKS)[..] {
                    [(first, nearest), (second, _)] if (first as f32) < RATIO * RATIO * second as f32 => {
                        Fate::Voted(owners[nearest] as usize)
                    }
                    _ => Fate::Rejected,
                };
                descriptors.iter().map(fate).collect()
            }
            Model::Isift { tree, projection, selection, attends } => {
                let search = |point| match tree.nearest(point, 1, CHECKS)[..] {
                    [(distance, nearest)] if distance <= selection.reach => {
                        Fate::Voted(selection.owners[nearest] as usize)
                    }
                    _ => Fate::Rejected,
                };
                let points = reduce(projection, descriptors);
                let fate = |point| match selection.attention.classify(point as &[u8; DIMENSIONS]) {
                    interval if interval > 0 && *attends => Fate::Discarded(interval),
                    _ => search(point),
                };
                points.iter().map(fate).collect()
            }
        }
    }
}
