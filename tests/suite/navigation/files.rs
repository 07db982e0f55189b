//! Files and folders as users really have them.

use std::os::unix::fs::symlink;

use lnk_code_core::{ErrorKind, Position, Scope, Target};

use crate::support::{Language, MARK, Project, Server, confirmed, options};

/// Two files that declare `twice` and use it, on their first lines and after. Each mark is a place of that name.
fn marked_fixture(server: Server) -> &'static str {
    match server.language() {
        Language::Rust => {
            r#"
            //- src/lib.rs
            /* é🦀 */ pub fn ‸twice(n: u8) -> u8 { n }
            #[path = "[b] (é) %41 #.rs"] pub mod b;
            //- src/[b] (é) %41 #.rs
            pub fn first() -> u8 { /* é🦀 */ crate::‸twice(1) }
            	pub fn last() -> u8 { /* 🦀 */ crate::‸twice(2) }
            "#
        }
        Language::Go => {
            r#"
            //- a.go
            package shop; /* é🦀 */ func ‸twice(n int) int { return n }
            //- b [1] (é) %41 #.go
            package shop; func First() int { return /* é🦀 */ ‸twice(1) }
            	func Last() int { return /* 🦀 */ ‸twice(2) }
            "#
        }
        Language::Python => {
            r#"
            //- a.py
            def ‸twice(n: object): return n
            //- [b] (é) %41 #.py
            "é🦀"; from a import ‸twice
            def last():
            	return "🦀", ‸twice(2)
            "#
        }
        Language::TypeScript => {
            r#"
            //- a.ts
            /* é🦀 */ export function ‸twice(n: number) { return n; }
            //- [b] (é) %41 #.ts
            /* é🦀 */ import { ‸twice } from "./a";
            	export function last() { return /* 🦀 */ ‸twice(2); }
            "#
        }
        _ => {
            r#"
            //- a.h
            /* é🦀 */ static inline int ‸twice(int n) { return n; }
            //- [b] (é) %41 #.c
            #include "a.h"
            	int last(void) { return /* 🦀 */ ‸twice(2); }
            "#
        }
    }
}

on_servers!(odd_paths_and_odd_files_give_the_places_that_an_editor_shows);
fn odd_paths_and_odd_files_give_the_places_that_an_editor_shows(server: Server) {
    let marked = marked_fixture(server);
    let project = project!(server, "my [shop] (é) %41 #1", &marked.replace(MARK, ""));
    let files: Vec<&str> = marked.lines().filter_map(|line| line.trim().strip_prefix("//- ")).collect();
    let as_windows_saves_it = |text: &str| format!("\u{feff}{}", text.trim_end().replace('\n', "\r\n"));
    files.iter().for_each(|file| project.write(file, as_windows_saves_it(&project.read(file))));
    let link = project.root.with_file_name("link");
    symlink(&project.root, &link).unwrap();
    let workspace = project.open(&link);

    let mut expected: Vec<String> = Vec::new();
    let mut file = "";
    for line in marked.lines().map(str::trim) {
        file = line.strip_prefix("//- ").unwrap_or(file);
        expected.extend(line.contains(MARK).then(|| format!("{file}: {line}")));
    }
    let (declaration, last_use) = (expected[0].clone(), expected.last().unwrap().clone());
    expected.sort_by_key(|line| line.split(": ").next().map(str::to_owned));
    let at = |line: &str| line.split_once(": ").map(|(file, piece)| project.at(file, piece)).unwrap();

    // A server counts a byte order mark in one way while it reads the file from disk, and in another once it is open.
    for target in [at(&declaration), at(&last_use), Target::symbol("twice")] {
        project.check_places(workspace.references(&target, &options()), &expected.join("\n"));
        project.check_places(workspace.definition(&target, &options()), &declaration);
    }
    let calls = project.shown(&confirmed(workspace.callers(&at(&declaration), &options())).items);
    assert!(
        calls.ends_with(&last_use) && calls.lines().all(|call| expected.iter().any(|line| line == call)),
        "{calls}"
    );

    let before: Vec<String> = files.iter().map(|file| project.read(file)).collect();
    for (asked, old, new) in [(&project.open(&link), "twice", "double_up"), (&workspace, "double_up", "once")] {
        let target = Target::symbol_on_line(old, link.join(files[0]), 1);
        project.apply(&confirmed(asked.rename(&target, new, &options())).diff);
        for (file, before) in files.iter().zip(&before) {
            assert_eq!(project.read(file), before.replace("twice", new));
        }
    }

    let once = Target::symbol("once");
    assert_eq!(confirmed(workspace.references(&once, &options())).total, expected.len());
    std::fs::remove_file(project.root.join(files[1])).unwrap();
    project.check_places(workspace.references(&once, &options()), &declaration.replace("twice", "once"));
    project.check_places(workspace.callers(&once, &options().depth(2)), "");
}

