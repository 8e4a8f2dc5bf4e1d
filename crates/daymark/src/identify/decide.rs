//! From evidence to a score, and from scores to an answer.

use super::reply::{Advice, Candidate, Identification, Search, Status};
use super::verify::Verification;
use crate::{Landmark, LandmarkId, View};

/// Added to evidence before its log is taken, so that having none is not infinitely far from having little.
const EVIDENCE_FLOOR: f32 = 2.0;

/// The evidence that makes a landmark as likely as not, when one view was searched...
const EVEN_EVIDENCE: f32 = 8.7;

/// ...and how much more each tenfold of views asks for, since the best of more chance matches is better.
const EVIDENCE_A_DECADE: f32 = 1.7;

/// The evidence that chance gives the typical rival, in a varied city.
const USUAL_TYPICAL: f32 = 6.8;

/// Among look-alike houses the typical rival has more, and each unit of that asks for this much more of the best...
const OVER_TYPICAL: f32 = 4.5;

/// ...up to this much, which only two photos of one thing, or of copies of it, reach.
const BEYOND_CHANCE: f32 = 60.0;

/// A mirror image asks for no more than this, since it is a true match when a facade is symmetrical.
const BEYOND_MIRROR: f32 = 45.0;

/// With fewer rivals than this, their median says little.
pub(super) const FEW_RIVALS: usize = 8;

/// The log odds gained each time the evidence grows by a factor of e.
const STEEPNESS: f32 = 7.0;

/// From this score up, a landmark that is not identified is worth another photo.
const WEAK_SCORE: f32 = 0.2;

/// A rival with about this much less evidence than the best, or more, makes the answer uncertain.
const TIE: f32 = 2.0;

/// Landmarks within this many metres of each other are no rivals: one photo may well show both.
const SAME_PLACE_M: f64 = 50.0;

/// A view that a photo was compared with.
pub(super) struct Finding {
    pub landmark: Landmark,
    pub search: Search,
    /// What findings are ordered by.
    pub strength: f32,
    pub candidate: Candidate,
}

/// What a landmark's evidence is measured against.
#[derive(Clone, Copy, Default)]
pub(super) struct Bar {
    /// The number of views searched.
    pub views: usize,
    /// The evidence that chance gives the typical rival.
    pub typical: f32,
    /// The evidence that it gives the photo's mirror image, where that was tried.
    pub mirrored: f32,
    /// The doubt of anything that is found in this photo.
    pub doubt: f32,
}

impl Bar {
    /// The strength that makes a landmark as likely as not.
    fn even(self) -> f32 {
        let of_many = EVEN_EVIDENCE + EVIDENCE_A_DECADE * (self.views.max(1) as f32).log10();
        let over = |chance: f32, most: f32| (of_many + OVER_TYPICAL * (chance - USUAL_TYPICAL).max(0.0)).min(most);
        strength(over(self.typical, BEYOND_CHANCE).max(over(self.mirrored, BEYOND_MIRROR)), -self.doubt)
    }

    /// The score of `evidence` that nothing else speaks for or against.
    pub fn score(self, evidence: f32) -> f32 {
        chance(strength(evidence, 0.0) - self.even())
    }
}

/// Evidence on the scale of log odds, less its doubt. Only the difference between two strengths means anything.
pub(super) fn strength(evidence: f32, doubt: f32) -> f32 {
    STEEPNESS * ((evidence + EVIDENCE_FLOOR).ln() - doubt)
}

/// `evidence` with its strength raised as if by this factor.
pub(super) fn scaled(evidence: f32, factor: f32) -> f32 {
    ((evidence + EVIDENCE_FLOOR) * factor - EVIDENCE_FLOOR).max(0.0)
}

fn chance(log_odds: f32) -> f32 {
    1.0 / (1.0 + (-log_odds).exp())
}

impl Verification {
    /// From 0 to 1: about the chance that the photo shows the scene, if it is the best of `among` that were searched.
    pub fn score(&self, among: usize) -> f32 {
        Bar { views: among, ..Bar::default() }.score(self.evidence)
    }
}

impl Candidate {
    /// A candidate that is not scored yet.
    pub(super) fn new(landmark: &Landmark, view: &View, verified: Option<Verification>) -> Self {
        Self {
            landmark: landmark.name.clone(),
            score: 0.0,
            view: view.number,
            evidence: verified.as_ref().map_or(0.0, |verified| verified.evidence),
            inliers: verified.as_ref().map_or(0, |verified| verified.inliers.len()),
            distance_m: None,
            homography: verified.as_ref().map(|verified| verified.photo_from_view),
            outline: verified.map(|verified| verified.outline),
        }
    }
}

/// The best finding of each landmark, best first.
#[derive(Default)]
pub(super) struct Findings(Vec<Finding>);

pub(super) fn median(values: impl Iterator<Item = f32>) -> f32 {
    let mut values: Vec<f32> = values.collect();
    values.sort_by(f32::total_cmp);
    values.get(values.len() / 2).copied().unwrap_or(0.0)
}

impl Finding {
    pub fn view(&self) -> &View {
        let view = self.landmark.views.iter().find(|view| view.number == self.candidate.view);
        view.expect("a finding is of one of its landmark's views")
    }

    fn is_beside(&self, other: &Self) -> bool {
        self.landmark.place().zip(other.landmark.place()).is_some_and(|(a, b)| a.distance_m(&b) <= SAME_PLACE_M)
    }
}

