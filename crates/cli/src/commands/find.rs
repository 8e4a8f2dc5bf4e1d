use std::path::PathBuf;

use clap::Args;
use daymark::{Detection, Error, FindOptions, Finder, Found, Photo, Rect, Region, Result, Source, Target};

use super::Context;
use super::learn::RegionArguments;
use crate::output::{cell, counted, widest};

/// Find landmarks in photos and video, and outline them
#[derive(Args)]
pub struct Find {
    /// Photos, videos, or folders of them
    #[arg(value_name = "SOURCE", required = true)]
    sources: Vec<PathBuf>,

    /// Look for what this photo shows, and use no catalog
    #[arg(long, value_name = "PHOTO")]
    model: Option<PathBuf>,

    #[command(flatten)]
    region: RegionArguments,

    /// Look only for this landmark of the catalog; may be repeated
    #[arg(long = "landmark", value_name = "NAME", conflicts_with = "model")]
    landmarks: Vec<String>,

    /// Write a copy of each source into this folder, with its landmarks outlined
    #[arg(long, value_name = "FOLDER")]
    draw: Option<PathBuf>,

    /// The least score to report, from 0 to 1. Lower finds more, and is wrong more often
    #[arg(long, value_name = "SCORE", value_parser = parse_score, default_value_t = FindOptions::default().min_score)]
    min_score: f32,
}

impl Find {
    pub fn run(self, context: &mut Context) -> Result<()> {
        context.output.start_waiting("Preparing the landmarks");
        let targets = match (&self.model, self.region.region()) {
            (Some(photo), region) => vec![Target::from_photo(&Photo::open(photo)?, &region)?],
            (None, Region::Whole) => Target::from_catalog(&context.open_catalog()?, &self.landmarks)?,
            (None, region) => return Err(Error::Invalid(format!("the {region} needs a --model photo to lie in"))),
        };
        let output = &mut context.output;
        let sources: Vec<_> =
            daymark::sources(&self.sources).into_iter().filter_map(|it| output.or_report(it)).collect();
        let mut columns = vec![("source", widest(sources.iter().map(|source| source.path().display())))];
        let timed = sources.iter().any(|source| matches!(source, Source::Video(_)));
        columns.extend([("frame", 6), ("time", 8)].into_iter().filter(|_| timed));
        columns.extend([("landmark", widest(targets.iter().map(|it| &it.landmark))), ("score", 0), ("box", 0)]);
        output.columns(&columns);
        output.start_progress(Some(sources.len() as u64), "files");

        let finder = Finder::new(targets, FindOptions { min_score: self.min_score });
        let (mut begun, mut frames, mut detections) = (0, 0, 0);
        daymark::search(&finder, &sources, self.draw.as_deref(), |found| {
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
