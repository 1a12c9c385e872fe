//! Linux.

pub mod drafts;
pub mod files;
pub mod kept;
pub mod signals;
pub mod socket;
