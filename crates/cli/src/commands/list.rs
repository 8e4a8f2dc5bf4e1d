use clap::Args;
use daymark::{Annotation, Catalog, Error, Landmark, Listing, Position, Result};

use super::Context;
use crate::output::cell;

/// List the catalog's landmarks
#[derive(Args)]
pub struct List {
    #[command(flatten)]
    selection: Selection,

    /// List the removed landmarks that can still be restored
    #[arg(long, conflicts_with_all = ["names", "near"])]
    removed: bool,
}

/// Some of a catalog's landmarks, or all.
#[derive(Args)]
pub struct Selection {
    /// Only these landmarks
    #[arg(value_name = "NAME", conflicts_with_all = ["search", "near"])]
    names: Vec<String>,

    /// Only those whose name or title contains this
    #[arg(long, value_name = "TEXT", conflicts_with = "near")]
    search: Option<String>,

    /// Only those around this position, nearest first
    #[arg(long, value_name = "LAT,LON", allow_hyphen_values = true)]
    near: Option<Position>,

    /// How far around --near
    #[arg(long, value_name = "METRES", default_value_t = 1000.0, requires = "near")]
    within: f64,
}

impl List {
    pub fn run(self, context: &mut Context) -> Result<()> {
        let (catalog, output) = (context.open_catalog()?, &mut context.output);
        output.columns(&[("landmark", 24), ("views", 0), ("position", 22), ("title", 0)]);
        for landmark in self.selection.landmarks(&catalog, self.removed)? {
            let landmark = landmark?;
            let titles = &landmark.details.annotation.title;
            let title = titles.get(Annotation::ANY_LANGUAGE).or(titles.values().next());
            let row =
                vec![landmark.name.clone(), landmark.views.len().to_string(), cell(landmark.place()), cell(title)];
            output.result(&landmark, [row])?;
        }
        Ok(())
    }
}

impl Selection {
    pub fn landmarks(
        self,
        catalog: &Catalog,
        removed: bool,
    ) -> Result<Box<dyn Iterator<Item = Result<Landmark>> + '_>> {
        if !(self.within.is_finite() && self.within > 0.0) {
            return Err(Error::Invalid(format!("--within {} is not a distance in metres", self.within)));
        }
        Ok(if let Some(position) = self.near {
            Box::new(
                catalog.near(position, self.within, i32::MAX as usize)?.into_iter().map(|(landmark, _)| Ok(landmark)),
            )
        } else if self.names.is_empty() {
            Box::new(catalog.landmarks(Listing {
                search: self.search.unwrap_or_default(),
                removed,
                ..Listing::default()
            }))
        } else {
            Box::new(self.names.into_iter().map(|name| catalog.landmark(&name)))
        })
    }
}
