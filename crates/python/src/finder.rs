//! Finding and tracking: in one picture, frame by frame, through files, and through pieces of a long video.

use std::path::PathBuf;
use std::sync::{Arc, Mutex, PoisonError};

use daymark::{
    Detector, Error, Event, FindOptions, Found, Frame, Landmark, Model, Piece, Result, SearchOptions, Span, Subjects,
    Target, VideoOptions,
};
use pyo3::prelude::*;

use crate::archive::Times;
use crate::errors::{Outcome, exception};
use crate::picture::Picture;
use crate::work::{Stream, run, run_here_if};
use crate::{from_json, to_json};

/// The events that a search may be ahead of its reader. More would only make a live feed lag.
const AHEAD: usize = 2;

#[pyclass(frozen, module = "daymark._native")]
pub struct Finder {
    detector: Arc<Detector>,
    #[pyo3(get)]
    min_score: f32,
}

/// A search's events, each as its JSON or else its exception.
#[pyclass(frozen, module = "daymark._native")]
pub struct Events(Stream<Event>);

type Following<'a> = daymark::Tracker<'a>;

self_cell::self_cell! {
    struct OwningTracker {
        owner: Arc<Detector>,
        #[not_covariant]
        dependent: Following,
    }
}

/// A tracker, and the number of frames that it has been given.
#[pyclass(frozen, module = "daymark._native")]
pub struct Tracker(Arc<Mutex<(OwningTracker, u64)>>);

#[pymethods]
impl Finder {
    /// Learns from each landmark's name, picture and region.
    #[staticmethod]
    fn learn(py: Python<'_>, views: Vec<(String, Picture, String)>, min_score: f32) -> Outcome<Self> {
        run(py, move |_| {
            let view = |(name, picture, region): (String, Picture, String)| {
                Landmark::check_name(&name)?;
                Ok((name, picture.photo()?, from_json(&region)?))
            };
            let views: Vec<_> = views.into_iter().map(view).collect::<Result<_>>()?;
            Ok(Self::new(Subjects::from_photos(views).targets()?, min_score))
        })
    }

    /// Unpickles.
    #[new]
    fn from_state(version: u32, models: &[u8], min_score: f32) -> Outcome<Self> {
        let views: Option<Vec<(String, u32, Model)>> =
            (version == Model::VERSION).then(|| postcard::from_bytes(models).ok()).flatten();
        let refusal = "this finder was pickled by another release of Daymark; keep landmarks in a Catalog";
        let views = views.ok_or_else(|| Error::Invalid(refusal.into()))?.into_iter();
        Ok(Self::new(views.map(|(landmark, view, model)| Target { landmark, view, model }).collect(), min_score))
    }

    fn __getnewargs__(&self) -> (u32, Vec<u8>, f32) {
        let views: Vec<_> =
            finder(&self.detector).targets().iter().map(|it| (&it.landmark, it.view, &it.model)).collect();
        (Model::VERSION, postcard::to_stdvec(&views).expect("models serialise"), self.min_score)
    }

    /// Each view's landmark.
    fn names(&self) -> Vec<String> {
        finder(&self.detector).targets().iter().map(|target| target.landmark.clone()).collect()
    }

    fn find(&self, py: Python<'_>, picture: Picture) -> Outcome<String> {
        let detector = self.detector.clone();
        run_here_if(py, picture.is_small(), move || {
            let image = picture.image()?;
            Ok(to_json(&Found::in_photo(picture.name.clone(), &image, detector.find(&image))))
        })
    }

    fn tracker(&self) -> Tracker {
        let tracker = OwningTracker::new(self.detector.clone(), |detector| Following::new(finder(detector)));
        Tracker(Arc::new(Mutex::new((tracker, 0))))
    }

    /// Searches files, folders and feeds, and reports their frames or else their sightings.
    fn search(&self, paths: Vec<PathBuf>, fps: Option<f64>, gives_frames: bool) -> Events {
        let detector = self.detector.clone();
        Events(Stream::start(AHEAD, move |stop, send| {
            let listed = daymark::sources(&paths).into_iter();
            let sources: Vec<_> = listed.filter_map(|it| it.map_err(|error| send(Event::Failed(error))).ok()).collect();
            let video = VideoOptions { fps, stop: stop.clone(), ..VideoOptions::default() };
            daymark::search(&detector, &sources, &SearchOptions { video, ..SearchOptions::default() }, |event| {
                match event {
                    Event::Found(_) if gives_frames => send(event),
                    Event::Sighting(_) if !gives_frames => send(event),
                    Event::Failed(_) => send(event),
                    _ => {}
                }
                Ok(())
            })
        }))
    }

    /// Searches one span of a video, for `join_pieces`.
    fn search_piece(&self, py: Python<'_>, path: PathBuf, span: Times, fps: Option<f64>) -> Outcome<String> {
        let (detector, span) = (self.detector.clone(), Span { from_s: span.0, to_s: span.1 });
        run(py, move |stop| {
            let options = VideoOptions { fps, stop: stop.clone(), ..VideoOptions::default() };
            Ok(to_json(&Piece::search(finder(&detector), &path, span, &options)))
        })
    }
}

impl Finder {
    pub fn new(targets: Vec<Target>, min_score: f32) -> Self {
        Self { detector: Arc::new(daymark::Finder::new(targets, FindOptions { min_score }).into()), min_score }
    }
}

fn finder(detector: &Detector) -> &daymark::Finder {
    detector.finder().expect("it was made from a finder")
}

#[pymethods]
impl Events {
    fn __iter__(this: PyRef<'_, Self>) -> PyRef<'_, Self> {
        this
    }

    fn __next__(&self, py: Python<'_>) -> Outcome<Option<(String, Option<PyErr>)>> {
        Ok(self.0.next(py)?.map(|event| match event {
            Event::Found(found) => (to_json(&found), None),
            Event::Sighting(sighting) => (to_json(&sighting), None),
            Event::Failed(error) => (String::new(), Some(exception(error))),
            _ => unreachable!("`search` sends no other event"),
        }))
    }
}

#[pymethods]
impl Tracker {
    fn track(&self, py: Python<'_>, picture: Picture, time_s: f64) -> Outcome<String> {
        let state = self.0.clone();
        run_here_if(py, picture.is_small(), move || {
            let (tracker, frames) = &mut *state.lock().unwrap_or_else(PoisonError::into_inner);
            let frame = Frame { index: *frames, time_s, image: picture.image()?.into_owned() };
            *frames += 1;
            let detections = tracker.with_dependent_mut(|_, tracker| tracker.track(&frame));
            let found = Found::in_photo(picture.name.clone(), &frame.image, detections);
            Ok(to_json(&Found { frame: frame.index, time_s: Some(time_s), ..found }))
        })
    }
}
