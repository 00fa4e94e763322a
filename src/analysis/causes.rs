//! Why the target differs, in plain words.

use crate::evidence::{Cause, Evidence, Scale, strongest};
use crate::observation::Pooled;
use crate::stats::splits::Splits;
use crate::task;

pub struct Reasons {
    /// Strongest first.
    pub causes: Vec<Cause>,
    /// Otherwise the one entry says that no cause was found.
    pub named: bool,
    /// A column is stuck or in another unit.
    pub broken: bool,
}

/// For a drift that the verdict has found.
pub fn reasons(pooled: &Pooled, splits: &Splits) -> Reasons {
    let evidence = pooled.evidence(splits);
    let mix = task::of(pooled.identity).mix(pooled, splits);
    let found = pooled.identity.recipe.steps.causes(&evidence, mix);
    let mut causes: Vec<Cause> = found.found.into_iter().map(|found| found.cause).collect();
    let named = !causes.is_empty();
    if !named {
        causes.push(unexplained(&evidence));
    }
    Reasons {
        causes,
        named,
        broken: found.broken,
    }
}

fn unexplained(evidence: &Evidence) -> Cause {
    const PROPERTY: &str = "unexplained";
    const SUMMARY: &str = "No named cause explains the drift.";
    let clues = evidence.clues();
    let looked_at = clues.len();
    let Some(clue) = strongest(clues, looked_at).into_iter().next() else {
        return Cause::plain(
            PROPERTY,
            format!("{SUMMARY} The most drifted samples may show it."),
        );
    };
    let summary = format!(
        "{SUMMARY} Of the plain measurements, “{}” moved most.",
        clue.name
    );
    clue.cause(PROPERTY, summary, (&clue.name, Scale::Linear), looked_at)
        .cause
}
