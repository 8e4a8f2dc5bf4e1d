use std::process::Stdio;

use daymark::{Image, samples};

use crate::workspace::{Ran, Workspace, each};

#[track_caller]
fn assert_one_line(ran: Ran, expected: &str) {
    assert_eq!(ran.code, Some(1), "{:?}", ran.errors);
    assert!(matches!(&ran.errors[..], [line] if line.contains(expected)), "{:?} lacks {expected:?}", ran.errors);
}

fn with_bad_files() -> Workspace {
    let work = Workspace::new();
    work.save("good.jpg", &samples::sign(1));
    work.save("clear.png", &Image::new(40, 40));
    work.write("cut.jpg", &std::fs::read(work.path("good.jpg")).unwrap()[..4000]);
    work.write("empty.jpg", "");
    work.write("text.jpg", "not a picture");
    work
}

#[test]
fn each_fault_gets_one_line_that_names_it() {
    let work = with_bad_files();
    work.write("far.csv", "landmark,image,lat,lon\n\na,good.jpg,91,0\n");
    work.write("words.csv", "landmark,image,lat,lon\na,good.jpg,north,0\n");
    for (arguments, expected) in [
        ("find good.jpg", "daymark.db: there is no such catalog"),
        ("learn a cut.jpg", "cut.jpg: this JPEG is damaged, cut short"),
        ("learn a empty.jpg", "empty.jpg: the file is empty"),
        ("learn a text.jpg", "text.jpg: not a JPEG"),
        ("learn a absent.jpg", "absent.jpg: "),
        ("learn a clear.png", "clear.png: the whole photo is transparent"),
        (
            "learn a good.jpg --box 200,0,200,50",
            "good.jpg: the box 200,0,200,50 is not inside the photo, which is 300×120",
        ),
        ("learn a good.jpg good.jpg --box 0,0,9,9", "only be for one photo"),
        ("learn a good.jpg --link javascript:x", "not an http"),
        ("learn a", "give a photo"),
        ("learn --from far.csv", "far.csv, line 3: the latitude 91"),
        ("learn --from words.csv", "words.csv, line 2: lat is \"north\""),
        ("find good.jpg", "has no landmarks"),
        ("find good.jpg --box 0,0,9,9", "needs a --model"),
        ("show a", "no landmark named \"a\""),
        ("remove a", "no landmark named \"a\""),
        ("list --catalog good.jpg", "good.jpg: not a Daymark catalog"),
        ("import good.jpg", "good.jpg: not a file that `daymark export` wrote"),
        ("export daymark.db --overwrite", "the catalog itself"),
        ("export good.jpg", "the file exists"),
    ] {
        assert_one_line(work.run(arguments), expected);
    }
    assert_eq!(work.run("learn a good.jpg --at 15,181").code, Some(2));
}

#[test]
fn the_rest_of_a_batch_still_runs() {
    let ran = with_bad_files().run("find --json --model good.jpg cut.jpg good.jpg empty.jpg clear.png");
    assert_eq!((ran.code, ran.errors.len()), (Some(1), 2));
    assert_eq!(each(&ran.lines(), "source"), ["good.jpg", "clear.png"]);
}

#[test]
fn a_damaged_catalog_says_so() {
    let work = with_bad_files();
    work.json("learn a good.jpg");
    let whole = std::fs::read(work.path("daymark.db")).unwrap();
    for damaged in [whole[..whole.len() / 2].to_vec(), [&whole[..16384], &vec![0x55; whole.len() - 16384]].concat()] {
        work.write("daymark.db", damaged);
        assert_one_line(work.run("find good.jpg"), "daymark.db: the catalog is damaged");
    }
}

#[test]
fn without_ffmpeg_photos_work_and_video_says_how_to_install_it() {
    let work = with_bad_files();
    work.write("clip.mp4", b"\0\0\0\x18ftypisom");
    let ran =
        Ran::from(work.command("find --json --model good.jpg clip.mp4 good.jpg").env("PATH", "").output().unwrap());
    assert_eq!(each(&ran.lines(), "source"), ["good.jpg"]);
    assert_one_line(ran, "apt install ffmpeg");
}

#[test]
fn a_closed_pipe_ends_quietly_and_stops_no_learning() {
    let work = Workspace::new();
    for arguments in
        ["learn --json --from samples/buildings.csv", "list", "find --json --model samples/sign.jpg samples/streets"]
    {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let ran = Ran::from(work.command(arguments).stdout(writer).stderr(Stdio::piped()).output().unwrap());
        assert_eq!((ran.code, ran.errors), (Some(0), vec![]), "{arguments}");
    }
    assert_eq!(work.json("list").len(), 3);
}
