//! Where the weights come from, and what is said when they are not there.

use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;

use crate::workspace::{Ran, Workspace, each};

/// Runs a command that has an empty cache, and `hub` in place of Hugging Face.
fn run_apart(workspace: &Workspace, arguments: &str, hub: &str) -> Ran {
    let mut command = workspace.command(arguments);
    command.env("HF_HUB_CACHE", workspace.path("hub")).env("HF_ENDPOINT", hub).env("NO_PROXY", "*");
    command.env_remove("DAYMARK_WEIGHTS").output().unwrap().into()
}

fn fails_with(ran: &Ran, words: &str) -> bool {
    ran.code == Some(1) && ran.errors.last().is_some_and(|error| error.contains(words))
}

#[test]
fn bad_weights_are_refused_and_leave_the_catalog_as_it_was() {
    let (workspace, hub) = (Workspace::new(), TcpListener::bind("127.0.0.1:0").unwrap());
    let address = format!("http://{}", hub.local_addr().unwrap());
    let run = |arguments| run_apart(&workspace, arguments, &address);
    let answering = std::thread::spawn(move || {
        let mut client = hub.accept().unwrap().0;
        let head: Vec<_> =
            BufReader::new(&client).lines().map(Result::unwrap).take_while(|it| !it.is_empty()).collect();
        client.write_all(b"HTTP/1.1 200 OK\r\nContent-Length: 5\r\n\r\nwrong").unwrap();
        head
    });
    workspace.json("learn --from samples/buildings.csv");
    workspace.write("damaged/model.safetensors", "wrong");

    assert!(fails_with(&run("learn --neural --weights nowhere"), "cannot be read"));
    assert!(fails_with(&run("learn --neural --weights damaged"), "are damaged"));
    assert!(fails_with(&run("rank --neural samples/sign.jpg samples/streets"), "daymark learn --neural"));
    assert!(!workspace.path("hub").exists());
    assert!(fails_with(&run("learn --neural"), "wrong checksum"));
    assert!(answering.join().unwrap()[0].starts_with("GET /facebook/dinov2-small/resolve/"));
    assert_eq!(run("identify samples/streets/street-1.jpg").code, Some(0));
}

#[test]
#[ignore = "downloads facebook/dinov2-small"]
fn without_its_weights_a_catalog_answers_by_sift_or_fails_until_it_is_told_to_do_without() {
    let workspace = Workspace::new();
    workspace.json("learn --neural --from samples/buildings.csv");
    assert_eq!(each(&workspace.json("identify samples/streets/street-1.jpg"), "status"), ["unknown"]);
    assert!(!workspace.run("learn --neural").errors.concat().contains("Downloading"));

    let run = |arguments| run_apart(&workspace, arguments, "no hub");
    assert!(run("identify samples/visitor.jpg").out.contains("harbour-terrace"));
    for needs_them in ["identify samples/streets/street-1.jpg", "serve --listen 127.0.0.1:0"] {
        let ran = run(needs_them);
        assert!(fails_with(&ran, "the weights of facebook/dinov2-small cannot be read"), "{:?}", ran.errors);
    }
    assert_eq!(run("learn --no-neural").code, Some(0));
    assert!(run("identify samples/streets/street-1.jpg").out.contains("unknown"));
}
