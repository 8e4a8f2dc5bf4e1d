//! Draws the pictures in `samples/` again: `cargo run --release --example samples`.

use std::fmt::Write;
use std::path::Path;

use daymark::samples::{self, Placement};
use daymark::{Error, Image, Photo, Rect, Result};

/// The sign to find, and another that must not be taken for it.
const SIGN: u64 = 3;
const OTHER_SIGN: u64 = 1;

fn main() -> Result<()> {
    let folder = Path::new("samples");
    let sign = samples::sign(SIGN);
    save(&folder.join("sign.jpg"), &sign)?;

    let streets = [
        vec![Placement::at([210.0, 270.0], 130.0)],
        vec![Placement { slant: 45.0, ..Placement::at([440.0, 230.0], 170.0) }, Placement::at([120.0, 290.0], 44.0)],
        vec![Placement { turn: -35.0, slant: -20.0, ..Placement::at([200.0, 200.0], 150.0) }],
        vec![],
    ];
    let mut truth = String::from("source,frame,landmark,x,y,w,h,difficult\n");
    for (number, placements) in (1..).zip(streets) {
        let (mut street, source) = (samples::street(number, 640, 480), format!("streets/street-{number}.jpg"));
        samples::place(&mut street, &samples::sign(OTHER_SIGN), &Placement::at([530.0, 120.0], 110.0));
        for placement in &placements {
            let Rect { x, y, width, height } = samples::place(&mut street, &sign, placement).bounds();
            writeln!(truth, "{source},0,sign,{x:.0},{y:.0},{width:.0},{height:.0},0").ok();
        }
        if placements.is_empty() {
            writeln!(truth, "{source},0,,,,,,").ok();
        }
        save(&folder.join(source), &street)?;
    }
    write(&folder.join("truth.csv"), truth.as_bytes())?;

    for (name, seed) in [("mill-row", 21), ("harbour-terrace", 22), ("old-market", 23)] {
        save(&folder.join(format!("buildings/{name}.jpg")), &samples::street(seed, 640, 480))?;
    }
    save(&folder.join("visitor.jpg"), &samples::photograph_again(&samples::street(22, 640, 480), 1))
}

fn save(path: &Path, image: &Image) -> Result<()> {
    write(path, Photo::encode(path.display().to_string(), image)?.bytes())
}

fn write(path: &Path, bytes: &[u8]) -> Result<()> {
    path.parent()
        .map_or(Ok(()), std::fs::create_dir_all)
        .and_then(|()| std::fs::write(path, bytes))
        .map_err(Error::io(path))
}
