//! Sightings, their files, resuming, and sources that are not files.

use std::fs::File;
use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;
use std::process::{Child, Stdio};

use serde_json::Value;

use crate::footage::ODD;
use crate::workspace::{Ran, Workspace};

fn numbers(lines: &[Value], field: &str) -> Vec<f64> {
    lines.iter().map(|line| line[field].as_f64().unwrap()).collect()
}

/// Starts a command, and signals it once it has printed this many lines.
fn interrupted(work: &Workspace, arguments: &str, lines: usize, signal: &str) -> Option<i32> {
    let mut child: Child = work.command(arguments).stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
    let mut printed = BufReader::new(child.stdout.take().unwrap()).lines();
    printed.nth(lines).unwrap().unwrap();
    assert!(work.program("sh").args(["-c", &format!("kill -{signal} {}", child.id())]).status().unwrap().success());
    printed.count();
    child.wait().unwrap().code()
}

/// Serves one client a clip as a transport stream on loopback. The connection stays open while the handle is kept.
fn serve(
    work: &Workspace,
    clip: &str,
    stays_open: bool,
) -> (String, std::thread::JoinHandle<Option<std::net::TcpStream>>) {
    let stream = work.program("ffmpeg").args(["-i", clip, "-c", "copy", "-f", "mpegts", "-"]).output().unwrap().stdout;
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("tcp://{}", listener.local_addr().unwrap());
    let send = move || {
        let mut client = listener.accept().unwrap().0;
        client.write_all(&stream).ok();
        stays_open.then_some(client)
    };
    (url, std::thread::spawn(send))
}

#[test]
#[ignore = "needs ffmpeg"]
fn sightings_go_to_a_table_and_to_every_kind_of_file() {
    let work = Workspace::with_signs();
    work.film(
        "clip.mp4",
        12,
        &[("bakery", 70.0, 1, 4), ("bakery", 250.0, 2, 5), (ODD, 160.0, 7, 9), ("garage", 160.0, 10, 12)],
    );
    work.trail("drive.gpx", (0..10).map(|second| 47.0 + f64::from(second) * 1e-4));
    let files = "--sightings s.csv --sightings s.vtt --sightings s.geojson --crops crops";
    let ran =
        work.run(&format!("find clip.mp4 {files} --gpx drive.gpx --start 2026-05-01T14:00:00Z --clock-offset -2h"));
    let rows: Vec<Vec<_>> = ran.out.lines().map(|line| line.split_whitespace().collect()).collect();
    assert_eq!(
        [&rows[1][..4], &rows[2][..4]],
        [["clip.mp4", "bakery", "0:01.0", "0:04.0"], ["clip.mp4", "bakery", "0:02.0", "0:05.0"]]
    );
    assert!(rows.contains(&vec!["bakery", "2", "0:04.0"]), "overlaps count once: {}", ran.out);
    assert!(
        ran.errors[0].contains("garage at 11.") && ran.errors[0].contains("outside the GPX tracks"),
        "{:?}",
        ran.errors
    );

    assert!(work.read("s.csv").lines().nth(3).unwrap().starts_with("clip.mp4,'=1+1<b>/../x,3,7.000,9.000,70,89,"));
    assert!(work.read("s.vtt").contains("\n00:00:07.000 --> 00:00:09.000\n=1+1&lt;b&gt;/../x\n"));
    let map: Value = serde_json::from_str(&work.read("s.geojson")).unwrap();
    let [_, bakery] = &map["features"].as_array().unwrap()[..] else { panic!("{map}") };
    assert_eq!(bakery["properties"]["sightings"], 2);
    assert!((bakery["geometry"]["coordinates"][1].as_f64().unwrap() - 47.00044).abs() < 5e-5, "{bakery}");
    assert_eq!(std::fs::read_dir(work.path("crops")).unwrap().count(), 4);
}

#[test]
#[ignore = "needs ffmpeg"]
fn sampling_keeps_true_frame_numbers_and_threads_change_nothing() {
    let work = Workspace::with_signs();
    work.film("-i concat:a.mp4", 3, &[("garage", 160.0, 1, 3)]);
    std::fs::copy(work.path("-i concat:a.mp4"), work.path("concat:clip.mp4")).unwrap();
    let sampled = work.json("find concat:clip.mp4 --fps 2");
    assert_eq!(numbers(&sampled, "frame"), [0.0, 5.0, 10.0, 15.0, 20.0, 25.0]);
    assert_eq!(numbers(&sampled, "time_s"), [0.0, 0.5, 1.0, 1.5, 2.0, 2.5]);
    assert!(sampled[2..].iter().all(|line| line["detections"][0]["track"] == 1));
    assert_eq!(work.json("find concat:clip.mp4 --threads 1"), work.json("find concat:clip.mp4 --threads 3"));
    assert_eq!(work.json("find concat:clip.mp4 --no-track")[10]["detections"][0]["track"], Value::Null);
}

