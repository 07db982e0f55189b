//! Cargo says nothing of what it did not check.

use std::thread;
use std::time::Duration;

use lnk_code_core::{Baseline, Sandbox, Scope, ServerPool, Severity, Workspace};

use crate::support::{Project, Server, check, confirmed, options};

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
    assert_eq!(project.errors_in("examples/extra.rs"), "examples/extra.rs: fn main() { let _: () = ‸1; }");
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

const WITH_FEATURES: &str = r#"
    //- Cargo.toml
    [package]
    name = "shop"
    edition = "2021"
    [features]
    default = ["std"]
    std = []
    extra = []
    //- src/lib.rs
    include!("table.rs");
    #[cfg(feature = "extra")]
    pub mod extra;
    #[cfg(feature = "extra")]
    pub fn more() -> u8 { 1 }
    #[cfg(not(feature = "std"))]
    pub fn less() -> u8 { 2 }
    #[cfg(windows)]
    pub fn elsewhere() -> u8 { 3 }
    #[cfg(all(unix, test))]
    fn _here() -> u8 { 4 }
    //- src/table.rs
    pub const LIMIT: u8 = 5;
    //- src/extra.rs
    pub const EXTRA: u8 = 6;
    //- src/main.rs
    #![no_std]
    #![no_main]
    #[panic_handler]
    fn halt(_: &core::panic::PanicInfo) -> ! { loop {} }
    //- benches/nightly.rs
    #![feature(test)]
    //- tests/ui/case.rs
    not Rust at all
    //- .cargo/config.toml
    profile.dev.panic = "abort"
"#;

/// The errors, then the fix or else the message of each gap.
fn answer(project: &Project, workspace: &Workspace, path: &str) -> String {
    let options = options().severity(Severity::Error).baseline(&project.baseline);
    let (completeness, found) = workspace.diagnostics(&Scope::path(path), &options).unwrap().into_parts();
    let gaps = completeness.gaps().iter().map(|gap| format!("gap: {}", gap.fix().unwrap_or(gap.message())));
    let errors = project.listed(&found).replace(" [new]", "");
    errors.lines().map(str::to_owned).chain(gaps).collect::<Vec<_>>().join("\n")
}

/// The answer while one value in a file is wrong.
fn answer_with_wrong(project: &Project, workspace: &Workspace, file: &str, value: &str) -> String {
    let text = project.read(file);
    project.replace(file, value, "true");
    let answer = answer(project, workspace, "");
    project.write(file, text);
    answer
}

#[test]
fn an_edit_under_a_feature_that_is_off_is_checked_with_it_on() {
    let project = project!(SERVER, WITH_FEATURES);
    let workspace = &ServerPool::builder().build().unwrap().workspace(&project.root).unwrap();
    assert_eq!(answer(&project, workspace, ""), "");
    let wrong = |file, value| answer_with_wrong(&project, workspace, file, value);
    assert_eq!(wrong("src/lib.rs", "1"), "src/lib.rs: pub fn more() -> u8 { ‸true }");
    assert_eq!(wrong("src/lib.rs", "2"), "src/lib.rs: pub fn less() -> u8 { ‸true }");
    assert!(wrong("src/lib.rs", "3").starts_with("gap: src/lib.rs was not checked: it was edited in lines 8-9,"));
    assert_eq!(wrong("src/lib.rs", "4"), "src/lib.rs: fn _here() -> u8 { ‸true }");
    assert!(wrong("src/table.rs", "5").starts_with("src/table.rs: pub const LIMIT: u8 = ‸true;"));
    assert_eq!(wrong("src/extra.rs", "6"), "src/extra.rs: pub const EXTRA: u8 = ‸true;");

    let named = workspace.diagnostics(&Scope::file("src/lib.rs"), &options()).unwrap();
    assert!(named.completeness().is_confirmed() && named.notes()[0].contains("lines 2-9"), "{named:#?}");
    project.replace("src/extra.rs", "6", "true");
    assert_eq!(
        confirmed(workspace.diagnostics(&Scope::all(), &options())).errors,
        0,
        "with no baseline, it is no edit"
    );
    project.write(".lnk-code.toml", "languages.rust.features = ['extra']");
    assert_eq!(workspace.diagnostics(&Scope::all(), &options()).unwrap().parts().1.errors, 1);
}

