//! The timeline's false alarms and its delay, on Fashion-MNIST.

use std::path::Path;

use driftloupe::Options;
use driftloupe::analysis::{Tested, TimelinePlan, Watch, WindowPlan, alarm_share};
use driftloupe::modality::image::Shift;
use driftloupe::observation::Pooled;
use driftloupe::profile::Profile;
use driftloupe::report::WindowState;
use rayon::prelude::*;

use crate::support::Result;
use crate::{everywhere, gather, halves, open, row, shuffled};

const REFERENCE: usize = 200;
const WINDOW: usize = 20;
const WINDOWS: usize = 50;
const STEPS: usize = 50;

/// Clean samples, and others with noise.
fn pools(data: &Path) -> Result<[Profile; 2]> {
    let subject = open(data, "fashion")?;
    let [noisy, clean] = halves(&subject, [1_000, 4_000]);
    let noise = everywhere(Shift::Noise, 10.0);
    if clean.len() < REFERENCE + WINDOWS * WINDOW {
        return Err("fashion has too few samples for a stream".into());
    }
    Ok([
        subject.observe("timeline clean", clean, None)?,
        subject.observe("timeline noise", noisy, noise)?,
    ])
}

fn has_alarm(clean: &Profile, reference: usize, seed: usize) -> Result<bool> {
    let unnamed = WindowPlan {
        name: String::new(),
        positions: Vec::new(),
    };
    let plan = TimelinePlan {
        windows: vec![unnamed; WINDOWS],
        ..TimelinePlan::default()
    };
    let mut samples = shuffled(clean.observations(), reference);
    let reference = gather(clean, &samples.split_off(samples.len() - REFERENCE))?;
    let options = Options {
        seed: seed as u32,
        ..Options::default()
    };
    let mut watch = Watch::new(Some(reference), Some(&plan), &options)?;
    for window in shuffled(samples, seed).chunks(WINDOW).take(WINDOWS) {
        match watch.add("", &gather(clean, window)?)?.state {
            WindowState::Quiet => {}
            WindowState::Alarm => return Ok(true),
            state => return Err(format!("a window was not tested: {state:?}").into()),
        }
    }
    Ok(false)
}

/// The streams take turns among this many references.
pub fn alarms(data: &Path, streams: usize, references: usize) -> Result<()> {
    let [clean, _] = pools(data)?;
    let watch = |seed| has_alarm(&clean, seed % references, seed).map_err(|it| it.to_string());
    let alarmed = (0..streams).into_par_iter().map(watch);
    let alarmed = alarmed.collect::<std::result::Result<Vec<bool>, _>>()?;
    let count = |first, step| {
        alarmed
            .iter()
            .skip(first)
            .step_by(step)
            .filter(|&&it| it)
            .count()
    };
    println!(
        "{} of {streams} streams of {WINDOWS} clean windows have an alarm.",
        count(0, 1)
    );
    if references < streams {
        let counts: Vec<usize> = (0..references).map(|it| count(it, references)).collect();
        println!("By reference: {counts:?}");
    }
    Ok(())
}

/// A window's finding depends on those before it through its threshold alone, so they are left out.
pub fn step(data: &Path) -> Result<()> {
    let ([clean, noisy], options) = (pools(data)?, Options::default());
    row(
        "Stream",
        ["threshold", "in the first window", "within 2"].map(String::from),
    );
    for (name, number, windows) in [
        ("50 windows", 0, Some(WINDOWS)),
        ("endless, at window 1,000", 1_000, None),
        ("endless, at window 100,000", 100_000, None),
    ] {
        let threshold = alarm_share(options.alpha, number, windows);
        let delay = |seed| {
            let [old, new] = [&clean, &noisy].map(|it| shuffled(it.observations(), seed));
            new.chunks(WINDOW).take(2).position(|window| {
                let pooled = Pooled::new(clean.identity(), &old[..REFERENCE], window);
                Tested::new(&pooled, threshold, &options).is_some_and(|it| it.p_value <= threshold)
            })
        };
        let delays: Vec<usize> = (0..STEPS).into_par_iter().filter_map(delay).collect();
        let within = |count| {
            format!(
                "{} of {STEPS}",
                delays.iter().filter(|&&it| it < count).count()
            )
        };
        row(name, [format!("{threshold:.1e}"), within(1), within(2)]);
    }
    Ok(())
}
