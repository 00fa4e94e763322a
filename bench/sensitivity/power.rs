//! The number of new samples that a test needs for 80% power.

use std::collections::{BTreeMap, HashMap};

use driftloupe::TestName;
use driftloupe::analysis::named;
use driftloupe::modality::image::Shift;
use driftloupe::stats::ks;
use ndarray::Array2;

use crate::Result;
use crate::set::{Case, REFERENCE, Set, Trial};

const SIZES: [usize; 8] = [2, 3, 5, 10, 20, 50, 100, 200];
/// What a case counts as where the largest size does not suffice.
const NOT_FOUND: f64 = 400.0;
const TRIALS: u32 = 30;
const POWER: f64 = 0.8;
const ALPHA: f64 = 0.05;

/// Each shift on all, half and a fifth of the target.
fn in_parts(set: &Set, shifts: &[(Shift, f64)]) -> Result<Vec<Case>> {
    let mut cases = Vec::new();
    for &(shift, strength) in shifts {
        let whole = set.shift(shift, strength)?;
        cases.extend([1.0, 0.5, 0.2].map(|share| Case {
            name: format!("{} on {share}", whole.name),
            samples: whole.samples.clone(),
            share,
        }));
    }
    Ok(cases)
}

pub fn fgsm(set: &Set) -> (Shift, f64) {
    (Shift::Fgsm, if set.grey() { 12.75 } else { 2.0 })
}

const PIXEL_SHIFTS: [(Shift, f64); 6] = [
    (Shift::Noise, 10.0),
    (Shift::Affine, 10.0),
    (Shift::Blur, 0.6),
    (Shift::Darkness, 0.2),
    (Shift::Contrast, 0.25),
    (Shift::Cutout, 0.25),
];

pub fn protocol(set: &Set) -> Result<Vec<Case>> {
    let mut cases = in_parts(set, &[&PIXEL_SHIFTS[..], &[fgsm(set)]].concat())?;
    // ImageNet's classes are sorted by kind, so its first fifth is a group, like two digits.
    let count = set.class_count();
    let kept = |class| {
        if count > 100 {
            class >= count / 5
        } else {
            class % 10 >= 2
        }
    };
    cases.push(set.classes("knock-out", kept));
    Ok(cases)
}

fn other_shifts(set: &Set) -> [(Shift, f64); 4] {
    let last = if set.grey() {
        (Shift::Rotation, 90.0)
    } else {
        (Shift::Colour, 0.1)
    };
    [
        (Shift::Jpeg, 40.0),
        (Shift::Flip, 1.0),
        (Shift::Brightness, 25.0),
        last,
    ]
}

pub fn held_out(set: &Set) -> Result<Vec<Case>> {
    in_parts(set, &other_shifts(set))
}

pub fn verdict(trial: &Trial) -> bool {
    trial.drift()
}

pub fn named_test(trial: &Trial, name: TestName, set: &Set) -> bool {
    let test = trial
        .parts()
        .map(|(pooled, splits)| named(pooled, splits, name, &set.options));
    test.is_some_and(|test| test.is_ok_and(|test| test.drift))
}

/// KS with Bonferroni on the mean and deviation of the grey levels, the fine detail and the colour
/// balance: the best of the tests that other tools offer.
fn rival(trial: &Trial) -> bool {
    let pooled = &trial.comparison.pooled;
    let basic = ["brightness", "contrast", "detail", "warmth", "tint"];
    let columns: Vec<_> = basic
        .iter()
        .filter_map(|name| pooled.property(name))
        .collect();
    let shape = (pooled.all.len(), columns.len());
    let rows = Array2::from_shape_fn(shape, |(i, j)| columns[j][i] as f32);
    ks::test(rows.view(), pooled.reference).1 <= ALPHA
}

/// The trials of one case, by size and seed. All tests see the same ones.
struct Trials<'a> {
    set: &'a Set,
    case: &'a Case,
    drawn: HashMap<(usize, u32), Trial<'a>>,
}

impl<'a> Trials<'a> {
    fn new(set: &'a Set, case: &'a Case) -> Self {
        Self {
            set,
            case,
            drawn: HashMap::new(),
        }
    }

