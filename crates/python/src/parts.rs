//! SIFT, the ratio test and homographies by themselves. Arrays go out flat, and without a copy.

use std::sync::{Arc, Mutex, PoisonError};

use daymark::Error;
use daymark::parts::{self, Descriptor, DescriptorSet, Keypoint, Pair, SiftOptions};
use numpy::{IntoPyArray, PyArray1, PyReadonlyArray2};
use pyo3::prelude::*;

use crate::errors::Outcome;
use crate::picture::Picture;
use crate::work::run_here_if;

/// The scale space numbers its values in 32 bits, and has up to this many for each pixel and stored layer.
const VALUES_PER_PIXEL_AND_LAYER: usize = 7;

/// Matching or fitting that compares no more pairs than this is over in a moment.
const BRIEF_COMPARISONS: usize = 100_000_000;

type Flat<'py, T> = Bound<'py, PyArray1<T>>;

#[pyclass(frozen, module = "daymark._native")]
pub struct Sift {
    options: SiftOptions,
    /// Extractors that no thread is using, which keep their buffers.
    idle: Arc<Mutex<Vec<parts::Sift>>>,
}

#[pymethods]
impl Sift {
    #[new]
    fn new(
        max_keypoints: Option<usize>,
        layers: usize,
        contrast_threshold: f32,
        edge_threshold: f32,
        sigma: f32,
        root: bool,
        upright: bool,
    ) -> Self {
        let (max_keypoints, doubled) = (max_keypoints.unwrap_or(usize::MAX), true);
        let options =
            SiftOptions { max_keypoints, layers, contrast_threshold, edge_threshold, sigma, doubled, root, upright };
        Self { options, idle: Arc::default() }
    }

    /// Five numbers for each keypoint, and 128 bytes.
    fn extract<'py>(
        &self,
        py: Python<'py>,
        picture: Picture,
        mask: Option<Picture>,
    ) -> Outcome<(Flat<'py, f32>, Flat<'py, u8>)> {
        let (options, idle) = (self.options, self.idle.clone());
        let features = run_here_if(py, picture.is_small(), move || {
            let idle = || idle.lock().unwrap_or_else(PoisonError::into_inner);
            let (gray, mask) = (picture.gray()?, mask.as_ref().map(Picture::gray).transpose()?);
            let (width, height) = (gray.width(), gray.height());
            if let Some(mask) = mask.as_ref().filter(|mask| (mask.width(), mask.height()) != (width, height)) {
                let sizes = format!("{}×{}, and the picture {width}×{height}", mask.width(), mask.height());
                return Err(Error::Invalid(format!("the mask is {sizes}")));
            }
            let limit = u32::MAX as usize / (VALUES_PER_PIXEL_AND_LAYER * (options.layers + 1));
            if width.max(64) * height > limit {
                let cause = format!("{width}×{height} is over SIFT's limit of {} megapixels", limit / 1_000_000);
                return Err(Error::TooLarge { file: picture.name.clone(), cause });
            }
            let mut sift = idle().pop().unwrap_or_else(|| parts::Sift::new(options));
            let features = sift.extract(&gray, mask.as_deref());
            idle().push(sift);
            Ok(features)
        })?;
        let numbers = |Keypoint { point: [x, y], size, angle, response }| [x, y, size, angle, response];
        let keypoints: Vec<_> = features.keypoints.into_iter().map(numbers).collect();
        Ok((keypoints.into_flattened().into_pyarray(py), features.descriptors.into_flattened().into_pyarray(py)))
    }
}

/// Each match's two indices.
#[pyfunction]
pub fn ratio_matches<'py>(
    py: Python<'py>,
    first: PyReadonlyArray2<'py, u8>,
    second: PyReadonlyArray2<'py, u8>,
    max_ratio: f32,
) -> Outcome<Flat<'py, isize>> {
    let (first, second): (Vec<Descriptor>, Vec<Descriptor>) = (rows(&first)?, rows(&second)?);
    let matches = run_here_if(py, first.len() * second.len() <= BRIEF_COMPARISONS, move || {
        Ok(DescriptorSet::new(&second).ratio_matches(&first, max_ratio))
    })?;
    Ok(matches.iter().flat_map(|it| [it.query as isize, it.nearest as isize]).collect::<Vec<_>>().into_pyarray(py))
}

/// The matrix, and whether each row of four coordinates is an inlier.
#[pyfunction]
pub fn find_homography<'py>(
    py: Python<'py>,
    pairs: PyReadonlyArray2<'py, f32>,
    tolerance: f32,
    max_trials: usize,
) -> Outcome<Option<(Flat<'py, f64>, Flat<'py, bool>)>> {
    let pairs: Vec<Pair> = rows(&pairs)?.into_iter().map(|[x, y, u, v]| [[x, y], [u, v]]).collect();
    let fit = run_here_if(py, pairs.len() * max_trials <= BRIEF_COMPARISONS, move || {
        Ok(parts::find_homography(&pairs, tolerance, max_trials))
    })?;
    Ok(fit.map(|(matrix, inliers)| (matrix.0.concat().into_pyarray(py), inliers.into_pyarray(py))))
}

/// The rows of an array in C order that is `N` wide.
fn rows<T: numpy::Element + Copy, const N: usize>(array: &PyReadonlyArray2<T>) -> PyResult<Vec<[T; N]>> {
    Ok(array.as_slice()?.as_chunks().0.to_vec())
}
