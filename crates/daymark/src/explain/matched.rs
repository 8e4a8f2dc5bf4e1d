//! Why a photo matched, after the fingerprints paper's figure 2.

use daymark_vision::{Image, Plane};

use super::{mark, mark_all};
use crate::fingerprints::{Acceptance, Cascade, FeatureKind, FingerprintFinder, Fingerprints, Observation, View};
use crate::method::{Named, working_frame};
use crate::report::{Figure, Ink, Page};
use crate::{Detection, FindOptions};

const SIDE: usize = 560;
const STEP_SIDE: usize = 290;
const FEATURES_SHOWN: usize = 800;
const DETECTIONS_SHOWN: usize = 10;

/// The default method's detections and their evidence.
pub(super) fn show_detections(page: &mut Page, image: &Image, detections: &[Detection]) {
    let (mut figure, least) = (Figure::picture(image, SIDE), FindOptions::default().min_score);
    let shown = || detections.iter().take(DETECTIONS_SHOWN);
    shown()
        .for_each(|found| figure.outline(&found.outline, if found.score >= least { Ink::Green } else { Ink::Orange }));
    page.sheet([figure.captioned(format!("The default method: green from a score of {least}, and orange below it."))]);
    if detections.is_empty() {
        page.paragraph("The default method finds nothing like the landmark.");
        return;
    }
    let row = |found: &Detection| {
        let Detection { landmark, score, bounds, evidence, .. } = found;
        let [score, agreement, distinction, interior, colour] =
            [*score, evidence.agreement, evidence.distinction, evidence.interior, evidence.colour]
                .map(|it| format!("{it:.2}"));
        let bounds = <[f32; 4]>::from(*bounds).map(|side| format!("{side:.0}")).join(",");
        [landmark.clone(), bounds, score, agreement, distinction, interior, colour, evidence.inliers.to_string()]
    };
    page.table(
        ["Landmark", "Box", "Score", "Agreement", "Distinction", "Interior", "Colour", "Inliers"],
        shown().map(row),
    );
}

/// The photo's saliency and features, and each view's strongest acceptance.
pub(super) fn show_cascades(page: &mut Page, image: &Image, finder: &FingerprintFinder, models: &[View]) {
    let (observation, picture) = (finder.observe(image), Figure::picture(image, STEP_SIDE));
    let features = FeatureKind::ALL.map(|kind| {
        let (mut figure, features) = (picture.clone(), &observation.features[kind as usize]);
        mark_all(&mut figure, kind, features, FEATURES_SHOWN, &observation.frame_from_working);
        figure.captioned(format!("{} features: {}", kind.name(), features.descriptors.len()))
    });
    page.sheet(saliency(image, &observation).into_iter().chain(features));
    for (view, model) in finder.views.iter().zip(models) {
        match Cascade::new(&view.item, &observation.features).run().first() {
            Some(acceptance) => page.sheet([matches(image, &observation, view, model, acceptance)]),
            None => page.paragraph(format!("No fingerprint of {}, view {} matches.", view.landmark, view.view)),
        };
    }
}

fn saliency(image: &Image, observation: &Observation) -> Option<Figure> {
    let (salient, (working, _)) = (observation.salient.as_ref()?, working_frame(image));
    let dimmed = |x, y| working[(x, y)].map(|level| if salient[(x, y)] == 0 { level / 5 } else { level });
    let kept = 100 * salient.values().iter().filter(|&&mark| mark != 0).count() / salient.values().len();
    let figure = Figure::picture(&Plane::from_fn(working.width(), working.height(), dimmed), STEP_SIDE);
    Some(figure.captioned(format!("salient: {kept}%")))
}

fn matches(
    image: &Image,
    seen: &Observation,
    view: &Named<Fingerprints>,
    model: &View,
    accepted: &Acceptance,
) -> Figure {
    let (mut figure, detection) = (Figure::picture(image, SIDE), seen.detection(view, accepted, image));
    let beside = figure.extend(&model.image, STEP_SIDE);
    let accepting = view.item.phrases[accepted.level - 1].members.len();
    for (n, sighted) in accepted.support.iter().enumerate().rev() {
        let own = &view.item.features[sighted.feature];
        let found = &seen.features[own.kind as usize];
        mark(&mut figure, own.kind, (own.centre, own.size), &own.curve, &beside);
        mark(&mut figure, own.kind, found.disc(sighted.found), found.curve(sighted.found), &seen.frame_from_working);
        if n < accepting {
            figure.line(&[beside.apply(own.centre), seen.frame_from_working.apply(sighted.centre)], Ink::Pink);
        }
    }
    figure.outline(&detection.outline, Ink::Green);
    figure.captioned(format!(
        "{}, view {}: accepted at level {}, whose features the pink lines join, from synthesised view {}. \
         Features that agree: {}. Score {:.2}.",
        view.landmark,
        view.view,
        accepted.level,
        accepted.view,
        accepted.support.len(),
        detection.score
    ))
}
