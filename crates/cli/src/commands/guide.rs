use std::path::{Path, PathBuf};

use clap::Args;
use daymark::{Catalog, Error, Feed, GuideOptions, Guiding, Input, Result, Route};
use serde_json::json;

use super::Context;
use super::footage::{FootageArguments, clock};
use crate::output::counted;

/// Announce a route's landmarks as a camera comes to them
#[derive(Args)]
pub struct Guide {
    /// A CSV table of landmark and instruction, GPX waypoints, or a file that `pack` wrote
    route: PathBuf,

    /// A video; a stream's URL; camera:0; or - for standard input
    source: PathBuf,

    /// Write the video, with the instructions on it, to this file
    #[arg(long, value_name = "FILE")]
    draw: Option<PathBuf>,

    #[command(flatten)]
    footage: FootageArguments,
}

/// Pack a route and its landmarks' photos into one file, which `guide` follows with no catalog
#[derive(Args)]
pub struct Pack {
    /// A CSV table of landmark and instruction, or GPX waypoints
    route: PathBuf,

    /// The file to write, whose name ends in .daymark
    file: PathBuf,
}

impl Guide {
    pub fn run(self, context: &mut Context) -> Result<()> {
        context.output.start_waiting("Preparing the route");
        let scratch = tempfile::tempdir().map_err(Error::io("the temporary folder".as_ref()))?;
        let (route, catalog) = if Route::is_packed(&self.route) {
            let catalog = Catalog::open_or_create(scratch.path().join("route.db"))?;
            (Route::unpack(&self.route, &catalog)?, catalog)
        } else {
            (read_route(&self.route, context)?, context.open_catalog()?)
        };
        let guide = daymark::Guide::new(&catalog, route)?;
        let options = GuideOptions { trail: self.footage.trail(1)?, video: self.footage.video()?, draw: self.draw };
        let input = Feed::named(&self.source).map_or(Input::File(self.source), Input::Feed);
        let output = &mut context.output;
        output.columns(&[("", 7), ("", 0)]);
        output.start_progress(Some(1), "videos");
        let state = guide.follow(&input, &options, |guiding| {
            match guiding {
                Guiding::Event(event) => output.result(&event, [vec![clock(event.at.time_s), event.to_string()]])?,
                Guiding::Warning(warning) => output.warn(warning),
                Guiding::Progress(share) => output.advance_to(share),
            }
            Ok(())
        })?;
        if matches!(input, Input::Feed(_)) && !options.video.stop.is_requested() {
            output.note(format_args!("{input}: the stream has ended"));
        }
        output.summarise(format_args!("Reached {} of {}.", state.next, counted(guide.route().stops.len(), "stop")));
        output.note_stop(&options.video.stop);
        Ok(())
    }
}

impl Pack {
    pub fn run(self, context: &mut Context) -> Result<()> {
        if self.file.extension().is_none_or(|extension| extension != "daymark") {
            return Err(Error::Invalid(format!("{}: a packed route's name ends in .daymark", self.file.display())));
        }
        let route = read_route(&self.route, context)?;
        let (stops, landmarks) = (route.stops.len(), route.pack(&context.open_catalog()?, &self.file)?);
        let file = self.file.display().to_string();
        context.output.summarise(format_args!(
            "Packed {} and {} into {file}.",
            counted(stops, "stop"),
            counted(landmarks, "landmark")
        ));
        context.output.result(&json!({"file": file, "stops": stops, "landmarks": landmarks}), [])
    }
}

fn read_route(path: &Path, context: &Context) -> Result<Route> {
    let (route, warning) = Route::read(path)?;
    warning.into_iter().for_each(|warning| context.output.warn(warning));
    Ok(route)
}
