//! Statistics, comparisons and pictures of replay results.
