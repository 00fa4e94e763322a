//! What every format of table gives.

use super::heading::Heading;
use super::records::Fetch;

pub(super) struct Sheet {
    pub heading: Heading,
    pub count: usize,
    /// Makes a reader, which may leave all but these columns empty.
    pub fetch: Box<dyn Fn(Vec<usize>) -> Fetch + Send + Sync>,
    pub decimal_comma: bool,
    /// A last row that sums up the others was left out.
    pub totalled: bool,
}

impl Sheet {
    pub fn new(
        heading: Heading,
        count: usize,
        fetch: impl Fn(Vec<usize>) -> Fetch + Send + Sync + 'static,
    ) -> Self {
        Self {
            heading,
            count,
            fetch: Box::new(fetch),
            decimal_comma: false,
            totalled: false,
        }
    }
}
