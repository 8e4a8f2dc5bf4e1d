//! The acceptance cascade (section 5.2).
//!
//! Each stage looks for one fingerprint: the phrase of frame features with the least mismatch plus deformation
//! (equation 5). Deformation is measured on the model view, through the pose that the reference's match implies, so
//! that it does not depend on the landmark's size. The first stage whose mismatch is under its members' thresholds
//! accepts the landmark. The features of the other stages then only refine the pose and grade the score.

use daymark_vision::{DescriptorSet, Homography, Match, Pair, Point, fit_affine};

use super::features::{Features, centre, distance, mismatch};
use super::selection::Phrase;
use super::{Feature, Fingerprints};

/// The nearest frame features that are considered for each model feature.
const CANDIDATES: usize = 48;
/// One member may be this many times its threshold, when the others make up for it.
const MOST_OVER: f32 = 1.5;
/// A member may be out of place by this share of its distance from the reference.
const MOST_SHIFT: f32 = 0.45;
/// The poses that two members imply may differ in their linear parts by this norm.
const MOST_TWIST: f32 = 1.0;
/// What the greatest allowed deformation costs, in mismatch.
const DEFORMATION_COST: f32 = 0.05;
/// Under a pose fitted to several features, one may be out of place by this share of the landmark's size.
const FITTED_SHIFT: f32 = 0.12;
/// What a match of each kind weighs, for each factor of e by which it beats the frame's ordinary features.
const WEIGHTS: [f32; 3] = [1.0, 1.4, 1.4];
/// Mismatches much under this are all alike.
const NOISE: f32 = 0.02;
/// How fast strength falls with a pose's turn, up to a radian, and with the logarithm of its squeeze.
const POSE_DOUBT: f64 = 0.7;

/// A frame feature that may be a model feature.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Sighted {
    /// The model's feature.
    pub feature: usize,
    /// The frame's, among those of its kind.
    pub found: usize,
    /// Its centre in the frame.
    pub centre: Point,
    /// The synthesised view in which the model's feature looks most like it.
    pub view: u8,
    pub mismatch: f32,
    /// How much better it matches than the frame's ordinary features do.
    pub weight: f32,
    /// The pose that this view implies.
    pub frame_from_model: Homography,
}

/// A landmark that the cascade accepted.
#[derive(Clone, Debug)]
pub(crate) struct Acceptance {
    pub frame_from_model: Homography,
    /// The first stage that accepted it, from 1.
    pub level: usize,
    /// The synthesised view that fits that stage's match best.
    pub view: u8,
    /// That stage's features, and then the others that agree with the pose.
    pub support: Vec<Sighted>,
    /// Their total weight, less for an unlikely pose.
    pub strength: f32,
}

/// Fingerprints, ready to be matched.
pub(crate) struct Cascade<'a> {
    model: &'a Fingerprints,
    /// Each model feature's candidates, best first.
    candidates: Vec<Vec<Sighted>>,
}

impl<'a> Cascade<'a> {
    pub fn new(model: &'a Fingerprints, frame: &[Features; 3]) -> Self {
        let nearest = |(index, feature): (usize, &Feature)| {
            candidates(index, feature, &frame[feature.kind as usize], model.thresholds[feature.kind as usize])
        };
        Self { model, candidates: model.features.iter().enumerate().map(nearest).collect() }
    }

    /// Every place where some stage accepts the landmark, strongest first.
    pub fn run(&self) -> Vec<Acceptance> {
        let mut accepted: Vec<Acceptance> = Vec::new();
        for (phrase, level) in self.model.phrases.iter().zip(1..) {
            for members in self.matches(phrase) {
                if !accepted.iter().any(|known| members.iter().all(|member| known.includes(member))) {
                    accepted.push(self.accept(&members, level));
                }
            }
        }
        accepted.sort_by(|a, b| b.strength.total_cmp(&a.strength));
        accepted
    }

    /// The number of fingerprints that match anywhere in the frame.
    pub fn count(&self) -> usize {
        self.model.phrases.iter().filter(|phrase| !self.matches(phrase).is_empty()).count()
    }

    /// The accepted matches of a phrase, one for each candidate of its reference, least cost first.
    fn matches(&self, phrase: &Phrase) -> Vec<Vec<Sighted>> {
        let threshold = |&member: &usize| self.model.thresholds[self.model.features[member].kind as usize];
        let allowed: f32 = phrase.members.iter().map(threshold).sum();
        let complete = |reference: &Sighted| {
            let model_from_frame = reference.frame_from_model.inverse()?;
            let (mut members, mut cost) = (vec![*reference], reference.mismatch);
            for &member in &phrase.members[1..] {
                let (here, there) = (&self.model.features[reference.feature], &self.model.features[member]);
                let reach = MOST_SHIFT * (distance(here.centre, there.centre) + there.size);
                let (partner, partner_cost) = self.best_placed(member, &model_from_frame, reach)?;
                members.push(partner);
                cost += partner_cost;
            }
            (members.iter().map(|member| member.mismatch).sum::<f32>() < allowed).then_some((members, cost))
        };
        let mut found: Vec<_> = self.candidates[phrase.members[0]].iter().filter_map(complete).collect();
        found.sort_by(|a, b| a.1.total_cmp(&b.1));
        found.into_iter().map(|(members, _)| members).collect()
    }

