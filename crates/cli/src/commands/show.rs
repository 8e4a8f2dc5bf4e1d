use clap::Args;
use daymark::{Annotation, Landmark, Result, View};

use super::Context;
use crate::output::{Output, widest};

/// Show all that the catalog holds about a landmark
#[derive(Args)]
pub struct Show {
    /// The landmark
    name: String,
}

impl Show {
    pub fn run(self, context: &mut Context) -> Result<()> {
        let landmark = context.open_catalog()?.landmark(&self.name)?;
        print(&mut context.output, &landmark)
    }
}

pub fn print(output: &mut Output, landmark: &Landmark) -> Result<()> {
    let (details, annotation) = (&landmark.details, &landmark.details.annotation);
    let mut facts = vec![("name".to_owned(), landmark.name.clone())];
    facts.extend(details.position.map(|position| ("position".into(), position.to_string())));
    facts.extend(details.radius_m.map(|radius| ("radius".into(), format!("{radius} m"))));
    for (field, translations) in [("title", &annotation.title), ("description", &annotation.description)] {
        facts.extend(translations.iter().map(|(language, text)| (Annotation::column(field, language), text.clone())));
    }
    facts.extend(annotation.link.clone().map(|link| ("link".into(), link)));
    facts.extend(annotation.data.as_ref().map(|data| ("data".into(), data.to_string())));
    facts.extend(landmark.views.iter().map(|view| (format!("view {}", view.number), describe(view))));
    output.columns(&[("", widest(facts.iter().map(|fact| &fact.0))), ("", 0)]);
    output.result(landmark, facts.into_iter().map(|(label, value)| vec![label, value]))
}

fn describe(view: &View) -> String {
    let taken = view.position.map(|position| format!(", taken at {position}")).unwrap_or_default();
    format!("{}, {}×{}, {}{taken}", view.source, view.width, view.height, view.region)
}
