//! The choices that a caller of `identify` has.

use crate::{Error, Result};

/// A way to identify.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, serde::Serialize, serde::Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum IdentifyMethod {
    /// Votes through an index, and geometric verification. It is by far the most accurate.
    #[default]
    Default,
    /// i-SIFT as published: only informative descriptors are stored and attended to, and vote.
    Isift,
    /// The paper's baseline: every descriptor is stored, and votes if it passes the ratio test.
    Sift,
    /// The paper's control: as many descriptors are stored as by i-SIFT, at random.
    Random,
}

impl IdentifyMethod {
    /// Every method.
    pub const ALL: [Self; 4] = [Self::Default, Self::Isift, Self::Sift, Self::Random];
}

impl std::fmt::Display for IdentifyMethod {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        serde::Serialize::serialize(self, f)
    }
}

impl std::str::FromStr for IdentifyMethod {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        let method = Self::ALL.into_iter().find(|method| method.to_string() == name);
        method.ok_or_else(|| {
            Error::Invalid(format!("{name:?} is no method of identify: use default, isift, sift or random"))
        })
    }
}

/// How [`Identifier::identify`](super::Identifier::identify) works.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct IdentifyOptions {
    /// Which method.
    pub method: IdentifyMethod,
    /// The least score at which the default method names a landmark, from 0 to 1. The others keep the paper's rules.
    pub min_score: f32,
    /// The most candidates in a reply.
    pub candidates: usize,
}

impl Default for IdentifyOptions {
    fn default() -> Self {
        Self { method: IdentifyMethod::Default, min_score: 0.5, candidates: 5 }
    }
}
