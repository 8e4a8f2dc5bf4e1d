//! Damaged input, for testing parsers.

use fastrand::Rng;

/// What parsers trip over, split by spaces.
const TOKENS: &str =
    "\" , ; \t \r \n \0 \u{feff} é − - + NaN inf 1e999 1e-999 0 18446744073709551615 < > &#0; [ { null % & = :";

/// Copies of `sound` with a few bytes changed, added or dropped, each after its seed.
///
/// There are 2,000 of them, or as many as the environment's `MUTATIONS` says, divided by what one `cost`s to try.
#[doc(hidden)]
pub fn mangled(sound: &[u8], cost: u64) -> impl Iterator<Item = (u64, Vec<u8>)> {
    let count = std::env::var("MUTATIONS").ok().and_then(|count| count.parse().ok()).unwrap_or(2000);
    (0..count / cost).map(|seed| (seed, mangle(sound, &mut Rng::with_seed(seed))))
}

fn mangle(sound: &[u8], rng: &mut Rng) -> Vec<u8> {
    let (mut bytes, tokens) = (sound.to_vec(), TOKENS.split(' ').collect::<Vec<_>>());
    for _ in 0..rng.u8(1..5) {
        let start = rng.usize(..=bytes.len());
        let span = start..bytes.len().min(start + rng.usize(..4));
        let from = rng.usize(..sound.len());
        let with = match rng.u8(..5) {
            0 => tokens[rng.usize(..tokens.len())].into(),
            1 => sound[from..sound.len().min(from + rng.usize(..40))].to_vec(),
            2 => span.clone().map(|_| [0, 1, 0x7f, 0x80, 0xff][rng.usize(..5)]).collect(),
            3 => span.clone().map(|_| rng.u8(..)).collect(),
            _ => Vec::new(),
        };
        bytes.splice(span, with);
    }
    bytes
}
