//! The three kinds of feature, each with a descriptor and an affine frame.

use daymark_vision::{
    Curve, Descriptor, Edges, Gray, Homography, Image, Keypoint, Point, Segmentation, ShapeContext, SiftOptions,
    felzenszwalb,
};
use serde::{Deserialize, Serialize};

use crate::model::distance_squared;

/// Edge chains and loops must have more pixels than these.
const SHORTEST_CHAIN: usize = 20;
const SHORTEST_LOOP: usize = 30;

/// The one segmentation that there is time for in a frame: σ, k and the least patch.
const SIGMA: f32 = 0.5;
const K: f32 = 250.0;
const LEAST_PATCH: usize = 50;

/// The paper's threshold on the difference of Gaussians.
const LEAST_CONTRAST: f32 = 0.02;
/// A picture keeps one keypoint for this many pixels, at most.
const PIXELS_PER_KEYPOINT: usize = 40;
/// Twice Lowe's limit, and less than his blur. Plain and small signs need the further keypoints, which cost time.
const MOST_ELONGATION: f32 = 20.0;
const KEYPOINT_SIGMA: f32 = 1.25;

/// A kind of feature.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum FeatureKind {
    /// A SIFT keypoint.
    Keypoint,
    /// A Canny edge chain or loop.
    Edge,
    /// A patch of a segmentation.
    Patch,
}

impl FeatureKind {
    /// Every kind.
    pub const ALL: [Self; 3] = [Self::Keypoint, Self::Edge, Self::Patch];

    /// Its name in lower case.
    pub fn name(self) -> &'static str {
        ["keypoint", "edge", "patch"][self as usize]
    }
}

/// A picture's features of one kind.
#[derive(Clone, Default)]
pub(crate) struct Features {
    /// From each feature's own axes, in which it is about the unit disc, to the picture.
    pub placements: Vec<Homography>,
    pub descriptors: Vec<Descriptor>,
    /// Empty for keypoints.
    curves: Vec<Curve>,
}

impl Features {
    /// The centre and radius of the `n`th.
    pub fn disc(&self, n: usize) -> (Point, f32) {
        (centre(&self.placements[n]), scale(&self.placements[n]))
    }

    /// The pixels of the `n`th; none for a keypoint.
    pub fn curve(&self, n: usize) -> &[Point] {
        self.curves.get(n).map_or(&[], |curve| &curve.points)
    }
}

/// Finds the features of one picture.
pub(crate) struct Extractor<'a> {
    image: &'a Image,
    /// Features are kept where this is not zero.
    mask: Option<&'a Gray>,
    gray: Gray,
    edges: Edges,
    context: ShapeContext,
}

impl<'a> Extractor<'a> {
    pub fn new(image: &'a Image, mask: Option<&'a Gray>) -> Self {
        let gray = image.to_gray();
        let edges = Edges::find(&gray);
        Self { image, mask, gray, context: ShapeContext::new(&edges), edges }
    }

    /// The features of each kind, in the order of [`FeatureKind::ALL`], and none of those not `wanted`.
    pub fn all(&self, wanted: &[FeatureKind]) -> [Features; 3] {
        let of = |kind| if wanted.contains(&kind) { self.of(kind) } else { Features::default() };
        let (patches, (keypoints, edges)) =
            rayon::join(|| of(FeatureKind::Patch), || (of(FeatureKind::Keypoint), of(FeatureKind::Edge)));
        [keypoints, edges, patches]
    }

    pub fn of(&self, kind: FeatureKind) -> Features {
        let is_long = |chain: &&Curve| chain.points.len() > if chain.closed { SHORTEST_LOOP } else { SHORTEST_CHAIN };
        match kind {
            FeatureKind::Keypoint => self.keypoints(),
            FeatureKind::Edge => self.shapes(self.edges.chains.iter().filter(is_long).cloned()),
            FeatureKind::Patch => self.patches(&felzenszwalb(self.image, SIGMA, K, LEAST_PATCH)),
        }
    }

    /// The patches of `segmentation` that the picture's border does not cut.
    pub fn patches(&self, segmentation: &Segmentation) -> Features {
        let [right, bottom] = [self.image.width(), self.image.height()].map(|side| side as f32 - 1.0);
        let on_border = |&&[x, y]: &&Point| x == 0.0 || y == 0.0 || x == right || y == bottom;
        let is_whole = |patch: &Curve| 10 * patch.points.iter().filter(on_border).count() < patch.points.len();
        self.shapes(segmentation.boundaries().into_iter().filter(is_whole))
    }

    fn keypoints(&self) -> Features {
        let options = SiftOptions {
            max_keypoints: self.gray.values().len() / PIXELS_PER_KEYPOINT,
            contrast_threshold: LEAST_CONTRAST,
            edge_threshold: MOST_ELONGATION,
            sigma: KEYPOINT_SIGMA,
            root: true,
            ..SiftOptions::default()
        };
        let found = options.extract(&self.gray, self.mask);
        let unit = Keypoint { size: 0.5, ..Keypoint::default() };
        let placements = found.keypoints.iter().map(|keypoint| unit.similarity_to(keypoint)).collect();
        Features { placements, descriptors: found.descriptors, curves: Vec::new() }
    }

    fn shapes(&self, curves: impl Iterator<Item = Curve>) -> Features {
        let is_kept = |&&[x, y]: &&Point| self.mask.is_none_or(|mask| mask[(x as usize, y as usize)] != 0);
        let mostly_kept = |curve: &Curve| 2 * curve.points.iter().filter(is_kept).count() > curve.points.len();
        let curves: Vec<_> = curves.filter(mostly_kept).collect();
        let shapes = curves.iter().map(|curve| self.context.describe(curve));
        let (placements, descriptors) = shapes.map(|shape| (shape.image_from_shape, shape.descriptor)).unzip();
        Features { placements, descriptors, curves }
    }
}

/// Where a placement puts a feature's centre.
pub(crate) fn centre(placement: &Homography) -> Point {
    [placement.0[0][2] as f32, placement.0[1][2] as f32]
}

/// How much an affine transform enlarges, on average over the directions.
pub(crate) fn scale(Homography([[a, b, _], [c, d, _], _]): &Homography) -> f32 {
    (a * d - b * c).abs().sqrt() as f32
}

pub(crate) fn distance(a: Point, b: Point) -> f32 {
    distance_squared(a, b).sqrt()
}

/// One minus the cosine between two descriptors, from their squared distance. For shape contexts, which hold square
/// roots, that is the Hellinger form of the χ² cost.
pub(crate) fn mismatch(squared_distance: u32) -> f32 {
    squared_distance as f32 / (2.0 * daymark_vision::ROOT_SIFT_LENGTH.powi(2))
}
