//! The contact sheet of copies.

use rayon::prelude::*;

use super::{Copies, Duplicate};
use crate::report::{Figure, MOST_PICTURES, Page};

const SIDE: usize = 180;

/// Shows each group's pictures, read again from their files, with the best copy framed.
pub fn copies_page(groups: &[Copies]) -> Page {
    let figure = |(place, copy): (usize, &Duplicate)| {
        let caption = format!("{}×{}, {}", copy.width, copy.height, copy.difference().unwrap_or("whole".into()));
        Figure::photo(&copy.source, SIDE).captioned(&copy.source).captioned(caption).chosen(place == 0)
    };
    let mut room = MOST_PICTURES;
    let pictured = groups.iter().map_while(|group| {
        let copies = &group.copies[..group.copies.len().min(room)];
        room -= copies.len();
        (!copies.is_empty()).then_some(copies)
    });
    let sheet = |copies: &[Duplicate]| copies.par_iter().enumerate().map(figure).collect();
    let sheets: Vec<Vec<_>> = pictured.collect::<Vec<_>>().into_par_iter().map(sheet).collect();
    let mut page = Page::new("Copies");
    page.paragraph(format!(
        "Groups of copies: {}. The best copy of each is framed. No file was changed.",
        groups.len()
    ));
    if groups.iter().map(|group| group.copies.len()).sum::<usize>() > MOST_PICTURES {
        page.paragraph(format!("These are the first {MOST_PICTURES} pictures."));
    }
    for (group, sheet) in groups.iter().zip(sheets) {
        page.heading(&group.best).sheet(sheet);
    }
    page
}

impl Duplicate {
    /// In words, how it is cropped or mirrored from the best copy, if it is.
    pub fn difference(&self) -> Option<String> {
        let cropped = (self.shows < 0.97).then(|| format!("cropped to {:.0}%", 100.0 * self.shows));
        let changes: Vec<_> = cropped.into_iter().chain(self.mirrored.then(|| "mirrored".into())).collect();
        (!changes.is_empty()).then(|| changes.join(", "))
    }
}
