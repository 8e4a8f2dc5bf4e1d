//! Guiding through a video, and drawing the instructions on it.

use std::path::PathBuf;

use daymark_vision::Rect;

use super::{Guidance, Guide, GuideEvent, GuideState, Passage};
use crate::draw::{Canvas, text_width};
use crate::{Error, Fix, Frame, Input, Result, Trail, Video, VideoInfo, VideoOptions, VideoWriter};

/// Looks for each second of video. Two must agree, so a sign is announced within 0.4 s of becoming legible.
const LOOKS_PER_SECOND: f64 = 5.0;

/// How far off a GPX track is taken to be, in metres.
const TRAIL_ACCURACY_M: f64 = 20.0;

/// An instruction stays on screen for this many seconds after its stop has been passed or missed.
const BANNER_S: f64 = 3.0;

/// How [`Guide::follow`] works.
#[derive(Clone, Debug, Default)]
pub struct GuideOptions {
    /// How the video is read.
    pub video: VideoOptions,
    /// Where the camera was.
    pub trail: Option<Trail>,
    /// A file for a copy of the video with the instructions on it.
    pub draw: Option<PathBuf>,
}

/// What [`Guide::follow`] reports.
#[derive(Clone, Debug, PartialEq)]
pub enum Guiding {
    /// Something to tell the traveller.
    Event(GuideEvent),
    /// The position has been lost, and why.
    Warning(String),
    /// This share of a video of known length has been looked at.
    Progress(f64),
}

impl Guide {
    /// Follows the route through a video, and returns how far the journey came.
    pub fn follow(
        &self,
        input: &Input,
        options: &GuideOptions,
        mut emit: impl FnMut(Guiding) -> Result<()>,
    ) -> Result<GuideState> {
        if let (Input::File(source), Some(drawing)) = (input, &options.draw)
            && drawing.canonicalize().is_ok_and(|drawing| source.canonicalize().is_ok_and(|source| source == drawing))
        {
            return Err(Error::bad_file(input, "the drawing would overwrite the video"));
        }
        let rate = options.video.fps.unwrap_or(LOOKS_PER_SECOND);
        let video =
            Video::read(input, &VideoOptions { fps: options.draw.is_none().then_some(rate), ..options.video.clone() })?;
        let (info, drawing) = (video.info(), options.draw.as_ref().filter(|_| video.size() != (0, 0)));
        let mut writer = drawing.map(|path| VideoWriter::create(path, video.size(), info.frame_rate)).transpose()?;
        let (mut state, mut guidance, mut banner) = (GuideState::default(), Guidance::default(), None);
        let (mut interval, mut had_fix) = (None, true);
        for frame in video {
            let mut frame = frame?;
            let now = Some(frame.interval(rate));
            if std::mem::replace(&mut interval, now) != now {
                let fix = options.trail.as_ref().map(|trail| fix_at(trail, &info, &frame)).transpose();
                if let (true, Err(cause)) = (std::mem::replace(&mut had_fix, fix.is_ok()), &fix) {
                    emit(Guiding::Warning(format!("{input}: no position from {:.1} s: {cause}", frame.time_s)))?;
                }
                guidance = self.step(&mut state, &frame.image, frame.moment(), fix.ok().flatten())?;
                guidance.events.iter().cloned().map(Guiding::Event).try_for_each(&mut emit)?;
                info.duration_s
                    .into_iter()
                    .try_for_each(|duration_s| emit(Guiding::Progress(frame.time_s / duration_s)))?;
                let is_news = |event: &&GuideEvent| event.event != Passage::Passed || state.ahead().next().is_none();
                banner = guidance.events.iter().rfind(is_news).cloned().or(banner);
            }
            if let Some(writer) = &mut writer {
                draw(&mut frame, &guidance, banner.as_ref());
                writer.write(&frame)?;
            }
        }
        writer.iter_mut().try_for_each(VideoWriter::finish)?;
        Ok(state)
    }
}

fn fix_at(trail: &Trail, video: &VideoInfo, frame: &Frame) -> Result<Fix, String> {
    Ok(Fix { position: trail.position_at(trail.time_in(video, frame.time_s)?)?, accuracy_m: Some(TRAIL_ACCURACY_M) })
}

fn draw(frame: &mut Frame, guidance: &Guidance, banner: Option<&GuideEvent>) {
    let [width, height] = [frame.image.width(), frame.image.height()].map(|side| side as f32);
    let mut canvas = Canvas(&mut frame.image);
    guidance.in_view.iter().for_each(|stop| canvas.mark(&stop.landmark, stop.score, &stop.outline));
    let Some(event) = banner.filter(|it| it.event == Passage::Ahead || frame.time_s - it.at.time_s < BANNER_S) else {
        return;
    };
    // Once a stop is passed, its instruction is what the traveller must do now.
    let text = if event.event == Passage::Passed && !event.instruction.is_empty() {
        &event.instruction
    } else {
        &event.to_string()
    };
    let (text, band) = (text.replace(char::is_control, " "), height / 9.0);
    let size = (0.6 * band).min(0.94 * width / text_width(&text, 1.0));
    let colour = if event.event == Passage::Missed { [150, 30, 30] } else { [0, 90, 60] };
    canvas.fill(&Rect::new(0.0, height - band, width, band).outline(), colour);
    canvas.text(&text, [(width - text_width(&text, size)) / 2.0, height - (band + size) / 2.0], size, [255; 3]);
}
