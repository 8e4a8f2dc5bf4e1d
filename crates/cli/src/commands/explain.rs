use std::path::PathBuf;

use clap::Args;
use daymark::{Explanation, Photo, Result};

use super::Context;
use super::find::SubjectArguments;
use super::method::{FingerprintArguments, parse_page_path};

/// Draw what is learned from a landmark, and why photos match it or do not
#[derive(Args)]
pub struct Explain {
    /// Photos to look for it in, or folders of them
    #[arg(value_name = "PHOTO")]
    photos: Vec<PathBuf>,

    #[command(flatten)]
    subjects: SubjectArguments,

    /// Show how `identify` and i-SIFT see the photos, instead of `find`
    #[arg(long, requires = "photos", conflicts_with_all = ["model", "landmarks", "RegionArguments", "FingerprintArguments"])]
    identify: bool,

    /// The page to write
    #[arg(long, value_name = "FILE.html", value_parser = parse_page_path, default_value = "explanation.html")]
    html: PathBuf,

    #[command(flatten)]
    fingerprints: FingerprintArguments,
}

impl Explain {
    pub fn run(self, context: &mut Context) -> Result<()> {
        context.output.start_waiting("Learning");
        let mut explanation = match self.identify {
            true => Explanation::of_identify(context.open_catalog()?)?,
            false => Explanation::of_find(&self.subjects.subjects(context)?, &self.fingerprints.options())?,
        };
        let (paths, output) = (daymark::photo_paths(&self.photos), &mut context.output);
        output.start_progress(Some(paths.len() as u64), "photos");
        for path in paths {
            output.or_report(path.and_then(Photo::open).and_then(|photo| explanation.add_photo(&photo)));
            output.advance();
        }
        explanation.page().save(&self.html)?;
        let path = self.html.display().to_string();
        output.result(&serde_json::json!({ "html": path }), [vec![format!("Wrote {path}")]])
    }
}
