//! Reading photos, folders and video.

use std::io::Cursor;
use std::path::{Path, PathBuf};
use std::process::Command;

use daymark::{Error, Image, Photo, Position, Source, Video, VideoWriter, samples};
use exif::{Field, In, Rational, Tag, Value};
use image::{ImageFormat, RgbaImage};

/// 48×32, red at the top left and blue elsewhere.
fn flag() -> RgbaImage {
    RgbaImage::from_fn(48, 32, |x, y| if x < 16 && y < 16 { [255, 0, 0, 255] } else { [0, 0, 255, 255] }.into())
}

fn encoded(image: RgbaImage, format: ImageFormat) -> Vec<u8> {
    let (mut bytes, image) = (Cursor::new(Vec::new()), image::DynamicImage::from(image));
    if format == ImageFormat::Jpeg { image.to_rgb8().into() } else { image }.write_to(&mut bytes, format).unwrap();
    bytes.into_inner()
}

fn flags() -> Vec<Vec<u8>> {
    let heic = heifer::encode_rgba8(48, 32, &flag(), &Default::default()).unwrap();
    let formats = [ImageFormat::Jpeg, ImageFormat::Png, ImageFormat::WebP, ImageFormat::Tiff];
    formats.into_iter().map(|format| encoded(flag(), format)).chain([heic]).collect()
}

fn is_red(image: &Image, x: usize, y: usize) -> bool {
    image[(x, y)][0] > 200 && image[(x, y)][2] < 60
}

#[test]
fn every_format_is_known_by_its_content() {
    for bytes in flags() {
        let photo = Photo::from_bytes("misnamed.txt", bytes).unwrap();
        let (image, gray) = (photo.decode().unwrap(), photo.decode_gray().unwrap());
        assert_eq!((photo.size(), (image.width(), gray.height())), ((48, 32), (48, 32)));
        assert!(is_red(&image, 5, 5) && !is_red(&image, 40, 5), "{}", photo.extension());
        assert!(gray[(5, 5)].abs_diff(76) < 5);
    }
}

#[test]
fn a_photo_cut_short_is_an_error() {
    let decode = |bytes: &[u8]| Photo::from_bytes("cut", bytes.to_vec()).and_then(|photo| photo.decode());
    for whole in flags() {
        for length in [0, 3, 12, whole.len() / 2, whole.len() * 9 / 10] {
            assert!(decode(&whole[..length]).unwrap_err().to_string().starts_with("cut: "));
        }
    }
}

#[test]
fn too_many_pixels_are_refused_from_the_header() {
    let mut jpeg = encoded(flag(), ImageFormat::Jpeg);
    let frame_header = jpeg.windows(2).position(|marker| marker == [0xff, 0xc0]).unwrap();
    jpeg[frame_header + 5..][..4].copy_from_slice([10_001u16, 20_000].map(u16::to_be_bytes).as_flattened());
    assert!(matches!(Photo::from_bytes("vast.jpg", jpeg), Err(Error::TooLarge { .. })));
}

#[test]
fn exif_turns_a_photo_and_places_it() {
    let rationals = |numbers: &[u32]| Value::Rational(numbers.iter().map(|&num| Rational { num, denom: 1 }).collect());
    let fields = [
        (Tag::Orientation, Value::Short(vec![6])),
        (Tag::GPSLatitudeRef, Value::Ascii(vec![b"S".into()])),
        (Tag::GPSLatitude, rationals(&[33, 30, 0])),
        (Tag::GPSLongitudeRef, Value::Ascii(vec![b"W".into()])),
        (Tag::GPSLongitude, rationals(&[70, 0, 900])),
        (Tag::GPSHPositioningError, rationals(&[12])),
    ];
    let fields = fields.map(|(tag, value)| Field { tag, ifd_num: In::PRIMARY, value });
    let (mut writer, mut block) = (exif::experimental::Writer::new(), Cursor::new(Vec::new()));
    fields.iter().for_each(|field| writer.push_field(field));
    writer.write(&mut block, false).unwrap();
    let (jpeg, block) = (encoded(flag(), ImageFormat::Jpeg), block.into_inner());
    let length = (block.len() as u16 + 8).to_be_bytes();
    let tagged = [&jpeg[..2], &[0xff, 0xe1], &length, b"Exif\0\0", &block, &jpeg[2..]].concat();

    let photo = Photo::from_bytes("tagged.jpg", tagged).unwrap();
    assert!(photo.size() == (32, 48) && is_red(&photo.decode().unwrap(), 26, 5));
    let fix = photo.fix().unwrap();
    assert_eq!((fix.position, fix.accuracy_m), (Position { lat: -33.5, lon: -70.25 }, Some(12.0)));
}

