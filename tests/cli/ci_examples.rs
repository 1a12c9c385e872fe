//! The steps of `examples/ci`, run as scripts.
