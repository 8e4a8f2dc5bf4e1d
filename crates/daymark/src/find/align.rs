//! Aligning proposals on finer and finer grids, and dropping the weaker ones on the way.

use daymark_vision::{Homography, Pyramid};

use super::proposal::{Proposal, keep_strongest};
use crate::model::{Appearance, Model, Patch};

const KK: usize = 10;
const STRONG: f32 = 1.2;
const K0: usize = 20;
const K1: usize = 6;
const K2: usize = 2;
const LOOKS0: usize = 3;
const LOOKS1: usize = 3;
const LOOKS2: usize = 3;
const FLOOR0: f32 = 0.0;
const FLOOR1: f32 = 0.0;
const FLOOR2: f32 = 0.0;

/// The most that a pose may stretch one way more than the other: a slant of 73°.
const MOST_FORESHORTENING: f64 = 3.5;

/// The few `proposals` that look most like the landmark, aligned, with their agreement on the finest grid.
pub(crate) fn align_all(
    frame: &Pyramid,
    model: &Model,
    mut proposals: Vec<Proposal>,
    mut matched: Vec<Proposal>,
    patch: &mut Patch,
) -> Vec<Proposal> {
    keep_strongest(&mut matched, KK, 1e9);
    let strong: Vec<_> = matched
        .iter()
        .take(2)
        .filter(|p| p.strength > STRONG && is_plausible(&p.pose, model.aspect()))
        .map(|p| p.pose)
        .collect();
    for (appearance, (count, looks, floor)) in
        model.appearances.iter().zip([(K0, LOOKS0, FLOOR0), (K1, LOOKS1, FLOOR1), (K2, LOOKS2, FLOOR2)])
    {
        keep_strongest(&mut proposals, count, 0.7);
        proposals.append(&mut matched);
        for proposal in &mut proposals {
            *proposal = align(frame, model, appearance, proposal.pose, looks, patch);
        }
        proposals.retain(|proposal| proposal.strength > floor);
    }
    for pose in strong {
        for looks in [1, 4] {
            proposals.push(align(frame, model, &model.appearances[2], pose, looks, patch));
        }
    }
    proposals
}

/// Corrects `pose` for as long as its agreement rises, looking at most `looks` times.
pub(crate) fn align(
    frame: &Pyramid,
    model: &Model,
    appearance: &Appearance,
    mut pose: Homography,
    looks: usize,
    patch: &mut Patch,
) -> Proposal {
    let mut best = Proposal { pose, strength: 0.0 };
    for _ in 0..looks {
        if !is_plausible(&pose, model.aspect()) {
            break;
        }
        let look = appearance.look(frame, &pose, patch);
        if look.agreement <= best.strength {
            break;
        }
        best = Proposal { pose, strength: look.agreement };
        pose = look.corrected;
    }
    best
}

/// Whether a camera could see a flat landmark so: not mirrored, edge-on, or partly behind it.
pub(crate) fn is_plausible(pose: &Homography, aspect: f64) -> bool {
    let [most, least] = (*pose * Homography::scaling(1.0 / aspect, 1.0)).stretches([0.0; 2]);
    let [by_x, by_y, depth] = pose.0[2];
    most < MOST_FORESHORTENING * least && by_x.abs() + by_y.abs() < 1.2 * depth.abs()
}