#[test]
fn a_logo_shows_against_its_transparent_background() {
    for ink in [0, 255] {
        let logo = RgbaImage::from_fn(8, 8, |x, _| [ink, ink, ink, if x < 4 { 255 } else { 0 }].into());
        let image = Photo::from_bytes("logo.png", encoded(logo, ImageFormat::Png)).unwrap().decode().unwrap();
        assert_eq!((image[(0, 0)], image[(7, 0)]), ([ink, ink, ink, 255], [!ink, !ink, !ink, 0]));
    }
}

#[test]
fn a_folder_gives_its_photos_and_videos_by_name() {
    let (folder, png) = (tempfile::tempdir().unwrap(), encoded(flag(), ImageFormat::Png));
    let at = |name| folder.path().join(name);
    std::fs::create_dir(at("b")).unwrap();
    let files = [
        ("c.MOV", &b"film"[..]),
        ("b/no-extension", &png),
        ("a.jpg", b"broken"),
        ("._a.jpg", &png),
        ("notes.txt", b"hi"),
    ];
    files.iter().for_each(|(name, bytes)| std::fs::write(at(name), bytes).unwrap());
    let found: Vec<_> = daymark::sources(&[folder.path()]).into_iter().map(Result::unwrap).collect();
    assert_eq!(found, [Source::Photo(at("a.jpg")), Source::Photo(at("b/no-extension")), Source::Video(at("c.MOV"))]);
}

/// Has ffmpeg make `name` from the arguments that go before it.
fn film(folder: &Path, name: &str, arguments: &str) -> PathBuf {
    let mut command = Command::new("ffmpeg");
    command.current_dir(folder).args(["-v", "error"]).args(arguments.split(' ')).arg(format!("file:{name}"));
    assert!(command.status().unwrap().success());
    folder.join(name)
}

fn frames(path: &Path) -> Vec<daymark::Frame> {
    Video::open(path).unwrap().map(Result::unwrap).collect()
}

#[test]
#[ignore = "needs ffmpeg"]
fn video_comes_upright_with_square_pixels_and_its_position() {
    let folder = tempfile::tempdir().unwrap();
    flag().save(folder.path().join("flag.png")).unwrap();
    let arguments = "-loop 1 -i flag.png -frames 3 -vf setsar=2 -pix_fmt yuv420p -metadata location=-27.25+112.5/";
    let path = film(folder.path(), "-i http:odd %d.mp4", arguments);
    let video = Video::open(&path).unwrap();
    assert_eq!((video.size(), video.info().position), ((96, 32), Some(Position { lat: -27.25, lon: 112.5 })));

    // The track header's matrix, turned a quarter clockwise as a phone held upright writes it.
    let mut bytes =
        std::fs::read(film(folder.path(), "plain.mp4", "-loop 1 -i flag.png -frames 3 -pix_fmt yuv420p")).unwrap();
    let matrix = bytes.windows(4).position(|name| name == b"tkhd").unwrap() + 44;
    bytes[matrix..][..20].copy_from_slice([0, 1 << 16, 0, -1 << 16, 0].map(i32::to_be_bytes).as_flattened());
    std::fs::write(&path, bytes).unwrap();
    let image = &frames(&path)[2].image;
    assert!((image.width(), image.height()) == (32, 48) && is_red(image, 26, 5));
}