#[test]
#[ignore = "needs ffmpeg"]
#[cfg(unix)]
fn an_interrupted_survey_resumes_to_the_same_sightings() {
    let work = Workspace::with_signs();
    work.film("a.mp4", 2, &[("garage", 160.0, 0, 2)]);
    work.film("b.mp4", 60, &[("bakery", 70.0, 1, 4), ("garage", 200.0, 3, 55), (ODD, 70.0, 50, 58)]);
    work.json("find a.mp4 b.mp4 --sightings whole.csv");
    let survey = "find a.mp4 b.mp4 --json --sightings s.csv --sightings s.geojson --resume journal";
    assert_eq!(interrupted(&work, survey, 100, "INT"), Some(130));
    assert_eq!(work.read("s.csv").lines().count(), 4, "the open sighting is written too");
    assert!(serde_json::from_str::<Value>(&work.read("s.geojson")).is_ok());
    assert_eq!(interrupted(&work, survey, 10, "KILL"), None);

    let rest = work.run(survey).lines();
    assert!(rest[0]["frame"].as_u64() > Some(80) && rest.iter().all(|line| line["source"] == "b.mp4"));
    assert_eq!(work.read("s.csv"), work.read("whole.csv"));
    assert_eq!((work.run(survey).out, work.read("s.csv")), (String::new(), work.read("whole.csv")));

    assert!(work.run(&format!("{survey} --fps 1")).errors[0].contains("other landmarks or options"));
    assert!(work.run("find a.mp4 --resume whole.csv").errors[0].contains("not a survey's journal"));
    assert_eq!(work.read("whole.csv").lines().count(), 5);
}

#[test]
#[ignore = "needs ffmpeg"]
fn a_piped_recording_loses_no_frame() {
    let work = Workspace::with_signs();
    work.film("clip.mkv", 4, &[("garage", 160.0, 1, 3)]);
    let piped: Ran =
        work.command("find - --json").stdin(File::open(work.path("clip.mkv")).unwrap()).output().unwrap().into();
    let detections = |lines: Vec<Value>| lines.iter().map(|line| line["detections"].clone()).collect::<Vec<_>>();
    assert_eq!(detections(piped.lines()), detections(work.json("find clip.mkv")));
}

#[test]
#[ignore = "needs ffmpeg"]
fn a_stream_that_ends_or_stalls_is_reported() {
    let work = Workspace::with_signs();
    work.film("clip.mp4", 8, &[("garage", 160.0, 0, 8)]);
    for (stays_open, code, message) in [(false, 0, "the stream has ended"), (true, 1, "the stream has stalled")] {
        let (url, _server) = serve(&work, "clip.mp4", stays_open);
        let ran = work.run(&format!("find {url} --sightings s.csv"));
        assert!(ran.code == Some(code) && ran.errors.iter().any(|line| line.contains(message)), "{:?}", ran.errors);
        assert!(work.read("s.csv").contains(&format!("{url},garage,1,")));
    }
}

#[test]
#[ignore = "needs ffmpeg"]
#[cfg(unix)]
fn ctrl_c_during_a_stream_leaves_a_playable_drawing() {
    let work = Workspace::with_signs();
    work.film("clip.mp4", 8, &[("garage", 160.0, 0, 8)]);
    let (url, _server) = serve(&work, "clip.mp4", true);
    assert_eq!(interrupted(&work, &format!("find {url} --json --draw out --sightings s.vtt"), 5, "INT"), Some(130));
    assert!(daymark::Video::open(work.path("out/stream.found.mp4")).unwrap().map(Result::unwrap).count() > 5);
    assert!(work.read("s.vtt").ends_with("\ngarage\n"));
}

#[test]
#[ignore = "needs ffmpeg"]
fn a_live_source_drops_frames_for_a_slow_reader_and_a_recording_does_not() {
    let work = Workspace::with_signs();
    work.film("clip.mp4", 3, &[]);
    let frames_read = |live: bool| {
        let (url, _server) = serve(&work, "clip.mp4", false);
        let input = match live {
            true => daymark::Input::Feed(daymark::Feed::named(url.as_ref()).unwrap()),
            false => daymark::Input::File(work.path("clip.mp4")),
        };
        let video = daymark::Video::read(&input, &daymark::VideoOptions::default()).unwrap();
        video.inspect(|_| std::thread::sleep(std::time::Duration::from_millis(200))).count()
    };
    assert!(frames_read(true) < 25 && frames_read(false) == 30);
}
