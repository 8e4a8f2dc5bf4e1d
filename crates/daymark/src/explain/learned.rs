//! What was learned from one view, after the fingerprints paper's figures 3, 5 and 6.

use daymark_vision::{Homography, Image, Polygon, Pyramid, Segmentation};
use rayon::prelude::*;

use super::{mark, mark_all};
use crate::fingerprints::{
    Extractor, FeatureKind, Fingerprints, NO_FINGERPRINTS, Phrase, SEGMENTERS, VIEWS, View, segment_every_way,
};
use crate::method::Named;
use crate::model::Cutout;
use crate::report::{Figure, Ink, Page};

const SIDE: usize = 220;
/// One synthesised view in this many is shown.
const VIEW_STEP: usize = 6;
const FEATURES_SHOWN: usize = 40;

pub(super) fn show(page: &mut Page, cutout: &Cutout, pixels: &Pyramid, learned: &Named<Fingerprints>) {
    let (model, fingerprints) = (View::synthesise(cutout, pixels, 0), &learned.item);
    let title = |what: &str| format!("{}, view {}: {what}", learned.landmark, learned.view);

    page.heading(title("synthesised views")).paragraph(format!(
        "Some of the {VIEWS} views that features must last through, with keypoints in yellow and edges in red. \
         View 0 is the model view."
    ));
    let views =
        (0..VIEWS).into_par_iter().step_by(VIEW_STEP).map(|n| synthesised(&View::synthesise(cutout, pixels, n), n));
    page.sheet(views.collect::<Vec<_>>());

    if !fingerprints.recovered.is_empty() {
        page.heading(title("segmentations")).paragraph(format!(
            "Patches come from the framed one. Learning chooses the one whose patches the views recover best. \
             To use number N, add --segmentation \"{}=N\" to a command with --method fingerprints.",
            learned.landmark
        ));
        page.sheet(segmentations(&model.image, fingerprints));
    }

    page.heading(title("fingerprints"));
    if fingerprints.phrases.is_empty() {
        page.paragraph(format!("It has {NO_FINGERPRINTS}."));
        return;
    }
    let thresholds =
        FeatureKind::ALL.map(|kind| format!("{} {:.2}", kind.name(), fingerprints.thresholds[kind as usize]));
    page.paragraph(format!(
        "The cascade's stages in order, with keypoints in yellow, edges in red and patches in blue. H is the \
         conditional entropy in bits, Γ the sum of missing scores, and Q their blend. Mismatch thresholds: {}.",
        thresholds.join(", ")
    ));
    let picture = Figure::picture(&model.image, SIDE);
    page.sheet(
        fingerprints.phrases.iter().zip(1..).map(|(phrase, level)| stage(picture.clone(), fingerprints, phrase, level)),
    );
}

fn synthesised(view: &View, number: usize) -> Figure {
    let (mut figure, extractor) = (Figure::picture(&view.image, SIDE), Extractor::new(&view.image, None));
    for kind in [FeatureKind::Keypoint, FeatureKind::Edge] {
        mark_all(&mut figure, kind, &extractor.of(kind), FEATURES_SHOWN, &Homography::IDENTITY);
    }
    figure.captioned(format!("view {number}, {}×{}", view.image.width(), view.image.height()))
}

fn segmentations(model: &Image, fingerprints: &Fingerprints) -> Vec<Figure> {
    let picture = Figure::picture(model, SIDE);
    let show = |(n, segmentation): (usize, Segmentation)| {
        let mut figure = picture.clone();
        for (patch, boundary) in segmentation.boundaries().into_iter().enumerate() {
            figure.outline(&Polygon(boundary.points), Ink::nth(patch));
        }
        let figure =
            figure.captioned(format!("{}. {}", n + 1, SEGMENTERS[n])).chosen(n + 1 == fingerprints.segmentation);
        figure.captioned(format!("patches {}, recovered {:.2}", segmentation.count, fingerprints.recovered[n].abs()))
    };
    segment_every_way(model).into_iter().enumerate().map(show).collect()
}

fn stage(mut figure: Figure, fingerprints: &Fingerprints, phrase: &Phrase, level: usize) -> Figure {
    let members: Vec<_> = phrase.members.iter().map(|&member| &fingerprints.features[member]).collect();
    for member in &members {
        mark(&mut figure, member.kind, (member.centre, member.size), &member.curve, &Homography::IDENTITY);
        figure.line(&[members[0].centre, member.centre], Ink::Green);
    }
    let kinds: Vec<_> = members.iter().map(|member| member.kind.name()).collect();
    let figure = figure.captioned(format!("{level}. {}", kinds.join(" + ")));
    figure.captioned(format!("H {:.3}, Γ {:.2}, Q {:.3}", phrase.entropy, phrase.missing, phrase.cost))
}
