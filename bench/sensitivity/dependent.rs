//! Samples that are not independent: bursts, video, a fixed camera, and groups such as writers.

use std::collections::BTreeMap;
use std::f32::consts::TAU;

use driftloupe::Options;
use driftloupe::data::{Body, Pixels, Raw};
use driftloupe::modality::image::{Perturbation, Picture, Shift};
use driftloupe::observation::{Observation, Place};
use driftloupe::observe::perturb;
use driftloupe::stats::draw::shuffled;
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use rand_distr::StandardNormal;
use rayon::prelude::*;

use crate::Result;
use crate::set::Set;

const TRIALS: u64 = 200;
const SCENES: usize = 240;

/// The frames of each of many scenes.
type Footage = Vec<Vec<Observation>>;
/// Makes one frame of an image, by its number.
type Camera<'a> = &'a (dyn Fn(&Pixels, usize, &mut ChaCha8Rng) -> Pixels + Sync);

fn levels(image: &Pixels, mut level: impl FnMut(f32) -> f32) -> Pixels {
    image.mapv(|it| level(it.into()).round() as u8)
}

fn still(image: &Pixels, _: usize, random: &mut ChaCha8Rng) -> Pixels {
    levels(image, |level| {
        level + 2.0 * random.sample::<f32, _>(StandardNormal)
    })
}

/// By up to a twenty-eighth of the image each way.
fn moved(image: &Pixels, _: usize, random: &mut ChaCha8Rng) -> Pixels {
    let (height, width, _) = image.dim();
    let [down, right] = [height, width].map(|side| {
        let most = side as u32 / 28;
        side + random.random_range(0..=2 * most) as usize - most as usize
    });
    Pixels::from_shape_fn(image.dim(), |(y, x, c)| {
        image[((y + down) % height, (x + right) % width, c)]
    })
}

fn bracketed(image: &Pixels, _: usize, random: &mut ChaCha8Rng) -> Pixels {
    let gain = random.random_range(0.85..1.15);
    levels(image, |level| level * gain)
}

/// A washer under a fixed camera, placed to a twentieth of a pixel.
fn washer(like: &Pixels, cracked: bool, random: &mut ChaCha8Rng) -> Pixels {
    let side = like.dim().0 as f32;
    let [dy, dx] = [(); 2].map(|()| 0.05 * random.sample::<f32, _>(StandardNormal));
    let (sine, cosine) = random.random_range(0.0..TAU).sin_cos();
    let part = Pixels::from_shape_fn(like.dim(), |(y, x, _)| {
        let [y, x] = [y, x].map(|at| (at as f32 - (side - 1.0) / 2.0) * 28.0 / side);
        let radius = (y - dy).hypot(x - dx);
        let ring = (11.0 - radius).clamp(0.0, 1.0) * (radius - 4.0).clamp(0.0, 1.0);
        let crack = cracked && (x * sine - y * cosine).abs() < 1.0 && x * cosine + y * sine > 0.0;
        (40.0 + ring * if crack { 20.0 } else { 140.0 }).round() as u8
    });
    still(&part, 0, random)
}

/// `shift` gives each frame's perturbation by its number.
fn film(
    set: &Set,
    frames: usize,
    camera: Camera,
    shift: &(dyn Fn(usize) -> Option<(Shift, f64)> + Sync),
) -> Result<Footage> {
    let (observer, data) = (set.observer(), set.data());
    let preparer = &observer.setup.preparer;
    let mut reader = data.reader();
    let scenes =
        (0..SCENES).map(|scene| preparer.prepare(reader.read(scene * data.len() / SCENES)?));
    let scenes = scenes.collect::<driftloupe::Result<Vec<_>>>()?;
    let footage = scenes.par_iter().map(|scene| {
        let Some(picture) = scene.content::<Picture>() else {
            return Ok(Vec::new());
        };
        let mut random = ChaCha8Rng::seed_from_u64(scene.hash as u64);
        let frames = (0..frames).map(|number| {
            let frame = Body::Pixels(camera(&picture.pixels, number, &mut random));
            let mut sample = preparer.prepare(Raw::new("", frame))?;
            if let Some((shift, strength)) = shift(number) {
                sample = perturb(
                    &observer.setup,
                    sample,
                    &Perturbation {
                        shift,
                        strength,
                        share: 1.0,
                        seed: 0,
                    },
                )?;
                sample.hash ^= number as u128;
            }
            let observation = observer.observation(0, &sample)?;
            Ok(Observation {
                pixels: Vec::new(),
                ..observation
            })
        });
        frames.collect::<driftloupe::Result<Vec<_>>>()
    });
    Ok(footage.collect::<driftloupe::Result<_>>()?)
}

/// The percentages of trials with drift and without an answer.
fn rates(set: &Set, draw: impl Fn(&mut ChaCha8Rng) -> [Vec<Observation>; 2] + Sync) -> String {
    let verdicts = (0..TRIALS).into_par_iter().map(|seed| {
        let sides = draw(&mut ChaCha8Rng::seed_from_u64(seed));
        // A check takes a random subset, in a random order.
        let [old, new] = sides.each_ref().map(|side| {
            let subset = shuffled(side.len(), Options::default().subset, seed as u32).into_iter();
            subset.map(|sample| &side[sample]).collect::<Vec<_>>()
        });
        set.pool(&old, &new, seed as u32).comparison.drift()
    });
    let verdicts: Vec<Option<bool>> = verdicts.collect();
    let rate = |verdict| {
        100.0 * verdicts.iter().filter(|&&it| it == verdict).count() as f64 / TRIALS as f64
    };
    format!(
        "drift {:5.1}%, no answer {:.1}%",
        rate(Some(true)),
        rate(None)
    )
}

