//! What scored answers come to, as the threshold falls.

use super::share;
use crate::report::{Figure, Line, curves};

/// One answer to one question.
#[derive(Clone, Copy, Debug)]
pub(super) struct Answer {
    pub score: f32,
    pub right: bool,
    /// Whether the question has a right answer at all.
    pub answerable: bool,
}

/// Some questions, and the answers given to those of them that got one.
#[derive(Default)]
pub(super) struct Answers {
    pub given: Vec<Answer>,
    pub answerable: usize,
    pub unanswerable: usize,
}

/// The answers that score at least `threshold`.
#[derive(Clone, Copy, Default)]
pub(super) struct Tally {
    pub threshold: f32,
    pub kept: usize,
    pub right: usize,
    /// Answers to questions that have none.
    pub unfounded: usize,
}

impl Answers {
    /// Adds a question, and its answer's score and rightness if it got one.
    pub fn add(&mut self, answerable: bool, answer: Option<(f32, bool)>) {
        *if answerable { &mut self.answerable } else { &mut self.unanswerable } += 1;
        self.given.extend(answer.map(|(score, right)| Answer { score, right, answerable }));
    }

    pub fn pooled<'a>(parts: impl IntoIterator<Item = &'a Self>) -> Self {
        parts.into_iter().fold(Self::default(), |mut all, part| {
            all.given.extend(&part.given);
            Self {
                answerable: all.answerable + part.answerable,
                unanswerable: all.unanswerable + part.unanswerable,
                ..all
            }
        })
    }

    /// A tally for each distinct score, highest first.
    pub fn tallies(&self) -> Vec<Tally> {
        let mut sorted = self.given.clone();
        sorted.sort_by(|a, b| b.score.total_cmp(&a.score));
        let add = |tally: &mut Tally, equals: &[Answer]| {
            tally.threshold = equals[0].score;
            tally.kept += equals.len();
            tally.right += equals.iter().filter(|answer| answer.right).count();
            tally.unfounded += equals.iter().filter(|answer| !answer.answerable).count();
            Some(*tally)
        };
        sorted.chunk_by(|a, b| a.score == b.score).scan(Tally::default(), add).collect()
    }

    pub fn f1(&self, tally: &Tally) -> f64 {
        share(2 * tally.right, tally.kept + self.answerable)
    }
}

/// The precision–recall and ROC plots, with a curve for each named set of answers.
pub(super) fn plots(sets: &[(&str, &Answers)]) -> [Figure; 2] {
    let lines = |point: fn(&Answers, &Tally) -> [f64; 2], start: fn([f64; 2]) -> [f64; 2]| {
        let line = |&(name, answers): &(&str, &Answers)| {
            let points: Vec<_> = answers.tallies().iter().map(|tally| point(answers, tally)).collect();
            let points = points.first().copied().map(start).into_iter().chain(points);
            Line { name: name.into(), points: points.map(|point| point.map(|along| along as f32)).collect() }
        };
        sets.iter().map(line).collect::<Vec<_>>()
    };
    let precision =
        lines(|all, tally| [share(tally.right, all.answerable), share(tally.right, tally.kept)], |[_, y]| [0.0, y]);
    let roc = lines(
        |all, tally| [share(tally.unfounded, all.unanswerable), share(tally.right, all.answerable)],
        |_| [0.0; 2],
    );
    [
        curves("Precision and recall", ["recall", "precision"], &precision),
        curves("ROC", ["false positive rate", "true positive rate"], &roc),
    ]
}
