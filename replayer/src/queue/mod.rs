//! Gets batches to the device in an order that cannot deadlock, and learns when they finish.
//!
//! The program's queues may share a real one. A batch is therefore held back, with all behind it on its queue, until
//! everything it waits for has been submitted. The program's fences are only tickets for batches.
//!
//! - `semaphores`: what has been signalled and waited for.
//! - `scheduler`: which batch may go when. It calls no Vulkan.
//! - `in_flight`: the batches on the device. `parts`: how they get there.
//! - `keys`: the program's queues.

mod in_flight;
mod keys;
mod parts;
mod scheduler;
mod semaphores;

pub use in_flight::{Happened, Queues, Work};
pub use keys::QueueKey;
pub use parts::with_bind_info;
pub use scheduler::{Batch, Serial, Ticket};
pub use semaphores::Operation;
