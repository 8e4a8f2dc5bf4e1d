//! Scoring `identify`.

use std::time::Instant;

use super::curves::{Answers, plots};
use super::{Evaluation, PICTURE_SIDE, Run, WORST, figure, share};
use crate::report::{Figure, Page};
use crate::{
    Catalog, Error, Fix, Identification, Identifier, IdentifyOptions, Lessons, Photo, Result, Row, for_each_ordered,
    learn,
};

/// A photo, the names that are right for it, and the reply unless it could not be read.
struct Question {
    path: String,
    fix: Option<Fix>,
    accept: Vec<String>,
    reply: Option<Identification>,
}

pub(super) fn evaluate(run: &mut Run) -> Result<Evaluation> {
    let table = run.table("queries.csv", &["image", "accept"], &["lat", "lon", "accuracy_m"])?;
    let asked = table.rows().map(Question::from_row).collect::<Result<Vec<_>>>()?;
    let scratch = tempfile::tempdir().map_err(Error::io(&std::env::temp_dir()))?;
    let (catalog, started) = (Catalog::open_or_create(scratch.path().join("catalog.db"))?, Instant::now());
    let Lessons { lessons, warning } = Lessons::read(&run.folder.join("catalog.csv"))?;
    let photos = lessons.len();
    warning.into_iter().for_each(|warning| run.warn(warning));
    let known = lessons.iter().flatten().map(|lesson| lesson.landmark.as_str()).collect();
    let accepted = asked.iter().flat_map(|question| &question.accept).map(String::as_str);
    run.warn_of_strangers("queries.csv accepts names that catalog.csv lacks", accepted, &known);
    learn(&catalog, lessons, |learned| _ = run.item(learned))?;
    let learning = started.elapsed();

    let (started, identifier, mut options) = (Instant::now(), Identifier::new(catalog)?, IdentifyOptions::default());
    options.method = run.options.identify_method;
    options.min_score = run.options.min_score.unwrap_or(options.min_score);
    let ask = |question: Question| {
        let reply = Photo::open(&question.path).and_then(|it| identifier.identify_photo(&it, question.fix, &options));
        (question, reply)
    };
    let mut questions = Vec::new();
    for_each_ordered(asked, ask, |(question, reply)| {
        questions.push(Question { reply: run.item(reply), ..question });
        Ok(())
    })?;

    let mut firsts = Answers::default();
    questions.iter().for_each(|question| firsts.add(!question.accept.is_empty(), question.first_candidate()));
    let named = |rightly: bool| questions.iter().filter(|question| question.named_rightly() == Some(rightly)).count();
    let right_at = |wrong_share: f64| {
        let allowed = (wrong_share * questions.len() as f64) as usize;
        let within = firsts.tallies().into_iter().take_while(|tally| tally.kept - tally.right <= allowed);
        figure(share(within.last().map_or(0, |tally| tally.right), firsts.answerable))
    };
    let figures = vec![
        ("top1", right_at(1.0)),
        ("answered_right", figure(share(named(true), firsts.answerable))),
        ("answered_wrong", figure(share(named(false), questions.len()))),
        ("right_at_1_percent_wrong", right_at(0.01)),
        ("right_at_8_percent_wrong", right_at(0.08)),
        ("ms_per_query", figure(1000.0 * started.elapsed().as_secs_f64() / questions.len() as f64)),
        ("learn_ms_per_photo", figure(1000.0 * learning.as_secs_f64() / photos.max(1) as f64)),
    ];
    Ok(run.conclude(figures, |page| illustrate(page, questions, &firsts)))
}

impl Question {
    fn from_row(row: Row) -> Result<Self> {
        let names = row.text("accept").unwrap_or_default().split(';').map(str::trim).filter(|name| !name.is_empty());
        let (path, accept) = (row.path("image")?.display().to_string(), names.map(String::from).collect());
        Ok(Self { path, fix: row.fix()?, accept, reply: None })
    }

    /// Its score, and whether it is right.
    fn first_candidate(&self) -> Option<(f32, bool)> {
        self.reply.as_ref()?.candidates.first().map(|first| (first.score, self.accept.contains(&first.landmark)))
    }

    /// None when no name was given.
    fn named_rightly(&self) -> Option<bool> {
        self.reply.as_ref()?.landmark.as_ref().map(|name| self.accept.contains(name))
    }

    fn picture(&self) -> Figure {
        let truth = if self.accept.is_empty() { "an unknown place".into() } else { self.accept.join(" or ") };
        let first = self.reply.as_ref().and_then(|reply| reply.candidates.first());
        let guess = first.map_or("none".into(), |first| format!("{}, score {:.2}", first.landmark, first.score));
        let figure = Figure::photo(&self.path, PICTURE_SIDE).captioned(&self.path);
        figure.captioned(format!("shows {truth}")).captioned(format!("first candidate: {guess}"))
    }
}

fn illustrate(page: &mut Page, mut questions: Vec<Question>, firsts: &Answers) {
    let score = |question: &Question| question.first_candidate().map_or(0.0, |(score, _)| score);
    questions.sort_by(|a, b| score(b).total_cmp(&score(a)));
    let misses = questions.iter().rev().filter(|it| !it.accept.is_empty() && it.named_rightly().is_none());
    let false_alarms = questions.iter().filter(|question| question.named_rightly() == Some(false));
    page.heading("Curves").sheet(plots(&[("first candidates", firsts)]));
    page.heading("Worst misses").paragraph("Known places that got no name, lowest score first.");
    page.sheet(misses.take(WORST).map(Question::picture));
    page.heading("Worst false alarms").paragraph("Wrong names, highest score first.");
    page.sheet(false_alarms.take(WORST).map(Question::picture));
}
