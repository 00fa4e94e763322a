//! False alarms on the rows of a table, through whole checks.

use driftloupe::analysis::{check, save};
use driftloupe::data::{Body, Raw};
use driftloupe::profile::{Keep, Plan, Profile};
use driftloupe::stats::draw::shuffled;
use rayon::prelude::*;

use crate::Result;
use crate::set::Set;

const TRIALS: u32 = 200;
const WILD: f32 = 999.0;

/// Observes the rows into a blank profile. With `wild`, the first has a wild cell.
fn observe(
    set: &Set,
    rows: &[&Raw],
    wild: bool,
    mut profile: Profile,
) -> driftloupe::Result<Profile> {
    for (position, &row) in rows.iter().enumerate() {
        let mut row = row.clone();
        if let Body::Row(_, cells) = &mut row.body
            && wild
            && position == 0
        {
            cells[0] = WILD;
        }
        let sample = set.observer().setup.preparer.prepare(row)?;
        set.observer()
            .add(position, &sample, || None, None, &mut profile)?;
    }
    Ok(profile)
}

pub fn alarms(set: &Set) -> Result<()> {
    let mut reader = set.data().reader();
    let rows = (0..set.data().len()).map(|position| reader.read(position));
    let rows = rows.collect::<driftloupe::Result<Vec<Raw>>>()?;
    let tallied = Profile::new(
        set.clean.identity().clone(),
        Plan::profile(&set.options, Keep::default()),
    );
    for (name, [reference, target], wild, saved) in [
        ("500 + 200", [500, 200], [false; 2], false),
        ("5,000 + 100", [5_000, 100], [false; 2], false),
        (
            "a wild cell in the reference",
            [500, 200],
            [true, false],
            false,
        ),
        (
            "a wild cell in the target",
            [500, 200],
            [false, true],
            false,
        ),
        ("a profile of 500 + 200", [500, 200], [false; 2], true),
    ] {
        // A trial's time grows with the square of its rows.
        let trials = TRIALS / if reference > 1_000 { 4 } else { 1 };
        let alarmed = (0..trials).into_par_iter().map(|seed| {
            let drawn = shuffled(rows.len(), reference + target, seed);
            let drawn: Vec<&Raw> = drawn.into_iter().map(|row| &rows[row]).collect();
            let (old, new) = drawn.split_at(reference);
            let old = match saved {
                true => Profile::from_bytes(
                    "saved",
                    &save(&observe(set, old, wild[0], tallied.clone())?, None)?,
                )?,
                false => observe(set, old, wild[0], set.observer().profile())?,
            };
            let new = observe(set, new, wild[1], set.observer().profile())?;
            Ok(u32::from(
                check(&new, Some(&old), &set.options)?.verdict.drift != Some(false),
            ))
        });
        let alarms = alarmed.sum::<driftloupe::Result<u32>>()?;
        println!(
            "{name:30} {:.1}%",
            100.0 * f64::from(alarms) / f64::from(trials)
        );
    }
    Ok(())
}
