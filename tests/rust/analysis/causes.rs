//! The first cause of a pure shift.

use std::sync::Arc;

use driftloupe::analysis;
use driftloupe::data::Pixels;
use driftloupe::evidence::Cause;
use driftloupe::modality::image::Picture;
use driftloupe::modality::text::Text;
use driftloupe::modality::{Content, Recipe, Sample, Steps};
use driftloupe::model::Input;
use driftloupe::observation::{Identity, Observation, Pooled};
use driftloupe::words::{figures, percents, wholes};
use ndarray::{Axis, s};
use rand::RngExt;
use rand::seq::SliceRandom;

use super::{CLEAN, LAB, LABELLED, mapped, noisy, normal, random};

#[test]
fn a_pure_shift_of_images_is_named_first() {
    let (target, reference) = (&CLEAN[..50], &CLEAN[100..]);
    let blurred = target.iter().map(|image| {
        Pixels::from_shape_fn(image.dim(), |(y, x, _)| {
            let window = image.slice(s![y..28.min(y + 2), x..28.min(x + 2), 0]);
            window.mapv(f32::from).mean().unwrap().round() as u8
        })
    });
    let enlarged = target
        .iter()
        .map(|image| Pixels::from_shape_fn((84, 84, 1), |(y, x, _)| image[(y / 3, x / 3, 0)]));
    let few: Vec<&String> = LABELLED.iter().map(|it| &it.1).take(3).collect();
    let some_classes = LABELLED[..150]
        .iter()
        .filter(|it| few.contains(&&it.1))
        .map(|it| it.0.clone());
    for (property, word, target, reference) in [
        (
            "brightness",
            "darker",
            mapped(target, |level| level * 0.7),
            reference,
        ),
        (
            "brightness",
            "brighter",
            mapped(target, |level| level + 30.0),
            reference,
        ),
        (
            "contrast",
            "less",
            mapped(target, |level| 73.0 + (level - 73.0) * 0.7),
            reference,
        ),
        ("sharpness", "blurrier", blurred.collect(), reference),
        ("noise", "more", noisy(target, 10.0), reference),
        ("resolution", "84 pixels", enlarged.collect(), reference),
        ("class mix", "from", some_classes.collect(), &CLEAN[150..]),
    ] {
        let causes = LAB.check(&target, reference).causes;
        let summaries: Vec<_> = causes.iter().map(|it| &it.summary).collect();
        assert!(
            causes[0].property == property && causes[0].summary.contains(word),
            "{property}: {summaries:?}"
        );
    }
}

#[test]
fn fog_is_less_contrast_and_not_more_sharpness() {
    let causes = LAB
        .check(
            &mapped(&CLEAN[..100], |level| 0.15 * level + 190.0),
            &CLEAN[100..],
        )
        .causes;
    let summaries: Vec<_> = causes.iter().map(|it| it.summary.as_str()).collect();
    assert!(summaries[0].ends_with("less contrast."), "{summaries:?}");
    assert!(
        summaries.iter().all(|it| !it.contains("sharper")),
        "{summaries:?}"
    );
}

#[test]
fn a_new_mix_of_classes_brings_no_other_cause() {
    for classes in [["sandal", "bag"], ["trouser", "dress"], ["coat", "shirt"]] {
        let chosen = LABELLED[..150]
            .iter()
            .filter(|it| classes.contains(&it.1.as_str()));
        let causes = LAB
            .check(
                &chosen.map(|it| it.0.clone()).collect::<Vec<_>>(),
                &CLEAN[150..],
            )
            .causes;
        assert_eq!(
            causes.iter().map(|it| &it.property).collect::<Vec<_>>(),
            ["class mix"]
        );
    }
}

