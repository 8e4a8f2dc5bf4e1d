//! The features that `identify` knows a photo by.

use std::cell::Cell;

use bytemuck::{Pod, Zeroable, cast_slice, pod_collect_to_vec};
use daymark_vision::{Code, Descriptor, Features, Keypoint, Sift, SiftOptions, mirrored_descriptor};

use super::flaws::faintness;
use super::vocabulary::Vocabulary;
use crate::{Gray, Homography, Point, Polygon, Region};

/// The pixels that a region is resized to. Whatever was worked on, a scene's coordinates are at this size.
pub(super) const AREA: f32 = 640.0 * 480.0;

/// A small region is enlarged by no more than this. Further shows only its compression.
const MAX_ENLARGING: f32 = 2.0;

const SIFT: SiftOptions = SiftOptions {
    // Each is stored in 76 bytes, and the cost of verifying grows with their square.
    max_keypoints: 1500,
    layers: 3,
    contrast_threshold: 0.015,
    // Blobs along edges slide a little between views, but are most of what a facade has by night.
    edge_threshold: 1000.0,
    // Less blur finds more small blobs, which help by night and raise the chance agreement by day.
    sigma: 1.5,
    doubled: false,
    root: true,
    // Photos are nearly always upright, and knowing so halves the false matches. A turned one is described again.
    upright: true,
};

/// Where a feature is in its scene.
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Spot {
    pub point: Point,
    pub size: f32,
}

impl Spot {
    /// The pixels in one step of a packed point.
    const STEP: f32 = 14.0;

    /// The spot in 16 bits, for the index: six for each coordinate, and four for the size in quarters of an octave.
    pub fn pack(&self) -> u16 {
        let [x, y] = self.point.map(|at| (at / Self::STEP) as u16 % 64);
        x << 10 | y << 4 | ((4.0 * (self.size / SIFT.sigma / 2.0).log2()) as u16).min(15)
    }

    pub fn unpack(bits: u16) -> Self {
        let middle = |steps: u16| f32::from(steps) + 0.5;
        let size = 2.0 * SIFT.sigma * (middle(bits % 16) / 4.0).exp2();
        Self { point: [bits >> 10, (bits >> 4) % 64].map(|steps| middle(steps) * Self::STEP), size }
    }
}

/// The features of a region of a photo, strongest first. A [`Query`](super::Query) is verified against it.
#[derive(Clone, Debug, PartialEq)]
pub struct Scene {
    pub(super) spots: Vec<Spot>,
    pub(super) codes: Vec<Code>,
    pub(super) photo_from_scene: Homography,
    /// The region, in the photo.
    pub(super) outline: Polygon,
}

impl Scene {
    /// Describes `region` of `picture`.
    pub fn new(picture: &Gray, region: &Region) -> Self {
        Describer::new(picture, region).upright()
    }

    /// The number of features. Under a few dozen, nothing can be verified.
    pub fn features(&self) -> usize {
        self.spots.len()
    }

    /// Each feature's x, y and radius, along the photo's pixel edges, strongest first.
    pub fn circles(&self) -> Vec<[f32; 3]> {
        let circle = |spot: &Spot| {
            let [x, y] = self.photo_from_scene.apply(spot.point);
            [x + 0.5, y + 0.5, spot.size / 2.0 * self.photo_from_scene.stretches(spot.point)[0] as f32]
        };
        self.spots.iter().map(circle).collect()
    }

    /// The scene as the catalog caches it.
    pub(crate) fn to_bytes(&self) -> Vec<u8> {
        let head = crate::Part::encode(&(self.photo_from_scene, &self.outline, self.spots.len()));
        [&head, cast_slice(&self.spots), self.codes.as_flattened()].concat()
    }

    pub(super) fn from_bytes(bytes: &[u8]) -> Option<Self> {
        let ((photo_from_scene, outline, count), rest) = postcard::take_from_bytes::<(_, _, usize)>(bytes).ok()?;
        let (spots, codes) = rest.split_at_checked(count.checked_mul(size_of::<Spot>())?)?;
        let (spots, codes) = (pod_collect_to_vec(spots), codes.as_chunks().0.to_vec());
        (codes.len() == count).then_some(Self { spots, codes, photo_from_scene, outline })
    }
}

thread_local! {
    static SPARE_SIFT: Cell<Option<Sift>> = const { Cell::new(None) };
}

/// A region's keypoints and scale space, from which it can be described upright or at any turn.
pub(super) struct Describer {
    sift: Sift,
    features: Features,
    /// The working picture, equalised.
    pub picture: Gray,
    /// See [`faintness`].
    pub doubt: f32,
    photo_from_working: Homography,
    /// A scene's pixels in one working pixel.
    scale: f32,
    outline: Polygon,
}

