//! Profiles under any order, division and size.

use driftloupe::profile::{Against, Contents, Plan, Profile};
use driftloupe::{Error, Options, analysis};
use rand::RngExt;
use rand::seq::SliceRandom;

use super::{CLEAN, FASHION, LAB, LABELLED, Lab, noisy, random};

fn reopened(profile: &Profile, contents: Contents) -> Profile {
    Profile::from_bytes("saved", &profile.to_bytes(contents).unwrap()).unwrap()
}

#[test]
fn neither_order_nor_division_changes_a_profile() {
    let lab = Lab::new(
        FASHION,
        Options {
            subset: 12,
            batch_size: Some(7),
            svd: Some(0.5),
            ..Options::default()
        },
    );
    let images = [&CLEAN[..30], &CLEAN[..10]].concat();
    let add = |position: usize, profile: &mut Profile| match position {
        17 => lab.add(
            position,
            Err(Error::new("bad.png", "is cut off", "Copy it again")),
            profile,
        ),
        _ => lab.observe(position, &images[position], profile),
    };
    let mut whole = lab.observer.profile();
    (0..images.len()).for_each(|position| add(position, &mut whole));
    assert_eq!((whole.used(), whole.observations().len()), (39, 12));
    for seed in 0..4 {
        let mut random = random(seed);
        let mut order: Vec<usize> = (0..images.len()).collect();
        order.shuffle(&mut random);
        let mut merged = lab.observer.profile();
        for chunk in order.chunks(random.random_range(1..20u32) as usize) {
            let mut part = reopened(&merged.blank(), Contents::Everything);
            chunk.iter().for_each(|&position| add(position, &mut part));
            merged
                .merge("part", reopened(&part, Contents::Everything))
                .unwrap();
        }
        assert!(merged == whole, "seed {seed}");
    }
}

#[test]
fn a_large_set_is_sampled_at_random_in_bounded_memory() {
    let lab = Lab::new(
        FASHION,
        Options {
            subset: 60,
            ..Options::default()
        },
    );
    let mut by_class = LABELLED.clone();
    by_class.sort_by(|a, b| a.1.cmp(&b.1));
    let images: Vec<_> = by_class.iter().map(|it| it.0.clone()).collect();
    let (all, few) = (lab.profile(&images), lab.profile(&images[..60]));
    let class =
        |it: &driftloupe::observation::Observation| &by_class[it.id.as_ref().unwrap().position].1;
    assert!(std::collections::BTreeSet::from_iter(all.observations().map(class)).len() >= 9);
    let [large, small] = [&all, &few].map(|it| it.to_bytes(Contents::Saved).unwrap().len());
    assert!(large < small + 100);
    let report = analysis::check(&all, None, &lab.options).unwrap();
    assert_eq!((report.target.used, report.target.tested), (300, 60));
    assert!(report.notes.iter().any(|note| note.contains("a random 60")));
}

#[test]
fn the_subset_is_a_fair_draw_of_samples_and_not_of_contents() {
    let lab = Lab::new(
        FASHION,
        Options {
            subset: 100,
            ..super::quick()
        },
    );
    let images = [&CLEAN[..], &vec![CLEAN[0].clone(); 300]].concat();
    let profile = lab.profile(&images);
    let copies = profile
        .observations()
        .filter(|it| it.place.position >= Some(300))
        .count();
    assert!((38..=62).contains(&copies), "{copies}");
}

#[test]
fn views_that_were_made_differently_are_not_compared() {
    let ours = LAB.profile(&CLEAN[..5]);
    let logit = Options {
        of: driftloupe::model::Of::Logit,
        ..Options::default()
    };
    let smooth = Options {
        smoothgrad: Some(2),
        ..Options::default()
    };
    for (options, cause) in [(logit, "of the logit"), (smooth, "SmoothGrad")] {
        let theirs = Lab::new(FASHION, options).profile(&CLEAN[5..10]);
        let error = analysis::check(&ours, Some(&theirs), &LAB.options).unwrap_err();
        assert!(error.cause.contains(cause), "{error}");
    }
}

#[test]
fn a_saved_profile_holds_no_names_pixels_or_attributions() {
    let lab = Lab::new(
        FASHION,
        Options {
            tests: vec!["ks:pixels".parse().unwrap()],
            ..Options::default()
        },
    );
    let mut profile = lab.profile(&CLEAN[..5]);
    profile.skip(
        None,
        &Error::new("image-bad.zip", "is cut off", "Copy it again"),
    );
    profile.note("image-000.png is odd");
    let names = |contents| {
        profile
            .to_bytes(contents)
            .unwrap()
            .windows(6)
            .any(|it| it == b"image-")
    };
    assert!(
        names(Contents::Everything)
            && !names(Contents::Saved)
            && !names(Contents::WithAttributions)
    );
    let saved = reopened(&profile, Contents::Saved);
    assert!(
        saved
            .observations()
            .all(|it| it.pixels.is_empty() && it.attribution.is_empty())
    );
    assert!(!Plan::check(&lab.options, Against::Profile(saved.plan())).attributed);
    let report = analysis::check(&lab.profile(&CLEAN[5..10]), Some(&saved), &lab.options).unwrap();
    assert!(report.verdict.p_value.is_some() && report.reference.unwrap().skipped_count == 1);
    for test in ["ks:pixels", "mmd:attribution"] {
        assert!(
            report
                .not_run
                .iter()
                .any(|it| it.what == test && it.why.contains("profile"))
        );
    }
}

#[test]
fn a_check_against_a_saved_profile_equals_one_against_its_samples() {
    let (target, reference) = (
        LAB.profile(&noisy(&CLEAN[..20], 2.0)),
        LAB.profile(&CLEAN[20..60]),
    );
    let options = Options {
        seed: 5,
        ..Options::default()
    };
    let [a, b] = [
        &reference,
        &reopened(&reference, Contents::WithAttributions),
    ]
    .map(|reference| analysis::check(&target, Some(reference), &options).unwrap());
    assert_eq!(
        (a.verdict, a.scores, a.tests, a.causes, a.views),
        (b.verdict, b.scores, b.tests, b.causes, b.views)
    );
}

#[test]
fn another_model_recipe_or_plan_is_refused_by_what_differs() {
    let ours = LAB.profile(&CLEAN[..5]);
    let mut rescaled = Options::default();
    rescaled.recipe.mean = Some(vec![0.123]);
    for (lab, cause) in [
        (
            Lab::new("www/public/samples/shoes.onnx", Options::default()),
            "shoes.onnx",
        ),
        (Lab::new(FASHION, rescaled), "mean 0.123"),
    ] {
        let theirs = lab.profile(&CLEAN[5..10]);
        assert!(
            analysis::check(&ours, Some(&theirs), &LAB.options)
                .unwrap_err()
                .cause
                .contains(cause)
        );
        assert!(
            ours.clone()
                .merge("part", theirs)
                .unwrap_err()
                .cause
                .contains(cause)
        );
    }
    let reseeded = Lab::new(
        FASHION,
        Options {
            seed: 1,
            ..Options::default()
        },
    )
    .profile(&CLEAN[5..10]);
    let mut unchanged = ours.clone();
    assert!(
        unchanged
            .merge("part", reseeded)
            .unwrap_err()
            .cause
            .contains("seed 1 against 0")
    );
    assert!(unchanged == ours);
}
