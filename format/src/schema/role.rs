//! What each command is for. `schema/policy.txt` gives every command its role, and `Command::role` looks it up.
//!
//! These enums are exhaustive, so that a new role does not compile until every crate handles it. They serve vklap's
//! own crates and may change in any release.

use super::HandleKind;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// Creates or allocates objects, which its last argument hands back.
    Create(HandleKind),
    /// Destroys or frees objects.
    Destroy(HandleKind),
    Name,
    Memory(MemoryCall),
    Descriptors(DescriptorCall),
    /// Begins or ends a command buffer.
    Recording(Edge),
    /// A `vkCmd*` call.
    Cmd(Cmd),
    GetQueue,
    QueueLabel(Edge),
    Submit,
    BindSparse,
    /// Asks for the bytes that stand for groups of shaders in a binding table.
    GetGroupHandles,
    Swapchain(SwapchainCall),
    /// Blocks until the device has got somewhere.
    Wait(Awaited),
    /// Asks whether it has.
    Poll(Polled),
    ResetFences,
    SignalSemaphore,
    /// Changes an event, a query or an image at once, from the host.
    HostWrite,
    /// Only asks something, and a replay does not need the answer.
    Question,
    /// Why a replay leaves it out.
    Ignored(&'static str),
    /// What a trace with this call uses, and cannot be replayed for.
    Refused(&'static str),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Edge {
    Begin,
    End,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum MemoryCall {
    BindBuffer,
    BindImage,
    GetAddress,
    GetStructureAddress,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DescriptorCall {
    Update,
    UpdateWithTemplate,
    ResetPool,
    /// Asks for the bytes of a descriptor, for a descriptor buffer.
    Get,
    /// Asks where a binding lies there.
    GetOffset,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SwapchainCall {
    GetImages,
    Acquire,
    Present,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Awaited {
    Fences,
    Semaphores,
    Queue,
    Device,
    Present,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Polled {
    Fence,
    Semaphore,
    Event,
    Queries,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Cmd {
    /// It has a measurement ID.
    Action(Work),
    /// It does no work, and is allowed both inside and outside a render pass.
    SetState(Setting),
    Barrier,
    /// A barrier that may wait for the host.
    WaitEvents,
    Pass(Edge),
    NextSubpass,
    Label(Edge),
    Query(Edge),
    /// Runs secondary command buffers.
    Execute,
    /// Begins something that ends, at the latest, with the render pass that it is in.
    Scoped,
    /// Keeps its place among the work, and is not timed.
    Ordered,
    /// Why a replay leaves it out.
    Ignored(&'static str),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Work {
    Draw,
    MeshDraw,
    Dispatch,
    /// Of rays.
    Trace,
    /// A build or copy of acceleration structures.
    Build,
    /// A copy, clear, blit or resolve into the last image among its arguments.
    WriteImage,
    /// A copy, fill or update of the last buffer among its arguments.
    WriteBuffer,
    /// Other work on the attachments of a render pass.
    WriteAttachments,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Setting {
    /// A pipeline or shader objects.
    Shaders,
    PushDescriptors,
    /// Buffers, descriptor sets or constants.
    Inputs,
    /// State that a pipeline may declare dynamic.
    Dynamic,
}

impl Role {
    /// Whether the call makes and changes nothing, and only hands something back.
    pub fn only_asks(self) -> bool {
        matches!(
            self,
            Self::Question
                | Self::Poll(_)
                | Self::GetQueue
                | Self::GetGroupHandles
                | Self::Memory(MemoryCall::GetAddress | MemoryCall::GetStructureAddress)
                | Self::Descriptors(DescriptorCall::GetOffset)
                | Self::Swapchain(SwapchainCall::GetImages)
        )
    }

    /// What an action command does.
    #[inline]
    pub fn work(self) -> Option<Work> {
        if let Self::Cmd(Cmd::Action(work)) = self { Some(work) } else { None }
    }
}

impl Work {
    pub fn is_draw(self) -> bool {
        matches!(self, Self::Draw | Self::MeshDraw)
    }

    /// Whether it runs the program's shaders.
    pub fn shades(self) -> bool {
        self.is_draw() || matches!(self, Self::Dispatch | Self::Trace)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::schema::{Command, Scope};

    #[test]
    fn roles_agree_with_the_registry() {
        for &command in Command::ALL {
            let (role, info) = (command.role(), command.info());
            assert_eq!(matches!(role, Role::Cmd(_)), info.scope == Scope::CommandBuffer, "{command:?}");
            assert_eq!(role.work().is_some(), info.timed, "{command:?}");
            // This one is set outside render passes only.
            let is_stack_size = info.name == "vkCmdSetRayTracingPipelineStackSizeKHR";
            assert!(
                info.only_sets_state || is_stack_size || !matches!(role, Role::Cmd(Cmd::SetState(_))),
                "{command:?}"
            );
        }
    }

    #[test]
    fn a_call_that_makes_or_ends_objects_names_their_kind() {
        let roles = [Command::CreateGraphicsPipelines, Command::AllocateMemory, Command::FreeDescriptorSets];
        assert_eq!(
            roles.map(Command::role),
            [
                Role::Create(HandleKind::Pipeline),
                Role::Create(HandleKind::DeviceMemory),
                Role::Destroy(HandleKind::DescriptorSet)
            ]
        );
    }
}