#[test]
fn under_a_host_an_edit_under_a_feature_is_a_gap_whose_fix_has_it_checked() {
    let project = project!(SERVER, WITH_FEATURES);
    let pool = project.pool().sandbox(Sandbox::command(["env"]).unwrap()).build().unwrap();
    let workspace = &pool.workspace(&project.root).unwrap();
    assert_eq!(answer(&project, workspace, ""), "");
    let wrong = |file, value| answer_with_wrong(&project, workspace, file, value);
    assert_eq!(wrong("src/lib.rs", "4"), "src/lib.rs: fn _here() -> u8 { ‸true }");
    assert!(wrong("src/table.rs", "5").starts_with("src/table.rs: pub const LIMIT: u8 = ‸true;"));
    let fix = r#"languages.rust.features = ["extra"]"#;
    assert_eq!(wrong("src/extra.rs", "6"), format!("gap: {fix}"));
    assert_eq!(wrong("src/lib.rs", "1"), format!("gap: {fix}"));
    project.write(".lnk-code.toml", fix);
    assert!(wrong("src/lib.rs", "1").starts_with("src/lib.rs: pub fn more() -> u8 { ‸true }"));
}

#[test]
fn cargo_keeps_its_channel_and_follows_inputs_that_are_not_rust() {
    let project = project!(
        SERVER,
        r#"
        //- src/lib.rs
        pub const KEY: &[u8; 2] = include_bytes!("../target/key.bin");
        //- target/key.bin
        a
        "#,
    );
    let workspace = &ServerPool::builder().build().unwrap().workspace(&project.root).unwrap();
    assert_eq!(answer(&project, workspace, ""), "");
    for change in ["echo abc > target/key.bin; touch -d yesterday target/key.bin", "rm target/key.bin"] {
        project.shell(change);
        assert!(answer(&project, workspace, "").starts_with("src/lib.rs: pub const KEY"), "{change}");
        project.write("target/key.bin", "a\n");
        assert_eq!(answer(&project, workspace, ""), "", "{change}");
    }
    project.write("Cargo.lock", "version = 4\n\n[[package]]\nname = \"shop\"\nversion = \"0.1.0\"\n");
    project.write(".cargo/config.toml", "unstable.build-std = ['core', 'std']");
    assert_eq!(answer(&project, workspace, ""), "");
    project.write("Cargo.toml", format!("cargo-features = ['profile-rustflags']\n{}", project.read("Cargo.toml")));
    assert!(answer(&project, workspace, "").contains("cargo could not check"));
}

#[test]
fn clippy_runs_only_where_the_project_uses_it_and_as_its_ci_does() {
    let code = "pub fn one() -> u8 { return 1; }";
    let project = project!(SERVER, &format!("//- src/lib.rs\n{code}\n//- tests/one.rs\n{code}"));
    let workspace = &ServerPool::builder().build().unwrap().workspace(&project.root).unwrap();
    let counts = || {
        let found = confirmed(workspace.diagnostics(&Scope::all(), &options()));
        (found.page.total, found.errors)
    };
    project.write("Makefile", "lint: ; cargo clippy --all-targets\n");
    assert_eq!(counts(), (0, 0));
    project.write("clippy.toml", "");
    assert_eq!(counts(), (2, 0));
    project.shell("rm clippy.toml");
    project.write(".gitlab-ci.yml", "lint:\n  script: make lint");
    assert_eq!(counts(), (2, 0));
    project.shell("rm .gitlab-ci.yml");
    for (arguments, expected) in [
        ("", (1, 0)),
        ("--all-targets -- -D warnings", (2, 2)),
        ("-- -D warnings -A clippy::needless_return", (0, 0)),
        ("\n  - run: RUSTFLAGS='-D warnings' cargo +stable clippy\n      --tests", (2, 2)),
    ] {
        project.write(".github/workflows/ci.yml", format!("steps:\n  - run: cargo clippy {arguments}\n"));
        assert_eq!(counts(), expected, "{arguments}");
    }
    project.write("src/lib.rs", "pub fn one(due: u8) -> u8 { due }");
    assert_eq!(counts(), (1, 1));
    project.write("clippy.toml", "disallowed-names = ['due']");
    assert_eq!(counts(), (2, 2), "a configuration that is new");
    project.write("src/lib.rs", code);
    project.replace("src/lib.rs", "return 1;", "true");
    assert_eq!(
        project.listed(&workspace.diagnostics(&Scope::all(), &options()).unwrap().into_parts().1).lines().count(),
        1
    );
    project.write("src/lib.rs", code);
    project.write("clippy.toml", "no-such-key = 1");
    assert!(answer(&project, workspace, "").contains("cargo could not check"));
}
