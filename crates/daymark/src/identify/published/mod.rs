//! i-SIFT as published (Paletta, "Visual Object Recognition in the Context of Mobile Vision Services"), and its baseline.
//!
//! What is informative depends on which landmarks compete, so each neighbourhood has a model of its own. It is learned
//! when a photo is first taken there, stored, and learned again when the neighbourhood's views are no longer the same.

mod informative;
pub(super) mod samples;
mod tree;
mod voter;

use std::sync::{Arc, Mutex};

use daymark_vision::{Features, Keypoint};
use rayon::ThreadPoolBuilder;

use self::informative::{Selection, labelled};
use self::tree::entropy;
pub use self::voter::{Fate, Voter};
use super::cache::{Cache, lock};
use super::cue::{Cue, Site};
use super::decide::{Finding, Findings};
use super::{Advice, Candidate, Identification, Identifier, IdentifyMethod, Status};
use crate::{Catalog, Error, Fix, Gray, LandmarkId, Part, Region, Result, View, ViewId};

/// The points that a best-bin-first search looks at, as in Lowe's paper.
const CHECKS: usize = 200;

/// The photo shows no landmark unless the best has more than this share of the votes...
const LEAST_CONFIDENCE: f32 = 0.25;

/// ...and the posterior's entropy is under this, in bits. The paper's background photos averaged 4.1.
const MAX_ENTROPY: f32 = 4.0;

/// With no more votes than this, the answer is uncertain.
const FEW_VOTES: u32 = 4;

/// The most views in one model, which holds all their descriptors while it is learned.
const MAX_VIEWS: usize = 2000;

/// The memory for models.
const MODEL_BYTES: usize = 512 << 20;

/// The version of a stored [`Selection`].
const FORMAT: u32 = 1;

/// The models of the neighbourhoods that were asked about lately.
pub(super) struct Models {
    voters: Cache<(IdentifyMethod, Vec<(ViewId, LandmarkId)>), Voter>,
    /// Held while one is learned, so that photos which arrive together do not each learn it.
    learning: Mutex<()>,
}

/// How a published method saw a photo.
pub struct Attention {
    /// Each keypoint, and what became of its descriptor.
    pub keypoints: Vec<(Keypoint, Fate)>,
    /// The answer. Its candidates are the whole posterior: each one's score is its share of the votes.
    pub identification: Identification,
}

impl Default for Models {
    fn default() -> Self {
        Self { voters: Cache::new(MODEL_BYTES), learning: Mutex::default() }
    }
}

impl Voter {
    /// The features of a photo, as the published methods take them.
    pub fn features(picture: &Gray) -> Features {
        samples::features(picture, &Region::Whole)
    }
}

impl Identifier {
    /// Identifies a picture by a published method, which is i-SIFT in place of the default, and shows its work.
    pub fn attend(&self, picture: &Gray, fix: Option<Fix>, method: IdentifyMethod) -> Result<Attention> {
        let (voter, features) = (self.voter(fix, method)?, Voter::features(picture));
        let fates = voter.vote(&features.descriptors);
        let identification = self.decide_by_votes(&voter, &fates, Cue::new(fix))?;
        Ok(Attention { keypoints: features.keypoints.into_iter().zip(fates).collect(), identification })
    }

    /// A published method's model of the neighbourhood of `fix`, or of the whole catalog.
    pub fn voter(&self, fix: Option<Fix>, method: IdentifyMethod) -> Result<Arc<Voter>> {
        let (name, neighbourhood) = Cue::new(fix).neighbourhood();
        let mut views: Vec<_> =
            self.index.electorate(&neighbourhood)?.views().map(|it| (it.view, it.landmark)).collect();
        views.sort_unstable();
        views.dedup();
        if views.len() > MAX_VIEWS {
            let cause =
                format!("{} views compete, and {method} takes {MAX_VIEWS}; use the default method", views.len());
            return Err(Error::TooLarge { file: self.catalog.name().into(), cause });
        }
        let key = (method, views);
        if let Some(voter) = self.models.voters.get(&key) {
            return Ok(voter);
        }
        let _alone = lock(&self.models.learning);
        self.models.voters.get(&key).map(Ok).unwrap_or_else(|| {
            let voter = on_own_threads(|| learn(&self.catalog, method, &name, &key.1))??;
            let bytes = voter.size_in_bytes();
            Ok(self.models.voters.insert(key, voter, bytes))
        })
    }

