//! Forests and boosted trees.

use std::cmp::Ordering;

use tract_onnx::pb::NodeProto;
use tract_onnx::tract_core::internal::*;

use super::{Operator, produce};
use crate::model::graph::floats;

const MOST_OUTPUTS: usize = 1 << 16;

enum Fork {
    Branch {
        feature: usize,
        threshold: f32,
        /// Whether a value below, at and above the threshold goes the first way.
        first: [bool; 3],
        ways: [usize; 2],
    },
    /// Each output that it adds to, and how much.
    Leaf(Vec<(usize, f32)>),
}

/// For each row, the sum of the leaves that it reaches.
pub struct Trees {
    forks: Vec<Fork>,
    roots: Vec<usize>,
    base: Vec<f32>,
    /// Of each leaf.
    weight: f64,
}

impl Trees {
    /// From the attributes of a `TreeEnsembleClassifier` or a `TreeEnsembleRegressor`, and a `width`.
    pub fn new(node: &NodeProto) -> TractResult<Self> {
        let wholes = |name: &str| node.get_attr_vec::<usize>(name);
        let (trees, ids) = (wholes("nodes_treeids")?, wholes("nodes_nodeids")?);
        let keys = || trees.iter().copied().zip(ids.iter().copied());
        let places: HashMap<(usize, usize), usize> = keys().zip(0..).collect();
        let place = |key| places.get(&key).copied().context("a tree lacks a node");
        let (features, modes) = (
            wholes("nodes_featureids")?,
            node.get_attr_vec::<&str>("nodes_modes")?,
        );
        let ways = [wholes("nodes_truenodeids")?, wholes("nodes_falsenodeids")?];
        let thresholds: Vec<f32> = node.get_attr_vec("nodes_values")?;
        let lengths = [&ids, &features, &ways[0], &ways[1]].map(Vec::len);
        let mut lengths = lengths.into_iter().chain([modes.len(), thresholds.len()]);
        ensure!(
            lengths.all(|length| length == trees.len()),
            "its lists differ in length"
        );
        let fork = |at: usize| {
            let first = match modes[at] {
                "LEAF" => return Ok(Fork::Leaf(Vec::new())),
                "BRANCH_LT" => [true, false, false],
                "BRANCH_LEQ" => [true, true, false],
                "BRANCH_EQ" => [false, true, false],
                "BRANCH_NEQ" => [true, false, true],
                "BRANCH_GTE" => [false, true, true],
                "BRANCH_GT" => [false, false, true],
                other => bail!("a tree has a node of the kind {other}"),
            };
            Ok(Fork::Branch {
                feature: features[at],
                threshold: thresholds[at],
                first,
                ways: [
                    place((trees[at], ways[0][at]))?,
                    place((trees[at], ways[1][at]))?,
                ],
            })
        };
        let mut forks = (0..trees.len())
            .map(fork)
            .collect::<TractResult<Vec<_>>>()?;

        let width: usize = node.get_attr("width")?;
        ensure!(
            (1..=MOST_OUTPUTS).contains(&width),
            "it has {width} outputs"
        );
        let kind = if wholes("class_ids").is_ok() {
            "class"
        } else {
            "target"
        };
        let of_leaves = |name: &str| wholes(&format!("{kind}_{name}"));
        let leaves = of_leaves("treeids")?.into_iter().zip(of_leaves("nodeids")?);
        let weights: Vec<f32> = node.get_attr_vec(&format!("{kind}_weights"))?;
        for ((leaf, output), weight) in leaves.zip(of_leaves("ids")?).zip(weights) {
            if let Fork::Leaf(terms) = &mut forks[place(leaf)?] {
                terms.push((output.min(width - 1), weight));
            }
        }
        let roots = (0..trees.len()).filter(|&at| at == 0 || trees[at] != trees[at - 1]);
        let roots: Vec<usize> = roots.collect();
        let mut base = node.get_attr_opt_vec("base_values")?.unwrap_or_default();
        base.resize(width, 0.0);
        let weight = match node.get_attr_opt("aggregate_function")?.unwrap_or("SUM") {
            "SUM" => 1.0,
            "AVERAGE" => 1.0 / roots.len() as f64,
            other => bail!("its trees are joined by {other}"),
        };
        Ok(Self {
            forks,
            roots,
            base,
            weight,
        })
    }

    fn leaf(&self, root: usize, row: &[f32]) -> TractResult<&[(usize, f32)]> {
        let mut at = root;
        for _ in 0..self.forks.len() {
            match &self.forks[at] {
                Fork::Leaf(terms) => return Ok(terms),
                Fork::Branch {
                    feature,
                    threshold,
                    first,
                    ways,
                } => {
                    let value = row
                        .get(*feature)
                        .context("a tree reads a feature that is not there")?;
                    let order = value.partial_cmp(threshold).unwrap_or(Ordering::Greater);
                    at = ways[usize::from(!first[(order as i8 + 1) as usize])];
                }
            }
        }
        bail!("a tree runs in a circle")
    }
}

impl Operator for Trees {
    const NAME: &str = "TreeEnsemble";

    fn shapes(&self, inputs: &[&TypedFact]) -> TractResult<TVec<TVec<TDim>>> {
        ensure!(inputs[0].rank() == 2, "trees take rows of features");
        Ok(tvec![tvec![
            inputs[0].shape[0].clone(),
            self.base.len().into()
        ]])
    }

    fn run(&self, inputs: TVec<TValue>) -> TractResult<TVec<TValue>> {
        let (shape, width) = (inputs[0].shape(), self.base.len());
        let rows = floats(&inputs[0])?.chunks(shape[1].max(1));
        produce(&[shape[0], width], |outputs| {
            for (row, output) in rows.zip(outputs.chunks_mut(width)) {
                let mut sums: Vec<f64> = self.base.iter().map(|&base| base.into()).collect();
                for &root in &self.roots {
                    for &(at, term) in self.leaf(root, row)? {
                        sums[at] += self.weight * f64::from(term);
                    }
                }
                output
                    .iter_mut()
                    .zip(sums)
                    .for_each(|(to, sum)| *to = sum as f32);
            }
            Ok(())
        })
    }
}
