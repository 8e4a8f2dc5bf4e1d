use daymark_vision::{Image, Pyramid};

use super::*;
use crate::Photo;
use crate::samples::{photograph_again, street};

fn groups(images: &[(&str, Image)]) -> Vec<Copies> {
    let signature = |(name, image): &(&str, Image)| Signature::new(&Photo::encode(*name, image).unwrap()).unwrap();
    dedup(&images.iter().map(signature).collect::<Vec<_>>())
}

fn names(group: &Copies) -> Vec<&str> {
    group.copies.iter().map(|copy| copy.source.as_str()).collect()
}

/// The picture with one and the same busy strip across its foot.
fn captioned(image: &Image) -> Image {
    let letter =
        |x: usize, y: usize| [if fastrand::Rng::with_seed((x / 7 * 99 + y / 9) as u64).bool() { 255 } else { 0 }; 3];
    Image::from_fn(image.width(), image.height(), |x, y| match letter(x, y) {
        [red, green, blue] if y > image.height() * 5 / 6 => [red, green, blue, 255],
        _ => image[(x, y)],
    })
}

#[test]
fn each_kind_of_copy_joins_its_original_which_is_the_best() {
    let original = street(1, 480, 360);
    let found = groups(&[
        ("small", Pyramid::new(&original).shrunk(2.5)),
        ("other", street(2, 480, 360)),
        ("cropped", original.crop(90, 60, 360, 270)),
        ("mirrored", Image::from_fn(470, 360, |x, y| original[(479 - x, y)])),
        ("captioned", captioned(&original.crop(0, 0, 460, 360))),
        ("original", original),
    ]);
    assert_eq!(
        found.iter().map(names).collect::<Vec<_>>(),
        [["original", "mirrored", "captioned", "cropped", "small"]]
    );
    let copies = &found[0].copies;
    assert_eq!(copies.iter().map(|copy| copy.mirrored).collect::<Vec<_>>(), [false, true, false, false, false]);
    assert!((copies[3].shows - 0.5625).abs() < 0.02);
}

#[test]
fn another_photo_of_one_scene_is_no_copy_and_neither_is_a_shared_caption() {
    let (scene, plain) =
        (street(3, 480, 360), |level| Image::from_fn(480, 360, move |_, _| [level, level, level, 255]));
    let photos = [
        ("again", photograph_again(&scene, 1)),
        ("scene", captioned(&scene)),
        ("other", captioned(&street(4, 480, 360))),
        ("night", captioned(&plain(20))),
        ("fog", captioned(&plain(200))),
        ("black", plain(0)),
        ("white", plain(255)),
    ];
    assert_eq!(groups(&photos), []);
}

#[test]
fn a_collage_does_not_join_its_photos() {
    let (left, right) = (street(5, 320, 300), street(6, 320, 300));
    let collage = Image::from_fn(640, 300, |x, y| if x < 320 { left[(x, y)] } else { right[(x - 320, y)] });
    let found = groups(&[("left", left), ("right", right), ("collage", collage)]);
    assert!(found.len() == 1 && found[0].copies.len() == 2 && found[0].best == "collage", "{found:?}");
}

#[test]
fn many_identical_pictures_are_one_group_even_with_no_keypoints() {
    for image in
        [street(7, 160, 120), Image::from_fn(1, 1, |_, _| [9, 9, 9, 255]), Image::from_fn(900, 2, |_, _| [255; 4])]
    {
        let found = groups(&vec![("same", image); 30]);
        assert_eq!(found.iter().map(|group| group.copies.len()).collect::<Vec<_>>(), [30]);
    }
}

#[test]
fn a_frame_with_other_traffic_is_no_copy_but_one_with_writing_across_it_is() {
    let (scene, traffic) = (street(8, 480, 360), street(9, 480, 360));
    let overlaid = |pixel: &dyn Fn(usize, usize) -> [u8; 4]| {
        Image::from_fn(480, 360, |x, y| if (160..215).contains(&y) { pixel(x, y) } else { scene[(x, y)] })
    };
    let written = overlaid(&|x, y| if (x + y) % 24 < 6 { [255; 4] } else { scene[(x, y)] });
    assert_eq!(groups(&[("scene", scene.clone()), ("written", written)]).len(), 1);
    assert_eq!(groups(&[("scene", scene.clone()), ("later", overlaid(&|x, y| traffic[(x, y)]))]), []);
}

#[test]
fn a_contact_sheet_stops_at_its_limit() {
    let copy = Duplicate { index: 0, source: "absent.jpg".into(), width: 1, height: 1, shows: 1.0, mirrored: false };
    let page = copies_page(&vec![Copies { best: copy.source.clone(), copies: vec![copy; 1500] }; 3]).html();
    assert!(page.contains("the first 2000 pictures") && page.matches("<figure").count() == 2000);
}
