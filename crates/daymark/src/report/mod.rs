//! Reports as single HTML pages, which hold their own pictures and run no scripts.

mod figure;
mod plot;

use std::fmt::Display;
use std::path::Path;

pub(crate) use figure::{Figure, Ink};
pub(crate) use plot::{Line, bars, curves};

use crate::{Error, Result};

/// A page with more pictures than this is too heavy for a browser.
pub(crate) const MOST_PICTURES: usize = 2000;

/// A report. Whatever text goes into it stays text.
pub struct Page {
    title: String,
    body: String,
}

impl Page {
    pub(crate) fn new(title: impl Display) -> Self {
        Self { title: escaped(title), body: String::new() }
    }

    pub(crate) fn heading(&mut self, text: impl Display) -> &mut Self {
        self.add(format!("<h2>{}</h2>", escaped(text)))
    }

    pub(crate) fn paragraph(&mut self, text: impl Display) -> &mut Self {
        self.add(format!("<p>{}</p>", escaped(text)))
    }

    pub(crate) fn table<const N: usize>(
        &mut self,
        header: [&str; N],
        rows: impl IntoIterator<Item = [String; N]>,
    ) -> &mut Self {
        let header: String = header.iter().map(|name| format!("<th>{}</th>", escaped(name))).collect();
        let cells = |row: [String; N]| row.map(|cell| format!("<td>{}</td>", escaped(cell))).concat();
        let rows: String = rows.into_iter().map(|row| format!("<tr>{}</tr>\n", cells(row))).collect();
        self.add(format!("<table>\n<tr>{header}</tr>\n{rows}</table>"))
    }

    /// Sets figures side by side, in as many rows as they need.
    pub(crate) fn sheet(&mut self, figures: impl IntoIterator<Item = Figure>) -> &mut Self {
        let figures: String = figures.into_iter().map(Figure::into_html).collect();
        self.add(format!("<div class=\"sheet\">\n{figures}</div>"))
    }

    fn add(&mut self, html: String) -> &mut Self {
        self.body.extend([&html, "\n"]);
        self
    }

    /// The whole document.
    pub fn html(&self) -> String {
        let (title, body, style) = (&self.title, &self.body, include_str!("style.css"));
        format!(
            "<!doctype html>\n<html lang=\"en\">\n<meta charset=\"utf-8\">\n\
             <meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n\
             <meta http-equiv=\"Content-Security-Policy\" \
             content=\"default-src 'none'; img-src data:; style-src 'unsafe-inline'\">\n\
             <title>{title}</title>\n<style>\n{style}</style>\n<h1>{title}</h1>\n{body}</html>\n"
        )
    }

    /// Checks that `path` is fit for a page. A forgotten file name must not make a report overwrite a photo.
    pub fn check_path(path: &Path) -> Result<()> {
        match path.extension().map(|extension| extension.to_ascii_lowercase()) {
            Some(extension) if extension == "html" || extension == "htm" => Ok(()),
            _ => Err(Error::bad_file(path.display(), "a report's name must end in .html")),
        }
    }

    /// Writes the document to a file whose name ends in `.html`.
    pub fn save(&self, path: &Path) -> Result<()> {
        Self::check_path(path)?;
        std::fs::write(path, self.html()).map_err(Error::io(path))
    }
}

fn escaped(text: impl Display) -> String {
    html_escape::encode_quoted_attribute(&text.to_string()).into_owned()
}

#[cfg(test)]
mod tests {
    use daymark_vision::Image;

    use super::*;

    #[test]
    fn names_stay_text_everywhere() {
        let name = "\"><script>&";
        let mut page = Page::new(name);
        page.heading(name).paragraph(name).table([name], [[name.to_string()]]).sheet([
            Figure::picture(&Image::new(4, 4), 4).captioned(name),
            bars(name, &[(name.into(), 1.0)]),
            curves(name, [name, name], &[Line { name: name.into(), points: vec![[0.0, 1.0]] }]),
        ]);
        assert!(!page.html().contains("<script") && page.html().contains("&quot;&gt;&lt;script&gt;&amp;"));
    }

    #[test]
    fn a_page_never_overwrites_a_photo() {
        let folder = tempfile::tempdir().unwrap();
        assert!(Page::new("").save(&folder.path().join("holiday.jpg")).is_err());
        assert!(Page::new("").save(&folder.path().join("holiday.HTML")).is_ok());
    }
}
