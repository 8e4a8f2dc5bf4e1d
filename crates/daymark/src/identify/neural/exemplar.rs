//! One photo that others are compared with by both kinds of features, with no catalog.

use daymark_vision::Dinov2;

use super::{Thumbnail, Weights, support, verify};
use crate::identify::decide::{Bar, scaled};
use crate::identify::{Query, Scene};
use crate::{Gray, Polygon, Region, Result};

/// Each photo is scored as if it were the best of this many, since about as many are compared with one exemplar.
const AMONG: usize = 200;

pub(crate) struct Exemplar {
    network: &'static Dinov2,
    keypoints: Scene,
    patches: Scene,
}

impl Exemplar {
    pub fn new(picture: &Gray, region: &Region, weights: &Weights) -> Result<Self> {
        let network = weights.network()?;
        let patches = Thumbnail::new(picture, region).scene(network);
        Ok(Self { network, keypoints: Scene::new(picture, region), patches })
    }

    /// The score that `identify` would give it in `picture`, and its outline there, unless no pose fits.
    pub fn look_for(&self, picture: &Gray) -> Option<(f32, Polygon)> {
        let query = Query::new(picture);
        let by_keypoints = query.verify(&self.keypoints)?;
        let by_patches = verify(&self.patches, &query.thumbnail?.scene(self.network))?;
        let evidence = scaled(by_keypoints.evidence, support(by_patches.evidence, 0.0));
        Some((Bar { views: AMONG, doubt: query.doubt, ..Bar::default() }.score(evidence), by_patches.outline))
    }
}
