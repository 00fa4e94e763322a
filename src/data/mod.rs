//! Files to raw samples: the containers, and sets of them. Nothing here knows of models.

mod annotations;
mod array;
mod cells;
mod columns;
mod container;
mod dataset;
mod delimited;
mod exif;
mod grouping;
mod heading;
mod json;
mod layout;
mod lines;
mod npy;
mod parquet;
mod raw;
mod records;
mod sheet;
mod sidecar;
mod table;
mod time;
mod unpacked;

pub use array::{Array, ArrayForms, Element, Form, takes, tensor_form};
pub use cells::tidy;
pub use columns::{Columns, NO_PAIRS, TextPer};
pub use container::{Container, Formats, Opening, Reading, unwanted};
pub use dataset::{Cursor, Dataset, is_remark};
pub use exif::captured;
pub use grouping::Grouping;
pub use heading::Wanted;
pub use lines::Lines;
pub use raw::{Body, Cell, Nature, Origin, Pixels, Raw};
pub use table::Table;
pub use time::{When, in_order};
pub use unpacked::Unpacked;
