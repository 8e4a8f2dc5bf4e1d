use std::path::PathBuf;

use clap::Args;
use daymark::{Detection, Detector, Error, FindOptions, Found, Photo, Rect, Region, Result, Source, Subjects};

use super::Context;
use super::learn::RegionArguments;
use super::method::MethodArguments;
use crate::output::{cell, counted, widest};

/// Find landmarks in photos and video, and outline them
#[derive(Args)]
pub struct Find {
    /// Photos, videos, or folders of them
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

    #[command(flatten)]
    method: MethodArguments,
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

impl Find {
    pub fn run(self, context: &mut Context) -> Result<()> {
        context.output.start_waiting("Preparing the landmarks");
        let subjects = self.subjects.subjects(context)?;
        let detector = Detector::new(&subjects, &self.method.method()?, FindOptions { min_score: self.min_score })?;
        detector.warnings().iter().for_each(|warning| context.output.warn(warning));
        let output = &mut context.output;
        let sources: Vec<_> =
            daymark::sources(&self.sources).into_iter().filter_map(|it| output.or_report(it)).collect();
        let mut columns = vec![("source", widest(sources.iter().map(|source| source.path().display())))];
        let timed = sources.iter().any(|source| matches!(source, Source::Video(_)));
        columns.extend([("frame", 6), ("time", 8)].into_iter().filter(|_| timed));
        columns.extend([("landmark", widest(subjects.names())), ("score", 0), ("box", 0)]);
        output.columns(&columns);
        output.start_progress(Some(sources.len() as u64), "files");

        let (mut begun, mut frames, mut detections) = (0, 0, 0);
        daymark::search(&detector, &sources, self.draw.as_deref(), |found| {
            let Some(found) = output.or_report(found) else { return Ok(()) };
            begun += usize::from(found.frame == 0);
            (frames, detections) = (frames + 1, detections + found.detections.len());
            output.advance_to(begun as f64 - 1.0 + found.progress);
            output.result(&found, found.detections.iter().map(|detection| row(&found, detection, timed)))
        })?;
        if frames > 0 {
            let (found, searched) =
                (counted(detections, "detection"), counted(frames, if timed { "frame" } else { "photo" }));
            let drawn = self.draw.map(|folder| format!(", drawn in {}", folder.display()));
            output.summarise(format_args!("{found} in {searched}{}.", cell(drawn)));
        }
        Ok(())
    }
}

fn row(found: &Found, detection: &Detection, timed: bool) -> Vec<String> {
    let Rect { x, y, width, height } = detection.bounds;
    let when = [found.frame.to_string(), cell(found.time_s.map(|time_s| format!("{time_s:.2}")))];
    let what = [
        detection.landmark.clone(),
        format!("{:.2}", detection.score),
        format!("{x:.0},{y:.0},{width:.0},{height:.0}"),
    ];
    [found.source.clone()].into_iter().chain(when.into_iter().filter(|_| timed)).chain(what).collect()
}

pub fn parse_score(text: &str) -> Result<f32, &'static str> {
    text.parse().ok().filter(|score| (0.0..=1.0).contains(score)).ok_or("a score is a number from 0 to 1")
}
