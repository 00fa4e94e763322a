//! Saved profiles and reports: old, damaged and made by other programs.

use std::sync::LazyLock;

use driftloupe::profile::{Contents, Profile};
use driftloupe::report::Saved;
use driftloupe::{Options, Report, analysis};
use proptest::prelude::*;
use proptest::sample::Index;
use safetensors::tensor::TensorView;
use safetensors::{Dtype, SafeTensors};
use serde_json::{Value, json};

use super::{CLEAN, FASHION, LAB, Lab, in_project, noisy};

static SAVED: LazyLock<Vec<u8>> = LazyLock::new(|| {
    let lab = Lab::new(
        FASHION,
        Options {
            batch_size: Some(4),
            ..Options::default()
        },
    );
    lab.profile(&noisy(&CLEAN[..6], 20.0))
        .to_bytes(Contents::Everything)
        .unwrap()
});
static TARGET: LazyLock<Profile> = LazyLock::new(|| LAB.profile(&CLEAN[6..12]));

/// Writes a changed profile with a right checksum, as `docs/profiles.md` defines it.
fn rewritten(change: impl FnOnce(&mut Value, &mut [(String, Vec<u8>)])) -> Vec<u8> {
    rewrite(&SAVED, change)
}

fn rewrite(saved: &[u8], change: impl FnOnce(&mut Value, &mut [(String, Vec<u8>)])) -> Vec<u8> {
    let metadata = SafeTensors::read_metadata(saved).unwrap().1;
    let mut header =
        serde_json::from_str(&metadata.metadata().as_ref().unwrap()["driftloupe"]).unwrap();
    let file = SafeTensors::deserialize(saved).unwrap();
    let tensors = file.iter().filter(|(name, _)| *name != "checksum");
    let mut tensors: Vec<_> = tensors
        .map(|(name, it)| (name.to_string(), it.data().to_vec()))
        .collect();
    tensors.sort();
    change(&mut header, &mut tensors);
    let header = header.to_string();
    let content = tensors
        .iter()
        .flat_map(|(name, bytes)| name.bytes().chain(bytes.iter().copied()));
    let sum = xxhash_rust::xxh3::xxh3_128(&header.bytes().chain(content).collect::<Vec<u8>>());
    tensors.push(("checksum".into(), sum.to_le_bytes().into()));
    let views = tensors.iter().map(|(name, bytes)| {
        (
            name,
            TensorView::new(Dtype::U8, vec![bytes.len()], bytes).unwrap(),
        )
    });
    safetensors::serialize(views, Some([("driftloupe".into(), header)].into())).unwrap()
}

fn pointers(value: &Value, path: String, found: &mut Vec<String>) {
    match value {
        Value::Array(items) => items
            .iter()
            .take(1)
            .for_each(|it| pointers(it, format!("{path}/0"), found)),
        Value::Object(fields) => fields
            .iter()
            .for_each(|(key, it)| pointers(it, format!("{path}/{key}"), found)),
        _ => {}
    }
    found.push(path);
}

/// Whatever opens must be usable without a panic.
fn exercise(bytes: &[u8]) {
    if let Ok(profile) = Profile::from_bytes("changed", bytes) {
        let options = Options {
            permutations: Some(39),
            ..Options::default()
        };
        for (target, reference) in [
            (&profile, None),
            (&*TARGET, Some(&profile)),
            (&profile, Some(&profile)),
        ] {
            drop(analysis::check(target, reference, &options));
        }
        drop(profile.clone().merge("itself", profile));
    }
}

