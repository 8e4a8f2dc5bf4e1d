//! The `ffmpeg` program as a child process.

use std::ffi::OsString;
use std::io::{BufRead, BufReader, ErrorKind};
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::thread::JoinHandle;

use crate::{Error, Result};

/// A running ffmpeg, which is killed when this is dropped.
pub(super) struct Ffmpeg {
    pub child: Child,
    log: Option<JoinHandle<Option<String>>>,
}

/// How an ffmpeg ended.
pub(super) struct Ending {
    pub succeeded: bool,
    /// The first error that it logged. It logs damage and still succeeds.
    pub complaint: Option<String>,
}

impl Ffmpeg {
    /// A command line that [`Ffmpeg::start`] can run, once it has its input and output.
    pub fn command() -> Command {
        let mut command = Command::new("ffmpeg");
        command.args(["-hide_banner", "-nostdin", "-nostats", "-loglevel", "repeat+level+info"]);
        command.env("AV_LOG_FORCE_NOCOLOR", "1").stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::piped());
        // Ctrl-C must reach only this process, which then lets each ffmpeg finish its file.
        #[cfg(unix)]
        std::os::unix::process::CommandExt::process_group(&mut command, 0);
        command
    }

    /// Starts `command`, which works on `file`, and shows each line of its log to `watch`.
    pub fn start(command: &mut Command, file: &str, mut watch: impl FnMut(&str) + Send + 'static) -> Result<Self> {
        let mut child = command.spawn().map_err(|cause| match cause.kind() {
            ErrorKind::NotFound => Error::NoFfmpeg { file: file.into() },
            _ => Error::Io { file: "ffmpeg".into(), cause },
        })?;
        let lines = BufReader::new(child.stderr.take().expect("the log is piped")).split(b'\n');
        let log = std::thread::spawn(move || {
            let mut complaint = None;
            for line in lines.map_while(std::io::Result::ok) {
                let line = String::from_utf8_lossy(&line);
                complaint = complaint.or_else(|| error_in(&line).map(String::from));
                watch(&line);
            }
            complaint
        });
        Ok(Self { child, log: Some(log) })
    }

    /// Waits for it to end.
    pub fn wait(&mut self) -> Ending {
        let succeeded = self.child.wait().is_ok_and(|status| status.success());
        Ending { succeeded, complaint: self.log.take().and_then(|log| log.join().ok()).flatten() }
    }
}

impl Drop for Ffmpeg {
    fn drop(&mut self) {
        self.child.kill().ok();
        self.wait();
    }
}

/// The message of a log line that reports an error. Its first level counts, since a file's name may hold another.
pub(super) fn error_in(line: &str) -> Option<&str> {
    let levels = ["[info] ", "[warning] ", "[error] ", "[fatal] "];
    let (start, level) = levels.into_iter().filter_map(|level| Some((line.find(level)?, level))).min()?;
    levels[2..].contains(&level).then(|| line[start + level.len()..].trim())
}

/// A path in the form that ffmpeg takes for no option and no other protocol.
pub(super) fn file_url(path: &Path) -> OsString {
    let mut url = OsString::from("file:");
    url.push(path);
    url
}

/// Lets a pipe hold 1 MB, the most that Linux allows by default, so that frames cross it with few wake-ups.
#[cfg(target_os = "linux")]
pub(super) fn widen(pipe: impl std::os::fd::AsFd) {
    rustix::pipe::fcntl_setpipe_size(pipe, 1 << 20).ok();
}

#[cfg(not(target_os = "linux"))]
pub(super) fn widen<T>(_: T) {}
