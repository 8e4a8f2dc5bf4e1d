//! Results go to standard output, as a table or JSON Lines. Progress, warnings and errors go to standard error.

use std::fmt::Display;
use std::io::{self, ErrorKind, IsTerminal, Write};
use std::time::Duration;

use daymark::{Error, Result, Stop};
use indicatif::{ProgressBar, ProgressStyle};
use serde::Serialize;

/// One very long cell widens its column no further than this.
const MAX_PADDING: usize = 100;

/// The bar moves within an item too, since one may be an hour of video.
const STEPS_PER_ITEM: u64 = 10_000;

/// The exit code after Ctrl-C, as shells have it.
pub const INTERRUPTED: u8 = 130;

/// One command's output. It remembers whether anything failed, for the exit code.
pub struct Output {
    json: bool,
    /// Each column's heading and width.
    columns: Vec<(&'static str, usize)>,
    headed: bool,
    progress: ProgressBar,
    failed: bool,
    interrupted: bool,
}

impl Output {
    pub fn new(json: bool) -> Self {
        Self {
            json,
            columns: Vec::new(),
            headed: false,
            progress: ProgressBar::hidden(),
            failed: false,
            interrupted: false,
        }
    }

    /// Starts a table. Rows are printed as they come, so each column has an expected width, and grows past it.
    pub fn columns(&mut self, columns: &[(&'static str, usize)]) {
        self.columns = columns.iter().map(|&(heading, width)| (heading, width.max(heading.len()))).collect();
        self.headed = false;
    }

    /// Prints one result: `value` as a line of JSON, or else its rows of the table.
    pub fn result(&mut self, value: &impl Serialize, rows: impl IntoIterator<Item = Vec<String>>) -> Result<()> {
        if self.json {
            return self.print(&(serde_json::to_string(value).expect("results serialise") + "\n"));
        }
        self.rows(rows)
    }

    /// Prints rows of the table that JSON has no line for.
    pub fn rows(&mut self, rows: impl IntoIterator<Item = Vec<String>>) -> Result<()> {
        let text: String =
            if self.json { String::new() } else { rows.into_iter().map(|cells| self.row(&cells)).collect() };
        self.print(&text)
    }

    /// Shows, on a terminal, that something of unknown length is going on.
    pub fn start_waiting(&mut self, what: &str) {
        self.show(ProgressBar::no_length(), &format!("{{spinner}} {what}, {{elapsed}}"));
        self.progress.enable_steady_tick(Duration::from_millis(100));
    }

    /// Shows a bar on a terminal, or a count when the total is not known.
    pub fn start_progress(&mut self, total: Option<u64>, unit: &str) {
        match total {
            Some(total) => {
                let template = format!("{{bar:30}} {{percent}}% of {total} {unit}, {{eta}} left");
                self.show(ProgressBar::new(total * STEPS_PER_ITEM), &template);
            }
            None => self.show(ProgressBar::no_length(), &format!("{{spinner}} {{human_pos}} {unit}")),
        }
    }

    pub fn stop_progress(&mut self) {
        self.show(ProgressBar::hidden(), "");
    }

    /// Counts one more item as done.
    pub fn advance(&self) {
        self.progress.inc(self.progress.length().map_or(1, |_| STEPS_PER_ITEM));
    }

    /// Sets the bar to this many items, which may end in part of one.
    pub fn advance_to(&self, items: f64) {
        self.progress.set_position((items * STEPS_PER_ITEM as f64) as u64);
    }

    /// Sums up a table for its reader.
    pub fn summarise(&self, message: impl Display) {
        if !self.json {
            self.note(message);
        }
    }

    /// Says something that is not a result.
    pub fn note(&self, message: impl Display) {
        self.progress.suspend(|| writeln!(io::stderr(), "{}", printable(&message.to_string())).ok());
    }

    pub fn warn(&self, message: impl Display) {
        self.note(format_args!("daymark: warning: {message}"));
    }

    /// Says so, and makes the exit code say so, if the work was stopped before its end.
    pub fn note_stop(&mut self, stop: &Stop) {
        self.interrupted = stop.is_requested();
        if self.interrupted {
            self.note("daymark: interrupted; the results so far are complete");
        }
    }

    /// Gives the value, or reports why one item of a batch failed. The command goes on, and exits with 1 at its end.
    pub fn or_report<T>(&mut self, outcome: Result<T>) -> Option<T> {
        self.failed |= outcome.is_err();
        outcome.inspect_err(|error| self.note(format_args!("daymark: {error}"))).ok()
    }

    /// Reports how the command ended. A reader that has closed the pipe is no failure.
    pub fn finish(mut self, outcome: Result<()>) -> u8 {
        self.progress.finish_and_clear();
        if !matches!(&outcome, Err(Error::Io { cause, .. }) if cause.kind() == ErrorKind::BrokenPipe) {
            self.or_report(outcome);
        }
        if self.interrupted { INTERRUPTED } else { u8::from(self.failed) }
    }

    fn show(&mut self, progress: ProgressBar, template: &str) {
        self.progress.finish_and_clear();
        self.progress = progress.with_style(ProgressStyle::with_template(template).expect("the template is valid"));
    }

    fn row(&mut self, cells: &[String]) -> String {
        let cells: Vec<_> = cells.iter().map(|cell| printable(cell)).collect();
        for ((_, width), cell) in self.columns.iter_mut().zip(&cells) {
            *width = cell.chars().count().max(*width);
        }
        let first = !std::mem::replace(&mut self.headed, true);
        let headings: Vec<_> = self.columns.iter().map(|(heading, _)| heading.to_uppercase()).collect();
        let heading = if first && !headings.concat().is_empty() { self.aligned(&headings) } else { String::new() };
        heading + &self.aligned(&cells)
    }

    fn aligned(&self, cells: &[String]) -> String {
        let widths = self.columns.iter().map(|column| column.1.min(MAX_PADDING)).chain(std::iter::repeat(0));
        let padded: Vec<_> = cells.iter().zip(widths).map(|(cell, width)| format!("{cell:width$}")).collect();
        padded.join("  ").trim_end().to_owned() + "\n"
    }

    /// Prints `text` as it is.
    pub fn print(&self, text: &str) -> Result<()> {
        let write = || io::stdout().write_all(text.as_bytes());
        let shares_screen = !text.is_empty() && !self.progress.is_hidden() && io::stdout().is_terminal();
        let written = if shares_screen { self.progress.suspend(write) } else { write() };
        written.map_err(Error::io("standard output".as_ref()))
    }
}

/// The width of a column that will hold these texts.
pub fn widest<T: Display>(texts: impl IntoIterator<Item = T>) -> usize {
    texts.into_iter().map(|text| text.to_string().chars().count()).max().unwrap_or(0)
}

/// An empty cell for what is not there.
pub fn cell(value: Option<impl Display>) -> String {
    value.map(|value| value.to_string()).unwrap_or_default()
}

/// `1 view`, `2 views`.
pub fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// Text from a file or a catalog must not break a line or steer the terminal.
fn printable(text: &str) -> String {
    text.replace(char::is_control, " ")
}
