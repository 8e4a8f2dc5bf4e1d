//! Learning landmarks into a catalog: read each photo, rate it, learn its model, and commit in batches.

mod lesson;

use std::collections::HashMap;
use std::path::Path;
use std::time::{Duration, Instant};

use daymark_vision::Image;
use serde::Serialize;

pub use self::lesson::{Lesson, Lessons, PhotoSource};
use crate::catalog::{Added, Addition, NewView, sha256};
use crate::identify;
use crate::search::MODEL_PART;
use crate::{
    Catalog, Error, Landmark, Model, Part, Photo, Position, Rating, Region, Result, View, for_each_ordered_within, rate,
};

/// A batch is committed when it holds this many bytes or is this old. Larger ones sync the disk less often, while
/// smaller ones hold less memory and lose less to an interruption.
const BATCH_BYTES: usize = 16 << 20;
const BATCH_AGE: Duration = Duration::from_secs(1);

/// Photos that each thread may be ahead, to keep it busy during a commit.
const AHEAD_PER_THREAD: usize = 12;

/// Lessons whose landmarks are looked up in one query.
const LOOKED_UP_AT_ONCE: usize = 256;

/// A view that is safely in the catalog.
#[derive(Clone, Debug, Serialize)]
pub struct Learned {
    /// Its landmark's name.
    pub landmark: String,
    /// Its number among the landmark's views.
    pub view: u32,
    /// The photo's path or name, as it was given.
    pub source: String,
    /// False when the landmark had this very view already.
    pub new: bool,
    /// Where the camera stood.
    pub position: Option<Position>,
    /// How good the photo is to learn from. A view that was there already is not rated again.
    pub rating: Option<Rating>,
}

/// A lesson that has been learned, and not yet committed.
struct Prepared {
    addition: Addition,
    rating: Option<Rating>,
}

/// Learns on every core, and calls `report` for each lesson in order, once it is committed or has failed.
///
/// A lesson that fails does not stop the others; only a failure of the catalog does. Views that the catalog already
/// has are not added twice, so an interrupted run can simply be repeated.
pub fn learn(
    catalog: &Catalog,
    lessons: impl IntoIterator<Item = Result<Lesson>>,
    mut report: impl FnMut(Result<Learned>),
) -> Result<()> {
    let (mut batch, mut bytes, mut started) = (Vec::new(), 0, Instant::now());
    let prepare = |(lesson, known): (Result<Lesson>, Vec<View>)| prepare(lesson?, &known);
    let window = AHEAD_PER_THREAD * rayon::current_num_threads();
    for_each_ordered_within(window, with_known_views(catalog, lessons.into_iter()), prepare, |prepared| {
        bytes += prepared.as_ref().map_or(0, Prepared::bytes);
        batch.push(prepared);
        if bytes >= BATCH_BYTES || started.elapsed() >= BATCH_AGE {
            commit(catalog, std::mem::take(&mut batch), &mut report)?;
            (bytes, started) = (0, Instant::now());
        }
        Ok(())
    })?;
    commit(catalog, batch, &mut report)
}

/// Learns one view, and commits it.
pub fn learn_one(catalog: &Catalog, lesson: Lesson) -> Result<Learned> {
    let mut outcome = None;
    learn(catalog, [Ok(lesson)], |learned| outcome = Some(learned))?;
    outcome.expect("every lesson is reported")
}

/// Pairs each lesson with the views that its landmark has, which need not be learned again.
fn with_known_views(
    catalog: &Catalog,
    mut lessons: impl Iterator<Item = Result<Lesson>>,
) -> impl Iterator<Item = (Result<Lesson>, Vec<View>)> {
    let chunks = std::iter::from_fn(move || {
        let (mut chunk, mut bytes) = (Vec::new(), 0);
        while chunk.len() < LOOKED_UP_AT_ONCE
            && bytes < BATCH_BYTES
            && let Some(lesson) = lessons.next()
        {
            bytes += lesson.as_ref().map_or(0, |lesson| lesson.photo.bytes_held());
            chunk.push(lesson);
        }
        let names: Vec<_> = chunk.iter().flatten().map(|lesson| lesson.landmark.as_str()).collect();
        // This only saves work. If the catalog is failing, the commit says so.
        let found = catalog.landmarks_by_name(&names).unwrap_or_default();
        let known: HashMap<_, _> = found.into_iter().map(|landmark| (landmark.name, landmark.views)).collect();
        (!chunk.is_empty()).then(|| {
            chunk.into_iter().map(move |lesson| {
                let views = lesson.as_ref().ok().and_then(|lesson| known.get(&lesson.landmark));
                (lesson, views.cloned().unwrap_or_default())
            })
        })
    });
    chunks.fuse().flatten()
}

