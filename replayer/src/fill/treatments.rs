//! What the outliner and the encoder do with each command on this device, as tables that follow from its role.

use super::feedback;
use crate::{
    adapt::{CarriedCounts, Relocation, fallback_commands},
    device::Device,
    survey::Mends,
    translate,
};
use vklap_format::schema::{
    Command, Function, Spelling,
    role::{Cmd, Role, Setting},
};

/// What the outliner needs of a call, from least to most.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Interest {
    None,
    /// It is only counted.
    State,
    /// It matters where calls are listed.
    Detail,
    /// It is counted, and listed where calls are.
    Action,
    Always,
}

/// A work or state command that reaches the driver just as it was recorded.
#[derive(Clone, Copy)]
pub struct Shortcut {
    pub function: Function,
    pub command: Command,
    pub is_action: bool,
}

/// Each is by spelling.
pub struct Treatments {
    roles: Vec<Cmd>,
    interests: Vec<Interest>,
    shortcuts: Vec<Option<Shortcut>>,
}

fn role(device: &Device, command: Command) -> Cmd {
    match command.role() {
        // Labels never reach the device.
        Role::Cmd(role) if matches!(role, Cmd::Label(_)) || device.plan.executes(command) => role,
        _ => Cmd::Ignored("the device can do without it"),
    }
}

fn interest(role: Cmd) -> Interest {
    match role {
        Cmd::Ignored(_) => Interest::None,
        Cmd::SetState(_) => Interest::State,
        Cmd::Action(_) => Interest::Action,
        Cmd::Barrier | Cmd::WaitEvents | Cmd::Query(_) | Cmd::Scoped | Cmd::Ordered => Interest::Detail,
        Cmd::Pass(_) | Cmd::NextSubpass | Cmd::Label(_) | Cmd::Execute => Interest::Always,
    }
}

fn shortcut(device: &Device, mends: &Mends, command: Command) -> Option<Shortcut> {
    let role = role(device, command);
    let is_plain =
        matches!(role, Cmd::Action(_) | Cmd::SetState(Setting::Shaders | Setting::Inputs | Setting::Dynamic));
    let is_changed = device.plan.changes.emulated.contains(&command)
        || fallback_commands::may_set_nothing(command)
        || Relocation::may_mend(mends, command)
        || translate::rewrites(command);
    let function = (is_plain && !is_changed && !feedback::follows(command) && !CarriedCounts::follows(command))
        .then(|| device.function(command).ok())??;
    Some(Shortcut { function, command, is_action: matches!(role, Cmd::Action(_)) })
}

impl Treatments {
    pub fn new(device: &Device, mends: &Mends) -> Self {
        let commands = || Spelling::all().map(Spelling::command);
        let roles: Vec<_> = commands().map(|command| role(device, command)).collect();
        let interests = roles.iter().copied().map(interest).collect();
        Self { roles, interests, shortcuts: commands().map(|command| shortcut(device, mends, command)).collect() }
    }

    #[inline]
    pub fn role(&self, spelling: Spelling) -> Cmd {
        self.roles[spelling.index()]
    }

    #[inline]
    pub fn interests(&self) -> &[Interest] {
        &self.interests
    }

    #[inline]
    pub fn shortcuts(&self) -> &[Option<Shortcut>] {
        &self.shortcuts
    }
}
