//! Black-box tests and benchmarks of the real binaries.