    /// The paper's steps 5 to 7, among the landmarks that are in reach.
    fn decide_by_votes(&self, voter: &Voter, fates: &[Fate], cue: Cue) -> Result<Identification> {
        let mut votes = std::collections::BTreeMap::<LandmarkId, u32>::new();
        for fate in fates {
            if let Fate::Voted(owner) = fate {
                *votes.entry(voter.landmarks[*owner].id).or_default() += 1;
            }
        }
        let mut landmarks = self.catalog.landmarks_by_id(&votes.keys().copied().collect::<Vec<_>>())?;
        landmarks.retain(|landmark| landmark.views.iter().any(|view| cue.doubt(&Site::of(landmark, view)).is_some()));
        landmarks.sort_by_key(|landmark| landmark.id);
        let counts: Vec<u32> = landmarks.iter().map(|landmark| votes[&landmark.id]).collect();
        let total = counts.iter().sum::<u32>() as f32;
        let mut findings = Findings::default();
        findings.extend(landmarks.into_iter().zip(&counts).map(|(landmark, &count)| {
            let (score, evidence) = (count as f32 / total, count as f32);
            let candidate = Candidate { score, evidence, ..Candidate::new(&landmark, &landmark.views[0], None) };
            Finding { landmark, search: cue.search(), strength: evidence, candidate }
        }));
        let (status, advice) = if findings.best_score() <= LEAST_CONFIDENCE || entropy(&counts) >= MAX_ENTROPY {
            (Status::Unknown, Vec::new())
        } else if counts.iter().all(|&count| count <= FEW_VOTES) {
            (Status::Uncertain, vec![Advice::WeakMatch])
        } else {
            (Status::Identified, Vec::new())
        };
        Ok(findings.reply(status, advice, cue.search()))
    }
}

/// Runs parallel work while a lock is held. On the shared pool, this thread could take up another photo meanwhile, and
/// would then wait for its own lock.
fn on_own_threads<T: Send>(work: impl FnOnce() -> T + Send) -> Result<T> {
    let pool = ThreadPoolBuilder::new().num_threads(rayon::current_num_threads()).build();
    let pool = pool.map_err(|cause| Error::Invalid(format!("cannot start threads: {cause}")))?;
    let outcome = std::thread::scope(|scope| scope.spawn(|| pool.install(work)).join());
    Ok(outcome.unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
}

fn learn(catalog: &Catalog, method: IdentifyMethod, name: &str, wanted: &[(ViewId, LandmarkId)]) -> Result<Voter> {
    let mut landmarks = catalog.landmarks_by_id(&wanted.iter().map(|view| view.1).collect::<Vec<_>>())?;
    landmarks.sort_by_key(|landmark| landmark.id);
    let all_views =
        landmarks.iter().zip(0..).flat_map(|(it, owner)| it.views.iter().map(move |view| (it.id, view, owner)));
    let chosen = all_views.filter(|&(landmark, view, _)| wanted.binary_search(&(view.id, landmark)).is_ok());
    let (views, owners): (Vec<&View>, Vec<u32>) = chosen.map(|(_, view, owner)| (view, owner)).unzip();
    if method == IdentifyMethod::Sift {
        let seen = labelled(samples::seen(catalog, &views)?.iter().map(Vec::as_slice), &owners);
        return Ok(Voter::sift(landmarks, seen));
    }
    let at_random = method == IdentifyMethod::Random;
    let key = format!("isift/{}/{name}", if at_random { "random" } else { "informative" });
    let tag = Part::encode(&(FORMAT, views.iter().map(|view| view.id).collect::<Vec<_>>()));
    let stored = catalog.blobs(&[&key])?.pop().flatten();
    let selection = match stored.as_ref().and_then(|bytes| postcard::from_bytes(bytes.strip_prefix(&tag[..])?).ok()) {
        Some(selection) => selection,
        None => {
            let (seen, synthesised) = (samples::seen(catalog, &views)?, samples::synthesised(catalog, &views)?);
            let selection = Selection::learn(&seen, &synthesised, &owners, at_random);
            // A catalog that cannot be written still answers, and learns it again next time.
            catalog
                .swap_blobs(&key, stored.as_deref(), &[(key.clone(), [tag, Part::encode(&selection)].concat())], &[])
                .ok();
            selection
        }
    };
    Ok(Voter::isift(landmarks, selection, !at_random))
}
