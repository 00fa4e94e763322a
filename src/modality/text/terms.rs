//! The words and phrases that more or fewer of the texts have.

use std::collections::{BTreeMap, BTreeSet};

use crate::evidence::{CAUSE_ALPHA, Cause, Evidence, Found, Histograms};
use crate::stats::shares::Share;
use crate::words::percents;

/// A term in fewer texts than this could not stand out.
const FEWEST_TEXTS: usize = 5;
/// How many are named in each direction, and how many are drawn in all.
const NAMED: usize = 3;
const DRAWN: usize = 12;
/// A phrase stands for a word where it has this share of the word's change.
const MOST_OF_IT: f64 = 0.8;
/// A term must also stand out among the units by this many standard errors.
const SURE: f64 = 2.5;

struct Term<'a> {
    words: &'a [String],
    /// Of the reference's texts and of the target's.
    shares: [f64; 2],
    p_value: f64,
    z: f64,
}

impl Term<'_> {
    fn rise(&self) -> f64 {
        self.shares[1] - self.shares[0]
    }

    /// Whether one of the two is a word of the other, and both moved the same way.
    fn overlaps(&self, other: &Self) -> bool {
        self.rise() * other.rise() > 0.0 && self.words.iter().any(|word| other.words.contains(word))
    }
}

pub(super) fn cause(evidence: &Evidence) -> Option<Found> {
    let mut terms = changed(evidence)?;
    // A phrase goes before its words only if it holds most of their change.
    let weight = |term: &Term| {
        term.rise().abs()
            / if term.words.len() > 1 {
                MOST_OF_IT
            } else {
                1.0
            }
    };
    terms.sort_by(|a, b| weight(b).total_cmp(&weight(a)));
    let mut shown: Vec<Term> = Vec::new();
    for term in terms {
        if shown.len() < DRAWN && !shown.iter().any(|earlier| earlier.overlaps(&term)) {
            shown.push(term);
        }
    }
    let sentences = [("more", 1.0), ("less", -1.0)].map(|(word, sign)| {
        let terms = shown
            .iter()
            .filter(|term| term.rise() * sign > 0.0)
            .take(NAMED);
        let named = terms.map(|term| {
            let [before, after] = percents(term.shares);
            format!(
                "“{}” (in {after} of the texts, against {before})",
                term.words.join(" ")
            )
        });
        let named: Vec<String> = named.collect();
        (!named.is_empty()).then(|| format!("Now {word} common: {}.", named.join(", ")))
    });
    let first = shown.first()?;
    let cause = Cause {
        property: "words".into(),
        summary: sentences
            .into_iter()
            .flatten()
            .collect::<Vec<_>>()
            .join(" "),
        size: None,
        p_value: Some(first.p_value),
        histograms: Some(Histograms {
            axis: "Share of the texts with the word".into(),
            edges: Vec::new(),
            categories: shown.iter().map(|term| term.words.join(" ")).collect(),
            reference: shown.iter().map(|term| term.shares[0]).collect(),
            target: shown.iter().map(|term| term.shares[1]).collect(),
        }),
    };
    Some(Found {
        cause,
        z: first.z,
        separation: first.rise().abs(),
    })
}

/// The words and pairs of words whose change is sure. `None` unless both sides have their words.
fn changed<'a>(evidence: &Evidence<'a>) -> Option<Vec<Term<'a>>> {
    let (reference, count) = (evidence.reference, evidence.words.len());
    let (mut texts, mut totals) = (BTreeMap::<&[String], Vec<usize>>::new(), [0; 2]);
    for (i, words) in evidence.words.iter().enumerate() {
        let terms: BTreeSet<_> = words.windows(1).chain(words.windows(2)).collect();
        totals[usize::from(i >= reference)] += terms.len();
        terms
            .into_iter()
            .for_each(|term| texts.entry(term).or_default().push(i));
    }
    texts.retain(|_, texts| texts.len() >= FEWEST_TEXTS);
    let looked_at = 2 * texts.len();
    let terms = texts.into_iter().filter_map(|(words, texts)| {
        let old = texts.partition_point(|&i| i < reference);
        let shares = |of: [usize; 2]| {
            [
                Share {
                    count: old,
                    of: of[0],
                },
                Share {
                    count: texts.len() - old,
                    of: of[1],
                },
            ]
        };
        let of_texts = shares([reference, count - reference]);
        let rose = of_texts[1].value() > of_texts[0].value();
        let test = |[old, new]: [Share; 2]| {
            if rose {
                new.rise_from(old)
            } else {
                old.rise_from(new)
            }
        };
        let p_value = test(of_texts) * looked_at as f64;
        // Longer texts have more of every word, so its share of all terms must have moved too.
        if p_value > CAUSE_ALPHA || test(shares(totals)) > CAUSE_ALPHA / (looked_at as f64).sqrt() {
            return None;
        }
        let mut has = vec![0.0; count];
        texts.iter().for_each(|&i| has[i] = 1.0);
        let z = evidence.rise(&has).abs();
        (z >= SURE).then(|| Term {
            words,
            shares: of_texts.map(Share::value),
            p_value,
            z,
        })
    });
    (!totals.contains(&0)).then(|| terms.collect())
}
