//! Pages that show what was learned from a landmark, and why a photo matched it or did not.

mod identified;
mod learned;
mod matched;

use daymark_vision::{Homography, Point, Polygon, Pyramid};

use crate::fingerprints::{FeatureKind, Features, FingerprintFinder, View};
use crate::method::Named;
use crate::model::Cutout;
use crate::report::{Figure, Ink, Page};
use crate::{Catalog, Detector, Error, FindOptions, FingerprintOptions, Identifier, Method, Photo, Result, Subjects};

/// Each view and photo adds some megabytes of pictures to the page.
const MOST_VIEWS: usize = 10;
const MOST_PHOTOS: usize = 50;

/// Detections are shown down to this score, so that a near miss can be seen.
const LEAST_SCORE: f32 = 0.1;

/// A page on some landmarks, to which photos can be added.
pub struct Explanation {
    page: Page,
    topic: Topic,
    photos: usize,
}

enum Topic {
    /// With each view's model view.
    Find(FingerprintFinder, Detector, Vec<View>),
    Identify(Box<Identifier>),
}

impl Explanation {
    /// Learns `subjects`, and shows their synthesised views, segmentations and fingerprints.
    pub fn of_find(subjects: &Subjects, options: &FingerprintOptions) -> Result<Self> {
        let mut names = subjects.names();
        if names.len() > MOST_VIEWS {
            return Err(Error::Invalid(format!("`explain` shows {MOST_VIEWS} views at most; choose with --landmark")));
        }
        names.dedup();
        let mut page = Page::new(format!("What Daymark knows of {}", names.join(", ")));
        let finder = FingerprintFinder::learn(subjects, options)?;
        let cutouts = subjects.learn(|_, photo, region| Cutout::new(photo, region))?;
        let show = |(cutout, fingerprints): (&Named<Cutout>, _)| {
            let pixels = Pyramid::new(&cutout.item.image);
            learned::show(&mut page, &cutout.item, &pixels, fingerprints);
            View::synthesise(&cutout.item, &pixels, 0)
        };
        let models = cutouts.iter().zip(&finder.views).map(show).collect();
        let detector = Detector::new(subjects, &Method::Default, FindOptions { min_score: LEAST_SCORE })?;
        Ok(Self { page, topic: Topic::Find(finder, detector, models), photos: 0 })
    }

    /// An empty page on how photos are identified among the landmarks of `catalog`.
    pub fn of_identify(catalog: Catalog) -> Result<Self> {
        let topic = Topic::Identify(Box::new(Identifier::new(catalog)?));
        Ok(Self { page: Page::new("Which landmark, and why"), topic, photos: 0 })
    }

    /// Shows what the default method makes of `photo`, and then each step of the published one.
    pub fn add_photo(&mut self, photo: &Photo) -> Result<()> {
        self.photos += 1;
        if self.photos > MOST_PHOTOS {
            return Err(Error::TooLarge {
                file: photo.name().into(),
                cause: format!("a page shows {MOST_PHOTOS} photos at most"),
            });
        }
        let image = photo.decode()?;
        self.page.heading(format!("In {}", photo.name()));
        match &self.topic {
            Topic::Find(finder, detector, models) => {
                matched::show_detections(&mut self.page, &image, &detector.find(&image));
                matched::show_cascades(&mut self.page, &image, finder, models);
            }
            Topic::Identify(identifier) => identified::show(&mut self.page, identifier, photo, &image)?,
        }
        Ok(())
    }

    /// The page so far.
    pub fn page(&self) -> &Page {
        &self.page
    }
}

/// Marks a feature in its kind's colour: a curve by its pixels, and a keypoint by its circle.
fn mark(
    figure: &mut Figure,
    kind: FeatureKind,
    (centre, radius): (Point, f32),
    curve: &[Point],
    transform: &Homography,
) {
    let curve = Polygon(curve.iter().step_by(2).map(|&point| transform.apply(point)).collect());
    match kind {
        FeatureKind::Keypoint => {
            figure.circle(transform.apply(centre), radius * transform.stretches(centre)[0] as f32, Ink::Yellow);
        }
        FeatureKind::Edge => figure.line(&curve.0, Ink::Red),
        FeatureKind::Patch => figure.outline(&curve, Ink::Blue),
    }
}

/// Marks the first `most` of a picture's features of one kind.
fn mark_all(figure: &mut Figure, kind: FeatureKind, features: &Features, most: usize, transform: &Homography) {
    for n in 0..features.descriptors.len().min(most) {
        mark(figure, kind, features.disc(n), features.curve(n), transform);
    }
}
