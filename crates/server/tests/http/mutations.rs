//! However a request is mangled, it is answered or told what is wrong with it.

use daymark::samples::{mangled, street};

use crate::client::*;

const FORM: &str = "multipart/form-data; boundary=B";

#[track_caller]
fn assert_no_fault(reply: Reply, line: &str, seed: u64) {
    assert!(reply.status < 500, "{line}, seed {seed}: {}", reply.text());
    reply.expect(reply.status);
}

#[test]
fn queries() {
    let (server, photo) = (Running::new(), jpeg(&street(1, 48, 32)));
    server.send("POST /v1/landmarks/a?lat=1&lon=2", &[FULL], &photo).expect(201);
    for (start, query) in [
        ("POST /v1/identify", "lat=1.5&lon=-2&accuracy_m=20&min_score=0.5&candidates=3"),
        ("POST /v1/find", "landmark=a&min_score=0.5"),
        ("POST /v1/guide", r#"route={"stops":[{"landmark":"a"}]}&state={"next":0}&time_s=1.5&frame=3&lat=1&lon=2"#),
        ("POST /v1/landmarks/b", r#"lat=1&lon=2&radius_m=50&title:de=b&link=http://a.b/&data={"c":[1]}"#),
        ("GET /v1/nearby", "lat=1&lon=2&radius_m=500&limit=5"),
        ("GET /v1/landmarks", "search=a&after=0&limit=5&removed=false"),
        ("GET /v1/landmarks/a/views/1/photo", "size=20"),
    ] {
        let body = if start.starts_with("POST") { &photo[..] } else { &[] };
        let send = |query: &[u8]| {
            let escape =
                |&byte: &u8| if b"&=".contains(&byte) { char::from(byte).into() } else { format!("%{byte:02X}") };
            server.send(&format!("{start}?{}", query.iter().map(escape).collect::<String>()), &[FULL], body)
        };
        assert!(send(query.as_bytes()).status < 300, "{start}");
        mangled(query.as_bytes(), 20).for_each(|(seed, query)| assert_no_fault(send(&query), start, seed));
    }
}

#[test]
fn bodies() {
    let server = Running::new();
    server.send("POST /v1/landmarks/a", &[FULL], &jpeg(&street(1, 48, 32))).expect(201);
    let part =
        |name: &str| format!("--B\r\nContent-Disposition: form-data; name=\"{name}\"; filename=\"a\"\r\n\r\n1\r\n");
    for (line, body) in [
        ("POST /v1/identify", format!("{}{}--B--\r\n", part("lat"), part("photo"))),
        ("POST /v1/route", "landmark;instruction\na;Turn left.".into()),
        ("PUT /v1/landmarks/a", r#"{"position":{"lat":1,"lon":2},"annotation":{"title":{"de":"\u0000"}}}"#.into()),
        ("PUT /v1/landmarks/a/views/1", r#"{"region":{"box":[1,2,30.5,20]},"position":{"lat":1,"lon":2}}"#.into()),
    ] {
        let send = |body: &[u8]| server.send(line, &[FULL, ("if-match", "*"), ("content-type", FORM)], body);
        assert_eq!(send(body.as_bytes()).status, if line.ends_with("identify") { 422 } else { 200 }, "{line}");
        mangled(body.as_bytes(), 20).for_each(|(seed, body)| assert_no_fault(send(&body), line, seed));
    }
}

#[test]
fn what_a_database_could_not_read_back_or_search_is_refused() {
    let (server, photo) = (Running::new(), jpeg(&street(1, 48, 32)));
    let nested = |depth: usize| format!("POST /v1/landmarks/a?data={}{}", "%5B".repeat(depth), "%5D".repeat(depth));
    server.send(&nested(127), &[ADD], &photo).expect(422);
    server.send(&nested(64), &[ADD], &photo).expect(201);
    server.get(&format!("/v1/landmarks?search={}", "_".repeat(1000))).expect(200);
    server.get(&format!("/v1/landmarks?search={}", "_".repeat(30_000))).expect(422);
}

#[test]
fn a_name_is_the_same_however_its_accents_are_encoded() {
    let server = Running::new();
    assert_eq!(server.create("Cafe%CC%81", 1)["landmark"], "Caf\u{e9}");
    for name in ["Cafe%CC%81", "Caf%C3%A9"] {
        server.get(&format!("/v1/landmarks/{name}")).expect(200);
        assert_eq!(
            each(&server.get(&format!("/v1/landmarks?search={name}")).expect(200)["landmarks"], "name").len(),
            1
        );
    }
}
