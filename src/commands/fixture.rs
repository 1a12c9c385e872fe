//! `vklap fixture`: runs one of the built-in Vulkan programs, for the demo, the tests and the benchmark.

use crate::exit::{Exit, Failure, Outcome};
use vklap_fixtures::{Error, Invocation};

pub fn run(invocation: &Invocation) -> Outcome {
    invocation.run().map(|()| Exit::Done).map_err(|error| {
        let exit = match error {
            Error::Usage(_) => Exit::Usage,
            Error::Unsupported(_) => Exit::Device,
            Error::Vulkan { .. } | Error::System(_) => Exit::Replay,
            Error::WrongResult => Exit::Verify,
        };
        Failure::new(exit, error)
    })
}
