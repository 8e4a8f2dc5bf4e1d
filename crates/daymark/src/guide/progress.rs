//! How far along a route a traveller is, and what each new look changes about that.

use serde::{Deserialize, Serialize};

/// A scene is ahead from this nearness, and passed from that one. Both must hold for two looks.
const SCENE_AHEAD: f32 = 0.75;
const SCENE_PASSED: f32 = 1.4;

/// A sign may be visible from before the stop that precedes it, so it is watched for this many seconds before
/// that stop is given up.
const OUT_OF_TURN_S: f64 = 1.5;

/// A stop is passed when it has not been seen for this many seconds and looks.
const GONE_S: f64 = 1.5;
const GONE_LOOKS: u32 = 3;

/// A landmark that was just passed cannot be the next stop for this many seconds, in case it was only hidden.
const REPEAT_S: f64 = 5.0;

/// The most stops that are ahead at once.
const MOST_AHEAD: usize = 4;

/// All that a guide remembers between looks. It is small, so that a client can carry it from one request to the next.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct GuideState {
    /// The index of the first stop that has not been announced.
    pub next: usize,
    /// Stops that have been announced and not passed.
    ahead: Vec<Watched>,
    /// Stops that the last look saw, and that have not been announced.
    glimpsed: Vec<Watched>,
    /// The last stop that was passed, and when.
    passed: Option<(usize, f64)>,
    /// Whether the traveller's position has come right up to the next stop.
    pub(super) came_near: bool,
}

/// What has happened to a stop.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Passage {
    /// It has come into view.
    Ahead,
    /// It was ahead, and is now behind.
    Passed,
    /// The traveller is beyond it, and it was never seen.
    Missed,
}

/// Where in the picture a stop is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Side {
    /// To the left of the middle.
    Left,
    /// Straight ahead.
    Centre,
    /// To the right of it.
    Right,
}

/// A stop in one look.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Seen {
    pub stop: usize,
    pub side: Side,
    pub nearness: Option<f32>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
struct Watched {
    seen: Seen,
    first_s: f64,
    last_s: f64,
    looks_unseen: u32,
}

/// A stop's index, what has happened to it, and the side that it was last seen on.
pub(super) type Change = (usize, Passage, Option<Side>);

impl GuideState {
    /// Drops what cannot be of a route of this many stops, since the state may have come from anywhere.
    pub(super) fn fit_to(&mut self, stops: usize) {
        self.next = self.next.min(stops);
        self.ahead.retain(|watched| watched.seen.stop < self.next);
        self.ahead.truncate(MOST_AHEAD);
        self.passed.take_if(|(stop, _)| *stop >= stops);
    }

