//! Where video comes from, and how ffmpeg is told.

use std::fmt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use url::Url;

use crate::media::ffmpeg::file_url;

/// The only schemes that are taken for a stream. Any other name is a file's, whatever ffmpeg would make of it.
const SCHEMES: [&str; 10] = ["http", "https", "rtmp", "rtmps", "rtp", "rtsp", "rtsps", "srt", "tcp", "udp"];

/// What those schemes run over. It leaves out `file`, so that a playlist cannot name local files.
const CARRIERS: &str = "tls,crypto,httpproxy";

/// Video that is not a file.
#[derive(Clone, Debug, PartialEq)]
pub enum Feed {
    /// A recording on standard input, written `-`.
    Piped,
    /// A stream's address.
    Url(Url),
    /// A camera, written `camera:DEVICE`: a number or path on Linux, a number or name on macOS, a name on Windows.
    Camera(String),
}

/// Anything that ffmpeg reads.
#[derive(Clone, Debug, PartialEq)]
pub enum Input {
    /// A file, or a named pipe.
    File(PathBuf),
    /// Anything else.
    Feed(Feed),
}

impl Feed {
    /// The feed that `name` stands for, unless it is a file's.
    pub fn named(name: &Path) -> Option<Self> {
        let text = name.to_str()?;
        if text == "-" {
            return Some(Self::Piped);
        }
        if text.starts_with("/dev/video") || text.starts_with("/dev/v4l/") {
            return Some(Self::Camera(text.into()));
        }
        let stream = Url::parse(text).ok().filter(|url| SCHEMES.contains(&url.scheme()) && text.contains("://"));
        let camera = text.strip_prefix("camera:").map(|device| Self::Camera(device.into()));
        camera.or(stream.map(Self::Url)).filter(|_| !name.exists())
    }
}

impl Input {
    /// Adds the input to ffmpeg's arguments.
    pub(super) fn add_to(&self, command: &mut Command) {
        match self {
            Self::File(path) => command.args(["-protocol_whitelist", "file", "-i"]).arg(file_url(path)),
            Self::Feed(Feed::Piped) => {
                command.args(["-protocol_whitelist", "pipe", "-i", "pipe:0"]).stdin(Stdio::inherit())
            }
            Self::Feed(Feed::Url(url)) => {
                // ffmpeg would otherwise listen for five seconds before it gives a frame.
                command.args(["-analyzeduration", "1000000", "-protocol_whitelist"]);
                command.args([&format!("{},{CARRIERS}", SCHEMES.join(",")), "-i", url.as_str()])
            }
            Self::Feed(Feed::Camera(device)) => command.args(camera_arguments(device)),
        };
    }

    /// ffmpeg's `message` without its mention of the input, which may hold a password.
    pub(super) fn without_mention<'a>(&self, message: &'a str) -> &'a str {
        let mention = match self {
            Self::File(path) => format!("file:{}: ", path.display()),
            Self::Feed(Feed::Url(url)) => format!("{url}: "),
            Self::Feed(_) => "pipe:0: ".into(),
        };
        message.rsplit(&mention).next().unwrap_or(message)
    }
}

fn camera_arguments(device: &str) -> Vec<String> {
    let (driver, device) = match std::env::consts::OS {
        "macos" => ("-f avfoundation -framerate 30", format!("{device}:none")),
        "windows" => ("-f dshow", format!("video={device}")),
        _ if device.parse::<u8>().is_ok() => ("-f v4l2", format!("/dev/video{device}")),
        _ => ("-f v4l2", device.into()),
    };
    driver.split(' ').map(String::from).chain(["-i".into(), device]).collect()
}

impl fmt::Display for Feed {
    /// A stream's address is shown without its user, password and query, which are often secret.
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Piped => f.write_str("-"),
            Self::Url(url) => {
                write!(f, "{}://{}", url.scheme(), &url[url::Position::BeforeHost..url::Position::AfterPath])
            }
            Self::Camera(device) => write!(f, "camera:{device}"),
        }
    }
}

impl fmt::Display for Input {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::File(path) => path.display().fmt(f),
            Self::Feed(feed) => feed.fmt(f),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_listed_schemes_are_streams() {
        for name in
            ["concat:a.mp4|b.mp4", "file:///etc/passwd", "-i", "pipe:0", "tcp:clip.mp4", "subfile://x", "c:/a.mp4"]
        {
            assert_eq!(Feed::named(name.as_ref()), None, "{name}");
        }
        assert_eq!(Feed::named("-".as_ref()), Some(Feed::Piped));
        assert_eq!(Feed::named("camera:0".as_ref()), Some(Feed::Camera("0".into())));
    }

    #[test]
    fn a_stream_is_shown_without_its_secrets() {
        let feed = Feed::named("rtsp://admin:hunter2@127.0.0.1:8554/gate?token=abc".as_ref()).unwrap();
        assert_eq!(feed.to_string(), "rtsp://127.0.0.1:8554/gate");
    }
}
