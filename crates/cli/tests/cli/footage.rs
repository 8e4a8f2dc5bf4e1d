//! Clips of invented streets, and a catalog of the signs in them.

use daymark::samples::{Placement, place, sign, street};
use daymark::{Frame, VideoWriter};

use crate::workspace::Workspace;

/// A name that a spreadsheet would run, a page would render and a path would follow.
pub const ODD: &str = "=1+1<b>/../x";

/// The landmarks' names, and the seeds of their signs.
const SIGNS: [(&str, u64); 3] = [("bakery", 1), (ODD, 4), ("garage", 9)];

impl Workspace {
    pub fn with_signs() -> Self {
        let work = Self::new();
        for (name, seed) in SIGNS {
            work.save("sign.png", &sign(seed));
            work.json(&format!("learn {name} sign.png"));
        }
        work
    }

    /// Writes a clip of 10 frames a second. Each of `passes` shows a sign at some x, from one second to another.
    pub fn film(&self, name: &str, seconds: u64, passes: &[(&str, f32, u64, u64)]) {
        let mut writer = VideoWriter::create(&self.path(name), (320, 240), Some(10.0)).unwrap();
        let (street, signs) = (street(1, 320, 240), SIGNS.map(|(name, seed)| (name, sign(seed))));
        for index in 0..10 * seconds {
            let mut image = street.clone();
            for &(name, x, from, _) in passes.iter().filter(|pass| (10 * pass.2..10 * pass.3).contains(&index)) {
                let width = 60.0 + (index - 10 * from).min(30) as f32;
                place(&mut image, &signs.iter().find(|it| it.0 == name).unwrap().1, &Placement::at([x, 100.0], width));
            }
            writer.write(&Frame { index, time_s: index as f64 / 10.0, image }).unwrap();
        }
        writer.finish().unwrap();
    }

    /// Writes a GPX track that starts at noon UTC, and has these latitudes, one a second.
    pub fn trail(&self, name: &str, latitudes: impl Iterator<Item = f64>) {
        let point =
            |(second, lat)| format!("<trkpt lat='{lat}' lon='15'><time>2026-05-01T12:00:{second:02}Z</time></trkpt>");
        self.write(
            name,
            format!("<gpx><trk><trkseg>{}</trkseg></trk></gpx>", latitudes.enumerate().map(point).collect::<String>()),
        );
    }

    pub fn read(&self, name: &str) -> String {
        std::fs::read_to_string(self.path(name)).unwrap()
    }
}
