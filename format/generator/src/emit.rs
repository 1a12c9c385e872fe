//! Writes the schema: one line for each definition, with its parts indented below it.

use crate::{
    Result,
    ash_names::AshNames,
    field::{self, base_type},
    policy::Policy,
    registry::{Registry, Xml, child_text, children, grandchildren, name_of},
    rules::{self, Kind, Names},
};
use std::collections::{BTreeMap, HashMap, HashSet};

/// The structs that `replace` lines of the policy name.
const OWN_STRUCTS: [&str; 4] = [
    "struct VklapHostData
  size usize
  pData void len=size
",
    "struct VklapTemplateData
  pipelineBindPoint VkPipelineBindPoint
  descriptorWriteCount u32
  pDescriptorWrites VkWriteDescriptorSet len=descriptorWriteCount
",
    "struct VklapGeometry
  geometryType VkGeometryTypeKHR
  flags VkGeometryFlagBitsKHR
  range VkAccelerationStructureBuildRangeInfoKHR
  data address
  stride u64
  vertexFormat VkFormat
  maxVertex u32
  indexType VkIndexType
  arrayOfPointers bool32
  indexData address
  transformData address
",
    "struct VklapDescriptorInfo
  type VkDescriptorType
  imageLayout VkImageLayout
  sampler VkSampler
  imageView VkImageView
  address address
  range u64
  format VkFormat
",
];

/// What only those refer to.
const OWN_PARTS: [&str; 3] = ["VkGeometryTypeKHR", "VkGeometryFlagBitsKHR", "VkAccelerationStructureBuildRangeInfoKHR"];

const LATER: &str = " later";

/// ` key=value`, or nothing for an empty value.
fn pair(key: &str, value: impl AsRef<str>) -> String {
    if value.as_ref().is_empty() { String::new() } else { format!(" {key}={}", value.as_ref().replace(' ', "~")) }
}

fn flag(name: &str, set: bool) -> String {
    if set { format!(" {name}") } else { String::new() }
}

fn attributes(node: Xml, keys: &[&str]) -> String {
    keys.iter().map(|&key| pair(key, node.attribute(key).unwrap_or_default())).collect()
}

/// The booleans of a feature struct.
fn features<'a>(node: Xml<'a>) -> impl Iterator<Item = &'a str> {
    children(node, "member").filter(|&member| child_text(member, "type") == Some("VkBool32")).map(name_of)
}

struct Emitter<'a, 'r> {
    registry: &'r Registry<'a>,
    policy: &'r Policy,
    ash: &'r AshNames,
    /// Types that a written definition refers to.
    wanted: Vec<&'a str>,
    names: Names,
    faults: Vec<String>,
}

