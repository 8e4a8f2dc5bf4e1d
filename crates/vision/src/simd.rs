//! The choice of instruction set, and the two instructions that portable vectors lack.

use std::sync::LazyLock;

use fearless_simd::{Level, prelude::*};

/// The widest instruction set that this CPU has, or the narrower one that `DAYMARK_SIMD` names.
pub(crate) fn level() -> Level {
    static LEVEL: LazyLock<Level> = LazyLock::new(|| {
        let asked = std::env::var("DAYMARK_SIMD").unwrap_or_default();
        levels().into_iter().find(|&level| name(level) == asked).unwrap_or_else(Level::new)
    });
    *LEVEL
}

/// Every instruction set that this CPU runs, widest first.
pub(crate) fn levels() -> Vec<Level> {
    let widest = Level::new();
    let mut levels = vec![widest];
    #[cfg(target_arch = "x86_64")]
    levels.extend([widest.as_avx2().map(Level::Avx2), widest.as_sse2().map(Level::Sse2)].into_iter().flatten());
    levels.dedup_by_key(|level| name(*level));
    levels
}

/// The instruction set that the kernels use: `avx512`, `avx2`, `sse4.2`, `sse2`, `neon` or `scalar`.
pub fn simd_name() -> &'static str {
    name(level())
}

fn name(level: Level) -> &'static str {
    match level {
        #[cfg(target_arch = "x86_64")]
        Level::Avx512(_) => "avx512",
        #[cfg(target_arch = "x86_64")]
        Level::Avx2(_) => "avx2",
        #[cfg(target_arch = "x86_64")]
        Level::Sse4_2(_) => "sse4.2",
        #[cfg(target_arch = "x86_64")]
        Level::Sse2(_) => "sse2",
        #[cfg(target_arch = "aarch64")]
        Level::Neon(_) => "neon",
        _ => "scalar",
    }
}

/// Adds to each lane of `sums` the dot product of the four bytes that `unsigned` and `signed` hold in that lane.
///
/// The result is exact, and so the same on every CPU, provided that no byte of `unsigned` exceeds 127.
#[inline(always)]
pub(crate) fn add_quad_dots<S: Simd>(simd: S, sums: S::i32s, unsigned: S::i32s, signed: S::i32s) -> S::i32s {
    #[cfg(target_arch = "x86_64")]
    {
        use fearless_simd::{i32x8, i32x16};
        let lanes = [sums.as_slice(), unsigned.as_slice(), signed.as_slice()];
        match simd.level() {
            Level::Avx512(cpu) => {
                let load = |n: usize| i32x16::from_slice(cpu, lanes[n]).into();
                let sums: i32x16<_> = x86::quad_dots_avx512(cpu, load(0), load(1), load(2)).simd_into(cpu);
                return S::i32s::from_slice(simd, sums.as_slice());
            }
            Level::Avx2(cpu) => {
                let load = |n: usize| i32x8::from_slice(cpu, lanes[n]).into();
                let sums: i32x8<_> = x86::quad_dots_avx2(cpu, load(0), load(1), load(2)).simd_into(cpu);
                return S::i32s::from_slice(simd, sums.as_slice());
            }
            _ => {}
        }
    }
    let pairs = unsigned.bitcast::<S::i8s>().pairwise_dot_product(signed.bitcast::<S::i8s>());
    sums + pairs.pairwise_widening_add()
}

/// Asks for `values` to be brought into the cache, where the CPU can be asked.
#[inline(always)]
pub(crate) fn prefetch<T>(values: &[T]) {
    const CACHE_LINE: usize = 64;

    for _value in values.iter().step_by(CACHE_LINE / size_of::<T>()).chain(values.last()) {
        #[cfg(target_arch = "x86_64")]
        // SAFETY: every x86-64 CPU has SSE, and a prefetch changes nothing that a program can see.
        unsafe {
            std::arch::x86_64::_mm_prefetch::<{ std::arch::x86_64::_MM_HINT_T0 }>(std::ptr::from_ref(_value).cast());
        }
    }
}

#[cfg(target_arch = "x86_64")]
mod x86 {
    use std::arch::x86_64::*;

    fearless_simd::kernel!(
        #[inline(always)]
        pub fn quad_dots_avx512(cpu: Avx512, sums: __m512i, unsigned: __m512i, signed: __m512i) -> __m512i {
            _mm512_dpbusd_epi32(sums, unsigned, signed)
        }
    );

    fearless_simd::kernel!(
        #[inline(always)]
        pub fn quad_dots_avx2(cpu: Avx2, sums: __m256i, unsigned: __m256i, signed: __m256i) -> __m256i {
            _mm256_add_epi32(sums, _mm256_madd_epi16(_mm256_maddubs_epi16(unsigned, signed), _mm256_set1_epi16(1)))
        }
    );
}

#[cfg(test)]
mod tests {
    use super::*;

    fn first_lane<S: Simd>(simd: S, unsigned: [u8; 4], signed: [i8; 4]) -> i32 {
        let splat = |bytes: [u8; 4]| S::i32s::splat(simd, i32::from_le_bytes(bytes));
        add_quad_dots(simd, S::i32s::splat(simd, 5), splat(unsigned), splat(signed.map(i8::cast_unsigned)))[0]
    }

    #[test]
    fn quad_dots_are_exact_at_every_level() {
        for level in levels() {
            for (unsigned, signed) in [([127; 4], [-128; 4]), ([127; 4], [127; 4]), ([1, 20, 0, 99], [-7, 3, 9, 80])] {
                let dot: i32 = unsigned.iter().zip(signed).map(|(&u, s)| i32::from(u) * i32::from(s)).sum();
                assert_eq!(fearless_simd::dispatch!(level, simd => first_lane(simd, unsigned, signed)), 5 + dot);
            }
        }
    }
}
