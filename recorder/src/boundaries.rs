//! `VK_EXT_frame_boundary`: offered where the driver lacks it, so that a program without a window can mark its frames.

use crate::driver::{self, Call, InstanceDriver, Submission, chain};
use ash::vk;
use std::{
    ffi::c_void,
    sync::atomic::{AtomicBool, Ordering::Relaxed},
};
use vklap_format::{
    codec::{
        Arena,
        pointers::{self, slice},
    },
    schema::{Returned, args::*},
};

type Feature = vk::PhysicalDeviceFrameBoundaryFeaturesEXT<'static>;

fn is_among(extensions: &[vk::ExtensionProperties]) -> bool {
    extensions.iter().any(|it| it.extension_name_as_c_str() == Ok(vk::EXT_FRAME_BOUNDARY_NAME))
}

pub fn is_supplied(instance: &InstanceDriver, physical: vk::PhysicalDevice) -> bool {
    !is_among(&instance.extensions(physical).unwrap_or_default())
}

/// Adds it to the driver's extensions.
pub fn offer(extensions: &mut Vec<vk::ExtensionProperties>) {
    if !is_among(extensions) {
        let own = vk::ExtensionProperties::default().spec_version(vk::EXT_FRAME_BOUNDARY_SPEC_VERSION);
        extensions.extend(own.extension_name(vk::EXT_FRAME_BOUNDARY_NAME));
    }
}

/// Runs `ask`, which fills in a chain of features, and answers for this one itself.
///
/// # Safety
/// The chain is valid and writable.
pub unsafe fn ask_features(instance: &InstanceDriver, call: &GetPhysicalDeviceFeatures2, ask: impl FnOnce()) {
    // SAFETY: as for this function.
    unsafe {
        let leads_to_it = |&node: &*mut vk::BaseOutStructure| {
            (*node).p_next.as_ref().is_some_and(|next| next.s_type == <Feature as vk::TaggedStructure>::STRUCTURE_TYPE)
        };
        let before = pointers::chain(call.p_features.cast()).find(leads_to_it);
        let Some(before) = before.filter(|_| is_supplied(instance, call.physical_device)) else { return ask() };
        let own = (*before).p_next;
        (*before).p_next = (*own).p_next;
        ask();
        (*before).p_next = own;
        (*own.cast::<Feature>()).frame_boundary = vk::TRUE;
    }
}

/// # Safety
/// As for [`chain::remove`].
pub unsafe fn remove_feature(next: &mut *const c_void, arena: &Arena) {
    // SAFETY: as for this function.
    unsafe { chain::remove::<Feature>(next, arena) }
}

/// One device's marks.
pub struct Boundaries {
    /// The program has enabled the extension, and the driver must not see it.
    is_supplied: bool,
    last_submission_ended_a_frame: AtomicBool,
}

impl Boundaries {
    pub fn new(is_supplied: bool) -> Self {
        Self { is_supplied, last_submission_ended_a_frame: AtomicBool::new(false) }
    }

    /// A present right after the submission that ended a frame shows that frame, and does not end another.
    pub fn ends_frame(&self, call: &Call, submission: Option<&Submission>) -> bool {
        if let Some(submission) = submission.filter(|_| call.command().is_submit()) {
            let ends = submission.batches.iter().any(|batch| batch.ends_frame);
            self.last_submission_ended_a_frame.store(ends, Relaxed);
            return ends;
        }
        call.get::<QueuePresentKHR>().is_some_and(|call| {
            let is_ended = self.last_submission_ended_a_frame.swap(false, Relaxed);
            // SAFETY: the call is valid.
            !is_ended || unsafe { driver::ends_frame((*call.p_present_info).p_next) }
        })
    }

    /// # Safety
    /// As for [`chain::remove`].
    pub unsafe fn remove_mark(&self, next: &mut *const c_void, arena: &Arena) {
        if self.is_supplied {
            // SAFETY: as for this function.
            unsafe { chain::remove::<vk::FrameBoundaryEXT>(next, arena) }
        }
    }

    /// Runs a submission without its marks.
    pub fn substitute(&self, call: &Call) -> Option<Returned> {
        // The two commands have different structs with the same field names.
        macro_rules! unmarked {
            ($args:ident) => {
                // SAFETY: the call is valid, and the copies live through it.
                call.get::<$args>().filter(|_| self.is_supplied).map(|&args| unsafe {
                    let (arena, mut infos) = (Arena::new(), slice(args.p_submits, args.submit_count).to_vec());
                    infos.iter_mut().for_each(|info| self.remove_mark(&mut info.p_next, &arena));
                    call.go_down_with($args { p_submits: infos.as_mut_ptr(), ..args })
                })
            };
        }
        unmarked!(QueueSubmit).or_else(|| unmarked!(QueueSubmit2))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use vklap_format::schema::{Args, Command};

    fn ends_frame<A: Args>(boundaries: &Boundaries, args: A) -> bool {
        extern "system" fn never_called() {}
        // SAFETY: the arguments are whole, and the call does not go down.
        let call = unsafe { Call::new(Command::spellings(A::COMMAND).next().unwrap(), &args, never_called) };
        boundaries.ends_frame(&call, Submission::of(&call).as_ref())
    }

    #[test]
    fn a_present_does_not_end_again_the_frame_that_a_submission_has_ended() {
        let (boundaries, queue, fence) = (Boundaries::new(true), vk::Queue::null(), vk::Fence::null());
        let submit = |flags| {
            let mut mark = vk::FrameBoundaryEXT::default().flags(flags);
            let mut info = vk::SubmitInfo::default().push_next(&mut mark);
            ends_frame(&boundaries, QueueSubmit { queue, submit_count: 1, p_submits: (&raw mut info).cast(), fence })
        };
        let present = || ends_frame(&boundaries, QueuePresentKHR { queue, p_present_info: &mut Default::default() });
        let (inner, last) = (vk::FrameBoundaryFlagsEXT::empty(), vk::FrameBoundaryFlagsEXT::FRAME_END);
        assert_eq!([submit(inner), present()], [false, true]);
        assert_eq!([submit(last), present(), present()], [true, false, true]);
    }
}
