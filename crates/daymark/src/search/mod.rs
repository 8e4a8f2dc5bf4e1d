//! Running a [`Detector`] over photos and videos: in parallel, in order, and in bounded memory.

mod clip;
mod journal;
mod pieces;
mod targets;

use std::path::{Path, PathBuf};

use daymark_vision::Image;
use serde::Serialize;

use self::clip::search_clip;
use self::journal::{Earlier, Journal};
pub use self::pieces::{Piece, Span};
pub(crate) use self::targets::MODEL_PART;
use crate::draw::Canvas;
use crate::media::{Names, save_picture};
use crate::survey::Crops;
use crate::{
    Detection, Detector, Error, Frame, Moment, Photo, Result, Sighting, Source, Trail, VideoOptions, for_each_ordered,
};

/// How [`search`] works, and what it writes.
#[derive(Clone, Debug)]
pub struct SearchOptions {
    /// Follow landmarks through video, where the method can. Otherwise each frame is searched as a photo.
    pub track: bool,
    /// How video is read. Its `stop` ends the whole search.
    pub video: VideoOptions,
    /// A folder for a copy of each source with its landmarks outlined, named as in `street.found.jpg`.
    pub draw: Option<PathBuf>,
    /// A folder for each sighting's best crop.
    pub crops: Option<PathBuf>,
    /// Where the camera was, which gives sightings in video their positions.
    pub trail: Option<Trail>,
    /// A file in which progress is kept. What it records as done is not searched again, but its sightings are reported.
    pub journal: Option<PathBuf>,
}

/// What [`search`] reports, in the order of its sources.
#[derive(Debug)]
pub enum Event {
    /// It turns to the source at this index.
    Began(usize),
    /// A photo or frame has been searched.
    Found(Found),
    /// A sighting has ended.
    Sighting(Sighting),
    /// Something that is no fault, such as the end of a stream.
    Note(String),
    /// A result lacks something.
    Warning(String),
    /// A source cannot be read, or not to its end. The others are still searched.
    Failed(Error),
}

/// What was found in one photo or video frame.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Found {
    /// The source's name: a file's path as it was given.
    pub source: String,
    /// The frame's number, from 0. It is 0 for a photo.
    pub frame: u64,
    /// Seconds since the start of a video.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub time_s: Option<f64>,
    /// The upright picture's width.
    pub width: usize,
    /// The upright picture's height.
    pub height: usize,
    /// Every instance of every landmark, best first.
    pub detections: Vec<Detection>,
    /// How much of this file has been searched, from 0 to 1.
    #[serde(skip)]
    pub progress: f64,
}

/// One source, and where what is made of it goes.
struct Job<'a> {
    index: usize,
    source: &'a Source,
    drawing: Option<PathBuf>,
    crops: Option<PathBuf>,
}

struct Run<'a> {
    detector: &'a Detector,
    options: &'a SearchOptions,
    journal: Option<Journal>,
    emit: &'a mut dyn FnMut(Event) -> Result<()>,
}

impl Default for SearchOptions {
    fn default() -> Self {
        Self { track: true, video: VideoOptions::default(), draw: None, crops: None, trail: None, journal: None }
    }
}

/// Searches each source. Only an error from `emit`, or from writing an output, stops the search.
pub fn search(
    detector: &Detector,
    sources: &[Source],
    options: &SearchOptions,
    mut emit: impl FnMut(Event) -> Result<()>,
) -> Result<()> {
    let journal = options.journal.as_ref().map(|path| Journal::open(path, settings(detector, options))).transpose()?;
    let mut run = Run { detector, options, journal, emit: &mut emit };
    let jobs = plan(sources, options)?;
    let batches = jobs.chunk_by(|a, b| !a.source.is_video() && !b.source.is_video());
    batches.take_while(|_| !options.video.stop.is_requested()).try_for_each(|batch| match batch {
        [video] if video.source.is_video() => run.search_video(video),
        photos => run.search_photos(photos),
    })
}

fn plan<'a>(sources: &'a [Source], options: &SearchOptions) -> Result<Vec<Job<'a>>> {
    for folder in [&options.draw, &options.crops].into_iter().flatten() {
        std::fs::create_dir_all(folder).map_err(Error::io(folder))?;
    }
    let mut names = Names::default();
    let job = |(index, source): (usize, &'a Source)| {
        let (stem, extension) = (names.next(source), if source.is_video() { "mp4" } else { "jpg" });
        let drawing = options.draw.as_ref().map(|folder| folder.join(format!("{stem}.found.{extension}")));
        Job { index, source, drawing, crops: options.crops.as_ref().map(|folder| folder.join(stem)) }
    };
    Ok(sources.iter().enumerate().map(job).collect())
}

