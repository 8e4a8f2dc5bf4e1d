//! The words that a photo's features are looked up under.

use daymark_vision::Word;

use crate::identify::scene::{Scene, Spot};
use crate::identify::sense::Sense;

/// The words that each feature is looked up under. More find more true matches, and cost time in a large catalog.
const PROBES: usize = 8;

/// The postings that a search reads, for each feature. It bounds the time of a search in a large catalog.
const POSTINGS_A_FEATURE: f32 = 4000.0;

/// A photo's features, ready to be looked up.
pub(in crate::identify) struct Ballot {
    pub(super) spots: Vec<Spot>,
    probes: Vec<Word>,
    /// For each feature, less than 1 if the photo repeats it, as it does windows.
    pub(super) shares: Vec<f32>,
}

impl Ballot {
    /// The ballot of the strongest `features` of `scene`.
    pub fn new(sense: Sense, scene: &Scene, features: usize) -> Self {
        let features = features.min(scene.features());
        let probes = sense.quantiser().words(&scene.codes[..features], PROBES);
        let mut uses = vec![0_u8; 1 << u16::BITS];
        for probe in &probes {
            uses[usize::from(probe.number)] = uses[usize::from(probe.number)].saturating_add(1);
        }
        let share = |probes: &[Word]| 1.0 / f32::from(uses[usize::from(probes[0].number)]).sqrt();
        Self { shares: probes.chunks(PROBES).map(share).collect(), probes, spots: scene.spots[..features].to_vec() }
    }

    /// The probes that are worth their cost, in order, and the feature of each. `postings` tells a word's length.
    ///
    /// Common words go first: they cost the most and tell the least.
    pub(super) fn affordable(&self, postings: impl Fn(u16) -> f32) -> (Vec<Word>, Vec<u16>) {
        let lengths: Vec<f32> = self.probes.iter().map(|probe| postings(probe.number)).collect();
        let mut chosen: Vec<usize> = (0..lengths.len()).collect();
        let mut budget = POSTINGS_A_FEATURE * self.spots.len() as f32;
        if lengths.iter().sum::<f32>() > budget {
            // A feature's later words are less likely to hold its match.
            chosen.sort_by_cached_key(|&probe| (lengths[probe] * (2 + probe % PROBES) as f32).to_bits());
            chosen.retain(|&probe| {
                budget -= lengths[probe];
                budget >= 0.0
            });
            chosen.sort_unstable();
        }
        chosen.into_iter().map(|probe| (self.probes[probe], (probe / PROBES) as u16)).unzip()
    }
}
