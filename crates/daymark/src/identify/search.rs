//! The searches made for one photo, and what they have found so far.

use super::Identifier;
use super::cue::Cue;
use super::decide::{Bar, Finding, Findings, strength};
use super::index::{Ballot, Electorate, Tally};
use super::lean::lean;
use super::query::Query;
use super::reply::{Advice, Candidate, Identification, Search};
use super::scene::Describer;
use super::sense::Sense;
use crate::{Landmark, Result, View};

/// Views verified at a time, in the order of their votes.
const BATCH: usize = 8;

/// The most views verified of a whole catalog. More find a few more faint matches, and slow every unknown photo.
const LONG_SHORTLIST: usize = 40;

/// The most of a neighbourhood, where votes have fewer rivals.
const SHORTLIST: usize = 20;

/// A neighbourhood of more views than this is searched as a whole catalog is.
const CROWDED: usize = 400;

/// The most in a widened or a turned search, whose evidence must be strong and so tops the votes.
const SHORT_SHORTLIST: usize = 4;

/// The doubt of a view with no votes, against the one with the most. It mostly orders views whose evidence is chance.
pub(super) const VOTE_DOUBT: f32 = 0.3;

/// Once a landmark has this score, views with fewer votes are not verified.
const DECISIVE: f32 = 0.98;

/// Upright features survive a smaller lean than this, in degrees.
const LEAST_LEAN: f32 = 6.0;

/// The strongest features, which vote on whether the photo is turned.
const TURN_VOTERS: usize = 150;

/// The strongest features, which are described again once it seems so.
const TURNED_FEATURES: usize = 1000;

/// A turn is tried when its best view has this many times the votes of the third turn's best.
const TURN_LEAD: f32 = 1.3;

/// The doubt of anything found in a turned photo, since few are.
const TURNED_DOUBT: f32 = 0.2;

pub(super) struct Inquiry<'a> {
    pub identifier: &'a Identifier,
    min_score: f32,
    pub findings: Findings,
    widest: Search,
    pub bar: Bar,
}

/// A view to verify.
struct Suspect<'a> {
    landmark: &'a Landmark,
    view: &'a View,
    doubt: f32,
    distance_m: Option<f64>,
}

impl<'a> Inquiry<'a> {
    pub fn new(identifier: &'a Identifier, query: &Query, min_score: f32) -> Self {
        Self {
            identifier,
            min_score,
            findings: Findings::default(),
            widest: Search::Everywhere,
            bar: Bar { doubt: query.doubt, ..Bar::default() },
        }
    }

    /// Whether no landmark has scored enough yet.
    pub fn is_open(&self) -> bool {
        self.findings.best_score() < self.min_score
    }

    /// Lets the query vote among the views of `cue`, verifies the best, and returns those views.
    pub fn search(&mut self, query: &Query, cue: Cue) -> Result<Electorate> {
        let electorate = self.identifier.index.electorate(&cue)?;
        let views = electorate.views().count();
        (self.widest, self.bar.views) = (cue.search(), self.bar.views + views);
        if views > 0 {
            let count = match cue.search() {
                Search::Nearby if views <= CROWDED => SHORTLIST,
                Search::Nearby | Search::Everywhere => LONG_SHORTLIST,
                Search::Widened => SHORT_SHORTLIST,
            };
            let shortlist = electorate.vote(query.ballot(), count);
            self.verify_shortlist(query, cue, &shortlist)?;
        }
        Ok(electorate)
    }

    /// Tries the photo again, set upright by its edges and by the quarter turn that `electorate` votes for.
    pub fn search_turned(&mut self, describer: &Describer, cue: Cue, electorate: &Electorate) -> Result<()> {
        let best_votes = |degrees: f32| {
            let best =
                electorate.vote(&Ballot::new(Sense::Sift, &describer.turned(degrees, TURN_VOTERS), TURN_VOTERS), 1);
            (best.first().map_or(0.0, |best| best.votes), degrees)
        };
        let lean = Some(lean(&describer.picture)).filter(|lean| lean.abs() >= LEAST_LEAN);
        let mut turns = [0.0, 90.0, 180.0, 270.0].map(|quarter| best_votes(quarter + lean.unwrap_or(0.0)));
        turns.sort_by(|a, b| b.0.total_cmp(&a.0));
        let stands_out = turns[0].0 > TURN_LEAD * turns[2].0;
        let Some(turn) = (if stands_out { Some(turns[0].1) } else { lean }).filter(|&turn| turn != 0.0) else {
            return Ok(());
        };
        let query = Query::of(describer.turned(turn, TURNED_FEATURES));
        let mut shortlist = electorate.vote(query.ballot(), SHORT_SHORTLIST);
        shortlist.iter_mut().for_each(|tally| tally.doubt += TURNED_DOUBT);
        self.verify_shortlist(&query, cue, &shortlist)
    }