impl Findings {
    pub fn extend(&mut self, findings: impl IntoIterator<Item = Finding>) {
        self.0.extend(findings);
        self.0.sort_by(|a, b| b.strength.total_cmp(&a.strength));
        let mut seen = std::collections::HashSet::new();
        self.0.retain(|finding| seen.insert(finding.landmark.id));
    }

    pub fn iter(&self) -> impl Iterator<Item = &Finding> {
        self.0.iter()
    }

    pub fn has(&self, landmark: LandmarkId) -> bool {
        self.iter().any(|finding| finding.landmark.id == landmark)
    }

    /// Keeps the best `count`, and those of the landmarks `also`.
    pub fn keep(&mut self, count: usize, also: impl Iterator<Item = LandmarkId>) {
        let kept: Vec<LandmarkId> = self.iter().take(count).map(|finding| finding.landmark.id).chain(also).collect();
        self.0.retain(|finding| kept.contains(&finding.landmark.id));
    }

    /// Scales each finding's evidence by a factor. A pose that may be chance gives way to the one that supports it.
    pub fn reconsider(&mut self, opinions: impl Iterator<Item = (f32, Option<Verification>)>) {
        for (finding, (factor, verified)) in self.0.iter_mut().zip(opinions) {
            let Candidate { evidence, distance_m, .. } = finding.candidate;
            if factor > 1.0 && evidence < EVEN_EVIDENCE {
                finding.candidate =
                    Candidate { distance_m, ..Candidate::new(&finding.landmark, finding.view(), verified) };
            }
            finding.candidate.evidence = scaled(evidence, factor);
            finding.strength += STEEPNESS * factor.ln();
        }
        self.extend([]);
    }

    /// Scores each finding. A good position counts for no more than if its view were the only one searched: it cannot
    /// make up for evidence that chance would give.
    pub fn score(&mut self, bar: Bar) {
        let (alone, mut ceiling) = (Bar { views: 1, ..bar }, 1.0_f32);
        for Finding { strength, candidate, .. } in &mut self.0 {
            ceiling = ceiling.min(chance(*strength - bar.even())).min(alone.score(candidate.evidence));
            candidate.score = ceiling;
        }
    }

    /// The median evidence of the best's rivals.
    pub fn typical_evidence(&self) -> f32 {
        median(self.chance_evidence())
    }

    /// The evidence of each rival that has a pose. One that has none says nothing of how well a chance pose fits.
    fn chance_evidence(&self) -> impl Iterator<Item = f32> {
        self.rivals().map(|rival| rival.candidate.evidence).filter(|&evidence| evidence > 0.0)
    }

    /// The best finding, if its evidence could be chance and it has too few rivals to tell.
    pub fn unchallenged(&self) -> Option<&Finding> {
        // Where the rivals are unlike the photo, half as many will do.
        let enough = if self.typical_evidence() <= USUAL_TYPICAL { FEW_RIVALS / 2 } else { FEW_RIVALS };
        let could_be_chance = |best: &&Finding| best.candidate.evidence < 2.0 * BEYOND_MIRROR;
        self.0.first().filter(could_be_chance).filter(|_| self.chance_evidence().count() < enough)
    }

    pub fn best_score(&self) -> f32 {
        self.0.first().map_or(0.0, |best| best.candidate.score)
    }

    pub fn into_candidates(self) -> Vec<Candidate> {
        self.0.into_iter().map(|finding| finding.candidate).collect()
    }

    fn rivals(&self) -> impl Iterator<Item = &Finding> {
        self.0.iter().skip(1).filter(|other| !other.is_beside(&self.0[0]))
    }

    pub fn is_tied(&self) -> bool {
        let ties = |(best, rival): (&Finding, &Finding)| {
            best.strength - rival.strength
                < strength(best.candidate.evidence + TIE, 0.0) - strength(best.candidate.evidence, 0.0)
        };
        self.0.first().zip(self.rivals().next()).is_some_and(ties)
    }

    /// Names the best landmark if it reaches `min_score` and has no equal. `flaws` are asked for only otherwise.
    pub fn decide(self, min_score: f32, widest: Search, flaws: impl FnOnce() -> Vec<Advice>) -> Identification {
        let is_verified = self.0.first().is_some_and(|best| best.candidate.evidence > 0.0);
        let advice = if !is_verified || self.best_score() < min_score {
            flaws().into_iter().chain((self.best_score() >= WEAK_SCORE).then_some(Advice::WeakMatch)).collect()
        } else if self.is_tied() {
            vec![Advice::LookAlike]
        } else {
            return self.reply(Status::Identified, Vec::new(), widest);
        };
        self.reply(if advice.is_empty() { Status::Unknown } else { Status::Uncertain }, advice, widest)
    }

    pub fn reply(self, status: Status, advice: Vec<Advice>, widest: Search) -> Identification {
        let named = self.0.first().filter(|_| status == Status::Identified);
        Identification {
            status,
            landmark: named.map(|best| best.landmark.name.clone()),
            score: self.best_score(),
            advice,
            search: named.map_or(widest, |best| best.search),
            outline: named.and_then(|best| best.candidate.outline.clone()),
            position: named.and_then(|best| best.landmark.place()),
            annotation: named.map(|best| best.landmark.details.annotation.clone()),
            candidates: self.into_candidates(),
        }
    }
}
