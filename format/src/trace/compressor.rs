//! The thread that compresses chunks and appends them to the trace.

use crate::{
    container::{ChunkWriter, FileId},
    os::KeptFile,
};
use std::{
    collections::VecDeque,
    io,
    sync::{Arc, OnceLock, mpsc},
    thread::{self, JoinHandle},
};

/// Work that the compressor has yet to do. It can be waited for without the writer, and so outside any lock on that.
#[derive(Clone, Debug)]
#[must_use]
#[non_exhaustive]
pub struct Backlog(Arc<OnceLock<()>>);

impl Backlog {
    /// Also returns if the compressor has failed, which the writer then reports.
    pub fn wait(self) {
        self.0.wait();
    }
}

/// Ends the waits for a chunk when it is dropped, so that none outlasts the thread.
struct Release(Backlog);

impl Drop for Release {
    fn drop(&mut self) {
        self.0.0.get_or_init(|| ());
    }
}

pub(super) struct Compressor {
    chunks: mpsc::Sender<(Vec<u8>, Release)>,
    /// Each chunk's buffer comes back once it is in the trace.
    results: mpsc::Receiver<io::Result<Vec<u8>>>,
    /// The chunks whose results have not been taken, by their stream offsets.
    in_flight: VecDeque<(u64, Backlog)>,
    spare: Vec<Vec<u8>>,
    thread: JoinHandle<FileId>,
}

fn stopped() -> io::Error {
    io::Error::other("the trace's compressor has stopped")
}

impl Compressor {
    pub fn start(mut file: ChunkWriter<KeptFile>) -> io::Result<Self> {
        let (chunks, inbox) = mpsc::channel::<(Vec<u8>, Release)>();
        let (outbox, results) = mpsc::channel();
        let thread = thread::Builder::new().name("vklap-compress".into()).spawn(move || {
            for (chunk, _released_after_the_result) in inbox {
                let written = file.append(&chunk).map(|()| chunk);
                let failed = written.is_err();
                if outbox.send(written).is_err() || failed {
                    break;
                }
            }
            file.id()
        })?;
        Ok(Self { chunks, results, in_flight: VecDeque::new(), spare: Vec::new(), thread })
    }

    /// Takes the chunk that starts at `stream_offset`, and gives a buffer for the next.
    pub fn send(&mut self, stream_offset: u64, chunk: Vec<u8>) -> Vec<u8> {
        let backlog = Backlog(Arc::default());
        // A compressor that has stopped left its reason among the results.
        let _ = self.chunks.send((chunk, Release(backlog.clone())));
        self.in_flight.push_back((stream_offset, backlog));
        self.spare.pop().unwrap_or_default()
    }

    /// None if all that was sent of the stream before `end` is in the trace.
    pub fn backlog(&mut self, end: u64) -> io::Result<Option<Backlog>> {
        while self.in_flight.front().is_some_and(|(_, backlog)| backlog.0.get().is_some()) {
            self.spare.push(self.results.try_recv().map_err(|_| stopped())??);
            self.in_flight.pop_front();
        }
        Ok(self.in_flight.iter().rfind(|(start, _)| *start < end).map(|(_, backlog)| backlog.clone()))
    }

    /// Where in the stream the first chunk starts that it is still at work on.
    pub fn unfinished(&self) -> Option<u64> {
        self.in_flight.iter().find(|(_, backlog)| backlog.0.get().is_none()).map(|&(start, _)| start)
    }

    /// Waits for the thread to end.
    pub fn finish(self) -> io::Result<FileId> {
        drop(self.chunks);
        self.thread.join().map_err(|_| stopped())
    }
}
