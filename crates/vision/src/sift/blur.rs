//! Separable Gaussian blur of 15-bit values, one row at a time.

use fearless_simd::prelude::*;

use super::scale_space::{BLOCK, Layer};

/// Where the Gaussian is cut off, in sigmas. Further costs time; nearer makes the blur less round.
const REACH: f32 = 3.2;

/// Vectors summed at once, to share the cost of fetching each weight and row.
const UNROLL: usize = 4;

/// Half of a Gaussian, from its centre outward, in 65,536ths.
#[derive(Clone, Default)]
pub(super) struct Kernel(Vec<u16>);

impl Kernel {
    pub fn gaussian(sigma: f32) -> Self {
        let radius = ((REACH * sigma).round() as usize).max(1);
        let height = |k: usize| (-0.5 * (k as f32 / sigma).powi(2)).exp();
        let total = 1.0 + 2.0 * (1..=radius).map(height).sum::<f32>();
        let mut weights: Vec<u16> = (0..=radius).map(|k| (65_536.0 * height(k) / total).round() as u16).collect();
        let sides: u32 = weights[1..].iter().map(|&weight| 2 * u32::from(weight)).sum();
        weights[0] = (65_536 - sides).min(65_535) as u16;
        Self(weights)
    }

    pub fn radius(&self) -> usize {
        self.0.len() - 1
    }
}

/// The buffers of a blur.
#[derive(Default)]
pub(super) struct Blur {
    /// One row blurred down the columns, between mirrored margins.
    row: Vec<[u16; BLOCK]>,
    /// Where the two values that each outer weight multiplies start.
    taps: Vec<[usize; 2]>,
}

impl Blur {
    /// Writes row `y` of `to`, from the rows of `from` around it.
    #[inline(always)]
    pub fn row<S: Simd>(&mut self, simd: S, values: &mut [u16], [from, to]: [&Layer; 2], kernel: &Kernel, y: usize) {
        let (radius, width, padded) = (kernel.radius(), from.width(), from.padded_width());
        let margin = radius.next_multiple_of(BLOCK);
        let blocks = (padded + 2 * margin) / BLOCK + 1;
        if self.row.len() < blocks {
            self.row.resize(blocks, [0; BLOCK]);
        }
        let row = self.row.as_flattened_mut();
        let aligned = row.as_ptr().align_offset(2 * BLOCK).min(BLOCK);
        let row = &mut row[aligned..];

        let start = |offset: isize| from.row_start(mirror(y as isize + offset, from.height()));
        self.taps.clear();
        self.taps.extend((1..=radius as isize).map(|k| [start(-k), start(k)]));
        convolve(simd, values, from.row_start(y), |k| self.taps[k], kernel, &mut row[margin..][..padded]);

        for k in 1..=radius {
            row[margin - k] = row[margin + mirror(-(k as isize), width)];
            row[margin + width - 1 + k] = row[margin + mirror((width - 1 + k) as isize, width)];
        }
        let out = &mut values[to.row_start(y)..][..padded];
        convolve(simd, row, margin, |k| [margin - k - 1, margin + k + 1], kernel, out);
    }
}

/// The index that `at` reflects to in `0..length`, without repeating the end.
#[inline(always)]
fn mirror(at: isize, length: usize) -> usize {
    let last = length as isize - 1;
    (last - (last - at.abs()).abs()).max(0) as usize
}

#[inline(always)]
fn convolve<S: Simd>(
    simd: S,
    values: &[u16],
    centre: usize,
    taps: impl Fn(usize) -> [usize; 2] + Copy,
    kernel: &Kernel,
    out: &mut [u16],
) {
    let (lanes, mut x) = (S::u16s::LEN, 0);
    while x + UNROLL * lanes <= out.len() {
        convolve_vectors::<S, UNROLL>(simd, &values[x..], centre, taps, kernel, &mut out[x..]);
        x += UNROLL * lanes;
    }
    while x < out.len() {
        convolve_vectors::<S, 1>(simd, &values[x..], centre, taps, kernel, &mut out[x..]);
        x += lanes;
    }
}