#[test]
fn the_first_releases_profile_still_opens_and_matches_its_samples() {
    let saved = std::fs::read(in_project("tests/fixtures/profiles/version-1.profile")).unwrap();
    let saved = Profile::from_bytes("version-1.profile", &saved).unwrap();
    let mut options = Options::default();
    (options.recipe.mean, options.recipe.std) = (Some(vec![0.5]), Some(vec![0.2]));
    options.recipe.transparency = Some(driftloupe::modality::Transparency::White);
    let lab = Lab::new("tests/fixtures/models/residual/model.onnx", options);
    let mut fresh = lab.observer.profile();
    for (position, sample) in lab
        .read("tests/fixtures/models/residual/input.npy")
        .into_iter()
        .enumerate()
    {
        lab.add(position, Ok(sample), &mut fresh);
    }
    assert_eq!(saved.observations().len(), fresh.observations().len());
    for old in saved.observations() {
        let new = fresh.observations().find(|it| it.hash == old.hash).unwrap();
        let [old, new] = [old, new].map(|it| {
            [
                &it.mean[..],
                &it.variance,
                &it.embedding,
                &it.properties,
                &it.attribution,
            ]
            .concat()
        });
        assert!(
            old.len() == new.len()
                && old
                    .iter()
                    .zip(new)
                    .all(|(a, b)| (a - b).abs() < 1e-3 * (1.0 + a.abs()))
        );
    }
    let report = analysis::check(&fresh, Some(&saved), &lab.options).unwrap();
    assert!(report.scores.unwrap().scores.wasserstein < 1e-6);
}

#[test]
fn a_report_of_the_first_release_still_opens() {
    let json = std::fs::read(in_project("tests/fixtures/reports/version-1.json")).unwrap();
    let report = Report::from_json("version-1.json", &json).unwrap();
    assert_eq!(
        (
            report.verdict.drift,
            report.target.used,
            report.groups.len()
        ),
        (Some(true), 100, 0)
    );
    assert!(driftloupe::export::html(&report, &[]).contains(&report.causes[0].summary));
}

#[test]
fn no_value_in_a_tally_causes_a_panic() {
    let rows = super::gaussian_rows(30, &mut super::random(0));
    let files = || vec![super::table("rows.csv", &rows)];
    let tally = Lab::saving(super::ROWS, Options::default(), Default::default()).files(files());
    let (bytes, target) = (
        analysis::save(&tally, None).unwrap(),
        super::TABLES.files(files()),
    );
    let (mut places, mut opened) = (Vec::new(), 0);
    rewrite(&bytes, |header, _| {
        pointers(&header["tally"], "/tally".into(), &mut places)
    });
    for place in places {
        for value in [
            json!(0),
            json!(30),
            json!(u32::MAX),
            json!(u64::MAX),
            json!([]),
            json!(true),
        ] {
            let changed = rewrite(&bytes, |header, _| {
                *header.pointer_mut(&place).unwrap() = value
            });
            if let Ok(profile) = Profile::from_bytes("changed", &changed) {
                drop(analysis::check(
                    &target,
                    Some(&profile),
                    &super::TABLES.options,
                ));
                drop(profile.clone().merge("itself", profile));
                opened += 1;
            }
        }
    }
    assert!(opened > 5, "{opened}");
}