#[test]
fn two_numbers_of_a_change_never_read_alike() {
    assert_eq!(figures([41.91, 41.93]), ["41.91", "41.93"]);
    assert_eq!(figures([0.1, 2.0]), ["0.100", "2.00"]);
    assert_eq!(wholes([29.1, 29.4]), ["29.1", "29.4"]);
    assert_eq!(wholes([-0.2, 0.2]), ["-0.2", "0.2"]);
    assert_eq!(percents([0.101, 0.104]), ["10.1%", "10.4%"]);
    assert_eq!(percents([0.0, 0.995]), ["0%", "99.5%"]);
}

#[test]
fn the_words_and_phrases_that_changed_are_named_and_no_others() {
    let steps = Steps::Text(driftloupe::modality::text::TextSteps {
        tokenizer: String::new(),
        max_tokens: 512,
        ..Default::default()
    });
    let summary = |before: &str, after: &str, longer: u32| {
        let mut random = random(0);
        let causes = causes(steps.clone(), |target| {
            let length = random.random_range(20..40) + longer * u32::from(target);
            let mut words: Vec<String> = (0..length)
                .map(|_| format!("w{}", random.random_range(0..60u32)))
                .collect();
            if random.random_bool(0.7) {
                words.extend(
                    if target { after } else { before }
                        .split(' ')
                        .map(String::from),
                );
            }
            let length = words.len();
            let text = Text {
                tokens: vec!["w".into(); length],
                words,
                length,
                unknown: 0,
                truncated: false,
            };
            (Arc::new(text), Vec::new())
        });
        causes
            .into_iter()
            .find(|it| it.property == "words")
            .map(|it| it.summary)
    };
    let swapped = summary("movie", "video game", 0).unwrap();
    let quoted: Vec<&str> = swapped.split(['“', '”']).skip(1).step_by(2).collect();
    assert_eq!(quoted, ["video game", "movie"], "{swapped}");
    assert!(
        swapped.starts_with("Now more common: “video game”"),
        "{swapped}"
    );
    assert_eq!(summary("movie", "movie", 60), None);
}

#[test]
fn two_shifts_at_once_are_both_named() {
    let causes = LAB
        .check(
            &noisy(&mapped(&CLEAN[..100], |level| level * 0.6), 8.0),
            &CLEAN[100..],
        )
        .causes;
    for property in ["noise", "brightness"] {
        assert!(
            causes.iter().any(|cause| cause.property == property),
            "{property}"
        );
    }
}

/// The causes among samples that the model cannot tell apart: 100 in the reference, then 50.
fn causes(
    steps: Steps,
    mut sample: impl FnMut(bool) -> (Arc<dyn Content>, Vec<f32>),
) -> Vec<Cause> {
    let identity = &LAB.observer.setup.identity;
    let identity = Identity {
        recipe: Recipe {
            steps,
            ..identity.recipe.clone()
        },
        ..identity.clone()
    };
    let observations = (0..150).map(|i| {
        let (content, pixels) = sample(i >= 100);
        let input = Input::Tensor(ndarray::arr1(&pixels).into_dyn());
        let sample = Sample {
            name: String::new(),
            label: None,
            origin: Default::default(),
            hash: 0,
            input,
            content,
        };
        Observation {
            properties: sample.properties(),
            words: sample.content.words().to_vec(),
            pixels,
            ..Observation::default()
        }
    });
    let observations: Vec<Observation> = observations.collect();
    let all: Vec<&Observation> = observations.iter().collect();
    assert_eq!(
        all[0].properties.len(),
        identity.recipe.steps.properties().len()
    );
    let pooled = Pooled::new(&identity, &all[..100], &all[100..]);
    analysis::reasons(&pooled, &pooled.splits(&LAB.options).unwrap()).causes
}

