//! An index of vk.xml: definitions by name, and the versions and extensions that provide them.

use crate::{depends::holds, policy::Policy};
use roxmltree::Node;
use std::collections::{BTreeMap, BTreeSet, HashMap};

pub type Xml<'a> = Node<'a, 'a>;
type Providers<'a> = BTreeMap<&'a str, BTreeSet<String>>;

const PLATFORMS: [&str; 5] = ["xlib", "xlib_xrandr", "xcb", "wayland", "win32"];
const EXTENSION_ENUM_BASE: i64 = 1_000_000_000;

pub struct Registry<'a> {
    pub root: Xml<'a>,
    pub types: BTreeMap<&'a str, Xml<'a>>,
    pub commands: BTreeMap<&'a str, Xml<'a>>,
    pub extensions: Vec<Xml<'a>>,
    pub hidden: HashMap<&'a str, String>,
    /// For each type, command and enumerant, as spelled: the visible versions and extensions that require it.
    pub providers: Providers<'a>,
    /// The same among hidden extensions.
    pub hidden_providers: Providers<'a>,
    /// Each enum's values, without aliases.
    pub enumerants: BTreeMap<&'a str, BTreeMap<&'a str, i64>>,
    pub constants: HashMap<&'a str, &'a str>,
    aliases: BTreeMap<&'a str, &'a str>,
    aliases_of: HashMap<&'a str, Vec<&'a str>>,
}

/// The children named `tag` that belong to Vulkan rather than to Vulkan SC.
pub fn children<'a>(node: Xml<'a>, tag: &'static str) -> impl Iterator<Item = Xml<'a>> {
    let lists_vulkan = |list: Option<&str>| list.is_none_or(|list| list.split(',').any(|api| api == "vulkan"));
    node.children().filter(move |n| {
        n.has_tag_name(tag) && lists_vulkan(n.attribute("api")) && lists_vulkan(n.attribute("supported"))
    })
}

pub fn grandchildren<'a>(node: Xml<'a>, group: &'static str, tag: &'static str) -> impl Iterator<Item = Xml<'a>> {
    children(node, group).flat_map(move |group| children(group, tag))
}

pub fn child_text<'a>(node: Xml<'a>, tag: &'static str) -> Option<&'a str> {
    children(node, tag).next()?.text()
}

pub fn name_of<'a>(node: Xml<'a>) -> &'a str {
    let from_prototype = || child_text(children(node, "proto").next()?, "name");
    node.attribute("name").or_else(|| child_text(node, "name")).or_else(from_prototype).unwrap_or_default()
}

fn enumerant_value(node: Xml, extension_number: Option<&str>) -> Option<i64> {
    let number = |name| node.attribute(name)?.parse::<i64>().ok();
    if let Some(bit) = number("bitpos") {
        return Some(1 << bit);
    }
    if let Some(offset) = number("offset") {
        let extension = number("extnumber").or_else(|| extension_number?.parse().ok())?;
        let value = EXTENSION_ENUM_BASE + (extension - 1) * 1000 + offset;
        return Some(if node.has_attribute("dir") { -value } else { value });
    }
    number("value").or_else(|| i64::from_str_radix(node.attribute("value")?.strip_prefix("0x")?, 16).ok())
}

impl<'a> Registry<'a> {
    pub fn new(root: Xml<'a>, policy: &Policy) -> Self {
        let by_name = |group, tag| grandchildren(root, group, tag).map(|node| (name_of(node), node)).collect();
        let mut registry = Self {
            root,
            types: by_name("types", "type"),
            commands: by_name("commands", "command"),
            extensions: grandchildren(root, "extensions", "extension").collect(),
            hidden: HashMap::new(),
            providers: BTreeMap::new(),
            hidden_providers: BTreeMap::new(),
            enumerants: BTreeMap::new(),
            constants: HashMap::new(),
            aliases: BTreeMap::new(),
            aliases_of: HashMap::new(),
        };
        registry.hide_extensions(policy);
        for node in registry.types.values().chain(registry.commands.values()) {
            registry.aliases.extend(node.attribute("alias").map(|target| (name_of(*node), target)));
        }
        for group in children(root, "enums") {
            for node in children(group, "enum") {
                registry.constants.extend(node.attribute("value").map(|value| (name_of(node), value)));
                registry.add_enumerant(name_of(group), node, None);
            }
        }
        for provider in children(root, "feature").chain(registry.extensions.clone()) {
            registry.add_provider(provider);
        }
        for &alias in registry.aliases.keys() {
            registry.aliases_of.entry(registry.resolve(alias)).or_default().push(alias);
        }
        registry
    }

