//! Finding the copies of one picture among many: resized, cropped, re-encoded, captioned or mirrored.
//!
//! Each picture is reduced to a [`Signature`]: a thumbnail, and short codes of the patches around its keypoints.
//! Sorting the codes brings together the few pairs that could be copies, and their thumbnails then decide.

mod candidates;
mod compare;
mod pixels;
mod report;
mod signature;
#[cfg(test)]
mod tests;

use std::cmp::Reverse;

use daymark_vision::{Homography, Rect};
use rayon::prelude::*;
use serde::Serialize;

pub use report::copies_page;
pub use signature::Signature;

/// All of a group must show at least this share of its best copy. That keeps a collage from joining its photos.
const LEAST_COMMON: f32 = 0.1;

/// The copies of one picture.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Copies {
    /// The copy with the most pixels; of equals, the largest file, and then the first.
    pub best: String,
    /// Every copy, the best first.
    pub copies: Vec<Duplicate>,
}

/// One picture of a group of [`Copies`].
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Duplicate {
    /// Its place among the signatures that were given.
    #[serde(skip)]
    pub index: usize,
    /// Its path or name.
    pub source: String,
    /// Its width when upright.
    pub width: usize,
    /// Its height when upright.
    pub height: usize,
    /// The share of the best copy that it shows, from 0 to 1.
    pub shows: f32,
    /// Whether it is the best copy's mirror image.
    pub mirrored: bool,
}

/// The groups of two or more copies, in the order of their best ones.
pub fn dedup(signatures: &[Signature]) -> Vec<Copies> {
    let candidates = candidates::for_each_picture(signatures);
    let mut order: Vec<_> = (0..signatures.len()).collect();
    order.sort_by_key(|&index| Reverse(signatures[index].quality()));
    let (mut grouped, mut groups) = (vec![false; signatures.len()], Vec::new());
    for best in order {
        if !std::mem::replace(&mut grouped[best], true) {
            let mut members = gather(best, signatures, &candidates, &mut grouped);
            members.sort_by_key(|member| (Reverse(signatures[member.index].quality()), member.index));
            if members.len() > 1 {
                groups.push(describe(&members, signatures));
            }
        }
    }
    groups.sort_by_key(|group| group.copies[0].index);
    groups
}

/// A copy, and how its thumbnail lies on the best copy's.
#[derive(Clone, Copy)]
struct Member {
    index: usize,
    best_from_copy: Homography,
}

impl Member {
    fn extent(&self, signatures: &[Signature]) -> Rect {
        signatures[self.index].bounds().outline().transformed(&self.best_from_copy).bounds()
    }
}

/// `best`, its copies, their copies and so on, among the pictures not yet `grouped`.
fn gather(best: usize, signatures: &[Signature], candidates: &[Vec<u32>], grouped: &mut [bool]) -> Vec<Member> {
    let mut members = vec![Member { index: best, best_from_copy: Homography::IDENTITY }];
    let (mut common, mut visited) = (signatures[best].bounds(), 0);
    while let Some(&Member { index: known, best_from_copy: best_from_known }) = members.get(visited) {
        visited += 1;
        let open: Vec<_> = candidates[known].iter().map(|&index| index as usize).filter(|&n| !grouped[n]).collect();
        let confirm = |index: usize| {
            let known_from_copy = compare::placement(&signatures[index], &signatures[known])?;
            Some(Member { index, best_from_copy: best_from_known * known_from_copy })
        };
        let mut confirmed: Vec<_> = open.into_par_iter().filter_map(confirm).collect();
        confirmed.sort_by(|a, b| b.extent(signatures).area().total_cmp(&a.extent(signatures).area()));
        for member in confirmed {
            let narrowed = common.intersection(&member.extent(signatures));
            if narrowed.area() >= LEAST_COMMON * signatures[best].bounds().area() {
                (common, grouped[member.index]) = (narrowed, true);
                members.push(member);
            }
        }
    }
    members
}

fn describe(members: &[Member], signatures: &[Signature]) -> Copies {
    let best = &signatures[members[0].index];
    let copy = |member: &Member| {
        let (signature, shown) = (&signatures[member.index], member.extent(signatures).intersection(&best.bounds()));
        Duplicate {
            index: member.index,
            source: signature.source.clone(),
            width: signature.size.0,
            height: signature.size.1,
            shows: (100.0 * shown.area() / best.bounds().area()).round() / 100.0,
            mirrored: member.best_from_copy.0[0][0] < 0.0,
        }
    };
    Copies { best: best.source.clone(), copies: members.iter().map(copy).collect() }
}
