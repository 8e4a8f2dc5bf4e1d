//! Reading GPX 1.0 and 1.1.

use std::path::Path;

use jiff::Timestamp;
use jiff::civil::DateTime;
use jiff::tz::Offset;
use roxmltree::{Document, Node};

use crate::table::read_text_file;
use crate::{Error, Position, Result};

/// Several weeks of one point a second.
const MAX_GPX_BYTES: u64 = 256 << 20;

/// What a GPX file holds.
pub(crate) struct Gpx {
    pub waypoints: Vec<GpxPoint>,
    pub route_points: Vec<GpxPoint>,
    /// Runs of track points. The receiver was off, or had no fix, between one run and the next.
    pub segments: Vec<Vec<GpxPoint>>,
}

pub(crate) struct GpxPoint {
    pub position: Position,
    pub time: Option<Timestamp>,
    pub name: Option<String>,
    /// Its description, or else its comment.
    pub description: Option<String>,
}

impl Gpx {
    pub fn read(path: &Path) -> Result<Self> {
        Self::from_bytes(path, &read_text_file(path)?)
    }

    /// `path` only names the file.
    pub fn from_bytes(path: &Path, bytes: &[u8]) -> Result<Self> {
        if bytes.len() as u64 > MAX_GPX_BYTES {
            let cause = format!("a GPX file can have {} MB at most", MAX_GPX_BYTES >> 20);
            return Err(Error::TooLarge { file: path.display().to_string(), cause });
        }
        Self::parse(encoding_rs::UTF_8.decode(bytes).0.trim_start())
            .map_err(|cause| Error::bad_file(path.display(), cause))
    }

    fn parse(text: &str) -> Result<Self, String> {
        let document = Document::parse(text).map_err(|cause| format!("not a GPX file ({cause})"))?;
        let root = Some(document.root_element()).filter(|root| root.has_tag_name("gpx")).ok_or("not a GPX file")?;
        let located = |node: Node| {
            point(node).map_err(|cause| format!("line {}: {cause}", document.text_pos_at(node.range().start).row))
        };
        let segments = named(root, "trk").flat_map(|track| named(track, "trkseg"));
        Ok(Self {
            waypoints: named(root, "wpt").map(located).collect::<Result<_, _>>()?,
            route_points: named(root, "rte")
                .flat_map(|route| named(route, "rtept"))
                .map(located)
                .collect::<Result<_, _>>()?,
            segments: segments
                .map(|segment| named(segment, "trkpt").map(located).collect())
                .collect::<Result<_, _>>()?,
        })
    }
}

fn named<'a, 'text>(parent: Node<'a, 'text>, name: &'static str) -> impl Iterator<Item = Node<'a, 'text>> {
    parent.children().filter(move |child| child.has_tag_name(name))
}

fn point(node: Node) -> Result<GpxPoint, String> {
    let degrees = |name: &str| {
        node.attribute(name).and_then(|text| text.trim().parse().ok()).ok_or(format!("{name} is not a number"))
    };
    let text = |name| named(node, name).find_map(|child| child.text()).map(str::trim).filter(|text| !text.is_empty());
    Ok(GpxPoint {
        position: Position::new(degrees("lat")?, degrees("lon")?).map_err(|cause| cause.to_string())?,
        time: text("time").map(|text| utc(text).ok_or(format!("{text:?} is not a time"))).transpose()?,
        name: text("name").map(String::from),
        description: text("desc").or(text("cmt")).map(String::from),
    })
}

/// GPX times are in UTC, also where they do not say so.
fn utc(text: &str) -> Option<Timestamp> {
    text.parse().ok().or_else(|| Offset::UTC.to_timestamp(text.parse::<DateTime>().ok()?).ok())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_points_of_every_kind_and_names_the_line_at_fault() {
        let gpx = Gpx::parse(
            r#"<gpx xmlns="http://www.topografix.com/GPX/1/1"><wpt lat="1" lon=" 2.5"><name> a &amp; b </name><cmt>left</cmt></wpt>
            <trk><trkseg><trkpt lat="3" lon="4"><time>2024-05-01T12:00:00+02:00</time></trkpt>
            <trkpt lat="3" lon="4"><time>2024-05-01T10:00:00</time></trkpt></trkseg><trkseg/></trk></gpx>"#,
        );
        let Gpx { waypoints, segments, .. } = gpx.unwrap();
        assert_eq!(
            [&waypoints[0].name, &waypoints[0].description].map(Option::as_deref),
            [Some("a & b"), Some("left")]
        );
        assert!(segments[0][0].time.is_some() && segments[0][0].time == segments[0][1].time && segments[1].is_empty());
        assert!(
            Gpx::parse("<gpx>\n<wpt lat='91' lon='0'/></gpx>").err().unwrap().starts_with("line 2: the latitude 91")
        );
        assert!(Gpx::parse("<kml/>").is_err());
    }
}
