//! Profiles to a report.
