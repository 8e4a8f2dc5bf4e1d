//! The two kinds of features. Each has its own scenes and its own index, and the same code serves both.

use daymark_vision::Quantiser;

use super::neural::{self, Thumbnail};
use super::scene::Scene;
use super::vocabulary::Vocabulary;
use crate::{Catalog, Error, Part, Photo, Result, View};

/// A view's SIFT scene. Raise a part's version whenever its scenes or its vocabulary change; its index follows it.
pub(crate) const PART: Part = Part { name: "scene", version: 1 };

/// A view's neural scene.
const NEURAL_PART: Part = Part { name: "neural", version: 1 };

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Sense {
    /// Upright RootSIFT keypoints.
    Sift,
    /// DINOv2's patches, in a catalog that has them turned on.
    Neural,
}

impl Sense {
    pub fn part(self) -> Part {
        if self == Self::Sift { PART } else { NEURAL_PART }
    }

    pub fn quantiser(self) -> &'static Quantiser {
        if self == Self::Sift { &Vocabulary::embedded().quantiser } else { neural::quantiser() }
    }

    /// The scenes of `views`, learned first where the catalog has none.
    pub fn scenes(self, catalog: &Catalog, views: &[&View]) -> Result<Vec<Scene>> {
        if views.is_empty() {
            return Ok(Vec::new());
        }
        let learn = |photo: &Photo, view: &View| match (self, photo.decode_gray()?) {
            (Self::Sift, picture) => Ok(Scene::new(&picture, &view.region).to_bytes()),
            (Self::Neural, picture) => {
                let network = catalog.neural()?.unwrap_or_default().network()?;
                Ok(Thumbnail::new(&picture, &view.region).scene(network).to_bytes())
            }
        };
        let damaged = || Error::Catalog { catalog: catalog.name().into(), cause: "a cached scene is damaged".into() };
        catalog
            .parts(self.part(), views, learn)?
            .iter()
            .map(|bytes| Scene::from_bytes(bytes).ok_or_else(damaged))
            .collect()
    }
}
