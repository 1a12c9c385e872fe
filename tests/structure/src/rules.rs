//! Finds import cycles and spread `impl` blocks.

use crate::{
    modules::{Module, Modules, Read, read_crate},
    names::{Definition, definition},
};
use std::collections::{BTreeMap, BTreeSet, VecDeque};

/// From a file or folder to its siblings, with one use that makes each edge.
type Graph = BTreeMap<String, BTreeMap<String, String>>;

/// Each breach of the rules in the crate whose files `read` gives, by their paths under `src`.
pub fn faults(read: Read) -> Vec<String> {
    let modules = read_crate(read);
    [cycles(&imports(&modules)), spread_impls(&modules)].concat()
}

fn imports(modules: &Modules) -> Graph {
    let mut graph = Graph::new();
    for (path, user) in modules {
        let named = user.mentions.iter().filter_map(|mention| definition(modules, path, mention));
        // `#[macro_use]` brings a macro into scope with no path.
        let macros = user.macro_calls.difference(&user.macros).filter_map(|name| {
            let mut owners = modules.iter().filter(|(_, module)| module.macros.contains(name));
            owners.next().map(|(module, _)| Definition { module: module.clone(), name: name.clone() })
        });
        for Definition { module, name } in named.chain(macros) {
            let owner = &modules[&module];
            if owner.file != user.file {
                let shared = user.file_module.iter().zip(&owner.file_module).take_while(|(a, b)| a == b).count();
                let [from, to] = [user, owner].map(|module| sibling(modules, module, shared));
                let reason = || format!("{} uses {name} of {}", user.file, owner.file);
                graph.entry(from).or_default().entry(to).or_insert_with(reason);
            }
        }
    }
    graph
}

/// What holds `module` among the entries of the folder `depth` levels down: a folder, or its own file.
fn sibling(modules: &Modules, module: &Module, depth: usize) -> String {
    match module.file_module.get(..=depth) {
        Some(folder)
            if modules.values().any(|it| it.file_module.len() > depth + 1 && it.file_module.starts_with(folder)) =>
        {
            folder.join("/") + "/"
        }
        _ => module.file.clone(),
    }
}

/// Enough cycles to name each file and folder that is in one.
fn cycles(graph: &Graph) -> Vec<String> {
    let (mut named, mut faults) = (BTreeSet::new(), Vec::new());
    for start in graph.keys() {
        let Some(cycle) = shortest_cycle(graph, start).filter(|_| !named.contains(start.as_str())) else { continue };
        let reasons: String = cycle.windows(2).map(|edge| format!("\n    {}", graph[edge[0]][edge[1]])).collect();
        faults.push(format!("cycle: {}{reasons}", cycle.join(" -> ")));
        named.extend(cycle);
    }
    faults
}

fn shortest_cycle<'a>(graph: &'a Graph, start: &'a str) -> Option<Vec<&'a str>> {
    let (mut walks, mut seen) = (VecDeque::from([vec![start]]), BTreeSet::new());
    while let Some(walk) = walks.pop_front() {
        for next in graph.get(walk[walk.len() - 1]).into_iter().flat_map(BTreeMap::keys) {
            let longer = [&walk[..], &[next]].concat();
            if next == start {
                return Some(longer);
            } else if seen.insert(next) {
                walks.push_back(longer);
            }
        }
    }
    None
}

fn spread_impls(modules: &Modules) -> Vec<String> {
    let mut files = BTreeMap::<Definition, BTreeSet<&str>>::new();
    for (path, module) in modules {
        for ty in module.impls.iter().filter_map(|ty| definition(modules, path, ty)) {
            files.entry(ty).or_default().insert(&module.file);
        }
    }
    let spread = files.into_iter().filter(|(_, files)| files.len() > 1);
    spread.map(|(ty, files)| format!("{} has methods in {}", ty.name, Vec::from_iter(files).join(", "))).collect()
}
