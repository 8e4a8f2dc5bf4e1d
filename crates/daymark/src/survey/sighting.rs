//! One landmark, followed through consecutive frames.

use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};

use daymark_vision::{Image, Rect};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::media::{file_stem_for, save_picture};
use crate::{Detection, Frame, Moment, Position, Result, Tracker};

/// The picture kept around a crop's box, as a share of its longer side.
const CROP_MARGIN: f32 = 0.25;

/// One instance of a landmark, from when it comes into view until it leaves. In a photo it lasts no time.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Sighting {
    /// The source's name.
    pub source: String,
    /// The landmark's name.
    pub landmark: String,
    /// The number that its detections carry.
    pub track: u64,
    /// Its first frame, which may precede the frame that confirmed it.
    pub from: Moment,
    /// Its last frame, and the time at which that frame ends.
    pub to: Moment,
    /// The highest score of its detections.
    pub best_score: f32,
    /// The frame that shows it best.
    pub best: Moment,
    /// Its box in that frame.
    #[serde(rename = "box")]
    pub bounds: Rect,
    /// Seconds into the source at which it looked largest, and so was nearest.
    pub nearest_s: f64,
    /// The time of day then, where it is known.
    pub time: Option<Timestamp>,
    /// Where the camera was then, where that is known.
    pub position: Option<Position>,
    /// The file that holds its best crop.
    pub crop: Option<PathBuf>,
}

/// The sightings of one source that have not ended, by track.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct OpenSightings(BTreeMap<u64, Gathered>);

/// A sighting, and what is needed to extend it.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Gathered {
    pub sighting: Sighting,
    /// The best frame's distinction, which ranks frames whose scores have all reached 1.
    distinction: f32,
    largest_area: f32,
}

/// The best crops of one source's open sightings that are not yet on disk.
pub(crate) struct Crops {
    /// The folder, joined with the start of each file's name.
    prefix: PathBuf,
    unsaved: HashMap<PathBuf, Image>,
}

impl Sighting {
    /// A sighting that has one frame so far.
    pub(crate) fn new(source: &str, detection: &Detection, track: u64, at: Moment) -> Self {
        let (source, landmark, best_score, bounds) =
            (source.into(), detection.landmark.clone(), detection.score, detection.bounds);
        let (time, position, crop) = (None, None, None);
        Self {
            source,
            landmark,
            track,
            from: at,
            to: at,
            best_score,
            best: at,
            bounds,
            nearest_s: at.time_s,
            time,
            position,
            crop,
        }
    }
}

impl Gathered {
    /// Takes in what was gathered of the same instance in later frames.
    pub fn extend(&mut self, later: Self) {
        let (own, other) = (&mut self.sighting, later.sighting);
        own.to = other.to;
        if later.largest_area > self.largest_area {
            (self.largest_area, own.nearest_s) = (later.largest_area, other.nearest_s);
        }
        if (other.best_score, later.distinction) > (own.best_score, self.distinction) {
            (own.best_score, own.best, own.bounds) = (other.best_score, other.best, other.bounds);
            self.distinction = later.distinction;
        }
    }
}

impl OpenSightings {
    /// Adds the `detections` that `tracker` has just made in `frame`, and returns the sightings that have ended.
    pub fn follow(
        &mut self,
        source: &str,
        tracker: &Tracker,
        detections: &[Detection],
        frame: &Frame,
        lasts_s: f64,
        mut crops: Option<&mut Crops>,
    ) -> Vec<Gathered> {
        for (track, first) in tracker.confirmed() {
            if let Some(detection) = detections.iter().find(|detection| detection.track == Some(track)) {
                self.add(source, detection, first, frame, lasts_s, crops.as_deref_mut());
            }
        }
        self.end(|track| tracker.confirmed().any(|(other, _)| other == track))
    }

    /// Adds a tracked detection in a frame that is shown for `lasts_s`. Its track began at `first`.
    fn add(
        &mut self,
        source: &str,
        detection: &Detection,
        first: Moment,
        frame: &Frame,
        lasts_s: f64,
        crops: Option<&mut Crops>,
    ) {
        let (track, now, area) = (detection.track.unwrap_or_default(), frame.moment(), detection.bounds.area());
        let begun = || Sighting { from: first, ..Sighting::new(source, detection, track, now) };
        let open = self.0.entry(track).or_insert_with(|| Gathered {
            sighting: begun(),
            distinction: f32::MIN,
            largest_area: 0.0,
        });
        let sighting = &mut open.sighting;
        sighting.to = Moment { time_s: now.time_s + lasts_s, ..now };
        if area > open.largest_area {
            (open.largest_area, sighting.nearest_s) = (area, now.time_s);
        }
        if (detection.score, detection.evidence.distinction) > (sighting.best_score, open.distinction) {
            (sighting.best_score, sighting.best, sighting.bounds) = (detection.score, now, detection.bounds);
            open.distinction = detection.evidence.distinction;
            crops.into_iter().for_each(|crops| crops.cut(sighting, &frame.image));
        }
    }

    /// Removes and returns the sightings whose tracks no longer go on.
    pub fn end(&mut self, goes_on: impl Fn(u64) -> bool) -> Vec<Gathered> {
        self.0.extract_if(.., |&track, _| !goes_on(track)).map(|(_, open)| open).collect()
    }
}

impl Crops {
    pub fn new(prefix: &Path) -> Self {
        Self { prefix: prefix.into(), unsaved: HashMap::new() }
    }

    /// Keeps the part of `image` around the sighting's box, and tells the sighting where it will be saved.
    pub fn cut(&mut self, sighting: &mut Sighting, image: &Image) {
        let Rect { x, y, width, height } = sighting.bounds;
        let margin = CROP_MARGIN * width.max(height) + 1.0;
        let whole = Rect::new(0.0, 0.0, image.width() as f32, image.height() as f32);
        let around =
            Rect::new(x - margin, y - margin, width + 2.0 * margin, height + 2.0 * margin).intersection(&whole);
        let [x, y, width, height] = <[f32; 4]>::from(around).map(|side| side as usize);
        if width * height > 0 {
            let mut path = self.prefix.clone();
            path.as_mut_os_string().push(format!(".{}.{}.jpg", sighting.track, file_stem_for(&sighting.landmark)));
            self.unsaved.insert(sighting.crop.insert(path).clone(), image.crop(x, y, width, height));
        }
    }

    /// Writes the crops that have changed since they were last written.
    pub fn save(&mut self) -> Result<()> {
        self.unsaved.drain().try_for_each(|(path, image)| save_picture(image, &path))
    }
}
