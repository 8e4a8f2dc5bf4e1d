use std::path::PathBuf;

use clap::Args;
use daymark::{Photo, RankOptions, Ranked, Result, Weights};

use super::Context;
use super::learn::RegionArguments;
use super::method::{MethodArguments, parse_page_path};
use crate::output::{counted, widest};

/// Order search results by whether they show what a model photo does
#[derive(Args)]
pub struct Rank {
    /// A photo of the logo, sign or building
    model: PathBuf,

    /// Photos, or folders of them
    #[arg(value_name = "IMAGE", required = true)]
    images: Vec<PathBuf>,

    #[command(flatten)]
    region: RegionArguments,

    /// Fold each picture's copies into its best one
    #[arg(long)]
    diverse: bool,

    /// Give the photos that show nothing a second look with neural features, whose weights `learn --neural` fetches
    #[arg(long, conflicts_with = "method")]
    neural: bool,

    /// Take the weights from this folder
    #[arg(long, value_name = "FOLDER", requires = "neural")]
    weights: Option<PathBuf>,

    /// Also write a contact sheet
    #[arg(long, value_name = "FILE.html", value_parser = parse_page_path)]
    html: Option<PathBuf>,

    #[command(flatten)]
    method: MethodArguments,
}

impl Rank {
    pub fn run(self, context: &mut Context) -> Result<()> {
        let (model, output) = (Photo::open(&self.model)?, &mut context.output);
        let neural = self.neural.then(|| Weights::in_folder(self.weights.as_deref())).transpose()?;
        let options = RankOptions { method: self.method.method()?, diverse: self.diverse, neural };
        let paths = daymark::distinct_photo_paths(&self.images);
        output.start_progress(Some(paths.len() as u64), "photos");
        let photos = paths.into_iter().map(|path| Photo::open(path?));
        let results = daymark::rank(&model, &self.region.region(), photos, &options, |outcome| {
            output.advance();
            output.or_report(outcome);
        })?;
        if let Some(path) = &self.html {
            daymark::ranking_page(model.name(), &results).save(path)?;
        }
        let sources = widest(results.iter().map(|result| &result.source));
        output.columns(&[("rank", 0), ("source", sources), ("shows", 0), ("score", 0), ("note", 0)]);
        results.iter().try_for_each(|result| output.result(result, [row(result)]))?;
        let shown = results.iter().filter(|result| result.shows).count();
        output.summarise(format_args!("It is in {shown} of {}.", counted(results.len(), "photo")));
        Ok(())
    }
}

fn row(result: &Ranked) -> Vec<String> {
    let shows = if result.shows { "yes" } else { "no" };
    vec![result.rank.to_string(), result.source.clone(), shows.into(), format!("{:.2}", result.score), result.note()]
}
