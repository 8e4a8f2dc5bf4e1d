//! Recognising a few landmarks in one frame, be they signs or whole scenes.

use std::sync::{Arc, Mutex};

use daymark_vision::{Homography, Image, Polygon};

use crate::{Catalog, FindOptions, Finder, Identifier, Landmark, LandmarkId, Query, Region, Result, Subjects, View};

/// The least score of a scene. A guide asks again and again, so it needs more than one photo's answer does.
const LEAST_SCENE_SCORE: f32 = 0.75;

/// A whole photo that agrees this well with a part of the frame is flat: a sign that was cropped, and no scene.
const FLAT_AGREEMENT: f32 = 0.6;

/// A landmark in a frame.
pub(super) struct Glimpse {
    pub landmark: String,
    pub score: f32,
    pub outline: Polygon,
    /// For a scene, how large it is against its photo: 1 where that was taken, less before and more beyond.
    pub nearness: Option<f32>,
}

pub(super) struct Lookout {
    catalog: Catalog,
    identifier: Arc<Identifier>,
    /// The finder of the landmarks that were asked for last, which change only when a stop is reached.
    finder: Mutex<Option<(Vec<LandmarkId>, Arc<Finder>)>>,
}

impl Lookout {
    pub fn new(catalog: Catalog, identifier: Arc<Identifier>) -> Self {
        Self { catalog, identifier, finder: Mutex::new(None) }
    }

    /// The best glimpse of each of `landmarks` that `frame` shows.
    pub fn look(&self, frame: &Image, landmarks: &[&Landmark]) -> Result<Vec<Glimpse>> {
        if landmarks.is_empty() {
            return Ok(Vec::new());
        }
        let finder = self.finder_of(landmarks)?;
        let (signs, scenes) = rayon::join(|| signs(&finder, frame, landmarks), || self.scenes(frame, landmarks));
        let mut glimpses: Vec<Glimpse> = Vec::new();
        for glimpse in signs.into_iter().chain(scenes?) {
            if glimpses.iter().all(|better| better.landmark != glimpse.landmark) {
                glimpses.push(glimpse);
            }
        }
        Ok(glimpses)
    }

    fn scenes(&self, frame: &Image, landmarks: &[&Landmark]) -> Result<Vec<Glimpse>> {
        let scenes: Vec<_> = landmarks.iter().copied().filter(|it| it.views.iter().any(is_whole)).collect();
        if scenes.is_empty() {
            return Ok(Vec::new());
        }
        let candidates = self.identifier.compare(&Query::new(&frame.to_gray()), &scenes)?;
        let glimpses = candidates.into_iter().filter(|it| it.score >= LEAST_SCENE_SCORE).filter_map(|it| {
            let view = view_of(&scenes, &it.landmark, it.view)?;
            let nearness = is_whole(view).then_some(nearness(view, &it.homography?, frame));
            Some(Glimpse { landmark: it.landmark, score: it.score, outline: it.outline?, nearness })
        });
        Ok(glimpses.collect())
    }

    fn finder_of(&self, landmarks: &[&Landmark]) -> Result<Arc<Finder>> {
        let ids: Vec<_> = landmarks.iter().map(|landmark| landmark.id).collect();
        let cached = || self.finder.lock().expect("nothing panics under the lock");
        if let Some((_, finder)) = cached().as_ref().filter(|(known, _)| *known == ids) {
            return Ok(finder.clone());
        }
        let landmarks: Vec<_> = landmarks.iter().copied().cloned().collect();
        let targets = Subjects::from_landmarks(&self.catalog, &landmarks)?.targets()?;
        let finder = Arc::new(Finder::new(targets, FindOptions::default()));
        *cached() = Some((ids, finder.clone()));
        Ok(finder)
    }
}

fn signs(finder: &Finder, frame: &Image, landmarks: &[&Landmark]) -> Vec<Glimpse> {
    let mut detections = finder.find(frame);
    detections.retain(|it| {
        it.evidence.agreement >= FLAT_AGREEMENT || !view_of(landmarks, &it.landmark, it.view).is_some_and(is_whole)
    });
    detections
        .into_iter()
        .map(|it| Glimpse { landmark: it.landmark, score: it.score, outline: it.outline, nearness: None })
        .collect()
}

fn view_of<'a>(landmarks: &[&'a Landmark], name: &str, number: u32) -> Option<&'a View> {
    landmarks.iter().find(|landmark| landmark.name == name)?.view(number).ok()
}

fn is_whole(view: &View) -> bool {
    view.region == Region::Whole
}

/// Cameras' longer sides span about the same angle, so sizes are compared as shares of those.
fn nearness(view: &View, frame_from_photo: &Homography, frame: &Image) -> f32 {
    let [most, least] = frame_from_photo.stretches([view.width as f32 / 2.0, view.height as f32 / 2.0]);
    (most * least).abs().sqrt() as f32 * view.width.max(view.height) as f32 / frame.width().max(frame.height()) as f32
}