impl<'a> Emitter<'a, '_> {
    fn providers(&self, name: &'a str) -> Vec<String> {
        self.registry.provided_by(&self.registry.providers, name)
    }

    fn fields(&mut self, owner: &str, nodes: impl Iterator<Item = Xml<'a>>) -> String {
        let mut lines = String::new();
        for node in nodes {
            match field::describe(self.registry, self.policy, owner, node) {
                Ok(field) => {
                    self.wanted.push(field.base);
                    lines += &field.line;
                }
                Err(fault) => self.faults.push(fault.to_string()),
            }
        }
        lines
    }

    /// What a call creates or destroys is the last handle among its arguments.
    fn role(&self, command: &str, node: Xml<'a>) -> Result<String> {
        let role = self.policy.role(command)?;
        let mut name = role.name.to_owned();
        if matches!(role.name, "Create" | "Destroy") {
            let types = children(node, "param").filter_map(|param| child_text(param, "type"));
            let handles = types.map(|ty| self.registry.resolve(ty)).filter(|ty| self.registry.category(ty) == "handle");
            name += &format!(".{}", &handles.last().ok_or_else(|| format!("{command} names no object"))?[2..]);
        }
        Ok(flag("timed", name.starts_with("Cmd.Action.")) + &pair("role", name) + &pair("reason", role.reason))
    }

    fn command(&mut self, name: &'a str, node: Xml<'a>) -> String {
        self.names.add(Kind::Command, name);
        let returns = children(node, "proto").find_map(|proto| child_text(proto, "type")).unwrap_or_default();
        let returns = base_type(self.registry, returns).unwrap_or("usize");
        let mut text = format!("command {name} returns={returns}{}", attributes(node, &["tasks", "renderpass"]));
        match self.role(name, node) {
            Ok(role) => text += &role,
            Err(fault) => self.faults.push(fault.to_string()),
        }
        text += &flag("conditional", self.policy.conditional.contains(name));
        text += "\n";
        text += &self.fields(name, children(node, "param"));
        for spelling in self.registry.spellings(name) {
            if let Some(providers) = self.registry.providers.get(spelling) {
                let providers: Vec<_> = providers.iter().cloned().collect();
                text += &format!("spelling {spelling} of={name} from={}\n", providers.join(","));
            }
        }
        text
    }

    fn structure_type(&self, node: Xml) -> String {
        let name = children(node, "member").find_map(|member| member.attribute("values"));
        pair(
            "stype",
            name.map(|name| self.registry.enumerants["VkStructureType"][name].to_string()).unwrap_or_default(),
        )
    }

    fn definition(&mut self, name: &'a str) -> Option<String> {
        let (registry, node) = (self.registry, *self.registry.types.get(name)?);
        let ash = pair("ash", self.ash.find(registry.spellings(name)).unwrap_or_default());
        Some(match registry.category(name) {
            "handle" => {
                let object = registry.enumerants["VkObjectType"][node.attribute("objtypeenum")?];
                let dispatchable = flag("dispatchable", child_text(node, "type") == Some("VK_DEFINE_HANDLE"));
                format!("handle {name} object={object}{dispatchable}{ash}\n")
            }
            "enum" => {
                let group = children(registry.root, "enums").find(|&group| name_of(group) == name);
                let wide = flag("wide", group.is_some_and(|group| group.has_attribute("bitwidth")));
                let mut text = format!("enum {name}{}{wide}{ash}\n", flag("flags", name.contains("FlagBits")));
                let mut values: Vec<_> = registry.enumerants.get(name).into_iter().flatten().collect();
                values.sort_by_key(|&(_, value)| value);
                // A struct's own line says all that there is to say of its sType.
                for (&enumerant, value) in values.into_iter().filter(|_| name != "VkStructureType") {
                    let from = self.providers(enumerant);
                    if !from.is_empty() || !registry.hidden_providers.contains_key(enumerant) {
                        self.names.add_value(enumerant, *value);
                        text += &format!("  {enumerant} {value}{}\n", pair("from", from.join(",")));
                    }
                }
                text
            }
            category @ ("struct" | "union") => {
                let extends = node.attribute("structextends").unwrap_or_default().split(',');
                let extends: Vec<_> = extends.map(|base| registry.resolve(base)).collect();
                self.names.add(Kind::Struct, name);
                if name == "VkPhysicalDeviceFeatures" || extends.contains(&"VkPhysicalDeviceFeatures2") {
                    features(node).for_each(|feature| self.names.add_feature(name, feature));
                }
                let mut text = format!("{category} {name}{}{ash}", self.structure_type(node));
                text += &pair("from", self.providers(name).join(","));
                text += &pair("extends", extends.join(","));
                text += &flag("conditional", self.policy.conditional.contains(name));
                text + "\n" + &self.fields(name, children(node, "member"))
            }
            _ => return None,
        })
    }

    /// The feature structs of hidden extensions, which the recorder must be able to clear.
    fn hidden_features(&self) -> String {
        let is_feature_struct = |node: Xml| node.attribute("structextends").is_some_and(|s| s.contains("Features2"));
        let mut text = String::new();
        for (&name, &node) in self.registry.types.iter().filter(|(_, node)| is_feature_struct(**node)) {
            let from = self.registry.provided_by(&self.registry.hidden_providers, name);
            if self.providers(name).is_empty() && !from.is_empty() {
                let count = features(node).count();
                text +=
                    &format!("hidden-features {name}{} count={count} from={}\n", self.structure_type(node), from[0]);
            }
        }
        text
    }
}

fn extensions(registry: &Registry) -> String {
    let line = |&node: &Xml| {
        let hidden = pair("hidden", registry.hidden.get(name_of(node)).map_or("", String::as_str));
        format!("extension {}{}{hidden}\n", name_of(node), attributes(node, &["type", "promotedto", "depends"]))
    };
    registry.extensions.iter().map(line).collect()
}

