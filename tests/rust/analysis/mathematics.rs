//! Each piece of mathematics against a naive twin or a known value.

use driftloupe::stats::jackknife::LeftOut;
use driftloupe::stats::products::Products;
use driftloupe::stats::shares::Share;
use driftloupe::stats::splits::{Splits, p_value, tolerance};
use driftloupe::stats::units::{Units, members, smallest_p};
use driftloupe::stats::{clusters, columns, jackknife, ks, mmd, planes, project, ranks, whiten};
use ndarray::{Array2, Axis, array, s};

use super::{normal, random};

fn gaussian(shape: (usize, usize), seed: u64) -> Array2<f32> {
    let mut random = random(seed);
    Array2::from_shape_simple_fn(shape, || normal(&mut random))
}

fn distance(rows: &Array2<f32>, i: usize, j: usize) -> f64 {
    (&rows.row(i) - &rows.row(j)).pow2().sum().into()
}

/// Which samples each split puts in the target, read back through the public sums.
fn targets(splits: &Splits) -> Vec<Vec<bool>> {
    let total = splits.units().of().len();
    let differences = splits.differences(Array2::eye(total).view());
    differences
        .rows()
        .into_iter()
        .map(|row| row.iter().map(|&it| it > 0.0).collect())
        .collect()
}

#[test]
fn mmd_equals_its_definition_under_every_split() {
    // A small side is looked up, a large one is multiplied, and 300 samples take two panels.
    for (m, n) in [(40, 3), (3, 40), (12, 12), (170, 130)] {
        let rows = gaussian((m + n, 5), 0);
        let splits = Splits::new(m, n, 4, 7);
        let found = splits.distances(&mmd::kernel(rows.view()).unwrap().into());
        let pairs: Vec<_> = (0..m + n)
            .flat_map(|i| (0..i).map(move |j| (i, j)))
            .collect();
        let mut distances: Vec<f64> = pairs.iter().map(|&(i, j)| distance(&rows, i, j)).collect();
        distances.sort_by(f64::total_cmp);
        let median = distances[(distances.len() - 1) / 2];
        let targets = targets(&splits);
        assert_eq!(targets[0], (0..m + n).map(|i| i >= m).collect::<Vec<_>>());
        for (target, found) in targets.iter().zip(found) {
            let mean = |count: u8| {
                let kind = pairs
                    .iter()
                    .filter(|&&(i, j)| u8::from(target[i]) + u8::from(target[j]) == count);
                let values: Vec<f64> = kind
                    .map(|&(i, j)| (-distance(&rows, i, j) / median).exp())
                    .collect();
                values.iter().sum::<f64>() / values.len() as f64
            };
            assert!(
                (found - (mean(0) + mean(2) - 2.0 * mean(1))).abs() < 1e-5,
                "{m} and {n}"
            );
        }
    }
}

#[test]
fn permutations_are_uniform_and_follow_the_seed() {
    let splits = targets(&Splits::new(3, 2, 5_000, 0));
    let mut counts = std::collections::BTreeMap::new();
    splits
        .iter()
        .for_each(|split| *counts.entry(split).or_insert(0) += 1);
    assert_eq!(counts.len(), 10);
    assert!(
        counts.values().all(|count| (430..570).contains(count)),
        "{counts:?}"
    );
    assert_eq!(splits, targets(&Splits::new(3, 2, 5_000, 0)));
    assert_ne!(splits, targets(&Splits::new(3, 2, 5_000, 1)));
}

#[test]
fn p_values_count_the_observed_split_and_its_ties() {
    assert_eq!(p_value(&[5.0, 1.0, 2.0, 3.0]), 0.25);
    assert_eq!(p_value(&[5.0, 5.0 - 1e-9, 6.0, 3.0]), 0.75);
    assert_eq!(p_value(&[0.0; 4]), 1.0);
    assert!(
        (smallest_p(3, 3) - 0.1).abs() < 1e-12 && (smallest_p(200, 1) - 1.0 / 201.0).abs() < 1e-12
    );
}

