//! Edits a trace, to have calls and results that no software driver gives.

use crate::harness::Lab;
use std::fs::{self, File};
use vklap_format::{
    codec::{self, Outputs, Verbatim},
    schema::{Args, Spelling},
    trace::{Call, CallHeader, Record, Trace, TraceWriter},
};

/// Replaces `t.vklap` by what `edit` writes for each of its records.
pub fn edit_trace(lab: &Lab, mut edit: impl FnMut(Record, &mut TraceWriter)) {
    let (trace, path) = (Trace::open(&lab.path("t.vklap")).unwrap(), lab.path("edited.vklap"));
    let mut writer = TraceWriter::new(File::create(&path).unwrap(), &path, trace.origin()).unwrap();
    let mut records = trace.records();
    while let Some(record) = records.read().unwrap() {
        edit(record, &mut writer);
    }
    writer.finish().unwrap();
    fs::rename(path, lab.path("t.vklap")).unwrap();
}

/// Writes a call with the thread, times and outcome of `header`.
///
/// # Safety
/// Each pointer in `args` is null or points to what Vulkan says.
pub unsafe fn write_call<A: Args>(writer: &mut TraceWriter, header: CallHeader, args: &A) {
    let mut payload = Vec::new();
    // SAFETY: the caller vouches for the pointers.
    unsafe { codec::encode(args, Outputs::Written, &mut payload, &mut Verbatim) }.unwrap();
    let header = CallHeader { spelling: Spelling::named(A::COMMAND.info().name).unwrap(), ..header };
    writer.write(&Record::Call(Call { header, payload: &payload })).unwrap();
}
