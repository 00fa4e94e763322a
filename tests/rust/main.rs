//! All native integration tests, linked once.

mod model;
