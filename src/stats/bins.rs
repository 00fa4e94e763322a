//! Bins that are runs of neighbouring floats, so that they need no range and always nest.

/// A float as a whole number of the same order.
pub fn ordinal(value: f32) -> u32 {
    // Adding zero makes one value of 0 and −0.
    let bits = (value + 0.0).to_bits();
    if bits >> 31 == 0 {
        bits | 1 << 31
    } else {
        !bits
    }
}

/// The middle of a bin that spans 2 to the power of `width` floats.
pub fn middle(bin: u32, width: u32) -> f32 {
    let first = bin << width;
    if first == ordinal(0.0) {
        return 0.0;
    }
    let middle = first | (1 << width) >> 1;
    let value = f32::from_bits(if middle >> 31 == 1 {
        middle ^ 1 << 31
    } else {
        !middle
    });
    if value.is_finite() { value } else { 0.0 }
}

/// The middle of the bin that holds a value.
pub fn binned(value: f32, width: u32) -> f32 {
    middle(ordinal(value) >> width, width)
}
