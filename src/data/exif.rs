//! When a photo was taken, and with which camera.

use std::io::Cursor;

use exif::{Exif, In, Reader, Tag, Value};
use jiff::civil::DateTime;

use super::raw::Body;

/// Cameras write many a damaged field, which must not hide the others.
fn parse(body: &Body) -> Option<Exif> {
    let Body::Encoded(bytes) = body else {
        return None;
    };
    let mut reader = Reader::new();
    let parsed = reader
        .continue_on_error(true)
        .read_from_container(&mut Cursor::new(bytes));
    parsed
        .or_else(|error| error.distill_partial_result(drop))
        .ok()
}

fn ascii(exif: &Exif, tag: Tag) -> Option<&[u8]> {
    match &exif.get_field(tag, In::PRIMARY)?.value {
        Value::Ascii(texts) => texts.first().map(|text| text.trim_ascii()),
        _ => None,
    }
}

/// By the camera's clock. One that was never set writes zeros, which are no date.
pub fn captured(body: &Body) -> Option<DateTime> {
    let exif = parse(body)?;
    let time = |tag| DateTime::strptime("%Y:%m:%d %H:%M:%S", ascii(&exif, tag)?.get(..19)?).ok();
    time(Tag::DateTimeOriginal).or_else(|| time(Tag::DateTime))
}

/// Its make, model and serial number, as far as it gives them.
pub(super) fn camera(body: &Body) -> Option<String> {
    let exif = parse(body)?;
    let parts = [Tag::Make, Tag::Model, Tag::BodySerialNumber].map(|tag| ascii(&exif, tag));
    let parts = parts.into_iter().flatten().filter(|part| !part.is_empty());
    let parts: Vec<_> = parts.map(String::from_utf8_lossy).collect();
    (!parts.is_empty()).then(|| parts.join(" "))
}
