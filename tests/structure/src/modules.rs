//! Reads a crate into what each module defines, imports and mentions.

use proc_macro2::{Delimiter, Spacing, TokenStream, TokenTree};
use std::collections::{BTreeMap, BTreeSet};
use syn::{
    Attribute, Item, UseTree, Visibility,
    visit::{self, Visit},
};

/// Segments, as written or from the crate's root.
pub type Path = Vec<String>;

/// Gives a file's text by its path under `src`.
pub type Read<'a> = &'a dyn Fn(&str) -> Option<String>;

pub struct Import {
    /// None for a glob.
    pub name: Option<String>,
    pub path: Path,
    pub is_private: bool,
}

#[derive(Default)]
pub struct Module {
    pub file: String,
    /// The module that the file is, which is another for an inline module.
    pub file_module: Path,
    /// Each item's name, and whether it is private.
    pub items: BTreeMap<String, bool>,
    /// The names given to macros in the place of items, which may define them.
    pub macro_arguments: BTreeSet<String>,
    pub macros: BTreeSet<String>,
    pub imports: Vec<Import>,
    pub mentions: BTreeSet<Path>,
    pub macro_calls: BTreeSet<String>,
    /// The types of its inherent `impl` blocks.
    pub impls: BTreeSet<Path>,
}

pub type Modules = BTreeMap<Path, Module>;

pub fn read_crate(read: Read) -> Modules {
    let mut modules = Modules::new();
    read_file(&mut modules, read, Path::new(), &["lib.rs".into()]);
    modules
}

fn read_file(modules: &mut Modules, read: Read, path: Path, candidates: &[String]) {
    let found = candidates.iter().find_map(|file| Some((file, read(file)?)));
    let (file, text) = found.unwrap_or_else(|| panic!("none of {candidates:?} can be read"));
    let parsed = syn::parse_file(&text).unwrap_or_else(|error| panic!("{file}: {error}"));
    let module = Module { file: file.clone(), file_module: path.clone(), ..Module::default() };
    read_items(modules, read, path, module, &parsed.items);
}

fn read_items(modules: &mut Modules, read: Read, path: Path, module: Module, items: &[Item]) {
    let mut reader = Reader { module, locals: BTreeSet::new() };
    for item in items.iter().filter(|item| !is_test(attributes(item))) {
        let Item::Mod(child) = item else {
            reader.define(item);
            reader.visit_item(item);
            continue;
        };
        let path = joined(&path, &child.ident);
        match &child.content {
            Some((_, items)) if items.iter().any(is_include) => {}
            Some((_, items)) => {
                let (file, file_module) = (reader.module.file.clone(), reader.module.file_module.clone());
                read_items(modules, read, path, Module { file, file_module, ..Module::default() }, items);
            }
            None => {
                let stem = path.join("/");
                read_file(modules, read, path, &[format!("{stem}.rs"), format!("{stem}/mod.rs")]);
            }
        }
    }
    modules.insert(path, reader.module);
}

pub fn joined(path: &[String], last: impl ToString) -> Path {
    path.iter().cloned().chain([last.to_string()]).collect()
}

fn is_include(item: &Item) -> bool {
    matches!(item, Item::Macro(call) if call.mac.path.is_ident("include"))
}

fn is_test(attributes: &[Attribute]) -> bool {
    let mut conditions = attributes.iter().filter(|attribute| attribute.path().is_ident("cfg"));
    conditions.any(|cfg| cfg.parse_args::<syn::Ident>().is_ok_and(|condition| condition == "test"))
}

fn attributes(item: &Item) -> &[Attribute] {
    macro_rules! of {
        ($($kind:ident)*) => { match item { $(Item::$kind(item) => &item.attrs,)* _ => &[] } };
    }
    of!(Const Enum Fn Impl Macro Mod Static Struct Trait Type Union Use)
}

fn is_private(visibility: &Visibility) -> bool {
    matches!(visibility, Visibility::Inherited)
}

fn segments(path: &syn::Path) -> Path {
    path.segments.iter().map(|segment| segment.ident.to_string()).collect()
}

/// The paths among tokens, without fields, methods and a macro's own variables.
fn paths_in(tokens: TokenStream, prefix: &[String], found: &mut Vec<Path>) {
    let tokens: Vec<_> = tokens.into_iter().collect();
    let punct = |at: usize, wanted: char| match tokens.get(at) {
        Some(TokenTree::Punct(punct)) if punct.as_char() == wanted => Some(punct.spacing()),
        _ => None,
    };
    let is_separator = |at: usize| punct(at, ':') == Some(Spacing::Joint) && punct(at + 1, ':').is_some();
    let mut path = prefix.to_vec();
    for (at, token) in tokens.iter().enumerate() {
        let follows = |back: usize, wanted| at >= back && punct(at - back, wanted).is_some();
        if !(is_separator(at) || (1..=2).any(|back| at >= back && is_separator(at - back))) {
            path = prefix.to_vec();
        }
        match token {
            TokenTree::Ident(name) => {
                path.push(name.to_string());
                let is_member = follows(1, '.') && !follows(2, '.');
                let is_field = punct(at + 1, ':').is_some();
                if !(is_member || is_field || follows(1, '$')) {
                    found.push(path.clone());
                }
            }
            TokenTree::Group(group) if group.delimiter() == Delimiter::Brace => paths_in(group.stream(), &path, found),
            TokenTree::Group(group) => paths_in(group.stream(), &[], found),
            _ => {}
        }
    }
}

