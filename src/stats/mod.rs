//! Pure mathematics on arrays.
