//! One ffmpeg process that decodes a video.
//!
//! Frames arrive on its standard output as YUV4MPEG2, which is under half the bytes of RGBA to copy. Filters write each one's time
//! to the log before the frame goes out.

use std::collections::VecDeque;
use std::io::{self, BufRead, BufReader, Read};
use std::process::{ChildStdout, Stdio};
use std::sync::mpsc::{Receiver, channel};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use daymark_vision::YuvCoding;
use jiff::{SignedDuration, Timestamp};

use super::input::Input;
use super::log::Note;
use super::{Frame, ROUNDING, VideoInfo};
use crate::media::MAX_PIXELS;
use crate::media::ffmpeg::{Ffmpeg, widen};
use crate::media::photo::check_pixels;
use crate::{Error, Result};

/// A video that had errors, and ends this many seconds before it should, was cut short.
const SHORTFALL_S: f64 = 0.25;

/// The process, which another thread may kill to end a read that waits.
#[derive(Clone)]
pub(super) struct Process(Arc<Mutex<Ffmpeg>>);

pub(super) struct Decoder {
    input: Input,
    pub process: Process,
    pictures: BufReader<ChildStdout>,
    size: (usize, usize),
    full_range: bool,
    weights: Option<[f32; 2]>,
    planes: Vec<u8>,
    notes: Receiver<Note>,
    pub info: VideoInfo,
    created: Option<Timestamp>,
    is_android: bool,
    /// The times of the frames that were decoded after the last one sent.
    unsent: VecDeque<f64>,
    /// The number of frames up to the last one sent, and its time.
    frames_read: u64,
    time_s: f64,
    pub damage: Option<String>,
}

impl Process {
    pub fn kill(&self) {
        self.lock().child.kill().ok();
    }

    fn lock(&self) -> MutexGuard<'_, Ffmpeg> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Decoder {
    /// Starts decoding, at `seek_s` if given, and sending up to `fps` frames a second. Frames count from the first.
    pub fn start(input: &Input, fps: Option<f64>, seek_s: Option<f64>) -> Result<Self> {
        // Decoding is the smaller part of the work unless frames are skipped, and each thread holds frames of its own.
        let threads = rayon::current_num_threads().div_ceil(if fps.is_some() { 1 } else { 2 }).min(8).to_string();
        let mut command = Ffmpeg::command();
        command.args(["-filter_threads", "1", "-threads", &threads, "-max_pixels", &MAX_PIXELS.to_string()]);
        if let Some(seek_s) = seek_s {
            command.args(["-copyts", "-start_at_zero", "-ss", &seek_s.to_string()]);
        }
        input.add_to(&mut command);
        command.args(["-map", "0:V:0", "-vf", &filters(fps), "-fps_mode", "passthrough"]);
        command.args(["-threads", "1", "-f", "yuv4mpegpipe", "pipe:1"]).stdout(Stdio::piped());

        let (sender, notes) = channel();
        let watch = move |line: &str| drop(Note::of(line).map(|note| sender.send(note)));
        let mut ffmpeg = Ffmpeg::start(&mut command, &input.to_string(), watch)?;
        let pictures = ffmpeg.child.stdout.take().expect("the output is piped");
        widen(&pictures);
        Ok(Self {
            input: input.clone(),
            process: Process(Arc::new(Mutex::new(ffmpeg))),
            pictures: BufReader::new(pictures),
            size: (0, 0),
            full_range: false,
            weights: None,
            planes: Vec::new(),
            notes,
            info: VideoInfo::default(),
            created: None,
            is_android: false,
            unsent: VecDeque::new(),
            frames_read: 0,
            time_s: 0.0,
            damage: None,
        })
    }

    /// The next frame. After the last, a damaged video gives an error.
    pub fn read_frame(&mut self) -> Result<Option<Frame>> {
        let Ok((width, height)) = self.read_to_planes() else { return self.finish().map(|()| None) };
        check_pixels(&self.input.to_string(), (width, height), MAX_PIXELS)?;
        self.planes.resize(YuvCoding::bytes(width, height), 0);
        if self.pictures.read_exact(&mut self.planes).is_err() {
            return self.finish().map(|()| None);
        }
        self.read_notes_to_frame()?;
        let coding = YuvCoding { weights: self.weights.unwrap_or(YuvCoding::BT_601), full_range: self.full_range };
        let (index, image) = (self.frames_read.saturating_sub(1), coding.to_image(&self.planes, width, height));
        Ok(Some(Frame { index, time_s: self.time_s, image }))
    }

    /// Gives the frame that was read last this index, from which the following ones count.
    pub fn renumber(&mut self, index: u64) {
        self.frames_read = index + 1;
    }

