//! The figures of `find`.

use std::collections::BTreeMap;
use std::time::Duration;

use serde_json::Value;

use super::Effort;
use super::trial::Trial;
use crate::evaluate::{figure, figure_by_name, mean, share};

pub(super) fn figures(trials: &[Trial], effort: &Effort) -> Vec<(&'static str, Value)> {
    let total = |count: fn(&Trial) -> usize| trials.iter().map(count).sum::<usize>();
    let (hits, by_landmark) = (total(|trial| trial.hits.len()), f1_by_landmark(trials));
    let (threshold, best_f1) = best_threshold(trials);
    let each = |(time, count): (Duration, usize)| figure(1000.0 * time.as_secs_f64() / count.max(1) as f64);
    vec![
        ("f1", figure(mean(by_landmark.iter().map(|(_, f1)| *f1)))),
        ("precision", figure(share(hits, hits + total(|trial| trial.false_alarms.len())))),
        ("recall", figure(share(hits, total(|trial| trial.instances)))),
        ("f1_at_best_threshold", figure(best_f1)),
        ("best_threshold", figure(threshold.into())),
        ("median_overlap", figure(median_overlap(trials))),
        ("ms_per_frame", each(effort.searching)),
        ("learn_ms_per_landmark", each(effort.learning)),
        ("f1_by_landmark", figure_by_name(&by_landmark)),
    ]
}

/// The trials that have something to find, and so an F1.
fn scorable(trials: &[Trial]) -> impl Iterator<Item = &Trial> {
    trials.iter().filter(|trial| trial.answers.answerable > 0)
}

/// Each landmark's mean over its rounds.
pub(super) fn f1_by_landmark(trials: &[Trial]) -> Vec<(String, f64)> {
    let mut rounds = BTreeMap::<_, Vec<_>>::new();
    for Trial { landmark, answers, .. } in scorable(trials) {
        rounds.entry(landmark).or_default().push(answers.f1(&answers.tallies().pop().unwrap_or_default()));
    }
    rounds.into_iter().map(|(landmark, f1s)| (landmark.clone(), mean(f1s))).collect()
}

/// The one threshold that gives the trials the highest mean F1, and that mean.
fn best_threshold(trials: &[Trial]) -> (f32, f64) {
    let mut changes = Vec::new();
    for Trial { answers, .. } in scorable(trials) {
        let mut f1 = 0.0;
        for tally in answers.tallies() {
            changes.push((tally.threshold, answers.f1(&tally) - f1));
            f1 = answers.f1(&tally);
        }
    }
    changes.sort_by(|a, b| b.0.total_cmp(&a.0));
    let (mut sum, mut best) = (0.0, (1.0, 0.0));
    for equals in changes.chunk_by(|a, b| a.0 == b.0) {
        sum += equals.iter().map(|(_, change)| change).sum::<f64>();
        if sum > best.1 {
            best = (equals[0].0, sum);
        }
    }
    (best.0, best.1 / scorable(trials).count().max(1) as f64)
}

fn median_overlap(trials: &[Trial]) -> f64 {
    let mut overlaps: Vec<_> = trials.iter().flat_map(|trial| &trial.hits).map(|hit| f64::from(hit.2)).collect();
    overlaps.sort_by(f64::total_cmp);
    let middle = overlaps.len().saturating_sub(1) / 2..=overlaps.len() / 2;
    mean(overlaps.get(middle).unwrap_or_default().iter().copied())
}
