//! What the tasks say of made-up outputs, with and without a change.

use driftloupe::TaskName::*;
use driftloupe::evidence::Level;
use driftloupe::observation::{Identity, Observation, Pooled};
use driftloupe::stats::splits::Splits;
use driftloupe::task::Harm;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

use super::*;

type Draw = fn(&mut ChaCha8Rng) -> Vec<f32>;

fn identity(task: TaskName) -> Identity {
    let model = program(&[1, 3, 8, 8], "y = Conv(x, w:3x3x1x1)");
    let mut identity = setup(model, r#"{"labels": ["a", "b", "c"]}"#, None)
        .unwrap()
        .identity;
    identity.recognition.as_mut().unwrap().task = task;
    identity
}

/// The sentences of the causes, and the harm.
fn compare(identity: &Identity, draws: [Draw; 2], sizes: [usize; 2], seed: u64) -> (String, Harm) {
    let mut random = ChaCha8Rng::seed_from_u64(seed);
    let sides = [0, 1].map(|side| {
        let sample = |_| Observation {
            summary: draws[side](&mut random),
            ..Observation::default()
        };
        (0..sizes[side]).map(sample).collect::<Vec<_>>()
    });
    let [old, new] = sides.each_ref().map(|side| side.iter().collect::<Vec<_>>());
    let (pooled, splits) = (
        Pooled::new(identity, &old, &new),
        Splits::new(sizes[0], sizes[1], 199, 0),
    );
    let task = driftloupe::task::of(identity);
    let causes = task
        .mix(&pooled, &splits)
        .into_iter()
        .flat_map(|mix| [mix.found].into_iter().chain(mix.more));
    let sentences: Vec<String> = causes.map(|found| found.cause.summary).collect();
    (sentences.join(" "), task.harm(&pooled, &splits, None))
}

fn flag(random: &mut ChaCha8Rng, rate: f32) -> f32 {
    f32::from(random.random::<f32>() < rate)
}

fn labels(random: &mut ChaCha8Rng, last: f32) -> Vec<f32> {
    [0.9, 0.02, last].map(|rate| flag(random, rate)).into()
}

/// One is heavy in its tail, one is nearly always 0, and one never changes.
fn numbers(random: &mut ChaCha8Rng, spread: f32) -> Vec<f32> {
    vec![
        spread * (random.random::<f32>() - 0.5).powi(3),
        flag(random, 0.05),
        7.0,
    ]
}

fn boxes(random: &mut ChaCha8Rng, rate: f32) -> Vec<f32> {
    let counts =
        [rate, rate / 2.0, 0.01].map(|rate| (0..4).map(|_| flag(random, rate)).sum::<f32>());
    let total = counts.iter().sum::<f32>();
    let means = [(); 4].map(|()| total.min(1.0) * random.random_range(0.3..0.9));
    [&[total][..], &means, &counts].concat()
}

fn pixels(random: &mut ChaCha8Rng, people: f32) -> Vec<f32> {
    let (sky, person) = (random.random_range(0.2..0.7), 0.01 * flag(random, people));
    vec![
        random.random_range(0.8..1.0),
        sky,
        1.0 - sky - person,
        person,
    ]
}

const USUAL: [(TaskName, Draw); 4] = [
    (Labels, |random| labels(random, 0.3)),
    (Numbers, |random| numbers(random, 1.0)),
    (Boxes, |random| boxes(random, 0.4)),
    (Pixels, |random| pixels(random, 0.3)),
];

#[test]
fn unchanged_outputs_seldom_get_a_cause_or_a_level() {
    for (task, draw) in USUAL {
        let identity = identity(task);
        for sizes in [[50, 50], [300, 10]] {
            let found: Vec<_> = (0..100)
                .map(|seed| compare(&identity, [draw; 2], sizes, seed))
                .collect();
            let named = found
                .iter()
                .filter(|(causes, _)| !causes.is_empty())
                .count();
            let raised = found
                .iter()
                .filter(|(_, harm)| harm.level > Level::Low)
                .count();
            assert!(
                named <= 10 && raised <= 12,
                "{task} at {sizes:?}: {named} causes, {raised} levels"
            );
        }
    }
}

#[test]
fn a_change_is_named_and_sets_the_level() {
    let changed: [(Draw, &str, Level); 4] = [
        (|random| labels(random, 0.9), "“c” from", Level::Moderate),
        (
            |random| numbers(random, 0.01),
            "vary less: the standard deviation of “a”",
            Level::High,
        ),
        (
            |random| boxes(random, 0.15),
            "fewer objects: objects per image from",
            Level::High,
        ),
        (
            |random| pixels(random, 0.0),
            "to 0% of the images",
            Level::Moderate,
        ),
    ];
    for ((task, usual), (draw, words, level)) in USUAL.into_iter().zip(changed) {
        let (causes, harm) = compare(&identity(task), [usual, draw], [100, 100], 1);
        assert!(causes.contains(words), "{causes}");
        assert_eq!(harm.level, level, "{task}");
        assert_eq!(
            harm.confidence_drop.is_some(),
            matches!(task, Boxes | Pixels)
        );
        assert_eq!(harm.accuracy_loss, None);
    }
}

#[test]
fn a_small_class_that_vanishes_from_a_classifiers_answers_is_moderate() {
    fn answer(random: &mut ChaCha8Rng, rare: f32) -> Vec<f32> {
        let (last, first) = (flag(random, rare), flag(random, 0.5));
        vec![(1.0 - last) * first, (1.0 - last) * (1.0 - first), last]
    }
    let draws: [Draw; 2] = [|random| answer(random, 0.07), |random| answer(random, 0.0)];
    let (_, harm) = compare(&identity(Classes), draws, [300, 300], 1);
    assert_eq!(
        (harm.level, &*harm.sign),
        (Level::Moderate, "a class that has vanished")
    );
}
