//! The verdict in words, for a reader who is no statistician.

use super::comparison::{Comparison, Explanation};
use super::feed;
use super::index::Index;
use super::units::Basis;
use crate::evidence::Level;
use crate::observation::can_reach;
use crate::profile::{Losses, Profile};
use crate::report::{Report, SideCounts};
use crate::stats::units::{members, smallest_p};
use crate::task::{self, Effects};
use crate::words::{count, percent};

/// How many groups the lead sentence names.
const NAMED_GROUPS: usize = 3;

/// A broken feed comes first, then what the usable samples show.
pub(super) fn verdict(comparison: &Comparison, explanation: &Explanation) -> String {
    let (pooled, findings) = (&comparison.pooled, &comparison.findings);
    let mut sentences = Vec::from_iter(
        findings
            .first()
            .map(|finding| finding.cause.summary.clone()),
    );
    if comparison.moved {
        let causes = explanation
            .causes
            .iter()
            .skip(findings.len())
            .take(explanation.leading);
        // The copies of a stuck sample are the drift, and the other causes only describe them.
        if findings
            .iter()
            .all(|finding| finding.cause.property != feed::REPEATED)
        {
            sentences.push(lead(explanation));
            sentences.extend(causes.map(|cause| cause.summary.clone()));
        }
        let effect = explanation.harm.as_ref().and_then(|harm| {
            task::of(pooled.identity).effect(Effects {
                level: explanation.level,
                harm,
                accuracy: explanation.accuracy.as_ref(),
                causes: &explanation.causes,
            })
        });
        sentences.extend(effect.filter(|effect| !sentences.contains(effect)));
        sentences.extend(among_groups(comparison));
    } else if findings.is_empty() {
        sentences.push(match comparison.p_value {
            None => too_few(comparison),
            Some(_) => format!(
                "No drift was found in {} against {} of the reference. A small change, or one in few \
                 of the samples, can go unnoticed.",
                count(pooled.target(), "sample"),
                pooled.reference
            ),
        });
    }
    sentences.join(" ")
}

fn lead(explanation: &Explanation) -> String {
    let (groups, size) = (&explanation.groups, explanation.level.extent());
    let moved: Vec<_> = groups
        .iter()
        .filter(|group| group.drift == Some(true))
        .collect();
    let names: Vec<String> = moved
        .iter()
        .take(NAMED_GROUPS)
        .map(|group| format!("“{}”", group.name))
        .collect();
    let part = match (&moved[..], &explanation.affected) {
        ([], Some(affected)) if affected.is_partial() => {
            format!(
                ", and about {} of its samples stand out",
                percent(affected.share)
            )
        }
        ([], _) => String::new(),
        _ if moved.len() == groups.len() && moved[0].level == moved[moved.len() - 1].level => {
            format!(" in all of its {} groups", groups.len())
        }
        _ if moved.len() == groups.len() => format!(
            " in all of its {} groups, most in {}",
            groups.len(),
            names[0]
        ),
        _ => format!(
            " in {} of its {} groups{} {}",
            moved.len(),
            groups.len(),
            if moved.len() > NAMED_GROUPS {
                ", most in"
            } else {
                ":"
            },
            names.join(", ")
        ),
    };
    format!("The target has drifted {size}{part}.")
}

/// Where groups are too few to test, whether the drift is more than they show among themselves.
fn among_groups(comparison: &Comparison) -> Option<String> {
    let groups = comparison.groups.innermost[0].len();
    let how = match comparison.basis {
        Basis::FewGroups(Some(ratio)) if ratio <= 1.0 => "no further",
        Basis::FewGroups(Some(_)) => "further",
        _ => return None,
    };
    Some(format!(
        "It is {how} off than the reference's own {groups} groups are from each other."
    ))
}

pub(super) fn too_few(comparison: &Comparison) -> String {
    let (pooled, alpha) = (&comparison.pooled, comparison.setting.threshold);
    let scenes = members(&comparison.scenes.of);
    let old = scenes
        .iter()
        .filter(|scene| scene[0] < pooled.reference)
        .count();
    let new = scenes.len() - old;
    // One sample on the other side would need the most: 1/α.
    let enough = |least_p: &dyn Fn(usize) -> f64| {
        let reaches = |&size: &usize| can_reach(least_p(size), alpha);
        (1..=(1.0 / alpha).ceil() as usize)
            .find(reaches)
            .unwrap_or_default()
    };
    let (what, which) = match scenes.len() < pooled.all.len() {
        true => (
            "scene",
            " The other images are duplicates or frames of the same scenes.",
        ),
        false => ("sample", ""),
    };
    format!(
        "Too few {what}s to test: {new} against {old} in the reference.{which} At least {} on each \
         side are needed, or {} in the reference for this target.",
        enough(&|size| smallest_p(size, size)),
        enough(&|size| smallest_p(size, new)),
    )
}

