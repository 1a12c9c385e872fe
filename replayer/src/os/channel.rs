//! A socket that carries a line of JSON for each message. A worker has its end as standard input.

use serde::{Serialize, de::DeserializeOwned};
use std::{
    io::{self, BufRead, BufReader, Write},
    process::Stdio,
    time::Duration,
};
use vklap_format::os::Socket;

pub struct Channel {
    socket: BufReader<Socket>,
    /// What has arrived of the next message.
    line: Vec<u8>,
}

pub enum Received<T> {
    Message(T),
    NothingYet,
    /// The other side is gone, or is no vklap.
    Closed,
}

impl Channel {
    fn new(socket: Socket) -> Self {
        Self { socket: BufReader::new(socket), line: Vec::new() }
    }

    /// This side, on which a read gives up after `tick`, and the other side.
    pub fn pair(tick: Duration) -> io::Result<(Self, Stdio)> {
        Socket::pair(tick).map(|(ours, theirs)| (Self::new(ours), theirs))
    }

    pub fn from_standard_input() -> io::Result<Self> {
        Socket::from_standard_input().map(Self::new)
    }

    /// If the other side is gone, the next read says so.
    pub fn send(&mut self, message: &impl Serialize) {
        let line = serde_json::to_string(message).expect("messages are plain data") + "\n";
        let _ = self.socket.get_mut().write_all(line.as_bytes());
    }

    pub fn receive<T: DeserializeOwned>(&mut self) -> Received<T> {
        match self.socket.read_until(b'\n', &mut self.line) {
            Err(error) if matches!(error.kind(), io::ErrorKind::WouldBlock | io::ErrorKind::TimedOut) => {
                Received::NothingYet
            }
            _ => serde_json::from_slice(&std::mem::take(&mut self.line)).map_or(Received::Closed, Received::Message),
        }
    }
}
