use serde_json::json;

use crate::client::*;

#[test]
fn the_second_of_two_edits_is_refused() {
    let server = Running::new();
    server.create("caf%C3%A9%2Fbar", 1);
    server.send("POST /v1/landmarks/caf%C3%A9%2Fbar", &[FULL], &street(2)).expect(409);
    let read = server.get("/v1/landmarks/caf%C3%A9%2Fbar");
    let (mut landmark, unchanged) = (read.expect(200), ("if-match", read.headers["etag"].to_str().unwrap()));
    let put = |headers: &[_], body: &serde_json::Value| {
        server.send("PUT /v1/landmarks/caf%C3%A9%2Fbar", headers, body.to_string().as_bytes())
    };

    put(&[FULL], &json!({"radius_m": 5})).expect(428);
    assert_eq!(put(&[FULL, unchanged], &json!({"radius_m": 5})).expect(200)["name"], "café/bar");
    put(&[FULL, unchanged], &json!({"radius_m": 6})).expect(412);
    put(&[FULL], &landmark).expect(412);
    server.send("DELETE /v1/landmarks/caf%C3%A9%2Fbar", &[FULL, unchanged], b"").expect(412);
    put(&[FULL, ("if-match", "*")], &json!({"radius": 6})).expect(422);

    landmark = server.get("/v1/landmarks/caf%C3%A9%2Fbar").expect(200);
    landmark["name"] = "renamed".into();
    assert_eq!(put(&[FULL], &landmark).expect(200)["radius_m"], 5.0);
    server.get("/v1/landmarks/renamed").expect(200);
}

#[test]
fn views_are_added_changed_and_erased() {
    let server = Running::new();
    server.send("POST /v1/landmarks/row/views", &[FULL], &street(2)).expect(404);
    server.create("row", 1);
    assert_eq!(server.send("POST /v1/landmarks/row/views", &[FULL], &street(2)).expect(201)["view"], 2);
    assert_eq!(server.send("POST /v1/landmarks/row/views", &[FULL], &street(2)).expect(200)["new"], false);

    let edit = json!({"region": {"box": [100, 50, 200, 200]}}).to_string();
    server.send("PUT /v1/landmarks/row/views/2", &[FULL, ("if-match", "*")], edit.as_bytes()).expect(200);
    assert_eq!(
        server.get("/v1/landmarks/row/views/2").expect(200)["region"],
        json!({"box": [100.0, 50.0, 200.0, 200.0]})
    );
    let learned = server.send("GET /v1/landmarks/row/views/2/learned", &[FULL], b"").expect(200);
    let features: Vec<[f32; 3]> = serde_json::from_value(learned["features"].clone()).unwrap();
    assert!(
        features.len() > 50 && features.iter().all(|[x, y, _]| (99.0..301.0).contains(x) && (49.0..251.0).contains(y))
    );

    let identify = || server.send("POST /v1/identify", &[], &street(2)).expect(200)["candidates"][0]["view"].clone();
    assert_eq!(identify(), 2);
    server.send("DELETE /v1/landmarks/row/views/2", &[FULL], b"").expect(200);
    server.send("DELETE /v1/landmarks/row/views/1", &[FULL], b"").expect(422);
    assert_ne!(identify(), 2);
}

#[test]
fn pages_follow_on_and_only_the_removed_can_be_purged() {
    let server = Running::new();
    for name in ["c", "a", "b"] {
        server.create(name, 1);
    }
    let page = |query: &str| {
        let page = server.send(&format!("GET /v1/landmarks?{query}"), &[FULL], b"").expect(200);
        (each(&page["landmarks"], "name").concat(), page["next"].clone())
    };
    assert_eq!([page("limit=2"), page("limit=2&after=b")], [("ab".into(), json!("b")), ("c".into(), json!(null))]);

    server.send("DELETE /v1/landmarks/a?purge=true", &[FULL], b"").expect(404);
    server.send("DELETE /v1/landmarks/a", &[FULL], b"").expect(204);
    assert_eq!((page("").0, page("removed=true").0), ("bc".into(), "a".into()));
    server.send("DELETE /v1/landmarks/a?purge=true", &[FULL], b"").expect(204);
    server.send("POST /v1/landmarks/a/restore", &[FULL], b"").expect(404);
}
