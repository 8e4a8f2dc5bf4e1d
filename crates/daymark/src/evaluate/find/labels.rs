//! Reading `truth.csv` and `models.csv`.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use super::FrameId;
use crate::evaluate::{Run, flag};
use crate::{Error, Lesson, Photo, Rect, Region, Result, Row};

/// The labelled frames, each with its true boxes.
pub(super) type Truth = BTreeMap<FrameId, Vec<Label>>;

pub(super) struct Label {
    pub landmark: String,
    pub bounds: Rect,
    /// It counts neither way.
    pub difficult: bool,
}

/// The views that are looked for together.
#[derive(Default)]
pub(super) struct Round(pub Vec<(String, Photo, Region)>);

impl Round {
    pub fn photos_by_landmark(&self) -> BTreeMap<String, Vec<PathBuf>> {
        let mut photos = BTreeMap::<_, Vec<_>>::new();
        self.0.iter().for_each(|(name, photo, _)| photos.entry(name.clone()).or_default().push(photo.name().into()));
        photos
    }
}

pub(super) fn truth(run: &mut Run) -> Result<Truth> {
    let table = run.table("truth.csv", &["source", "landmark", "x", "y", "w", "h"], &["frame", "difficult"])?;
    let mut truth = Truth::new();
    for row in table.rows() {
        let frame = row.number("frame")?.unwrap_or(0.0);
        if frame < 0.0 || frame.fract() != 0.0 {
            return Err(row.error(format!("the frame {frame} is not a whole number from 0")));
        }
        truth.entry((plain(&row.path("source")?), frame as u64)).or_default().extend(label(&row)?);
    }
    Ok(truth)
}

fn label(row: &Row) -> Result<Option<Label>> {
    match (row.text("landmark"), row.rect()?) {
        (None, None) => Ok(None),
        (Some(name), Some(bounds)) if bounds.width > 0.0 && bounds.height > 0.0 => {
            Ok(Some(Label { landmark: name.into(), bounds, difficult: flag(row, "difficult")? }))
        }
        _ => Err(row.error("give a landmark and a box with an area, or neither for a frame that shows none")),
    }
}

pub(super) fn rounds(run: &mut Run) -> Result<Vec<Round>> {
    let table = run.table("models.csv", &["landmark", "image"], &["round", "x", "y", "w", "h", "polygon"])?;
    let mut rounds = BTreeMap::<_, Round>::new();
    for row in table.rows() {
        let name = row.text("round").unwrap_or("1");
        if run.options.round.as_ref().is_none_or(|only| only == name) {
            let (Lesson { landmark, region, .. }, path) = (Lesson::from_row(row)?, plain(&row.path("image")?));
            rounds.entry(name).or_default().0.push((landmark, Photo::open(path)?, region));
        }
    }
    match &run.options.round {
        Some(name) if rounds.is_empty() => {
            Err(Error::bad_file(run.folder.join("models.csv").display(), format!("it has no round {name}")))
        }
        _ => Ok(rounds.into_values().collect()),
    }
}

/// The path without `./` or doubled separators, so that two spellings of it are equal.
fn plain(path: &Path) -> PathBuf {
    path.components().collect()
}
