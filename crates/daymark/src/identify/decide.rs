//! From evidence to a score, and from scores to an answer.

use super::reply::{Advice, Candidate, Identification, Search, Status};
use super::verify::Verification;
use crate::{Landmark, View};

/// Added to evidence before its log is taken, so that having none is not infinitely far from having little.
const EVIDENCE_FLOOR: f32 = 2.0;

/// The evidence that makes a landmark as likely as not, when one view was searched...
const EVEN_EVIDENCE: f32 = 9.0;

/// ...and how much more each tenfold of views asks for, since the best of more chance matches is better.
const EVIDENCE_A_DECADE: f32 = 1.7;

/// The log odds gained each time the evidence grows by a factor of e.
const STEEPNESS: f32 = 7.0;

/// From this score up, a landmark that is not identified is worth another photo.
const WEAK_SCORE: f32 = 0.2;

/// A rival with about this much less evidence than the best, or more, makes the answer uncertain...
const TIE: f32 = 2.0;

/// ...unless the two lie within this many metres, when the photo shows both.
const SAME_PLACE_M: f64 = 50.0;

/// A view that a photo was compared with.
pub(super) struct Finding {
    pub landmark: Landmark,
    pub search: Search,
    pub log_odds: f32,
    pub candidate: Candidate,
}

/// The log odds that a photo shows a view, from its evidence, its doubt and the number of views that were searched.
pub(super) fn log_odds(evidence: f32, doubt: f32, views: usize) -> f32 {
    let even = EVEN_EVIDENCE + EVIDENCE_A_DECADE * (views.max(1) as f32).log10();
    STEEPNESS * (((evidence + EVIDENCE_FLOOR) / (even + EVIDENCE_FLOOR)).ln() - doubt)
}

fn chance(log_odds: f32) -> f32 {
    1.0 / (1.0 + (-log_odds).exp())
}

impl Verification {
    /// From 0 to 1: about the chance that the photo shows the scene, if it is the best of `among` that were searched.
    pub fn score(&self, among: usize) -> f32 {
        chance(log_odds(self.evidence, 0.0, among))
    }
}

impl Candidate {
    pub(super) fn new(landmark: &Landmark, view: &View, log_odds: f32, verified: Option<Verification>) -> Self {
        Self {
            landmark: landmark.name.clone(),
            score: chance(log_odds),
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

impl Findings {
    pub fn extend(&mut self, findings: impl IntoIterator<Item = Finding>) {
        self.0.extend(findings);
        self.0.sort_by(|a, b| b.log_odds.total_cmp(&a.log_odds));
        let mut seen = std::collections::HashSet::new();
        self.0.retain(|finding| seen.insert(finding.landmark.id));
    }

    pub fn best_score(&self) -> f32 {
        self.0.first().map_or(0.0, |best| best.candidate.score)
    }

    pub fn into_candidates(self) -> Vec<Candidate> {
        self.0.into_iter().map(|finding| finding.candidate).collect()
    }

    fn is_tied(&self) -> bool {
        let [best, rivals @ ..] = &self.0[..] else { return false };
        let is_beside = |rival: &Finding| {
            best.landmark.place().zip(rival.landmark.place()).is_some_and(|(a, b)| a.distance_m(&b) <= SAME_PLACE_M)
        };
        let margin = STEEPNESS * (TIE / (best.candidate.evidence + EVIDENCE_FLOOR)).ln_1p();
        rivals.iter().any(|rival| best.log_odds - rival.log_odds < margin && !is_beside(rival))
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
