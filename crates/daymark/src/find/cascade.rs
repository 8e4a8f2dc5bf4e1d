//! Turning one landmark's proposals into findings.
//!
//! Proposals are aligned on finer and finer grids, and only the best few of each grid go on to the next.
//! While that finds new instances, it is done again with the proposals that lie elsewhere.

use daymark_vision::{Pyramid, Rect};
use rayon::prelude::*;

use super::bars::Bars;
use super::instances::best_of_each_instance;
use super::matches::Matches;
use super::score::Finding;
use crate::model::{Aligner, Appearance, Look, Model, Proposal, Queue};

/// What happens on each grid.
struct Stage {
    /// Proposals aligned in a round, in a frame of ordinary size. More finds fainter landmarks in busier scenes.
    proposals: usize,
    /// The most looks that each gets.
    looks: usize,
}

const STAGES: [Stage; 3] =
    [Stage { proposals: 24, looks: 3 }, Stage { proposals: 6, looks: 4 }, Stage { proposals: 2, looks: 5 }];

/// Keypoint proposals that join the first stage in a round.
const MATCHED_PROPOSALS: usize = 8;

/// Proposals that one thread aligns at a time. Only large frames have more.
const ALIGNED_TOGETHER: usize = 64;

/// A keypoint proposal this strong is scored as it is too, since alignment fails on what is not flat.
const STRONG_MATCH: f32 = 1.2;

/// The pixels in a frame of ordinary size. Larger frames get more proposals, up to `MOST_EFFORT` times as many.
const ORDINARY_FRAME: f32 = 300_000.0;
const MOST_EFFORT: f32 = 100.0;

/// Findings with these log odds call for another round. The threshold has no say, so that it only filters.
const LIKELY: f32 = 0.0;

/// Rounds at most, each of which may have twice the last one's proposals.
const ROUNDS: usize = 9;

pub(super) struct Cascade<'a> {
    model: &'a Model,
    frame: &'a Pyramid<'a>,
    matches: &'a Matches,
    aligner: Aligner<'a>,
    bars: Bars,
    matched: Queue,
    /// What waits for each stage.
    queues: [Queue; 3],
}

impl<'a> Cascade<'a> {
    pub fn new(model: &'a Model, frame: &'a Pyramid, matches: &'a Matches, scanned: Vec<Proposal>, bars: Bars) -> Self {
        let mut matched = matches.propose(effort(frame));
        matched.retain(|proposal| proposal.strength >= bars.matched);
        let (aligner, queues) =
            (Aligner::new(frame, model.aspect()), [scanned.into(), Queue::default(), Queue::default()]);
        Self { model, frame, matches, aligner, bars, matched: matched.into(), queues }
    }

    /// The best finding of each instance that reaches `least_odds`.
    pub fn run(mut self, least_odds: f32) -> Vec<Finding> {
        let (mut findings, mut effort) = (Vec::new(), effort(self.frame));
        for _ in 0..ROUNDS {
            let looks = self.align(effort);
            let found = best_of_each_instance(
                looks.iter().filter_map(|look| self.score(look, least_odds.min(LIKELY))).collect(),
            );
            let likely: Vec<_> = found.iter().filter(|new| new.odds >= LIKELY).map(|new| new.bounds).collect();
            findings.extend(found.into_iter().filter(|new| new.odds >= least_odds));
            if likely.is_empty() {
                break;
            }
            self.forget_around(&likely);
            effort = effort.max(likely.len() as f32).min(MOST_EFFORT);
        }
        best_of_each_instance(findings).into_iter().map(|finding| self.polish(finding)).collect()
    }

    /// One round: the looks on the finest grid that the waiting proposals lead to.
    fn align(&mut self, effort: f32) -> Vec<Look> {
        let scaled = |count: usize| (count as f32 * effort).round() as usize;
        let matched = self.matched.take(scaled(MATCHED_PROPOSALS));
        let mut looks: Vec<Look> = Vec::new();
        for (number, (stage, appearance)) in STAGES.iter().zip(&self.model.appearances).enumerate() {
            let queue = &mut self.queues[number];
            queue.waiting.extend(looks.iter().map(Look::proposal));
            let mut proposals = queue.take(scaled(stage.proposals));
            proposals.extend(matched.iter().filter(|_| number == 0));
            looks = self.align_each(&proposals, appearance, stage.looks, self.bars.aligned[number]);
        }
        for proposal in matched.iter().take(scaled(STAGES[2].proposals)).filter(|it| it.strength >= STRONG_MATCH) {
            looks.extend(
                [1, STAGES[2].looks].map(|count| self.aligner.align(self.model.finest(), proposal.pose, count)),
            );
        }
        looks
    }

    /// The looks on one grid that reach the strength `bar`.
    fn align_each(&mut self, proposals: &[Proposal], appearance: &Appearance, looks: usize, bar: f32) -> Vec<Look> {
        let align = |aligner: &mut Aligner, proposal: &Proposal| {
            Some(aligner.align_towards(bar, appearance, proposal.pose, looks))
                .filter(|it| it.proposal().strength >= bar)
        };
        if proposals.len() <= ALIGNED_TOGETHER {
            return proposals.iter().filter_map(|proposal| align(&mut self.aligner, proposal)).collect();
        }
        let aligner = || Aligner::new(self.frame, self.model.aspect());
        proposals.par_iter().with_min_len(ALIGNED_TOGETHER / 2).map_init(aligner, align).flatten_iter().collect()
    }

    fn score(&self, look: &Look, least_odds: f32) -> Option<Finding> {
        let inliers = self.aligner.is_plausible(&look.pose).then(|| self.matches.count_inliers(&look.pose))?;
        Finding::new(self.model, self.frame, look, inliers, least_odds)
    }

    /// Drops the proposals that could only lead to one of these `instances` again.
    fn forget_around(&mut self, instances: &[Rect]) {
        let is_elsewhere = |proposal: &Proposal| {
            let [x, y] = proposal.pose.apply([0.0; 2]);
            !instances.iter().any(|it| (it.x..it.x + it.width).contains(&x) && (it.y..it.y + it.height).contains(&y))
        };
        self.queues.iter_mut().chain([&mut self.matched]).for_each(|queue| queue.waiting.retain(is_elsewhere));
    }

    /// Takes the pose that many keypoints agree on, which is exact to the pixel where cells are exact to the cell.
    fn polish(&mut self, finding: Finding) -> Finding {
        /// The agreement that may be lost: a pose that loses more fits the keypoints and not the whole.
        const SLACK: f32 = 0.02;
        let look = self.matches.refit(&finding.pose).map(|pose| self.aligner.align(self.model.finest(), pose, 1));
        look.filter(|look| look.agreement > (finding.evidence.agreement - SLACK).max(0.0))
            .map_or(finding, |look| Finding { pose: look.pose, ..finding })
    }
}

fn effort(frame: &Pyramid) -> f32 {
    (frame.image().values().len() as f32 / ORDINARY_FRAME).clamp(1.0, MOST_EFFORT)
}