#[test]
fn a_cast_is_named_and_a_shift_without_a_name_says_so() {
    let mut steps = LAB.observer.setup.identity.recipe.image().unwrap().clone();
    (steps.mean, steps.std) = (vec![0.0; 3], vec![1.0; 3]);
    let first = |change: fn(Pixels) -> Pixels| {
        let (mut images, mut random) = (CLEAN.iter(), random(0));
        let causes = causes(Steps::Image(steps.clone()), |target| {
            let (grey, gains) = (
                images.next().unwrap(),
                [(); 3].map(|()| random.random_range(0.6..0.8)),
            );
            let pixels = Pixels::from_shape_fn((28, 28, 3), |(y, x, c)| {
                (f32::from(grey[(y, x, 0)]) * gains[c]) as u8
            });
            let pixels = if target { change(pixels) } else { pixels };
            (Arc::new(Picture::whole(pixels, (28, 28))), Vec::new())
        });
        causes[0].summary.clone()
    };
    let redder = first(|mut image| {
        image
            .index_axis_mut(Axis(2), 0)
            .mapv_inplace(|it| it + it / 5);
        image
    });
    assert!(redder.contains("redder"), "{redder}");
    let vivid = first(|image| {
        let grey = image.mapv(f32::from).mean_axis(Axis(2)).unwrap();
        Pixels::from_shape_fn(image.dim(), |(y, x, c)| {
            (grey[(y, x)] + 5.0 * (f32::from(image[(y, x, c)]) - grey[(y, x)])) as u8
        })
    });
    assert!(vivid.contains("more saturated"), "{vivid}");
    let turned = first(|image| {
        image
            .permuted_axes([1, 0, 2])
            .as_standard_layout()
            .into_owned()
    });
    assert!(turned.starts_with("No named cause"), "{turned}");
}

#[test]
fn texts_have_length_and_unknown_tokens_as_causes() {
    let steps = Steps::Text(driftloupe::modality::text::TextSteps {
        tokenizer: String::new(),
        max_tokens: 512,
        ..Default::default()
    });
    for (property, longer, unknown) in [("length", 30, 0), ("unknown tokens", 0, 3)] {
        let mut random = random(0);
        let causes = causes(steps.clone(), |target| {
            let length = random.random_range(20..60u32) as usize + longer * usize::from(target);
            let unknown = unknown * usize::from(target);
            (
                Arc::new(Text {
                    tokens: vec!["word".into(); length],
                    words: Vec::new(),
                    length,
                    unknown,
                    truncated: false,
                }),
                Vec::new(),
            )
        });
        assert_eq!(
            causes.iter().map(|it| &it.property).collect::<Vec<_>>(),
            [property]
        );
    }
}

#[test]
fn the_feature_that_moved_is_named() {
    let mut random = random(0);
    let causes = causes(
        Steps::Tensor(driftloupe::modality::numbers::NumberSteps {
            shape: vec![8],
            columns: Vec::new(),
            natures: Vec::new(),
        }),
        |target| {
            let row =
                (1..=8).map(|place| normal(&mut random) - f32::from(target && place == 3) * 1.5);
            (
                Arc::new(driftloupe::modality::numbers::Numbers),
                row.collect(),
            )
        },
    );
    assert!(
        causes[0].summary.starts_with("Feature 3 is lower"),
        "{}",
        causes[0].summary
    );
    assert!((causes[0].size.unwrap() + 1.5).abs() < 0.5);
}

/// Of 600 classes in six kinds, no two samples share one. The logits of a kind rise together.
#[test]
fn a_move_towards_a_kind_of_class_is_named_where_no_class_repeats() {
    let identity = Identity {
        classes: Vec::new(),
        ..LAB.observer.setup.identity.clone()
    };
    let mix = |kinds_in_target: usize| {
        let mut random = random(0);
        let observations = (0..150).map(|i| {
            let kind = i % if i < 100 { 6 } else { kinds_in_target };
            let own = kind * 100 + if i < 100 { i / 6 } else { i - 50 };
            let output: Vec<f32> = (0..600)
                .map(|class| {
                    let lift =
                        3.0 * f32::from(class / 100 == kind) + 12.0 * f32::from(class == own);
                    lift + normal(&mut random)
                })
                .collect();
            let total: f32 = output.iter().map(|it| it.exp()).sum();
            Observation {
                summary: output.iter().map(|it| it.exp() / total).collect(),
                output,
                ..Observation::default()
            }
        });
        let observations: Vec<Observation> = observations.collect();
        let all: Vec<&Observation> = observations.iter().collect();
        let pooled = Pooled::new(&identity, &all[..100], &all[100..]);
        analysis::reasons(&pooled, &pooled.splits(&LAB.options).unwrap())
            .causes
            .remove(0)
    };
    let moved = mix(2);
    assert_eq!(moved.property, "class mix");
    assert!(moved.summary.contains("and its like"), "{}", moved.summary);
    let names = moved.histograms.unwrap().categories;
    assert_eq!(
        std::collections::BTreeSet::from_iter(&names).len(),
        names.len()
    );
    assert_eq!(mix(6).property, "unexplained");
}