#[test]
fn a_later_format_is_refused_with_the_remedy() {
    assert!(Profile::from_bytes("same", &rewritten(|_, _| {})).is_ok());
    let later = rewritten(|header, _| *header = json!({ "version": 3 }));
    assert_eq!(
        Profile::from_bytes("later", &later).unwrap_err().remedy,
        "Update driftloupe"
    );
    assert_eq!(
        Report::from_json("later", br#"{"version": 2}"#)
            .unwrap_err()
            .remedy,
        "Update driftloupe"
    );
    assert!(Report::from_json("cut", br#"{"version": 1, "verdict": {"drift": false}}"#).is_err());
    let checkpoint =
        std::fs::read(in_project("tests/fixtures/models/folded/model.safetensors")).unwrap();
    assert!(
        Profile::from_bytes("model", &checkpoint)
            .unwrap_err()
            .cause
            .contains("no profile")
    );
}

#[test]
fn a_shard_outside_its_set_is_damage() {
    for (number, of) in [(0, 2), (3, 2), (1, 0)] {
        let shard = json!({ "number": number, "of": of, "data": "" });
        let bytes = rewritten(|header, _| header["shard"] = shard);
        let error = Profile::from_bytes("changed", &bytes).unwrap_err();
        assert!(error.cause.contains("shard is invalid"), "{error}");
    }
}

#[test]
fn no_value_in_a_header_causes_a_panic() {
    let mut places = Vec::new();
    rewritten(|header, _| pointers(header, String::new(), &mut places));
    assert!(places.len() > 40);
    for place in places {
        for value in [
            json!(0),
            json!(1),
            json!(u64::MAX),
            json!(null),
            json!([]),
            json!([9, 99_999]),
            json!(false),
        ] {
            exercise(&rewritten(|header, _| {
                *header.pointer_mut(&place).unwrap() = value
            }));
        }
    }
}

#[test]
fn a_changed_report_is_refused_or_exported() {
    let report = LAB.check(&noisy(&CLEAN[..12], 20.0), &CLEAN[12..30]);
    let whole = serde_json::to_value(&report).unwrap();
    let open = |json: &Value| Saved::from_json("report.json", json.to_string().as_bytes());
    assert_eq!(open(&whole).unwrap(), Saved::Check(Box::new(report)));
    let mut places = Vec::new();
    pointers(&whole, String::new(), &mut places);
    let (mut opened, mut refused) = (0, 0);
    for place in places {
        for value in [json!(0), json!(-1e300), json!(null), json!([]), json!("")] {
            let mut changed = whole.clone();
            *changed.pointer_mut(&place).unwrap() = value;
            match open(&changed) {
                Ok(Saved::Check(report)) => {
                    assert_ne!(report.verdict.drift, Some(false), "{place}");
                    assert!(
                        driftloupe::export::html(&report, &[]).contains("</html>"),
                        "{place}"
                    );
                    assert!(
                        driftloupe::export::csv(&report).starts_with("part,"),
                        "{place}"
                    );
                    opened += 1;
                }
                Ok(other) => panic!("{place}: {other:?}"),
                Err(error) => {
                    assert_eq!(error.subject, "report.json");
                    refused += 1;
                }
            }
        }
    }
    assert!(opened > 100 && refused > 100, "{opened}, {refused}");
}

proptest! {
    #![proptest_config(crate::seeded(256, 0))]

    #[test]
    fn damage_is_refused_or_changes_nothing(place: Index, in_header: bool, bit in 0..8u8, cut: bool) {
        let mut bytes = SAVED.clone();
        let place = place.index(if in_header { 4_000 } else { bytes.len() });
        if cut {
            bytes.truncate(place);
        } else {
            bytes[place] ^= 1u8 << bit;
        }
        if let Ok(profile) = Profile::from_bytes("damaged", &bytes) {
            prop_assert!(profile == Profile::from_bytes("whole", &SAVED).unwrap());
        }
    }

    #[test]
    fn no_value_in_a_tensor_causes_a_panic(tensor: Index, place: Index, value: [u8; 4], all: bool, cut in prop::bool::weighted(0.2)) {
        exercise(&rewritten(|_, tensors| {
            let bytes = &mut tensor.get_mut(tensors).1;
            let place = place.index(bytes.len() / 4);
            let words = bytes.as_chunks_mut::<4>().0.iter_mut().enumerate();
            words.filter(|(i, _)| all || *i == place).for_each(|(_, word)| word.copy_from_slice(&value));
            bytes.truncate(if cut { place * 4 } else { bytes.len() });
        }));
    }
}

#[test]
fn a_target_is_observed_in_the_arithmetic_of_its_saved_reference() {
    use driftloupe::job::{CheckJob, Job};
    let answer = |reference: &str| {
        let data = vec![in_project("www/public/samples/shelves-at-dusk.zip")];
        let model = vec![in_project("www/public/samples/shelves.onnx")];
        let mut paths = driftloupe::native::Paths::new(model, data);
        paths.reference = vec![in_project(reference)];
        let needs = CheckJob::new(Options::default(), false).needs(0);
        let worker = driftloupe::native::hire(needs, paths.files(0).unwrap()).unwrap();
        let setup = &worker.observer().setup;
        let noise = &setup.identity.recipe.steps.noise()[0];
        let pass = setup.model.as_ref().unwrap().forward(noise).unwrap();
        (setup.plan.settings().narrow, pass.embedding)
    };
    let older = answer("tests/fixtures/profiles/shelves-version-1.profile");
    let fresh = answer("www/public/samples/shelves-by-day.zip");
    assert_eq!((older.0, fresh.0), (false, true));
    assert_eq!(older.1 != fresh.1, cfg!(target_arch = "x86_64"));
}
