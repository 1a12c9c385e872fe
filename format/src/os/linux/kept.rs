//! Files that stay open inside somebody else's process, which may close or replace any descriptor, and may print to
//! one of 0, 1 and 2 that it has closed.

use std::{
    fs::{File, OpenOptions},
    io::{self, IoSlice, Seek, SeekFrom, Write},
    mem::ManuallyDrop,
    os::{
        fd::{AsRawFd, FromRawFd, RawFd},
        unix::fs::{MetadataExt, OpenOptionsExt},
    },
    path::{Path, PathBuf},
};

/// Kept descriptors are among the last this many below 1024, or below the process's limit.
const TOP_NUMBERS: RawFd = 32;

/// Runs `open` while the numbers of closed standard streams are taken, by descriptors that cannot be read or written.
pub fn past_standard_streams<T>(open: impl FnOnce() -> T) -> T {
    let inert = || File::options().read(true).custom_flags(libc::O_PATH).open("/").ok();
    let _stand_ins: Vec<_> = std::iter::from_fn(inert).take_while(|it| it.as_raw_fd() <= libc::STDERR_FILENO).collect();
    open()
}

fn identity(file: &File) -> io::Result<(u64, u64)> {
    file.metadata().map(|metadata| (metadata.dev(), metadata.ino()))
}

/// An open file under a high number, which a program is not handed by chance. It is neither used nor closed once that
/// number stands for another file.
#[derive(Debug)]
#[non_exhaustive]
pub struct Descriptor {
    file: ManuallyDrop<File>,
    identity: (u64, u64),
}

impl Descriptor {
    /// A duplicate of `file`.
    pub fn of(file: &File) -> io::Result<Self> {
        let mut limit = libc::rlimit { rlim_cur: 0, rlim_max: 0 };
        // SAFETY: `limit` outlives the call.
        unsafe { libc::getrlimit(libc::RLIMIT_NOFILE, &mut limit) };
        Self::from(file, (limit.rlim_cur.min(1024) as RawFd - TOP_NUMBERS).max(3))
    }

    fn from(file: &File, lowest: RawFd) -> io::Result<Self> {
        let identity = identity(file)?;
        // SAFETY: the call takes numbers only, and what it returns is a new descriptor.
        match unsafe { libc::fcntl(file.as_raw_fd(), libc::F_DUPFD_CLOEXEC, lowest) } {
            -1 => Err(io::Error::last_os_error()),
            // SAFETY: as above.
            number => Ok(Self { file: ManuallyDrop::new(unsafe { File::from_raw_fd(number) }), identity }),
        }
    }

    /// None if the program has closed or replaced it.
    pub fn get(&self) -> Option<&File> {
        identity(&self.file).is_ok_and(|now| now == self.identity).then_some(&self.file)
    }

    /// For a use that does no harm to any other file.
    pub fn unchecked(&self) -> &File {
        &self.file
    }
}

impl Drop for Descriptor {
    fn drop(&mut self) {
        if self.get().is_some() {
            // SAFETY: the file is not used again.
            unsafe { ManuallyDrop::drop(&mut self.file) }
        }
    }
}

/// A file to write, which is opened again, at the same position, when its descriptor has gone.
#[derive(Debug)]
#[non_exhaustive]
pub struct KeptFile {
    descriptor: Descriptor,
    path: PathBuf,
    position: u64,
}

impl KeptFile {
    /// `file` was opened at `path`, and is at its start.
    pub fn new(file: &File, path: &Path) -> io::Result<Self> {
        Ok(Self { descriptor: Descriptor::of(file)?, path: std::path::absolute(path)?, position: 0 })
    }

    pub fn get(&mut self) -> io::Result<&File> {
        if self.descriptor.get().is_none() {
            let mut file = past_standard_streams(|| OpenOptions::new().write(true).open(&self.path))?;
            if identity(&file)? != self.descriptor.identity {
                return Err(io::Error::other("the program closed it, and another file has taken its name"));
            }
            file.seek(SeekFrom::Start(self.position))?;
            let new = Descriptor::of(&file)?;
            // The new one may have the old one's number.
            std::mem::forget(std::mem::replace(&mut self.descriptor, new));
        }
        Ok(self.descriptor.unchecked())
    }

    /// As [`Descriptor::unchecked`].
    pub fn unchecked(&self) -> &File {
        self.descriptor.unchecked()
    }
}

impl Write for KeptFile {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.write_vectored(&[IoSlice::new(bytes)])
    }

    fn write_vectored(&mut self, parts: &[IoSlice]) -> io::Result<usize> {
        let written = match self.get()?.write_vectored(parts) {
            // Another thread closed it just now.
            Err(error) if error.raw_os_error() == Some(libc::EBADF) => self.get()?.write_vectored(parts),
            other => other,
        }?;
        self.position += written as u64;
        Ok(written)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl Seek for KeptFile {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        self.position = self.get()?.seek(to)?;
        Ok(self.position)
    }
}
