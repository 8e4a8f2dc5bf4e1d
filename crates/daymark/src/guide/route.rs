//! An ordered list of landmarks, each with what to do there.

use std::collections::{HashMap, HashSet};
use std::path::Path;

use serde::{Deserialize, Serialize};

use crate::exchange::{is_export, read_export, read_packed_route, write_export};
use crate::survey::{Gpx, GpxPoint, MAX_GPX_BYTES};
use crate::table::{decode_text, read_file};
use crate::{Catalog, Error, Landmark, Position, Result, Row, Table, learn};

/// More than a day's drive has turns.
const MAX_STOPS: usize = 10_000;

/// Several minutes of speech.
const MAX_INSTRUCTION_CHARS: usize = 5000;

/// The stops of a journey, in order.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Route {
    /// A landmark may be more than one of them.
    pub stops: Vec<RouteStop>,
}

/// One landmark on a route.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct RouteStop {
    /// Its name in the catalog.
    pub landmark: String,
    /// What to do there.
    #[serde(default)]
    pub instruction: String,
    /// Where it is, if not where the catalog has the landmark, as for one branch of a chain.
    #[serde(default)]
    pub position: Option<Position>,
}

impl Route {
    /// Reads a CSV table or a GPX file. The second value warns of columns that were skipped.
    pub fn read(path: &Path) -> Result<(Self, Option<String>)> {
        Self::parse(path, &read_file(path, MAX_GPX_BYTES)?)
    }

    /// As [`Route::read`], for a file that has been read. `path` only names it.
    pub fn parse(path: &Path, bytes: &[u8]) -> Result<(Self, Option<String>)> {
        let text = decode_text(path, bytes)?;
        let (stops, warning) = if text.trim_start().starts_with('<') {
            (gpx_stops(Gpx::parse(&text).map_err(|cause| Error::bad_file(path.display(), cause))?), None)
        } else {
            let table = Table::parse(path, bytes, &["landmark"], &["instruction", "lat", "lon"])?;
            (table.rows().map(row_stop).collect::<Result<_>>()?, table.warning())
        };
        let route = Self { stops };
        route.check().map_err(|cause| Error::bad_file(path.display(), cause))?;
        Ok((route, warning))
    }

    /// Writes the route and its landmarks' photos to one file, which [`Route::unpack`] and `import` both read.
    pub fn pack(&self, catalog: &Catalog, path: &Path) -> Result<usize> {
        let mut landmarks = self.landmarks(catalog)?;
        landmarks.sort_by(|a, b| a.name.cmp(&b.name));
        landmarks.dedup_by_key(|landmark| landmark.id);
        write_export(catalog, Some(self), landmarks.into_iter().map(Ok), path)
    }

    /// Whether the file is one for [`Route::unpack`] rather than for [`Route::read`].
    pub fn is_packed(path: &Path) -> bool {
        is_export(path)
    }

    /// Reads a packed route, and adds its landmarks to `catalog`.
    pub fn unpack(path: &Path, catalog: &Catalog) -> Result<Self> {
        let (route, mut failure) = (read_packed_route(path)?, None);
        route.check().map_err(|cause| Error::bad_file(path.display(), cause))?;
        learn(catalog, read_export(path)?, |learned| failure = failure.take().or(learned.err()))?;
        failure.map_or(Ok(route), Err)
    }

    /// Each stop's landmark, or an error that names those which `catalog` lacks.
    pub(super) fn landmarks(&self, catalog: &Catalog) -> Result<Vec<Landmark>> {
        self.check()?;
        let mut names: Vec<_> = self.stops.iter().map(|stop| stop.landmark.as_str()).collect();
        names.sort_unstable();
        names.dedup();
        let mut known = catalog.landmarks_by_name(&names)?;
        known.sort_by(|a, b| a.name.cmp(&b.name));
        let find = |name: &str| known.binary_search_by(|it| it.name.as_str().cmp(name)).ok().map(|n| known[n].clone());
        let missing: Vec<_> =
            names.iter().filter(|name| find(name).is_none()).map(|name| format!("{name:?}")).collect();
        if !missing.is_empty() {
            return Err(Error::NotFound(format!(
                "the route names {}, which the catalog does not have",
                missing.join(", ")
            )));
        }
        Ok(self.stops.iter().filter_map(|stop| find(&stop.landmark)).collect())
    }

