//! Device addresses in awkward places, and numbers that look like them.
