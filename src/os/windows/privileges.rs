//! Elevated processes, in which the Vulkan loader follows no variable to a layer or a driver.

use std::os::windows::io::AsRawHandle;
use std::{path::Path, ptr};
use vklap_format::os::handles::{check, own};
use windows_sys::Win32::{
    Security::{GetSidSubAuthority, GetTokenInformation, TOKEN_MANDATORY_LABEL, TOKEN_QUERY, TokenIntegrityLevel},
    System::{
        SystemServices::SECURITY_MANDATORY_HIGH_RID,
        Threading::{GetCurrentProcess, OpenProcessToken},
    },
};

/// Whether the loader ignores the variables that this process sets. It goes by the integrity level.
pub fn is_elevated() -> bool {
    // A label, and behind it the identifier that it points to.
    let (mut token, mut label) = (ptr::null_mut(), [0usize; 16]);
    // SAFETY: the token is new, and `label` has the size given. An integrity level has one subauthority.
    let mut level = || unsafe {
        check(OpenProcessToken(GetCurrentProcess(), TOKEN_QUERY, &mut token))?;
        let (token, size) = (own(token)?, size_of_val(&label) as u32);
        check(GetTokenInformation(token.as_raw_handle(), TokenIntegrityLevel, label.as_mut_ptr().cast(), size, &mut 0))
            .map(|()| *GetSidSubAuthority((*label.as_ptr().cast::<TOKEN_MANDATORY_LABEL>()).Label.Sid, 0))
    };
    level().is_ok_and(|level| level >= SECURITY_MANDATORY_HIGH_RID as u32)
}

/// A program that wants more than vklap has is not started at all.
pub fn of(_program: &Path) -> Option<&'static str> {
    None
}
