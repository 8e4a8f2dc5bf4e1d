//! Scoring `rank`.

use std::collections::{BTreeMap, HashMap};
use std::time::Instant;

use super::curves::{Answers, plots};
use super::{Evaluation, PICTURE_SIDE, Run, WORST, figure, figure_by_name, flag, mean, share};
use crate::report::{Figure, Page, bars};
use crate::{Photo, RankOptions, Ranked, Region, Result, rank};

/// A search's results in the table's order, and whether each is relevant.
type Results = Vec<(String, bool)>;

/// One model's order of its search's results.
struct Ordering {
    model: String,
    ranked: Vec<(Ranked, bool)>,
    relevant: usize,
}

pub(super) fn evaluate(run: &mut Run) -> Result<Evaluation> {
    let (searches, queries) = (searches(run)?, run.table("queries.csv", &["search", "model"], &["x", "y", "w", "h"])?);
    let (started, options) =
        (Instant::now(), RankOptions { method: run.options.method.clone(), ..RankOptions::default() });
    let asked = queries.rows().filter_map(|row| row.text("search")).collect();
    run.warn_of_strangers("results.csv has searches with no model", searches.keys().map(String::as_str), &asked);
    let mut orderings = Vec::new();
    for row in queries.rows() {
        let name = row.required("search")?;
        let results = searches.get(name).filter(|results| results.iter().any(|(_, relevant)| *relevant));
        let results = results.ok_or_else(|| row.error(format!("results.csv has no relevant result of {name:?}")))?;
        let (model, region) = (Photo::open(row.path("model")?)?, row.rect()?.map_or(Region::Whole, Region::Box));
        let photos = results.iter().map(|(path, _)| Photo::open(path));
        let ranked = rank(&model, &region, photos, &options, |outcome| _ = run.item(outcome))?;
        let relevance: HashMap<_, _> = results.iter().map(|(path, relevant)| (path, *relevant)).collect();
        orderings.push(Ordering {
            model: row.required("model")?.into(),
            ranked: ranked
                .into_iter()
                .map(|result| (relevance[&result.source], result))
                .map(|(is, it)| (it, is))
                .collect(),
            relevant: results.iter().filter(|(_, relevant)| *relevant).count(),
        });
    }
    let all = || orderings.iter().flat_map(|ordering| &ordering.ranked);
    let shown = || all().filter(|(result, _)| result.shows);
    let (right, relevant) =
        (shown().filter(|(_, relevant)| *relevant).count(), orderings.iter().map(|it| it.relevant).sum());
    let precisions: Vec<_> = orderings.iter().map(|it| (it.model.clone(), it.average_precision())).collect();
    let figures = vec![
        ("mean_average_precision", figure(mean(precisions.iter().map(|(_, precision)| *precision)))),
        ("precision", figure(share(right, shown().count()))),
        ("recall", figure(share(right, relevant))),
        ("ms_per_image", figure(1000.0 * started.elapsed().as_secs_f64() / all().count().max(1) as f64)),
        ("average_precision_by_model", figure_by_name(&precisions)),
    ];
    Ok(run.conclude(figures, |page| illustrate(page, &orderings, &precisions)))
}

fn searches(run: &mut Run) -> Result<BTreeMap<String, Results>> {
    let (mut searches, mut seen) = (BTreeMap::<_, Results>::new(), HashMap::new());
    for row in run.table("results.csv", &["search", "image", "relevant"], &[])?.rows() {
        let (name, path, relevant) = (row.required("search")?, row.path("image")?, flag(&row, "relevant")?);
        match seen.insert((name.to_owned(), path.clone()), relevant) {
            None => searches.entry(name.to_owned()).or_default().push((path.display().to_string(), relevant)),
            Some(earlier) if earlier != relevant => return Err(row.error("an earlier row says the opposite")),
            Some(_) => (),
        }
    }
    Ok(searches)
}

impl Ordering {
    fn average_precision(&self) -> f64 {
        let ranks = self.ranked.iter().filter(|(_, relevant)| *relevant).map(|(result, _)| result.rank);
        ranks.zip(1..).map(|(rank, hits)| share(hits, rank)).sum::<f64>() / self.relevant as f64
    }
}

fn illustrate(page: &mut Page, orderings: &[Ordering], precisions: &[(String, f64)]) {
    let mut results: Vec<_> =
        orderings.iter().flat_map(|it| it.ranked.iter().map(|result| (&it.model, result))).collect();
    results.sort_by(|(_, (a, _)), (_, (b, _))| b.score.total_cmp(&a.score));
    let mut answers = Answers::default();
    results.iter().for_each(|(_, (result, relevant))| answers.add(*relevant, Some((result.score, *relevant))));
    let picture = |(model, (result, _)): &(&String, &(Ranked, bool))| {
        let caption = format!("number {} for {model}, score {:.2}", result.rank, result.score);
        Figure::photo(&result.source, PICTURE_SIDE).captioned(&result.source).captioned(caption)
    };
    let misses = results.iter().rev().filter(|(_, (result, relevant))| *relevant && !result.shows);
    let false_alarms = results.iter().filter(|(_, (result, relevant))| !relevant && result.shows);
    page.heading("Curves").sheet(plots(&[("all models", &answers)]));
    page.heading("Average precision by model").sheet([bars("Average precision", precisions)]);
    page.heading("Worst misses").sheet(misses.take(WORST).map(picture));
    page.heading("Worst false alarms").sheet(false_alarms.take(WORST).map(picture));
}
