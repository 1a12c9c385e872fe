//! Groups of processes. What a member starts is a member too.

use super::handles::{check, own};
use std::{
    io,
    os::windows::io::{AsRawHandle, OwnedHandle, RawHandle},
    process::Child,
    ptr,
    sync::LazyLock,
};
use windows_sys::Win32::System::{JobObjects::*, Threading::GetCurrentProcess};

/// More members than this are not listed.
const MOST_LISTED: usize = 4096;

pub struct Job(OwnedHandle);

impl Job {
    fn new(limits: JOB_OBJECT_LIMIT) -> io::Result<Self> {
        let mut info = JOBOBJECT_EXTENDED_LIMIT_INFORMATION::default();
        info.BasicLimitInformation.LimitFlags = limits;
        let (class, size) = (JobObjectExtendedLimitInformation, size_of_val(&info) as u32);
        // SAFETY: the handle is new, and `info` is what its class asks for.
        unsafe {
            let job = own(CreateJobObjectW(ptr::null(), ptr::null()))?;
            check(SetInformationJobObject(job.as_raw_handle(), class, (&raw const info).cast(), size))?;
            Ok(Self(job))
        }
    }

    fn add(&self, process: RawHandle) -> io::Result<()> {
        // SAFETY: the call takes handles only.
        check(unsafe { AssignProcessToJobObject(self.0.as_raw_handle(), process) })
    }

    /// Of this process and all that it starts from now on. A process that asks to leave may.
    pub fn of_descendants() -> io::Result<Self> {
        let job = Self::new(JOB_OBJECT_LIMIT_BREAKAWAY_OK)?;
        // SAFETY: the call has no arguments.
        job.add(unsafe { GetCurrentProcess() }).map(|()| job)
    }

    /// The running members, but for this process.
    pub fn others(&self) -> Vec<u32> {
        // Two counts in the first word, and then a process in each.
        let mut list = vec![0u64; 1 + MOST_LISTED];
        let (job, size) = (self.0.as_raw_handle(), size_of_val(&*list) as u32);
        // SAFETY: the list has that size. If the call fails, it lists nothing.
        unsafe {
            QueryInformationJobObject(job, JobObjectBasicProcessIdList, list.as_mut_ptr().cast(), size, ptr::null_mut())
        };
        let members = list[1..].iter().take((list[0] >> 32) as usize).map(|&process| process as u32);
        members.filter(|&process| process != std::process::id()).collect()
    }
}

/// Has the system end `child`, and all that it starts, when this process ends in any way.
pub fn tie(child: &Child) {
    static TIED: LazyLock<io::Result<Job>> = LazyLock::new(|| Job::new(JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE));
    // It fails for a child that has ended already.
    let _ = TIED.as_ref().map(|job| job.add(child.as_raw_handle()));
}
