//! Which landmark a photo shows and why, after the i-SIFT paper's figures of attention and the posterior.

use daymark_vision::Image;

use crate::report::{Figure, Ink, Page, bars};
use crate::{Attention, Candidate, Fate, Identification, Identifier, IdentifyMethod, IdentifyOptions, Photo, Result};

const SIDE: usize = 400;
const POSTERIOR_SHOWN: usize = 10;

pub(super) fn show(page: &mut Page, identifier: &Identifier, photo: &Photo, image: &Image) -> Result<()> {
    let (gray, picture) = (image.to_gray(), Figure::picture(image, SIDE));
    show_default(page, picture.clone(), &identifier.identify(&gray, photo.fix(), &IdentifyOptions::default())?);
    show_attention(page, &picture, &identifier.attend(&gray, photo.fix(), IdentifyMethod::Isift)?);
    Ok(())
}

fn answer(Identification { status, landmark, advice, .. }: &Identification) -> String {
    let details = landmark.iter().cloned().chain(advice.iter().map(ToString::to_string));
    std::iter::once(status.to_string()).chain(details).collect::<Vec<_>>().join(", ")
}

fn show_default(page: &mut Page, mut figure: Figure, identification: &Identification) {
    identification.outline.as_ref().inspect(|outline| figure.outline(outline, Ink::Green));
    page.sheet([figure.captioned(format!("The default method: {}", answer(identification)))]);
    let row = |Candidate { landmark, view, score, evidence, inliers, .. }: &Candidate| {
        [landmark.clone(), view.to_string(), format!("{score:.2}"), format!("{evidence:.1}"), inliers.to_string()]
    };
    page.table(["Candidate", "View", "Score", "Evidence", "Inliers"], identification.candidates.iter().map(row));
}

fn show_attention(page: &mut Page, picture: &Figure, Attention { keypoints, identification }: &Attention) {
    let (mut informative, mut discarded) = (picture.clone(), picture.clone());
    for (keypoint, fate) in keypoints {
        match fate {
            Fate::Discarded(_) => discarded.circle(keypoint.point, keypoint.size, Ink::Red),
            Fate::Rejected => informative.circle(keypoint.point, keypoint.size, Ink::Yellow),
            Fate::Voted(_) => informative.circle(keypoint.point, keypoint.size, Ink::Green),
        }
    }
    let count = |wanted: fn(&Fate) -> bool| keypoints.iter().filter(|(_, fate)| wanted(fate)).count();
    let (voted, rejected) = (count(|fate| matches!(fate, Fate::Voted(_))), count(|fate| *fate == Fate::Rejected));
    let shown = identification.candidates.iter().take(POSTERIOR_SHOWN);
    let posterior: Vec<_> = shown.map(|candidate| (candidate.landmark.clone(), candidate.score.into())).collect();
    page.sheet([
        informative.captioned(format!(
            "Informative to i-SIFT: {voted} voted, in green, and {rejected} had no stored descriptor near, in yellow"
        )),
        discarded.captioned(format!("Discarded by the decision tree: {}", keypoints.len() - voted - rejected)),
        bars(&format!("The posterior. i-SIFT answers: {}", answer(identification)), &posterior),
    ]);
}
