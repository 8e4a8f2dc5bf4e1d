//! What `identify` answers.

use std::fmt;

use serde::Serialize;

use crate::{Annotation, Homography, Polygon, Position};

/// Which landmark a photo shows, or that it is unknown or uncertain.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Identification {
    /// Whether there is an answer.
    pub status: Status,
    /// The landmark's name, only when it is identified. It is then the first candidate's.
    pub landmark: Option<String>,
    /// The first candidate's score, or 0 when there is none.
    pub score: f32,
    /// What to try, when the status is uncertain.
    pub advice: Vec<Advice>,
    /// The search that found the landmark or, when none did, the widest that was made.
    pub search: Search,
    /// Where the identified landmark is in the photo.
    pub outline: Option<Polygon>,
    /// Where the identified landmark is on the Earth.
    pub position: Option<Position>,
    /// What the catalog says about the identified landmark.
    pub annotation: Option<Annotation>,
    /// The likeliest landmarks, best first, whatever the status.
    pub candidates: Vec<Candidate>,
}

/// Whether a photo was identified.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Status {
    /// It shows the landmark that is named.
    Identified,
    /// It may show a known landmark, and a better photo would tell.
    Uncertain,
    /// It shows none of the landmarks that were searched.
    Unknown,
}

/// Which landmarks were searched.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Search {
    /// All of them, since the photo has no position.
    Everywhere,
    /// Those within the position's accuracy plus their own radius, and those with no position.
    Nearby,
    /// Also those up to 400 m further, which need stronger evidence.
    Widened,
}

/// Why an answer is uncertain. It displays as a sentence for the person with the camera.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Advice {
    /// Little of the photo is lit.
    TooDark,
    /// The photo is dark, and the catalog has no neural features, which would help.
    NeedsNeural,
    /// The photo has no fine detail.
    Blurred,
    /// The photo has hardly any features.
    Featureless,
    /// A landmark matches, but too little to be sure.
    WeakMatch,
    /// Two landmarks match equally well.
    LookAlike,
}

/// A landmark that a photo may show.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Candidate {
    /// Its name.
    pub landmark: String,
    /// From 0 to 1: about the chance that the photo shows it.
    pub score: f32,
    /// The number of its view that matches best.
    pub view: u32,
    /// The weight of the matches that agree on a pose or, for the published methods, the number of votes.
    pub evidence: f32,
    /// The matches that lie on that pose's plane.
    pub inliers: usize,
    /// How far the photo's position is from the landmark or from where that view was taken, whichever is nearer.
    pub distance_m: Option<f64>,
    /// The view's region, as far as it lies in the photo.
    pub outline: Option<Polygon>,
    /// From the view's whole upright photo to this one.
    pub homography: Option<Homography>,
}

impl fmt::Display for Status {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

impl fmt::Display for Search {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

impl fmt::Display for Advice {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::TooDark => "too dark: try a part that is lit",
            Self::NeedsNeural => "`daymark learn --neural` would recognise more by night",
            Self::Blurred => "blurred: hold the camera still",
            Self::Featureless => "too little detail: aim at the landmark",
            Self::WeakMatch => "only a weak match: show more of the landmark, from the front",
            Self::LookAlike => "two landmarks match equally: show more of the surroundings, or give a position",
        })
    }
}
