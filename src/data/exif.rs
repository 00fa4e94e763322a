//! The capture date in a block of EXIF data.

const EXIF_DIRECTORY: u32 = 0x8769;
const DATE_TAKEN: u32 = 0x9003;
const DATE_CHANGED: u32 = 0x0132;

/// As `2024-05-17T09:30:00`.
pub(super) fn captured(exif: &[u8]) -> Option<String> {
    let tiff = exif.strip_prefix(b"Exif\0\0").unwrap_or(exif);
    let bytes = |at: u32, length: usize| tiff.get(at as usize..)?.get(..length);
    let number = |at: u32, length: usize| {
        let digits = bytes(at, length)?.iter();
        let append = |number: u32, &digit: &u8| number << 8 | u32::from(digit);
        Some(match tiff.starts_with(b"MM") {
            true => digits.fold(0, append),
            false => digits.rfold(0, append),
        })
    };
    let value = |directory: u32, tag: u32| {
        let entries = (0..number(directory, 2)?).map(|i| directory.saturating_add(2 + 12 * i));
        let entry = entries.into_iter().find(|&at| number(at, 2) == Some(tag))?;
        number(entry.checked_add(8)?, 4)
    };
    let date = |at: u32| {
        let text = bytes(at, 19)?.iter().zip("####-##-##T##:##:##".chars());
        let date: Option<String> = text
            .map(|(&byte, form)| match form {
                '#' => byte.is_ascii_digit().then_some(char::from(byte)),
                _ => Some(form),
            })
            .collect();
        // A camera whose clock was never set writes zeros.
        date.filter(|date| !date.starts_with("0000"))
    };
    let first = number(4, 4)?;
    value(first, EXIF_DIRECTORY)
        .and_then(|directory| date(value(directory, DATE_TAKEN)?))
        .or_else(|| date(value(first, DATE_CHANGED)?))
}
