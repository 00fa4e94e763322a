//! How large an input may be. `docs/limits.md` lists these.

use crate::Error;

pub const MB: u64 = 1_000_000;

/// An `.onnx` file. Protocol Buffers end at 2 GiB.
pub const MODEL_BYTES: u64 = 2_147 * MB;
/// A file of external weights, or a checkpoint.
pub const WEIGHT_BYTES: u64 = 16 << 30;
pub const PROFILE_BYTES: u64 = 2_000 * MB;
/// A `tokenizer.json` or a configuration.
pub const CONFIG_BYTES: u64 = 100 * MB;
pub const IMAGE_BYTES: u64 = 500 * MB;
/// Above the 200 megapixels of the largest phone sensors.
pub const IMAGE_PIXELS: u64 = 250_000_000;
/// The width or the height. A narrow image grows when it is resized.
pub const IMAGE_SIDE: u64 = 100_000;
/// The pixels of one image in memory.
pub const DECODED_BYTES: u64 = 1_000 * MB;
/// The numbers in one input of the model.
pub const TENSOR_VALUES: usize = 64_000_000;
/// The tokens of one text that a model is run on. Longer texts are cut.
pub const TOKENS: usize = 32_768;
/// One text, or one row of a table.
pub const TEXT_BYTES: u64 = 10 * MB;
/// What has to be read whole: a JSON array of texts, a table in UTF-16, or an array in Fortran order.
pub const WHOLE_BYTES: u64 = 500 * MB;
/// The samples of one reference or target.
pub const SAMPLES: usize = 100_000_000;
/// The columns in use of one Parquet row group, once they are read.
pub const ROW_GROUP_BYTES: u64 = 2_000 * MB;
/// The bands of one image.
pub const BANDS: usize = 256;
/// Archives within archives, the outermost included.
pub const ZIP_DEPTH: usize = 3;
/// What is held in memory for one side: the content of gzip files, and zips within archives.
pub const HELD_BYTES: u64 = 1_000 * MB;
/// How many times its own size a zip may unpack to, once that is above [`ZIP_FREE_BYTES`].
pub const ZIP_EXPANSION: u64 = 200;
pub const ZIP_FREE_BYTES: u64 = 1_000 * MB;

pub fn too_large(name: &str, size: u64, limit: u64) -> Error {
    Error::new(
        name,
        format!(
            "is too large: {} MB, where the limit is {} MB",
            size.div_ceil(MB),
            limit / MB
        ),
        "Use a smaller file",
    )
}

pub fn check_tensor(name: &str, values: u64) -> Result<(), Error> {
    if values <= TENSOR_VALUES as u64 {
        return Ok(());
    }
    let cause = format!("has {values} numbers in a sample, where the limit is {TENSOR_VALUES}");
    Err(Error::new(name, cause, "Use smaller samples"))
}

pub fn check_image(name: &str, width: u64, height: u64) -> Result<(), Error> {
    let cause = match width.saturating_mul(height) {
        0 => "has no pixels".into(),
        1..=IMAGE_PIXELS if width.max(height) <= IMAGE_SIDE => return Ok(()),
        _ => format!(
            "is too large: {width}×{height} pixels, where the limit is {} megapixels and {} a side",
            IMAGE_PIXELS / 1_000_000,
            IMAGE_SIDE
        ),
    };
    Err(Error::new(name, cause, "Save it at another size"))
}
