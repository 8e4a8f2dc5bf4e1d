//! Which findings are of the same thing.

use daymark_vision::Rect;

use super::Target;
use super::score::Finding;

/// Two findings of one landmark are the same instance when they share this much of the smaller one's box.
const SAME_INSTANCE: f32 = 0.6;

/// A part of a landmark that is symmetric or repeats matches at a second pose too. Such an echo has under this
/// share of the true finding's distinction, and shares that part of its box.
const ECHO_STRENGTH: f32 = 0.7;
const ECHO_SHARE: f32 = 0.15;

/// Two landmarks claim the same thing when their boxes overlap this much. A sign on a facade overlaps it less.
const SAME_THING: f32 = 0.6;

/// The lead in log odds by which one of two such landmarks rules out the other.
const CLEAR_LEAD: f32 = 1.5;

/// Whether two boxes of one landmark are the same instance.
pub(crate) fn is_same_box(a: &Rect, b: &Rect) -> bool {
    shared(a, b) >= SAME_INSTANCE
}

/// Whether two findings of one landmark are the same instance.
pub(crate) fn is_same_instance(better: &Finding, worse: &Finding) -> bool {
    let is_echo = worse.evidence.distinction < ECHO_STRENGTH * better.evidence.distinction;
    shared(&better.bounds, &worse.bounds) >= if is_echo { ECHO_SHARE } else { SAME_INSTANCE }
}

/// The share of the smaller box that lies in the other.
fn shared(a: &Rect, b: &Rect) -> f32 {
    a.intersection(b).area() / a.area().min(b.area())
}

/// Keeps the best of one view's findings of each instance, best first.
pub(super) fn best_of_each_instance(findings: Vec<Finding>) -> Vec<Finding> {
    unexplained(findings, |finding| finding.odds, is_same_instance)
}

/// Keeps the best view of each instance, and drops look-alikes of what another landmark explains better.
/// Each finding comes with its index in `targets`, and they are returned best first.
pub(crate) fn best_of_each_thing(targets: &[Target], findings: Vec<(usize, Finding)>) -> Vec<(usize, Finding)> {
    let explains = |(target, better): &(usize, Finding), (other, worse): &(usize, Finding)| {
        if targets[*target].landmark == targets[*other].landmark {
            return is_same_instance(better, worse);
        }
        better.bounds.overlap(&worse.bounds) >= SAME_THING && better.odds >= worse.odds + CLEAR_LEAD
    };
    unexplained(findings, |(_, finding)| finding.odds, explains)
}

/// The items that no better one `explains`, best first.
pub(crate) fn unexplained<T>(mut items: Vec<T>, odds: impl Fn(&T) -> f32, explains: impl Fn(&T, &T) -> bool) -> Vec<T> {
    items.sort_by(|a, b| odds(b).total_cmp(&odds(a)));
    let mut kept = Vec::new();
    for item in items {
        if !kept.iter().any(|better| explains(better, &item)) {
            kept.push(item);
        }
    }
    kept
}
