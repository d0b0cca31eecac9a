//! Making an image fit to send. One that a model refuses stays in the conversation and fails every later request.

use std::borrow::Cow;
use std::io::Cursor;

use base::error::{Context, check_cancelled};
use base::notices::Notices;
use base::{Error, Result};
use base64::Engine;
use image::codecs::gif::GifDecoder;
use image::codecs::jpeg::JpegEncoder;
use image::codecs::png::PngDecoder;
use image::codecs::webp::WebPDecoder;
use image::error::DecodingError;
use image::metadata::Orientation;
use image::{
    AnimationDecoder, DynamicImage, ImageDecoder, ImageError, ImageFormat, ImageReader, ImageResult, Limits, Rgb,
    RgbImage,
};
use tokio_util::sync::CancellationToken;
use zune_jpeg::zune_core::bytestream::ZCursor;

/// In base64 this is 5 MB, the most that Claude takes.
const MAX_BYTES: usize = 3_750_000;
/// The most that Claude takes once a conversation holds many images.
const MAX_SIDE: u32 = 2000;
/// A small file can declare any number of pixels.
const MAX_DECODED_BYTES: u64 = 256 << 20;
const JPEG_QUALITY: u8 = 85;

/// A still PNG, JPEG, GIF or WebP that decodes, within the limits of clients and models.
pub struct Picture {
    pub base64: String,
    pub mime_type: &'static str,
}

/// The format of a file that starts so, whatever its name says.
pub fn format_of(start: &[u8]) -> Option<ImageFormat> {
    match start {
        [0x89, b'P', b'N', b'G', ..] => Some(ImageFormat::Png),
        [0xFF, 0xD8, 0xFF, ..] => Some(ImageFormat::Jpeg),
        [b'G', b'I', b'F', b'8', b'7' | b'9', b'a', rest @ ..] if rest.contains(&0) => Some(ImageFormat::Gif),
        [b'R', b'I', b'F', b'F', _, _, _, _, b'W', b'E', b'B', b'P', ..] => Some(ImageFormat::WebP),
        _ => None,
    }
}

impl Picture {
    /// The image as it is if that is fit, else a copy that is, with a notice. It keeps a core busy.
    pub fn fit(
        shown: &str,
        bytes: &[u8],
        format: ImageFormat,
        cancel: &CancellationToken,
        notices: &Notices,
    ) -> Result<Self> {
        let (mut pixels, orientation) = decode(bytes, format).map_err(|error| unfit(shown, &error))?;
        let is_animated = is_animated(bytes, format);
        if matches!(is_animated, Ok(false)) && bytes.len() <= MAX_BYTES && longer_side(&pixels) <= MAX_SIDE {
            return Ok(Self::new(bytes, format));
        }
        match is_animated {
            Ok(true) => notices.add(format!("`{shown}` is animated; this is its first frame.")),
            Ok(false) => {}
            // Browsers show a GIF that lacks its last byte, and some programs write one so.
            Err(error) => {
                notices.add(format!("This is the first frame of `{shown}`, whose rest is unreadable: {error}"))
            }
        }
        // The copy has no Exif data to say which way is up.
        pixels.apply_orientation(orientation);
        let mut side = longer_side(&pixels).min(MAX_SIDE);
        loop {
            check_cancelled(cancel)?;
            let scaled = scaled_to(&pixels, side);
            if let Some(picture) = Self::encode(&scaled, format).context("Cannot encode the image")? {
                if side < longer_side(&pixels) || bytes.len() > MAX_BYTES {
                    let [before, after] = [&pixels, &scaled].map(|it| format!("{}x{}", it.width(), it.height()));
                    let size = bytes.len();
                    notices.add(format!(
                        "`{shown}` ({before}, {size} bytes) is too large to send; this is a scaled-down copy ({after})."
                    ));
                }
                return Ok(picture);
            }
            side = side * 3 / 4;
        }
    }

    fn new(bytes: &[u8], format: ImageFormat) -> Self {
        Self { base64: base64::engine::general_purpose::STANDARD.encode(bytes), mime_type: format.to_mime_type() }
    }

