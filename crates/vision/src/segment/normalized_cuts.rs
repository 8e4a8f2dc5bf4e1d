//! Shi and Malik's Normalized Cuts (2000), by their simultaneous k-way cut.
//!
//! Pixels within a few steps have the affinity exp(−‖Δcolour‖²/σc² − ‖Δposition‖²/σp²). The leading eigenvectors
//! of D^-½ W D^-½ relax the best cut, and k-means rounds them to one. Affinities are first summed over small
//! uniform pieces. That leaves the cost of every cut between pieces exact, and a few hundred unknowns.

use nalgebra::{DMatrix, DVector};

use super::graph::{Link, Patches, sorted_links};
use super::{Segmentation, luv};
use crate::{Image, Plane};

/// The farthest that two pixels with any affinity lie apart, and σp, in pixels.
const REACH: isize = 4;
const SIGMA_POSITION: f32 = 4.0;
/// σc, in units of L*u*v*.
const SIGMA_COLOUR: f32 = 12.0;
/// The least colour affinity. Without it every speck would be a free cut.
const LEAST_AFFINITY: f32 = 1e-3;
/// Pieces stay within about this many square tiles. More follows outlines better, at a cubic cost.
const TILES: usize = 100;
/// Neighbours nearer than this in L*u*v* share a piece.
const PIECE_TOLERANCE: f32 = 3.0;
const KMEANS_ROUNDS: usize = 20;

/// A picture's spectrum, from which it can be cut into any number of patches.
pub struct NormalizedCuts {
    links: Vec<Link>,
    pieces: Segmentation,
    /// A column for each piece, and a row for each eigenvector, the leading one first.
    spectrum: DMatrix<f32>,
    degrees: DVector<f32>,
}

impl NormalizedCuts {
    /// Solves the eigenproblem of `image`, which must not be empty.
    pub fn new(image: &Image) -> Self {
        let colours = luv(image);
        let links = sorted_links(&colours);
        let pieces = pieces(&links, image.width(), image.height());
        let affinities = affinities(&colours, &pieces);
        let degrees = affinities.column_sum();
        let eigen = affinities.map_with_location(|a, b, w| w / (degrees[a] * degrees[b]).sqrt()).symmetric_eigen();
        let mut order: Vec<_> = (0..pieces.count).collect();
        order.sort_by(|&a, &b| eigen.eigenvalues[b].total_cmp(&eigen.eigenvalues[a]));
        let spectrum = eigen.eigenvectors.select_columns(&order).transpose().cast();
        Self { links, pieces, spectrum, degrees: degrees.cast() }
    }

    /// Cuts the picture into `count` parts. A part that is not connected gives a patch for each of its islands.
    pub fn cut(&self, count: usize) -> Segmentation {
        let mut points = self.spectrum.rows(0, count.clamp(1, self.pieces.count)).into_owned();
        points.column_iter_mut().for_each(|mut point| point /= point.norm().max(f32::MIN_POSITIVE));
        let (parts, labels) = (self.cluster(&points), &self.pieces.labels);
        let part = |pixel: u32| parts[labels.values()[pixel as usize] as usize];
        let mut patches = Patches::new(labels.values().len());
        patches.merge_where(&self.links, |link| part(link.pixels[0]) == part(link.pixels[1]));
        patches.into_segmentation(labels.width(), labels.height())
    }

    /// Weighted k-means on the unit sphere, from the most nearly orthogonal points, with as many means as axes.
    fn cluster(&self, points: &DMatrix<f32>) -> Vec<usize> {
        let mut means = DMatrix::zeros(points.nrows(), points.nrows());
        let (mut likeness, mut next) = (DVector::zeros(points.ncols()), self.degrees.imax());
        for mut mean in means.column_iter_mut() {
            mean.copy_from(&points.column(next));
            likeness = likeness.sup(&points.tr_mul(&mean));
            next = likeness.imin();
        }
        let mut parts = Vec::new();
        for _ in 0..KMEANS_ROUNDS {
            parts = points.column_iter().map(|point| means.tr_mul(&point).imax()).collect();
            means.fill(0.0);
            for (piece, &part) in parts.iter().enumerate() {
                means.column_mut(part).axpy(self.degrees[piece], &points.column(piece), 1.0);
            }
            means.column_iter_mut().for_each(|mut mean| mean /= mean.norm().max(f32::MIN_POSITIVE));
        }
        parts
    }
}

/// Splits each tile along its colour edges, into pieces of at least a fifth of it.
fn pieces(links: &[Link], width: usize, height: usize) -> Segmentation {
    let side = (width * height / TILES).isqrt().max(width.max(height) / TILES).max(1);
    let tile = |pixel: u32| (pixel as usize % width / side, pixel as usize / width / side);
    let mut patches = Patches::new(width * height);
    patches.merge_where(links, |link| link.weight < PIECE_TOLERANCE && tile(link.pixels[0]) == tile(link.pixels[1]));
    patches.absorb_small(links, side * side / 5);
    patches.into_segmentation(width, height)
}

/// The sum of the pixels' affinities, between every two pieces and within each.
fn affinities(colours: &[Plane<f32>; 3], pieces: &Segmentation) -> DMatrix<f64> {
    let (width, height) = (pieces.labels.width(), pieces.labels.height());
    let mut sums = DMatrix::from_diagonal_element(pieces.count, pieces.count, f64::from(LEAST_AFFINITY));
    let offsets = (0..=REACH).flat_map(|down| (-REACH..=REACH).map(move |across| (down, across)));
    for (down, across) in offsets.filter(|&(y, x)| (y, x) > (0, 0) && x * x + y * y <= REACH * REACH) {
        let nearness = (-(across * across + down * down) as f32 / SIGMA_POSITION.powi(2)).exp();
        for y in 0..height.saturating_sub(down as usize) {
            for x in (0..width).filter(|x| x.wrapping_add_signed(across) < width) {
                let (here, there) = ((x, y), (x.wrapping_add_signed(across), y + down as usize));
                let difference: f32 = colours.iter().map(|plane| (plane[here] - plane[there]).powi(2)).sum();
                let likeness = (-difference / SIGMA_COLOUR.powi(2)).exp().max(LEAST_AFFINITY);
                sums[(pieces.labels[here] as usize, pieces.labels[there] as usize)] += f64::from(nearness * likeness);
            }
        }
    }
    &sums + sums.transpose()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_plain_strip_is_cut_across_its_middle() {
        let labels = NormalizedCuts::new(&Image::from_fn(80, 20, |_, _| [128; 4])).cut(2).labels;
        assert_eq!(labels, Plane::from_fn(80, 20, |x, _| u32::from(x >= 40)));
    }
}