const PLAIN: &str = "
    //- a.py
    def twice(n: int): return n
    //- empty.py
";

on_servers!(a_file_that_is_not_utf8_is_refused_and_harms_no_other: pyright, ty);
fn a_file_that_is_not_utf8_is_refused_and_harms_no_other(server: Server) {
    let project = project!(server, PLAIN);
    project.write("latin.py", b"caf\xe9 = 1\n");
    let error = project.workspace().outline("latin.py", &options()).unwrap_err();
    assert!(error.kind() == ErrorKind::File && error.message().contains("UTF-8"), "{error}");
    let references = || project.workspace().references(&Target::symbol("twice"), &options());
    project.check_places(references(), "a.py: def ‸twice(n: int): return n");
    assert_eq!(confirmed(project.workspace().outline("empty.py", &options())).total, 0);

    project.write("latin.py", b"from a import twice\ncaf\xe9 = twice(1)\n");
    check_is_found_or_named(&project, "latin.py");
    let rename = project.workspace().rename(&Target::symbol("twice"), "once", &options());
    let told = rename.map_or_else(|error| error.to_string(), |answer| format!("{:?}", answer.completeness()));
    assert!(told.contains("latin.py"), "{told}");
}

on_servers!(an_upper_case_extension_is_searched_or_named: pyright, ty);
fn an_upper_case_extension_is_searched_or_named(server: Server) {
    let project = project!(server, PLAIN);
    project.write("LOUD.PY", "from a import twice\ndef shout(): return twice(1)\n");
    check_is_found_or_named(&project, "LOUD.PY");
    let definition = |target| project.workspace().definition(&target, &options());
    project.check_places(definition(Target::symbol("shout")), "LOUD.PY: def ‸shout(): return twice(1)");
    project.check_places(definition(project.at("LOUD.PY", "‸twice(1)")), "a.py: def ‸twice(n: int): return n");
}

/// The references to `twice` have a place in the file, or a gap that names it.
#[track_caller]
fn check_is_found_or_named(project: &Project, file: &str) {
    let answer = project.workspace().references(&Target::symbol_in("twice", "a.py"), &options()).unwrap();
    let (completeness, places) = answer.parts();
    let is_found = places.items.iter().any(|place| place.path.ends_with(file));
    assert!(is_found || completeness.gaps().iter().any(|gap| gap.message().contains(file)), "{answer:#?}");
}

on_servers!(a_bad_target_is_refused_with_the_way_out: ty);
fn a_bad_target_is_refused_with_the_way_out(server: Server) {
    let project = project!(server, PLAIN);
    project.write("../outside.py", "def secret(): ...\n");
    symlink("../outside.py", project.root.join("link.py")).unwrap();
    let at = |file, line, character| Target::position(file, Position::new(line, character).unwrap());
    for (target, kind, words) in [
        (at("a.py", 9, 1), ErrorKind::InvalidArgument, "a.py: there is no line 9"),
        (at("a.py", 1, 99), ErrorKind::InvalidArgument, "must be from 1 to 28"),
        (at("b.py", 1, 1), ErrorKind::File, "b.py"),
        (at("../outside.py", 1, 5), ErrorKind::OutsideFolder, "outside"),
        (Target::symbol_in("secret", "link.py"), ErrorKind::OutsideFolder, "outside"),
        (Target::symbol("secret"), ErrorKind::SymbolNotFound, "search with symbols"),
        (Target::symbol("::"), ErrorKind::InvalidArgument, "is not a name"),
        (Target::symbol("x".repeat(100_000)), ErrorKind::InvalidArgument, "is not a name"),
        (Target::symbol_in("twice", "."), ErrorKind::File, "is a folder"),
        (Target::symbol_on_line("twice", "empty.py", 1), ErrorKind::SymbolNotFound, "does not contain"),
    ] {
        let error = project.workspace().hover(&target, &options()).unwrap_err();
        assert!(error.kind() == kind && error.message().contains(words), "{target:?}: {error:?}");
    }
    assert_eq!(confirmed(project.workspace().symbols("secret", &Scope::all(), &options())).total, 0);
}
