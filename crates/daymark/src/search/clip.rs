//! Searching one video: whole frames ahead and in parallel, and the tracker behind them, in order.

use std::time::{Duration, Instant};

use daymark_vision::Pyramid;
use serde::{Deserialize, Serialize};

use super::{Event, Found, Job, Run};
use crate::draw::Canvas;
use crate::survey::{Crops, Gathered, OpenSightings};
use crate::track::{Searched, TrackerState};
use crate::{
    Detection, Frame, Moment, Result, Sighting, Source, Tracker, Video, VideoInfo, VideoWriter, for_each_ordered_within,
};

/// The pixels in flight for each thread, and the least and most frames. More frames let the next whole search start
/// while the tracker still waits for the last. Large frames cannot afford that, and one search of theirs fills every core.
const PIXELS_PER_THREAD: usize = 1 << 21;
const FRAMES_IN_FLIGHT: [usize; 2] = [2, 256];

/// The most work that a killed survey loses.
const CHECKPOINT: Duration = Duration::from_secs(3);

/// How long a frame lasts in a video that does not say.
const USUAL_FRAME_S: f64 = 0.04;

/// All that is needed to go on after a frame.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Checkpoint {
    after: Moment,
    tracker: TrackerState,
    open: OpenSightings,
}

/// What is found in a frame without knowing the ones before it.
enum Ahead {
    Detections(Vec<Detection>),
    Searched(Option<Searched>),
}

struct Clip<'a> {
    source: &'a Source,
    name: String,
    info: VideoInfo,
    frame_s: f64,
    tracker: Option<Tracker<'a>>,
    open: OpenSightings,
    crops: Option<Crops>,
    writer: Option<VideoWriter>,
    last: Option<Moment>,
    frames: u64,
    checkpointed: Instant,
}

/// Searches the job's video, from its start or from `checkpoint`.
pub(super) fn search_clip(run: &mut Run, job: &Job, checkpoint: Option<Checkpoint>) -> Result<()> {
    let (detector, options) = (run.detector, run.options);
    let finder = detector.finder().filter(|_| options.track);
    let opened = match (&checkpoint, job.source.path()) {
        (Some(checkpoint), Some(path)) => Video::resume(path, &options.video, checkpoint.after),
        _ => Video::read(&job.source.input(), &options.video),
    };
    let video = match opened {
        Ok(video) => video,
        Err(error) => return (run.emit)(Event::Failed(error)),
    };
    let mut clip = Clip::new(run, job, &video, finder.map(Tracker::new), checkpoint)?;

    let mut schedule = clip.tracker.as_ref().map(|tracker| tracker.state.schedule).unwrap_or_default();
    let affordable = PIXELS_PER_THREAD * rayon::current_num_threads() / (video.size().0 * video.size().1).max(1);
    let window = if video.is_fed() { 1 } else { affordable.clamp(FRAMES_IN_FLIGHT[0], FRAMES_IN_FLIGHT[1]) };
    let frames = video.map(|frame| frame.map(|frame| (finder.is_some_and(|it| schedule.is_due(it, &frame)), frame)));
    let look_ahead = |(is_due, frame): (bool, Frame)| match finder {
        Some(finder) => (Ahead::Searched(is_due.then(|| Tracker::search(finder, &Pyramid::new(&frame.image)))), frame),
        None => (Ahead::Detections(detector.find(&frame.image)), frame),
    };
    let mut damage = None;
    for_each_ordered_within(
        window,
        frames,
        |frame| frame.map(look_ahead),
        |looked| match looked {
            Ok((ahead, frame)) => clip.take(run, ahead, frame),
            Err(error) => {
                damage = Some(error);
                Ok(())
            }
        },
    )?;
    clip.finish(run, damage.is_none())?;
    damage.map_or(Ok(()), |error| (run.emit)(Event::Failed(error)))
}

/// The frames that are searched for each second, where that is known, and how long each stands for.
pub(super) fn pace(info: &VideoInfo, fps: Option<f64>) -> (Option<f64>, f64) {
    let rate = [info.frame_rate, fps].into_iter().flatten().reduce(f64::min);
    (rate, rate.map_or(USUAL_FRAME_S, f64::recip))
}

