//! The rules on vklap's crates, and on made-up ones.

use crate::faults;
use std::{fs, path::Path};

const CRATES: &[&str] = &["format", "analyzer", "recorder", "replayer"];

#[test]
fn modules_import_one_way_and_each_type_has_its_methods_in_one_file() {
    let mut found = Vec::new();
    for name in CRATES {
        let source = Path::new(env!("CARGO_MANIFEST_DIR")).join("../..").join(name).join("src");
        let read = |file: &str| fs::read_to_string(source.join(file)).ok();
        found.extend(faults(&read).iter().map(|fault| format!("{name}: {fault}")));
    }
    assert!(found.is_empty(), "\n{}\n", found.join("\n"));
}

fn faults_of(files: &[(&str, &str)]) -> Vec<String> {
    faults(&|wanted| files.iter().find(|(file, _)| *file == wanted).map(|(_, text)| text.to_string()))
}

/// The first line of each fault.
fn headlines(files: &[(&str, &str)]) -> Vec<String> {
    faults_of(files).iter().filter_map(|fault| fault.lines().next()).map(String::from).collect()
}

/// Whether `code` in `b.rs` makes a cycle with `a.rs`, which uses `b.rs`.
fn closes_cycle(code: &str) -> bool {
    let a = "pub struct A(crate::b::B); pub fn make() {} fn hidden() {} ids!(Id); macro_rules! shout { () => {} }";
    let root = "#[macro_use] mod a; mod b; pub use a::{A as Renamed, make};";
    !faults_of(&[("lib.rs", root), ("a.rs", a), ("b.rs", &format!("pub struct B; {code}"))]).is_empty()
}

#[test]
fn a_cycle_is_named_with_the_uses_that_make_it() {
    let files = [
        ("lib.rs", "mod a; mod b; mod c;"),
        ("a.rs", "pub struct A(crate::b::B);"),
        ("b.rs", "pub struct B(crate::c::C);"),
        ("c.rs", "pub struct C(crate::a::A);"),
    ];
    let uses = "\n    a.rs uses B of b.rs\n    b.rs uses C of c.rs\n    c.rs uses A of a.rs";
    assert_eq!(faults_of(&files), [format!("cycle: a.rs -> b.rs -> c.rs -> a.rs{uses}")]);
}

#[test]
fn every_way_to_name_an_item_is_an_import() {
    for code in [
        "use crate::a::A;",
        "use super::{a::{self as other}}; fn f() { other::make() }",
        "fn f() { self::super::a::A::new(); }",
        "fn f() { use crate::a::make; }",
        "fn f(_: Vec<crate::Renamed>) {}",
        "use crate::a::*; fn f() { let make = make(); }",
        "use super::*; impl Clone for Renamed {}",
        "pub use crate::a::A; fn f(_: A) {}",
        "fn f() { assert!(matches!(1, 1 if crate::a::make())); }",
        "macro_rules! m { () => { $crate::make() } }",
        "macro_rules! m { () => { use $crate::{a::{A}}; } }",
        "fn f() { shout!() }",
        "use crate::a::Id;",
        "mod inner { use super::super::a::A; }",
    ] {
        assert!(closes_cycle(code), "{code}");
    }
}

#[test]
fn re_exports_tests_generated_code_and_namesakes_are_no_imports() {
    for code in [
        "pub use crate::a::A;",
        "#[cfg(test)] mod tests { use crate::a::A; }",
        "#[cfg(test)] mod in_a_file_that_is_not_read;",
        "impl B { #[cfg(test)] fn f(_: crate::a::A) {} }",
        "mod generated { use crate::a::A; include!(\"tables.rs\"); }",
        "use crate::a::*; fn f(make: u8) -> u8 { dbg!(make); make }",
        "use crate::a::*; fn f(b: B) { dbg!(b.make(), C { make: 1 }); }",
        "use crate::a::*; use other::A; fn f(_: A) { hidden() }",
        "/// See [`crate::a::A`].\nfn f() -> &'static str { \"crate::a::A\" }",
    ] {
        assert!(!closes_cycle(code), "{code}");
    }
}

#[test]
fn a_child_may_use_its_parent_only_if_the_parent_does_not_use_it() {
    let with = |parent| {
        headlines(&[("lib.rs", "mod a;"), ("a/mod.rs", parent), ("a/child.rs", "pub struct Child(super::Parent);")])
    };
    assert_eq!(with("mod child; pub use child::Child; pub struct Parent;"), [""; 0]);
    assert_eq!(with("mod child; pub struct Parent(child::Child);"), ["cycle: a/child.rs -> a/mod.rs -> a/child.rs"]);
}

#[test]
fn folders_form_a_cycle_even_where_their_files_do_not() {
    let files = [
        ("lib.rs", "mod a; mod b;"),
        ("a/mod.rs", "mod high; mod low; pub use low::*;"),
        ("a/high.rs", "use crate::b::Middle;"),
        ("a/low.rs", "pub struct Low;"),
        ("b.rs", "pub struct Middle(crate::a::Low);"),
    ];
    assert_eq!(headlines(&files), ["cycle: a/ -> b.rs -> a/"]);
}

#[test]
fn methods_in_two_files_are_a_fault_but_trait_impls_and_namesakes_are_not() {
    let with =
        |b| faults_of(&[("lib.rs", "mod a; mod b;"), ("a.rs", "pub struct A<T>(T); impl<T> A<T> {}"), ("b.rs", b)]);
    assert_eq!(with("use crate::a::A as Other; impl Other<u8> {}"), ["A has methods in a.rs, b.rs"]);
    assert_eq!(with("impl Clone for crate::a::A<u8> {} struct A; impl A {} impl A {}"), [""; 0]);
}
