//! The tests that people know, each on one view.

use ndarray::{Array2, Axis};

use crate::Options;
use crate::observation::Pooled;
use crate::options::{Method, Representation, TestName};
use crate::report::{Histogram, NotRun, Test};
use crate::stats::splits::{Splits, p_value};
use crate::stats::units::members;
use crate::stats::{columns, ks, mmd, project};
use crate::task::NEEDS_MODEL;

/// The dimensions that PCA and the random projection keep, as in Rabanser et al.
const REDUCED: usize = 32;
const BINS: usize = 30;
pub(super) const NO_ROWS: &str =
    "The profile holds no rows. Save it with its rows, or give the table itself.";

pub fn named(
    pooled: &Pooled,
    splits: &Splits,
    name: TestName,
    options: &Options,
) -> Result<Test, NotRun> {
    let missing = || NotRun::new(name, missing(pooled, name.on, options));
    if pooled.bins.is_some()
        && (pooled.identity.has_model() || name.on != Representation::Attribution)
    {
        return Err(NotRun::new(name, NO_ROWS));
    }
    if name.on == Representation::Attribution && pooled.thinning > 0 {
        let mut part = pooled.among(&pooled.attributed());
        part.thinning = 0;
        let few = "Too few samples have an attribution. Ask for this test by name.";
        let both = !part.units.counts().contains(&0);
        let splits = both.then(|| part.splits(options)).flatten();
        let test = named(&part, &splits.ok_or(NotRun::new(name, few))?, name, options)?;
        return Ok(Test {
            samples: Some(part.all.len()),
            ..test
        });
    }
    let rows = rows(pooled, name, options.seed).ok_or_else(missing)?;
    Ok(match name.method {
        Method::Mmd => {
            let statistic = mmd::kernel(rows.view()).map(|kernel| splits.distances(&kernel.into()));
            let statistic = statistic.unwrap_or_else(|| vec![0.0; splits.count()]);
            by_permutation(name.into(), &statistic, options.alpha)
        }
        Method::Ks => {
            let units = splits.units();
            if units.is_stratified() {
                return Err(NotRun::new(
                    name,
                    "It cannot compare group with group. Use mmd.",
                ));
            }
            // It needs independent samples, so the first of each unit stands for it.
            let firsts: Vec<usize> = members(units.of()).iter().map(|unit| unit[0]).collect();
            let rows = rows.select(Axis(0), &firsts);
            let (statistic, p_value) = ks::test(rows.view(), units.counts()[0]);
            let drift = p_value <= options.alpha;
            Test {
                name: name.into(),
                statistic,
                p_value,
                drift,
                permutations: None,
                samples: None,
            }
        }
    })
}

/// Projections are fitted to both sides together, so that they favour neither.
fn rows(pooled: &Pooled, name: TestName, seed: u32) -> Option<Array2<f32>> {
    let inputs = matches!(
        name.on,
        Representation::Pixels | Representation::Pca | Representation::Srp
    );
    let rows = pooled.features().filter(|_| inputs).or_else(|| {
        pooled.matrix(match name.on {
            Representation::Attribution => |it| &it.attribution,
            Representation::Softmax => |it| &it.summary,
            Representation::Embedding => |it| &it.embedding,
            Representation::Pixels | Representation::Pca | Representation::Srp => |it| &it.pixels,
            Representation::Properties => |it| &it.properties,
            Representation::Encoder => |it| &it.encoding,
        })
    })?;
    Some(match name.on {
        Representation::Pca => project::principal(rows.view(), REDUCED),
        Representation::Srp => project::sparse_random(rows.view(), REDUCED, seed),
        // Properties have no common unit.
        Representation::Properties => columns::standardise(rows.view()).0,
        _ => rows,
    })
}

fn missing(pooled: &Pooled, on: Representation, options: &Options) -> String {
    let text = pooled.identity.recipe.steps.traits().words;
    let why = match on {
        Representation::Attribution
        | Representation::Softmax
        | Representation::Embedding
        | Representation::Properties
            if !pooled.identity.has_model() =>
        {
            return NEEDS_MODEL.into();
        }
        Representation::Attribution if !options.attributions => "Attributions were turned off",
        Representation::Attribution => match &pooled.identity.undifferentiable {
            Some(why) => return format!("The model cannot be differentiated: {why}."),
            None => {
                "The profile holds no attributions made with these options. Save it with \
                 attributions, or give the samples themselves"
            }
        },
        Representation::Pixels | Representation::Pca | Representation::Srp => match text {
            true => "Texts have no pixels. Test their embedding",
            false => "A saved profile holds no pixels. Give the samples themselves",
        },
        Representation::Encoder => "Both sides must be observed with the same encoder. Give one",
        Representation::Softmax | Representation::Embedding | Representation::Properties => {
            "The model gives no such view"
        }
    };
    format!("{why}.")
}

/// A test from its statistic under every split, the observed one first.
pub(super) fn by_permutation(name: String, statistic: &[f64], alpha: f64) -> Test {
    let permuted = &statistic[1..];
    let least = permuted.iter().copied().fold(f64::MAX, f64::min);
    let most = permuted.iter().copied().fold(f64::MIN, f64::max);
    let width = ((most - least) / BINS as f64).max(1e-12);
    let mut counts = vec![0; BINS];
    for value in permuted {
        counts[(((value - least) / width) as usize).min(BINS - 1)] += 1;
    }
    let edges = (0..=BINS).map(|i| least + i as f64 * width).collect();
    let p_value = p_value(statistic);
    Test {
        name,
        statistic: statistic[0],
        p_value,
        drift: p_value <= alpha,
        permutations: Some(Histogram { edges, counts }),
        samples: None,
    }
}