#[inline(always)]
fn convolve_vectors<S: Simd, const N: usize>(
    simd: S,
    values: &[u16],
    centre: usize,
    taps: impl Fn(usize) -> [usize; 2],
    kernel: &Kernel,
    out: &mut [u16],
) {
    let lanes = S::u16s::LEN;
    // Each product is rounded down, by a half on average.
    let mut sums = [S::u16s::splat(simd, kernel.0.len() as u16 / 2); N];
    let (middle, weight) = (&values[centre..centre + N * lanes], S::u16s::splat(simd, kernel.0[0]));
    for (n, sum) in sums.iter_mut().enumerate() {
        *sum += high_product(simd, S::u16s::from_slice(simd, &middle[n * lanes..][..lanes]), weight);
    }
    let last_start = values.len() - N * lanes;
    for (k, &weight) in kernel.0[1..].iter().enumerate() {
        let [before, after] = taps(k);
        assert!(before <= last_start && after <= last_start);
        let (before, after) = (&values[before..][..N * lanes], &values[after..][..N * lanes]);
        for (n, sum) in sums.iter_mut().enumerate() {
            let pair = S::u16s::from_slice(simd, &before[n * lanes..][..lanes])
                + S::u16s::from_slice(simd, &after[n * lanes..][..lanes]);
            *sum += high_product(simd, pair, S::u16s::splat(simd, weight));
        }
    }
    for (sum, out) in sums.iter().zip(out[..N * lanes].chunks_exact_mut(lanes)) {
        sum.store_slice(out);
    }
}

/// The upper 16 bits of each lane's product.
#[inline(always)]
fn high_product<S: Simd>(simd: S, a: S::u16s, b: S::u16s) -> S::u16s {
    #[cfg(target_arch = "x86_64")]
    {
        use fearless_simd::{Level, u16x16, u16x32};
        match simd.level() {
            Level::Avx512(cpu) => {
                let (a, b) = (u16x32::from_slice(cpu, a.as_slice()), u16x32::from_slice(cpu, b.as_slice()));
                let high: u16x32<_> = x86::high_product_avx512(cpu, a.into(), b.into()).simd_into(cpu);
                return S::u16s::from_slice(simd, high.as_slice());
            }
            Level::Avx2(cpu) => {
                let (a, b) = (u16x16::from_slice(cpu, a.as_slice()), u16x16::from_slice(cpu, b.as_slice()));
                let high: u16x16<_> = x86::high_product_avx2(cpu, a.into(), b.into()).simd_into(cpu);
                return S::u16s::from_slice(simd, high.as_slice());
            }
            _ => {}
        }
    }
    let (first, second) = a.widening_mul(b);
    (first >> 16).narrow(second >> 16)
}

#[cfg(target_arch = "x86_64")]
mod x86 {
    use std::arch::x86_64::*;

    fearless_simd::kernel!(
        #[inline(always)]
        pub fn high_product_avx512(cpu: Avx512, a: __m512i, b: __m512i) -> __m512i {
            _mm512_mulhi_epu16(a, b)
        }
    );

    fearless_simd::kernel!(
        #[inline(always)]
        pub fn high_product_avx2(cpu: Avx2, a: __m256i, b: __m256i) -> __m256i {
            _mm256_mulhi_epu16(a, b)
        }
    );
}

#[cfg(test)]
mod tests {
    use fearless_simd::dispatch;

    use super::*;
    use crate::simd::levels;

    #[test]
    fn a_blur_agrees_with_its_scalar_twin() {
        let (width, height, sigma) = (150, 12, 2.5_f32);
        let mut end = 0;
        let [from, to] = [(); 2].map(|()| Layer::place(&mut end, width, height, usize::MAX));
        let mut random = fastrand::Rng::with_seed(1);
        let mut values: Vec<u16> = (0..end).map(|_| random.u16(..=255 * 128)).collect();
        let kernel = Kernel::gaussian(sigma);
        let reach = kernel.radius() as isize;
        for level in levels() {
            for (x, y) in [(0, 0), (70, 5), (149, 11), (130, 2)] {
                dispatch!(level, simd => Blur::default().row(simd, &mut values, [&from, &to], &kernel, y));
                let (mut sum, mut total) = (0.0, 0.0);
                for (dx, dy) in (-reach..=reach).flat_map(|dx| (-reach..=reach).map(move |dy| (dx, dy))) {
                    let weight = (-((dx * dx + dy * dy) as f32) / (2.0 * sigma * sigma)).exp();
                    let at = from.row_start(mirror(y as isize + dy, height)) + mirror(x as isize + dx, width);
                    (sum, total) = (sum + weight * f32::from(values[at]), total + weight);
                }
                assert!((f32::from(values[to.row_start(y) + x]) - sum / total).abs() < 4.0);
            }
        }
    }
}
