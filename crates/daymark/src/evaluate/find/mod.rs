//! Scoring `find`.

mod figures;
mod labels;
mod report;
mod trial;

use std::collections::{BTreeMap, HashMap};
use std::path::PathBuf;
use std::time::{Duration, Instant};

use self::labels::{Round, Truth};
use self::trial::Trial;
use super::{Evaluation, Run};
use crate::{Detection, Detector, Error, Event, FindOptions, Result, SearchOptions, Source, Subjects, search, sources};

/// A file, and a frame of it.
type FrameId = (PathBuf, u64);

/// The time that learning and searching took, and how many views and frames that was for.
#[derive(Default)]
struct Effort {
    learning: (Duration, usize),
    searching: (Duration, usize),
}

pub(super) fn evaluate(run: &mut Run) -> Result<Evaluation> {
    let (truth, rounds) = (labels::truth(run)?, labels::rounds(run)?);
    let learned = rounds.iter().flat_map(|round| &round.0).map(|(name, ..)| name.as_str()).collect();
    let labelled = truth.values().flatten().map(|label| label.landmark.as_str());
    run.warn_of_strangers("truth.csv has landmarks with no model, which are not scored", labelled, &learned);
    let mut paths: Vec<_> = truth.keys().map(|(path, _)| path).collect();
    paths.dedup();
    let files: Vec<_> = sources(&paths).into_iter().collect::<Result<_>>()?;

    let (mut trials, mut effort) = (Vec::new(), Effort::default());
    for round in rounds {
        let landmarks = round.photos_by_landmark();
        let found = search_round(run, round, &files, &truth, &mut effort)?;
        trials.extend(landmarks.into_iter().map(|(name, photos)| Trial::judge(name, &photos, &truth, &found)));
    }
    let mut absent: Vec<_> =
        trials.iter().filter(|it| it.answers.answerable == 0).map(|it| it.landmark.as_str()).collect();
    if absent.len() == trials.len() {
        let cause = "it has no box of a landmark of models.csv, besides difficult ones and the model photos' own";
        return Err(Error::bad_file(run.folder.join("truth.csv").display(), cause));
    }
    absent.sort_unstable();
    absent.dedup();
    if !absent.is_empty() {
        run.warn(format!("truth.csv has no box to find of {}, whose F1 is left out", absent.join(", ")));
    }
    Ok(run.conclude(figures::figures(&trials, &effort), |page| report::illustrate(page, &trials, &truth, &files)))
}

/// The detections in each labelled frame.
fn search_round(
    run: &mut Run,
    round: Round,
    files: &[Source],
    truth: &Truth,
    effort: &mut Effort,
) -> Result<BTreeMap<FrameId, Vec<Detection>>> {
    let (started, views) = (Instant::now(), round.0.len());
    let options = run.options.min_score.map_or_else(FindOptions::default, |min_score| FindOptions { min_score });
    let detector = Detector::new(&Subjects::from_photos(round.0), &run.options.method, options)?;
    detector.warnings().iter().for_each(|warning| run.warn(warning.clone()));
    effort.learning = (effort.learning.0 + started.elapsed(), effort.learning.1 + views);

    let (started, mut found, mut lengths) = (Instant::now(), BTreeMap::new(), HashMap::new());
    search(&detector, files, &SearchOptions::default(), |event| {
        let outcome = match event {
            Event::Found(found) => Ok(found),
            Event::Failed(error) => Err(error),
            _ => return Ok(()),
        };
        if let Some(frame) = run.item(outcome) {
            let id = (PathBuf::from(frame.source), frame.frame);
            lengths.insert(id.0.clone(), frame.frame + 1);
            effort.searching.1 += 1;
            if truth.contains_key(&id) {
                found.insert(id, frame.detections);
            }
        }
        Ok(())
    })?;
    effort.searching.0 += started.elapsed();
    for (path, frame) in truth.keys() {
        if let Some(length) = lengths.get(path).copied().filter(|length| frame >= length) {
            lengths.remove(path);
            let cause = format!("truth.csv names frame {frame}, and its frames are 0 to {}", length - 1);
            run.item::<()>(Err(Error::bad_file(path.display(), cause)));
        }
    }
    Ok(found)
}
