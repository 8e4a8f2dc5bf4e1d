//! A photo's features, weighed by how much each can tell, and matched with scenes.

use std::sync::OnceLock;

use daymark_vision::{DescriptorSet, Match};

use super::evidence::occupied_share;
use super::index::Ballot;
use super::neural::Thumbnail;
use super::scene::{Describer, Scene, Spot};
use super::sense::Sense;
use super::verify::{Link, Verification, verify};
use super::vocabulary::Vocabulary;
use crate::{Gray, LandmarkId, Point, Region};

/// Matches kept for each scene, the most distinct. More add chance agreement and little else.
const MAX_LINKS: usize = 400;

/// A match's distinctness is the mean log of how much nearer it is, in squared distance, than the scene's second
/// nearest and than ordinary photos come. Its weight rises with that, from zero here...
const LEAST_DISTINCTNESS: f32 = -0.05;

/// ...to its most here, so that a few perfect matches cannot outweigh many good ones.
const FULL_DISTINCTNESS: f32 = 0.45;

/// The weight of a fully distinct match.
const FULL_WEIGHT: f32 = 1.5;

/// A feature is common when this many landmarks match it closely.
const COMMON_AMONG: usize = 3;

/// A match is close within this share of the squared distance to ordinary photos.
const CLOSE: f32 = 0.5;

/// A match has stayed in place within this many pixels.
const IN_PLACE: f32 = 1.0;

/// Fewer matches than this stay in place by chance, or at the centre of a zoom.
const LEAST_IN_PLACE: usize = 6;

/// Features this near to one that stayed in place are part of the same overlay, such as a timestamp's other digits.
const OVERLAY_MARGIN: f32 = 24.0;

/// Features that are common or stay in place are an overlay if they take up less than this share of the photo.
/// Otherwise the photo is a copy of a view, or the landmarks are copies of each other.
const MAX_OVERLAY: f32 = 0.3;

/// A photo to be recognised.
pub struct Query {
    pub(super) scene: Scene,
    /// For each feature, the squared distance to the second nearest code of ordinary photos.
    rarities: Vec<f32>,
    ballot: OnceLock<Ballot>,
    /// The doubt of anything that is found in it.
    pub(super) doubt: f32,
    /// What the network would be shown, unless the caller has the photo at hand.
    pub(super) thumbnail: Option<Thumbnail>,
}

impl Query {
    /// Describes all of `picture`.
    pub fn new(picture: &Gray) -> Self {
        let thumbnail = Some(Thumbnail::new(picture, &Region::Whole));
        Self { thumbnail, ..Self::upright(&Describer::new(picture, &Region::Whole)) }
    }

    pub(super) fn upright(describer: &Describer) -> Self {
        Self { doubt: describer.doubt, ..Self::of(describer.upright()) }
    }

    pub(super) fn ballot(&self) -> &Ballot {
        self.ballot.get_or_init(|| Ballot::new(Sense::Sift, &self.scene, usize::MAX))
    }

    pub(super) fn of(scene: Scene) -> Self {
        let ordinary = Vocabulary::embedded().ordinary.nearest(&scene.codes);
        Self {
            rarities: ordinary.iter().map(|found| found.second_distance as f32 + 1.0).collect(),
            scene,
            ballot: OnceLock::new(),
            doubt: 0.0,
            thumbnail: None,
        }
    }

    /// How well this photo shows `scene`, unless no pose fits at all.
    pub fn verify(&self, scene: &Scene) -> Option<Verification> {
        self.verify_rivals(&[(0, scene)]).pop()?
    }

