//! How long each landmark is on screen.

use std::collections::BTreeMap;

use serde::Serialize;

use super::Sighting;

/// Sums sightings by landmark.
#[derive(Default)]
pub struct ScreenTime {
    /// By landmark and source, when each sighting starts and ends.
    spans: BTreeMap<String, BTreeMap<String, Vec<[f64; 2]>>>,
}

/// One landmark's share of the footage.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Total {
    /// The landmark's name.
    pub landmark: String,
    /// The number of its sightings.
    pub sightings: usize,
    /// The seconds in which at least one of them is on screen.
    pub on_screen_s: f64,
}

impl ScreenTime {
    /// Counts one more sighting.
    pub fn add(&mut self, sighting: &Sighting) {
        let sources = self.spans.entry(sighting.landmark.clone()).or_default();
        sources.entry(sighting.source.clone()).or_default().push([sighting.from.time_s, sighting.to.time_s]);
    }

    /// The total of each landmark that was sighted, by name.
    pub fn totals(&self) -> Vec<Total> {
        let total = |(landmark, sources): (&String, &BTreeMap<_, Vec<_>>)| Total {
            landmark: landmark.clone(),
            sightings: sources.values().map(Vec::len).sum(),
            on_screen_s: sources.values().cloned().map(covered).sum(),
        };
        self.spans.iter().map(total).collect()
    }
}

/// The length of the union of `spans`.
fn covered(mut spans: Vec<[f64; 2]>) -> f64 {
    spans.sort_by(|a, b| a[0].total_cmp(&b[0]));
    let add =
        |(sum, reached): (f64, f64), [from, to]: [f64; 2]| (sum + (to - from.max(reached)).max(0.0), reached.max(to));
    spans.into_iter().fold((0.0, f64::MIN), add).0
}

#[cfg(test)]
mod tests {
    #[test]
    fn overlaps_count_once() {
        assert_eq!(super::covered(vec![[5.0, 6.0], [0.0, 3.0], [1.0, 2.0], [2.5, 4.0]]), 5.0);
    }
}
