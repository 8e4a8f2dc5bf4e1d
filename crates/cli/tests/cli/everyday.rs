use daymark::samples::{self, Placement};
use daymark::{Photo, Rect, Video};
use serde_json::{Value, json};

use crate::workspace::{Workspace, each};

fn overlap(detection: &Value, truth: Rect) -> f32 {
    serde_json::from_value::<Rect>(detection["box"].clone()).unwrap().overlap(&truth)
}

#[test]
fn a_model_photo_needs_no_catalog() {
    let work = Workspace::new();
    let lines = work.json("find --model samples/sign.jpg samples/streets --draw out");
    assert_eq!(lines.len(), 4);
    assert!(overlap(&lines[0]["detections"][0], Rect::new(145.0, 244.0, 130.0, 52.0)) > 0.85);
    assert_eq!(Photo::open(work.path("out/street-1.found.jpg")).unwrap().size(), (640, 480));
    assert!(!work.path("daymark.db").exists());
}

#[test]
fn a_boxed_sign_is_found_the_same_on_any_number_of_threads() {
    let work = Workspace::new();
    let learned = work.json("learn shop samples/streets/street-1.jpg --box 145,244,130,52");
    assert_eq!((&learned[0]["view"], &learned[0]["rating"]["grade"]), (&json!(1), &json!("good")));
    let found = work.json("find samples/streets --threads 1");
    assert!(overlap(&found[2]["detections"][0], Rect::new(129.0, 131.0, 150.0, 130.0)) > 0.8);
    assert_eq!(found, work.json("find samples/streets --threads 5 --landmark shop"));
}

#[test]
fn a_table_and_options_annotate_alike() {
    let work = Workspace::new();
    work.save("trip/photos/a.jpg", &samples::sign(1));
    work.write(
        "trip/list.csv",
        "Landmark;Image;Lat;Lon;Title:DE;Notes\r\nfrom table;photos\\a.jpg;-47,5;15,25;Turm;x\r\n",
    );
    assert!(work.run("learn --from trip/list.csv").errors[0].ends_with("unknown columns: notes"));
    work.json("learn typed trip/photos/a.jpg --at -47.5,15.25");
    work.json("learn typed --title Turm --language DE");
    for landmark in work.json("list") {
        assert_eq!(landmark["position"], json!({"lat": -47.5, "lon": 15.25}));
        assert_eq!(landmark["annotation"], json!({"title": {"de": "Turm"}}));
    }
    assert!(work.run("show typed").out.contains("title:de  Turm"));
}

#[test]
fn a_folder_names_its_landmarks() {
    let work = Workspace::new();
    for (seed, name) in (1..).zip(["town/gate/1.jpg", "town/gate/night/2.jpg", "town/well.jpg"]) {
        work.save(name, &samples::sign(seed));
    }
    assert_eq!(each(&work.json("learn --from town"), "landmark"), ["gate", "gate", "well"]);
}

#[test]
fn part_of_a_catalog_can_be_sent_removed_and_restored() {
    let work = Workspace::new();
    work.json("learn --from samples/buildings.csv");
    work.json("export part.daymark --near 47.0712,15.4361 --within 200");
    work.json("learn mill-row --title Mine");
    work.json("import part.daymark");
    assert_eq!(work.json("show mill-row")[0]["annotation"]["title"]["default"], "Mine");
    work.json("import part.daymark --catalog other.db");
    assert_eq!(each(&work.json("list --catalog other.db"), "name"), ["harbour-terrace", "mill-row"]);

    work.json("remove mill-row old-market");
    work.json("remove old-market --purge");
    assert_eq!(each(&work.json("list --removed"), "name"), ["mill-row"]);
    work.json("restore mill-row");
    assert_eq!(each(&work.json("list"), "name"), ["harbour-terrace", "mill-row"]);
}

#[test]
#[ignore = "needs ffmpeg"]
fn a_video_gives_a_line_for_each_frame_and_a_drawing() {
    let (work, sign) = (Workspace::new(), samples::sign(1));
    work.save("sign.jpg", &sign);
    let film = |n: u8| {
        let mut frame = samples::street(2, 320, 240);
        let outline = samples::place(&mut frame, &sign, &Placement::at([100.0 + 5.0 * f32::from(n), 90.0], 100.0));
        work.save(&format!("{n}.jpg"), &frame);
        outline.bounds()
    };
    let truth: Vec<_> = (0..12).map(film).collect();
    assert!(work.program("ffmpeg").args(["-v", "error", "-i", "%d.jpg", "clip.mp4"]).status().unwrap().success());

    let lines = work.json("find --model sign.jpg clip.mp4 --draw out");
    assert!(lines.iter().map(|line| line["frame"].as_u64().unwrap()).eq(0..12));
    assert!(overlap(&lines[11]["detections"][0], truth[11]) > 0.8);
    assert_eq!(Video::open(work.path("out/clip.found.mp4")).unwrap().count(), 12);
}
