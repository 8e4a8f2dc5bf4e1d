//! Frames of a feed, read on a thread of their own, so that a stall can be noticed and a live feed cannot lag.

use std::sync::mpsc::{Receiver, RecvTimeoutError, SyncSender, TrySendError, sync_channel};
use std::time::{Duration, Instant};

use super::decoder::{Decoder, Process};
use super::{Frame, Stop, VideoInfo};
use crate::{Error, Result};

/// A live feed that gives no frame for this long has stalled. A playlist's segments can be ten seconds apart.
const STALL: Duration = Duration::from_secs(15);

/// How far behind the clock a live feed may fall before frames are dropped.
const TOLERATED_LAG: Duration = Duration::from_millis(300);

/// How often a wait looks whether it should stop.
const POLL: Duration = Duration::from_millis(50);

/// When a feed counts as live.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Liveness {
    Never,
    /// Unless it states a length, as a recording on a web server does.
    IfEndless,
    Always,
}

pub(super) struct Relay {
    name: String,
    process: Process,
    frames: Receiver<Result<(Frame, VideoInfo)>>,
    may_stall: bool,
}

impl Relay {
    pub fn start(name: String, decoder: Decoder, liveness: Liveness) -> Self {
        let (process, (sender, frames)) = (decoder.process.clone(), sync_channel(0));
        std::thread::spawn(move || relay(decoder, liveness, &sender));
        Self { name, process, frames, may_stall: liveness != Liveness::Never }
    }

    /// The next frame, unless the feed has ended or `stop` is requested.
    pub fn receive(&self, stop: &Stop) -> Result<Option<(Frame, VideoInfo)>> {
        let since = Instant::now();
        while !stop.is_requested() {
            match self.frames.recv_timeout(POLL) {
                Ok(frame) => return frame.map(Some),
                Err(RecvTimeoutError::Disconnected) => break,
                Err(RecvTimeoutError::Timeout) if self.may_stall && since.elapsed() > STALL => {
                    return Err(Error::bad_file(
                        &self.name,
                        format!("the stream has stalled: no frame for {} s", STALL.as_secs()),
                    ));
                }
                Err(RecvTimeoutError::Timeout) => {}
            }
        }
        Ok(None)
    }
}

impl Drop for Relay {
    fn drop(&mut self) {
        self.process.kill();
    }
}

/// Hands over each frame. One that is already late is dropped instead, if nobody is waiting for it.
fn relay(mut decoder: Decoder, liveness: Liveness, sender: &SyncSender<Result<(Frame, VideoInfo)>>) {
    let (started, mut first_s) = (Instant::now(), None);
    while let Some(read) = decoder.read_frame().transpose() {
        let Ok(frame) = read else { return drop(sender.send(read.map(|frame| (frame, decoder.info)))) };
        let is_first = first_s.is_none();
        let lag_s = started.elapsed().as_secs_f64() - (frame.time_s - *first_s.get_or_insert(frame.time_s));
        let is_live =
            liveness == Liveness::Always || liveness == Liveness::IfEndless && decoder.info.duration_s.is_none();
        let listening = if is_live && !is_first && lag_s > TOLERATED_LAG.as_secs_f64() {
            !matches!(sender.try_send(Ok((frame, decoder.info))), Err(TrySendError::Disconnected(_)))
        } else {
            sender.send(Ok((frame, decoder.info))).is_ok()
        };
        if !listening {
            return;
        }
    }
}
