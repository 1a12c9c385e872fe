//! How much may still be written.

use std::{fs::File, os::windows::io::AsRawHandle};
use windows_sys::{
    Wdk::{
        Storage::FileSystem::{FileFsSizeInformation, NtQueryVolumeInformationFile},
        System::SystemServices::FILE_FS_SIZE_INFORMATION,
    },
    Win32::System::IO::IO_STATUS_BLOCK,
};

pub fn limits_file_size() -> bool {
    false
}

/// The free bytes on the volume that holds `file`, if it says.
pub fn room_beside(file: &File) -> Option<u64> {
    let (mut status, mut volume) = (IO_STATUS_BLOCK::default(), FILE_FS_SIZE_INFORMATION::default());
    let (into, size) = ((&raw mut volume).cast(), size_of_val(&volume) as u32);
    // SAFETY: `volume` is what the class asks for. If the call fails, it stays empty.
    unsafe { NtQueryVolumeInformationFile(file.as_raw_handle(), &mut status, into, size, FileFsSizeInformation) };
    let unit = u64::from(volume.SectorsPerAllocationUnit) * u64::from(volume.BytesPerSector);
    (volume.TotalAllocationUnits > 0).then(|| unit.saturating_mul(volume.AvailableAllocationUnits as u64))
}
