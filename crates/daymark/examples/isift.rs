//! Prints the i-SIFT paper's tables 2 and 3 for a catalog and a table of queries, which has the columns `image` and
//! `accept` (the right landmarks, split by `;`). Positions are not used.
//!
//! Usage: `isift CATALOG QUERIES.csv`

use std::path::Path;
use std::time::Instant;

use daymark::{Catalog, Error, Fate, Identifier, IdentifyMethod, Photo, Result, Row, Table, Voter};

/// What one method made of one photo.
struct Trial {
    known: bool,
    first_is_right: bool,
    answered: bool,
    entropy: f32,
    confidence: f32,
    attended: f32,
    matching_ms: f32,
}

fn trial(identifier: &Identifier, method: IdentifyMethod, row: Row) -> Result<Trial> {
    let picture = Photo::open(row.path("image")?)?.decode_gray()?;
    let (voter, features) = (identifier.voter(None, method)?, Voter::features(&picture));
    let start = Instant::now();
    let fates = voter.vote(&features.descriptors);
    let matching_ms = 1000.0 * start.elapsed().as_secs_f32();
    let reply = identifier.attend(&picture, None, method)?.identification;
    let mut accepted = row.text("accept").into_iter().flat_map(|names| names.split(';'));
    Ok(Trial {
        known: row.text("accept").is_some(),
        first_is_right: reply.candidates.first().is_some_and(|first| accepted.any(|name| name == first.landmark)),
        answered: reply.landmark.is_some(),
        entropy: reply.candidates.iter().map(|candidate| -candidate.score * candidate.score.log2()).sum(),
        confidence: reply.score,
        attended: fates.iter().filter(|fate| !matches!(fate, Fate::Discarded(_))).count() as f32
            / fates.len().max(1) as f32,
        matching_ms,
    })
}

fn mean(trials: &[&Trial], value: impl Fn(&Trial) -> f32) -> f32 {
    trials.iter().map(|trial| value(trial)).sum::<f32>() / trials.len() as f32
}

fn main() -> Result<()> {
    let usage = |_| Error::Invalid("usage: isift CATALOG QUERIES.csv".into());
    let [catalog, queries] = std::env::args().skip(1).collect::<Vec<_>>().try_into().map_err(usage)?;
    let (identifier, table) =
        (Identifier::new(Catalog::open(catalog)?)?, Table::read(Path::new(&queries), &["image", "accept"], &[])?);
    println!(
        "| Method | Kept | Attended | Matching | First right | Named rightly | Named wrongly | Entropy | Confidence |"
    );
    println!("|---|---|---|---|---|---|---|---|---|");
    for method in [IdentifyMethod::Sift, IdentifyMethod::Isift, IdentifyMethod::Random] {
        let trials: Vec<Trial> = table.rows().map(|row| trial(&identifier, method, row)).collect::<Result<_>>()?;
        let (kept, seen) = identifier.voter(None, method)?.kept_of_seen();
        let all: Vec<&Trial> = trials.iter().collect();
        let (known, unknown): (Vec<&Trial>, Vec<&Trial>) = trials.iter().partition(|trial| trial.known);
        let both = |value: fn(&Trial) -> f32| format!("{:.2} / {:.2}", mean(&known, value), mean(&unknown, value));
        println!(
            "| {method} | {:.0}% | {:.0}% | {:.1} ms | {:.2} | {:.2} | {:.2} | {} | {} |",
            100.0 * kept as f32 / seen as f32,
            100.0 * mean(&all, |trial| trial.attended),
            mean(&all, |trial| trial.matching_ms),
            mean(&known, |trial| trial.first_is_right.into()),
            mean(&known, |trial| (trial.answered && trial.first_is_right).into()),
            mean(&all, |trial| (trial.answered && !trial.first_is_right).into()),
            both(|trial| trial.entropy),
            both(|trial| trial.confidence),
        );
    }
    Ok(())
}