    /// The candidate of `feature` with the least mismatch plus deformation, and that sum.
    fn best_placed(&self, feature: usize, model_from_frame: &Homography, reach: f32) -> Option<(Sighted, f32)> {
        let cost = |candidate: &Sighted| {
            let shift = distance(model_from_frame.apply(candidate.centre), self.model.features[feature].centre) / reach;
            let is_placed = shift < 1.0 && twist(&(*model_from_frame * candidate.frame_from_model)) < MOST_TWIST;
            is_placed.then_some((*candidate, candidate.mismatch + DEFORMATION_COST * shift))
        };
        self.candidates[feature].iter().filter_map(cost).min_by(|a, b| a.1.total_cmp(&b.1))
    }

    fn accept(&self, members: &[Sighted], level: usize) -> Acceptance {
        let best = self.best_view(members);
        let (mut support, mut frame_from_model) = (members.to_vec(), best.frame_from_model);
        for widening in [1.5, 1.0] {
            frame_from_model = self.fit(&support).unwrap_or(frame_from_model);
            let Some(model_from_frame) = frame_from_model.inverse() else { break };
            let reach = widening * FITTED_SHIFT * self.model.side();
            let others = (0..self.candidates.len()).filter(|&n| members.iter().all(|member| member.feature != n));
            support.truncate(members.len());
            support.extend(others.filter_map(|n| Some(self.best_placed(n, &model_from_frame, reach)?.0)));
        }
        frame_from_model = self.fit(&support).unwrap_or(frame_from_model);
        let strength = self.strength(&support) * plausibility(&frame_from_model);
        Acceptance { frame_from_model, level, view: best.view, support, strength }
    }

    /// The member whose synthesised view leaves the least residual on the whole phrase.
    fn best_view(&self, members: &[Sighted]) -> Sighted {
        let residual = |by: &Sighted| {
            let expected = |member: &Sighted| by.frame_from_model.apply(self.model.features[member.feature].centre);
            members.iter().map(|member| distance(expected(member), member.centre)).sum::<f32>()
        };
        members.iter().copied().min_by(|a, b| residual(a).total_cmp(&residual(b))).unwrap_or(members[0])
    }

    /// The pose that agrees best with what each match implies around its own feature.
    fn fit(&self, support: &[Sighted]) -> Option<Homography> {
        let pairs = support.iter().flat_map(|sighted| {
            let &Feature { centre: [x, y], size, .. } = &self.model.features[sighted.feature];
            [[x - size, y], [x + size, y], [x, y - size], [x, y + size]]
                .map(|point| [point, sighted.frame_from_model.apply(point)])
        });
        fit_affine(&pairs.collect::<Vec<Pair>>())
    }

    /// The total weight, in which a frame feature counts once.
    fn strength(&self, support: &[Sighted]) -> f32 {
        let identity = |sighted: &Sighted| (self.model.features[sighted.feature].kind, sighted.found);
        let is_first = |&n: &usize| support[..n].iter().all(|other| identity(other) != identity(&support[n]));
        (0..support.len()).filter(is_first).map(|n| support[n].weight).sum()
    }
}

impl Acceptance {
    fn includes(&self, member: &Sighted) -> bool {
        self.support.iter().any(|sighted| (sighted.feature, sighted.found) == (member.feature, member.found))
    }
}

/// From 1 for a landmark that is upright and faces the camera, down towards 0. Chance matches take any pose.
fn plausibility(frame_from_model: &Homography) -> f32 {
    let ([most, least], [[a, b, _], [c, d, _], _]) = (frame_from_model.stretches([0.0; 2]), frame_from_model.0);
    let (turn, squeeze) = ((c - b).atan2(a + d).abs().min(1.0), (most / least.max(1e-6)).ln());
    (-POSE_DOUBT * (turn + squeeze)).exp() as f32
}

/// How far a transform's linear part is from the identity's.
fn twist(Homography([[a, b, _], [c, d, _], _]): &Homography) -> f32 {
    let size = (a * d - b * c).abs().sqrt().sqrt();
    (((a - 1.0).powi(2) + b * b + c * c + (d - 1.0).powi(2)).sqrt() / size) as f32
}

/// The nearest-neighbour classifier: each frame feature takes the pose of the view that it looks most like.
fn candidates(index: usize, feature: &Feature, frame: &Features, threshold: f32) -> Vec<Sighted> {
    let mut nearest = DescriptorSet::new(feature.descriptors.as_chunks().0).nearest(&frame.descriptors);
    let (order, mut ordinary) = (|found: &Match| (found.distance, found.query), MOST_OVER * threshold);
    if nearest.len() > CANDIDATES {
        ordinary = ordinary.min(mismatch(nearest.select_nth_unstable_by_key(CANDIDATES, order).1.distance));
    }
    nearest.retain(|found| mismatch(found.distance) < ordinary);
    nearest.sort_unstable_by_key(order);
    let sighted = |found: Match| {
        let ((view, rows), placement) = (feature.views[found.nearest], frame.placements[found.query]);
        let [x_row, y_row] = rows.map(|row| row.map(f64::from));
        let mismatch = mismatch(found.distance);
        let weight = WEIGHTS[feature.kind as usize] * ((ordinary + NOISE) / (mismatch + NOISE)).ln();
        let frame_from_model = placement * Homography::affine(x_row, y_row);
        Sighted {
            feature: index,
            found: found.query,
            centre: centre(&placement),
            view,
            mismatch,
            weight,
            frame_from_model,
        }
    };
    nearest.into_iter().map(sighted).collect()
}
