//! The contact sheet of a ranking.

use rayon::prelude::*;

use super::Ranked;
use crate::report::{Figure, Ink, MOST_PICTURES, Page};

const SIDE: usize = 180;

/// Shows the `model` file and the results in order, read again from their files.
pub fn ranking_page(model: &str, results: &[Ranked]) -> Page {
    let figures = |results: &[Ranked]| results.par_iter().map(figure).collect::<Vec<_>>();
    let pictured = &results[..results.len().min(MOST_PICTURES)];
    let (shown, others) = pictured.split_at(pictured.partition_point(|result| result.shows));
    let mut page = Page::new(format!("Results like {model}"));
    page.sheet([Figure::photo(model, SIDE).captioned("The model")]);
    if pictured.len() < results.len() {
        page.paragraph(format!("These are the first {} of {} results.", pictured.len(), results.len()));
    }
    page.heading(format!("Showing it: {}", shown.len())).sheet(figures(shown));
    page.heading(format!("Not showing it: {}", others.len())).sheet(figures(others));
    page
}

fn figure(result: &Ranked) -> Figure {
    let mut figure = Figure::photo(&result.source, SIDE).faded(!result.shows);
    result.bounds.inspect(|bounds| figure.outline(&bounds.outline(), Ink::Green));
    let figure = figure.captioned(format!("{}. {}", result.rank, result.source));
    figure.captioned(format!("score {:.2} {}", result.score, result.note()))
}

impl Ranked {
    /// In words, what else there is to know about it.
    pub fn note(&self) -> String {
        let fingerprints = self.fingerprints.map(|count| format!("fingerprints: {count}"));
        let via = self.via.as_ref().map(|via| format!("matches {via}"));
        let copies = (!self.copies.is_empty()).then(|| format!("copies: {}", self.copies.join(", ")));
        [fingerprints, via, copies].into_iter().flatten().collect::<Vec<_>>().join("; ")
    }
}
