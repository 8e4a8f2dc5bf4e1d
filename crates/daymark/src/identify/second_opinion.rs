//! Asking the network about a photo that SIFT has left open.

use daymark_vision::Dinov2;

use super::cue::Cue;
use super::decide::{FEW_RIVALS, Finding, median};
use super::index::Ballot;
use super::neural::{self, Thumbnail};
use super::query::Query;
use super::scene::Scene;
use super::search::{Inquiry, VOTE_DOUBT};
use super::sense::Sense;
use super::verify::Verification;
use crate::Result;

/// The views that the patches' own votes add to SIFT's shortlist.
const SHORTLIST: usize = 8;

/// The best findings that are weighed again. The others could not catch up.
const WEIGHED: usize = 24;

impl Inquiry<'_> {
    /// Adds the views that the photo's patches vote for, and scales every finding's evidence by their agreement.
    pub fn consult_network(&mut self, network: &Dinov2, query: &Query, thumbnail: &Thumbnail, cue: Cue) -> Result<()> {
        let patches = thumbnail.scene(network);
        let electorate = self.identifier.neural_index.electorate(&cue)?;
        let mut shortlist = electorate.vote(&Ballot::new(Sense::Neural, &patches, usize::MAX), SHORTLIST);
        self.findings.keep(WEIGHED, shortlist.iter().map(|tally| tally.entry.landmark));
        shortlist.retain(|tally| !self.findings.has(tally.entry.landmark));
        shortlist.iter_mut().for_each(|tally| (tally.doubt, tally.votes) = (tally.doubt + VOTE_DOUBT / 2.0, 1.0));
        let bar = self.bar;
        self.verify_shortlist(query, cue, &shortlist)?;
        self.bar = bar;

        let verified = self.verify_patches(&patches)?;
        let agreement = |verified: &Option<Verification>| verified.as_ref().map_or(0.0, |it| it.evidence);
        let mut typical = median(verified.iter().skip(1).map(agreement));
        if (1..=FEW_RIVALS).contains(&verified.len()) {
            let mirrored = self.verify_patches(&thumbnail.mirrored().scene(network))?;
            typical = mirrored.iter().map(agreement).fold(typical, f32::max);
        }
        self.weigh(verified, typical);
        Ok(())
    }

    /// Scales every finding's evidence by the agreement of the photo's patches, among landmarks that the caller chose.
    pub fn weigh_by_network(&mut self, network: &Dinov2, thumbnail: &Thumbnail) -> Result<()> {
        let verified = self.verify_patches(&thumbnail.scene(network))?;
        self.weigh(verified, 0.0);
        Ok(())
    }

    fn verify_patches(&self, patches: &Scene) -> Result<Vec<Option<Verification>>> {
        let scenes =
            self.identifier.scenes(Sense::Neural, &self.findings.iter().map(Finding::view).collect::<Vec<_>>())?;
        Ok(scenes.iter().map(|scene| neural::verify(scene, patches)).collect())
    }

    fn weigh(&mut self, verified: Vec<Option<Verification>>, typical: f32) {
        let opinion = |verified: Option<Verification>| {
            (neural::support(verified.as_ref().map_or(0.0, |it| it.evidence), typical), verified)
        };
        self.findings.reconsider(verified.into_iter().map(opinion));
        self.findings.score(self.bar);
    }
}
