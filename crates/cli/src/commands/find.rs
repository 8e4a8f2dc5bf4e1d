use std::path::PathBuf;

use clap::Args;
use daymark::{
    Detection, Detector, Error, Event, FindOptions, Found, Photo, Rect, Region, Result, ScreenTime, SearchOptions,
    Sighting, SightingFile, Source, Subjects,
};

use super::Context;
use super::footage::{FootageArguments, clock};
use super::learn::RegionArguments;
use super::method::MethodArguments;
use crate::output::{Output, cell, counted, widest};

/// Find landmarks in photos and video, and outline them
#[derive(Args)]
pub struct Find {
    /// Photos, videos or folders of them; a stream's URL; camera:0; or - for standard input
    #[arg(value_name = "SOURCE", required = true)]
    sources: Vec<PathBuf>,

    #[command(flatten)]
    subjects: SubjectArguments,

    /// Write a copy of each source into this folder, with its landmarks outlined
    #[arg(long, value_name = "FOLDER")]
    draw: Option<PathBuf>,

    /// The least score to report, from 0 to 1. Lower finds more, and is wrong more often
    #[arg(long, value_name = "SCORE", value_parser = parse_score, default_value_t = FindOptions::default().min_score)]
    min_score: f32,

    /// Write the sightings to a .csv, .vtt or .geojson file; may be repeated
    #[arg(long, value_name = "FILE")]
    sightings: Vec<PathBuf>,

    /// Write each sighting's best crop into this folder
    #[arg(long, value_name = "FOLDER")]
    crops: Option<PathBuf>,

    /// Keep progress in this journal, and go on from it if it exists
    #[arg(long, value_name = "JOURNAL", conflicts_with = "draw")]
    resume: Option<PathBuf>,

    /// Search each frame of a video by itself, as a photo
    #[arg(long, conflicts_with_all = ["sightings", "crops", "resume", "gpx"])]
    no_track: bool,

    #[command(flatten)]
    method: MethodArguments,

    #[command(flatten)]
    footage: FootageArguments,
}

/// What to look for.
#[derive(Args)]
pub struct SubjectArguments {
    /// Look for what this photo shows, and use no catalog
    #[arg(long, value_name = "PHOTO")]
    model: Option<PathBuf>,

    #[command(flatten)]
    region: RegionArguments,

    /// Look only for this landmark of the catalog; may be repeated
    #[arg(long = "landmark", value_name = "NAME", conflicts_with = "model")]
    landmarks: Vec<String>,
}

impl SubjectArguments {
    pub fn subjects(&self, context: &Context) -> Result<Subjects> {
        match (&self.model, self.region.region()) {
            (Some(photo), region) => Ok(Subjects::from_photo(&Photo::open(photo)?, &region)),
            (None, Region::Whole) => Subjects::from_catalog(&context.open_catalog()?, &self.landmarks),
            (None, region) => Err(Error::Invalid(format!("the {region} needs a --model photo to lie in"))),
        }
    }
}

/// Prints a search's events, and keeps its files and totals.
struct Report<'a> {
    output: &'a mut Output,
    rows: Rows,
    files: Vec<SightingFile>,
    screen_time: ScreenTime,
    sources_begun: usize,
    frames: usize,
    detections: usize,
    unplaced: usize,
}

/// What the table has a row for.
#[derive(Clone, Copy, PartialEq)]
enum Rows {
    Detections,
    TimedDetections,
    Sightings,
}

impl Find {
    pub fn run(self, context: &mut Context) -> Result<()> {
        context.output.start_waiting("Preparing the landmarks");
        let subjects = self.subjects.subjects(context)?;
        let detector = Detector::new(&subjects, &self.method.method()?, FindOptions { min_score: self.min_score })?;
        let output = &mut context.output;
        detector.warnings().iter().for_each(|warning| output.warn(warning));
        let sources: Vec<_> =
            daymark::sources(&self.sources).into_iter().filter_map(|it| output.or_report(it)).collect();
        let videos = sources.iter().filter(|source| source.is_video()).count();
        let track = !self.no_track && detector.finder().is_some();
        if !track && videos > 0 && (!self.sightings.is_empty() || self.crops.is_some() || self.resume.is_some()) {
            return Err(Error::Invalid("sightings in video need tracking, which only the default method has".into()));
        }
        let (video, trail) = (self.footage.video()?, self.footage.trail(videos)?);
        let options = SearchOptions { track, video, trail, draw: self.draw, crops: self.crops, journal: self.resume };
        let files = self.sightings.iter().map(|path| SightingFile::create(path, &sources)).collect::<Result<_>>()?;

        let rows = if videos == 0 {
            Rows::Detections
        } else if track {
            Rows::Sightings
        } else {
            Rows::TimedDetections
        };
        let mut report = Report::start(output, rows, files, &sources, &subjects);
        let outcome = daymark::search(&detector, &sources, &options, |event| report.take(event));
        report.files.iter_mut().try_for_each(SightingFile::flush).and(outcome)?;
        report.finish(&options)
    }
}

