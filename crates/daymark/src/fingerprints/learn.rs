//! From one view of a landmark to its fingerprints (section 4).

use daymark_vision::{Descriptor, Homography, Image, Pyramid, inverted_descriptor};
use rayon::prelude::*;

use super::features::{Extractor, FeatureKind, centre, scale};
use super::selection::{Phrase, select};
use super::soup::segment_every_way;
use super::tracks::{Look, Observed, Track, squared_distance};
use super::views::{VIEWS, View};
use super::{Feature, FingerprintOptions, Fingerprints};
use crate::Region;
use crate::method::Placement;
use crate::model::Cutout;

/// The most looks kept of a feature. Matching costs the same for any number up to 32.
const EXEMPLARS: usize = 32;
/// A kind's threshold covers this share of the mismatches between views of one feature.
const COVERED: f32 = 0.9;
/// Real photos differ more than synthesised views do, so each kind's threshold is this much wider.
const SLACK: [f32; 3] = [3.0, 5.0, 5.0];
/// The least threshold, for drawings so clean that their views hardly differ.
const LEAST_THRESHOLD: f32 = 0.1;

impl Fingerprints {
    /// Learns `region` of `photo`. Patches come from this `segmentation`, or else from the one best recovered.
    pub(crate) fn learn(
        photo: &Image,
        region: &Region,
        options: &FingerprintOptions,
        segmentation: Option<usize>,
    ) -> Self {
        let cutout = Cutout::new(photo, region);
        let pixels = Pyramid::new(&cutout.image);
        let model = View::synthesise(&cutout, &pixels, 0);
        let views = observe_views(&cutout, &pixels, &model, &options.kinds);
        let (tracks, segmentation, recovered) = follow_features(&model, &views, &options.kinds, segmentation);
        let thresholds = FeatureKind::ALL.map(|kind| threshold(kind, &tracks));
        let mut phrases = select(&tracks, thresholds, options);
        let features = keep_used(&tracks, &mut phrases);
        let (placement, model_from_unit) = (Placement::of(&cutout), model.image_from_unit);
        Self { placement, model_from_unit, features, phrases, thresholds, segmentation, recovered }
    }
}

fn observe_views(cutout: &Cutout, pixels: &Pyramid, model: &View, kinds: &[FeatureKind]) -> Vec<Observed> {
    let unit_from_model = model.image_from_unit.inverse().unwrap_or(Homography::IDENTITY);
    let observe = |n: usize| {
        let view = View::synthesise(cutout, pixels, n);
        let features = Extractor::new(&view.image, None).all(kinds);
        Observed { features, view_from_model: view.image_from_unit * unit_from_model }
    };
    (1..VIEWS).into_par_iter().with_max_len(1).map(observe).collect()
}

/// Every feature's track, the number of the segmentation that gave the patches, and how well each was recovered.
fn follow_features(
    model: &View,
    views: &[Observed],
    kinds: &[FeatureKind],
    segmentation: Option<usize>,
) -> (Vec<Track>, usize, Vec<f32>) {
    let mask = model.mask();
    let extractor = Extractor::new(&model.image, Some(&mask));
    let unsegmented = kinds.iter().filter(|&&kind| kind != FeatureKind::Patch);
    let mut tracks: Vec<_> =
        unsegmented.flat_map(|&kind| Track::follow_all(kind, &extractor.of(kind), views)).collect();
    if !kinds.contains(&FeatureKind::Patch) {
        return (tracks, 0, Vec::new());
    }
    let follow = |segmentation| Track::follow_all(FeatureKind::Patch, &extractor.patches(&segmentation), views);
    let mut soup: Vec<_> = segment_every_way(&model.image).into_par_iter().map(follow).collect();
    // Squaring prefers a few patches that nearly always return to many that seldom do.
    let recovery = |patches: &Vec<Track>| patches.iter().map(|patch| (1.0 - patch.missing_score()).powi(2)).sum();
    let recovered: Vec<f32> = soup.iter().map(recovery).collect();
    let best = (0..soup.len()).rev().max_by(|&a, &b| recovered[a].total_cmp(&recovered[b])).unwrap_or(0);
    let number = segmentation.unwrap_or(best + 1);
    tracks.append(&mut soup[number - 1]);
    (tracks, number, recovered)
}

/// ψ, from how far each view's look is from the nearest other view's.
fn threshold(kind: FeatureKind, tracks: &[Track]) -> f32 {
    let looks = tracks.iter().filter(|track| track.kind == kind).flat_map(|track| &track.looks[1..]);
    let mut novelties: Vec<_> = looks.map(|look| look.novelty).collect();
    novelties.sort_by(f32::total_cmp);
    let covered = novelties.get((COVERED * novelties.len() as f32) as usize).copied().unwrap_or(0.0);
    (SLACK[kind as usize] * covered).max(LEAST_THRESHOLD)
}

/// The features that `phrases` use. The phrases are renumbered to match.
fn keep_used(tracks: &[Track], phrases: &mut [Phrase]) -> Vec<Feature> {
    let mut used = Vec::new();
    for member in phrases.iter_mut().flat_map(|phrase| &mut phrase.members) {
        if !used.contains(member) {
            used.push(*member);
        }
        *member = used.iter().take_while(|&track| track != member).count();
    }
    used.into_iter().map(|track| feature(&tracks[track])).collect()
}

fn feature(track: &Track) -> Feature {
    let mut looks = most_varied(&track.looks);
    if track.kind == FeatureKind::Keypoint {
        // Shape contexts are the same in a negative; keypoints turn half a circle.
        let half_turn = Homography::scaling(-1.0, -1.0);
        looks.extend(looks.clone().into_iter().map(|look| Look {
            descriptor: inverted_descriptor(&look.descriptor),
            feature_from_model: half_turn * look.feature_from_model,
            ..look
        }));
    }
    let affine = |look: &Look| [0, 1].map(|row| look.feature_from_model.0[row].map(|entry| entry as f32));
    Feature {
        kind: track.kind,
        centre: centre(&track.placement),
        size: scale(&track.placement),
        curve: track.curve.clone(),
        descriptors: looks.iter().flat_map(|look| look.descriptor).collect(),
        views: looks.iter().map(|look| (look.view as u8, affine(look))).collect(),
    }
}

/// The model view's look, and then each time the one least like those already kept.
fn most_varied(looks: &[Look]) -> Vec<Look> {
    let (mut kept, mut gaps, mut next) = (Vec::new(), vec![u32::MAX; looks.len()], 0);
    while kept.len() < EXEMPLARS.min(looks.len()) {
        let newest: &Descriptor = &looks[next].descriptor;
        kept.push(looks[next].clone());
        for (gap, look) in gaps.iter_mut().zip(looks) {
            *gap = squared_distance(&look.descriptor, newest).min(*gap);
        }
        next = (0..looks.len()).max_by_key(|&n| gaps[n]).unwrap_or(0);
    }
    kept
}
