//! The options that `find`, `rank`, `explain` and `eval` share.

use std::path::PathBuf;

use clap::{Args, ValueEnum};
use daymark::{Error, FeatureKind, FingerprintOptions, Method, Page, Result};

#[derive(Clone, Copy, Default, PartialEq, ValueEnum)]
pub enum MethodName {
    /// The most accurate, and the fastest
    #[default]
    Default,
    /// Object fingerprints, as published
    Fingerprints,
    /// SIFT with Lowe's ratio test
    Sift,
    /// SIFT with Zhang's cosine criterion as well
    SiftCosine,
}

#[derive(Args)]
pub struct MethodArguments {
    /// How to look for a landmark
    #[arg(long, value_enum, default_value_t)]
    method: MethodName,

    #[command(flatten)]
    fingerprints: FingerprintArguments,
}

impl MethodArguments {
    pub fn method(&self) -> Result<Method> {
        self.fingerprints.method(self.method)
    }
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Phrases {
    Pairs,
    Triplets,
    Both,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Kind {
    Keypoints,
    Edges,
    Patches,
}

#[derive(Args)]
#[command(next_help_heading = "Fingerprints")]
pub struct FingerprintArguments {
    /// Take patches from this segmentation, from 1 to 28, as `explain` shows them; may be repeated
    #[arg(long, value_name = "[NAME=]N", value_parser = parse_segmentation)]
    segmentation: Vec<(Option<String>, usize)>,

    /// The phrases that may be fingerprints
    #[arg(long, value_enum, default_value = "both")]
    phrases: Phrases,

    /// The kinds of feature that they are made of
    #[arg(long, value_enum, value_name = "KIND,...", value_delimiter = ',', default_value = "keypoints,edges,patches")]
    features: Vec<Kind>,

    /// How much a phrase's steadiness counts against its rarity, from 0 to 1
    #[arg(long, default_value_t = FingerprintOptions::default().mu)]
    mu: f32,

    /// Look for features everywhere, and not only where a frame is salient
    #[arg(long)]
    no_saliency: bool,
}

impl FingerprintArguments {
    pub fn options(&self) -> FingerprintOptions {
        let kinds = [
            (Kind::Keypoints, FeatureKind::Keypoint),
            (Kind::Edges, FeatureKind::Edge),
            (Kind::Patches, FeatureKind::Patch),
        ];
        FingerprintOptions {
            pairs: self.phrases != Phrases::Triplets,
            triplets: self.phrases != Phrases::Pairs,
            kinds: kinds.into_iter().filter(|(name, _)| self.features.contains(name)).map(|(_, kind)| kind).collect(),
            mu: self.mu,
            segmentations: self.segmentation.iter().cloned().collect(),
            saliency: !self.no_saliency,
        }
    }

    pub fn method(&self, name: MethodName) -> Result<Method> {
        match (name, self.options()) {
            (MethodName::Fingerprints, options) => Ok(Method::Fingerprints(options)),
            (_, options) if options != FingerprintOptions::default() => {
                Err(Error::Invalid("the options of fingerprints need --method fingerprints".into()))
            }
            (MethodName::Default, _) => Ok(Method::Default),
            (MethodName::Sift, _) => Ok(Method::Sift),
            (MethodName::SiftCosine, _) => Ok(Method::SiftCosine),
        }
    }
}

fn parse_segmentation(text: &str) -> Result<(Option<String>, usize), &'static str> {
    let (name, number) = text.rsplit_once('=').map_or((None, text), |(name, number)| (Some(name.into()), number));
    number.parse().map(|number| (name, number)).map_err(|_| "give a number, or a landmark's name, = and a number")
}

/// Refuses a report's path before the work, not after it.
pub fn parse_page_path(text: &str) -> Result<PathBuf> {
    Page::check_path(text.as_ref()).map(|()| text.into())
}
