//! Running a [`Detector`] over photos and videos: in parallel, in order, and in bounded memory.

mod drawings;
mod targets;

use std::path::{Path, PathBuf};

use daymark_vision::Image;
use serde::Serialize;

use self::drawings::{Drawings, mark_all, save_picture};
pub(crate) use self::targets::MODEL_PART;
use crate::{
    Detection, Detector, Frame, Photo, Result, Source, Video, VideoWriter, for_each_ordered, for_each_ordered_within,
};

/// The pixels of a video that may wait for a thread, besides a frame for each. Small frames need a longer queue, so
/// that threads do not sleep while it is filled, and large ones cannot afford it.
const QUEUED_PIXELS: usize = 1 << 20;

/// What was found in one photo or video frame.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Found {
    /// The file's path, as it was given.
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

/// Searches each source, and calls `emit` for each photo and frame in order, or for a source that has failed.
///
/// With `draw`, a copy of each source with its landmarks outlined goes into that folder. Only an error from `emit`,
/// or from writing there, stops the search.
pub fn search(
    detector: &Detector,
    sources: &[Source],
    draw: Option<&Path>,
    mut emit: impl FnMut(Result<Found>) -> Result<()>,
) -> Result<()> {
    let mut drawings = draw.map(Drawings::new).transpose()?;
    let jobs: Vec<_> = sources.iter().map(|source| (source, drawings.as_mut().map(|it| it.path_for(source)))).collect();
    for run in jobs.chunk_by(|a, b| matches!((a.0, b.0), (Source::Photo(_), Source::Photo(_)))) {
        match run {
            [(Source::Video(path), drawing)] => search_video(detector, path, drawing.as_deref(), &mut emit)?,
            photos => {
                for_each_ordered(photos, |(photo, drawing)| search_photo(detector, photo.path(), drawing), &mut emit)?
            }
        }
    }
    Ok(())
}

fn search_photo(detector: &Detector, path: &Path, drawing: &Option<PathBuf>) -> Result<Found> {
    let mut image = Photo::open(path)?.decode()?;
    let found = Found::in_photo(path.display().to_string(), &image, detector.find(&image));
    if let Some(drawing) = drawing {
        mark_all(&mut image, &found.detections);
        save_picture(image, drawing)?;
    }
    Ok(found)
}

fn search_video(
    detector: &Detector,
    path: &Path,
    drawing: Option<&Path>,
    emit: &mut impl FnMut(Result<Found>) -> Result<()>,
) -> Result<()> {
    let video = match Video::open(path) {
        Ok(video) => video,
        Err(error) => return emit(Err(error)),
    };
    let (info, (width, height)) = (video.info(), video.size());
    let mut writer = drawing.map(|path| VideoWriter::create(path, video.size(), info.frame_rate)).transpose()?;
    let examine = |frame: Result<Frame>| {
        let mut frame = frame?;
        let found = Found::in_frame(path, &frame, info.duration_s, detector.find(&frame.image));
        let drawn = drawing.map(|_| mark_all(&mut frame.image, &found.detections));
        Ok((found, drawn.map(|()| frame)))
    };
    let window = rayon::current_num_threads() + 1 + (QUEUED_PIXELS / (width * height)).min(64);
    for_each_ordered_within(window, video, examine, |examined: Result<_>| {
        if let (Some(writer), Ok((_, Some(frame)))) = (&mut writer, &examined) {
            writer.write(frame)?;
        }
        emit(examined.map(|(found, _)| found))
    })?;
    writer.map_or(Ok(()), |mut writer| writer.finish())
}

impl Found {
    /// The detections in a photo.
    pub fn in_photo(source: String, image: &Image, detections: Vec<Detection>) -> Self {
        Self { source, frame: 0, time_s: None, width: image.width(), height: image.height(), detections, progress: 1.0 }
    }

    fn in_frame(path: &Path, frame: &Frame, duration_s: Option<f64>, detections: Vec<Detection>) -> Self {
        let progress = duration_s.filter(|&it| it > 0.0).map_or(0.0, |it| (frame.time_s / it).clamp(0.0, 1.0));
        let found = Self::in_photo(path.display().to_string(), &frame.image, detections);
        Self { frame: frame.index, time_s: Some(frame.time_s), progress, ..found }
    }
}
