//! Turns a request to stop into an error, so that the laps measured so far are kept and no stray file is left.

use crate::error::{Error, ErrorKind};

/// For as long as a [`Catching`](vklap_format::os::Catching) lives.
pub fn check() -> Result<(), Error> {
    let interrupted = |signal| Err(Error::new(ErrorKind::Interrupted(signal), "the replay was interrupted"));
    vklap_format::os::caught_signal().map_or(Ok(()), interrupted)
}
