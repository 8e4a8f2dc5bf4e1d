//! One landmark of one round, judged in every labelled frame.

use std::collections::BTreeMap;
use std::path::PathBuf;

use super::FrameId;
use super::labels::{Label, Truth};
use crate::evaluate::curves::Answers;
use crate::{Detection, Rect};

/// A detection is right when its box has this intersection over union with a true one.
const LEAST_OVERLAP: f32 = 0.25;

#[derive(Default)]
pub(super) struct Trial {
    pub landmark: String,
    /// For each frame, its best detection.
    pub answers: Answers,
    /// The true boxes that are not difficult.
    pub instances: usize,
    /// Each detection that took a true box, with its overlap, in the order of the frames.
    pub hits: Vec<(FrameId, Detection, f32)>,
    pub false_alarms: Vec<(FrameId, Detection)>,
    pub misses: Vec<(FrameId, Rect)>,
}

impl Trial {
    /// Judges what was `found`, except in the landmark's own model `photos`.
    pub fn judge(
        landmark: String,
        photos: &[PathBuf],
        truth: &Truth,
        found: &BTreeMap<FrameId, Vec<Detection>>,
    ) -> Self {
        let mut trial = Self { landmark: landmark.clone(), ..Self::default() };
        for (frame, labels) in truth.iter().filter(|((path, _), _)| !photos.contains(path)) {
            let labels: Vec<_> = labels.iter().filter(|label| label.landmark == landmark).collect();
            trial.add_frame(
                frame,
                &labels,
                found.get(frame).into_iter().flatten().filter(|it| it.landmark == landmark),
            );
        }
        trial
    }

    /// Each detection, best first, takes the free true box that it overlaps most.
    fn add_frame<'a>(&mut self, frame: &FrameId, labels: &[&Label], detections: impl Iterator<Item = &'a Detection>) {
        let mut free: Vec<_> = labels.iter().filter(|label| !label.difficult).map(|label| label.bounds).collect();
        let (instances, mut best) = (free.len(), None);
        for detection in detections {
            let overlap = |bounds: &Rect| detection.bounds.overlap(bounds);
            let nearest = (0..free.len()).max_by(|&a, &b| overlap(&free[a]).total_cmp(&overlap(&free[b])));
            if let Some(taken) = nearest.filter(|&n| overlap(&free[n]) >= LEAST_OVERLAP) {
                self.hits.push((frame.clone(), detection.clone(), overlap(&free.remove(taken))));
                best.get_or_insert((detection.score, true));
            } else if !labels.iter().any(|label| label.difficult && overlap(&label.bounds) >= LEAST_OVERLAP) {
                self.false_alarms.push((frame.clone(), detection.clone()));
                best.get_or_insert((detection.score, false));
            }
        }
        self.instances += instances;
        self.answers.add(instances > 0, best);
        self.misses.extend(free.into_iter().map(|bounds| (frame.clone(), bounds)));
    }
}

#[cfg(test)]
mod tests {
    use super::super::Effort;
    use super::super::figures::figures;
    use super::*;
    use crate::Homography;

    #[test]
    fn a_worked_example_has_its_known_figures() {
        let at = |x: f32| Rect::new(x, 0.0, 10.0, 10.0);
        let label = |x, difficult| Label { landmark: "a".into(), bounds: at(x), difficult };
        let detection = |&(x, score): &(f32, f32)| Detection {
            track: None,
            landmark: "a".into(),
            view: 1,
            score,
            bounds: at(x),
            outline: at(x).outline(),
            homography: Homography::IDENTITY,
            evidence: Default::default(),
        };
        let frames: [(_, _, &[_]); 6] = [
            ("model", vec![label(0.0, false)], &[(0.0, 1.0)]),
            ("found twice", vec![label(0.0, false)], &[(0.0, 0.9), (1.0, 0.8)]),
            ("difficult first", vec![label(0.0, true), label(50.0, false)], &[(0.0, 0.9), (55.0, 0.7)]),
            ("too far off", vec![label(0.0, false)], &[(7.0, 0.55)]),
            ("empty", vec![], &[(0.0, 0.6)]),
            ("missed", vec![label(0.0, false)], &[]),
        ];
        let found =
            frames.iter().map(|(name, _, seen)| ((name.into(), 0), seen.iter().map(detection).collect())).collect();
        let truth = frames.into_iter().map(|(name, labels, _)| ((name.into(), 0), labels)).collect();
        let trial = Trial::judge("a".into(), &["model".into()], &truth, &found);
        let figures: BTreeMap<_, _> = figures(&[trial], &Effort::default()).into_iter().collect();
        let names = ["f1", "precision", "recall", "f1_at_best_threshold", "best_threshold", "median_overlap"];
        assert_eq!(names.map(|name| figures[name].as_f64().unwrap()), [0.5, 0.4, 0.5, 0.667, 0.7, 0.667]);
    }
}
