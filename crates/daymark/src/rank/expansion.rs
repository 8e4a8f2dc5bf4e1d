//! Query expansion (Chum and others 2007): a result that surely shows the object becomes an example of it.
//!
//! A photo from another side, or in other light, often matches such a result when it does not match the model.

use rayon::prelude::*;

use super::keypoints::{Described, Example, Located};
use crate::Rect;
use crate::method::graded;

/// With this much support a photo is taken to show the object, and scores one half.
const SHOWN: f32 = 7.0;
/// With this much it is not looked at again, and may become an example. A sign needs as much to be shown at all,
/// since another sign in its typeface gathers support from the letters that they share.
const SURE: f32 = 10.0;
/// The most examples besides the model. Each is matched against every photo that is still in doubt.
const MOST_EXAMPLES: usize = 8;
/// Each step away from the model keeps this share of the support.
const TRUST: f32 = 0.8;

/// The model, and the results that have become examples.
pub(super) struct Examples(Vec<Witness>);

struct Witness {
    example: Example,
    /// The result that it came from; none for the model.
    result: Option<usize>,
    /// No photo can get more than twice this, its own support, from it.
    support: f32,
}

/// A photo, and the best match of any example in it so far.
pub(super) struct Inquiry {
    photo: Described,
    best: Option<Located>,
    /// The result whose example gave that match; none for the model.
    pub via: Option<usize>,
}

impl Inquiry {
    fn support(&self) -> f32 {
        self.best.as_ref().map_or(0.0, |best| best.support)
    }

    /// From 0 to 1.
    pub fn score(&self, is_sign: bool) -> f32 {
        graded(self.support(), if is_sign { SURE } else { SHOWN })
    }

    pub fn bounds(&self) -> Option<Rect> {
        self.best.as_ref().map(|best| self.photo.bounds(best))
    }

    fn consult(&mut self, witness: &Witness) {
        if self.support() >= SURE {
            return;
        }
        let Some(mut located) = witness.example.locate(&self.photo) else { return };
        if witness.result.is_some() {
            located.support = TRUST * located.support.min(2.0 * witness.support);
        }
        if located.support > self.support() {
            (self.best, self.via) = (Some(located), witness.result);
        }
    }
}

impl Examples {
    pub fn new(model: Example) -> Self {
        Self(vec![Witness { example: model, result: None, support: f32::INFINITY }])
    }

    /// Looks for each example in a photo, until one is sure.
    pub fn inquire(&self, photo: Described) -> Inquiry {
        let mut inquiry = Inquiry { photo, best: None, via: None };
        self.0.iter().for_each(|witness| inquiry.consult(witness));
        inquiry
    }

    /// Makes examples of sure results, and looks for each in the doubtful ones.
    ///
    /// The least sure of the sure go first: they are the least like the examples so far, and so add the most.
    pub fn expand(&mut self, inquiries: &mut [Inquiry]) {
        while self.0.len() <= MOST_EXAMPLES {
            let is_new = |index: usize| self.0.iter().all(|witness| witness.result != Some(index));
            let sure =
                inquiries.iter().enumerate().filter(|(index, inquiry)| inquiry.support() >= SURE && is_new(*index));
            let Some((index, next)) = sure.min_by(|a, b| a.1.support().total_cmp(&b.1.support())) else { return };
            let Some(Located { outline, support, .. }) = &next.best else { return };
            let example = next.photo.example(outline.clone(), |point| outline.contains(point));
            let witness = Witness { example, result: Some(index), support: *support };
            inquiries.par_iter_mut().for_each(|inquiry| inquiry.consult(&witness));
            self.0.push(witness);
        }
    }
}
