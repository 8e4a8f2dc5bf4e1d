//! Places on the Earth.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use crate::{Error, Result};

/// The Earth's mean radius. Taking it for a sphere puts distances off by 0.5% at most.
pub(crate) const EARTH_RADIUS_M: f64 = 6_371_008.8;

/// A place, in WGS 84 degrees.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "Unchecked")]
pub struct Position {
    /// Degrees north, from -90 to 90.
    pub lat: f64,
    /// Degrees east, from -180 to 180.
    pub lon: f64,
}

/// Where a camera stood, as its receiver reported it.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Fix {
    /// The reported place.
    #[serde(flatten)]
    pub position: Position,
    /// How far off it may be, in metres, when that is known.
    pub accuracy_m: Option<f64>,
}

impl Position {
    /// The position, unless a coordinate is out of range or not a number.
    pub fn new(lat: f64, lon: f64) -> Result<Self> {
        if !(-90.0..=90.0).contains(&lat) {
            return Err(Error::Invalid(format!("the latitude {lat} is not between -90 and 90 (latitude comes first)")));
        }
        if !(-180.0..=180.0).contains(&lon) {
            return Err(Error::Invalid(format!("the longitude {lon} is not between -180 and 180")));
        }
        Ok(Self { lat, lon })
    }

    /// The great-circle distance in metres, by the haversine formula.
    pub fn distance_m(&self, other: &Self) -> f64 {
        let haversine = |degrees: f64| (degrees.to_radians() / 2.0).sin().powi(2);
        let narrowing = self.lat.to_radians().cos() * other.lat.to_radians().cos();
        let half_chord = (haversine(other.lat - self.lat) + narrowing * haversine(other.lon - self.lon)).sqrt();
        2.0 * EARTH_RADIUS_M * half_chord.min(1.0).asin()
    }

    /// The weighted mean of nearby positions, taken on the sphere so that it is right across the antimeridian.
    pub(crate) fn mean<const N: usize>(weighted: [(Self, f64); N]) -> Self {
        let [x, y, z] =
            [0, 1, 2].map(|axis| weighted.iter().map(|(at, weight)| weight * at.on_unit_sphere()[axis]).sum::<f64>());
        Self { lat: z.atan2(x.hypot(y)).to_degrees(), lon: y.atan2(x).to_degrees() }
    }

    /// The position as a unit vector from the Earth's centre, whose last axis points north.
    pub fn on_unit_sphere(&self) -> [f64; 3] {
        let ((north, outward), (east, front)) = (self.lat.to_radians().sin_cos(), self.lon.to_radians().sin_cos());
        [outward * front, outward * east, north]
    }
}

impl Fix {
    /// The fix, unless its accuracy is negative or not a number.
    pub fn new(position: Position, accuracy_m: Option<f64>) -> Result<Self> {
        match accuracy_m {
            Some(metres) if !(metres >= 0.0 && metres.is_finite()) => {
                Err(Error::Invalid(format!("the accuracy {metres} is not a distance in metres")))
            }
            _ => Ok(Self { position, accuracy_m }),
        }
    }
}

impl FromStr for Position {
    type Err = Error;

    /// Reads `LAT,LON` in decimal degrees.
    fn from_str(text: &str) -> Result<Self> {
        let degrees = |part: &str| part.trim().parse::<f64>().ok();
        match text.split_once(',').and_then(|(lat, lon)| degrees(lat).zip(degrees(lon))) {
            Some((lat, lon)) => Self::new(lat, lon),
            None => Err(Error::Invalid(format!("{text:?} is not LAT,LON in decimal degrees, such as 47.07,15.44"))),
        }
    }
}

impl fmt::Display for Position {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:.6},{:.6}", self.lat, self.lon)
    }
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Unchecked {
    lat: f64,
    lon: f64,
}

impl TryFrom<Unchecked> for Position {
    type Error = Error;

    fn try_from(Unchecked { lat, lon }: Unchecked) -> Result<Self> {
        Self::new(lat, lon)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn at(text: &str) -> Position {
        text.parse().unwrap()
    }

    #[test]
    fn distances_hold_across_the_antimeridian_and_the_pole() {
        for (a, b) in [("0,0", "0.002,0"), ("0,179.999", "0,-179.999"), ("89.999,10", "89.999,-170")] {
            assert!((at(a).distance_m(&at(b)) - 222.39).abs() < 0.01, "{a} to {b}");
        }
    }

    #[test]
    fn bad_coordinates_are_refused() {
        for text in ["91,0", "0,-181", "NaN,0", "inf,0", "47.07", "north,east", "47,07,15,44", ""] {
            assert!(text.parse::<Position>().is_err(), "{text}");
        }
        assert!(serde_json::from_str::<Position>(r#"{"lat": 100, "lon": 0}"#).is_err());
        assert!(Fix::new(at("1,2"), Some(-1.0)).is_err());
    }
}
