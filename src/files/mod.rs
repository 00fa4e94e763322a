//! Named bytes: reading them on demand, archives, and sorting a drop into models and data.

pub mod archive;
mod companions;
mod drop;
mod file;
mod inventory;
mod kind;
pub mod limits;
mod names;
pub mod tape;
mod text;

pub use companions::{ModelFiles, USUAL_MODELS, is_companion, usual_companions};
pub use drop::{is_heif, is_image, is_image_head, sort};
pub use file::{File, Source, Stream};
pub use inventory::Inventory;
pub use kind::{ARCHIVE, FRAMEWORK, Kind, foreign, is_clutter, is_clutter_name};
pub use names::{calendar_key, composed, is_number, key, month, natural};
pub use text::{decode_text, json_object, not_text, python_json, utf8};
