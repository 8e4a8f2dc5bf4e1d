//! The paper's 28 segmentations of the model view.

use std::fmt::Display;
use std::sync::LazyLock;

use daymark_vision::{Image, NormalizedCuts, Segmentation, felzenszwalb, mean_shift};
use rayon::prelude::*;

/// No patch of mean shift or Felzenszwalb–Huttenlocher is smaller than the landmark over this.
const SMALLEST_PART: usize = 15;

/// An algorithm and its settings.
#[derive(Clone, Copy)]
pub(crate) enum Segmenter {
    NormalizedCuts { parts: usize },
    MeanShift { spatial_band: usize, colour_band: f32 },
    Felzenszwalb { sigma: f32, k: f32 },
}

/// Users know them by their place in this list, from 1.
pub(crate) static SEGMENTERS: LazyLock<Vec<Segmenter>> = LazyLock::new(|| {
    let cuts = [5, 10, 15, 20, 25, 30, 40].map(|parts| Segmenter::NormalizedCuts { parts });
    let shifts = [5, 7, 9]
        .map(|spatial_band| [7.0, 14.0, 21.0].map(|colour_band| Segmenter::MeanShift { spatial_band, colour_band }));
    let graphs = [0.5, 1.0, 1.5, 2.0].map(|sigma| [200.0, 500.0, 1000.0].map(|k| Segmenter::Felzenszwalb { sigma, k }));
    [&cuts, shifts.as_flattened(), graphs.as_flattened()].concat()
});

/// Every segmentation of a model view, in the order of [`SEGMENTERS`].
pub(crate) fn segment_every_way(view: &Image) -> Vec<Segmentation> {
    let least = view.values().iter().filter(|pixel| pixel[3] >= 128).count() / SMALLEST_PART;
    let spectrum = LazyLock::new(|| NormalizedCuts::new(view));
    let segment = |segmenter: &Segmenter| match *segmenter {
        Segmenter::NormalizedCuts { parts } => spectrum.cut(parts),
        Segmenter::MeanShift { spatial_band, colour_band } => mean_shift(view, spatial_band, colour_band, least),
        Segmenter::Felzenszwalb { sigma, k } => felzenszwalb(view, sigma, k, least),
    };
    SEGMENTERS.par_iter().map(segment).collect()
}

impl Display for Segmenter {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::NormalizedCuts { parts } => write!(f, "Normalized Cuts, {parts} parts"),
            Self::MeanShift { spatial_band, colour_band } => {
                write!(f, "mean shift, bands {spatial_band} and {colour_band}")
            }
            Self::Felzenszwalb { sigma, k } => write!(f, "Felzenszwalb–Huttenlocher, σ {sigma}, k {k}"),
        }
    }
}
