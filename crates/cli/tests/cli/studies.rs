//! `rank`, `dedup`, `explain`, `eval`, and the published methods of `find`.

use daymark::samples::{Placement, place, sign, street};
use serde_json::json;

use crate::workspace::{Workspace, each};

/// A name that would be a tag, if it were not kept as text. It is no file's name, which Windows would refuse.
const MARKUP: &str = "<b>&sign";

/// A sign, a street with it, a cropped copy of that, and a street without.
fn photos() -> Workspace {
    let (workspace, mut scene) = (Workspace::new(), street(2, 400, 300));
    workspace.save("sign.jpg", &sign(1));
    workspace.save("streets/empty.jpg", &street(3, 400, 300));
    place(&mut scene, &sign(1), &Placement::at([200.0, 140.0], 160.0));
    workspace.save("streets/shop.jpg", &scene);
    workspace.save("streets/crop.jpg", &scene.crop(30, 20, 340, 260));
    workspace
}

fn page(workspace: &Workspace, name: &str) -> String {
    let html = std::fs::read_to_string(workspace.path(name)).unwrap();
    assert!(!html.contains(MARKUP));
    html
}

#[test]
fn rank_goes_on_past_a_bad_file_and_folds_copies() {
    let workspace = photos();
    workspace.write("streets/bad.jpg", "no photo");
    let ran = workspace.run("rank sign.jpg streets --diverse --html sheet.html --json");
    assert!(ran.code == Some(1) && ran.errors.len() == 1 && ran.errors[0].contains("bad.jpg"), "{:?}", ran.errors);
    let lines = ran.lines();
    assert_eq!(each(&lines, "source"), ["streets/shop.jpg", "streets/empty.jpg"]);
    assert_eq!([&lines[0]["copies"], &lines[1]["shows"]], [&json!(["streets/crop.jpg"]), &json!(false)]);
    assert_eq!(page(&workspace, "sheet.html").matches("<image").count(), 3);
}

#[test]
fn dedup_names_the_best_copy_and_no_file_is_its_own_copy() {
    let workspace = photos();
    let groups = workspace.json("dedup streets ./streets/empty.jpg --html copies.html");
    assert_eq!(each(&groups, "best"), ["streets/shop.jpg"]);
    assert_eq!(each(groups[0]["copies"].as_array().unwrap(), "source"), ["streets/shop.jpg", "streets/crop.jpg"]);
    assert!(page(&workspace, "copies.html").contains("cropped to 7"));
    assert_eq!(workspace.run("dedup --html streets/shop.jpg streets/crop.jpg").code, Some(2));
}

#[test]
fn explain_shows_each_step_and_the_segmentation_can_be_overridden() {
    let workspace = photos();
    workspace.json(&format!("learn {MARKUP} sign.jpg"));
    workspace.json(&format!("explain streets/shop.jpg --segmentation {MARKUP}=17"));
    let html = page(&workspace, "explanation.html");
    let chosen = html.lines().find(|line| line.contains("class=\"chosen\"")).unwrap();
    assert!(chosen.contains("17. Felzenszwalb") && html.contains("28. Felzenszwalb"));
    assert!(html.contains("salient: ") && html.contains("accepted at level"));
    for wrong in ["--segmentation 29", "--segmentation other=3", "--mu 2"] {
        let ran = workspace.run(&format!("find streets --method fingerprints {wrong}"));
        assert_eq!((ran.code, ran.errors.len()), (Some(1), 1), "{wrong}");
    }
}

#[test]
fn eval_scores_find_and_pictures_its_errors() {
    let workspace = photos();
    workspace.write("models.csv", format!("landmark,image\n{MARKUP},sign.jpg\n"));
    let rows = format!(
        "streets/shop.jpg,{MARKUP},120,105,160,70\nstreets/empty.jpg,{MARKUP},0,0,90,40\nstreets/crop.jpg,,,,,"
    );
    workspace.write("truth.csv", format!("source,landmark,x,y,w,h\n{rows}\n"));
    let figures = &workspace.json("eval . --method fingerprints --min-score 0.85 --html report.html")[0];
    assert_eq!(["f1", "precision", "recall"].map(|name| figures[name].as_f64()), [Some(0.5); 3]);
    let html = page(&workspace, "report.html");
    assert!(html.contains("by cascade level") && html.contains("ROC") && html.matches("<image").count() == 2);

    workspace.write("truth.csv", "source,landmark,x,y,w,h\nstreets/shop.jpg,sign,1,2,,\n");
    assert!(workspace.run("eval .").errors[0].contains("truth.csv, line 2"));
}

#[test]
fn eval_scores_rank() {
    let workspace = photos();
    workspace.write("queries.csv", "search,model\nsigns,sign.jpg\n");
    workspace.write("results.csv", "search,image,relevant\nsigns,streets/empty.jpg,1\nsigns,streets/shop.jpg,0\n");
    assert_eq!(workspace.json("eval . --html report.html")[0]["mean_average_precision"], 0.5);
    assert_eq!(page(&workspace, "report.html").matches("<image").count(), 2);
}

#[test]
fn eval_scores_identify_and_explain_shows_its_attention() {
    let workspace = photos();
    workspace.write("catalog.csv", format!("landmark,image\n{MARKUP},streets/shop.jpg\nplain,streets/empty.jpg\n"));
    workspace.write("queries.csv", format!("image,accept\nstreets/crop.jpg,other;{MARKUP}\nstreets/empty.jpg,\n"));
    let figures = &workspace.json("eval . --html report.html")[0];
    assert_eq!(
        ["top1", "answered_right", "answered_wrong"].map(|name| figures[name].as_f64().unwrap()),
        [1.0, 1.0, 0.5]
    );
    assert!(page(&workspace, "report.html").contains("shows an unknown place"));

    workspace.json("learn --from catalog.csv");
    workspace.json("explain --identify streets/crop.jpg");
    assert!(page(&workspace, "explanation.html").contains("i-SIFT answers: identified, &lt;b&gt;"));
}
