//! Repeated passes of a landmark, merged into places on a map (RFC 7946).

use std::collections::BTreeMap;

use serde_json::{Value, json};

use super::Sighting;
use crate::Position;

/// Sightings of one landmark from this near each other are of one place. A position is where the camera was
/// when the landmark looked largest, so two passes in opposite directions fall either side of it.
const SAME_PLACE_M: f64 = 50.0;

#[derive(Default)]
pub(super) struct Places(BTreeMap<String, Vec<Place>>);

struct Place {
    /// The mean of its sightings' positions.
    position: Position,
    sightings: usize,
    best: Sighting,
}

impl Places {
    /// Adds a sighting, if it has a position.
    pub fn add(&mut self, sighting: &Sighting) {
        let Some(position) = sighting.position else { return };
        let places = self.0.entry(sighting.landmark.clone()).or_default();
        let near = places
            .iter_mut()
            .map(|place| (place.position.distance_m(&position), place))
            .filter(|it| it.0 <= SAME_PLACE_M);
        let Some((_, place)) = near.min_by(|a, b| a.0.total_cmp(&b.0)) else {
            return places.push(Place { position, sightings: 1, best: sighting.clone() });
        };
        place.position = Position::mean([(place.position, place.sightings as f64), (position, 1.0)]);
        place.sightings += 1;
        if sighting.best_score > place.best.best_score {
            place.best = sighting.clone();
        }
    }

    pub fn to_geojson(&self) -> Value {
        let feature = |Place { position, sightings, best }: &Place| {
            let properties = json!({
                "landmark": best.landmark,
                "sightings": sightings,
                "best_score": (f64::from(best.best_score) * 1e3).round() / 1e3,
                "source": best.source,
                "time_s": best.best.time_s,
                "time": best.time,
                "crop": best.crop.as_ref().map(|path| path.display().to_string()),
            });
            let coordinates = [position.lon, position.lat].map(|degrees| (degrees * 1e7).round() / 1e7);
            json!({"type": "Feature", "geometry": {"type": "Point", "coordinates": coordinates}, "properties": properties})
        };
        json!({"type": "FeatureCollection", "features": self.0.values().flatten().map(feature).collect::<Vec<_>>()})
    }
}