    /// Reads up to the next frame's planes, and gives their size. The stream's first line states it for all frames.
    fn read_to_planes(&mut self) -> io::Result<(usize, usize)> {
        for line in (&mut self.pictures).lines() {
            let line = line?;
            if line.starts_with("FRAME") {
                return Ok(self.size);
            }
            let side = |tag| line.split(' ').find_map(|field| field.strip_prefix(tag)?.parse().ok()).unwrap_or(0);
            (self.size, self.full_range) = ((side('W'), side('H')), line.contains("XCOLORRANGE=FULL"));
        }
        Err(io::ErrorKind::UnexpectedEof.into())
    }

    /// Takes in the log up to the next frame that is sent, or to its end.
    fn read_notes_to_frame(&mut self) -> Result<()> {
        let Self { info, created, is_android, damage, frames_read, unsent, weights, .. } = self;
        let mut time_s = self.time_s;
        for note in &self.notes {
            match note {
                Note::FrameTime(time) => time_s = time.unwrap_or(time_s),
                Note::Decoded => unsent.push_back(time_s),
                Note::Sent => {
                    let skipped = unsent.iter().position(|&decoded| decoded == time_s);
                    unsent.drain(..skipped.map_or(0, |skipped| skipped + 1));
                    *frames_read += skipped.unwrap_or(0) as u64 + 1;
                    break;
                }
                Note::Duration(seconds) => info.duration_s = info.duration_s.or(Some(seconds)),
                Note::Stream(rate, stated) => {
                    (info.frame_rate, *weights) = (info.frame_rate.or(rate), weights.or(Some(stated)))
                }
                Note::Position(position) => info.position = info.position.or(Some(position)),
                // Apple's own date is the start of the recording where a clip was trimmed or copied later.
                Note::Created(time) => *created = Some(created.map_or(time, |other| other.min(time))),
                Note::Android => *is_android = true,
                Note::Text => return Err(unreadable(&self.input, "it is text")),
                // A recording that starts between key frames logs errors before its first whole frame.
                Note::Error(message) if *frames_read > 0 => *damage = damage.take().or(Some(message)),
                Note::Error(_) => {}
            }
        }
        let since_start = SignedDuration::from_secs_f64(info.duration_s.filter(|_| *is_android).unwrap_or(0.0));
        (info.started, self.time_s) = (created.and_then(|time| time.checked_sub(since_start).ok()), time_s);
        Ok(())
    }

    /// Checks that the video was read to its end, and whole.
    fn finish(&mut self) -> Result<()> {
        let ending = self.process.lock().wait();
        self.read_notes_to_frame()?;
        let frames = self.frames_read + self.unsent.len() as u64;
        let reached_s = self.time_s + self.info.frame_rate.map_or(0.0, f64::recip);
        let complaint = self.damage.as_ref().or(ending.complaint.as_ref());
        let cause = complaint.map_or("ffmpeg stopped", |message| self.input.without_mention(message));
        let missing_s = self.info.duration_s.map(|duration_s| duration_s - reached_s).filter(|&it| it > SHORTFALL_S);
        let fault = match missing_s {
            _ if frames == 0 => return Err(unreadable(&self.input, cause)),
            Some(missing_s) if complaint.is_some() || !ending.succeeded => {
                format!("the video is cut short: {frames} frames were read, and the last {missing_s:.1} s could not be")
            }
            _ if self.damage.is_some() || !ending.succeeded => {
                format!("the video is damaged: {frames} frames were read, and some may be missing or spoilt")
            }
            _ => return Ok(()),
        };
        Err(Error::bad_file(&self.input, format!("{fault} ({cause})")))
    }
}

/// ffmpeg itself applies rotation, and counts time from the file's start.
fn filters(fps: Option<f64>) -> String {
    let log = |key: &str| {
        format!(
            r"metadata=mode=add:key=daymark.{key}:value=1,metadata=mode=print:key=daymark.{key}:direct=1:file='pipe\:2'"
        )
    };
    let sampling = fps.map(|fps| {
        let interval = |time: &str| format!("floor({time}*{fps}+{ROUNDING})");
        format!("{},select='not(eq({},{}))',", log("decoded"), interval("t"), interval("prev_selected_t"))
    });
    let (sampling, sent) = (sampling.unwrap_or_default(), log("sent"));
    // Once the times are out they are replaced, so that the output is not troubled by ones that repeat.
    format!(
        "yadif=deint=interlaced,settb=1/1000000,{sampling}scale=w=round(iw*sar):h=ih,format=yuv420p|yuvj420p,{sent},setpts=N/TB"
    )
}

fn unreadable(input: &Input, cause: &str) -> Error {
    let fault =
        if matches!(input, Input::File(_)) { "not a photo, nor a video that ffmpeg can read" } else { "no video came" };
    Error::bad_file(input, format!("{fault} ({cause})"))
}
