//! Observations of samples, and mergeable sets of them.
