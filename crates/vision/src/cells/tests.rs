use std::f32::consts::TAU;

use super::histograms::FAINT_EDGE;
use super::scan::ENERGY_FLOOR;
use super::*;
use crate::resample::tests::noise;
use crate::simd::levels;
use crate::{Plane, Pyramid};

/// Blobs, which have edges in every direction.
pub(super) fn blobs(columns: usize, rows: usize) -> Image {
    let mut image = Image::new(Cells::pixels_for(columns), Cells::pixels_for(rows));
    Pyramid::new(&noise(40, 40)).resample([1.0; 2], 0.3, &mut image);
    image
}

pub(super) fn described(image: &Image, channels: usize) -> Cells {
    let mut cells = Cells::default();
    cells.describe(image, &Whitening::learn([blobs(30, 30)].into_iter()).unwrap(), channels);
    cells
}

/// One pixel's votes, by angles.
fn scalar_votes(image: &Image, x: usize, y: usize) -> [f32; CHANNELS] {
    let (mut cos, mut sin) = (0.0, 0.0);
    for channel in 0..3 {
        let at = |x: usize, y: usize| f32::from(image[(x, y)][channel]);
        let (across, down) = (at(x + 1, y) - at(x - 1, y), at(x, y + 1) - at(x, y - 1));
        (cos, sin) = (cos + across * across - down * down, sin + 2.0 * across * down);
    }
    let (strength, step) = (f32::hypot(cos, sin).sqrt(), TAU / CHANNELS as f32);
    std::array::from_fn(|bin| {
        let away = (sin.atan2(cos) - bin as f32 * step).cos().acos();
        strength * (step - away).max(0.0).sin() / step.sin()
    })
}

#[test]
fn histograms_match_their_scalar_twin_at_every_level() {
    let (image, tent) = (blobs(13, 9), [1.0, 2.0, 3.0, 2.0, 1.0]);
    let pooled = |x: usize, y: usize| -> [f32; CHANNELS] {
        let vote =
            |n: usize, bin: usize| tent[n % 5] * tent[n / 5] * scalar_votes(&image, 3 * x + n % 5, 3 * y + n / 5)[bin];
        std::array::from_fn(|bin| (0..25).map(|n| vote(n, bin)).sum::<f32>() / 81.0)
    };
    for level in levels() {
        let mut histograms = Histograms::default();
        histograms.compute_at(level, &blobs(20, 20));
        histograms.compute_at(level, &image);
        for (x, y) in (2..11).flat_map(|x| (2..7).map(move |y| (x, y))) {
            let around: f32 = (0..9).flat_map(|n| pooled(x + n % 3 - 1, y + n / 3 - 1)).map(|sum| sum * sum).sum();
            for (bin, sum) in pooled(x, y).into_iter().enumerate() {
                let expected = (sum / (around / 9.0 + FAINT_EDGE.powi(2)).sqrt()).sqrt();
                let found = histograms.bins[bin * histograms.plane() + y * 13 + x];
                assert!((found - expected).abs() < 0.03, "bin {bin} of {x}, {y}: {found} for {expected}");
            }
        }
    }
}

#[test]
fn a_negative_has_the_same_cells() {
    let image = blobs(12, 12);
    let negative = image.map(|pixel| pixel.map(|value| 255 - value));
    assert!(described(&image, CHANNELS).values().eq(described(&negative, CHANNELS).values()));
}

#[test]
fn whitened_channels_are_centred_and_uncorrelated() {
    let cells = Plane::from_vec(30, 30, described(&blobs(30, 30), CHANNELS).values().collect()).crop(2, 2, 26, 26);
    let mean = |of: &dyn Fn(&[f32; CHANNELS]) -> f32| cells.values().iter().map(of).sum::<f32>() / 676.0;
    for (a, b) in (0..CHANNELS).flat_map(|a| (0..a).map(move |b| (a, b))) {
        let spread = |channel: usize| mean(&|cell| cell[channel].powi(2)).sqrt();
        assert!(mean(&|cell| cell[a] * cell[b]).abs() < 0.5 * spread(a) * spread(b), "channels {a} and {b}");
    }
    assert!(Whitening::learn([Image::new(50, 50)].into_iter()).is_none());
}

#[test]
fn a_filter_is_a_dot_product_and_ignores_hidden_cells() {
    let mut cells = described(&blobs(9, 7), CHANNELS);
    let filter = CellFilter::new(&cells.values().collect::<Vec<_>>());
    let product = |cells: &Cells| -> f32 {
        filter
            .weights(63)
            .into_iter()
            .flatten()
            .zip(cells.values().flatten())
            .map(|(weight, value)| weight * value)
            .sum()
    };
    let whole = filter.apply(&cells);
    assert!(
        (whole / product(&cells) - 1.0).abs() < 1e-4 && (whole / cells.norm(&[255; 63]).powi(2) - 1.0).abs() < 0.01
    );
    (0..30).for_each(|cell| cells.hide(cell));
    assert!(filter.apply(&cells) < 0.7 * whole && (filter.apply(&cells) / product(&cells) - 1.0).abs() < 1e-4);
}

#[test]
fn a_scan_finds_where_each_template_was_cut_at_every_level() {
    let cells = described(&blobs(37, 23), 4);
    let values = Plane::from_vec(37, 23, cells.values().collect());
    let corners = [(1, 1), (30, 17), (12, 9)];
    let energy =
        |(x, y)| values.crop(x, y, 6, 5).values().as_flattened().iter().map(|value| value * value).sum::<f32>();
    let template =
        |(x, y)| values.crop(x, y, 6, 5).map(|cell| cell.map(|value| value / energy((x, y)).sqrt())).into_vec();
    let bank = FilterBank::new(6, 5, &corners.map(template));
    for level in levels() {
        let (mut scanner, mut peaks) = (CellScanner::default(), Vec::new());
        scanner.prepare(&cells, [usize::MAX; 2]);
        scanner.scan_at(level, &cells, &bank, ScanBars { leading: 0.3, whole: 0.8 }, |peak| peaks.push(peak));
        peaks.sort_by_key(|peak| peak.template);
        assert_eq!(peaks.iter().map(|peak| (peak.x, peak.y)).collect::<Vec<_>>(), corners);
        for (peak, corner) in peaks.iter().zip(corners) {
            let expected = (energy(corner) / (energy(corner) + 30.0 * ENERGY_FLOOR)).sqrt();
            assert!((peak.correlation - expected).abs() < 0.01, "{peak:?} for {expected}");
        }
    }
}
