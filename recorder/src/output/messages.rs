//! Tells `vklap record` what happens, or where there is none the user.

use super::{
    files,
    protocol::{self, Event},
};
use crate::{os::signals::without_signals, panics::lock};
use std::{
    env,
    io::{self, Write},
    path::Path,
    sync::Mutex,
};
use vklap_format::os::{KeptFile, files::try_lock};

#[derive(Default)]
pub struct Messages(Mutex<Option<KeptFile>>);

impl Messages {
    pub fn open() -> Self {
        let create = |folder| files::create_new(&Path::new(&folder).join("events")).ok();
        let events = env::var_os(protocol::EVENTS).and_then(create);
        // Before the lock is taken, since closing any descriptor of the file gives that up.
        let events = events.and_then(|(file, path)| KeptFile::new(&file, &path).ok());
        // `vklap record` takes the lock only for a moment, to see whether it is free.
        Self(Mutex::new(events.inspect(|file| while !try_lock(file.unchecked()) {})))
    }

    pub fn tell(&self, event: &Event) {
        let _ = without_signals(|| match (&mut *lock(&self.0), event) {
            (Some(file), _) => file.write_all((serde_json::to_string(event)? + "\n").as_bytes()),
            (None, Event::Started { trace, .. }) => writeln!(io::stderr(), "vklap: recording to {trace:?}"),
            (None, Event::Warning(text) | Event::Failed(text)) => writeln!(io::stderr(), "vklap: warning: {text}"),
            (None, Event::Hidden(_) | Event::Finished(_)) => Ok(()),
        });
    }

    /// Lets `vklap record` stop waiting for this process.
    pub fn close(&self) {
        *lock(&self.0) = None;
    }
}