#[test]
#[ignore = "needs ffmpeg"]
fn colours_are_true_however_they_are_coded() {
    let folder = tempfile::tempdir().unwrap();
    RgbaImage::from_pixel(33, 17, [200, 60, 30, 255].into()).save(folder.path().join("rust.png")).unwrap();
    for (name, coding) in [
        ("plain.mkv", "-c:v ffv1 -pix_fmt yuv420p"),
        ("hd.mkv", "-c:v ffv1 -vf scale=out_color_matrix=bt709 -colorspace bt709 -pix_fmt yuv422p"),
        ("hdr.mkv", "-c:v ffv1 -vf scale=out_color_matrix=bt2020 -colorspace bt2020nc -pix_fmt yuv420p10le"),
        ("full.mkv", "-c:v ffv1 -vf scale=out_range=pc -color_range pc -pix_fmt yuv420p"),
        ("jpeg.avi", "-c:v mjpeg -pix_fmt yuvj422p"),
        ("rgb.mov", "-c:v png"),
    ] {
        let pixel = frames(&film(folder.path(), name, &format!("-i rust.png {coding}")))[0].image[(16, 16)];
        assert!(pixel.iter().zip([200, 60, 30, 255]).all(|(got, true_)| got.abs_diff(true_) <= 4), "{name}: {pixel:?}");
    }
}

#[test]
#[ignore = "needs ffmpeg"]
fn times_are_true_and_count_from_the_start() {
    let folder = tempfile::tempdir().unwrap();
    let arguments =
        "-f lavfi -i testsrc=s=64x48:r=10 -frames 4 -vf setpts=N*N -fps_mode passthrough -output_ts_offset 5000";
    let times: Vec<_> =
        frames(&film(folder.path(), "uneven.mkv", arguments)).iter().map(|frame| frame.time_s).collect();
    assert_eq!(times, [0.0, 0.1, 0.4, 0.9]);
}

#[test]
#[ignore = "needs ffmpeg"]
fn flagged_interlacing_is_removed() {
    let folder = tempfile::tempdir().unwrap();
    let combing = |name, flag| {
        let fields = format!("geq=lum=255*mod(Y+N\\,2):cb=128:cr=128,setfield={flag}");
        let arguments = format!("-f lavfi -i color=s=32x32:d=0.2 -vf {fields} -c:v ffv1");
        let image = frames(&film(folder.path(), name, &arguments)).remove(2).image;
        image[(16, 16)][0].abs_diff(image[(16, 17)][0])
    };
    assert!(combing("progressive.mkv", "prog") > 200 && combing("interlaced.mkv", "tff") < 20);
}

#[test]
#[ignore = "needs ffmpeg"]
fn a_video_cut_short_gives_its_frames_and_then_an_error() {
    let folder = tempfile::tempdir().unwrap();
    let path = film(folder.path(), "cut.mp4", "-f lavfi -i testsrc2=s=160x120:d=4 -movflags faststart");
    let bytes = std::fs::read(&path).unwrap();
    std::fs::write(&path, &bytes[..bytes.len() / 2]).unwrap();
    let mut outcomes: Vec<_> = Video::open(&path).unwrap().collect();
    assert!(outcomes.pop().unwrap().unwrap_err().to_string().contains("cut short"));
    assert!(outcomes.len() > 20 && outcomes.iter().all(Result::is_ok));

    let text = folder.path().join("notes.txt");
    std::fs::write(&text, "Turn left after the bakery.\n".repeat(200)).unwrap();
    assert!(Video::open(text).is_err());
}

#[test]
#[ignore = "needs ffmpeg"]
fn a_written_video_keeps_its_sources_time() {
    let folder = tempfile::tempdir().unwrap();
    let (path, image) = (folder.path().join("take [error] two.mp4"), samples::street(1, 63, 47));
    let mut writer = VideoWriter::create(&path, (63, 47), Some(10.0)).unwrap();
    for (index, time_s) in (0..).zip([0.0, 0.1, 0.51, 0.6]) {
        writer.write(&daymark::Frame { index, time_s, image: image.clone() }).unwrap();
    }
    writer.finish().unwrap();
    assert_eq!(frames(&path).len(), 7);
}

#[test]
#[ignore = "needs ffmpeg"]
fn an_android_video_starts_its_length_before_it_was_created() {
    let folder = tempfile::tempdir().unwrap();
    let started = |name, tag| {
        let tags = format!("-movflags use_metadata_tags -metadata creation_time=2026-05-01T10:00:03Z -metadata {tag}");
        let path = film(folder.path(), name, &format!("-f lavfi -i color=s=32x32:d=3 {tags}"));
        Video::open(path).unwrap().info().started.unwrap().to_string()
    };
    assert_eq!(started("android.mp4", "com.android.version=14"), "2026-05-01T10:00:00Z");
    assert_eq!(started("dashcam.mp4", "make=other"), "2026-05-01T10:00:03Z");
}