    /// Verifies views of several landmarks, leaving out watermarks, timestamps and whatever else they all show.
    pub(super) fn verify_rivals(&self, rivals: &[(LandmarkId, &Scene)]) -> Vec<Option<Verification>> {
        let nearest = |(_, scene): &(_, &Scene)| DescriptorSet::new(&scene.codes).nearest(&self.scene.codes);
        let matches: Vec<Vec<Match>> = rivals.iter().map(nearest).collect();
        let common = self.common_features(rivals, &matches);
        let judge = |(&(_, scene), matches): (&(_, &Scene), &Vec<Match>)| {
            let in_place = self.features_in_place(scene, matches);
            let telling = matches.iter().filter(|found| !common[found.query] && !in_place[found.query]);
            verify(&self.links(scene, telling), scene, &self.scene)
        };
        rivals.iter().zip(&matches).map(judge).collect()
    }

    fn is_close(&self, found: &Match) -> bool {
        (found.distance as f32) < CLOSE * self.rarities[found.query]
    }

    fn common_features(&self, rivals: &[(LandmarkId, &Scene)], matches: &[Vec<Match>]) -> Vec<bool> {
        let mut sightings: Vec<(usize, LandmarkId)> = Vec::new();
        for (&(landmark, _), matches) in rivals.iter().zip(matches) {
            sightings.extend(matches.iter().filter(|found| self.is_close(found)).map(|found| (found.query, landmark)));
        }
        sightings.sort_unstable();
        sightings.dedup();
        let common = sightings.chunk_by(|a, b| a.0 == b.0).filter(|landmarks| landmarks.len() >= COMMON_AMONG);
        let common: Vec<usize> = common.map(|landmarks| landmarks[0].0).collect();
        let mut flags = vec![false; self.scene.features()];
        if self.is_overlay(&common) {
            common.into_iter().for_each(|feature| flags[feature] = true);
        }
        flags
    }

    fn features_in_place(&self, scene: &Scene, matches: &[Match]) -> Vec<bool> {
        let point = |feature: usize| self.scene.spots[feature].point;
        let in_place = |found: &&Match| gap(point(found.query), scene.spots[found.nearest].point) < IN_PLACE;
        let stayed: Vec<usize> = matches.iter().filter(in_place).map(|found| found.query).collect();
        if stayed.len() < LEAST_IN_PLACE || !self.is_overlay(&stayed) {
            return vec![false; matches.len()];
        }
        (0..matches.len())
            .map(|feature| stayed.iter().any(|&other| gap(point(feature), point(other)) < OVERLAY_MARGIN))
            .collect()
    }

    fn is_overlay(&self, features: &[usize]) -> bool {
        occupied_share(&self.scene, features) < MAX_OVERLAY
    }

    /// The most distinct of `matches`, best first, with one at most for each feature of the scene.
    fn links<'a>(&self, scene: &Scene, matches: impl Iterator<Item = &'a Match>) -> Vec<Link> {
        let least_lead = (2.0 * LEAST_DISTINCTNESS).exp();
        let lead = |found: &Match| {
            (found.second_distance as f32 + 1.0) * self.rarities[found.query] / (found.distance as f32 + 1.0).powi(2)
        };
        let mut best = vec![(least_lead, 0); scene.spots.len()];
        for found in matches {
            if lead(found) > best[found.nearest].0 {
                best[found.nearest] = (lead(found), found.query);
            }
        }
        let mut ranked: Vec<_> =
            best.into_iter().zip(&scene.spots).filter(|((lead, _), _)| *lead > least_lead).collect();
        ranked.sort_unstable_by_key(|((lead, feature), _)| (!lead.to_bits(), *feature));
        let link = |((lead, feature), from): ((f32, usize), &Spot)| {
            let to = self.scene.spots[feature];
            let share = (lead.ln() / 2.0 - LEAST_DISTINCTNESS) / (FULL_DISTINCTNESS - LEAST_DISTINCTNESS);
            Link { pair: [from.point, to.point], scale: to.size / from.size, weight: FULL_WEIGHT * share.min(1.0) }
        };
        ranked.into_iter().take(MAX_LINKS).map(link).collect()
    }
}

fn gap([x, y]: Point, [u, v]: Point) -> f32 {
    (x - u).abs().max((y - v).abs())
}
