//! Cargo says nothing of what it did not check.

use std::thread;
use std::time::Duration;

use lnk_code_core::{Baseline, Scope};

use crate::support::{Server, check, confirmed, options};

const SERVER: Server = Server::RustAnalyzer;
const BORROWS: &str = "pub fn first(mut all: Vec<u8>) -> u8 { let first = &all[0]; all.push(1); *first }";
const BORROW_ERROR: &str =
    "src/lib.rs: pub fn first(mut all: Vec<u8>) -> u8 { let first = &all[0]; ‸all.push(1); *first }";

#[test]
fn a_slow_check_outlives_a_deadline_and_finds_the_borrow_error_with_no_compiler_cache() {
    let project = project!(SERVER, "//- src/lib.rs\n//- .cargo/config.toml\nbuild.rustc-wrapper = 'no-such-cache'");
    assert_eq!(project.errors(), "");
    project.write("build.rs", "fn main() { std::thread::sleep(std::time::Duration::from_secs(12)); }");
    project.write("src/lib.rs", BORROWS);
    let hasty = project.workspace().diagnostics(&Scope::all(), &options().deadline(Duration::from_secs(1))).unwrap();
    assert!(hasty.complete().unwrap_err()[0].message().contains("deadline"), "{hasty:#?}");
    assert_eq!(project.errors(), BORROW_ERROR);
}

#[test]
fn no_answer_is_an_old_one_nor_spoilt_by_calls_made_at_once() {
    let project = project!(SERVER, "//- src/lib.rs\n");
    for round in 0..50 {
        project.write("src/lib.rs", BORROWS);
        assert_eq!(project.errors_in("src/lib.rs"), BORROW_ERROR, "round {round}");
        project.replace("src/lib.rs", "all.push(1); *first", "let first = *first; all.push(1); first");
        assert_eq!(project.errors_in("src/lib.rs"), "", "round {round}");
    }
    project.write("src/lib.rs", BORROWS);
    thread::scope(|threads| {
        for scope in ["", "src", "src/lib.rs"].repeat(3) {
            threads.spawn(|| assert_eq!(project.errors_in(scope), BORROW_ERROR));
        }
    });
    project.write("src/lib.rs", "pub fn one() -> u8 { \"no\" }");
    let found = confirmed(project.workspace().diagnostics(&Scope::all(), &options()));
    assert_eq!(project.listed(&found), "src/lib.rs: pub fn one() -> u8 { ‸\"no\" }", "both checkers find this one");
}

#[test]
fn a_project_that_does_not_load_is_a_gap_with_cargos_reason_until_it_is_mended() {
    let project = project!(SERVER, &format!("//- src/lib.rs\n{BORROWS}"));
    let manifest = project.read("Cargo.toml");
    for (addition, reason) in [
        ("[dependencies", "unclosed table"),
        ("[dependencies]\nnever-fetched-by-anyone = \"1\"", "never-fetched-by-anyone"),
        ("rust-version = \"1.999\"", "1.999"),
    ] {
        project.write("Cargo.toml", format!("{manifest}{addition}\n"));
        project.check_gap("src/lib.rs", &[reason]);
        project.write("Cargo.toml", &manifest);
        assert_eq!(project.errors(), BORROW_ERROR, "after {addition}");
    }
    project.write("build.rs", "fn main() { panic!(\"no generator\") }");
    project.check_gap("src/lib.rs", &["no generator"]);
    project.shell("rm build.rs");
    assert_eq!(project.errors(), BORROW_ERROR);
}

