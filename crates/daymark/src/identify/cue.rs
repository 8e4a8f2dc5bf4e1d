//! Position cueing: which views a photo taken near some place can show, and the cells that they are filed under.
//!
//! Cells are cubes of a grid through the Earth, so the antimeridian and the poles are places like any other.

use serde::{Deserialize, Serialize};

use super::reply::Search;
use crate::position::EARTH_RADIUS_M;
use crate::{Fix, Landmark, Position, View};

/// How far off a position that does not say is taken to be, in metres: a phone's receiver between tall buildings.
pub const DEFAULT_ACCURACY_M: f64 = 50.0;

/// From how far a landmark that does not say can be seen, in metres.
pub const DEFAULT_RADIUS_M: f64 = 100.0;

/// The widened search reaches this much further, in metres.
const WIDENING_M: f64 = 400.0;

/// A view that is visible from further than this is filed under no cell, and is considered by every search.
const MAX_LOCAL_RADIUS_M: f64 = 250.0;

/// A cell's side. Larger cells load more that is out of reach; smaller ones take more look-ups.
const CELL_SIDE_M: f64 = 500.0;

/// The side of the cells that the published methods learn a model for. Smaller ones have fewer rivals, and are more.
const NEIGHBOURHOOD_SIDE_M: f64 = 250.0;

/// A search that reaches further than this reads the whole index rather than hundreds of cells.
const MAX_CELL_REACH_M: f64 = 1500.0;

/// The log of the factor by which evidence is discounted at a distance of `hypot(accuracy, radius)`.
const DOUBT_AT_REACH: f32 = 2.0;

/// The most that it is discounted within reach. Clear evidence beats a poor position.
const MAX_DOUBT: f32 = 0.7;

/// How much it is discounted beyond reach, in the widened search.
const WIDENED_DOUBT: f32 = 0.8;

/// The doubt that a right answer typically has, and so that of a view or a photo with no position.
const USUAL_DOUBT: f32 = 0.3;

pub(super) type Cell = [i32; 3];

/// From where a view can be seen.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Site {
    /// Where its camera stood, and where its landmark is.
    places: [Option<Position>; 2],
    radius_m: f64,
}

impl Site {
    pub fn of(landmark: &Landmark, view: &View) -> Self {
        let own = if view.position.is_some() { landmark.details.position } else { landmark.place() };
        Self { places: [view.position, own], radius_m: landmark.details.radius_m.unwrap_or(DEFAULT_RADIUS_M) }
    }

    /// The cells that it is filed under: none if it has no position or is seen from afar.
    pub fn cells(&self) -> Vec<Cell> {
        let places = self.places.iter().flatten().filter(|_| self.radius_m <= MAX_LOCAL_RADIUS_M);
        let mut cells: Vec<Cell> = places.map(|&place| cell_of(place)).collect();
        cells.dedup();
        cells
    }

    pub fn is_placed(&self) -> bool {
        self.places != [None; 2]
    }

    /// How far `position` is from the nearer of its places.
    pub fn distance_m(&self, position: Position) -> Option<f64> {
        self.places.iter().flatten().map(|place| place.distance_m(&position)).reduce(f64::min)
    }
}

fn in_cell_sides(position: Position) -> [f64; 3] {
    position.on_unit_sphere().map(|axis| axis * EARTH_RADIUS_M / CELL_SIDE_M)
}

fn cell_of(position: Position) -> Cell {
    in_cell_sides(position).map(|axis| axis.floor() as i32)
}

/// One search for the views that a photo may show.
#[derive(Clone, Copy, Debug)]
pub(super) struct Cue {
    pub fix: Option<Fix>,
    /// Whether it is for the views just out of reach, in place of those within it.
    widened: bool,
}

impl Cue {
    pub fn new(fix: Option<Fix>) -> Self {
        Self { fix, widened: false }
    }

    pub fn widened(self) -> Option<Self> {
        self.fix.map(|_| Self { widened: true, ..self })
    }

    pub fn search(&self) -> Search {
        match (self.fix, self.widened) {
            (None, _) => Search::Everywhere,
            (Some(_), false) => Search::Nearby,
            (Some(_), true) => Search::Widened,
        }
    }

    fn accuracy_m(&self) -> f64 {
        self.fix.and_then(|fix| fix.accuracy_m).unwrap_or(DEFAULT_ACCURACY_M)
    }

