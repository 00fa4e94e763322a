//! Profiles to results.

mod admit;
mod causes;
mod check;
mod combined;
mod comparison;
mod contrast;
mod feed;
mod index;
mod labels;
mod layers;
mod named;
mod rank;
mod rare;
mod repair;
mod samples;
mod segments;
mod sides;
mod stress;
mod summary;
mod tested;
mod timeline;
mod units;

pub use admit::admit;
pub use causes::{Reasons, reasons};
pub use check::{Extras, check, check_with};
pub use combined::{Combined, combined};
pub use comparison::{Comparison, Explanation, Setting};
pub use index::{Index, index};
pub use labels::{are_answers, save};
pub use named::named;
pub use rank::{Candidate, merit, rank, rank_positions};
pub use repair::Patient;
pub use stress::{StressOptions, StressPlan, stress, stress_point};
pub use tested::Tested;
pub use timeline::{Contestant, TimelinePlan, Watch, WindowPlan, alarm_share};
