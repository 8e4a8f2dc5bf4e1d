//! Ordering search results by whether they show the object in a model photo.

mod diverse;
mod expansion;
mod judge;
mod keypoints;
mod report;
#[cfg(test)]
mod tests;

use serde::Serialize;

use self::judge::{Judge, Opinion};
pub use self::report::ranking_page;
use crate::dedup::Signature;
use crate::{Method, Photo, Rect, Region, Result, Weights, for_each_ordered_within};

/// Only this many photos, the first, are kept in memory to serve as examples and to be looked at again: about
/// 400 MB. Later ones are judged against the examples that those gave.
const POOL: usize = 1000;

/// From this score up, a photo shows the object.
const SHOWN: f32 = 0.5;

/// How [`rank`] works.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct RankOptions {
    /// How to look for the object. With fingerprints, the order is the paper's: by how many match, then by size.
    pub method: Method,
    /// Whether to fold each picture's copies into its best one.
    pub diverse: bool,
    /// With these, the default method gives a second look to the photos that it finds nothing in, such as those by night.
    pub neural: Option<Weights>,
}

/// One search result.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Ranked {
    /// Its place in the order, from 1.
    pub rank: usize,
    /// Its path or name.
    pub source: String,
    /// Whether it shows the object. Those that do come first.
    pub shows: bool,
    /// From 0 to 1. With fingerprints it is the share of them that match.
    pub score: f32,
    /// Where the object is, when it is shown.
    #[serde(rename = "box")]
    pub bounds: Option<Rect>,
    /// The result that it matched, when that was a better match than the model.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub via: Option<String>,
    /// The number of fingerprints that match, with that method.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub fingerprints: Option<usize>,
    /// The copies that were folded into it.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub copies: Vec<String>,
}

/// A photo that has been looked at.
struct Entry {
    source: String,
    pixels: usize,
    opinion: Opinion,
}

/// Orders `photos` by whether they show what `region` of `model` does, best first. Equals keep their order.
///
/// `report` is called for each photo in turn, with the error if it cannot be read; such a photo is left out.
pub fn rank(
    model: &Photo,
    region: &Region,
    photos: impl IntoIterator<Item = Result<Photo>>,
    options: &RankOptions,
    mut report: impl FnMut(Result<()>),
) -> Result<Vec<Ranked>> {
    let (mut judge, mut photos) = (Judge::new(model, region, options)?, photos.into_iter());
    let (mut entries, mut signatures) = (Vec::new(), Vec::new());
    let mut look_at = |judge: &Judge, photos: &mut dyn Iterator<Item = _>, in_pool: bool, entries: &mut Vec<Entry>| {
        let look = |photo: Result<Photo>| look(judge, &photo?, in_pool, options.diverse);
        for_each_ordered_within(4 * rayon::current_num_threads(), photos, look, |looked| {
            report(looked.map(|(entry, signature)| {
                entries.push(entry);
                signatures.extend(signature);
            }));
            Ok(())
        })
    };
    look_at(&judge, &mut photos.by_ref().take(POOL), true, &mut entries)?;
    judge.reconsider(entries.iter_mut().map(|entry| &mut entry.opinion).collect());
    look_at(&judge, &mut photos, false, &mut entries)?;

    let mut order: Vec<_> = (0..entries.len()).map(|index| (index, result(index, &entries))).collect();
    let size = |index: usize| entries[index].opinion.fingerprints.map(|_| entries[index].pixels);
    order.sort_by(|a, b| b.1.score.total_cmp(&a.1.score).then(size(b.0).cmp(&size(a.0))));
    Ok(diverse::fold(order, &signatures).into_iter().zip(1..).map(|(result, rank)| Ranked { rank, ..result }).collect())
}

fn look(judge: &Judge, photo: &Photo, in_pool: bool, diverse: bool) -> Result<(Entry, Option<Signature>)> {
    let (opinion, gray) = judge.look(photo, in_pool)?;
    let entry = Entry { source: photo.name().into(), pixels: gray.values().len(), opinion };
    Ok((entry, diverse.then(|| Signature::from_pixels(photo, &gray))))
}

fn result(index: usize, entries: &[Entry]) -> Ranked {
    let Entry { source, opinion, .. } = &entries[index];
    let shows = opinion.fingerprints.map_or(opinion.score >= SHOWN, |count| count > 0);
    Ranked {
        rank: 0,
        source: source.clone(),
        shows,
        score: opinion.score,
        bounds: opinion.bounds.filter(|_| shows),
        via: opinion.via.filter(|_| shows).map(|via| entries[via].source.clone()),
        fingerprints: opinion.fingerprints,
        copies: Vec::new(),
    }
}
