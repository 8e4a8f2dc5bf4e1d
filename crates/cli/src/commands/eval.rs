use std::path::PathBuf;

use clap::{Args, ValueEnum};
use daymark::{Error, EvaluateOptions, Progress, Result, Task};
use serde_json::{Map, Value};

use super::Context;
use super::find::parse_score;
use super::method::{FingerprintArguments, MethodName, parse_page_path};

/// Score find, identify or rank on labelled data
#[derive(Args)]
pub struct Eval {
    /// A folder with models.csv and truth.csv, catalog.csv and queries.csv, or queries.csv and results.csv
    folder: PathBuf,

    /// Also write a report, with curves and pictures of the worst errors
    #[arg(long, value_name = "FILE.html", value_parser = parse_page_path)]
    html: Option<PathBuf>,

    /// The least score of a detection or an identification [default: that of the command]
    #[arg(long, value_name = "SCORE", value_parser = parse_score)]
    min_score: Option<f32>,

    /// Only this round of models.csv
    #[arg(long)]
    round: Option<String>,

    /// A method of the command that is tested: fingerprints, sift or sift-cosine, or for identify isift, sift or random
    #[arg(long, default_value = "default")]
    method: String,

    #[command(flatten)]
    fingerprints: FingerprintArguments,
}

impl Eval {
    pub fn run(self, context: &mut Context) -> Result<()> {
        let output = &mut context.output;
        let (name, identify_method) = match Task::of(&self.folder)? {
            Task::Identify => (MethodName::Default, self.method.parse()?),
            Task::Find | Task::Rank => (parse_method(&self.method)?, Default::default()),
        };
        let options = EvaluateOptions {
            method: self.fingerprints.method(name)?,
            identify_method,
            min_score: self.min_score,
            round: self.round,
            report: self.html.is_some(),
        };
        output.start_progress(None, "photos and frames");
        let evaluation = daymark::evaluate(&self.folder, &options, |progress| match progress {
            Progress::Advanced => output.advance(),
            Progress::Warning(warning) => output.warn(warning),
            Progress::Failed(error) => _ = output.or_report::<()>(Err(error)),
        })?;
        if let (Some(page), Some(path)) = (&evaluation.report, &self.html) {
            page.save(path)?;
        }
        output.columns(&[("figure", 26), ("value", 0)]);
        let figures: Map<_, _> =
            evaluation.figures.iter().map(|(name, value)| (name.to_string(), value.clone())).collect();
        output.result(&figures, evaluation.figures.iter().flat_map(|(name, value)| rows(name, value)))
    }
}

fn parse_method(name: &str) -> Result<MethodName> {
    let advice = "use default, fingerprints, sift or sift-cosine";
    MethodName::from_str(name, false)
        .map_err(|_| Error::Invalid(format!("{name:?} is no method of find or rank: {advice}")))
}

fn rows(name: &str, value: &Value) -> Vec<Vec<String>> {
    let Value::Object(parts) = value else { return vec![vec![name.into(), value.to_string()]] };
    let parts = parts.iter().map(|(part, value)| vec![format!("  {part}"), value.to_string()]);
    std::iter::once(vec![name.into()]).chain(parts).collect()
}
