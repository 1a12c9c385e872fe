//! A line to a child process, which has its end as standard input.

use std::{
    io::{self, Read, Write},
    os::{
        fd::{AsFd, OwnedFd},
        unix::net::UnixStream,
    },
    process::Stdio,
    time::Duration,
};

pub struct Socket(UnixStream);

impl Socket {
    /// This side, on which a read gives up after `tick` with `WouldBlock`, and the child's.
    pub fn pair(tick: Duration) -> io::Result<(Self, Stdio)> {
        let (ours, theirs) = UnixStream::pair()?;
        ours.set_read_timeout(Some(tick))?;
        Ok((Self(ours), OwnedFd::from(theirs).into()))
    }

    pub fn from_standard_input() -> io::Result<Self> {
        io::stdin().as_fd().try_clone_to_owned().map(|socket| Self(socket.into()))
    }
}

impl Read for Socket {
    fn read(&mut self, into: &mut [u8]) -> io::Result<usize> {
        self.0.read(into)
    }
}

impl Write for Socket {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
