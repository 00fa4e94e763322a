//! What the converters of scikit-learn, XGBoost and LightGBM write, and tract lacks.

use tract_onnx::pb::{GraphProto, NodeProto};
use tract_onnx::tract_hir::internal::*;

use super::ML;
use super::writer::{Writer, whole};
use crate::model::import::own;

/// The classes of a graph's last classifier, unless they are just their numbers from 0.
pub fn class_names(graph: &GraphProto) -> Vec<String> {
    let mut nodes = graph.node.iter().rev().filter(|node| node.domain == ML);
    let names = nodes.find_map(labels).unwrap_or_default();
    let counted = (names.iter().enumerate()).all(|(at, name)| *name == at.to_string());
    if counted { Vec::new() } else { names }
}

fn labels(node: &NodeProto) -> Option<Vec<String>> {
    let mut attributes = node.attribute.iter();
    let labels = attributes.find(|attribute| attribute.name.starts_with("classlabels_"))?;
    let words = (labels.strings.iter()).map(|name| String::from_utf8_lossy(name).into_owned());
    Some(
        words
            .chain(labels.ints.iter().map(i64::to_string))
            .collect(),
    )
}

/// The probabilities stay a tensor, where the file makes a dictionary of them.
pub fn unzipped(w: &mut Writer) -> TractResult<()> {
    w.give(0, w.input(0)?);
    Ok(())
}

fn values(w: &mut Writer, name: &str) -> TractResult<Option<String>> {
    let values = w.node.get_attr_opt_vec::<f32>(name)?;
    Ok(values.filter(|it| !it.is_empty()).map(|it| w.floats(&it)))
}

pub fn scaler(w: &mut Writer) -> TractResult<()> {
    let (offset, scale) = (values(w, "offset")?, values(w, "scale")?);
    let x = w.float(w.input(0)?);
    let centred = w.maybe("Sub", x, offset.as_deref());
    w.maybe("Mul", centred, scale.as_deref());
    w.done()
}

pub fn imputer(w: &mut Writer) -> TractResult<()> {
    let imputed = values(w, "imputed_value_floats")?.context("it fills in whole numbers")?;
    let (x, replaced) = (w.input(0)?, w.node.get_attr_opt("replaced_value_float")?);
    let missing = match replaced.unwrap_or(0f32) {
        replaced if replaced.is_nan() => w.op("IsNaN", &[x]),
        replaced => {
            let replaced = w.floats(&[replaced]);
            w.op("Equal", &[x, &replaced])
        }
    };
    w.op("Where", &[&missing, &imputed, x]);
    w.done()
}

pub fn binarizer(w: &mut Writer) -> TractResult<()> {
    let threshold = w.floats(&[w.node.get_attr_opt("threshold")?.unwrap_or(0.0)]);
    let above = w.op("Greater", &[w.input(0)?, &threshold]);
    w.float(&above);
    w.done()
}

/// The trees' sums, and then what is made of them.
pub fn trees(w: &mut Writer) -> TractResult<()> {
    let node = w.node;
    let classes = labels(node).map(|labels| labels.len());
    let ids = node
        .get_attr_opt_vec::<i64>("class_ids")?
        .unwrap_or_default();
    // Two classes often have one score, which speaks for the second.
    let lone = classes == Some(2) && ids.iter().all(|id| *id == ids[0]);
    let width = match classes {
        Some(_) if lone => 1,
        Some(classes) => classes as i64,
        None => node.get_attr("n_targets")?,
    };
    let attributes = node
        .attribute
        .iter()
        .cloned()
        .chain([whole("width", width)]);
    let sums = w.op_with(own::TREES, &[w.input(0)?], attributes);
    let transform = node.get_attr_opt("post_transform")?.unwrap_or("NONE");
    let mut scores = match transform {
        "NONE" => sums,
        "LOGISTIC" => w.op("Sigmoid", &[&sums]),
        "SOFTMAX" if !lone => w.op_with("Softmax", &[&sums], [whole("axis", 1)]),
        other => bail!("it ends in {other}"),
    };
    if lone {
        let weights = node.get_attr_opt_vec::<f32>("class_weights")?;
        let share = transform == "LOGISTIC" || weights.iter().flatten().all(|&it| it >= 0.0);
        let total = w.floats(&[f32::from(share)]);
        let other = w.op("Sub", &[&total, &scores]);
        scores = w.op_with("Concat", &[&other, &scores], [whole("axis", 1)]);
    }
    if classes.is_none() {
        return w.done();
    }
    let mut top = w.op_with(
        "ArgMax",
        &[&scores],
        [whole("axis", 1), whole("keepdims", 0)],
    );
    if let Some(numbers) = node.get_attr_opt_vec::<i64>("classlabels_int64s")? {
        let numbers = w.wholes(&numbers);
        top = w.op("Gather", &[&numbers, &top]);
    }
    w.give(0, &top);
    w.give(1, &scores);
    Ok(())
}