    /// It stops once the power is plainly far from 80%.
    fn power(&mut self, size: usize, test: &dyn Fn(&Trial) -> bool) -> f64 {
        let mut found = 0;
        for done in 1..=TRIALS {
            let draw = || self.set.trial(self.case, [REFERENCE, size], done);
            let trial = self.drawn.entry((size, done)).or_insert_with(draw);
            found += u32::from(test(trial));
            if (done >= 6 && 3 * found < done) || (done == 15 && found == done) {
                return f64::from(found) / f64::from(done);
            }
        }
        f64::from(found) / f64::from(TRIALS)
    }

    /// Walks from one of the sizes to the two that enclose 80%, and interpolates in the logarithm.
    fn needed(&mut self, mut at: usize, test: &dyn Fn(&Trial) -> bool) -> f64 {
        let mut here = self.power(SIZES[at], test);
        loop {
            let next = if here >= POWER {
                at.checked_sub(1)
            } else {
                Some(at + 1)
            };
            let Some(next) = next.filter(|&next| next < SIZES.len()) else {
                return if here >= POWER {
                    SIZES[0] as f64
                } else {
                    NOT_FOUND
                };
            };
            let there = self.power(SIZES[next], test);
            if (here >= POWER) != (there >= POWER) {
                let [from, to] = [at, next].map(|place| SIZES[place] as f64);
                return from * (to / from).powf((POWER - here) / (there - here));
            }
            (at, here) = (next, there);
        }
    }
}

fn geometric_mean(values: &[f64]) -> f64 {
    (values.iter().map(|it| it.ln()).sum::<f64>() / values.len() as f64).exp()
}

pub fn against_rival(set: &Set, cases: &[Case]) {
    let (mut ours, mut theirs) = (Vec::new(), Vec::new());
    for case in cases {
        let mut trials = Trials::new(set, case);
        let own = trials.needed((2.0 / case.share.sqrt()) as usize, &verdict);
        let other = trials.needed(SIZES.len() - 2, &rival);
        println!("{:24} verdict {own:3.0}  rival {other:3.0}", case.name);
        ours.push(own);
        theirs.push(other);
    }
    let [ours, theirs] = [ours, theirs].map(|it| geometric_mean(&it));
    println!(
        "geometric mean: verdict {ours:.1}, rival {theirs:.1}, {:.1} times fewer",
        theirs / ours
    );
}

/// `bare` is the same set without its model.
pub fn without_model(set: &Set, bare: &Set) -> Result<()> {
    for (name, shifts) in [
        ("pixel shifts", &PIXEL_SHIFTS[..]),
        ("other shifts", &other_shifts(set)),
    ] {
        let mut means = Vec::new();
        for set in [set, bare] {
            let cases = in_parts(set, shifts)?;
            let sizes = Vec::from_iter(cases.iter().map(|case| {
                Trials::new(set, case).needed((2.0 / case.share.sqrt()) as usize, &verdict)
            }));
            println!("{sizes:.0?}");
            means.push(geometric_mean(&sizes));
        }
        println!(
            "{name}: {:.1} with the model, {:.1} without, {:.2} times as many",
            means[0],
            means[1],
            means[1] / means[0]
        );
    }
    Ok(())
}

pub fn singles(set: &Set, cases: &[Case]) -> Result<()> {
    let mut sizes = BTreeMap::<String, Vec<f64>>::new();
    for case in cases {
        let mut trials = Trials::new(set, case);
        for view in [
            "properties",
            "attribution",
            "softmax",
            "embedding",
            "pixels",
            "pca",
            "srp",
        ] {
            for name in ["ks", "mmd"].map(|method| format!("{method}:{view}")) {
                let test = name.parse()?;
                let alarms = |trial: &Trial| named_test(trial, test, set);
                let start = if view == "properties" {
                    4
                } else {
                    SIZES.len() - 1
                };
                sizes
                    .entry(name)
                    .or_default()
                    .push(trials.needed(start, &alarms));
            }
        }
    }
    for (name, sizes) in sizes {
        println!("{name:16} {:.1}", geometric_mean(&sizes));
    }
    Ok(())
}
