//! What ffmpeg's log tells of a video and its frames.

use daymark_vision::YuvCoding;
use jiff::Timestamp;

use crate::Position;
use crate::media::exif::recorded_position;
use crate::media::ffmpeg::error_in;

/// A longer duration, of over a year, is a damaged header's.
const LONGEST_S: f64 = 4e7;

/// What a line of ffmpeg's log tells.
#[derive(Debug, PartialEq)]
pub(super) enum Note {
    /// A frame's time. The line after it says whether that frame was just decoded, or is being sent.
    FrameTime(Option<f64>),
    Decoded,
    Sent,
    Created(Timestamp),
    /// Android wrote the file, so its time of creation is when the recording ended.
    Android,
    Duration(f64),
    /// A video stream's frame rate, and the weights of its luma.
    Stream(Option<f64>, [f32; 2]),
    Position(Position),
    /// ffmpeg would draw the text file as a film.
    Text,
    Error(String),
}

impl Note {
    pub fn of(line: &str) -> Option<Self> {
        // This may follow part of a line from another of ffmpeg's threads.
        if let Some((before, _)) = line.rsplit_once(" pts_time:") {
            let microseconds = before.rsplit_once(" pts:")?.1.trim().parse::<i64>().ok();
            return Some(Self::FrameTime(microseconds.map(|it| it as f64 / 1e6)));
        }
        for (mark, note) in [("daymark.decoded=1", Self::Decoded), ("daymark.sent=1", Self::Sent)] {
            if line.ends_with(mark) {
                return Some(note);
            }
        }
        let Some(said) = line.strip_prefix("[info] ").map(str::trim) else {
            return error_in(line).map(|message| Self::Error(message.into()));
        };
        let (subject, rest) = said.split_once(':')?;
        match subject.trim_end() {
            // A tag of this name has spaces before its colon.
            "Duration" if subject == "Duration" => {
                let mut parts = rest.split(',').next()?.trim().split(':');
                parts
                    .try_fold(0.0, |sum, part| Some(60.0 * sum + part.parse::<f64>().ok()?))
                    .filter(|seconds| (0.0..LONGEST_S).contains(seconds))
                    .map(Self::Duration)
            }
            "Stream #0" if rest.contains(": Video: ") && !rest.ends_with("(attached pic)") => {
                let rate = rest.split(", ").find_map(|field| field.strip_suffix(" fps")?.parse::<f64>().ok());
                Some(Self::Stream(rate.filter(|rate| rate.is_normal() && *rate > 0.0), luma_weights(rest)))
            }
            // Cameras whose clock was never set write the start of an epoch.
            "creation_time" | "com.apple.quicktime.creationdate" => {
                rest.trim().parse().ok().filter(|time: &Timestamp| time.as_second() > 86_400).map(Self::Created)
            }
            "com.android.version" => Some(Self::Android),
            "location" | "com.apple.quicktime.location.ISO6709" => iso_6709(rest.trim()).map(Self::Position),
            subject => subject.starts_with("Input #0, tty,").then_some(Self::Text),
        }
    }
}

/// A stream's colours are logged as `yuv420p(tv, matrix/primaries/transfer)`, or with one name for all three.
fn luma_weights(stream: &str) -> [f32; 2] {
    let matrix = stream.split([' ', '(']).find(|word| word.starts_with("bt")).unwrap_or_default();
    let known = [("bt709", YuvCoding::BT_709), ("bt2020", YuvCoding::BT_2020)];
    known.into_iter().find(|(name, _)| matrix.starts_with(name)).map_or(YuvCoding::BT_601, |(_, weights)| weights)
}

/// Reads `+27.1281+100.2508+000.000/`, as phones write it.
fn iso_6709(text: &str) -> Option<Position> {
    let starts: Vec<_> = text.match_indices(['+', '-', '/']).map(|(start, _)| start).collect();
    let number = |n: usize| text[*starts.get(n)?..*starts.get(n + 1).unwrap_or(&text.len())].parse().ok();
    recorded_position(number(0)?, number(1)?)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_log_gives_times_length_rate_and_position() {
        for (line, note) in [
            ("frame:12345 pts:3600000001 pts_time:3600", Note::FrameTime(Some(3600.000001))),
            ("[info]   Metadata:frame:0    pts:NOPTS   pts_time:NOPTS", Note::FrameTime(None)),
            ("[info]   Duration: 01:02:03.50, start: 0.000000, bitrate: 12317 kb/s", Note::Duration(3723.5)),
            (
                "[info]   Stream #0:0[0x1](und): Video: h264, yuv420p(tv, bt709), 29.97 fps, 60 tbr",
                Note::Stream(Some(29.97), YuvCoding::BT_709),
            ),
            ("[info]     location        : -27.25+112.5+010.0/", Note::Position(Position { lat: -27.25, lon: 112.5 })),
            (
                "[info]     creation_time   : 2024-05-01T10:00:00.000000Z",
                Note::Created("2024-05-01T10:00Z".parse().unwrap()),
            ),
            ("daymark.sent=1", Note::Sent),
            ("[h264 @ 0x55] [error] no frame!", Note::Error("no frame!".into())),
        ] {
            assert_eq!(Note::of(line), Some(note));
        }
        for line in [
            "[info]   Duration: N/A, bitrate: N/A",
            "[info]     Duration        : 301230000",
            "[mov @ 0x55] [warning] file:take [error] two.mp4 has no edit list",
        ] {
            assert_eq!(Note::of(line), None, "{line}");
        }
    }

    #[test]
    fn a_mangled_log_gives_only_usable_numbers() {
        let log = "[info]   Duration: 01:02:03.50, start: 0\n[info]   Stream #0:0: Video: h264, yuv420p(bt709), 25 fps\n\
                   [info] location : -27.25+112.5/\n[info] creation_time : 2024-05-01T10:00:00Z\n\
                   frame:1 pts:40000 pts_time:0.04\n[h264 @ 0x55] [error] no frame!";
        for (seed, bytes) in crate::samples::mangled(log.as_bytes(), 1) {
            for note in String::from_utf8_lossy(&bytes).lines().filter_map(Note::of) {
                if let Note::Duration(number) | Note::Stream(Some(number), _) | Note::FrameTime(Some(number)) = note {
                    assert!(number.is_finite(), "seed {seed}");
                }
            }
        }
    }
}
