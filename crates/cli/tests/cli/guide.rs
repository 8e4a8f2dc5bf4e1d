//! Routes, and the journeys along them.

use daymark::Video;
use serde_json::Value;

use crate::footage::ODD;
use crate::workspace::Workspace;

/// Each event as `ahead bakery left`.
fn told(lines: &[Value]) -> Vec<String> {
    let words = |line: &Value| ["event", "landmark", "side"].map(|field| line[field].as_str().unwrap_or("")).join(" ");
    lines.iter().map(|line| words(line).trim().into()).collect()
}

#[test]
#[ignore = "needs ffmpeg"]
fn a_packed_route_is_announced_in_order_and_survives_a_missed_stop() {
    let work = Workspace::with_signs();
    work.write("route.csv", format!("Landmark;Instruction\nbakery;turn left\n{ODD};go on\ngarage;stop here\n"));
    work.film("clip.mp4", 12, &[("bakery", 70.0, 1, 3), ("garage", 250.0, 6, 9), ("bakery", 70.0, 11, 12)]);
    let events = work.json("guide route.csv clip.mp4");
    let missed = format!("missed {ODD}");
    assert_eq!(
        told(&events),
        ["ahead bakery left", "passed bakery left", &missed, "ahead garage right", "passed garage right"]
    );
    assert_eq!(
        (&events[0]["frame"], &events[0]["time_s"], &events[0]["instruction"]),
        (&12.into(), &1.2.into(), &"turn left".into())
    );

    work.json("pack route.csv trip.daymark");
    assert_eq!(work.json("guide trip.daymark clip.mp4 --catalog none.db --draw guided.mp4"), events);
    assert_eq!(Video::open(work.path("guided.mp4")).unwrap().count(), 120);
    assert_eq!(work.json("import trip.daymark --catalog other.db").len(), 3);
    assert!(work.run("guide route.csv clip.mp4 --draw ./clip.mp4").errors[0].contains("would overwrite"));
}

#[test]
#[ignore = "needs ffmpeg"]
fn a_position_tells_branches_apart_and_gives_up_an_unseen_stop() {
    let work = Workspace::with_signs();
    let waypoint =
        |lat: f64, name: &str| format!("<wpt lat='{lat}' lon='15'><name>{name}</name><desc>turn</desc></wpt>");
    work.write("route.GPX", format!("<gpx>{}{}</gpx>", waypoint(47.007, "bakery"), waypoint(47.011, "garage")));
    work.trail("drive.gpx", (0..16).map(|second| 47.0 + f64::from(second) * 1e-3));
    work.film("clip.mp4", 14, &[("bakery", 70.0, 1, 3), ("bakery", 250.0, 6, 8)]);
    let events = work.json("guide route.GPX clip.mp4 --gpx drive.gpx --start 2026-05-01T12:00Z");
    assert_eq!(told(&events), ["ahead bakery right", "passed bakery right", "missed garage"]);
    assert_eq!(told(&work.json("guide route.GPX clip.mp4"))[0], "ahead bakery left");
}

#[test]
fn a_bad_route_is_refused_before_any_work() {
    let work = Workspace::with_signs();
    work.json("export all.daymark");
    for (name, text, message) in [
        ("route.csv", "landmark,instruction\nbakery,left\nmill,right\n", "the route names \"mill\", which the catalog"),
        ("route.csv", "landmark,instruction\n", "route.csv: the route has no stops"),
        ("route.gpx", "<gpx><wpt lat='1'", "route.gpx: not a GPX file"),
    ] {
        work.write(name, text);
        let ran = work.run(&format!("guide {name} no-such-video.mp4"));
        assert!(ran.code == Some(1) && ran.errors.len() == 1 && ran.errors[0].contains(message), "{:?}", ran.errors);
    }
    assert!(work.run("guide all.daymark clip.mp4").errors[0].contains("no route"));
}
