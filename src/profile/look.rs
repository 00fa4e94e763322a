//! A sample and its attribution, ready to draw.

use ndarray::{Array2, ArrayD, Axis};

use super::Identity;
use super::observation::top_class;
use crate::data::{Content, ImageSteps, Sample};
use crate::model::Pass;
use crate::report::{Heatmap, Look, Token};
use crate::stats::ranks::quantile;

const THUMBNAIL_SIDE: usize = 224;
/// Gradient × input is speckled from pixel to pixel, so a heatmap adds it up in cells.
const HEATMAP_CELLS: usize = 56;
/// The strongest hundredth of the cells is drawn alike, so that one spike cannot blank the rest.
const FULL_COLOUR: f64 = 0.99;

pub(super) fn look(identity: &Identity, sample: &Sample, pass: &Pass) -> Look {
    let class = top_class(&pass.probabilities);
    let attribution = pass.attribution.as_ref().map(|it| &it.values);
    let mut look = Look {
        name: sample.name.clone(),
        prediction: identity.class_name(class),
        confidence: pass.probabilities.get(class).map_or(0.0, |&it| it.into()),
        thumbnail: None,
        heatmap: None,
        tokens: None,
    };
    match &sample.content {
        Content::Image(picture) => {
            look.thumbnail = Some(picture.thumbnail(THUMBNAIL_SIDE));
            let image = identity.recipe.image().zip(attribution);
            look.heatmap = image.and_then(|(steps, values)| heatmap(steps, values));
        }
        Content::Text(text) => look.tokens = Some(tokens(&text.tokens, attribution)),
        Content::Numbers => {}
    }
    look
}

fn heatmap(steps: &ImageSteps, attribution: &ArrayD<f32>) -> Option<Heatmap> {
    let plane = steps.as_image(attribution.view())?.sum_axis(Axis(2));
    let (rows, columns) = plane.dim();
    let cell = rows.max(columns).div_ceil(HEATMAP_CELLS);
    let (height, width) = (rows.div_ceil(cell), columns.div_ceil(cell));
    let mut cells = Array2::<f64>::zeros((height, width));
    for ((y, x), &value) in plane.indexed_iter() {
        cells[(y * height / rows, x * width / columns)] += f64::from(value);
    }
    let full = quantile(cells.iter().map(|it| it.abs()), FULL_COLOUR).max(f64::MIN_POSITIVE);
    let level = |value: &f64| (128.0 + 127.0 * (value / full).clamp(-1.0, 1.0)).round() as u8;
    Some(Heatmap {
        width,
        height,
        values: cells.iter().map(level).collect(),
    })
}

/// A word that the tokenizer cut into pieces is whole again, with the sum of their weights.
fn tokens(texts: &[String], attribution: Option<&ArrayD<f32>>) -> Vec<Token> {
    let mut rows = attribution.into_iter().flat_map(|it| it.rows());
    let mut tokens: Vec<Token> = Vec::new();
    for text in texts {
        let weight = rows.next().map(|row| f64::from(row.sum()));
        match text.strip_prefix("##").zip(tokens.last_mut()) {
            Some((piece, word)) => {
                word.text += piece;
                word.weight = word.weight.zip(weight).map(|(sum, it)| sum + it);
            }
            None => tokens.push(Token {
                text: text.clone(),
                weight,
            }),
        }
    }
    let weights = tokens.iter().filter_map(|it| it.weight);
    let full = weights.fold(f64::MIN_POSITIVE, |most, it| most.max(it.abs()));
    for weight in tokens.iter_mut().flat_map(|it| &mut it.weight) {
        *weight /= full;
    }
    tokens
}
