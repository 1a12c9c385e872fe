//! Who an instance is for. Drivers choose workarounds and tuning by that.

use ash::vk;
use std::ffi::{CStr, CString};
use vklap_format::view::View;

/// The names and versions that a program gave its instance.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Application {
    name: Option<CString>,
    version: u32,
    engine: Option<CString>,
    engine_version: u32,
}

impl Application {
    pub fn vklap() -> Self {
        Self { name: Some(c"vklap".into()), ..Self::default() }
    }

    pub fn of(info: View<vk::ApplicationInfo>) -> Self {
        let text = |is_null: bool, text: &str| CString::new(text).ok().filter(|_| !is_null);
        Self {
            name: text(info.p_application_name.is_null(), &info.application_name()),
            version: info.application_version,
            engine: text(info.p_engine_name.is_null(), &info.engine_name()),
            engine_version: info.engine_version,
        }
    }

    #[cfg(test)]
    pub fn on_engine(name: &CStr) -> Self {
        Self { engine: Some(name.into()), ..Self::default() }
    }

    pub fn has_engine(&self, name: &CStr) -> bool {
        self.engine.as_deref() == Some(name)
    }

    pub fn info(&self) -> vk::ApplicationInfo<'_> {
        let info = vk::ApplicationInfo::default().application_version(self.version).engine_version(self.engine_version);
        let info = self.name.as_ref().map_or(info, |name| info.application_name(name));
        self.engine.as_ref().map_or(info, |engine| info.engine_name(engine))
    }
}
