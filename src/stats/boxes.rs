//! Boxes, and the suppression of those that overlap.

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Object {
    /// Left, top, right and bottom.
    pub corners: [f32; 4],
    pub class: usize,
    pub confidence: f32,
}

/// From a centre and a size.
pub fn around([x, y, width, height]: [f32; 4]) -> [f32; 4] {
    let (across, down) = (width / 2.0, height / 2.0);
    [x - across, y - down, x + across, y + down]
}

pub fn area([left, top, right, bottom]: [f32; 4]) -> f32 {
    (right - left).max(0.0) * (bottom - top).max(0.0)
}

/// Intersection over union.
fn overlap(a: [f32; 4], b: [f32; 4]) -> f32 {
    let shared = area([
        a[0].max(b[0]),
        a[1].max(b[1]),
        a[2].min(b[2]),
        a[3].min(b[3]),
    ]);
    shared / (area(a) + area(b) - shared)
}

/// The places of at most `most` objects, the most confident first. One is left out if it overlaps a
/// more confident one of its class by more than `limit`.
pub fn suppress(objects: &[Object], limit: f32, most: usize) -> Vec<usize> {
    let mut order: Vec<usize> = (0..objects.len()).collect();
    order.sort_by(|&a, &b| objects[b].confidence.total_cmp(&objects[a].confidence));
    let mut kept: Vec<usize> = Vec::new();
    for place in order {
        let object = objects[place];
        let hides = |&other: &usize| {
            objects[other].class == object.class
                && overlap(objects[other].corners, object.corners) > limit
        };
        if kept.len() == most {
            break;
        } else if !kept.iter().any(hides) {
            kept.push(place);
        }
    }
    kept
}
