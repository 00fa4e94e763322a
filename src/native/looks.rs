//! The samples that an exported report shows.

use crate::data::Cursor;
use crate::job::{Order, Side, Worker};
use crate::observe::Look;
use crate::report::Report;

/// Those of the report's most drifted samples that can still be read.
pub fn looks(worker: &Worker, report: &Report) -> Vec<Look> {
    let mut positions: Vec<usize> = report
        .samples
        .iter()
        .map(|sample| sample.id.position)
        .collect();
    positions.sort_unstable();
    let (order, mut cursor) = (Order::new(Side::Target, positions), Cursor::default());
    let looks = order
        .positions
        .iter()
        .map(|position| worker.look(&order.work, &mut cursor, position));
    looks.flatten().collect()
}