#[test]
fn ks_equals_the_count_over_all_orderings() {
    let (m, n) = (7, 5);
    let test = |mask: u32| {
        let side = |bit| {
            (0..m + n)
                .filter(move |i| mask >> i & 1 == bit)
                .map(|i| i as f32)
        };
        let values: Vec<f32> = side(0).chain(side(1)).collect();
        ks::test(
            Array2::from_shape_vec((m + n, 1), values).unwrap().view(),
            m,
        )
    };
    let all: Vec<_> = (0u32..1 << (m + n))
        .filter(|mask| mask.count_ones() == n as u32)
        .map(test)
        .collect();
    for (statistic, p_value) in &all {
        let as_large = all.iter().filter(|it| it.0 >= statistic - 1e-12).count();
        assert!((p_value - as_large as f64 / all.len() as f64).abs() < 1e-12);
    }
    // Two columns double the p-value, and a constant one does not count.
    let rows = Array2::from_shape_fn((m + n, 3), |(i, j)| (i * j) as f32);
    let (statistic, p_value) = ks::test(rows.view(), m);
    assert!(statistic == 1.0 && (p_value - 4.0 / 792.0).abs() < 1e-12);
}

#[test]
fn a_hat_matrix_solves_its_equation_on_either_side() {
    for shape in [(30, 8), (30, 70)] {
        let z = columns::standardise(gaussian(shape, 1).view()).0;
        let k = z.dot(&z.t()) / shape.1 as f32;
        for (hat, ridge) in whiten::hats(z.view(), &[1e-4, 1e-2])
            .iter()
            .zip([1e-4, 1e-2])
        {
            let residual = hat
                .matrix()
                .dot(&(&k + Array2::<f32>::eye(30) * (ridge * 30.0)))
                - &k;
            assert!(
                residual.iter().all(|it| it.abs() < 1e-3),
                "{shape:?} at {ridge}"
            );
        }
    }
}

#[test]
fn columns_that_vary_by_rounding_alone_are_dropped() {
    let rows = array![[1.0, 1000.0, 0.0], [3.0, 1000.1, 1e-5], [5.0, 1000.2, 0.0]];
    let (z, kept) = columns::standardise(rows.view());
    assert_eq!(kept, [0]);
    assert!((z[(2, 0)] - 1.5f32.sqrt()).abs() < 1e-6);
}

#[test]
fn the_jackknife_gives_the_unbiased_variance() {
    let values = [1.0, 4.0, 2.0, 8.0, 5.0];
    let variance = |skip: usize| {
        let kept = values.iter().enumerate().filter(|(i, _)| *i != skip);
        kept.map(|(_, it)| *it)
            .collect::<ndarray::Array1<f64>>()
            .var(0.0)
    };
    let single = |estimate| LeftOut { estimate, size: 1 };
    let estimate =
        jackknife::correct(variance(9), &[(0..5).map(variance).map(single).collect()]).unwrap();
    assert!((estimate.value - 7.5).abs() < 1e-12);
    // For a mean, it is Student's interval: 2.776 standard errors at 4 degrees of freedom.
    let mean =
        jackknife::correct(4.0, &[values.map(|it| single((20.0 - it) / 4.0)).into()]).unwrap();
    assert!((mean.margin - 2.776 * 1.5f64.sqrt()).abs() < 1e-3);
    assert_eq!(jackknife::correct(1.0, &[vec![single(1.0)]]), None);
}

#[test]
fn the_jackknife_of_unequal_units_leaves_a_mean_as_it_is() {
    let units = [(1, 3.0), (4, 2.0), (2, 9.0), (7, 40.0)];
    let left_out = units.map(|(size, sum)| LeftOut {
        estimate: (54.0 - sum) / (14 - size) as f64,
        size,
    });
    let mean = jackknife::correct(54.0 / 14.0, &[left_out.into()]).unwrap();
    assert!((mean.value - 54.0 / 14.0).abs() < 1e-12 && mean.margin > 1.0);
}

