//! Reading GPX 1.0 and 1.1.

use std::path::Path;

use jiff::Timestamp;
use jiff::civil::DateTime;
use jiff::tz::Offset;
use roxmltree::{Document, Node, ParsingOptions};

use crate::table::read_file;
use crate::{Error, Landmark, Position, Result};

/// Several weeks of one point a second.
pub(crate) const MAX_GPX_BYTES: u64 = 256 << 20;

/// More elements and texts than a track of that size has. Each takes 72 bytes of memory.
const MAX_NODES: u32 = 20_000_000;

/// What a GPX file holds.
pub(crate) struct Gpx {
    pub waypoints: Vec<GpxPoint>,
    pub route_points: Vec<GpxPoint>,
    /// Runs of track points. The receiver was off, or had no fix, between one run and the next.
    pub segments: Vec<Vec<GpxPoint>>,
}

pub(crate) struct GpxPoint {
    position: Position,
    pub time: Option<Timestamp>,
    pub name: Option<String>,
    /// Its description, or else its comment.
    pub description: Option<String>,
}

impl Gpx {
    /// Reads a file for its places and times, which are the same in every encoding that a name may be in.
    pub fn read(path: &Path) -> Result<Self> {
        Self::parse(&encoding_rs::UTF_8.decode(&read_file(path, MAX_GPX_BYTES)?).0)
            .map_err(|cause| Error::bad_file(path.display(), cause))
    }

    pub fn parse(text: &str) -> Result<Self, String> {
        let options = ParsingOptions { nodes_limit: MAX_NODES, ..ParsingOptions::default() };
        let document = Document::parse_with_options(text.trim_start(), options).map_err(|cause| match cause {
            roxmltree::Error::NodesLimitReached => format!("a GPX file can have {MAX_NODES} XML nodes at most"),
            cause => format!("not a GPX file ({cause})"),
        })?;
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

impl GpxPoint {
    /// Its position. Every point must state one, so loggers with no fix and planners with no place write 0,0.
    pub fn place(&self) -> Option<Position> {
        Some(self.position).filter(|at| [at.lat, at.lon] != [0.0; 2])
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
        name: text("name").map(Landmark::plain_name),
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
