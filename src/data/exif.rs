//! The capture date and the camera in a block of EXIF data.

use exif::{DateTime, Exif, In, Reader, Tag, Value};

/// Cameras write many a damaged field, which must not hide the others.
fn parse(block: &[u8]) -> Option<Exif> {
    let tiff = block.strip_prefix(b"Exif\0\0").unwrap_or(block);
    let parsed = Reader::new().continue_on_error(true).read_raw(tiff.into());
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

/// As `2024-05-17T09:30:00`.
pub(super) fn captured(block: &[u8]) -> Option<String> {
    let exif = parse(block)?;
    [Tag::DateTimeOriginal, Tag::DateTime]
        .into_iter()
        .filter_map(|tag| DateTime::from_ascii(ascii(&exif, tag)?).ok())
        // A camera whose clock was never set writes zeros.
        .find(|time| time.year > 0)
        .map(|time| time.to_string().replace(' ', "T"))
}

/// Its make, model and serial number, as far as it gives them.
pub(super) fn camera(block: &[u8]) -> Option<String> {
    let exif = parse(block)?;
    let parts = [Tag::Make, Tag::Model, Tag::BodySerialNumber].map(|tag| ascii(&exif, tag));
    let parts = parts.into_iter().flatten().filter(|part| !part.is_empty());
    let parts: Vec<_> = parts.map(String::from_utf8_lossy).collect();
    (!parts.is_empty()).then(|| parts.join(" "))
}
