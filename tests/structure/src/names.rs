//! Follows a path through imports and re-exports to the module that defines it.

use crate::modules::{Modules, Path, joined};

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Definition {
    pub module: Path,
    pub name: String,
}

enum Target {
    Module(Path),
    Item(Definition),
}

/// What `path` names when it is written in `module`. None for a module, and for what is generated or another crate's.
pub fn definition(modules: &Modules, module: &[String], path: &[String]) -> Option<Definition> {
    Resolver { modules, open: Vec::new() }.resolve(module, path).into_iter().find_map(|target| match target {
        Target::Item(definition) => Some(definition),
        Target::Module(_) => None,
    })
}

struct Resolver<'a> {
    modules: &'a Modules,
    /// The look-ups in progress, since globs may go round in a circle.
    open: Vec<Path>,
}

impl Resolver<'_> {
    /// There may be two, as a module and a function can share a name.
    fn resolve(&mut self, from: &[String], path: &[String]) -> Vec<Target> {
        let mut targets = vec![Target::Module(from.to_vec())];
        for segment in path {
            // What follows an item is a variant or a method of it.
            let Some(module) = targets.iter().find_map(Target::module) else { break };
            targets = match segment.as_str() {
                "crate" => vec![Target::Module(Path::new())],
                "self" => vec![Target::Module(module.to_vec())],
                "super" => vec![Target::Module(module[..module.len().saturating_sub(1)].to_vec())],
                name => self.look_up(module, name, from),
            };
        }
        targets
    }

    fn look_up(&mut self, path: &[String], name: &str, from: &[String]) -> Vec<Target> {
        let (module, whole) = (&self.modules[path], joined(path, name));
        let item = || Target::Item(Definition { module: path.to_vec(), name: name.into() });
        let is_visible = |is_private: bool| !is_private || from.starts_with(path);
        let mut found = Vec::new();
        if self.modules.contains_key(&whole) {
            found.push(Target::Module(whole.clone()));
        }
        if module.items.get(name).is_some_and(|&is_private| is_visible(is_private)) || module.macros.contains(name) {
            found.push(item());
        }
        if self.open.contains(&whole) {
            return found;
        }
        self.open.push(whole);
        let imports = || module.imports.iter().filter(|import| is_visible(import.is_private));
        let mut is_imported = false;
        for import in imports().filter(|import| import.name.as_deref() == Some(name)) {
            is_imported = true;
            found.extend(self.resolve(path, &import.path));
        }
        if !is_imported && found.iter().all(|target| target.module().is_some()) {
            for glob in imports().filter(|import| import.name.is_none()) {
                if let Some(source) = self.resolve(path, &glob.path).iter().find_map(Target::module) {
                    found.extend(self.look_up(source, name, path));
                }
            }
        }
        self.open.pop();
        let is_own = !module.imports.iter().any(|import| import.name.as_deref() == Some(name));
        if found.is_empty() && is_own && path != from && module.macro_arguments.contains(name) {
            found.push(item());
        }
        found
    }
}

impl Target {
    fn module(&self) -> Option<&[String]> {
        match self {
            Self::Module(path) => Some(path),
            Self::Item(_) => None,
        }
    }
}