    /// The stops that have been announced and not passed.
    pub fn ahead(&self) -> impl Iterator<Item = usize> + '_ {
        self.ahead.iter().map(|watched| watched.seen.stop)
    }

    /// The stop that was passed too lately for its landmark to count again.
    pub(super) fn just_passed(&self, time_s: f64) -> Option<usize> {
        self.passed.filter(|(_, passed_s)| (time_s - passed_s).abs() < REPEAT_S).map(|(stop, _)| stop)
    }

    /// Takes in one look, whose stops come in the route's order.
    pub(super) fn advance(&mut self, seen: &[Seen], time_s: f64) -> Vec<Change> {
        let behind = self.watch_ahead(seen, time_s);
        let mut changes = self.pass(behind, time_s);
        let earlier = std::mem::take(&mut self.glimpsed);
        for &now in seen {
            if now.stop < self.next {
                continue;
            }
            let before = earlier.iter().find(|watched| watched.seen.stop == now.stop);
            let watched =
                Watched { seen: now, first_s: before.map_or(time_s, |it| it.first_s), last_s: time_s, looks_unseen: 0 };
            let is_in_turn =
                now.stop == self.next || now.nearness.is_some() || time_s - watched.first_s >= OUT_OF_TURN_S;
            if before.is_some_and(|before| both_reach(before.seen, now, SCENE_AHEAD) != Some(false)) && is_in_turn {
                changes.extend(self.announce(watched));
            } else {
                self.glimpsed.push(watched);
            }
        }
        changes
    }

    /// Gives up the stops before `stop`. Those that were ahead are then behind.
    pub(super) fn skip_to(&mut self, stop: usize, time_s: f64) -> Vec<Change> {
        let mut changes = self.pass(self.ahead.len(), time_s);
        changes.extend((self.next..stop).map(|missed| (missed, Passage::Missed, None)));
        (self.next, self.came_near) = (stop, false);
        changes
    }

    fn announce(&mut self, watched: Watched) -> Vec<Change> {
        let Seen { stop, side, nearness } = watched.seen;
        // Two signs can be ahead at once, but whoever has reached a scene has left all before it behind.
        let is_beyond_the_rest = stop > self.next || nearness.is_some() || self.ahead.len() == MOST_AHEAD;
        let mut changes = if is_beyond_the_rest { self.skip_to(stop, watched.last_s) } else { Vec::new() };
        changes.push((stop, Passage::Ahead, Some(side)));
        self.ahead.push(watched);
        (self.next, self.came_near) = (stop + 1, false);
        changes
    }

    /// Updates the stops that are ahead, and tells how many of them, from the first, are now behind.
    fn watch_ahead(&mut self, seen: &[Seen], time_s: f64) -> usize {
        let is_behind = |watched: &mut Watched| match seen.iter().find(|now| now.stop == watched.seen.stop) {
            Some(&now) => {
                let before =
                    std::mem::replace(watched, Watched { seen: now, last_s: time_s, looks_unseen: 0, ..*watched });
                both_reach(before.seen, now, SCENE_PASSED) == Some(true)
            }
            None => {
                watched.looks_unseen = watched.looks_unseen.saturating_add(1);
                watched.looks_unseen >= GONE_LOOKS && (time_s - watched.last_s).abs() >= GONE_S
            }
        };
        let behind: Vec<_> = self.ahead.iter_mut().map(is_behind).collect();
        behind.into_iter().take_while(|&is_behind| is_behind).count()
    }

    fn pass(&mut self, count: usize, time_s: f64) -> Vec<Change> {
        let changes: Vec<_> =
            self.ahead.drain(..count).map(|it| (it.seen.stop, Passage::Passed, Some(it.seen.side))).collect();
        self.passed = changes.last().map(|change| (change.0, time_s)).or(self.passed);
        changes
    }
}

/// Whether a scene has this nearness in both looks. A sign has none.
fn both_reach(before: Seen, now: Seen, nearness: f32) -> Option<bool> {
    Some(now.nearness?.min(before.nearness.unwrap_or(f32::MAX)) >= nearness)
}

#[cfg(test)]
mod tests {
    use super::Passage::{Ahead, Missed, Passed};
    use super::*;

    /// What happens over looks half a second apart, each of which sees these stops at these nearnesses.
    fn journey(looks: &[&[(usize, Option<f32>)]]) -> Vec<(usize, usize, Passage)> {
        let mut state = GuideState::default();
        let look = |(n, stops): (usize, &&[(usize, Option<f32>)])| {
            let seen: Vec<_> =
                stops.iter().map(|&(stop, nearness)| Seen { stop, side: Side::Left, nearness }).collect();
            state.advance(&seen, n as f64 / 2.0).into_iter().map(move |(stop, passage, _)| (n, stop, passage))
        };
        looks.iter().enumerate().flat_map(look).collect()
    }

    #[test]
    fn a_sign_needs_two_looks_and_is_announced_once() {
        let sign: &[_] = &[(0, None)];
        assert_eq!(
            journey(&[sign, &[], sign, sign, &[], sign, &[], &[], &[], sign, sign]),
            [(3, 0, Ahead), (8, 0, Passed)]
        );
    }

    #[test]
    fn a_later_sign_waits_a_while_for_the_one_before_it() {
        let (later, both): (&[_], &[_]) = (&[(1, None)], &[(0, None), (1, None)]);
        assert_eq!(journey(&[later, later, both, both]), [(3, 0, Ahead), (3, 1, Ahead)]);
        assert_eq!(journey(&[later; 4]), [(3, 0, Missed), (3, 1, Ahead)]);
    }

    #[test]
    fn a_scene_is_ahead_once_near_and_passed_once_entered() {
        let looks = [0.4, 0.9, 0.6, 0.8, 0.9, 1.0, 1.4, 1.5].map(|nearness| [(1, Some(nearness))]);
        assert_eq!(journey(&looks.each_ref().map(|look| &look[..])), [(4, 0, Missed), (4, 1, Ahead), (7, 1, Passed)]);
    }
}
