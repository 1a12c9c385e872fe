//! A line to a child process, which has its end as standard input. It is a named pipe, since only those go both ways.

use super::handles::{check, own, wide};
use std::{
    fs::File,
    hash::{BuildHasher, RandomState},
    io::{self, Read, Write},
    os::windows::io::{AsHandle, AsRawHandle, OwnedHandle},
    process::Stdio,
    ptr,
    time::Duration,
};
use windows_sys::{
    Win32::{
        Foundation::{ERROR_IO_PENDING, ERROR_OPERATION_ABORTED, HANDLE, WAIT_TIMEOUT},
        Storage::FileSystem::{
            FILE_FLAG_FIRST_PIPE_INSTANCE, FILE_FLAG_OVERLAPPED, PIPE_ACCESS_DUPLEX, ReadFile, WriteFile,
        },
        System::{
            IO::{CancelIoEx, GetOverlappedResult, OVERLAPPED},
            Pipes::{CreateNamedPipeW, PIPE_REJECT_REMOTE_CLIENTS},
            Threading::{CreateEventW, INFINITE, WaitForSingleObject},
        },
    },
    core::BOOL,
};

const BUFFER_BYTES: u32 = 64 << 10;

pub struct Socket {
    pipe: OwnedHandle,
    /// In milliseconds, for a read.
    patience: u32,
}

impl Socket {
    /// This side, on which a read gives up after `tick` with `WouldBlock`, and the child's.
    pub fn pair(tick: Duration) -> io::Result<(Self, Stdio)> {
        let name = format!(r"\\.\pipe\vklap-{:x}", RandomState::new().hash_one(std::process::id()));
        let (text, mode) = (wide(&name), PIPE_ACCESS_DUPLEX | FILE_FLAG_OVERLAPPED | FILE_FLAG_FIRST_PIPE_INSTANCE);
        // SAFETY: the name ends with a zero, and the handle is new.
        let pipe = unsafe {
            own(CreateNamedPipeW(
                text.as_ptr(),
                mode,
                PIPE_REJECT_REMOTE_CLIENTS,
                1,
                BUFFER_BYTES,
                BUFFER_BYTES,
                0,
                ptr::null(),
            ))
        }?;
        let theirs = File::options().read(true).write(true).open(name)?;
        Ok((Self { pipe, patience: tick.as_millis() as u32 }, theirs.into()))
    }

    pub fn from_standard_input() -> io::Result<Self> {
        io::stdin().as_handle().try_clone_to_owned().map(|pipe| Self { pipe, patience: INFINITE })
    }

    /// Returns only once the system is done with the bytes that `start` has named.
    fn transfer(&self, patience: u32, start: impl FnOnce(HANDLE, *mut OVERLAPPED) -> BOOL) -> io::Result<usize> {
        let is = |error: &io::Error, code: u32| error.raw_os_error() == Some(code as i32);
        // SAFETY: the event is new, and it and `request` outlive the transfer.
        unsafe {
            let (pipe, done) = (self.pipe.as_raw_handle(), own(CreateEventW(ptr::null(), 1, 0, ptr::null()))?);
            let (mut request, mut count) = (OVERLAPPED { hEvent: done.as_raw_handle(), ..Default::default() }, 0);
            match check(start(pipe, &raw mut request)) {
                Err(error) if !is(&error, ERROR_IO_PENDING) => return Err(error),
                Err(_) if WaitForSingleObject(done.as_raw_handle(), patience) == WAIT_TIMEOUT => {
                    CancelIoEx(pipe, &raw const request);
                }
                _ => {}
            }
            match check(GetOverlappedResult(pipe, &raw const request, &mut count, 1)) {
                Err(error) if is(&error, ERROR_OPERATION_ABORTED) => Err(io::ErrorKind::WouldBlock.into()),
                ended => ended.map(|()| count as usize),
            }
        }
    }
}

impl Read for Socket {
    fn read(&mut self, into: &mut [u8]) -> io::Result<usize> {
        let len = into.len().min(BUFFER_BYTES as usize) as u32;
        // SAFETY: `into` has that room, and outlives the transfer.
        let start = |pipe, request| unsafe { ReadFile(pipe, into.as_mut_ptr(), len, ptr::null_mut(), request) };
        match self.transfer(self.patience, start) {
            Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(0),
            other => other,
        }
    }
}

impl Write for Socket {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let len = bytes.len().min(BUFFER_BYTES as usize) as u32;
        // SAFETY: there are that many bytes, which outlive the transfer.
        self.transfer(INFINITE, |pipe, request| unsafe {
            WriteFile(pipe, bytes.as_ptr(), len, ptr::null_mut(), request)
        })
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