fn formats(registry: &Registry) -> String {
    let mut text = String::new();
    for node in grandchildren(registry.root, "formats", "format") {
        let value = registry.enumerants["VkFormat"][name_of(node)];
        let component = |c: Xml| ["name", "bits", "numericFormat"].map(|key| c.attribute(key).unwrap_or("")).join(":");
        let components: Vec<_> = children(node, "component").map(component).collect();
        let shape = attributes(node, &["blockSize", "blockExtent", "packed", "compressed"]);
        text += &format!("format {} value={value}{shape} components={}\n", name_of(node), components.join(","));
        for plane in children(node, "plane") {
            let format = registry.enumerants["VkFormat"][plane.attribute("compatible").unwrap_or_default()];
            text += &format!("  plane {format}{}\n", attributes(plane, &["widthDivisor", "heightDivisor"]));
        }
    }
    text
}

fn spirv(registry: &Registry) -> String {
    let mut text = String::new();
    for (group, tag) in [("spirvextensions", "spirvextension"), ("spirvcapabilities", "spirvcapability")] {
        for node in grandchildren(registry.root, group, tag) {
            text += &format!("{tag} {}\n", name_of(node));
            for enable in children(node, "enable") {
                let owner = pair("struct", registry.resolve(enable.attribute("struct").unwrap_or_default()));
                let keys = ["version", "extension", "feature", "property", "member", "value", "requires"];
                text += &format!("  enable{owner}{}\n", attributes(enable, &keys));
            }
        }
    }
    text
}

/// The enums number their variants by place, so the definitions that the `previous` schema has keep their order, and new
/// ones follow. The first release's enums cannot grow: all that they lack is marked `later`.
fn keep_released(definitions: &mut [String], previous: &str) {
    let head = |line: &str| line.split([' ', '\n']).take(2).collect::<String>();
    let places: HashMap<_, _> = previous.lines().map(head).zip(0..).collect();
    definitions.sort_by_cached_key(|text| places.get(&head(text)).copied().unwrap_or(usize::MAX));
    let released: HashSet<_> = previous.lines().filter(|line| !line.ends_with(LATER)).map(head).collect();
    let mark = |line: &str| if line.starts_with(' ') || released.contains(&head(line)) { "" } else { LATER };
    for text in definitions {
        *text = text.lines().map(|line| format!("{line}{}\n", mark(line))).collect();
    }
}

pub fn schema(registry: &Registry, policy: &Policy, ash: &AshNames, previous: &str) -> Result<String> {
    let mut names = Names::default();
    for &extension in registry.extensions.iter().filter(|node| node.attribute("type") == Some("device")) {
        names.add(Kind::Extension, name_of(extension));
    }
    let wanted = [&["VkResult"][..], &OWN_PARTS].concat();
    let mut emitter = Emitter { registry, policy, ash, wanted, names, faults: Vec::new() };
    let mut commands = Vec::new();
    for (&name, &node) in registry.commands.iter().filter(|(_, node)| !node.has_attribute("alias")) {
        if !emitter.providers(name).is_empty() {
            commands.push(emitter.command(name, node));
        }
    }
    // Commands reach every struct but those that only ever sit in a chain.
    for (&name, node) in &registry.types {
        if node.has_attribute("structextends") && !emitter.providers(name).is_empty() {
            emitter.wanted.push(name);
        }
    }
    let mut types = BTreeMap::new();
    while let Some(name) = emitter.wanted.pop() {
        types.entry(name).or_insert_with(|| emitter.definition(name));
    }
    if !emitter.faults.is_empty() {
        return Err(emitter.faults.join("\n").into());
    }
    let version = registry.types["VK_HEADER_VERSION"].last_child().and_then(|node| node.text()).unwrap_or_default();
    let head = format!("# Written by vklap-generator from vk.xml and policy.txt.\nregistry {}\n", version.trim());
    let mut all: Vec<_> = types.into_values().flatten().chain(OWN_STRUCTS.map(String::from)).chain(commands).collect();
    keep_released(&mut all, previous);
    let definitions = [head, extensions(registry), emitter.hidden_features(), all.concat(), formats(registry)];
    Ok(definitions.concat() + &spirv(registry) + &rules::expand(&policy.rules, &emitter.names)?)
}