fn prepare(lesson: Lesson, known: &[View]) -> Result<Prepared> {
    let Lesson { landmark, photo, region, details, camera, expect, keep_details } = lesson;
    Landmark::check_name(&landmark)?;
    details.check()?;
    let photo = photo.open()?;
    let sha256 = sha256(photo.bytes());
    let is_new = !known.iter().any(|view| view.shows(&sha256, &region));
    let image = is_new.then(|| decode_view(&photo, &region)).transpose()?;
    let rating = image.as_ref().map(|image| rate(image, &region));
    let parts = image.map(|image| learn_parts(&image, &region)).unwrap_or_default();
    let position = photo.fix().map(|fix| fix.position).or(camera);
    let view = NewView { source: file_name(photo.name()), photo, sha256, region, position, parts };
    Ok(Prepared { addition: Addition { landmark, expect, details, keep_details, view }, rating })
}

/// A photo's pixels, once it is sure that `region` picks out some of them.
pub fn decode_view(photo: &Photo, region: &Region) -> Result<Image> {
    let (width, height) = photo.size();
    region.check(width, height).map_err(|cause| Error::bad_file(photo.name(), cause))?;
    let (image, bounds) = (photo.decode()?, region.bounds(width, height));
    let span = |start: f32, length: f32, side: usize| start as usize..side.min((start + length).ceil() as usize);
    let mut rows = span(bounds.y, bounds.height, height).map(|y| &image.row(y)[span(bounds.x, bounds.width, width)]);
    if rows.all(|row| row.iter().all(|pixel| pixel[3] == 0)) {
        return Err(Error::bad_file(photo.name(), format!("the {region} is transparent")));
    }
    Ok(image)
}

/// The parts of a view's model that are learned at once. The others wait until something needs them.
fn learn_parts(image: &Image, region: &Region) -> Vec<(Part, Vec<u8>)> {
    let mut parts = vec![(identify::PART, identify::Scene::new(&image.to_gray(), region).to_bytes())];
    // Someone who marks out a landmark means to find it. A whole photo is more likely one of thousands to identify.
    if *region != Region::Whole || image.values().iter().any(|pixel| pixel[3] < u8::MAX) {
        parts.push((MODEL_PART, Part::encode(&Model::learn(image, region))));
    }
    parts
}

fn commit(catalog: &Catalog, batch: Vec<Result<Prepared>>, report: &mut impl FnMut(Result<Learned>)) -> Result<()> {
    let additions: Vec<_> = batch.iter().flatten().map(|prepared| &prepared.addition).collect();
    let mut outcomes = if additions.is_empty() { Vec::new() } else { catalog.add(&additions)? }.into_iter();
    for prepared in batch {
        report(prepared.and_then(|it| Ok(it.committed_as(outcomes.next().expect("one for each addition")?))));
    }
    Ok(())
}

impl Prepared {
    fn bytes(&self) -> usize {
        let view = &self.addition.view;
        view.photo.bytes().len() + view.parts.iter().map(|(_, bytes)| bytes.len()).sum::<usize>()
    }

    fn committed_as(self, Added { view, is_new }: Added) -> Learned {
        let (landmark, source) = (self.addition.landmark, self.addition.view.photo.name().to_owned());
        Learned { landmark, view: view.number, source, new: is_new, position: view.position, rating: self.rating }
    }
}

/// A catalog is shared and served, so it keeps no folder names.
fn file_name(path: &str) -> String {
    const MAX_CHARS: usize = 255;

    let name = Path::new(path).file_name().unwrap_or_default().to_string_lossy();
    name.chars().filter(|letter| !letter.is_control()).take(MAX_CHARS).collect()
}
