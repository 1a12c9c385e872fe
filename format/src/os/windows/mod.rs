//! Windows. Beside what Linux has too: `handles`, for the results of system calls, and `jobs`, groups of processes.

pub mod drafts;
pub mod files;
pub mod handles;
pub mod jobs;
pub mod kept;
pub mod signals;
pub mod socket;