#[test]
fn what_cargo_never_reached_is_a_gap_and_not_fixed() {
    let project = project!(
        SERVER,
        r#"
        //- Cargo.toml
        [package]
        name = "shop"
        version = "0.1.0"
        edition = "2021"
        [features]
        extra = []
        //- src/lib.rs
        pub mod prices;
        pub fn one() -> u8 { 1 }
        //- src/prices.rs
        pub const TEA: u8 = 2;
        //- src/main.rs
        fn main() { let _: () = shop::one(); }
        "#,
    );
    let baseline = Baseline::new();
    assert_eq!(project.news(&baseline).0, "src/main.rs: fn main() { let _: () = ‸shop::one(); }");

    project.replace("src/lib.rs", "{ 1 }", "{ true }");
    let found = project.check_gap("", &["src/main.rs was not checked", "errors in `shop`"]);
    assert_eq!(found, "src/lib.rs: pub fn one() -> u8 { ‸true }");
    let answer = project.workspace().diagnostics(&Scope::all(), &options().baseline(&baseline)).unwrap();
    assert_eq!((answer.parts().1.new, answer.parts().1.fixed), (1, Some(0)));

    project.replace("src/lib.rs", "{ true }", "{ 1 ");
    project.check_gap("src/prices.rs", &["syntax"]);
    project.replace("src/lib.rs", "{ 1 ", "{ 1 }\npub fn two<T: Unknown>() {}");
    project.check_gap("src/prices.rs", &["names"]);
    project.replace("src/lib.rs", "<T: Unknown>", "");
    project.write("src/main.rs", "fn main() {}");

    project.write("src/stray.rs", "pub const WRONG: u8 = true;");
    project.check_gap("src/stray.rs", &["no `mod`"]);
    project.check_gap("", &["src/stray.rs was not checked"]);
    project.replace("src/lib.rs", "pub mod prices;", "pub mod prices;\npub mod stray;");
    assert_eq!(project.errors_in("src/stray.rs"), "src/stray.rs: pub const WRONG: u8 = ‸true;");
    project.write("src/stray.rs", "");

    project.write("examples/extra.rs", "fn main() { let _: () = 1; }");
    project.write(
        "Cargo.toml",
        project.read("Cargo.toml") + "[[example]]\nname = \"extra\"\nrequired-features = [\"extra\"]\n",
    );
    project.check_gap("", &["examples/extra.rs was not checked", "feature `extra`"]);
    project.write("tests/slow.rs", "fn main() { let _: () = 1; }");
    project.write("Cargo.toml", project.read("Cargo.toml") + "[[test]]\nname = \"slow\"\ntest = false\n");
    project.check_gap("tests/slow.rs", &["`test = false`"]);
}

#[test]
fn ten_members_have_one_server_and_a_worktree_has_its_own() {
    let project = project!(SERVER, "//- Cargo.toml\n[workspace]\nmembers = [\"crates/*\"]\nresolver = \"2\"");
    for number in 0..10 {
        let needs = if number > 0 { "m0 = { path = \"../m0\" }" } else { "" };
        let manifest = format!("[package]\nname = \"m{number}\"\nedition = \"2021\"\n[dependencies]\n{needs}\n");
        project.write(format!("crates/m{number}/Cargo.toml"), manifest);
        project.write(format!("crates/m{number}/src/lib.rs"), "pub const ONE: u8 = 1;\n");
    }
    project.write("crates/m7/src/lib.rs", "pub const TWO: u8 = m0::ONE;\n");
    assert_eq!(project.workspace().servers(&options()).unwrap().parts().1.len(), 1);

    project.shell("git init -q; git add .; git commit -qm one; git worktree add -q trees/next");
    project.write("trees/next/crates/m3/src/lib.rs", "pub const ONE: u8 = true;\n");
    project.replace("crates/m0/src/lib.rs", "u8", "u16");
    check(
        &project.errors(),
        "
        crates/m7/src/lib.rs: pub const TWO: u8 = ‸m0::ONE;
        trees/next/crates/m3/src/lib.rs: pub const ONE: u8 = ‸true;
        ",
    );
}

#[test]
fn a_module_of_another_build_is_a_note_until_it_is_edited() {
    let project = project!(
        SERVER,
        r#"
        //- src/lib.rs
        #[cfg(windows)]
        mod windows;
        #[cfg(target_os = "none")]
        #[path = "bare_metal.rs"]
        mod os;
        // mod forgotten;
        //- src/windows/mod.rs
        mod handles;
        //- src/windows/handles.rs
        //- src/bare_metal.rs
        //- src/forgotten.rs
        "#,
    );
    project.check_gap("", &["src/forgotten.rs was not checked", "no `mod`"]);
    project.shell("rm src/forgotten.rs");
    let answer = project.workspace().diagnostics(&Scope::all(), &options()).unwrap();
    assert!(answer.completeness().is_confirmed() && answer.notes()[0].starts_with("3 files"), "{answer:#?}");
    project.check_gap("src/bare_metal.rs", &["`cfg`"]);
    project.write("src/windows/handles.rs", "const WRONG: u8 = true;");
    project.check_gap("", &["src/windows/handles.rs was not checked", "`cfg`"]);
}