/// So many scenes from some footage, each with a number of frames in this range.
type Take<'a> = (&'a Footage, usize, [u32; 2]);

fn cut(takes: [Take; 2], random: &mut ChaCha8Rng) -> [Vec<Observation>; 2] {
    let mut scenes = shuffled(SCENES, SCENES, random.random()).into_iter();
    takes.map(|(footage, count, [fewest, most])| {
        let frames = scenes
            .by_ref()
            .take(count)
            .flat_map(|scene| &footage[scene][..random.random_range(fewest..=most) as usize]);
        let placed = frames.enumerate().map(|(position, frame)| Observation {
            place: Place {
                position: Some(position),
                ..Place::default()
            },
            ..frame.clone()
        });
        placed.collect()
    })
}

pub fn scenes(set: &Set) -> Result<()> {
    let plain = |frames, camera: Camera| film(set, frames, camera, &|_| None);
    let (stills, moving, brackets) = (plain(6, &still)?, plain(14, &moved)?, plain(6, &bracketed)?);
    let turning = |number: usize| Some((Shift::Rotation, 1.5 * number as f64 + 0.5));
    let video = film(set, 15, &|image, _, _| image.clone(), &turning)?;
    let darker = film(set, 6, &moved, &|_| Some((Shift::Darkness, 0.2)))?;
    let good = plain(1, &|like, _, random| washer(like, false, random))?;
    let cracked = plain(1, &|like, _, random| washer(like, random.random(), random))?;
    let (bursts, singles) = (
        |footage| (footage, 25, [6; 2]),
        |footage, count| (footage, count, [1; 2]),
    );
    let cases: [(&str, [Take; 2]); 13] = [
        ("still bursts", [bursts(&stills); 2]),
        ("moving bursts", [bursts(&moving); 2]),
        ("bracketed bursts", [bursts(&brackets); 2]),
        ("uneven moving bursts", [(&moving, 20, [1, 14]); 2]),
        (
            "bursts against singles",
            [singles(&moving, 150), bursts(&moving)],
        ),
        (
            "20 singles against bursts",
            [(&moving, 60, [6; 2]), singles(&moving, 20)],
        ),
        ("pairs among singles", [(&moving, 100, [1, 2]); 2]),
        ("panning video", [(&video, 10, [15; 2]); 2]),
        (
            "one scene against 40",
            [(&moving, 40, [10; 2]), (&moving, 1, [14; 2])],
        ),
        ("fixed camera", [singles(&good, 100), singles(&good, 60)]),
        (
            "drift: moving bursts, darker",
            [bursts(&moving), bursts(&darker)],
        ),
        (
            "drift: 8 darker bursts against singles",
            [singles(&moving, 150), (&darker, 8, [6; 2])],
        ),
        (
            "drift: fixed camera, half cracked",
            [singles(&good, 100), singles(&cracked, 60)],
        ),
    ];
    for (name, takes) in cases {
        println!("{name:40} {}", rates(set, |random| cut(takes, random)));
    }
    Ok(())
}

/// The groups in `groups/NAME.npz`, whose array `group` has each sample's.
fn population(set: &Set, name: &str) -> Result<Footage> {
    let path = set.folder.join(format!("groups/{name}.npz"));
    let subject = set.subject.on(&path, Some("group"))?;
    let (data, setup) = (subject.data(), &set.observer().setup);
    let (mut reader, mut groups) = (data.reader(), BTreeMap::<_, Vec<_>>::new());
    for position in 0..data.len() {
        let sample = setup.preparer.prepare(reader.read(position)?)?;
        let observation = set.observer().observation(position, &sample)?;
        groups
            .entry(sample.origin.groups)
            .or_default()
            .push(observation);
    }
    Ok(groups.into_values().collect())
}

pub fn groups(set: &Set) -> Result<()> {
    if !set.folder.join("groups").is_dir() {
        println!("not run: the set has no groups/");
        return Ok(());
    }
    let (first, second) = (population(set, "first")?, population(set, "second")?);
    for (name, groups, flat) in [
        ("first", &first, false),
        ("second", &second, false),
        ("second", &second, true),
    ] {
        let rates = rates(set, |random| {
            let drawn: Vec<_> = groups.sample(random, 24).cloned().collect();
            let [mut old, new] = <[_; 2]>::from(drawn.split_at(16)).map(<[_]>::concat);
            old.iter_mut()
                .filter(|_| flat)
                .for_each(|sample| sample.place.groups.clear());
            [old, new]
        });
        let how = if flat {
            ", the 16 without their groups"
        } else {
            ""
        };
        println!("8 against 16 groups of the {name}{how}: {rates}");
    }
    let rates = rates(set, |random| {
        [(&first, 24), (&second, 8)]
            .map(|(groups, count)| groups.sample(random, count).flatten().cloned().collect())
    });
    println!("8 groups of the second against 24 of the first: {rates}");
    Ok(())
}
