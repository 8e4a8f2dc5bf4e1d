use clap::Args;
use daymark::{Catalog, Error, Result};
use serde_json::json;

use super::Context;

/// Remove landmarks, which can be restored until they are purged
#[derive(Args)]
pub struct Remove {
    /// The landmarks
    #[arg(value_name = "NAME", required = true)]
    names: Vec<String>,

    /// Erase them and their photos for good, also if they were removed earlier
    #[arg(long)]
    purge: bool,

    /// Erase only the view with this number, for good
    #[arg(long, value_name = "N", conflicts_with = "purge")]
    view: Option<u32>,
}

/// Bring back removed landmarks
#[derive(Args)]
pub struct Restore {
    /// The landmarks
    #[arg(value_name = "NAME", required = true)]
    names: Vec<String>,
}

impl Remove {
    pub fn run(self, context: &mut Context) -> Result<()> {
        change_each(context, &self.names, |catalog, name| match self.view {
            Some(number) => catalog.remove_view(name, number, None).map(|_| "view erased"),
            None if self.purge => match catalog.remove(name, None) {
                Ok(_) | Err(Error::NotFound(_)) => catalog.purge(name).map(|()| "purged"),
                Err(error) => Err(error),
            },
            None => catalog.remove(name, None).map(|_| "removed"),
        })
    }
}

impl Restore {
    pub fn run(self, context: &mut Context) -> Result<()> {
        change_each(context, &self.names, |catalog, name| catalog.restore(name).map(|_| "restored"))
    }
}

/// Makes every change before printing any, so that a closed pipe stops none.
fn change_each(
    context: &mut Context,
    names: &[String],
    change: impl Fn(&Catalog, &str) -> Result<&'static str>,
) -> Result<()> {
    let (catalog, output) = (context.open_catalog()?, &mut context.output);
    let done: Vec<_> =
        names.iter().filter_map(|name| Some((name, output.or_report(change(&catalog, name))?))).collect();
    done.into_iter().try_for_each(|(name, result)| {
        output.result(&json!({"landmark": name, "result": result}), [vec![format!("{name}: {result}")]])
    })
}