#[test]
fn drift_of_two_kinds_is_shown_as_two_and_of_one_as_one() {
    let (reference, fresh) = (&CLEAN[..150], &CLEAN[150..]);
    let kinds = |target: &[Pixels]| {
        LAB.check(target, reference)
            .contrast
            .map(|contrast| contrast.kinds)
    };
    let dark = |images| mapped(images, |level| 0.2 * level);
    let two = kinds(
        &[
            dark(&fresh[..45]),
            noisy(&fresh[45..75], 40.0),
            fresh[75..].to_vec(),
        ]
        .concat(),
    )
    .unwrap();
    assert_eq!(two.len(), 2, "{two:?}");
    for (kind, (share, places, word)) in two
        .iter()
        .zip([(0.3, 0..45, "darker"), (0.2, 45..75, "nois")])
    {
        assert!(
            (kind.share - share).abs() < 0.05 && kind.summary.as_ref().unwrap().contains(word),
            "{kind:?}"
        );
        assert!(
            kind.samples.len() == 6
                && kind
                    .samples
                    .iter()
                    .all(|sample| places.contains(&sample.position))
        );
    }
    for target in [
        dark(fresh),
        noisy(fresh, 20.0),
        mapped(fresh, |level| 255.0 - level),
        mapped(fresh, |level| 0.8 * level),
    ] {
        assert_eq!(kinds(&target).unwrap().len(), 1);
    }
    assert_eq!(kinds(fresh), None);
    let opposed = [
        dark(&fresh[..60]),
        mapped(&fresh[60..], |level| 100.0 + 0.6 * level),
    ]
    .concat();
    let summary = LAB.check(&opposed, reference).verdict.summary;
    assert_eq!(
        summary.matches("of the target, the images").count(),
        2,
        "{summary}"
    );
}

#[test]
fn the_level_says_what_set_it() {
    let sign = |target: &[Pixels]| LAB.check(target, &CLEAN[..150]).verdict.sign;
    assert_eq!(
        sign(&mapped(&CLEAN[150..], |level| 255.0 - level)).unwrap(),
        "the drift index"
    );
    // Upside down, the layers' statistics barely move.
    let turned = CLEAN[150..].iter().map(|image| {
        image
            .slice(s![..;-1, .., ..])
            .as_standard_layout()
            .into_owned()
    });
    assert_eq!(
        sign(&turned.collect::<Vec<_>>()).unwrap(),
        "the likely loss of accuracy"
    );
    assert_eq!(sign(&CLEAN[150..]), None);
}

#[test]
fn the_interval_of_the_share_affected_seldom_lies_above_the_truth() {
    let lows = (0..30).filter_map(|seed| {
        let mut images = CLEAN.clone();
        images.shuffle(&mut random(seed));
        let target = [noisy(&images[..12], 30.0), images[12..80].to_vec()].concat();
        Some(LAB.check(&target, &images[80..200]).affected?.low)
    });
    let lows = Vec::from_iter(lows);
    let above = lows.iter().filter(|&&low| low > 0.15).count();
    assert!(lows.len() >= 20 && above <= 3, "{lows:?}");
}
