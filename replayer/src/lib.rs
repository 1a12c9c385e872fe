//! Re-executes a trace on a device and times its calls.
//!
//! [`replay`] does so in worker processes, and [`Replayer`] in this one. Each module imports only from those below it:
//!
//! - `worker`: the process that holds the driver, and the supervisor that survives it.
//! - `replayer`: a trace on a device, in this process.
//! - `edit`: a trace with calls left out or shaders replaced.
//! - `trim`: some frames as a trace of their own.
//! - [`inspect`]: what a call or a shader is.
//! - `play`: a lap, record by record; snapshots; the self-test.
//! - `verify`: output compared with the recording's, and screenshots.
//! - `fill`: recordings to an outline, and a script to command buffers.
//! - `translate`: records in the recording driver's bytes, copied with this one's.
//! - `roster`: which call of the trace is which.
//! - `timing`: queries to samples.
//! - `measure`: ways of measuring, as data.
//! - `adapt`: the program's objects on this device.
//! - `pointers`: which bytes of a trace are device addresses.
//! - `reach`: what a range of frames uses and changes.
//! - `state`: the program's objects in the trace's own terms.
//! - `queue`: which batch may go when.
//! - `device`: the one device that all laps share.
//! - [`plan`]: whether a device can run a trace, and with which adjustments.
//! - [`survey`]: what a trace uses.
//! - [`gpu`], `spirv`: what a device offers, and what a shader asks of it.
//! - `os`, `error`: what a replay needs of Linux, and why it stops.

mod adapt;
mod device;
mod edit;
mod error;
mod fill;
pub mod gpu;
pub mod inspect;
mod measure;
mod os;
pub mod plan;
mod play;
mod pointers;
mod queue;
mod reach;
mod replayer;
mod roster;
mod spirv;
mod state;
pub mod survey;
mod timing;
mod translate;
mod trim;
mod verify;
mod worker;

pub use edit::Edits;
pub use error::{Error, ErrorKind};
pub use pointers::find_addresses;
pub use replayer::{Keeps, Options, Replayer, Seen, Snapshot};
pub use verify::Difference;
#[allow(deprecated)]
pub use worker::serve;
pub use worker::{
    Camera, Event, Job, Replayed, Settings, Trimmed, Until, examine, replay, replay_until, serve_supervisor, trim,
};

/// Compiles the manual's examples.
#[cfg(doctest)]
#[doc = include_str!("../../docs/library.md")]
struct Manual;
