//! Verdicts before all samples are observed, and checks with fewer backward passes.

use std::sync::Mutex;

use driftloupe::analysis::{LOOKS, early};
use driftloupe::data::Pixels;
use driftloupe::job::{CheckJob, Given, JobFiles};
use driftloupe::native::{self, Progress};
use driftloupe::profile::{Against, Plan};
use driftloupe::report::EarlyVerdict;
use driftloupe::stats::draw::{scattered, shuffled};
use driftloupe::{Options, Report};

use super::scenes::bursts_of;
use super::{CLEAN, FASHION, Lab, QUICK, array, mapped, model_files, random};

#[derive(Default)]
struct Listener {
    /// The totals that were announced, and the samples so far.
    counts: Mutex<(Vec<usize>, usize)>,
    verdicts: Mutex<Vec<(usize, EarlyVerdict)>>,
}

impl Progress for Listener {
    fn start(&self, samples: usize) {
        self.counts.lock().unwrap().0.push(samples);
    }

    fn advance(&self, samples: usize) {
        self.counts.lock().unwrap().1 += samples;
    }

    fn verdict(&self, verdict: &EarlyVerdict) {
        let done = self.counts.lock().unwrap().1;
        self.verdicts.lock().unwrap().push((done, verdict.clone()));
    }
}

fn check(sides: [&[Pixels]; 2], options: &Options, watched: bool) -> (Report, Listener) {
    let given = |id: u32| Given {
        files: vec![array("images.npy", sides[id as usize])],
        id,
        ..Given::default()
    };
    let files = |_| {
        Ok(JobFiles {
            model: Some(model_files(FASHION)),
            encoder: None,
            target: given(0),
            reference: Some(given(1)),
        })
    };
    let (job, heard) = (CheckJob::new(options.clone(), false), Listener::default());
    let report = native::run(job.watched(watched), files, &heard)
        .unwrap()
        .output;
    (report, heard)
}

#[test]
fn clear_drift_is_told_once_and_early_and_the_report_is_the_same() {
    let darker = mapped(&CLEAN[..150], |level| 0.6 * level);
    let sides = [&darker, &CLEAN[150..]];
    let (report, heard) = check(sides, &Options::default(), true);
    let [(done, verdict)] = &heard.verdicts.lock().unwrap().clone()[..] else {
        panic!("there is not one verdict");
    };
    assert_eq!((*done, verdict.samples), (32, 16));
    assert!(verdict.summary.contains("darker"), "{verdict:?}");
    assert_eq!(*heard.counts.lock().unwrap(), (vec![300], 300));
    let (unwatched, heard) = check(sides, &Options::default(), false);
    assert!(heard.verdicts.lock().unwrap().is_empty());
    assert_eq!(report, unwatched);
}

#[test]
fn a_target_that_waits_for_its_reference_is_previewed() {
    let options = Options {
        subset: 100,
        ..Options::default()
    };
    let darker = mapped(&CLEAN, |level| 0.6 * level);
    let sides = [&darker, &CLEAN[..100]];
    let (report, heard) = check(sides, &options, true);
    assert_eq!(heard.verdicts.lock().unwrap().len(), 1);
    assert_eq!(report, check(sides, &options, false).0);
}

#[test]
fn clean_data_gets_no_early_verdict() {
    let (report, heard) = check([&CLEAN[..150], &CLEAN[150..]], &Options::default(), true);
    assert_eq!(report.verdict.drift, Some(false));
    assert!(heard.verdicts.lock().unwrap().is_empty());
}

/// In how many trials any look alarms on 150 + 150 clean images that come in bursts.
fn early_alarms(length: usize, trials: u32) -> usize {
    let alarms = (0..trials).filter(|&seed| {
        let (scenes, mut random) = (shuffled(300, 300 / length, seed), random(seed.into()));
        let (first, second) = scenes.split_at(150 / length);
        let sides = [first, second].map(|scenes| bursts_of(length, scenes, &mut random));
        let mut profiles = [(); 2].map(|()| QUICK.observer.profile());
        LOOKS[..3].iter().any(|&look| {
            for (side, (images, profile)) in sides.iter().zip(&mut profiles).enumerate() {
                let drawn = scattered(images.len(), look, seed + side as u32);
                for &at in &drawn[profile.used()..] {
                    QUICK.observe(at, &images[at], profile);
                }
            }
            early(&profiles[0], &profiles[1], &QUICK.options).is_some()
        })
    });
    alarms.count()
}

#[test]
fn bursts_seldom_alarm_early() {
    let trials = std::env::var("TRIALS").map_or(8, |count| count.parse().unwrap());
    let alarms = [1, 3, 6, 15, 25, 50].map(|length| early_alarms(length, trials));
    println!("{alarms:?} of {trials}");
    assert!(
        alarms.iter().sum::<usize>() <= 1 + trials as usize / 16,
        "{alarms:?}"
    );
}

#[test]
fn every_beginning_of_a_scattered_draw_is_spread_out() {
    for seed in 0..20 {
        let mut all = scattered(200, 500, seed);
        let mut first = all[..16].to_vec();
        first.sort_unstable();
        assert!(
            first
                .windows(2)
                .all(|pair| (6..=20).contains(&(pair[1] - pair[0])))
        );
        all.sort_unstable();
        assert_eq!(all, Vec::from_iter(0..200));
    }
}

#[test]
fn the_attribution_test_uses_all_samples_only_when_it_is_asked_for() {
    let samples = |options: Options| {
        let (report, _) = check([&CLEAN[..150], &CLEAN[150..]], &options, false);
        let test = report
            .tests
            .into_iter()
            .find(|it| it.name == "mmd:attribution");
        test.unwrap().samples
    };
    assert!((120..180).contains(&samples(Options::default()).unwrap()));
    let named = serde_json::from_str(r#"{"tests": ["mmd:attribution"]}"#).unwrap();
    assert_eq!(samples(named), None);
}

#[test]
fn thinned_attributions_keep_their_level_with_sides_of_unequal_size() {
    let options = Options {
        permutations: Some(99),
        ..Options::default()
    };
    let plan = Plan::check(&options, Against::Samples).thinned(160, &options);
    assert_eq!(plan.thinning, 2);
    let lab = Lab::planned(FASHION, options, plan);
    let alarms = (0..30).filter(|&seed| {
        let images = Vec::from_iter(shuffled(300, 130, seed).iter().map(|&at| CLEAN[at].clone()));
        let report = lab.check(&images[..30], &images[30..]);
        let view = report.views.iter().find(|view| view.name == "attribution");
        view.unwrap().p_value <= 0.1
    });
    assert!(alarms.count() <= 7);
}
