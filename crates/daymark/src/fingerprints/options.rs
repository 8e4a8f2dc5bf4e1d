//! The settings that the paper varies.

use std::collections::BTreeMap;

use super::FeatureKind;
use super::soup::SEGMENTERS;
use crate::{Error, Result};

/// How fingerprints are learned and matched. The defaults are the paper's.
#[derive(Clone, Debug, PartialEq)]
pub struct FingerprintOptions {
    /// Whether fingerprints may be pairs of features.
    pub pairs: bool,
    /// Whether they may be triplets.
    pub triplets: bool,
    /// The kinds of feature that they are made of.
    pub kinds: Vec<FeatureKind>,
    /// µ, from 0 to 1: how much a phrase's steadiness counts against its rarity.
    pub mu: f32,
    /// The segmentation, from 1 to 28, that gives a landmark's patches in place of the one best recovered. The one
    /// under no name is for every other landmark.
    pub segmentations: BTreeMap<Option<String>, usize>,
    /// Whether a frame's features are looked for only where it is salient.
    pub saliency: bool,
}

impl Default for FingerprintOptions {
    fn default() -> Self {
        let (kinds, segmentations) = (FeatureKind::ALL.to_vec(), BTreeMap::new());
        Self { pairs: true, triplets: true, kinds, mu: 0.012, segmentations, saliency: true }
    }
}

impl FingerprintOptions {
    pub(super) fn check(&self, landmarks: &[&str]) -> Result<()> {
        let (count, mut names) = (SEGMENTERS.len(), self.segmentations.keys().flatten());
        Err(Error::Invalid(if !(0.0..=1.0).contains(&self.mu) {
            format!("µ is {}, and must be from 0 to 1", self.mu)
        } else if let Some(number) = self.segmentations.values().find(|number| !(1..=count).contains(number)) {
            format!("there is no segmentation {number}: they are numbered from 1 to {count}")
        } else if let Some(name) = names.find(|name| !landmarks.contains(&name.as_str())) {
            format!("a segmentation is given for {name:?}, which is not among the landmarks looked for")
        } else {
            return Ok(());
        }))
    }

    pub(super) fn segmentation_of(&self, landmark: &str) -> Option<usize> {
        self.segmentations.get(&Some(landmark.into())).or(self.segmentations.get(&None)).copied()
    }
}
