//! Guiding a traveller along a route of landmarks: announcing each once, in order.

mod journey;
mod lookout;
mod progress;
mod route;

use std::fmt;
use std::sync::Arc;

use daymark_vision::{Image, Polygon};
use serde::Serialize;

pub use self::journey::{GuideOptions, Guiding};
use self::lookout::{Glimpse, Lookout};
use self::progress::{Change, Seen};
pub use self::progress::{GuideState, Passage, Side};
pub use self::route::{Route, RouteStop};
use crate::{Catalog, DEFAULT_ACCURACY_M, DEFAULT_RADIUS_M, Fix, Identifier, Landmark, Moment, Result};

/// The stops looked for at once. More recovers from a longer detour, and costs time and mistakes.
const LOOK_AHEAD: usize = 4;

/// The share of the picture's width, around its middle, that is straight ahead.
const CENTRE: f32 = 0.2;

/// Coming within this share of a stop's visibility radius, and then leaving it, passes the stop.
const RIGHT_UP_TO: f64 = 0.5;

/// Follows one route. It remembers nothing of a journey, so one guide serves any number of travellers.
pub struct Guide {
    route: Route,
    /// Each stop's landmark.
    landmarks: Vec<Landmark>,
    lookout: Lookout,
}

/// Something to tell the traveller. It displays as a sentence.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct GuideEvent {
    /// What has happened.
    pub event: Passage,
    /// The stop's index in the route, from 0.
    pub stop: usize,
    /// Its landmark's name.
    pub landmark: String,
    /// The frame that showed it.
    #[serde(flatten)]
    pub at: Moment,
    /// Where the landmark was last seen. A missed one has no side.
    pub side: Option<Side>,
    /// What to do there.
    pub instruction: String,
}

/// What one look tells.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct Guidance {
    /// What has changed, in the order to say it.
    pub events: Vec<GuideEvent>,
    /// The announced stops that this frame shows.
    pub in_view: Vec<InView>,
}

/// An announced stop in a frame.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct InView {
    /// Its landmark's name.
    pub landmark: String,
    /// From 0 to 1.
    pub score: f32,
    /// Along pixel edges.
    pub outline: Polygon,
}

impl Guide {
    /// Prepares to follow `route`, unless `catalog` lacks one of its landmarks.
    pub fn new(catalog: &Catalog, route: Route) -> Result<Self> {
        Self::with_identifier(catalog, Arc::new(Identifier::new(catalog.clone())?), route)
    }

    /// As [`Guide::new`], sharing the caches of an identifier of the same catalog.
    pub fn with_identifier(catalog: &Catalog, identifier: Arc<Identifier>, route: Route) -> Result<Self> {
        Ok(Self { landmarks: route.landmarks(catalog)?, route, lookout: Lookout::new(catalog.clone(), identifier) })
    }

    /// The route that it follows.
    pub fn route(&self) -> &Route {
        &self.route
    }

    /// Looks at a journey's next frame, taken at `fix` if that is known. A few frames a second are enough.
    pub fn step(&self, state: &mut GuideState, frame: &Image, at: Moment, fix: Option<Fix>) -> Result<Guidance> {
        state.fit_to(self.route.stops.len());
        let mut changes = fix.map_or(Vec::new(), |fix| self.leave_behind(state, fix, at.time_s));
        let stops = self.stops_to_look_for(state, fix, at.time_s);
        let glimpses =
            self.lookout.look(frame, &stops.iter().map(|&stop| &self.landmarks[stop]).collect::<Vec<_>>())?;
        let glimpse_of = |stop: usize| glimpses.iter().find(|it| it.landmark == self.landmarks[stop].name);
        let seen: Vec<_> = stops.iter().filter_map(|&stop| Some(seen(stop, glimpse_of(stop)?, frame))).collect();
        changes.extend(state.advance(&seen, at.time_s));
        let in_view =
            |it: &Glimpse| InView { landmark: it.landmark.clone(), score: it.score, outline: it.outline.clone() };
        Ok(Guidance {
            events: changes.into_iter().map(|change| self.event(change, at)).collect(),
            in_view: state.ahead().filter_map(glimpse_of).map(in_view).collect(),
        })
    }

