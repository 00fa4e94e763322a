//! Bytes to text, and text to JSON.

use encoding_rs::{Encoding, UTF_8};
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::file::File;
use super::limits;
use crate::{Error, Result};

pub fn not_text(name: &str, place: &str) -> Error {
    let cause = format!("is not UTF-8 or UTF-16 text{place}");
    Error::new(name, cause, "Save it as UTF-8")
}

/// From UTF-8, or from UTF-16 with a byte-order mark.
pub fn decode_text(name: &str, bytes: &[u8]) -> Result<String> {
    match UTF_8.decode(bytes) {
        (text, _, false) => Ok(text.into_owned()),
        (_, _, true) => Err(not_text(name, "")),
    }
}

/// A file that can be streamed as UTF-8. One in UTF-16 is converted in memory.
pub fn utf8(file: &File) -> Result<File> {
    let mark = file.range(0, 3).map_err(|error| file.unreadable(&error))?;
    if Encoding::for_bom(&mark).is_none_or(|(encoding, _)| encoding == UTF_8) {
        return Ok(file.clone());
    }
    let bytes = file.whole("It is in UTF-16: save it as UTF-8")?;
    Ok(File::from_bytes(
        file.name(),
        decode_text(file.name(), &bytes)?,
    ))
}

/// Python writes `NaN` and `Infinity`, which JSON lacks. They are read as text.
pub fn python_json<T: DeserializeOwned>(text: &str) -> serde_json::Result<T> {
    serde_json::from_str(text).or_else(|error| {
        let quoted = text.replace(": NaN", r#": "NaN""#);
        serde_json::from_str(&quoted.replace(": Infinity", r#": "Infinity""#)).map_err(|_| error)
    })
}

/// A configuration.
pub fn json_object(name: &str, bytes: &[u8]) -> Result<Value> {
    let size = bytes.len() as u64;
    if size > limits::CONFIG_BYTES {
        return Err(limits::too_large(name, size, limits::CONFIG_BYTES));
    }
    let cause = match python_json(&decode_text(name, bytes)?) {
        Ok(object @ Value::Object(_)) => return Ok(object),
        Ok(_) => "is not a JSON object".into(),
        Err(error) => format!("is not valid JSON ({error})"),
    };
    Err(Error::new(name, cause, "Mend it or take it away"))
}
