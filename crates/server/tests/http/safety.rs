use std::io::{Read, Write};
use std::net::TcpStream;
use std::time::Duration;

use daymark::Photo;
use daymark_server::{Options, Server, Tls};

use crate::client::*;

/// Sends the start of a request, for what an HTTP client will not do.
fn begin(server: &Running, headers: &str) -> TcpStream {
    let mut stream = TcpStream::connect(server.address()).unwrap();
    write!(stream, "POST /v1/identify HTTP/1.1\r\nHost: localhost\r\n{headers}\r\n\r\n").unwrap();
    stream
}

fn status_line(stream: &mut TcpStream) -> String {
    let mut line = [0; 12];
    stream.read_exact(&mut line).unwrap();
    String::from_utf8_lossy(&line).into_owned()
}

#[test]
fn every_operation_that_the_document_guards_needs_its_token() {
    let server = Running::new();
    server.create("row", 1);
    let (document, revision) = (server.get("/v1/openapi.json").expect(200), server.catalog.revision().unwrap());
    let mut guarded = 0;
    for (path, operations) in document["paths"].as_object().unwrap() {
        for (method, operation) in operations.as_object().unwrap().iter().filter(|(key, _)| *key != "parameters") {
            let line = format!("{} {}", method.to_uppercase(), path.replace("{name}", "row").replace("{number}", "1"));
            if operation["security"][0]["token"].is_null() {
                assert!(method == "get" || !path.contains("landmarks"), "{line} changes the catalog");
                assert!([200, 422].contains(&server.send(&line, &[], b"").status), "{line}");
                continue;
            }
            guarded += 1;
            server.send(&line, &[], b"").expect(401);
            server.send(&line, &[("authorization", "Bearer the-full-test-toke")], b"").expect(401);
            let adds =
                ["createLandmark", "addView", "checkToken"].contains(&operation["operationId"].as_str().unwrap());
            assert_eq!(server.send(&line, &[ADD], b"").status == 403, !adds, "{line}");
        }
    }
    assert_eq!((guarded, server.catalog.revision().unwrap()), (10, revision));
    server.get("/v1/landmarks?removed=true").expect(401);
    server.send("POST /v1/landmarks/row/views?title=Mine", &[ADD], &street(2)).expect(422);
    server.send("POST /v1/landmarks/row/views", &[ADD], &street(2)).expect(201);
}

#[test]
fn a_served_photo_has_none_of_the_files_metadata() {
    let (server, photo) = (Running::new(), street(1));
    let tagged = [&photo[..2], b"\xff\xe1\0\x0eExif\0\0secret", &photo[2..], b"secret"].concat();
    server.form("POST /v1/landmarks/row", &[("photo=/home/me/row.jpg", &tagged)]).expect(201);
    let served = server.send("GET /v1/landmarks/row/views/1/photo?size=120", &[FULL], b"");
    assert!(!served.text().contains("secret") && !served.text().contains("Exif"));
    assert_eq!(Photo::from_bytes("", served.bytes).unwrap().size(), (120, 90));
    assert_eq!(server.get("/v1/landmarks/row/views/1").expect(200)["source"], "row.jpg");
}

#[test]
fn what_is_past_a_limit_is_refused_and_the_server_goes_on() {
    let server = Running::with(|Options { limits, .. }| (limits.body_bytes, limits.pixels) = (200_000, 480 * 360));
    server.send("POST /v1/identify", &[], &street(1)).expect(200);
    server.send("POST /v1/identify", &[], &jpeg(&daymark::samples::street(1, 481, 360))).expect(413);
    server.send("POST /v1/identify", &[], &vec![0; 8 << 20]).expect(413);
    assert_eq!(status_line(&mut begin(&server, "Content-Length: 200001")), "HTTP/1.1 413");
    let mut endless = begin(&server, "Transfer-Encoding: chunked");
    (0..60).for_each(|_| write!(endless, "1000\r\n{}\r\n", "x".repeat(0x1000)).unwrap());
    assert_eq!(status_line(&mut endless), "HTTP/1.1 413");
}

#[test]
fn a_slow_body_is_given_up_and_a_full_budget_sheds() {
    let hasty = Running::with(|options| options.limits.timeout = Duration::from_millis(300));
    assert_eq!(status_line(&mut begin(&hasty, "Content-Length: 10")), "HTTP/1.1 408");

    let cramped = Running::with(|options| options.limits.bodies_bytes = 1000);
    let refused = cramped.send("POST /v1/identify", &[], &[0; 1001]);
    assert!(refused.expect(503).is_object() && refused.headers.contains_key("retry-after"));
    assert_eq!(refused.headers["connection"], "close");
    (0..3).for_each(|_| drop(cramped.send("POST /v1/identify", &[], &[0; 1000]).expect(422)));
}

#[test]
fn a_request_under_way_is_answered_at_shutdown() {
    let (mut server, photo) = (Running::new(), street(1));
    let mut stream = begin(&server, &format!("Content-Length: {}\r\nExpect: 100-continue", photo.len()));
    assert_eq!(status_line(&mut stream), "HTTP/1.1 100");
    server.stop = None;
    while TcpStream::connect(server.address()).is_ok() {
        std::thread::sleep(Duration::from_millis(5));
    }
    let mut reply = String::new();
    stream.write_all(&photo).and_then(|()| stream.read_to_string(&mut reply)).unwrap();
    assert!(reply.contains("HTTP/1.1 200"), "{reply}");
}

#[test]
fn loopback_answers_only_to_its_own_names() {
    let server = Running::with(|options| options.hosts = vec!["localhost".into(), "Guide.Example".into()]);
    let status = |host| server.send("GET /v1/landmarks", &[("host", host)], b"").status;
    assert_eq!(["localhost:1", "[::1]:1", "guide.example", "other.example"].map(status), [200, 200, 200, 421]);

    let exposed = Options { hosts: vec!["guide.example".into()], ..Options::new("short".into()) };
    assert!(Server::bind(server.catalog.clone(), exposed).err().unwrap().to_string().contains("16 or more"));
}

#[test]
fn https_is_served_with_a_made_or_a_given_certificate() {
    let (folder, made) =
        (tempfile::tempdir().unwrap(), rcgen::generate_simple_self_signed(["localhost".into()]).unwrap());
    let (certificate, key) = (folder.path().join("cert.pem"), folder.path().join("key.pem"));
    std::fs::write(&certificate, made.cert.pem()).and(std::fs::write(&key, made.signing_key.serialize_pem())).unwrap();
    for tls in [Tls::SelfSigned, Tls::Files { certificate, key }] {
        let server = Running::with(|options| options.tls = tls);
        assert!(server.url.starts_with("https://127.0.0.1:"));
        let page = server.get("/");
        assert!(page.text().contains("<title>Daymark") && page.headers.contains_key("content-security-policy"));
    }
}

#[test]
fn metrics_count_routes_and_never_what_was_asked() {
    let server = Running::new();
    server.get("/v1/landmarks/private-name").expect(404);
    server.get("/v1/nearby?lat=47.1234&lon=15").expect(200);
    server.get("/readyz").expect(200);
    let metrics = server.get("/metrics").text();
    assert!(metrics.contains(r#"daymark_requests_total{method="GET",route="/v1/landmarks/{name}",status="404"} 1"#));
    assert!(!metrics.contains("private-name") && !metrics.contains("47.1234"));
}