    fn check(&self) -> Result<()> {
        if self.stops.iter().any(|stop| stop.instruction.chars().count() > MAX_INSTRUCTION_CHARS) {
            return Err(Error::Invalid(format!("an instruction can have {MAX_INSTRUCTION_CHARS} characters at most")));
        }
        match self.stops.len() {
            0 => Err(Error::Invalid("the route has no stops".into())),
            1..=MAX_STOPS => Ok(()),
            _ => Err(Error::Invalid(format!("a route can have {MAX_STOPS} stops at most"))),
        }
    }
}

fn row_stop(row: Row) -> Result<RouteStop> {
    let instruction = row.text("instruction").unwrap_or_default().into();
    Ok(RouteStop { landmark: row.required("landmark")?.into(), instruction, position: row.position()? })
}

/// The named waypoints, or else the named points of the routes. Unnamed ones only shape the line.
///
/// GPX gives waypoints no order, and planners sort them by name. A route that goes through them has the true one.
fn gpx_stops(gpx: Gpx) -> Vec<RouteStop> {
    let stop = |point: GpxPoint| {
        let position = point.place();
        Some(RouteStop { landmark: point.name?, instruction: point.description.unwrap_or_default(), position })
    };
    let [waypoints, on_route] =
        [gpx.waypoints, gpx.route_points].map(|points| points.into_iter().filter_map(stop).collect::<Vec<_>>());
    if waypoints.is_empty() {
        return on_route;
    }
    let instructions: HashMap<_, _> = waypoints.iter().map(|it| (&it.landmark, &it.instruction)).collect();
    let visit = |stop: RouteStop| {
        let general = instructions.get(&stop.landmark)?;
        let instruction = if stop.instruction.is_empty() { general } else { &stop.instruction };
        Some(RouteStop { instruction: instruction.chars().take(MAX_INSTRUCTION_CHARS + 1).collect(), ..stop })
    };
    let visits: Vec<_> = on_route.into_iter().filter_map(visit).take(MAX_STOPS + 1).collect();
    let visited: HashSet<_> = visits.iter().map(|it| &it.landmark).collect();
    if visited.len() == instructions.len() { visits } else { waypoints }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn stops(gpx: &str) -> Vec<String> {
        let point = |(tag, name): (&str, &str)| {
            let description = if tag == "wpt" { "<desc>turn</desc>" } else { "" };
            format!("<{tag} lat='1' lon='2'><name>{name}</name>{description}</{tag}>")
        };
        let (waypoints, on_route) = gpx.split_once('|').unwrap();
        let points = |tag, names: &str| names.split(' ').map(|name| point((tag, name))).collect::<String>();
        let text = format!("<gpx>{}<rte>{}</rte></gpx>", points("wpt", waypoints), points("rtept", on_route));
        let (route, _) = Route::parse("route".as_ref(), text.as_bytes()).unwrap();
        route.stops.iter().map(|stop| format!("{} {}", stop.landmark, stop.instruction).trim().into()).collect()
    }

    #[test]
    fn a_gpx_route_orders_the_waypoints_that_it_goes_through() {
        assert_eq!(stops("a b|b via a b"), ["b turn", "a turn", "b turn"]);
        assert_eq!(stops("a b|b via"), ["a turn", "b turn"]);
        assert_eq!(stops("|b a"), ["b", "a"]);
    }

    #[test]
    fn a_route_is_refused_past_its_limit_or_in_another_encoding() {
        let parse = |bytes: &[u8]| Route::parse("route".as_ref(), bytes).map(drop).map_err(|error| error.to_string());
        let table = |stops| format!("landmark\n{}", "a\n".repeat(stops));
        assert_eq!(parse(table(MAX_STOPS).as_bytes()), Ok(()));
        assert!(parse(table(MAX_STOPS + 1).as_bytes()).unwrap_err().contains("10000 stops"));
        let latin = b"<gpx><wpt lat='1' lon='2'><name>a</name><desc>Stra\xdfe</desc></wpt></gpx>";
        assert!(parse(latin).unwrap_err().contains("not UTF-8"));
    }
}
