//! Whatever `learn` has printed is in the catalog, and nothing is ever there by halves.

use std::collections::BTreeSet;
use std::process::Stdio;
use std::time::{Duration, Instant};

use daymark::{Catalog, Listing, Photo, samples};

use crate::workspace::{Ran, Workspace, each};

/// Photos are padded to this, so that a run spends its time in the catalog, over several commits.
const PHOTO_BYTES: usize = 1 << 20;
const PHOTOS: usize = 40;

fn with_photos(folders: &[&str]) -> Workspace {
    let work = Workspace::new();
    for (folder, n) in folders.iter().flat_map(|folder| (0..PHOTOS).map(move |n| (folder, n))) {
        let mut bytes = Photo::encode("", &samples::street(n as u64, 64, 48)).unwrap().bytes().to_vec();
        bytes.extend(folder.bytes().cycle().take(PHOTO_BYTES));
        work.write(&format!("{folder}/{folder}-{n}.jpg"), bytes);
    }
    work
}

/// Checks that every landmark has its one photo, whole, and that those which `ran` printed are there.
#[track_caller]
fn check(work: &Workspace, ran: &Ran) -> usize {
    let catalog = Catalog::open_or_create(work.path("daymark.db")).unwrap();
    let mut stored = BTreeSet::new();
    for landmark in catalog.landmarks(Listing::default()).map(Result::unwrap) {
        assert_eq!(landmark.views.len(), 1);
        catalog.photo(landmark.views[0].id).unwrap();
        stored.insert(landmark.name);
    }
    assert_eq!(catalog.count().unwrap(), stored.len(), "a landmark has no view");
    assert!(each(&ran.lines(), "landmark").iter().all(|&name| stored.contains(name)));
    stored.len()
}

#[test]
fn a_kill_at_any_moment_loses_nothing() {
    const KILLS: u32 = 12;
    let (work, started) = (with_photos(&["a"]), Instant::now());
    work.json("learn --from a");
    let whole_run = started.elapsed();
    for kill in 0..KILLS {
        std::fs::remove_file(work.path("daymark.db")).unwrap();
        let mut child =
            work.command("learn --json --from a").stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
        std::thread::sleep(Duration::from_millis(2) + whole_run * kill / KILLS);
        child.kill().unwrap();
        check(&work, &child.wait_with_output().unwrap().into());
    }
    assert_eq!(check(&work, &work.run("learn --json --from a")), PHOTOS);
}

#[test]
#[cfg(unix)]
fn a_full_disk_loses_nothing() {
    let work = with_photos(&["a"]);
    // Writes fail past 25 MB, as on a disk of that size. The limit is in blocks of 512 bytes.
    let cramped = ["-c", "trap '' XFSZ; ulimit -f 50000; exec \"$0\" learn --json --from a", crate::workspace::DAYMARK];
    let ran = Ran::from(work.program("sh").args(cramped).output().unwrap());
    assert!(ran.code == Some(1) && ran.errors.last().unwrap().contains("full"), "{:?}", ran.errors);
    assert!((1..PHOTOS).contains(&ran.lines().len()));
    assert_eq!(check(&work, &ran), ran.lines().len());
    assert_eq!(check(&work, &work.run("learn --json --from a")), PHOTOS);
}

#[test]
fn writers_at_once_lose_nothing_and_double_nothing() {
    let work = &with_photos(&["a", "b"]);
    let runs = std::thread::scope(|scope| {
        let writers =
            ["a", "b", "a"].map(|folder| scope.spawn(move || work.run(&format!("learn --json --from {folder}"))));
        writers.map(|writer| writer.join().unwrap())
    });
    for ran in runs {
        assert_eq!((ran.code, ran.lines().len(), check(work, &ran)), (Some(0), PHOTOS, 2 * PHOTOS), "{:?}", ran.errors);
    }
}
