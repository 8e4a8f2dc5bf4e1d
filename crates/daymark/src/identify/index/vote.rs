//! Voting: each of a photo's features backs the views that hold one like it.

use std::sync::Arc;

use super::ballot::Ballot;
use super::shard::{Entry, Listed, Segment};
use crate::identify::cue::Cue;
use crate::identify::scene::Spot;
use crate::identify::verify::{Link, supports};

/// Signatures that differ in more bits than this are no match.
const MAX_BITS: u32 = 24;

/// Each time that the views grow by this factor, from `FEW_VIEWS` on, one bit less may differ, which halves the hits.
const GROWTH_A_BIT: f32 = 2.5;
const FEW_VIEWS: f32 = 1500.0;

/// The doubt of a view with no position, among others that are known to be near.
const UNPLACED_DOUBT: f32 = 0.3;

/// A match's vote falls off as a Gaussian of its differing bits, to 1/e at this many.
const VOTE_BITS: f32 = 16.0;

/// A feature's votes shrink once their sum passes this: it is then common here, and tells little.
const COMMON_VOTES: f32 = 0.5;

/// For each view that is wanted, this many with the most votes are counted again with their geometry.
const RECOUNTED: usize = 4;

/// The strongest votes for a view, whose poses the recount tries.
const SEEDS: usize = 32;

/// What a vote that agrees with no pose still counts for in the recount.
const UNAGREED_SHARE: f32 = 0.15;

/// Views of one landmark that a tally keeps, so that one with many cannot crowd out its rivals.
const VIEWS_A_LANDMARK: usize = 4;

/// A view, and how it stands in one search.
#[derive(Clone, Copy)]
pub(in crate::identify) struct Tally {
    pub entry: Entry,
    /// See [`Cue::doubt`].
    pub doubt: f32,
    pub votes: f32,
    /// Its place among the entries of all segments.
    seat: usize,
}

impl Tally {
    fn order(a: &Self, b: &Self) -> std::cmp::Ordering {
        b.votes.total_cmp(&a.votes).then(a.entry.view.cmp(&b.entry.view))
    }
}

/// The views that one search is among.
#[derive(Default)]
pub(in crate::identify) struct Electorate {
    /// Each segment, with the doubt of each entry that takes part.
    segments: Vec<(Arc<Segment>, Vec<Option<f32>>)>,
}

/// One feature's best match in one view.
struct Hit {
    feature: u16,
    /// The match's [`Spot`], packed.
    place: u16,
    seat: u32,
    vote: f32,
}

impl Electorate {
    pub(super) fn add(&mut self, segment: Arc<Segment>, listed: &Listed, cue: &Cue) {
        let mut doubts: Vec<Option<f32>> = segment.entries.iter().map(|entry| cue.doubt(&entry.site)).collect();
        listed.dead.iter().for_each(|&owner| doubts[usize::from(owner)] = None);
        if doubts.iter().any(Option::is_some) {
            self.segments.push((segment, doubts));
        }
    }

    pub(super) fn doubt_the_unplaced(&mut self, cue: &Cue) {
        if cue.fix.is_some() && self.views().any(|entry| entry.site.is_placed()) {
            for (segment, doubts) in &mut self.segments {
                let unplaced = doubts.iter_mut().zip(&segment.entries).filter(|(_, entry)| !entry.site.is_placed());
                unplaced.for_each(|(doubt, _)| *doubt = doubt.map(|_| UNPLACED_DOUBT));
            }
        }
    }

    /// Every view. One that is filed under two cells comes twice.
    pub fn views(&self) -> impl Iterator<Item = &Entry> {
        self.seats().filter_map(|(entry, doubt)| doubt.map(|_| entry))
    }

    fn seats(&self) -> impl Iterator<Item = (&Entry, Option<f32>)> {
        self.segments.iter().flat_map(|(segment, doubts)| segment.entries.iter().zip(doubts.iter().copied()))
    }

