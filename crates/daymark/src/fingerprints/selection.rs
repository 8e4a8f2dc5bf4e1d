//! Choosing the phrases that are both rare elsewhere and steady on the landmark (sections 4.3 and 4.4).

use daymark_vision::DescriptorSet;
use serde::{Deserialize, Serialize};

use super::FingerprintOptions;
use super::features::{centre, distance, scale};
use super::tracks::Track;
use super::views::VIEWS;
use super::vocabulary::Vocabularies;

/// M, the number of stages in the cascade.
pub(crate) const STAGES: usize = 20;

/// Phrases are made from this many of the steadiest features. Triplets grow with its cube.
const POOL: usize = 80;
/// A phrase must be whole in this many views.
const FEWEST_VIEWS: u32 = 3;
/// A feature serves in this many fingerprints at most, and a fingerprint has only one feature that an earlier one
/// has. Without limits the best features would be in all of them, and hiding those would hide the landmark.
const MOST_USES: usize = 2;
/// Features nearer each other than this share of the larger one's size say the same thing twice.
const LEAST_SEPARATION: f32 = 0.25;
/// The chance that an unrelated feature has the place, size and direction that a phrase wants of it.
const CHANCE_PLACEMENT: f32 = 0.0002;

/// Two or three features that together mark the landmark.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Phrase {
    /// The first is the reference: for a triplet, the one between the others.
    pub members: Vec<usize>,
    /// H(O|δ), in bits.
    pub entropy: f32,
    /// Γ(δ), the sum of the members' missing scores.
    pub missing: f32,
    /// Q, by which phrases are ranked, least first.
    pub cost: f32,
}

/// The best phrases of `tracks`, in the cascade's order. `thresholds` has the mismatch allowed to each kind.
pub(super) fn select(tracks: &[Track], thresholds: [f32; 3], options: &FingerprintOptions) -> Vec<Phrase> {
    let mut pool: Vec<_> = (0..tracks.len()).collect();
    pool.sort_by(|&a, &b| tracks[a].missing_score().total_cmp(&tracks[b].missing_score()));
    let pool: Vec<_> = pool.into_iter().take(POOL).map(|n| Member::new(n, &tracks[n], thresholds)).collect();

    let apart = |a: &Member, b: &Member| are_apart(&tracks[a.track], &tracks[b.track]);
    let mut phrases = Vec::new();
    for (n, first) in pool.iter().enumerate() {
        let partners: Vec<_> = pool[n + 1..].iter().filter(|other| apart(first, other)).collect();
        for (n, &second) in partners.iter().enumerate() {
            if options.pairs {
                phrases.extend(rate(&[first, second], options.mu));
            }
            let thirds = partners[n + 1..].iter().filter(|third| options.triplets && apart(second, third));
            phrases.extend(thirds.filter_map(|third| rate(&[first, second, third], options.mu)));
        }
    }
    phrases.sort_by(|a, b| a.cost.total_cmp(&b.cost));

    let mut uses = vec![0; tracks.len()];
    let mut is_fresh = |phrase: &Phrase| {
        let used = phrase.members.iter().filter(|&&member| uses[member] > 0).count();
        let fresh = used <= 1 && phrase.members.iter().all(|&member| uses[member] < MOST_USES);
        phrase.members.iter().for_each(|&member| uses[member] += usize::from(fresh));
        fresh
    };
    let chosen = phrases.into_iter().filter(|phrase| is_fresh(phrase)).take(STAGES);
    chosen.map(|phrase| with_reference_first(phrase, tracks)).collect()
}

/// What a feature brings to a phrase.
struct Member {
    track: usize,
    presence: u128,
    missing: f32,
    chance_matches: f32,
}

impl Member {
    fn new(index: usize, track: &Track, thresholds: [f32; 3]) -> Self {
        let looks = DescriptorSet::new(&track.looks.iter().map(|look| look.descriptor).collect::<Vec<_>>());
        let chance_matches =
            Vocabularies::embedded().chance_matches(track.kind, &looks, thresholds[track.kind as usize]);
        Self { track: index, presence: track.presence(), missing: track.missing_score(), chance_matches }
    }
}

fn are_apart(a: &Track, b: &Track) -> bool {
    let larger = scale(&a.placement).max(scale(&b.placement));
    distance(centre(&a.placement), centre(&b.placement)) > LEAST_SEPARATION * larger
}

/// Equation 4, with x counted in the views and y expected from the vocabularies.
fn rate(members: &[&Member], mu: f32) -> Option<Phrase> {
    let x = members.iter().fold(u128::MAX, |views, member| views & member.presence).count_ones();
    let chance =
        members.iter().map(|member| member.chance_matches * CHANCE_PLACEMENT).product::<f32>() / CHANCE_PLACEMENT;
    let photos = f64::from(Vocabularies::embedded().photos);
    let y = -photos * f64::from(-chance).exp_m1();
    (x >= FEWEST_VIEWS).then(|| {
        let entropy = conditional_entropy([x.into(), y], [VIEWS as f64, photos]) as f32;
        let missing = members.iter().map(|member| member.missing).sum();
        let members = members.iter().map(|member| member.track).collect();
        Phrase { members, entropy, missing, cost: (1.0 - mu) * entropy + mu * missing }
    })
}

/// H(O|δ) in bits (equation 3), for a phrase in `x` of the landmark's `views` and `y` of the other `photos`.
fn conditional_entropy([x, y]: [f64; 2], [views, photos]: [f64; 2]) -> f64 {
    let term = |count: f64, among: f64| if count > 0.0 { -count * (count / among).log2() } else { 0.0 };
    let split = |landmark: f64, other: f64| term(landmark, landmark + other) + term(other, landmark + other);
    (split(x, y) + split(views - x, photos - y)) / (views + photos)
}

/// A pair's reference is its larger feature, whose match says more about the pose.
fn with_reference_first(mut phrase: Phrase, tracks: &[Track]) -> Phrase {
    let placements: Vec<_> = phrase.members.iter().map(|&member| tracks[member].placement).collect();
    let remoteness = |&member: &usize| {
        let own = &tracks[member].placement;
        placements.iter().map(|other| distance(centre(own), centre(other))).sum::<f32>() - 1e-3 * scale(own)
    };
    phrase.members.sort_by(|a, b| remoteness(a).total_cmp(&remoteness(b)));
    phrase
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn conditional_entropy_has_its_known_values() {
        let among = [50.0, 50.0];
        assert_eq!(conditional_entropy([50.0, 0.0], among), 0.0);
        assert_eq!(conditional_entropy([20.0, 20.0], among), 1.0);
        // A binary symmetric channel that errs one time in ten.
        assert!((conditional_entropy([45.0, 5.0], among) - 0.468_996).abs() < 1e-6);
    }
}
