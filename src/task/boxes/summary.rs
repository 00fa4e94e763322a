//! The objects of an image as a row of numbers. Saved profiles hold it, so its layout is fixed.

use crate::stats::boxes::{Object, area};

pub const COUNT: usize = 0;
// Means over the objects, or 0 without any. Lengths are shares of the model's input.
pub const CONFIDENCE: usize = 1;
pub const SIZE: usize = 2;
pub const ACROSS: usize = 3;
pub const DOWN: usize = 4;
/// The count of each class follows.
pub const CLASSES: usize = 5;

pub fn summarise(objects: &[Object], classes: usize) -> Vec<f32> {
    let mut summary = vec![0.0; CLASSES + classes];
    let count = objects.len() as f32;
    summary[COUNT] = count;
    for object in objects {
        let [left, top, right, bottom] = object.corners;
        summary[CONFIDENCE] += object.confidence / count;
        summary[SIZE] += area(object.corners).sqrt() / count;
        summary[ACROSS] += (left + right) / 2.0 / count;
        summary[DOWN] += (top + bottom) / 2.0 / count;
        summary[CLASSES..]
            .get_mut(object.class)
            .into_iter()
            .for_each(|count| *count += 1.0);
    }
    summary
}
