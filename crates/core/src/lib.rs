//! Baton's rules, a folder per subject.
