//! Files to raw samples: the containers, and sets of them. Nothing here knows of models.

mod array;
mod columns;
mod container;
mod dataset;
mod exif;
mod grouping;
mod layout;
mod lines;
mod npy;
mod raw;
mod records;
mod sidecar;
mod table;
mod unpacked;

pub use array::{Array, ArrayForms, Element, Form, takes, tensor_form};
pub use columns::{Columns, NO_PAIRS, TextPer};
pub use container::{Formats, Opening, Reading, unwanted};
pub use dataset::{Cursor, Dataset};
pub use exif::captured;
pub use grouping::Grouping;
pub use lines::Lines;
pub use raw::{Body, Origin, Pixels, Raw};
pub use table::Table;