#[test]
fn units_stay_together_and_within_their_strata() {
    // Two strata, each with two units of two samples on either side.
    let keys: Vec<(usize, usize)> = (0..16).map(|sample| (sample / 4 % 2, sample / 2)).collect();
    let units = Units::new(keys.iter().copied(), 8);
    assert!((units.smallest_p() - 2.0 / 36.0).abs() < 1e-12);
    let splits = targets(&Splits::of(units, 2_000, 0));
    assert_eq!(
        splits[0],
        (0..16).map(|sample| sample >= 8).collect::<Vec<_>>()
    );
    for split in &splits {
        assert!(split.chunks(2).all(|unit| unit[0] == unit[1]));
        let in_first = (0..16).filter(|&sample| split[sample] && keys[sample].0 == 0);
        assert_eq!(in_first.count(), 4);
    }
    assert_eq!(std::collections::BTreeSet::from_iter(splits).len(), 36);
}

#[test]
fn the_distance_of_units_is_that_of_their_means_without_their_own_pairs() {
    let (rows, of) = (
        gaussian((21, 3), 0),
        [
            0, 0, 1, 1, 1, 2, 2, 3, 3, 3, 4, 4, 5, 5, 5, 6, 6, 7, 7, 8, 8,
        ],
    );
    let splits = Splits::of(Units::new(of.map(|unit| (0, unit)), 12), 5, 0);
    let found = splits.distances(&rows.dot(&rows.t()).into());
    let units = members(&of);
    let means: Vec<_> = units
        .iter()
        .map(|unit| rows.select(Axis(0), unit).mean_axis(Axis(0)).unwrap())
        .collect();
    for (target, found) in targets(&splits).iter().zip(found) {
        let mean = |count: u8| {
            let pairs = (0..9).flat_map(|u| (0..u).map(move |v| (u, v)));
            let pairs = pairs.filter(|&(u, v)| {
                u8::from(target[units[u][0]]) + u8::from(target[units[v][0]]) == count
            });
            let products: Vec<f32> = pairs.map(|(u, v)| means[u].dot(&means[v])).collect();
            products.iter().sum::<f32>() / products.len() as f32
        };
        assert!((found as f32 - (mean(0) + mean(2) - 2.0 * mean(1))).abs() < 1e-5);
    }
}

#[test]
fn short_rows_give_the_distances_of_their_products() {
    let rows = columns::standardise(gaussian((240, 4), 3).view()).0;
    // Singles, a small side, bursts, and bursts within two segments.
    for (size, strata, reference) in [(1, 1, 130), (1, 1, 225), (3, 1, 120), (2, 2, 100)] {
        let keys = (0..240).map(|sample| (sample / size % strata, sample / size));
        let splits = Splits::of(Units::new(keys, reference), 20, 0);
        let found = splits.centred_distances(&Products::of(rows.clone()));
        let wanted = splits.centred_distances(&rows.dot(&rows.t()).into());
        for (found, wanted) in found.iter().zip(&wanted) {
            let near = |(a, b): (&f64, &f64)| (a - b).abs() < tolerance(wanted);
            assert!(found.iter().zip(wanted).all(near), "{found:?} {wanted:?}");
        }
    }
}

#[test]
fn a_rise_of_a_share_has_fishers_p_value() {
    let share = |count, of| Share { count, of };
    // The lady tasting tea, and SciPy's fisher_exact([[9, 11], [3, 97]], "greater").
    assert!((share(3, 4).rise_from(share(1, 4)) - 17.0 / 70.0).abs() < 1e-12);
    assert!((share(9, 20).rise_from(share(3, 100)) / 2.6644191e-06 - 1.0).abs() < 1e-6);
    assert_eq!(share(1, 4).rise_from(share(3, 4)), 1.0);
}