struct Reader {
    module: Module,
    /// The variables so far in the current function, which hide items of the same name.
    locals: BTreeSet<String>,
}

impl Reader {
    fn define(&mut self, item: &Item) {
        let (name, visibility) = match item {
            Item::Const(item) => (&item.ident, &item.vis),
            Item::Enum(item) => (&item.ident, &item.vis),
            Item::Fn(item) => (&item.sig.ident, &item.vis),
            Item::Static(item) => (&item.ident, &item.vis),
            Item::Struct(item) => (&item.ident, &item.vis),
            Item::Trait(item) => (&item.ident, &item.vis),
            Item::Type(item) => (&item.ident, &item.vis),
            Item::Union(item) => (&item.ident, &item.vis),
            Item::Macro(syn::ItemMacro { ident: Some(name), .. }) => {
                self.module.macros.insert(name.to_string());
                return;
            }
            Item::Macro(call) => {
                let mut paths = Vec::new();
                paths_in(call.mac.tokens.clone(), &[], &mut paths);
                // `static NAME: Type` reads like a field, so names at the top are taken as they come.
                let top = call.mac.tokens.clone().into_iter().map(|token| token.to_string());
                self.module.macro_arguments.extend(paths.into_iter().filter_map(|mut path| path.pop()).chain(top));
                return;
            }
            _ => return,
        };
        self.module.items.insert(name.to_string(), is_private(visibility));
    }

    fn import(&mut self, tree: &UseTree, prefix: &[String], is_private: bool) {
        let named = |name: &syn::Ident| if name == "self" { prefix.to_vec() } else { joined(prefix, name) };
        let (name, path) = match tree {
            UseTree::Path(step) => return self.import(&step.tree, &joined(prefix, &step.ident), is_private),
            UseTree::Group(group) => return group.items.iter().for_each(|tree| self.import(tree, prefix, is_private)),
            UseTree::Name(leaf) => (named(&leaf.ident).pop(), named(&leaf.ident)),
            UseTree::Rename(leaf) => (Some(leaf.rename.to_string()), named(&leaf.ident)),
            UseTree::Glob(_) => (None, prefix.to_vec()),
        };
        if is_private {
            self.module.mentions.insert(path.clone());
        }
        self.module.imports.push(Import { name, path, is_private });
    }

    fn mention(&mut self, path: Path) {
        if !matches!(&path[..], [name] if self.locals.contains(name)) {
            self.module.mentions.insert(path);
        }
    }
}

impl Visit<'_> for Reader {
    fn visit_item(&mut self, item: &Item) {
        if !is_test(attributes(item)) {
            let outer = std::mem::take(&mut self.locals);
            visit::visit_item(self, item);
            self.locals = outer;
        }
    }

    fn visit_impl_item_fn(&mut self, method: &syn::ImplItemFn) {
        if !is_test(&method.attrs) {
            self.locals.clear();
            visit::visit_impl_item_fn(self, method);
        }
    }

    fn visit_item_use(&mut self, item: &syn::ItemUse) {
        self.import(&item.tree, &[], is_private(&item.vis));
    }

    fn visit_item_impl(&mut self, item: &syn::ItemImpl) {
        if let (None, syn::Type::Path(ty)) = (&item.trait_, &*item.self_ty) {
            self.module.impls.insert(segments(&ty.path));
        }
        visit::visit_item_impl(self, item);
    }

    fn visit_local(&mut self, local: &syn::Local) {
        // In `let size = size()`, the second is still the function.
        local.init.iter().for_each(|init| self.visit_local_init(init));
        self.visit_pat(&local.pat);
    }

    fn visit_pat_ident(&mut self, pattern: &syn::PatIdent) {
        let name = pattern.ident.to_string();
        if name.starts_with(char::is_uppercase) {
            self.mention(vec![name]);
        } else {
            self.locals.insert(name);
        }
        visit::visit_pat_ident(self, pattern);
    }

    fn visit_path(&mut self, path: &syn::Path) {
        self.mention(segments(path));
        visit::visit_path(self, path);
    }

    fn visit_macro(&mut self, call: &syn::Macro) {
        self.module.macro_calls.extend(call.path.get_ident().map(ToString::to_string));
        let mut paths = vec![segments(&call.path)];
        paths_in(call.tokens.clone(), &[], &mut paths);
        paths.into_iter().for_each(|path| self.mention(path));
    }

    fn visit_attribute(&mut self, _: &Attribute) {}

    fn visit_visibility(&mut self, _: &Visibility) {}
}