impl<'a> Clip<'a> {
    fn new(
        run: &Run,
        job: &'a Job,
        video: &Video,
        mut tracker: Option<Tracker<'a>>,
        checkpoint: Option<Checkpoint>,
    ) -> Result<Self> {
        let info = video.info();
        let (rate, frame_s) = pace(&info, run.options.video.fps);
        let drawing = job.drawing.as_ref().filter(|_| video.size() != (0, 0));
        let writer = drawing.map(|path| VideoWriter::create(path, video.size(), rate)).transpose()?;
        let (mut open, last) = (OpenSightings::default(), checkpoint.as_ref().map(|checkpoint| checkpoint.after));
        if let Some((tracker, checkpoint)) = tracker.as_mut().zip(checkpoint) {
            tracker.restore(checkpoint.tracker);
            open = checkpoint.open;
        }
        let crops = job.crops.as_deref().map(Crops::new);
        let (source, name) = (job.source, job.source.to_string());
        Ok(Self {
            source,
            name,
            info,
            frame_s,
            tracker,
            open,
            crops,
            writer,
            last,
            frames: 0,
            checkpointed: Instant::now(),
        })
    }

    /// Tracks, reports and draws the next frame.
    fn take(&mut self, run: &mut Run, ahead: Ahead, mut frame: Frame) -> Result<()> {
        let detections = match (ahead, &mut self.tracker) {
            (Ahead::Detections(detections), _) => detections,
            (Ahead::Searched(searched), tracker) => {
                tracker.as_mut().map_or(Vec::new(), |it| it.track_searched(&frame, searched))
            }
        };
        (self.last, self.frames) = (Some(frame.moment()), self.frames + 1);
        let ended = self.tracker.as_ref().map_or(Vec::new(), |tracker| {
            self.open.follow(&self.name, tracker, &detections, &frame, self.frame_s, self.crops.as_mut())
        });
        if let Some(writer) = &mut self.writer {
            Canvas(&mut frame.image).mark_all(&detections);
            writer.write(&frame)?;
        }
        (run.emit)(Event::Found(Found::in_frame(&self.name, &frame, self.info.duration_s, detections)))?;
        self.report(run, ended)?;
        if self.checkpointed.elapsed() > CHECKPOINT { self.checkpoint(run) } else { Ok(()) }
    }

    fn report(&mut self, run: &mut Run, ended: Vec<Gathered>) -> Result<()> {
        for Gathered { mut sighting, .. } in ended {
            self.crops.iter_mut().try_for_each(Crops::save)?;
            if let Some(trail) = &run.options.trail {
                let time = trail.time_in(&self.info, sighting.nearest_s).inspect(|&time| sighting.time = Some(time));
                match time.and_then(|time| trail.position_at(time)) {
                    Ok(position) => sighting.position = Some(position),
                    Err(cause) => {
                        let Sighting { source, landmark, nearest_s, .. } = &sighting;
                        (run.emit)(Event::Warning(format!(
                            "{source}: {landmark} at {nearest_s:.1} s has no position: {cause}"
                        )))?;
                    }
                }
            }
            run.sighted(sighting)?;
        }
        Ok(())
    }

    fn checkpoint(&mut self, run: &mut Run) -> Result<()> {
        self.checkpointed = Instant::now();
        let Some((journal, after)) = run.journal.as_mut().zip(self.last) else { return Ok(()) };
        self.crops.iter_mut().try_for_each(Crops::save)?;
        let tracker = self.tracker.as_ref().map(|tracker| tracker.state.clone()).unwrap_or_default();
        journal.mark(self.source, Some(Checkpoint { after, tracker, open: self.open.clone() }))
    }

    /// Ends the open sightings. A video that was interrupted or damaged keeps them open in the journal.
    fn finish(&mut self, run: &mut Run, is_whole: bool) -> Result<()> {
        let is_done = is_whole && !run.options.video.stop.is_requested();
        if !is_done {
            self.checkpoint(run)?;
        }
        let paused = run.journal.take_if(|_| !is_done);
        let open = self.open.end(|_| false);
        self.report(run, open)?;
        run.journal.iter_mut().try_for_each(|journal| journal.mark(self.source, None))?;
        run.journal = run.journal.take().or(paused);
        self.writer.iter_mut().try_for_each(VideoWriter::finish)?;
        match self.last {
            Some(last) if is_done && self.source.path().is_none() => {
                let (name, frames) = (&self.name, last.frame + 1);
                (run.emit)(Event::Note(format!(
                    "{name}: the stream has ended after {frames} frames, of which {} were searched",
                    self.frames
                )))
            }
            _ => Ok(()),
        }
    }
}