#[test]
fn principal_components_find_a_planted_plane() {
    let planted = gaussian((80, 2), 2) * array![10.0, 4.0];
    let rows = planted.dot(&gaussian((2, 200), 3)) + gaussian((80, 200), 4) * 0.1;
    let scores = project::principal(rows.view(), 2);
    let ratio = |i, j| distance(&scores, i, j) / distance(&rows, i, j);
    assert!((2..40).all(|i| (ratio(i, i + 40) / ratio(0, 1) - 1.0).abs() < 0.05));
    let spreads = scores.std_axis(Axis(0), 0.0);
    assert!(spreads[0] > 1.5 * spreads[1]);
}

#[test]
fn a_sketch_keeps_distances() {
    let rows = gaussian((6, 20_000), 5) + 3.0;
    let sketches: Vec<_> = rows
        .rows()
        .into_iter()
        .map(|row| project::sketch(row.iter().copied(), 1_024))
        .collect();
    let sketches = columns::stack(sketches.iter().map(Vec::as_slice));
    assert!((1..6).all(|i| (distance(&sketches, 0, i) / distance(&rows, 0, i) - 1.0).abs() < 0.15));
}

#[test]
fn ranks_share_ties() {
    assert_eq!(
        ranks::fractions(&[3.0, 1.0, 3.0, 7.0]),
        [0.5, 0.125, 0.5, 0.875]
    );
    assert_eq!(ranks::dominance(&[1.0, 3.0, 3.0, 7.0], 2).chance, 0.875);
}

#[test]
fn only_tight_and_isolated_rows_form_a_cluster() {
    let places = array![[0.0], [10.0], [0.1], [11.0], [12.5], [0.25], [30.0], [33.0]];
    let distances = columns::squared_distances(places.view());
    let found = clusters::isolated(distances.view(), 1.5, 6.0);
    assert_eq!(
        found,
        [vec![0, 2, 5], vec![1], vec![3], vec![4], vec![6], vec![7]]
    );
}

#[test]
fn a_long_chain_of_short_links_is_no_cluster() {
    let places = Array2::from_shape_fn(
        (101, 1),
        |(i, _)| if i < 100 { i as f32 / 10.0 } else { 99.0 },
    );
    let distances = columns::squared_distances(places.view());
    assert_eq!(clusters::isolated(distances.view(), 1.5, 6.0).len(), 101);
}

#[test]
fn bisection_finds_separate_clouds_and_leaves_equal_rows_together() {
    let mut rows = gaussian((60, 5), 3);
    for (i, mut row) in rows.rows_mut().into_iter().enumerate() {
        row[0] += [0.0, 30.0, 200.0][i % 3];
    }
    let mut found = clusters::bisect(rows.view(), 3);
    found.sort();
    let clouds: Vec<Vec<usize>> = (0..3).map(|it| (it..60).step_by(3).collect()).collect();
    assert_eq!(found, clouds);
    assert_eq!(clusters::bisect(Array2::ones((6, 2)).view(), 4).len(), 1);
}

#[test]
fn steps_and_tiles_equal_their_definitions_in_any_layout() {
    for shape in [(1, 1), (1, 9), (9, 1), (5, 37), (40, 70)] {
        let whole = gaussian(shape, 3);
        for plane in [whole.view(), whole.t(), whole.slice(s![1.., ..;-2])] {
            for (axis, [down, across]) in [[1, 0], [0, 1]].into_iter().enumerate() {
                let shape = (
                    plane.nrows().saturating_sub(down),
                    plane.ncols().saturating_sub(across),
                );
                let naive = Array2::from_shape_fn(shape, |(y, x)| {
                    plane[(y + down, x + across)] - plane[(y, x)]
                });
                assert_eq!(planes::step(plane, axis), naive);
            }
            let tiles = planes::shrink::<4>(&plane.to_owned());
            assert_eq!(tiles.dim(), (plane.nrows() / 4, plane.ncols() / 4));
            for ((y, x), tile) in tiles.indexed_iter() {
                let naive = plane.slice(s![4 * y..4 * y + 4, 4 * x..4 * x + 4]).sum() / 16.0;
                assert!((tile - naive).abs() < 1e-6);
            }
        }
        assert!((planes::mean(&whole) - whole.mean().unwrap()).abs() < 1e-6);
    }
}
