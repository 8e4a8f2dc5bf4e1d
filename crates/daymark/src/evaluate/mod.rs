//! Scoring a method on labelled data. `docs/eval.md` gives the tables and defines the figures.

mod curves;
mod find;
mod identify;
mod rank;

use std::collections::{BTreeSet, HashSet};
use std::path::Path;

use serde_json::{Map, Value};

use crate::report::Page;
use crate::{Error, IdentifyMethod, Method, Result, Row, Table};

/// The pictures shown of each kind of error.
const WORST: usize = 12;
const PICTURE_SIDE: usize = 280;

/// The command that a folder of labelled data tests.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Task {
    /// `models.csv` and `truth.csv`.
    Find,
    /// `catalog.csv` and `queries.csv`.
    Identify,
    /// `queries.csv` and `results.csv`.
    Rank,
}

impl Task {
    /// Tells by the tables in `folder`.
    pub fn of(folder: &Path) -> Result<Self> {
        folder.read_dir().map_err(Error::io(folder))?;
        let tables = [("truth.csv", Self::Find), ("catalog.csv", Self::Identify), ("results.csv", Self::Rank)];
        let task = tables.into_iter().find(|(table, _)| folder.join(table).exists()).map(|(_, task)| task);
        task.ok_or_else(|| Error::bad_file(folder.display(), "the folder has no truth.csv, catalog.csv or results.csv"))
    }
}

/// How [`evaluate`] works.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct EvaluateOptions {
    /// The method of `find` and `rank`.
    pub method: Method,
    /// The method of `identify`.
    pub identify_method: IdentifyMethod,
    /// The least score of a detection or an identification, where that is not the default.
    pub min_score: Option<f32>,
    /// Only this round of `models.csv`.
    pub round: Option<String>,
    /// Whether to make the report, which reads the pictures of the worst errors again.
    pub report: bool,
}

/// What happens on the way.
#[derive(Debug)]
pub enum Progress {
    /// One more photo or frame is done.
    Advanced,
    /// Something that the user should know, though it stops nothing.
    Warning(String),
    /// A file could not be read. It counts as one in which nothing was found.
    Failed(Error),
}

/// How a method did.
pub struct Evaluation {
    /// Each figure's name and value, the main one first. A value is a number, or a number for each landmark or model.
    pub figures: Vec<(&'static str, Value)>,
    /// The report, if it was asked for.
    pub report: Option<Page>,
}

/// Runs a method on the labelled data in `folder`, and scores its answers.
pub fn evaluate(folder: &Path, options: &EvaluateOptions, mut progress: impl FnMut(Progress)) -> Result<Evaluation> {
    let mut run = Run { folder, options, progress: &mut progress };
    let task = Task::of(folder)?;
    if options.round.is_some() && task != Task::Find || options.min_score.is_some() && task == Task::Rank {
        return Err(Error::bad_file(folder.display(), "rounds are only for find, and a least score is not for rank"));
    }
    match task {
        Task::Find => find::evaluate(&mut run),
        Task::Identify => identify::evaluate(&mut run),
        Task::Rank => rank::evaluate(&mut run),
    }
}

/// What every task is given.
struct Run<'a> {
    folder: &'a Path,
    options: &'a EvaluateOptions,
    progress: &'a mut dyn FnMut(Progress),
}

impl Run<'_> {
    /// One of the folder's tables, which must have a row.
    fn table(&mut self, name: &str, required: &[&str], optional: &[&str]) -> Result<Table> {
        let path = self.folder.join(name);
        let table = Table::read(&path, required, optional)?;
        if table.rows().len() == 0 {
            return Err(Error::bad_file(path.display(), "the table has no rows"));
        }
        table.warning().into_iter().for_each(|warning| self.warn(warning));
        Ok(table)
    }

    fn warn(&mut self, warning: String) {
        (self.progress)(Progress::Warning(warning));
    }

    /// Warns of the `names` that are not `known`. A misspelt one would change the figures unseen.
    fn warn_of_strangers<'a>(&mut self, what: &str, names: impl IntoIterator<Item = &'a str>, known: &HashSet<&str>) {
        const NAMED: usize = 10;
        let strangers: BTreeSet<_> = names.into_iter().filter(|name| !known.contains(name)).collect();
        let named: Vec<_> = strangers.iter().take(NAMED).map(|name| format!("{name:?}")).collect();
        if !named.is_empty() {
            self.warn(format!(
                "{what}: {}{}",
                named.join(", "),
                if strangers.len() > NAMED { " and more" } else { "" }
            ));
        }
    }

    /// Counts one item as done, and gives its value or reports its error.
    fn item<T>(&mut self, outcome: Result<T>) -> Option<T> {
        (self.progress)(Progress::Advanced);
        outcome.map_err(|error| (self.progress)(Progress::Failed(error))).ok()
    }

    /// The evaluation, with a report that opens with the figures and goes on with `illustrate`.
    fn conclude(&self, figures: Vec<(&'static str, Value)>, illustrate: impl FnOnce(&mut Page)) -> Evaluation {
        let report = self.options.report.then(|| {
            let mut page = Page::new(format!("Evaluation on {}", self.folder.display()));
            let numbers = figures.iter().filter(|(_, value)| value.is_number());
            page.table(["Figure", "Value"], numbers.map(|(name, value)| [name.to_string(), value.to_string()]));
            illustrate(&mut page);
            page
        });
        Evaluation { figures, report }
    }
}

/// A yes-or-no cell. An empty one is no.
fn flag(row: &Row, column: &str) -> Result<bool> {
    let text = row.text(column).unwrap_or("0");
    match (text.to_lowercase().as_str(), text.replace(',', ".").parse()) {
        ("no" | "false", _) | (_, Ok(0.0)) => Ok(false),
        ("yes" | "true", _) | (_, Ok(1.0_f64)) => Ok(true),
        _ => Err(row.error(format!("{column} is {text:?}; write 1 or 0"))),
    }
}

/// A figure, to three decimals.
fn figure(value: f64) -> Value {
    ((1000.0 * value).round() / 1000.0).into()
}

fn figure_by_name(values: &[(String, f64)]) -> Value {
    values.iter().map(|(name, value)| (name.clone(), figure(*value))).collect::<Map<_, _>>().into()
}

/// `part` over `whole`, and 0 of nothing.
fn share(part: usize, whole: usize) -> f64 {
    part as f64 / whole.max(1) as f64
}

fn mean(values: impl IntoIterator<Item = f64>) -> f64 {
    let (sum, count) = values.into_iter().fold((0.0, 0), |(sum, count), value| (sum + value, count + 1));
    sum / f64::from(count.max(1))
}
