//! Vectorised arithmetic on plain slices.