    /// The `count` views with the most votes that agree on a pose, after their doubt, best first.
    pub fn vote(&self, ballot: &Ballot, count: usize) -> Vec<Tally> {
        let mut hits = self.hits(ballot);
        let mut totals = vec![COMMON_VOTES; ballot.spots.len()];
        hits.iter().for_each(|hit| totals[usize::from(hit.feature)] += hit.vote);
        let weights: Vec<f32> = ballot.shares.iter().zip(totals).map(|(share, total)| share / total.sqrt()).collect();
        let mut votes = vec![0.0; self.segments.iter().map(|(_, doubts)| doubts.len()).sum()];
        for hit in &mut hits {
            hit.vote *= weights[usize::from(hit.feature)];
            votes[hit.seat as usize] += hit.vote;
        }
        let tally = |(((&entry, doubt), votes), seat): (((&Entry, Option<f32>), f32), usize)| {
            Some(Tally { entry, doubt: doubt?, votes: votes * discount(doubt?), seat })
        };
        let mut tallies: Vec<Tally> = self.seats().zip(votes).zip(0..).filter_map(tally).collect();
        let recounted = count * RECOUNTED;
        if tallies.len() > recounted {
            tallies.select_nth_unstable_by(recounted, Tally::order);
            tallies.truncate(recounted);
        }
        recount(&mut tallies, &hits, ballot);
        leaders(tallies, count)
    }

    fn hits(&self, ballot: &Ballot) -> Vec<Hit> {
        let votes: Vec<f32> = (0..=MAX_BITS).map(|bits| (-(bits as f32 / VOTE_BITS).powi(2)).exp()).collect();
        let Some((largest, _)) = self.segments.iter().max_by_key(|(_, doubts)| doubts.len()) else { return Vec::new() };
        let seats = self.segments.iter().map(|(_, doubts)| doubts.len()).sum::<usize>() as f32;
        let max_bits = MAX_BITS.saturating_sub((seats / FEW_VIEWS).log(GROWTH_A_BIT) as u32);
        let (probes, features) =
            ballot.affordable(|word| largest.lists.count(word) as f32 * seats / largest.entries.len() as f32);
        let (mut hits, mut first_seat) = (Vec::<Hit>::new(), 0);
        for (segment, doubts) in &self.segments {
            let mut latest = vec![usize::MAX; doubts.len()];
            segment.lists.search(&probes, max_bits, |probe, [owner, place], bits| {
                let (feature, vote, owner) = (features[probe], votes[bits as usize], usize::from(owner));
                match hits.get_mut(latest[owner]) {
                    Some(hit) if hit.feature == feature && hit.vote >= vote => {}
                    Some(hit) if hit.feature == feature => (hit.vote, hit.place) = (vote, place),
                    _ if doubts[owner].is_some() => {
                        latest[owner] = hits.len();
                        hits.push(Hit { feature, place, seat: (first_seat + owner) as u32, vote });
                    }
                    _ => {}
                }
            });
            first_seat += doubts.len();
        }
        hits
    }
}

/// What doubt leaves of a view's votes. It is gentler than with evidence, so that a poor position still gets verified.
fn discount(doubt: f32) -> f32 {
    (-doubt / 2.0).exp()
}

/// Counts again, and this time mostly the votes that agree on a shift and a scale.
fn recount(tallies: &mut [Tally], hits: &[Hit], ballot: &Ballot) {
    let mut places = vec![usize::MAX; tallies.iter().map(|tally| tally.seat + 1).max().unwrap_or(0)];
    tallies.iter().enumerate().for_each(|(place, tally)| places[tally.seat] = place);
    let mut links = vec![Vec::new(); tallies.len()];
    for hit in hits {
        if let Some(links) = places.get(hit.seat as usize).and_then(|&place| links.get_mut(place)) {
            let (from, to) = (Spot::unpack(hit.place), ballot.spots[usize::from(hit.feature)]);
            links.push(Link { pair: [from.point, to.point], scale: to.size / from.size, weight: hit.vote });
        }
    }
    for (tally, mut links) in tallies.iter_mut().zip(links) {
        links.sort_unstable_by_key(|link| !link.weight.to_bits());
        let agreeing =
            supports(&links, SEEDS).zip(&links).map(|(support, seed)| support - seed.weight).fold(0.0, f32::max);
        tally.votes = UNAGREED_SHARE * tally.votes + agreeing * discount(tally.doubt);
    }
}

/// The best `count` of `tallies`, with each view once and only a few of each landmark.
fn leaders(mut tallies: Vec<Tally>, count: usize) -> Vec<Tally> {
    tallies.sort_unstable_by(Tally::order);
    let mut leaders: Vec<Tally> = Vec::with_capacity(count);
    for tally in tallies {
        let siblings = || leaders.iter().filter(|leader| leader.entry.landmark == tally.entry.landmark);
        let is_new = siblings().all(|leader| leader.entry.view != tally.entry.view);
        if leaders.len() < count && is_new && siblings().count() < VIEWS_A_LANDMARK {
            leaders.push(tally);
        }
    }
    leaders
}
