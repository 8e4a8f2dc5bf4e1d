//! Sightings as CSV, WebVTT and GeoJSON. Each file is whole at every moment, so an interruption spoils none.

use std::fs::File;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use super::Sighting;
use super::places::Places;
use crate::exchange::write_whole;
use crate::media::Names;
use crate::{Error, Result, Source};

/// A format that cannot be appended to is written anew this often, if it has changed.
const REWRITE: Duration = Duration::from_secs(2);

const COLUMNS: &str =
    "source,landmark,track,from_s,to_s,from_frame,to_frame,best_score,best_frame,best_s,x,y,w,h,time,lat,lon,crop";

/// A file that sightings are written to as they end.
pub struct SightingFile {
    path: PathBuf,
    content: Content,
    /// Since when the file lacks something.
    stale_since: Option<Instant>,
}

enum Content {
    Table(Box<csv::Writer<File>>),
    /// Each video's name, its own file, and its sightings.
    Subtitles(Vec<(String, PathBuf, Vec<Sighting>)>),
    Map(Places),
}

impl SightingFile {
    /// Starts a file for the sightings in `sources`, in the format that its name ends in: `.csv`, `.vtt` or `.geojson`.
    ///
    /// Subtitles belong to one video, so with several, `signs.vtt` gives `signs.clip-1.vtt` and so on.
    pub fn create(path: &Path, sources: &[Source]) -> Result<Self> {
        let content = match path.extension().unwrap_or_default().to_ascii_lowercase().to_str() {
            Some("csv") => {
                let mut table = csv::Writer::from_writer(File::create(path).map_err(Error::io(path))?);
                table.write_record(COLUMNS.split(',')).map_err(|cause| Error::io(path)(cause.into()))?;
                Content::Table(table.into())
            }
            Some("vtt") => {
                let (videos, mut names): (Vec<_>, _) =
                    (sources.iter().filter(|it| it.is_video()).collect(), Names::default());
                let mut own = |video| {
                    if videos.len() > 1 { path.with_extension(names.next(video) + ".vtt") } else { path.into() }
                };
                Content::Subtitles(videos.iter().map(|video| (video.to_string(), own(video), Vec::new())).collect())
            }
            Some("geojson") => Content::Map(Places::default()),
            _ => {
                return Err(Error::Invalid(format!(
                    "{}: sightings go to a .csv, .vtt or .geojson file",
                    path.display()
                )));
            }
        };
        let mut file = Self { path: path.into(), content, stale_since: None };
        file.flush().map(|()| file)
    }

    /// Whether it leaves out sightings that have no position.
    pub fn is_map(&self) -> bool {
        matches!(self.content, Content::Map(_))
    }

    /// Adds a sighting.
    pub fn add(&mut self, sighting: &Sighting) -> Result<()> {
        match &mut self.content {
            Content::Table(table) => {
                table.write_record(row(sighting)).map_err(|cause| Error::io(&self.path)(cause.into()))?;
                return self.flush();
            }
            Content::Subtitles(videos) => {
                videos
                    .iter_mut()
                    .filter(|video| video.0 == sighting.source)
                    .for_each(|video| video.2.push(sighting.clone()));
            }
            Content::Map(places) => places.add(sighting),
        }
        self.stale_since.get_or_insert_with(Instant::now);
        Ok(())
    }

    /// Brings the file up to date if it has been stale for a few seconds.
    pub fn keep_up(&mut self) -> Result<()> {
        if self.stale_since.is_some_and(|since| since.elapsed() > REWRITE) { self.flush() } else { Ok(()) }
    }

    /// Brings the file up to date.
    pub fn flush(&mut self) -> Result<()> {
        self.stale_since = None;
        let replace = |path: &Path, text: String| {
            write_whole(path, |file| file.write_all(text.as_bytes()).map_err(Error::io(path)))
        };
        match &mut self.content {
            Content::Table(table) => table.flush().map_err(Error::io(&self.path)),
            Content::Subtitles(videos) => {
                videos.iter_mut().try_for_each(|(_, path, sightings)| replace(path, subtitles(sightings)))
            }
            Content::Map(places) => replace(&self.path, format!("{:#}\n", places.to_geojson())),
        }
    }
}

fn row(sighting: &Sighting) -> Vec<String> {
    let Sighting { source, landmark, track, from, to, best_score, best, bounds, time, position, crop, .. } = sighting;
    let numbers = format!(
        "{track},{:.3},{:.3},{},{},{best_score:.3},{},{:.3},{:.0},{:.0},{:.0},{:.0},{},{}",
        from.time_s,
        to.time_s,
        from.frame,
        to.frame,
        best.frame,
        best.time_s,
        bounds.x,
        bounds.y,
        bounds.width,
        bounds.height,
        time.map_or(String::new(), |time| format!("{time:.3}")),
        position.map_or(",".into(), |position| position.to_string()),
    );
    let crop = crop.as_ref().map_or(String::new(), |path| path.display().to_string());
    [source, landmark]
        .map(|text| as_text(text))
        .into_iter()
        .chain(numbers.split(',').map(String::from))
        .chain([as_text(&crop)])
        .collect()
}

/// A spreadsheet would run a cell that starts like a formula.
fn as_text(cell: &str) -> String {
    if cell.starts_with(['=', '+', '-', '@', '\t', '\r']) { format!("'{cell}") } else { cell.into() }
}

/// WebVTT wants its cues in order of their starts.
fn subtitles(sightings: &mut [Sighting]) -> String {
    sightings.sort_by(|a, b| a.from.time_s.total_cmp(&b.from.time_s));
    let clock = |seconds: f64| {
        let milliseconds = (seconds * 1e3).round() as u64;
        let (minutes, seconds) = (milliseconds / 60_000, milliseconds % 60_000);
        format!("{:02}:{:02}:{:02}.{:03}", minutes / 60, minutes % 60, seconds / 1000, seconds % 1000)
    };
    let cue = |sighting: &Sighting| {
        let text = sighting
            .landmark
            .replace('&', "&amp;")
            .replace('<', "&lt;")
            .replace('>', "&gt;")
            .replace(char::is_control, " ");
        format!("\n{}\n{} --> {}\n{text}\n", sighting.track, clock(sighting.from.time_s), clock(sighting.to.time_s))
    };
    sightings.iter().map(cue).fold("WEBVTT\n".into(), |file, cue| file + &cue)
}