    /// The stops that are ahead and the next few, each landmark once. With a position, only those within sight.
    fn stops_to_look_for(&self, state: &GuideState, fix: Option<Fix>, time_s: f64) -> Vec<usize> {
        let reach = |stop: usize| fix.and_then(|fix| self.sight_radii_to(stop, fix));
        let mut coming: Vec<_> = (state.next..self.landmarks.len()).take(LOOK_AHEAD).collect();
        coming.retain(|&stop| reach(stop).is_none_or(|radii| radii <= 1.0));
        if coming.is_empty() {
            // After a long detour, a position tells where the route has been joined again.
            let later = state.next + LOOK_AHEAD..self.landmarks.len();
            coming = later.filter(|&stop| reach(stop).is_some_and(|radii| radii <= 1.0)).take(LOOK_AHEAD).collect();
        }
        let (mut stops, just_passed): (Vec<_>, _) = (state.ahead().collect(), state.just_passed(time_s));
        for stop in coming {
            if !stops.iter().chain(&just_passed).any(|&other| self.landmarks[other].id == self.landmarks[stop].id) {
                stops.push(stop);
            }
        }
        stops
    }

    /// Gives up the next stop once the traveller has been right up to it and has left it out of sight.
    fn leave_behind(&self, state: &mut GuideState, fix: Fix, time_s: f64) -> Vec<Change> {
        let Some(radii) = self.sight_radii_to(state.next, fix) else { return Vec::new() };
        state.came_near |= self.sight_radii_to(state.next, Fix { accuracy_m: Some(0.0), ..fix }) <= Some(RIGHT_UP_TO);
        if state.came_near && radii > 1.0 { state.skip_to(state.next + 1, time_s) } else { Vec::new() }
    }

    /// The least distance that `stop` can be from `fix`, in its visibility radii, if it has a position.
    fn sight_radii_to(&self, stop: usize, fix: Fix) -> Option<f64> {
        let landmark = self.landmarks.get(stop)?;
        let distance_m = self.route.stops[stop].position.or(landmark.place())?.distance_m(&fix.position);
        Some(
            (distance_m - fix.accuracy_m.unwrap_or(DEFAULT_ACCURACY_M))
                / landmark.details.radius_m.unwrap_or(DEFAULT_RADIUS_M),
        )
    }

    fn event(&self, (stop, event, side): Change, at: Moment) -> GuideEvent {
        let RouteStop { landmark, instruction, .. } = self.route.stops[stop].clone();
        GuideEvent { event, stop, landmark, at, side, instruction }
    }
}

fn seen(stop: usize, glimpse: &Glimpse, frame: &Image) -> Seen {
    let side = match glimpse.outline.bounds().centre()[0] / frame.width() as f32 - 0.5 {
        off if off < -CENTRE / 2.0 => Side::Left,
        off if off > CENTRE / 2.0 => Side::Right,
        _ => Side::Centre,
    };
    Seen { stop, side, nearness: glimpse.nearness }
}

impl fmt::Display for GuideEvent {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { landmark, instruction, .. } = self;
        match (self.event, self.side) {
            (Passage::Passed, _) => return write!(f, "{landmark} passed"),
            (Passage::Missed, _) => write!(f, "{landmark} missed"),
            (Passage::Ahead, Some(Side::Left)) => write!(f, "{landmark} ahead, on the left"),
            (Passage::Ahead, Some(Side::Right)) => write!(f, "{landmark} ahead, on the right"),
            (Passage::Ahead, _) => write!(f, "{landmark} straight ahead"),
        }?;
        if instruction.is_empty() { Ok(()) } else { write!(f, ": {instruction}") }
    }
}
