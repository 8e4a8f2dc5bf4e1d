//! The report on `find`, after the fingerprints paper's figures 7 and 9.

use std::collections::{BTreeMap, HashMap};
use std::path::Path;

use rayon::prelude::*;

use super::FrameId;
use super::figures::f1_by_landmark;
use super::labels::Truth;
use super::trial::Trial;
use crate::evaluate::curves::{Answers, plots};
use crate::evaluate::{PICTURE_SIDE, WORST};
use crate::fingerprints::STAGES;
use crate::report::{Figure, Ink, Page, bars};
use crate::{Polygon, Source, Video};

/// The landmarks whose curves share a plot.
const CURVES_PER_PLOT: usize = 6;
/// Neighbouring frames of a video look alike, so no more than this many are shown.
const PICTURES_PER_VIDEO: usize = 3;

/// An error to show.
struct Exhibit<'a> {
    frame: &'a FrameId,
    landmark: &'a str,
    badness: f32,
    /// The false detection, and its caption; or the caption of a miss.
    outline: Option<&'a Polygon>,
    caption: String,
}

pub(super) fn illustrate(page: &mut Page, trials: &[Trial], truth: &Truth, files: &[Source]) {
    let videos: Vec<_> = files.iter().filter(|file| file.is_video()).filter_map(Source::path).collect();
    draw_curves(page, trials);
    page.heading("F1 by landmark").sheet([bars("F1, as the mean of the rounds", &f1_by_landmark(trials))]);
    count_levels(page, trials);
    if !videos.is_empty() {
        page.heading("First frame of recognition").table(
            ["Video", "Landmark", "First in view", "First recognised", "Width then, in pixels"],
            trials.iter().flat_map(|trial| videos.iter().filter_map(move |video| first_recognition(trial, video))),
        );
    }
    page.heading("Worst misses").paragraph("The largest true boxes that no detection took. True boxes are green.");
    page.sheet(pictures(trials.iter().flat_map(misses).collect(), truth, &videos));
    page.heading("Worst false alarms").paragraph("The highest scores that took no true box, in red.");
    page.sheet(pictures(trials.iter().flat_map(false_alarms).collect(), truth, &videos));
}

fn draw_curves(page: &mut Page, trials: &[Trial]) {
    let mut rounds = BTreeMap::<&str, Vec<_>>::new();
    trials.iter().for_each(|trial| rounds.entry(&trial.landmark).or_default().push(&trial.answers));
    let pooled: Vec<_> = rounds.into_iter().map(|(name, rounds)| (name, Answers::pooled(rounds))).collect();
    let all = Answers::pooled(pooled.iter().map(|(_, answers)| answers));
    let mut sets = vec![("all landmarks", &all)];
    sets.extend(pooled.iter().map(|(name, answers)| (*name, answers)).filter(|_| pooled.len() > 1));
    page.heading("Curves").paragraph(
        "Each frame's best detection of each landmark, as the threshold falls to the least score. \
         A lower --min-score draws them further.",
    );
    page.sheet(sets.chunks(CURVES_PER_PLOT).flat_map(plots));
}

fn count_levels(page: &mut Page, trials: &[Trial]) {
    let levels: Vec<_> = trials.iter().flat_map(|trial| &trial.hits).filter_map(|hit| hit.1.evidence.level).collect();
    let count = |level: u32| (format!("level {level}"), levels.iter().filter(|&&other| other == level).count() as f64);
    if !levels.is_empty() {
        let counts: Vec<_> = (1..=STAGES as u32).map(count).collect();
        page.heading("First detections by cascade level");
        page.sheet([bars("Right detections, by the first stage that accepted them", &counts)]);
    }
}

fn first_recognition(trial: &Trial, video: &Path) -> Option<[String; 5]> {
    let hit = trial.hits.iter().find(|((path, _), ..)| path == video);
    let missed = trial.misses.iter().find(|((path, _), _)| path == video).map(|((_, frame), _)| *frame);
    let in_view = hit.map(|((_, frame), ..)| *frame).into_iter().chain(missed).min()?;
    let [recognised, width] = hit.map_or(["never".into(), String::new()], |((_, frame), detection, _)| {
        [frame.to_string(), format!("{:.0}", detection.bounds.width)]
    });
    Some([video.display().to_string(), trial.landmark.clone(), in_view.to_string(), recognised, width])
}

fn misses(trial: &Trial) -> impl Iterator<Item = Exhibit<'_>> {
    trial.misses.iter().map(|(frame, bounds)| {
        let caption = format!("{}, {:.0} pixels wide", trial.landmark, bounds.width);
        Exhibit { frame, landmark: &trial.landmark, badness: bounds.area(), outline: None, caption }
    })
}

fn false_alarms(trial: &Trial) -> impl Iterator<Item = Exhibit<'_>> {
    trial.false_alarms.iter().map(|(frame, detection)| {
        let (outline, caption) =
            (Some(&detection.outline), format!("{}, score {:.2}", trial.landmark, detection.score));
        Exhibit { frame, landmark: &trial.landmark, badness: detection.score, outline, caption }
    })
}

fn pictures(mut exhibits: Vec<Exhibit>, truth: &Truth, videos: &[&Path]) -> Vec<Figure> {
    exhibits.sort_by(|a, b| b.badness.total_cmp(&a.badness));
    let mut shown = HashMap::new();
    exhibits.retain(|Exhibit { frame: (path, _), .. }| {
        let most = if videos.contains(&path.as_path()) { PICTURES_PER_VIDEO } else { 1 };
        *shown.entry(path).and_modify(|count| *count += 1).or_insert(1) <= most
    });
    let draw = |exhibit: Exhibit| {
        let mut figure = picture(exhibit.frame, videos.contains(&exhibit.frame.0.as_path()));
        let labels = truth[exhibit.frame].iter().filter(|label| label.landmark == exhibit.landmark);
        labels.for_each(|label| figure.outline(&label.bounds.outline(), Ink::Green));
        exhibit.outline.inspect(|outline| figure.outline(outline, Ink::Red));
        figure.captioned(exhibit.caption)
    };
    exhibits.into_par_iter().take(WORST).map(draw).collect()
}

fn picture((path, frame): &FrameId, is_video: bool) -> Figure {
    let name = path.display().to_string();
    if !is_video {
        return Figure::photo(&name, PICTURE_SIDE).captioned(name);
    }
    let decoded = Video::open(path).ok().and_then(|mut video| video.nth(*frame as usize)?.ok());
    let figure = decoded.map_or(Figure::blank(PICTURE_SIDE as f32, 1.0), |it| Figure::picture(&it.image, PICTURE_SIDE));
    figure.captioned(format!("{name}, frame {frame}"))
}
