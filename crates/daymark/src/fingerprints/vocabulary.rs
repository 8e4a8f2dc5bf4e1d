//! What the features of ordinary photos look like: 1,000 words of each kind.

use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use daymark_vision::{Descriptor, DescriptorSet, Pyramid, cluster};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::features::{Extractor, FeatureKind, mismatch};
use crate::{Error, Photo, Result};

const WORDS: usize = 1000;
const ROUNDS: usize = 12;
/// The features of each kind that are clustered, drawn evenly from the photos.
const SAMPLE: usize = 120_000;
/// Photos are shrunk to this many pixels, so that a word's rate does not depend on the camera.
const PHOTO_PIXELS: f32 = 150_000.0;
/// The spread of the mismatches between a descriptor and the features of one word, as a share of their mean.
const SPREAD: f32 = 0.12;

/// The three vocabularies, which tell how often a feature is matched by chance.
#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub struct Vocabularies {
    /// The number of photos that they were built from.
    pub(crate) photos: u32,
    kinds: [Vocabulary; 3],
}

#[derive(Debug, PartialEq, Serialize, Deserialize)]
struct Vocabulary {
    /// The words' descriptors, end to end.
    centres: Vec<u8>,
    words: Vec<Word>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
struct Word {
    /// How many features of this word a photo has, on average.
    rate: f32,
    /// Their mean mismatch with its centre.
    radius: f32,
}

/// Some of a photo's descriptors of one kind, and how many of its features each stands for.
type Sample = (Vec<Descriptor>, f32);

impl Vocabularies {
    pub(crate) fn embedded() -> &'static Self {
        static EMBEDDED: LazyLock<Vocabularies> = LazyLock::new(|| {
            postcard::from_bytes(include_bytes!("../../data/fingerprint-words.bin"))
                .expect("the embedded words are valid")
        });
        &EMBEDDED
    }

    /// Clusters the features of `photos`, which should be ordinary scenes.
    pub fn build(photos: &[PathBuf]) -> Result<Self> {
        let quota = SAMPLE.div_ceil(photos.len().max(1));
        let samples: Vec<_> = photos.par_iter().map(|path| sample(path, quota)).collect::<Result<_>>()?;
        let [keypoints, edges, patches] = FeatureKind::ALL.map(|kind| Vocabulary::build(kind, &samples));
        Ok(Self { photos: photos.len() as u32, kinds: [keypoints?, edges?, patches?] })
    }

    /// The form in which they are embedded.
    pub fn to_bytes(&self) -> Vec<u8> {
        postcard::to_stdvec(self).expect("plain data serialises")
    }

    /// How many features of an ordinary photo are expected within `threshold` of one of `looks`.
    ///
    /// A word's features lie around its centre in so many dimensions that their mismatch with any other descriptor
    /// is nearly the centre's plus the word's radius.
    pub(crate) fn chance_matches(&self, kind: FeatureKind, looks: &DescriptorSet, threshold: f32) -> f32 {
        let Vocabulary { centres, words } = &self.kinds[kind as usize];
        let expected = looks.nearest(centres.as_chunks().0).into_iter().zip(words).map(|(found, word)| {
            let typical = mismatch(found.distance) + word.radius;
            word.rate / (1.0 + ((typical - threshold) / (SPREAD * typical + 1e-6)).exp())
        });
        expected.sum()
    }
}

fn sample(path: &Path, quota: usize) -> Result<[Sample; 3]> {
    let photo = Photo::open(path)?.decode()?;
    let image = Pyramid::new(&photo).shrunk((photo.values().len() as f32 / PHOTO_PIXELS).sqrt().max(1.0));
    Ok(Extractor::new(&image, None).all(&FeatureKind::ALL).map(|features| {
        let some = fastrand::Rng::with_seed(0).choose_multiple(features.descriptors.iter().copied(), quota);
        let weight = features.descriptors.len() as f32 / some.len().max(1) as f32;
        (some, weight)
    }))
}

impl Vocabulary {
    fn build(kind: FeatureKind, photos: &[[Sample; 3]]) -> Result<Self> {
        let samples = || photos.iter().map(|kinds| &kinds[kind as usize]);
        let descriptors: Vec<_> = samples().flat_map(|(descriptors, _)| descriptors).copied().collect();
        if descriptors.len() < WORDS {
            let (count, name) = (descriptors.len(), kind.name());
            return Err(Error::Invalid(format!("the photos have {count} {name} features, too few for {WORDS} words")));
        }
        let centres = cluster(&descriptors, WORDS, ROUNDS);
        let (set, mut words) = (DescriptorSet::new(&centres), vec![Word::default(); WORDS]);
        for (descriptors, weight) in samples() {
            for found in set.nearest(descriptors) {
                words[found.nearest].rate += weight;
                words[found.nearest].radius += weight * mismatch(found.distance);
            }
        }
        for word in &mut words {
            *word = Word { rate: word.rate / photos.len() as f32, radius: word.radius / word.rate.max(1.0) };
        }
        Ok(Self { centres: centres.into_flattened(), words })
    }
}