pub(super) fn without_reference(index: Index) -> &'static str {
    let Some(interval) = index.interval else {
        return "One sample is too few to judge drift, though it has scores. Give at least 2 \
                different ones, and better 30.";
    };
    match interval.level {
        Level::Low if index.value >= interval.bands[0] => {
            "The target has too few independent samples to tell whether it is close to the model's \
             training data. Give more, or a reference."
        }
        Level::Low => {
            "The target's statistics are close to those of the model's training data. Subtler \
             shifts need a reference to be found."
        }
        Level::Moderate => {
            "The target has drifted moderately from the model's training data. A reference would \
             show why."
        }
        Level::High => {
            "The target has drifted far from the model's training data, or its recipe is wrong. A \
             reference would show why."
        }
    }
}

pub(super) const NO_BASELINE: &str = "Drift cannot be judged: this model stores no BatchNorm \
    statistics to compare with. Give a reference.";

/// A sentence, if most of a side or a whole file of it was lost.
pub(super) fn grave_losses(name: &str, losses: &Losses, used: usize) -> Option<String> {
    losses
        .are_grave(used)
        .then(|| match (losses.files, &losses.first_file) {
            (0, _) => format!(
                "Only {used} of the {name}'s {} samples could be used.",
                used.saturating_add(losses.samples)
            ),
            (1, Some(file)) => format!(
                "All samples in {file} are missing from the {name}, since it could not be read."
            ),
            (files, _) => format!(
                "The samples of {} are missing from the {name}, since they could not be read.",
                count(files, "whole file")
            ),
        })
}

/// What is left of a side that was mostly lost can show drift, but cannot rule it out.
pub(super) fn add_losses(report: &mut Report, target: &Profile, reference: Option<&Profile>) {
    let sides = [("target", Some(target)), ("reference", reference)];
    let grave = sides
        .into_iter()
        .filter_map(|(name, side)| grave_losses(name, side?.losses(), side?.used()));
    let grave = grave.collect::<Vec<_>>().join(" ");
    let led = report.causes.first().is_some_and(feed::is_loss);
    let verdict = &mut report.verdict;
    if grave.is_empty() {
        if target.losses().samples > 0 && !led {
            let lost = count(target.losses().samples, "sample");
            verdict.summary += &format!(" {lost} of the target could not be used.");
        }
    } else if verdict.drift == Some(true) || !verdict.answered {
        if !led || target.losses().files > 0 {
            verdict.summary = format!("{grave} {}", verdict.summary);
        }
    } else {
        verdict.summary = format!(
            "{grave} The rest shows no drift, which does not rule it out. Mend what was skipped."
        );
        (verdict.drift, verdict.level, verdict.answered) = (None, None, false);
    }
}

/// What was shuffled, where that was not simply the samples.
pub(super) fn basis(comparison: &Comparison) -> Option<String> {
    let (pooled, groups) = (&comparison.pooled, &comparison.groups);
    let [old, new] = pooled.units.counts();
    let alike = "Samples of one group are more alike than those of different ones";
    match comparison.basis {
        Basis::Scenes if pooled.units.are_singles() => None,
        Basis::Scenes => Some(format!(
            "{} were shuffled together: as {} of the target and {old} of the reference.",
            match pooled.identity.recipe.steps.traits().row {
                true => "Runs of similar rows",
                false => "Frames of one scene, and duplicates of one image,",
            },
            count(new, "unit")
        )),
        Basis::Segments => Some(format!(
            "Each of {} was compared with the same one of the reference, so a change in their shares \
             is no drift by itself.",
            count(groups.segments.len(), "group")
        )),
        Basis::Groups => Some(format!(
            "{alike}, so groups were shuffled whole: as {} of the target and {old} of the reference.",
            count(new, "unit")
        )),
        Basis::FewGroups(_) => Some(format!(
            "{alike}, but the groups are too few to test. Samples were tested instead, which can take \
             an ordinary new group for drift."
        )),
        Basis::FarGroup if groups.innermost[1].len() < 2 => Some("The target lies far outside the reference's groups, so samples were tested, not whole groups.".into()),
        Basis::FarGroup => Some("A group of the target lies far outside the others, so samples were tested, not whole groups.".into()),
        Basis::Fault => Some("The reference is one view of a fixed camera, and the change is far beyond it, so frames were tested, not whole scenes.".into()),
        Basis::FewScenes => None,
    }
}

/// Remarks on how a side's samples were counted.
pub(super) fn notes(name: &str, side: &SideCounts, profile: &Profile) -> Vec<String> {
    let mut notes = Vec::new();
    if profile.tally().is_some() {
        notes.push(format!(
            "The {name}'s profile holds a histogram of each column and no rows, so its figures are \
             approximate. Of how columns go together, it can show only a marked change in the \
             correlation of two columns of numbers."
        ));
    } else if side.tested < side.used {
        notes.push(format!(
            "The scores cover all {} samples of the {name}. The index and the tests use a random {} of them.",
            side.used, side.tested
        ));
    }
    if let holed @ 1.. = profile.losses().holed {
        notes.push(format!(
            "Pixels that are NaN or infinite, in {} of the {name}, were taken as 0.",
            count(holed, "image")
        ));
    }
    if side.truncated > 0 {
        notes.push(format!(
            "{} of the {name} went past the token limit, and the rest was cut.",
            count(side.truncated, "text")
        ));
    }
    notes
}
