//! A Cargo package with a library and tests. rust-analyzer reads each file once for every target, and keeps one
//! reading by chance, so the same code is here in many files.

use std::collections::BTreeSet;

use lnk_code_core::{Answer, Page, Place, Target};

use crate::support::{Project, Server, confirmed, options, unindent};

const COPIES: usize = 8;

const LIBRARY: &str = "
    pub fn total() -> u32 { 1 }
    pub const LIMIT: u32 = 2;
    pub struct Cart<T> { pub count: T }
    pub enum Size { Small }
    pub trait Weigh { type Unit; const ZERO: u32; fn weigh(&self) -> u32; }
    pub mod other { pub fn total() -> u32 { 3 } pub enum Size { Small } }
    pub struct Sums { pub total: u32 }
";

/// A comment names the targets that its line uses. `N` is the number of the copy.
const COPY: &str = "
    use crate::{LIMIT, Size, Sums, Weigh, total}; // LIMIT Size Weigh total
    pub struct Own;
    pub fn plain() -> u32 { total() + LIMIT } // total LIMIT
    pub fn hidden(total: u32) -> u32 { total }
    pub fn shorthand(total: u32) -> Sums { Sums { total } }
    pub fn called() -> u32 { let total = || 4; total() }
    pub fn in_macro() { assert_eq!(total(), 1); } // total
    pub fn in_format() -> String { format!(\"{LIMIT}\") } // LIMIT
    pub fn small() -> Size { Size::Small } // Size Small
    pub fn imported() -> crate::other::Size { use crate::other::*; Size::Small }
    pub fn counted(count: u32) -> u32 { count }
    impl From<[u8; N]> for crate::Cart<u32> { // Cart
        fn from(_: [u8; N]) -> Self { // Cart
            let count = 0;
            crate::Cart { count } // Cart count
        }
    }
    impl Weigh for Own { // Weigh
        type Unit = u8; // Unit
        const ZERO: u32 = 0; // ZERO
        fn weigh(&self) -> u32 { 0 } // weigh
    }
    pub fn by_path() -> u32 { Weigh::weigh(&Own) } // Weigh weigh
    pub fn by_method() -> u32 { Own.weigh() } // weigh
    pub fn by_cast() -> u32 { <Own as Weigh>::ZERO } // Weigh ZERO
    pub fn by_type() -> u32 { Own::ZERO } // ZERO
    pub fn bound(_: impl Weigh<Unit = u8>) {} // Weigh Unit
    pub fn projected<T: Weigh>(_: T::Unit) {} // Weigh Unit
";

/// The only true use is one that the wrong reading cannot see.
const LONE: &str = "
    use crate::*;
    pub fn hidden(total: u32) -> u32 { total }
    pub fn in_macro() { assert_eq!(total(), 1); } // total
";

fn fixture() -> String {
    let mut library = format!("//- src/lib.rs\n{}", unindent(LIBRARY));
    let mut others = "//- tests/a.rs\n//- tests/b.rs\n".to_owned();
    for number in 0..COPIES {
        library += &format!("\npub mod copy{number};\npub mod lone{number};");
        others += &format!("//- src/copy{number}.rs\n{}\n", unindent(COPY).replace("; N]", &format!("; {number}]")));
        others += &format!("//- src/lone{number}.rs\n{}\n", unindent(LONE));
    }
    format!("{library}\n{others}")
}

type Lines = BTreeSet<(String, u32)>;

/// The lines whose comment names it.
fn labelled(project: &Project, name: &str) -> Lines {
    let files = (0..COPIES).flat_map(|number| ["copy", "lone"].map(|kind| format!("src/{kind}{number}.rs")));
    let in_file = |file: String| {
        let names_it =
            |line: &str| line.split_once("//").is_some_and(|(_, names)| names.split(' ').any(|it| it == name));
        let text = project.read(&file);
        text.lines()
            .zip(1..)
            .filter(|(line, _)| names_it(line))
            .map(|(_, line)| (file.clone(), line))
            .collect::<Vec<_>>()
    };
    files.flat_map(in_file).collect()
}

#[track_caller]
fn outside_the_library(answer: lnk_code_core::Result<Answer<Page<Place>>>) -> Lines {
    let places = confirmed(answer).items.into_iter().filter(|place| !place.path.ends_with("lib.rs"));
    places.map(|place| (place.path.display().to_string(), place.position.line())).collect()
}

on_servers!(every_file_is_read_as_a_part_of_its_own_target: rust_analyzer);
fn every_file_is_read_as_a_part_of_its_own_target(server: Server) {
    let project = project!(server, &fixture());
    let declared =
        |name: &str, piece: &str| Target::symbol_on_line(name, "src/lib.rs", project.line("src/lib.rs", piece));
    let total = declared("total", "{ 1 }");
    for (names, piece) in [
        ("total", "{ 1 }"),
        ("LIMIT", "LIMIT"),
        ("Cart count", "Cart"),
        ("Size Small", "\n‸pub enum Size"),
        ("Weigh Unit ZERO weigh", "Weigh"),
    ] {
        for name in names.split(' ') {
            let found = outside_the_library(project.workspace().references(&declared(name, piece), &options()));
            assert_eq!(found, labelled(&project, name), "{name}");
        }
    }
    let mut calls = labelled(&project, "total");
    calls.retain(|(file, line)| *line > 1 || file.contains("lone"));
    assert_eq!(outside_the_library(project.workspace().callers(&total, &options())), calls);

    project.apply(&confirmed(project.workspace().rename(&total, "whole", &options())).diff);
    let renamed = |line: &str| match line.split_once("//") {
        Some((code, names)) => format!("{}//{names}\n", code.replace("total", "whole")),
        None => format!("{line}\n"),
    };
    for (file, text) in [("src/copy0.rs", COPY.replace("; N]", "; 0]")), ("src/lone0.rs", LONE.to_owned())] {
        assert_eq!(project.read(file).trim(), unindent(&text).lines().map(renamed).collect::<String>().trim());
    }
    assert_eq!(project.errors(), "");
}

on_servers!(a_fix_that_renames_leaves_a_local_of_that_name_alone: rust_analyzer);
fn a_fix_that_renames_leaves_a_local_of_that_name_alone(server: Server) {
    let fixture = "
        //- src/lib.rs
        pub fn grandTotal() -> u32 { 1 }
        pub mod user;
        //- src/user.rs
        use crate::grandTotal;
        pub fn plain() -> u32 { grandTotal() }
        pub fn in_macro() { assert_eq!(grandTotal(), 1); }
        pub fn hidden(grandTotal: u32) -> u32 { grandTotal }
        //- tests/a.rs
        //- tests/b.rs
    ";
    let project = project!(server, fixture);
    let fixes = confirmed(project.workspace().fixes("src/lib.rs", 1, &options())).items;
    let rename = fixes.iter().find(|fix| fix.title == "Rename to grand_total");
    project.apply(&rename.unwrap_or_else(|| panic!("{fixes:?}")).patch.diff);
    let expected = "
        use crate::grand_total;
        pub fn plain() -> u32 { grand_total() }
        pub fn in_macro() { assert_eq!(grand_total(), 1); }
        pub fn hidden(grandTotal: u32) -> u32 { grandTotal }
    ";
    assert_eq!(project.read("src/user.rs").trim(), unindent(expected).trim());
    assert_eq!(project.errors(), "");
}