    /// The name of a neighbourhood that photos from around here share, and the search that takes in all of it.
    pub fn neighbourhood(&self) -> (String, Self) {
        let Some(fix) = self.fix else { return ("everywhere".into(), *self) };
        let side = NEIGHBOURHOOD_SIDE_M / EARTH_RADIUS_M;
        let cube = fix.position.on_unit_sphere().map(|axis| (axis / side).round() as i32);
        let [x, y, z] = cube.map(f64::from);
        let position = Position { lat: z.atan2(x.hypot(y)).to_degrees(), lon: y.atan2(x).to_degrees() };
        let accuracy_m = 100.0 * (self.accuracy_m() / 100.0).max(1.0).log2().ceil().exp2();
        let half_diagonal_m = NEIGHBOURHOOD_SIDE_M * 3.0_f64.sqrt() / 2.0;
        (
            format!("{x},{y},{z}/{accuracy_m}"),
            Self::new(Some(Fix { position, accuracy_m: Some(accuracy_m + half_diagonal_m) })),
        )
    }

    /// The cells that hold every filed view of this search, unless it takes in too many.
    pub fn cells(&self) -> Option<Vec<Cell>> {
        let reach_m = self.accuracy_m() + MAX_LOCAL_RADIUS_M + if self.widened { WIDENING_M } else { 0.0 };
        let centre = in_cell_sides(self.fix.filter(|_| reach_m <= MAX_CELL_REACH_M)?.position);
        // No chord exceeds its arc, so the ball holds every place within reach.
        let reach = reach_m / CELL_SIDE_M;
        let span = |axis: usize| (centre[axis] - reach).floor() as i32..=(centre[axis] + reach).floor() as i32;
        let gap = |cell: i32, at: f64| (f64::from(cell) - at).max(at - f64::from(cell + 1)).max(0.0);
        let touches =
            |cell: &Cell| (0..3).map(|axis| gap(cell[axis], centre[axis]).powi(2)).sum::<f64>() <= reach * reach;
        let cube = span(0).flat_map(|x| span(1).flat_map(move |y| span(2).map(move |z| [x, y, z])));
        Some(cube.filter(touches).collect())
    }

    /// The log of the factor by which a view's evidence is discounted for its distance, if it belongs to this search.
    pub fn doubt(&self, site: &Site) -> Option<f32> {
        let Some(distance_m) = self.fix.and_then(|fix| site.distance_m(fix.position)) else {
            return (!self.widened).then_some(0.0);
        };
        let beyond_m = distance_m - self.accuracy_m() - site.radius_m;
        let doubt = if self.widened {
            (beyond_m > 0.0 && beyond_m <= WIDENING_M).then_some(WIDENED_DOUBT)
        } else {
            let share = (distance_m / self.accuracy_m().hypot(site.radius_m)) as f32;
            (beyond_m <= 0.0).then_some((DOUBT_AT_REACH * share * share).min(MAX_DOUBT))
        };
        doubt.map(|doubt| doubt - USUAL_DOUBT)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn site(lat: f64, lon: f64, radius_m: f64) -> Site {
        Site { places: [None, Some(Position::new(lat, lon).unwrap())], radius_m }
    }

    fn cue(lat: f64, lon: f64) -> Cue {
        Cue::new(Some(Fix { position: Position::new(lat, lon).unwrap(), accuracy_m: Some(80.0) }))
    }

    #[test]
    fn every_view_of_a_search_is_in_one_of_its_cells_anywhere_on_earth() {
        let (mut random, mut found) = (fastrand::Rng::with_seed(9), 0);
        for (lat, lon, lon_span) in [(47.0, 15.0, 0.02), (0.0, 0.0, 0.02), (-16.8, 180.0, 0.02), (89.995, 0.0, 360.0)] {
            for _ in 0..500 {
                let mut nearby = || (lat + 0.01 * (random.f64() - 0.5), lon + lon_span * (random.f64() - 0.5));
                let [a, b] = [nearby(), nearby()].map(|(lat, lon)| (lat, (lon + 180.0_f64).rem_euclid(360.0) - 180.0));
                let (site, cue) = (site(a.0, a.1, MAX_LOCAL_RADIUS_M), cue(b.0, b.1));
                for cue in [cue, cue.widened().unwrap()].iter().filter(|cue| cue.doubt(&site).is_some()) {
                    assert!(cue.cells().unwrap().contains(&site.cells()[0]), "{site:?} from {cue:?}");
                    found += 1;
                }
            }
        }
        assert!(found > 500);
    }

    #[test]
    fn a_view_belongs_to_the_nearby_search_or_the_widened_one_or_neither() {
        let searches =
            |site: Site| [cue(0.0, 0.0), cue(0.0, 0.0).widened().unwrap()].map(|cue| cue.doubt(&site).is_some());
        assert_eq!(searches(site(0.0016, 0.0, 100.0)), [true, false]);
        assert_eq!(searches(site(0.0017, 0.0, 100.0)), [false, true]);
        assert_eq!(searches(site(0.0053, 0.0, 100.0)), [false, false]);
        assert_eq!(searches(site(0.5, 0.0, 60_000.0)), [true, false]);
        assert_eq!(searches(Site { places: [None; 2], radius_m: 100.0 }), [true, false]);
        assert!(site(0.5, 0.0, 60_000.0).cells().is_empty());
    }
}
