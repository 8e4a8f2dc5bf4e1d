//! Guesses at where a landmark is.

use daymark_vision::{Homography, Point};

/// Two poses are one when no corner differs by this share of their size: alignment would bring them together.
const SAME_POSE: f32 = 0.15;

/// The corners of the unit square.
pub(crate) const CORNERS: [Point; 4] = [[-0.5, -0.5], [0.5, -0.5], [0.5, 0.5], [-0.5, 0.5]];

#[derive(Clone, Copy, Debug)]
pub(crate) struct Proposal {
    /// From the landmark's unit square to the frame.
    pub pose: Homography,
    /// How promising it is. Only strengths from one source, or one stage of alignment, can be compared.
    pub strength: f32,
}

/// Proposals that wait their turn. It gives out the strongest first, and each pose once.
#[derive(Default)]
pub(crate) struct Queue {
    pub waiting: Vec<Proposal>,
    /// The corners of each pose given out, and the squared distance within which another is the same.
    given: Vec<([Point; 4], f32)>,
}

impl From<Vec<Proposal>> for Queue {
    fn from(waiting: Vec<Proposal>) -> Self {
        Self { waiting, given: Vec::new() }
    }
}

impl Queue {
    /// Removes and returns up to `count` proposals.
    pub fn take(&mut self, count: usize) -> Vec<Proposal> {
        self.waiting.sort_by(|a, b| a.strength.total_cmp(&b.strength));
        let mut taken = Vec::new();
        while taken.len() < count
            && let Some(proposal) = self.waiting.pop()
        {
            let corners = CORNERS.map(|corner| proposal.pose.apply(corner));
            let is_same = |(given, reach): &([Point; 4], f32)| {
                corners.iter().zip(given).all(|(&a, &b)| distance_squared(a, b) < *reach)
            };
            if !self.given.iter().any(is_same) {
                self.given.push((corners, (SAME_POSE * size(&proposal.pose)).powi(2)));
                taken.push(proposal);
            }
        }
        taken
    }
}

/// The side of a square with the area that `pose` gives the landmark, in pixels.
pub(crate) fn size(pose: &Homography) -> f32 {
    let [most, least] = pose.stretches([0.0; 2]);
    (most * least).abs().sqrt() as f32
}

pub(crate) fn distance_squared(a: Point, b: Point) -> f32 {
    (a[0] - b[0]).powi(2) + (a[1] - b[1]).powi(2)
}
