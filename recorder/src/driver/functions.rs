//! A table of the next layer's functions.

use std::ffi::CStr;
use vklap_format::schema::{Args, Function, Scope, Spelling};

/// The next layer's function for each spelling that it has.
pub struct Functions([Option<Function>; Spelling::COUNT]);

impl Functions {
    pub fn load(scopes: &[Scope], find: impl Fn(&CStr) -> Option<Function>) -> Self {
        let mut table = [None; Spelling::COUNT];
        for spelling in Spelling::all().filter(|spelling| scopes.contains(&spelling.command().info().scope)) {
            table[spelling.index()] = find(spelling.info().c_name);
        }
        Self(table)
    }

    #[inline(always)]
    pub fn get(&self, spelling: Spelling) -> Option<Function> {
        self.0[spelling.index()]
    }

    /// Makes a call of the recorder's own, in any spelling that there is.
    ///
    /// # Safety
    /// The arguments are valid.
    pub unsafe fn call<A: Args>(&self, args: A) -> Option<A::Output> {
        // SAFETY: the function implements this command.
        A::COMMAND.spellings().find_map(|spelling| self.get(spelling)).map(|function| unsafe { args.call(function) })
    }
}
