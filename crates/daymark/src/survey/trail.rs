//! Where the camera was at each time, from GPX tracks.

use std::path::Path;

use jiff::{SignedDuration, Timestamp};

use super::Gpx;
use crate::{Error, Position, Result, VideoInfo};

/// Points further apart than this have a gap between them. Loggers that save power write one every 10 s or so.
const LONGEST_STEP: SignedDuration = SignedDuration::from_secs(30);

/// Others write a point only on moving, so points this near each other may be this far apart in time.
const STANDING_M: f64 = 100.0;
const LONGEST_STAND: SignedDuration = SignedDuration::from_mins(5);

/// GPX tracks, and how the clips' clock relates to theirs.
#[derive(Clone, Debug)]
pub struct Trail {
    /// Runs of points in order of time, with no gap inside.
    runs: Vec<Vec<(Timestamp, Position)>>,
    /// Added to the camera's clock to give the tracks' time.
    pub clock_offset: SignedDuration,
    /// When the clip starts, in place of the time that it records itself.
    pub start: Option<Timestamp>,
}

impl Trail {
    /// Reads the timed track points of GPX files.
    pub fn read(paths: &[impl AsRef<Path>]) -> Result<Self> {
        let mut runs = Vec::new();
        for path in paths.iter().map(AsRef::as_ref) {
            let before = runs.len();
            for segment in Gpx::read(path)?.segments {
                let mut points: Vec<_> = segment.iter().filter_map(|point| point.time.zip(point.place())).collect();
                points.sort_by_key(|point| point.0);
                runs.extend(points.chunk_by(have_no_gap).map(<[_]>::to_vec));
            }
            if runs.len() == before {
                return Err(Error::bad_file(path.display(), "it has no track points with times"));
            }
        }
        Ok(Self { runs, clock_offset: SignedDuration::ZERO, start: None })
    }

    /// The tracks' time at `time_s` into a clip, or why that is not known.
    pub(crate) fn time_in(&self, clip: &VideoInfo, time_s: f64) -> Result<Timestamp, String> {
        let start = self.start.or(clip.started).ok_or("it does not record when it starts; give --start")?;
        let time = SignedDuration::try_from_secs_f64(time_s)
            .and_then(|into| start.checked_add(self.clock_offset)?.checked_add(into));
        time.map_err(|cause| cause.to_string())
    }

    /// The position at `time`, or why there is none.
    pub(crate) fn position_at(&self, time: Timestamp) -> Result<Position, String> {
        let spans = || self.runs.iter().map(|run| (run, run[0].0, run[run.len() - 1].0));
        if let Some((run, ..)) = spans().find(|&(_, from, to)| (from..=to).contains(&time)) {
            let next = run.partition_point(|point| point.0 < time);
            let ((from, here), (to, there)) = (run[next.saturating_sub(1)], run[next]);
            let share = time.duration_since(from).as_secs_f64() / to.duration_since(from).as_secs_f64().max(1e-9);
            return Ok(Position::mean([(here, 1.0 - share), (there, share)]));
        }
        match (spans().map(|span| span.1).min(), spans().map(|span| span.2).max()) {
            (Some(from), Some(to)) if !(from..=to).contains(&time) => Err(format!(
                "{time:.0} is outside the GPX tracks, which run from {from:.0} to {to:.0}; see --clock-offset"
            )),
            _ => Err(format!("{time:.0} is in a gap of the GPX tracks")),
        }
    }
}

fn have_no_gap((from, here): &(Timestamp, Position), (to, there): &(Timestamp, Position)) -> bool {
    to.duration_since(*from) <= if here.distance_m(there) <= STANDING_M { LONGEST_STAND } else { LONGEST_STEP }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn interpolates_across_the_antimeridian_and_never_across_a_gap() {
        let file = tempfile::NamedTempFile::new().unwrap();
        let point =
            |lon: f64, time: &str| format!("<trkpt lat='10' lon='{lon}'><time>2024-05-01T10:{time}Z</time></trkpt>");
        let no_fix = point(0.0, "00:10").replace("lat='10'", "lat='0'");
        let (first, second) = (
            [point(179.999, "00:00"), no_fix, point(-179.997, "00:20"), point(-179.9, "03:00"), point(-179.9, "05:00")]
                .concat(),
            point(0.0, "05:02"),
        );
        std::fs::write(&file, format!("<gpx><trk><trkseg>{first}</trkseg><trkseg>{second}</trkseg></trk></gpx>"))
            .unwrap();
        let trail = Trail::read(&[&file]).unwrap();
        let at = |time: &str| trail.position_at(format!("2024-05-01T10:{time}Z").parse().unwrap());
        assert!(at("00:10").unwrap().distance_m(&Position { lat: 10.0, lon: -179.999 }) < 0.1);
        assert!(at("04:00").unwrap().distance_m(&Position { lat: 10.0, lon: -179.9 }) < 0.1);
        assert!(["02:00", "05:01"].iter().all(|time| at(time).unwrap_err().contains("gap")));
        assert!(at("06:00").unwrap_err().contains("outside"));
    }
}
