//! A guess at where a landmark is.

use daymark_vision::{Homography, Point};

#[derive(Clone, Copy, Debug)]
pub(crate) struct Proposal {
    /// From the landmark's unit square to the frame.
    pub pose: Homography,
    /// How promising it is. Only strengths from one source, or one stage of alignment, can be compared.
    pub strength: f32,
}

const SAME_POSE: f32 = 0.15;

const CORNERS: [Point; 4] = [[-0.5, -0.5], [0.5, -0.5], [0.5, 0.5], [-0.5, 0.5]];

/// Keeps the strongest `count` proposals that differ in pose, strongest first, and besides them all that are `sure`.
pub(crate) fn keep_strongest(proposals: &mut Vec<Proposal>, count: usize, sure: f32) {
    proposals.sort_by(|a, b| b.strength.total_cmp(&a.strength));
    let (mut kept, mut unsure) = (Vec::<([Point; 4], f32)>::new(), 0);
    proposals.retain(|proposal| {
        if unsure == count {
            return false;
        }
        let corners = CORNERS.map(|corner| proposal.pose.apply(corner));
        let is_new = !kept
            .iter()
            .any(|(others, reach)| corners.iter().zip(others).all(|(&a, &b)| distance_squared(a, b) < *reach));
        if is_new {
            let [most, least] = proposal.pose.stretches([0.0; 2]);
            kept.push((corners, SAME_POSE.powi(2) * (most * least) as f32));
            unsure += usize::from(proposal.strength < sure);
        }
        is_new
    });
}

pub(crate) fn distance_squared(a: Point, b: Point) -> f32 {
    (a[0] - b[0]).powi(2) + (a[1] - b[1]).powi(2)
}
