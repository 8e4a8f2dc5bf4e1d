//! Felzenszwalb and Huttenlocher's graph-based segmentation (2004).
//!
//! Links are taken lightest first. One merges two patches unless it is heavier, for either patch C, than the
//! heaviest link that built C plus k / |C|.

use super::Segmentation;
use super::graph::{Patches, sorted_links};
use crate::Image;
use crate::blur::blurred;

/// Segments `image` after smoothing it by `sigma` pixels. A larger `k` gives larger patches, and none has
/// fewer than `least_pixels`.
pub fn felzenszwalb(image: &Image, sigma: f32, k: f32, least_pixels: usize) -> Segmentation {
    let colours = [0, 1, 2].map(|channel| blurred(&image.map(|pixel| f32::from(pixel[channel])), sigma));
    let (mut links, pixels) = (sorted_links(&colours), image.values().len());
    let (mut patches, mut tolerances) = (Patches::new(pixels), vec![k; pixels]);
    links.retain(|link| {
        let Some(roots) = patches.across(link) else { return false };
        let is_border = link.weight > tolerances[roots[0]].min(tolerances[roots[1]]);
        if !is_border {
            let (root, size) = patches.merge(roots);
            tolerances[root] = link.weight + k / size as f32;
        }
        is_border
    });
    patches.absorb_small(&links, least_pixels);
    patches.into_segmentation(image.width(), image.height())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn halves_merge_once_k_over_their_size_reaches_the_step() {
        let halves = Image::from_fn(20, 10, |x, _| [if x < 10 { 0 } else { 8 }, 0, 0, 255]);
        assert_eq!([790.0, 810.0].map(|k| felzenszwalb(&halves, 0.1, k, 1).count), [2, 1]);
    }
}
