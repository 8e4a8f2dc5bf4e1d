use daymark::samples::{self, Placement};
use serde_json::json;

use crate::client::*;

#[test]
fn a_landmark_is_recognised_from_its_creation_to_its_removal() {
    let (server, photo) = (Running::new(), street_again(1));
    let curl = [("content-type", "application/x-www-form-urlencoded")];
    let identify = || server.send("POST /v1/identify", &curl, &photo).expect(200);
    assert_eq!(identify()["status"], "unknown");
    server.create("row?title:de=Zeile", 1);
    let answer = identify();
    assert_eq!((&answer["landmark"], &answer["annotation"]), (&json!("row"), &json!({"title": {"de": "Zeile"}})));
    server.send("DELETE /v1/landmarks/row", &[FULL], b"").expect(204);
    assert_eq!(identify()["candidates"], json!([]));
    server.send("POST /v1/landmarks/row/restore", &[FULL], b"").expect(200);
    assert_eq!(identify()["landmark"], "row");
    server.catalog.remove("row", None).unwrap();
    assert_eq!(identify()["candidates"], json!([]), "another writer's change counts at once too");
}

#[test]
fn a_position_in_the_query_or_the_form_picks_between_twins() {
    let (server, photo) = (Running::new(), street_again(1));
    server.create("north?lat=50&lon=8", 1);
    server.create("south?lat=-50&lon=8", 1);
    assert_eq!(
        server.send("POST /v1/identify?lat=50&lon=8&accuracy_m=20", &[], &photo).expect(200)["landmark"],
        "north"
    );
    let answer =
        server.form("POST /v1/identify", &[("lat", b"-50"), ("photo=here.jpg", &photo), ("lon", b"8")]).expect(200);
    assert_eq!([&answer["landmark"], &answer["search"], &answer["source"]], ["south", "nearby", "here.jpg"]);
    assert_eq!(each(&server.get("/v1/nearby?lat=50.001&lon=8").expect(200)["landmarks"], "name"), ["north"]);
    assert_eq!(server.create("copy?lat=50&lon=8", 1)["resembles"], "north");
}

#[test]
fn find_and_rank_take_a_model_or_the_catalog() {
    let (server, sign) = (Running::new(), samples::sign(1));
    let mut scene = samples::street(2, 480, 360);
    samples::place(&mut scene, &sign, &Placement::at([200.0, 150.0], 160.0));
    let (sign, scene) = (jpeg(&sign), jpeg(&scene));
    let found = server.form("POST /v1/find", &[("model=shop.jpg", &sign), ("photo", &scene)]).expect(200);
    assert_eq!(each(&found["detections"], "landmark"), ["shop"]);

    for name in ["first", "second"] {
        server.send(&format!("POST /v1/landmarks/{name}?box=0,0,300,120"), &[FULL], &sign).expect(201);
        assert_eq!(each(&server.send("POST /v1/find", &[], &scene).expect(200)["detections"], "landmark"), [name]);
        server.catalog.remove(name, None).unwrap();
    }
    let ranked = server.form("POST /v1/rank", &[("model", &sign), ("photo=no", &street(3)), ("photo=yes", &scene)]);
    assert_eq!(each(&ranked.expect(200)["results"], "source"), ["yes", "no"]);
}

#[test]
fn a_journey_can_change_servers_at_every_frame() {
    let servers = [Running::new(), Running::new()];
    servers.iter().for_each(|server| drop(server.create("row", 1)));
    let gpx = br#"<gpx><wpt lat="0" lon="0"><name>row</name><desc>Turn left.</desc></wpt></gpx>"#;
    let route = servers[0].send("POST /v1/route", &[], gpx).expect(200);
    assert_eq!(route, servers[1].send("POST /v1/route", &[], b"name;instruction\nrow;Turn left.").expect(200));
    servers[0].send("POST /v1/route", &[], b"landmark\nabsent").expect(404);

    let (photos, mut state, mut events) = ([street(1), jpeg(&daymark::Image::new(64, 48))], json!({}), Vec::new());
    for second in 0..6 {
        let [route, carried, time_s] = [&route, &state, &json!(second)].map(|it| it.to_string().into_bytes());
        let parts = [
            ("photo", &photos[usize::from(second > 1)][..]),
            ("route", &route),
            ("state", &carried),
            ("time_s", &time_s),
        ];
        let reply = servers[second % 2].form("POST /v1/guide", &parts).expect(200);
        events.extend(each(&reply["events"], "event"));
        state = reply["state"].clone();
    }
    assert_eq!(events, ["ahead", "passed"]);
}

#[test]
fn a_bad_request_is_told_why() {
    let (server, photo) = (Running::new(), street(1));
    for (line, body, status, reason) in [
        ("POST /v1/identify", &b""[..], 422, "send a photo"),
        ("POST /v1/identify", b"/etc/hostname", 422, "not a JPEG"),
        ("POST /v1/identify", &photo[..photo.len() / 2], 422, "cut short"),
        ("POST /v1/identify?lat=91&lon=0", &photo, 422, "latitude 91"),
        ("POST /v1/identify?lat=NaN&lon=0", &photo, 422, "lat must be a number"),
        ("POST /v1/identify?lat=1", &photo, 422, "both lat and lon"),
        ("POST /v1/identify?latitude=1", &photo, 422, "\"latitude\" is not a field"),
        ("POST /v1/guide?route=%7B%22stops%22:[]%7D&time_s=0&frame=9223372036854775808", &photo, 422, "frame must"),
        ("POST /v1/find?landmark=absent", &photo, 404, "no landmark named"),
        ("POST /v1/rank", &photo, 422, "one model"),
        ("POST /v1/landmarks/a?box=400,0,99,9", &photo, 422, "not inside the photo"),
        ("POST /v1/landmarks/a?link=javascript:1", &photo, 422, "not an http"),
        ("POST /v1/landmarks/a%0Ab", &photo, 422, "control character"),
        ("GET /v1/landmarks?limit=0", b"", 422, "from 1 to 200"),
        ("GET /v1/landmarks/%FF", b"", 400, "openapi.json"),
        ("GET /v1/identify", b"", 405, "openapi.json"),
        ("GET /Cargo.toml", b"", 404, "openapi.json"),
    ] {
        let problem = server.send(line, &[FULL], body).expect(status);
        assert!(problem["detail"].as_str().unwrap().contains(reason), "{line}: {problem}");
    }
}
