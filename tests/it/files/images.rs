use std::io::Cursor;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use image::codecs::gif::GifEncoder;
use image::{DynamicImage, Frame, GenericImageView, ImageFormat, Rgba, RgbaImage};

use super::*;
use crate::support::{Reply, assert_contains};

const FORMATS: [ImageFormat; 4] = [ImageFormat::Png, ImageFormat::Jpeg, ImageFormat::Gif, ImageFormat::WebP];

fn noise(width: u32, height: u32, format: ImageFormat) -> Vec<u8> {
    let mut pixels = vec![0; (width * height * 3) as usize];
    fastrand::Rng::with_seed(1).fill(&mut pixels);
    let pixels = DynamicImage::from(image::RgbImage::from_raw(width, height, pixels).unwrap());
    let mut encoded = Vec::new();
    pixels.write_to(Cursor::new(&mut encoded), format).unwrap();
    encoded
}

/// The image of a reply, which must be what its type says and small enough for a model.
#[track_caller]
fn sent(reply: &Reply) -> DynamicImage {
    let data = reply.blocks[0]["data"].as_str().unwrap_or_else(|| panic!("{reply:?}"));
    assert!(data.len() <= 5_000_000);
    let format = ImageFormat::from_mime_type(reply.blocks[0]["mimeType"].as_str().unwrap()).unwrap();
    image::load_from_memory_with_format(&STANDARD.decode(data).unwrap(), format).unwrap()
}

#[test]
fn a_fit_image_is_sent_as_it_is_whatever_its_name() {
    let sandbox = Sandbox::new();
    let mut client = sandbox.client();
    let jpeg = noise(40, 30, ImageFormat::Jpeg);
    let with_stray_bytes = [&jpeg[..20], &[1, 2, 3, 4, 5], &jpeg[20..], b"trailer"].concat();
    let images = FORMATS.map(|format| (noise(40, 30, format), format));
    for (bytes, format) in images.into_iter().chain([(with_stray_bytes, ImageFormat::Jpeg)]) {
        sandbox.write("logo.png", &bytes);
        let reply = client.call("fs_read", at("logo.png"));
        let block = json!({"type": "image", "data": STANDARD.encode(bytes), "mimeType": format.to_mime_type()});
        assert_eq!((&reply.blocks[0], &*reply.notices), (&block, ""));
    }
}

#[test]
fn an_image_of_too_many_bytes_is_made_smaller() {
    let (sandbox, bytes) = (Sandbox::new(), noise(1700, 1600, ImageFormat::Png));
    assert!(bytes.len() > 8_000_000);
    sandbox.write("shot.png", &bytes);
    let reply = sandbox.client().call("fs_read", at("shot.png"));
    assert!(sent(&reply).width() > 1000);
    assert_eq!(reply.json()["fileSize"], bytes.len());
    assert_contains(&reply.notices, "scaled-down");
}

#[test]
fn every_tool_scales_down_an_image_of_too_many_pixels() {
    let sandbox = Sandbox::with_config(json!({"tools": {"fs": {}, "git": {}, "plugins": {"dir": "plugins"}}}));
    let bytes = noise(9000, 9, ImageFormat::Png);
    sandbox.write("wide.png", &bytes);
    let tool = |name, bytes: &[u8]| {
        let result = json!({"content": [{"type": "image", "mimeType": "image/jpeg", "data": STANDARD.encode(bytes)}]});
        format!(
            "{{name: '{name}', description: 'An image', inputSchema: {{type: 'object'}}, handler: async () => ({result})}}"
        )
    };
    let tools = [tool("wide", &bytes), tool("cut", &bytes[..100])].join(", ");
    sandbox.write("plugins/p.mjs", format!("export default {{name: 'p', version: '1', tools: [{tools}]}};"));
    sandbox.commit_all("Add an image");
    let mut client = Client::start(
        sandbox.command(&["run", "--config", "better-mcp.json"]).env("ALLOWED_DIRECTORIES", &sandbox.root),
    );
    for (tool, arguments) in [
        ("fs_read", at("wide.png")),
        ("read_file", json!({"path": sandbox.path("wide.png")})),
        ("git_show", json!({"ref": "HEAD", "path": "wide.png"})),
        ("plugin_p_wide", json!({})),
    ] {
        let reply = client.call(tool, arguments);
        assert_eq!(sent(&reply).dimensions(), (2000, 2), "{tool}");
        assert_contains(&format!("{}{}", reply.text, reply.notices), "9000x9");
    }
    assert_contains(&client.call("plugin_p_cut", json!({})).text, "An image was left out");
}

#[test]
fn a_scaled_photograph_is_upright() {
    let (sandbox, jpeg) = (Sandbox::new(), noise(4000, 16, ImageFormat::Jpeg));
    let turned_right = b"\xFF\xE1\0\x22Exif\0\0MM\0\x2A\0\0\0\x08\0\x01\x01\x12\0\x03\0\0\0\x01\0\x06\0\0\0\0\0\0";
    sandbox.write("a.jpg", [&jpeg[..2], turned_right, &jpeg[2..]].concat());
    assert_eq!(sent(&sandbox.client().call("fs_read", at("a.jpg"))).dimensions(), (8, 2000));
}

#[test]
fn an_animation_gives_its_first_frame() {
    let (sandbox, mut bytes) = (Sandbox::new(), Vec::new());
    let colours = [Rgba([255, 0, 0, 255]), Rgba([0, 0, 255, 255])];
    let frames = colours.map(|colour| Frame::new(RgbaImage::from_pixel(4, 4, colour)));
    GifEncoder::new(&mut bytes).encode_frames(frames).unwrap();
    sandbox.write("a.gif", bytes);
    let reply = sandbox.client().call("fs_read", at("a.gif"));
    assert_eq!((&reply.blocks[0]["mimeType"], sent(&reply).get_pixel(0, 0)), (&json!("image/png"), colours[0]));
    assert_contains(&reply.notices, "is animated");

    let still = noise(4, 4, ImageFormat::Gif);
    sandbox.write("unended.gif", &still[..still.len() - 1]);
    assert_eq!(sent(&sandbox.client().call("fs_read", at("unended.gif"))).dimensions(), (4, 4));
}

#[test]
fn a_broken_image_is_an_error() {
    let sandbox = Sandbox::new();
    let mut client = sandbox.client();
    let mut refusal = |bytes: &[u8], cause| {
        sandbox.write("a", bytes);
        client.err("fs_read", at("a"), cause)
    };
    for format in FORMATS {
        let bytes = noise(64, 64, format);
        for length in [14, bytes.len() / 2, bytes.len() - 40] {
            refusal(&bytes[..length], "damaged or incomplete");
        }
    }
    let mut flipped = noise(64, 64, ImageFormat::Png);
    flipped[5000] ^= 1;
    refusal(&flipped, "damaged or incomplete");
    let mut bomb = noise(4, 4, ImageFormat::Gif);
    bomb[6..10].fill(0xFF);
    refusal(&bomb, "too many pixels");
}