    /// As PNG, which keeps text sharp, unless it is a photograph or only fits as JPEG.
    fn encode(pixels: &DynamicImage, source: ImageFormat) -> ImageResult<Option<Self>> {
        let mut encoded = Vec::new();
        if source != ImageFormat::Jpeg {
            pixels.write_to(Cursor::new(&mut encoded), ImageFormat::Png)?;
            if encoded.len() <= MAX_BYTES {
                return Ok(Some(Self::new(&encoded, ImageFormat::Png)));
            }
            encoded.clear();
        }
        on_white(pixels).write_with_encoder(JpegEncoder::new_with_quality(&mut encoded, JPEG_QUALITY))?;
        Ok((encoded.len() <= MAX_BYTES).then(|| Self::new(&encoded, ImageFormat::Jpeg)))
    }
}

fn limits() -> Limits {
    let mut limits = Limits::default();
    limits.max_alloc = Some(MAX_DECODED_BYTES);
    limits
}

/// The first frame, and how to turn it upright.
fn decode(bytes: &[u8], format: ImageFormat) -> ImageResult<(DynamicImage, Orientation)> {
    let mut reader = ImageReader::with_format(Cursor::new(bytes), format);
    reader.limits(limits());
    let mut decoder = reader.into_decoder()?;
    limits().reserve(decoder.total_bytes())?;
    if decoder.total_bytes() == 0 {
        return Err(ImageError::Decoding(DecodingError::new(format.into(), "it has no pixels")));
    }
    if format == ImageFormat::Jpeg {
        check_jpeg_data(bytes).map_err(|error| ImageError::Decoding(DecodingError::new(format.into(), error)))?;
    }
    let orientation = decoder.orientation().unwrap_or(Orientation::NoTransforms);
    Ok((DynamicImage::from_decoder(decoder)?, orientation))
}

/// `image` fills in what a JPEG lacks, and says nothing. Odd headers are common and harmless, so they pass.
fn check_jpeg_data(bytes: &[u8]) -> Result<(), zune_jpeg::errors::DecodeErrors> {
    let mut decoder = zune_jpeg::JpegDecoder::new(ZCursor::new(bytes));
    let any_size = decoder.options().set_max_width(usize::MAX).set_max_height(usize::MAX);
    decoder.set_options(any_size.set_strict_mode(false));
    decoder.decode_headers()?;
    decoder.set_options(decoder.options().set_strict_mode(true));
    decoder.decode().map(drop)
}

fn is_animated(bytes: &[u8], format: ImageFormat) -> ImageResult<bool> {
    let bytes = Cursor::new(bytes);
    match format {
        ImageFormat::Png => PngDecoder::with_limits(bytes, limits())?.is_apng(),
        ImageFormat::WebP => Ok(WebPDecoder::new(bytes)?.has_animation()),
        ImageFormat::Gif => {
            let mut decoder = GifDecoder::new(bytes)?;
            decoder.set_limits(limits())?;
            Ok(decoder.into_frames().nth(1).transpose()?.is_some())
        }
        _ => Ok(false),
    }
}

fn unfit(shown: &str, error: &ImageError) -> Error {
    match error {
        ImageError::Limits(_) => Error::invalid(format!("`{shown}` is an image with too many pixels to decode"))
            .hint("Crop it or scale it down with another program, and read that copy."),
        _ => Error::invalid(format!("`{shown}` is a damaged or incomplete image: {}", error.to_string().trim()))
            .hint("If it is still being written, read it again; else make it anew."),
    }
}

fn longer_side(pixels: &DynamicImage) -> u32 {
    pixels.width().max(pixels.height())
}

fn scaled_to(pixels: &DynamicImage, side: u32) -> Cow<'_, DynamicImage> {
    if longer_side(pixels) <= side { Cow::Borrowed(pixels) } else { Cow::Owned(pixels.thumbnail(side, side)) }
}

/// JPEG has no transparency, and the colour under a clear pixel can be anything.
fn on_white(pixels: &DynamicImage) -> RgbImage {
    if !pixels.color().has_alpha() {
        return pixels.to_rgb8();
    }
    let clear = pixels.to_rgba8();
    RgbImage::from_fn(clear.width(), clear.height(), |x, y| {
        let [red, green, blue, alpha] = clear[(x, y)].0.map(u16::from);
        Rgb([red, green, blue].map(|colour| (255 - (255 - colour) * alpha / 255) as u8))
    })
}
