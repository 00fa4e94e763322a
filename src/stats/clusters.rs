//! Clusters of rows.

use ndarray::{ArrayView2, Axis};

use super::project::principal;

/// At most `count` clusters, each with its rows in rising order. The most scattered one is cut across
/// its first principal component until there are enough (Boley's partitioning).
pub fn bisect(rows: ArrayView2<f32>, count: usize) -> Vec<Vec<usize>> {
    let scattered = |members: Vec<usize>| {
        let variance = rows.select(Axis(0), &members).var_axis(Axis(0), 0.0).sum();
        (variance * members.len() as f32, members)
    };
    let mut clusters = vec![scattered((0..rows.nrows()).collect())];
    while clusters.len() < count {
        let members = &clusters[0].1;
        let scores = principal(rows.select(Axis(0), members).view(), 1);
        let halves = [false, true].map(|high| {
            let half = members
                .iter()
                .zip(&scores)
                .filter(|scored| (*scored.1 > 0.0) == high);
            half.map(|scored| *scored.0).collect::<Vec<_>>()
        });
        if halves.iter().any(Vec::is_empty) {
            break;
        }
        clusters.splice(..1, halves.map(scattered));
        clusters.sort_by(|a, b| b.0.total_cmp(&a.0));
    }
    clusters.into_iter().map(|cluster| cluster.1).collect()
}

/// The largest single-linkage clusters that lie within `tight` of their first row, and whose way out
/// is at least `gap` times their longest link. Each lists its rows in rising order, and the clusters are
/// in the order of their first rows. A row in no such cluster is one of its own.
pub fn isolated(distances: ArrayView2<f32>, tight: f32, gap: f32) -> Vec<Vec<usize>> {
    let count = distances.nrows();
    let mut links = spanning_tree(distances);
    links.sort_by(|a, b| a.0.total_cmp(&b.0));
    // By row: its cluster so far, and the largest accepted cluster that holds it.
    let mut current: Vec<usize> = (0..count).collect();
    let mut accepted = current.clone();
    let mut longest = vec![0.0f32; count];
    for (length, a, b) in links {
        let joined = [current[a], current[b]];
        // A chain of short links can reach far, so the links alone do not make a cluster tight.
        let is_tight = |first: usize| {
            let mut rows = current.iter().zip(distances.row(first));
            rows.all(|(&cluster, &distance)| cluster != first || distance <= tight)
        };
        let done = joined.map(|first| length >= gap * longest[first] && is_tight(first));
        let first = joined[0].min(joined[1]);
        for (cluster, accepted) in current.iter_mut().zip(&mut accepted) {
            if let Some(side) = joined.iter().position(|other| other == cluster) {
                if done[side] {
                    *accepted = *cluster;
                }
                *cluster = first;
            }
        }
        longest[first] = length;
    }
    // The whole has no way out, so only its links can speak for it.
    if longest.first().is_some_and(|&longest| longest == 0.0) {
        accepted.fill(0);
    }
    let mut clusters = vec![Vec::new(); count];
    accepted
        .into_iter()
        .enumerate()
        .for_each(|(row, first)| clusters[first].push(row));
    clusters.retain(|rows| !rows.is_empty());
    clusters
}

/// Prim's algorithm. Each link is its length and its two rows.
fn spanning_tree(distances: ArrayView2<f32>) -> Vec<(f32, usize, usize)> {
    let mut outside: Vec<_> = (1..distances.nrows())
        .map(|row| (distances[(0, row)], 0, row))
        .collect();
    let mut links = Vec::with_capacity(outside.len());
    while let Some(next) = (0..outside.len()).min_by(|&a, &b| outside[a].0.total_cmp(&outside[b].0))
    {
        let link = outside.swap_remove(next);
        for candidate in &mut outside {
            let length = distances[(link.2, candidate.2)];
            if length < candidate.0 {
                *candidate = (length, link.2, candidate.2);
            }
        }
        links.push(link);
    }
    links
}
