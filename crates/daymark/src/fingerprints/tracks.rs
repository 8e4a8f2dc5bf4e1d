//! Following each feature of the model view through the synthesised views.

use daymark_vision::{Descriptor, DescriptorSet, Homography, Point};

use super::features::{FeatureKind, Features, centre, distance, mismatch, scale};
use super::views::VIEWS;

/// A feature is where the warp puts it when it is off by less than this share of its size, or this many pixels,
const SHIFT: f32 = 0.3;
const SHIFT_PIXELS: f32 = 1.5;
/// and its size is right within this factor.
const STRETCH: f64 = 1.45;
/// A descriptor is near when its mismatch with that of some other view is under this.
const NEAR: f32 = 0.15;

/// The features of one synthesised view.
pub(crate) struct Observed {
    pub features: [Features; 3],
    pub view_from_model: Homography,
}

/// One feature of the model view, and how it looks in the views that have it.
#[derive(Clone)]
pub(crate) struct Track {
    pub kind: FeatureKind,
    /// From the feature's own axes to the model view.
    pub placement: Homography,
    /// The feature's shape in the model view; empty for a keypoint.
    pub curve: Vec<Point>,
    /// The first is the model view's own.
    pub looks: Vec<Look>,
}

#[derive(Clone)]
pub(crate) struct Look {
    pub view: usize,
    pub descriptor: Descriptor,
    pub feature_from_model: Homography,
    /// Its mismatch with the nearest look from another view.
    pub novelty: f32,
}

impl Track {
    /// Follows each of `features`, from the model view, through `views`, which are numbered from 1.
    pub fn follow_all(kind: FeatureKind, features: &Features, views: &[Observed]) -> Vec<Self> {
        let follow = |n: usize| {
            let (placement, descriptor) = (features.placements[n], features.descriptors[n]);
            let own = Look { view: 0, descriptor, feature_from_model: placement.inverse()?, novelty: 0.0 };
            let others =
                views.iter().zip(1..).filter_map(|(view, number)| look_in(view, number, kind, &placement, &own));
            let looks = keep_near(std::iter::once(own.clone()).chain(others).collect());
            Some(Self { kind, placement, curve: features.curve(n).to_vec(), looks })
        };
        (0..features.placements.len()).filter_map(follow).collect()
    }

    /// A bit for each view that has it.
    pub fn presence(&self) -> u128 {
        const _: () = assert!(VIEWS <= 128);
        self.looks.iter().map(|look| 1 << look.view).sum()
    }

    /// Γ, the share of the views that lack it (equation 1).
    pub fn missing_score(&self) -> f32 {
        1.0 - self.looks.len() as f32 / VIEWS as f32
    }
}

/// Of the features that lie where the warp puts `placement`, the one that looks most like `own`.
fn look_in(view: &Observed, number: usize, kind: FeatureKind, placement: &Homography, own: &Look) -> Option<Look> {
    let (expected, features) = (view.view_from_model * *placement, &view.features[kind as usize]);
    let reach = (SHIFT * scale(&expected)).max(SHIFT_PIXELS);
    let look = |n: usize| {
        let feature_from_view = features.placements[n].inverse()?;
        let error = feature_from_view * expected;
        let [most, least] = error.stretches([0.0; 2]);
        let is_in_place = match kind {
            // A keypoint is round in every view, but has a direction.
            FeatureKind::Keypoint => {
                let [[a, b, _], [c, d, _], _] = error.0;
                (most * least).ln().abs() < 2.0 * STRETCH.ln() && (c - b).abs() < 0.6 * (a + d)
            }
            _ => most < STRETCH && least > 1.0 / STRETCH,
        };
        let feature_from_model = feature_from_view * view.view_from_model;
        is_in_place.then_some(Look {
            view: number,
            descriptor: features.descriptors[n],
            feature_from_model,
            novelty: 0.0,
        })
    };
    let is_near = |&n: &usize| distance(centre(&features.placements[n]), centre(&expected)) < reach;
    let difference = |look: &Look| squared_distance(&look.descriptor, &own.descriptor);
    (0..features.placements.len()).filter(is_near).filter_map(look).min_by_key(difference)
}

pub(super) fn squared_distance(a: &Descriptor, b: &Descriptor) -> u32 {
    a.iter().zip(b).map(|(&a, &b)| u32::from(a.abs_diff(b)).pow(2)).sum()
}

/// Drops the looks that are like no other, which are chance features in the right place.
fn keep_near(mut looks: Vec<Look>) -> Vec<Look> {
    let descriptors: Vec<_> = looks.iter().map(|look| look.descriptor).collect();
    for (look, found) in looks.iter_mut().zip(DescriptorSet::new(&descriptors).nearest(&descriptors)) {
        look.novelty = mismatch(found.second_distance);
    }
    looks.retain(|look| look.view == 0 || look.novelty < NEAR);
    looks
}
