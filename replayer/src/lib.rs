//! Re-executes a trace on a device and times its calls.
//!
//! - [`gpu`]: the instance, and what each device offers.
//! - [`survey`]: what a trace uses.
//! - [`plan`]: whether a device can run that, and with which adjustments.
//! - `spirv`: what a shader asks of a device.
//! - `device`: the one device that all laps share.
//! - `engine`: a lap, record by record.
//! - `adapt`: memory, queues, swapchains and the rest, fitted to the device.
//! - `commands`: command buffers as data, filled when they are submitted.
//! - `timing`: timestamps to samples.
//! - `verify`: output compared with the recording's, and screenshots.
//! - `worker`: the process that holds the driver, and the supervisor that survives it.

mod adapt;
mod commands;
mod device;
mod engine;
mod error;
pub mod gpu;
pub mod plan;
mod spirv;
pub mod survey;
mod timing;
mod verify;
mod worker;

pub use error::{Error, ErrorKind};
pub use worker::{Event, Job, Replayed, Settings, replay, serve};