    fn hide_extensions(&mut self, policy: &Policy) {
        for &extension in &self.extensions {
            let name = name_of(extension);
            let foreign =
                extension.attribute("platform").is_some_and(|p| !PLATFORMS.contains(&p) && p != "provisional");
            let reason = policy.reason_to_hide(name).or(foreign.then_some("another platform"));
            self.hidden.extend(reason.map(|reason| (name, reason.to_owned())));
        }
        while let Some(&orphan) =
            self.extensions.iter().find(|&&e| !self.hidden.contains_key(name_of(e)) && !self.dependencies_visible(e))
        {
            self.hidden.insert(name_of(orphan), "needs a hidden extension".into());
        }
    }

    fn dependencies_visible(&self, node: Xml) -> bool {
        node.attribute("depends").is_none_or(|depends| holds(depends, &|name| !self.hidden.contains_key(name)))
    }

    fn add_enumerant(&mut self, owner: &'a str, node: Xml<'a>, extension_number: Option<&str>) {
        if let Some(target) = node.attribute("alias") {
            self.aliases.insert(name_of(node), target);
        } else if let Some(value) = enumerant_value(node, extension_number) {
            self.enumerants.entry(self.resolve(owner)).or_default().insert(name_of(node), value);
        }
    }

    fn add_provider(&mut self, provider: Xml<'a>) {
        // The base, compute and graphics parts of a core version all count as that version.
        let name = match provider.attribute("number").filter(|_| provider.has_tag_name("feature")) {
            Some(number) => format!("VK_VERSION_{}", number.replace('.', "_")),
            None => name_of(provider).to_owned(),
        };
        for require in children(provider, "require") {
            let visible = !self.hidden.contains_key(name.as_str()) && self.dependencies_visible(require);
            for item in ["type", "command", "enum"].into_iter().flat_map(|tag| children(require, tag)) {
                if let Some(owner) = item.attribute("extends") {
                    self.add_enumerant(owner, item, provider.attribute("number"));
                }
                let providers = if visible { &mut self.providers } else { &mut self.hidden_providers };
                providers.entry(name_of(item)).or_default().insert(name.clone());
            }
        }
    }

    /// The name that `name` is an alias of, or itself.
    pub fn resolve(&self, name: &'a str) -> &'a str {
        self.aliases.get(name).map_or(name, |target| self.resolve(target))
    }

    /// `name`, then its aliases.
    pub fn spellings(&self, name: &'a str) -> Vec<&'a str> {
        [name].into_iter().chain(self.aliases_of.get(name).into_iter().flatten().copied()).collect()
    }

    /// Whatever in `providers` has `name` under any spelling.
    pub fn provided_by(&self, providers: &Providers, name: &'a str) -> Vec<String> {
        let all: BTreeSet<_> = self.spellings(name).iter().filter_map(|s| providers.get(s)).flatten().collect();
        all.into_iter().cloned().collect()
    }

    pub fn category(&self, name: &str) -> &'a str {
        self.types.get(name).and_then(|node| node.attribute("category")).unwrap_or_default()
    }

    /// The enum that holds the bits of a flags type, if it has any.
    pub fn bits_of(&self, flags: &str) -> Option<&'a str> {
        let node = self.types[flags];
        node.attribute("requires").or(node.attribute("bitvalues")).map(|bits| self.resolve(bits))
    }
}