impl Describer {
    pub fn new(photo: &Gray, region: &Region) -> Self {
        let WorkingPicture { picture, mask, photo_from_working } = WorkingPicture::new(photo, region, MAX_ENLARGING);
        let doubt = faintness(&picture);
        let (picture, mut sift) = (picture.equalised(), SPARE_SIFT.take().unwrap_or_else(|| Sift::new(SIFT)));
        let features = sift.extract(&picture, mask.as_ref());
        let scale = (AREA / picture.values().len() as f32).sqrt();
        Self { sift, features, picture, doubt, photo_from_working, scale, outline: outline(photo, region) }
    }

    pub fn descriptors(&self) -> &[Descriptor] {
        &self.features.descriptors
    }

    pub fn upright(&self) -> Scene {
        self.scene(&self.features.keypoints, &self.features.descriptors, 0.0)
    }

    /// The strongest `count` features, as they are when what the photo shows leans `degrees` clockwise.
    pub fn turned(&self, degrees: f32, count: usize) -> Scene {
        let turn = |keypoint: &Keypoint| Keypoint { angle: degrees, ..*keypoint };
        let keypoints: Vec<Keypoint> = self.features.keypoints.iter().take(count).map(turn).collect();
        self.scene(&keypoints, &self.sift.describe(&keypoints), degrees)
    }

    /// The mirror image: a place that is built of the same parts, and is not this one.
    pub fn mirrored(&self) -> Scene {
        let width = self.picture.width() as f32;
        let mirror = |at: &Keypoint| Keypoint { point: [width - 1.0 - at.point[0], at.point[1]], ..*at };
        let keypoints: Vec<Keypoint> = self.features.keypoints.iter().map(mirror).collect();
        self.scene(&keypoints, &self.features.descriptors.iter().map(mirrored_descriptor).collect::<Vec<_>>(), 0.0)
    }

    fn scene(&self, keypoints: &[Keypoint], descriptors: &[Descriptor], degrees: f32) -> Scene {
        let (radians, scale) = (f64::from(degrees.to_radians()), f64::from(self.scale));
        let scene_from_working = Homography::rotation(-radians) * Homography::scaling(scale, scale);
        let working_from_scene = Homography::rotation(radians) * Homography::scaling(1.0 / scale, 1.0 / scale);
        let spot = |at: &Keypoint| Spot { point: scene_from_working.apply(at.point), size: at.size * self.scale };
        Scene {
            spots: keypoints.iter().map(spot).collect(),
            codes: Vocabulary::embedded().encode(descriptors),
            photo_from_scene: self.photo_from_working * working_from_scene,
            outline: self.outline.clone(),
        }
    }
}

impl Drop for Describer {
    fn drop(&mut self) {
        SPARE_SIFT.set(Some(std::mem::take(&mut self.sift)));
    }
}

/// The box around a region, at the size that features are found at.
pub(super) struct WorkingPicture {
    pub picture: Gray,
    /// Zero outside the region, where that is not a box.
    pub mask: Option<Gray>,
    pub photo_from_working: Homography,
}

impl WorkingPicture {
    pub fn new(photo: &Gray, region: &Region, max_enlarging: f32) -> Self {
        let bounds = region.bounds(photo.width(), photo.height());
        let [x, y, width, height] = <[f32; 4]>::from(bounds).map(|value| value as usize);
        if width == 0 || height == 0 {
            return Self { picture: Gray::new(1, 1), mask: None, photo_from_working: Homography::IDENTITY };
        }
        let scale = (AREA / bounds.area()).sqrt().min(max_enlarging);
        let [across, down] = [width, height].map(|side| ((side as f32 * scale).round() as usize).max(1));
        let (picture, photo_from_working) = resized_box(photo, [x, y, width, height], across, down);
        let mask = matches!(region, Region::Polygon(_)).then(|| {
            let outline = outline(photo, region);
            let inside = |x, y| outline.contains(photo_from_working.apply([x as f32, y as f32]));
            Gray::from_fn(across, down, |x, y| if inside(x, y) { u8::MAX } else { 0 })
        });
        Self { picture, mask, photo_from_working }
    }
}

/// A box of `photo` at another size, and the transform from that back to the photo.
pub(super) fn resized_box(
    photo: &Gray,
    [x, y, width, height]: [usize; 4],
    across: usize,
    down: usize,
) -> (Gray, Homography) {
    let is_whole = (width, height) == (photo.width(), photo.height());
    let resized =
        if is_whole { photo.resized(across, down) } else { photo.crop(x, y, width, height).resized(across, down) };
    let box_from_resized = Homography::resizing(width as f64 / across as f64, height as f64 / down as f64);
    (resized, Homography::translation(x as f64, y as f64) * box_from_resized)
}

/// A region's outline, with pixel centres at whole numbers.
pub(super) fn outline(photo: &Gray, region: &Region) -> Polygon {
    region.outline(photo.width(), photo.height()).transformed(&Homography::translation(-0.5, -0.5))
}
