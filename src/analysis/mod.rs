//! Profiles to a report.

mod causes;
mod check;
mod combined;
mod distinct;
mod harm;
mod index;
mod layers;
mod named;
mod pooled;
mod samples;
mod summary;

pub use causes::causes;
pub use check::check;
pub use combined::{Combined, combined};
pub use distinct::{Distinct, distinct};
pub use harm::{harm, level};
pub use index::{Index, index};
pub use named::named;
pub use pooled::Pooled;
