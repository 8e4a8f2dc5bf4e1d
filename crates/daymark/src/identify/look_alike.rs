//! Landmarks that `identify` could take for each other.

use std::collections::HashSet;

use rayon::prelude::*;
use serde::Serialize;

use super::cue::Cue;
use super::index::Ballot;
use super::sense::Sense;
use super::{Identifier, Query};
use crate::{Fix, Landmark, Result};

/// The strongest features, which are enough to vote for a near copy.
const VOTERS: usize = 150;

/// Views of the best votes that are kept. Some are the landmark's own.
const SHORTLIST: usize = 6;

/// The evidence from which two landmarks are said to look alike. Chance gives it only to houses of one pattern.
const ALIKE: f32 = 45.0;

/// Landmarks that are read at a time.
const AT_ONCE: usize = 256;

/// Two landmarks whose photos match.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct LookAlike {
    /// The one that was asked about.
    pub landmark: String,
    /// The one that it looks like.
    pub resembles: String,
}

impl Identifier {
    /// For each of the landmarks `names`, another near it that its latest view matches. Each pair is told once.
    pub fn look_alikes(&self, names: &[&str]) -> Result<Vec<LookAlike>> {
        let mut pairs = Vec::new();
        for names in names.chunks(AT_ONCE) {
            let mut landmarks = self.catalog.landmarks_by_name(names)?;
            landmarks.sort_by_key(|landmark| landmark.id);
            let found: Result<Vec<_>> = landmarks.par_iter().map(|landmark| self.look_alike(landmark)).collect();
            pairs.extend(found?.into_iter().flatten());
        }
        // Of two new landmarks, the later is the one that looks like the other.
        let mut told = HashSet::new();
        pairs.reverse();
        pairs.retain(|pair| {
            !told.contains(&(pair.resembles.clone(), pair.landmark.clone()))
                && told.insert((pair.landmark.clone(), pair.resembles.clone()))
        });
        pairs.reverse();
        Ok(pairs)
    }

    fn look_alike(&self, landmark: &Landmark) -> Result<Option<LookAlike>> {
        let Some(view) = landmark.views.last() else { return Ok(None) };
        let scene = self.scenes(Sense::Sift, &[view])?.remove(0);
        let cue = Cue::new(view.position.or(landmark.place()).map(|position| Fix { position, accuracy_m: None }));
        let ballot = Ballot::new(Sense::Sift, &scene, VOTERS);
        let shortlist = self.index.electorate(&cue)?.vote(&ballot, SHORTLIST);
        let Some(best) = shortlist.iter().find(|tally| tally.entry.landmark != landmark.id) else { return Ok(None) };
        let Some(other) = self.catalog.landmarks_by_id(&[best.entry.landmark])?.pop() else { return Ok(None) };
        let views: Vec<_> = other.views.iter().filter(|view| view.id == best.entry.view).collect();
        let query = Query::of((*scene).clone());
        let matches = |scene: &std::sync::Arc<_>| query.verify(scene).is_some_and(|found| found.evidence >= ALIKE);
        Ok(self
            .scenes(Sense::Sift, &views)?
            .iter()
            .any(matches)
            .then(|| LookAlike { landmark: landmark.name.clone(), resembles: other.name }))
    }
}