impl<'a> Report<'a> {
    fn start(
        output: &'a mut Output,
        rows: Rows,
        files: Vec<SightingFile>,
        sources: &[Source],
        subjects: &Subjects,
    ) -> Self {
        let (source, landmark) = (("source", widest(sources)), ("landmark", widest(subjects.names())));
        output.columns(&match rows {
            Rows::Detections => vec![source, landmark, ("score", 0), ("box", 0)],
            Rows::TimedDetections => vec![source, ("frame", 6), ("time", 8), landmark, ("score", 0), ("box", 0)],
            Rows::Sightings => vec![source, landmark, ("from", 7), ("to", 7), ("best score", 0), ("best frame", 0)],
        });
        output.start_progress(Some(sources.len() as u64), "files");
        Self {
            output,
            rows,
            files,
            screen_time: ScreenTime::default(),
            sources_begun: 0,
            frames: 0,
            detections: 0,
            unplaced: 0,
        }
    }

    fn take(&mut self, event: Event) -> Result<()> {
        match event {
            Event::Began(index) => self.sources_begun = index,
            Event::Found(found) => {
                (self.frames, self.detections) = (self.frames + 1, self.detections + found.detections.len());
                self.output.advance_to(self.sources_begun as f64 + found.progress);
                let listed = found.detections.iter().filter(|_| self.rows != Rows::Sightings);
                self.output.result(&found, listed.map(|detection| detection_row(&found, detection, self.rows)))?;
            }
            Event::Sighting(sighting) => {
                self.files.iter_mut().try_for_each(|file| file.add(&sighting))?;
                self.screen_time.add(&sighting);
                self.unplaced += usize::from(sighting.position.is_none());
                self.output.rows((self.rows == Rows::Sightings).then(|| sighting_row(&sighting)))?;
            }
            Event::Note(note) => self.output.note(note),
            Event::Warning(warning) => self.output.warn(warning),
            Event::Failed(error) => drop(self.output.or_report::<()>(Err(error))),
        }
        self.files.iter_mut().try_for_each(SightingFile::keep_up)
    }

    fn finish(self, options: &SearchOptions) -> Result<()> {
        let (output, totals) = (self.output, self.screen_time.totals());
        if self.unplaced > 0 && self.files.iter().any(SightingFile::is_map) {
            output.warn(format_args!(
                "the map leaves out {} with no position; see --gpx",
                counted(self.unplaced, "sighting")
            ));
        }
        let mut found = counted(self.detections, "detection");
        if self.rows == Rows::Sightings {
            found = counted(totals.iter().map(|total| total.sightings).sum(), "sighting");
            output.rows((!totals.is_empty()).then(Vec::new))?;
            output.columns(&[
                ("landmark", widest(totals.iter().map(|it| &it.landmark))),
                ("sightings", 0),
                ("on screen", 0),
            ]);
            output.rows(
                totals.into_iter().map(|it| vec![it.landmark, it.sightings.to_string(), clock(it.on_screen_s)]),
            )?;
        }
        if self.frames > 0 {
            let searched = counted(self.frames, if self.rows == Rows::Detections { "photo" } else { "frame" });
            let drawn = options.draw.as_ref().map(|folder| format!(", drawn in {}", folder.display()));
            output.summarise(format_args!("{found} in {searched}{}.", cell(drawn)));
        }
        output.note_stop(&options.video.stop);
        Ok(())
    }
}

fn detection_row(found: &Found, detection: &Detection, rows: Rows) -> Vec<String> {
    let Rect { x, y, width, height } = detection.bounds;
    let when = [found.frame.to_string(), cell(found.time_s.map(|time_s| format!("{time_s:.2}")))];
    let what = [
        detection.landmark.clone(),
        format!("{:.2}", detection.score),
        format!("{x:.0},{y:.0},{width:.0},{height:.0}"),
    ];
    [found.source.clone()]
        .into_iter()
        .chain(when.into_iter().filter(|_| rows == Rows::TimedDetections))
        .chain(what)
        .collect()
}

fn sighting_row(sighting: &Sighting) -> Vec<String> {
    let Sighting { source, landmark, from, to, best_score, best, .. } = sighting;
    vec![
        source.clone(),
        landmark.clone(),
        clock(from.time_s),
        clock(to.time_s),
        format!("{best_score:.2}"),
        best.frame.to_string(),
    ]
}

pub fn parse_score(text: &str) -> Result<f32, &'static str> {
    text.parse().ok().filter(|score| (0.0..=1.0).contains(score)).ok_or("a score is a number from 0 to 1")
}
