//! Says what a file is when it is not an ONNX model.

use crate::Error;

const EXPORT: &str =
    "Export the model to ONNX, for example with scripts/export.py or torch.onnx.export";

pub fn explain(name: &str, bytes: &[u8]) -> Error {
    let head = &bytes[..bytes.len().min(512)];
    let text = head.trim_ascii_start().to_ascii_lowercase();
    let holds = |part: &[u8]| head.windows(part.len()).any(|window| window == part);
    let (cause, remedy) = if bytes.is_empty() {
        ("the file is empty", "Download or export the model again")
    } else if text.starts_with(b"version https://git-lfs") {
        (
            "the file is a Git LFS pointer, not the model",
            "Run `git lfs pull`, or download the file itself",
        )
    } else if text.starts_with(b"<!doctype") || text.starts_with(b"<html") {
        (
            "the file is a web page (HTML), not a model",
            "Use the page's download link to get the file itself",
        )
    } else if head.starts_with(b"\x80\x02") || head.starts_with(b"PK") && holds(b"data.pkl") {
        ("the file is a PyTorch checkpoint, not ONNX", EXPORT)
    } else if head.get(8..10) == Some(b"{\"") {
        (
            "the file holds safetensors weights, not an ONNX graph",
            EXPORT,
        )
    } else if head.starts_with(b"\x89HDF") || head.get(4..8) == Some(b"TFL3") {
        (
            "the file is a Keras or TensorFlow Lite model, not ONNX",
            "Convert it with tf2onnx",
        )
    } else if head.get(4..8) == Some(b"ORTM") {
        (
            "the file is in ONNX Runtime's own format",
            "Use the .onnx file that it was made from",
        )
    } else if head.starts_with(b"PK") || head.starts_with(b"\x1f\x8b") {
        (
            "the file is an archive, not a model",
            "Unpack it and use the .onnx file inside",
        )
    } else if head[0] == 0x08 {
        // ONNX writers start with field 1, the IR version.
        (
            "the ONNX file is truncated or damaged",
            "Download or export the model again",
        )
    } else {
        ("the file is not an ONNX model", EXPORT)
    };
    Error::new(name, cause, remedy)
}