/// A checksum of what decides the sightings, so that a journal is not continued by another survey.
fn settings(detector: &Detector, options: &SearchOptions) -> u32 {
    let targets = detector.finder().map(|finder| {
        let views = finder.targets().iter().map(|it| (&it.landmark, it.view, it.model.photo_from_unit));
        (views.collect::<Vec<_>>(), finder.least_odds())
    });
    let trail = options.trail.as_ref().map(|trail| (trail.start, trail.clock_offset));
    let settings = (targets, detector.description(), options.track, options.video.fps, options.crops.is_some(), trail);
    crc32fast::hash(&serde_json::to_vec(&settings).expect("plain data serialises"))
}

impl Run<'_> {
    fn search_video(&mut self, job: &Job) -> Result<()> {
        (self.emit)(Event::Began(job.index))?;
        let Some(Earlier { sightings, checkpoint }) = self.earlier(job) else { return search_clip(self, job, None) };
        sightings.into_iter().map(Event::Sighting).try_for_each(&mut *self.emit)?;
        checkpoint.map_or(Ok(()), |checkpoint| search_clip(self, job, Some(checkpoint)))
    }

    fn search_photos(&mut self, jobs: &[Job]) -> Result<()> {
        let (detector, stop) = (self.detector, &self.options.video.stop);
        let jobs: Vec<_> = jobs.iter().map(|job| (job, self.earlier(job))).collect();
        let search = |(job, earlier): (&'_ Job, Option<Earlier>)| match earlier {
            _ if stop.is_requested() => None,
            Some(earlier) => Some((job.index, job.source.clone(), Ok((None, earlier.sightings)))),
            None => Some((
                job.index,
                job.source.clone(),
                search_photo(detector, job).map(|(found, sightings)| (Some(found), sightings)),
            )),
        };
        for_each_ordered(jobs.into_iter().take_while(|_| !stop.is_requested()), search, |searched| {
            let Some((index, source, outcome)) = searched else { return Ok(()) };
            (self.emit)(Event::Began(index))?;
            match outcome {
                Err(error) => (self.emit)(Event::Failed(error)),
                Ok((None, earlier)) => earlier.into_iter().map(Event::Sighting).try_for_each(&mut *self.emit),
                Ok((Some(found), sightings)) => {
                    (self.emit)(Event::Found(found))?;
                    sightings.into_iter().try_for_each(|sighting| self.sighted(sighting))?;
                    self.journal.iter_mut().try_for_each(|journal| journal.mark(&source, None))
                }
            }
        })
    }

    fn earlier(&mut self, job: &Job) -> Option<Earlier> {
        self.journal.as_mut()?.take(job.source)
    }

    fn sighted(&mut self, sighting: Sighting) -> Result<()> {
        self.journal.iter_mut().try_for_each(|journal| journal.add(&sighting))?;
        (self.emit)(Event::Sighting(sighting))
    }
}

/// Each detection in a photo is a sighting too, made where the photo says that it was taken.
fn search_photo(detector: &Detector, job: &Job) -> Result<(Found, Vec<Sighting>)> {
    let photo = Photo::open(job.source.path().unwrap_or(Path::new("")))?;
    let mut image = photo.decode()?;
    let found = Found::in_photo(job.source.to_string(), &image, detector.find(&image));
    let position = photo.fix().map(|fix| fix.position);
    let sighting = |(number, detection)| Sighting {
        position,
        ..Sighting::new(&found.source, detection, number, Moment::default())
    };
    let mut sightings: Vec<_> = (1..).zip(&found.detections).map(sighting).collect();
    if let Some(mut crops) = job.crops.as_deref().map(Crops::new) {
        sightings.iter_mut().for_each(|sighting| crops.cut(sighting, &image));
        crops.save()?;
    }
    if let Some(drawing) = &job.drawing {
        Canvas(&mut image).mark_all(&found.detections);
        save_picture(image, drawing)?;
    }
    Ok((found, sightings))
}

impl Found {
    /// The detections in a photo.
    pub fn in_photo(source: String, image: &Image, detections: Vec<Detection>) -> Self {
        Self { source, frame: 0, time_s: None, width: image.width(), height: image.height(), detections, progress: 1.0 }
    }

    fn in_frame(source: &str, frame: &Frame, duration_s: Option<f64>, detections: Vec<Detection>) -> Self {
        let progress = duration_s.filter(|&it| it > 0.0).map_or(0.0, |it| (frame.time_s / it).clamp(0.0, 1.0));
        let found = Self::in_photo(source.into(), &frame.image, detections);
        Self { frame: frame.index, time_s: Some(frame.time_s), progress, ..found }
    }
}
