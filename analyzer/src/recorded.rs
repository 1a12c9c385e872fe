//! What the recorded program's own API calls tell. They are the same at every timing level.

use crate::measured::Measured;
use std::collections::BTreeSet;
use vklap_format::{
    FrameNumber,
    results::RecordedCall,
    schema::{
        Spelling,
        role::{Role, SwapchainCall},
    },
};

pub fn role(command: &str) -> Option<Role> {
    Spelling::named(command).map(|spelling| spelling.command().role())
}

/// The calls but for `vkCmd*`, which only some recordings time, in the order that they began.
pub fn calls<'a>(results: &'a Measured) -> Vec<(Role, &'a RecordedCall)> {
    let roles: Vec<_> = results.run.command_names.iter().map(|name| role(name)).collect();
    let calls = results.recorded_calls.iter().filter_map(|call| Some((roles[usize::from(call.command)]?, call)));
    let mut calls: Vec<_> = calls.filter(|(role, _)| !matches!(role, Role::Cmd(_))).collect();
    calls.sort_by_key(|(_, call)| call.start);
    calls
}

/// Whether the program marks no frames, so that each of its submissions counts as one.
pub fn frames_are_submissions(calls: &[(Role, &RecordedCall)]) -> bool {
    let mut frames = BTreeSet::new();
    let is_unmarked = calls.iter().all(|(role, call)| match role {
        Role::Swapchain(SwapchainCall::Present) => false,
        Role::Submit => frames.insert(call.frame),
        _ => true,
    });
    is_unmarked && !frames.is_empty()
}

/// The frames after whose submission a thread that submits waited for the device.
pub fn awaited(calls: &[(Role, &RecordedCall)]) -> BTreeSet<FrameNumber> {
    let (mut frames, mut threads, mut last) = (BTreeSet::new(), BTreeSet::new(), None);
    for (role, call) in calls {
        match role {
            Role::Submit => {
                threads.insert(call.thread);
                last = Some(call.frame);
            }
            Role::Wait(_) if threads.contains(&call.thread) => frames.extend(last),
            _ => {}
        }
    }
    frames
}