    /// Where the best landmark has few rivals to show what chance gives, lets the photo's mirror image stand for one.
    pub fn challenge(&mut self, describer: &Describer) -> Result<()> {
        let Some(best) = self.findings.unchallenged() else { return Ok(()) };
        let mirrored = Query::of(describer.mirrored());
        let evidence: f32 = self
            .identifier
            .scenes(Sense::Sift, &[best.view()])?
            .iter()
            .filter_map(|scene| mirrored.verify(scene))
            .map(|it| it.evidence)
            .sum();
        self.bar.mirrored = evidence;
        self.findings.score(self.bar);
        Ok(())
    }

    /// Verifies every view of `landmarks`.
    pub fn compare(&mut self, query: &Query, landmarks: &[&Landmark]) -> Result<()> {
        let views = landmarks.iter().flat_map(|&landmark| landmark.views.iter().map(move |view| (landmark, view)));
        let suspects: Vec<_> =
            views.map(|(landmark, view)| Suspect { landmark, view, doubt: 0.0, distance_m: None }).collect();
        self.verify(query, Search::Everywhere, &suspects)?;
        self.bar.views = suspects.len();
        self.findings.score(self.bar);
        Ok(())
    }

    pub fn verify_shortlist(&mut self, query: &Query, cue: Cue, shortlist: &[Tally]) -> Result<()> {
        for batch in shortlist.chunks(BATCH) {
            let ids: Vec<_> = batch.iter().map(|tally| tally.entry.landmark).collect();
            let landmarks = self.identifier.catalog.landmarks_by_id(&ids)?;
            let suspect = |&Tally { entry, doubt, votes, .. }: &Tally| {
                let doubt = doubt + VOTE_DOUBT * (1.0 - votes / shortlist[0].votes.max(f32::MIN_POSITIVE));
                let landmark = landmarks.iter().find(|landmark| landmark.id == entry.landmark)?;
                let view = landmark.views.iter().find(|view| view.id == entry.view)?;
                Some(Suspect {
                    landmark,
                    view,
                    doubt,
                    distance_m: cue.fix.and_then(|fix| entry.site.distance_m(fix.position)),
                })
            };
            self.verify(query, cue.search(), &batch.iter().filter_map(suspect).collect::<Vec<_>>())?;
            self.bar.typical = self.findings.typical_evidence();
            self.findings.score(self.bar);
            if self.findings.best_score() >= DECISIVE.max(self.min_score) {
                break;
            }
        }
        Ok(())
    }

    fn verify(&mut self, query: &Query, search: Search, suspects: &[Suspect]) -> Result<()> {
        let scenes =
            self.identifier.scenes(Sense::Sift, &suspects.iter().map(|suspect| suspect.view).collect::<Vec<_>>())?;
        let rivals: Vec<_> =
            suspects.iter().zip(&scenes).map(|(suspect, scene)| (suspect.landmark.id, &**scene)).collect();
        let findings = suspects.iter().zip(query.verify_rivals(&rivals)).map(|(suspect, verified)| {
            let strength = strength(verified.as_ref().map_or(0.0, |it| it.evidence), suspect.doubt);
            let candidate = Candidate::new(suspect.landmark, suspect.view, verified);
            let candidate = Candidate { distance_m: suspect.distance_m, ..candidate };
            Finding { landmark: suspect.landmark.clone(), search, strength, candidate }
        });
        self.findings.extend(findings);
        Ok(())
    }

    pub fn decide(self, flaws: impl FnOnce() -> Vec<Advice>) -> Identification {
        self.findings.decide(self.min_score, self.widest, flaws)
    }

    pub fn into_candidates(self) -> Vec<Candidate> {
        self.findings.into_candidates()
    }
}
