//! Folders with several packages: all uses are found, or a gap names what was not searched.

use lnk_code_core::{Answer, Page, Place, Target};

use crate::support::{Language, Project, Server, check, confirmed, options};

/// The marked places, and then each gap.
#[track_caller]
fn check_references(project: &Project, name: &str, expected: &str) {
    let answer: Answer<Page<Place>> = project.workspace().references(&Target::symbol(name), &options()).unwrap();
    let (completeness, places) = answer.parts();
    let gaps =
        completeness.gaps().iter().map(|gap| format!("\ngap: {}", gap.message().split(" for `").next().unwrap()));
    check(&(project.shown(&places.items) + &gaps.collect::<String>()), expected);
}

on_servers!(references_cross_the_crates_of_a_workspace: rust_analyzer);
fn references_cross_the_crates_of_a_workspace(server: Server) {
    let mut fixture = "//- Cargo.toml\n[workspace]\nmembers = ['crates/*']\nresolver = '2'\n".to_owned();
    for number in 0..10 {
        let (name, dependency, code) = match number {
            0 => ("shop-base".to_owned(), "", "pub mod sums;\n//- crates/0/src/sums.rs\npub fn twice() {}"),
            _ => (format!("c{number}"), "shop-base.path = '../0'", "pub fn f() { shop_base::sums::twice() }"),
        };
        fixture += &format!(
            "//- crates/{number}/Cargo.toml\n[package]\nname = '{name}'\nedition = '2021'\n[dependencies]\n{dependency}\n\
             //- crates/{number}/src/lib.rs\n{code}\n"
        );
    }
    let project = project!(server, &fixture);
    let twice = Target::symbol("shop_base::sums::twice");
    assert_eq!(confirmed(project.workspace().references(&twice, &options())).total, 10);
    assert_eq!(project.workspace().servers(&options()).unwrap().parts().1.len(), 1);

    // The module's file moves with its name.
    let patch = confirmed(project.workspace().rename(&Target::symbol("sums"), "totals", &options()));
    project.apply(&patch.diff);
    assert_eq!(project.read("crates/0/src/totals.rs"), "pub fn twice() {}\n");
    assert_eq!(project.errors(), "");

    project.write("crates/1/src/stray.rs", "pub fn g() { shop_base::totals::twice() }\n");
    let answer = project.workspace().references(&Target::symbol("twice"), &options()).unwrap();
    assert!(answer.complete().unwrap_err()[0].message().starts_with("crates/1/src/stray.rs was not searched"));
}

const MONOREPO: &str = r#"
    //- package.json
    {"workspaces": ["packages/*"]}
    //- packages/base/package.json
    {"name": "base", "types": "dist/index.d.ts"}
    //- packages/base/tsconfig.json
    {"compilerOptions": {"composite": true, "outDir": "dist", "rootDir": "src", "lib": ["es5"]}, "include": ["src"]}
    //- packages/base/src/index.ts
    export function twice() {}
    //- packages/referring/tsconfig.json
    {"compilerOptions": {"lib": ["es5"]}, "references": [{"path": "../base"}]}
    //- packages/referring/main.ts
    import * as base from "base";
    base.twice();
    //- packages/direct/tsconfig.json
    {"compilerOptions": {"lib": ["es5"]}}
    //- packages/direct/main.ts
    import * as base from "../base/src/index";
    base.twice();
"#;

on_servers!(references_cross_the_packages_of_a_monorepo: typescript_language_server, tsc);
fn references_cross_the_packages_of_a_monorepo(server: Server) {
    let project = project!(server, MONOREPO);
    std::fs::create_dir(project.root.join("node_modules")).unwrap();
    std::os::unix::fs::symlink("../packages/base", project.root.join("node_modules/base")).unwrap();
    let linked = "
        packages/base/src/index.ts: export function ‸twice() {}
        packages/direct/main.ts: base.‸twice();
        packages/referring/main.ts: base.‸twice();";
    check_references(&project, "twice", linked);

    // This package sees only what a build leaves, whether or not there was one.
    project.write("packages/built/tsconfig.json", r#"{"compilerOptions": {"lib": ["es5"]}}"#);
    project.write("packages/built/main.ts", "// It calls twice.\nimport * as base from \"base\";\nbase.twice();\n");
    let with_gap = format!("{linked}\n        gap: packages/built/main.ts was not searched");
    check_references(&project, "twice", &with_gap);
    project.write(".gitignore", "dist\n");
    project.write("packages/base/dist/index.d.ts", "export declare function twice(): void;\n");
    check_references(&project, "twice", &with_gap);
}

on_servers!(a_file_beside_the_tsconfig_is_searched_too: typescript_language_server, tsc);
fn a_file_beside_the_tsconfig_is_searched_too(server: Server) {
    let project = project!(
        server,
        r#"
        //- tsconfig.json
        {"compilerOptions": {"lib": ["es5"]}, "include": ["src"]}
        //- jest.config.ts
        import * as sums from "./src/sums";
        export default sums.twice();
        //- src/sums.ts
        export function twice() {}
        //- src/use.ts
        import * as sums from "./sums";
        sums.twice();
        "#
    );
    let expected = "
        jest.config.ts: export default sums.‸twice();
        src/sums.ts: export function ‸twice() {}
        src/use.ts: sums.‸twice();";
    project.check_places(project.workspace().references(&project.at("jest.config.ts", "‸twice"), &options()), expected);
    check_references(&project, "twice", expected);
}

on_servers!(another_project_is_searched_and_another_worktree_is_not: gopls);
fn another_project_is_searched_and_another_worktree_is_not(server: Server) {
    let project = project!(
        server,
        r#"
        //- go.mod
        module shop
        //- a.go
        package shop
        func Twice() {}
        "#
    );
    let declaration = "a.go: func ‸Twice() {}";
    check_references(&project, "Twice", declaration);

    project.write("tree/.git", "gitdir: /repository/.git/worktrees/tree\n");
    project.write("tree/go.mod", project.read("go.mod"));
    project.write("tree/a.go", project.read("a.go") + "func f() { Twice() }\n");
    project.check_places(project.workspace().references(&Target::symbol_in("Twice", "a.go"), &options()), declaration);
    check_references(&project, "Twice", declaration);

    project.write("tool/go.mod", "module tool\nrequire shop v0.0.0\nreplace shop => ../\n");
    project.write("tool/main.go", "package main\nimport \"shop\"\nfunc main() { shop.Twice() }\n");
    check_references(&project, "Twice", &format!("{declaration}\ntool/main.go: func main() {{ shop.‸Twice() }}"));
}

on_servers!(a_file_that_the_configuration_leaves_out_is_searched: pyright, ty);
fn a_file_that_the_configuration_leaves_out_is_searched(server: Server) {
    let project = project!(
        server,
        r#"
        //- pyproject.toml
        tool.pyright.include = ["src"]
        tool.ty.src.include = ["src"]
        //- src/store/sums.py
        def twice(): ...
        //- tests/test_sums.py
        from store import sums
        def test_it(): sums.twice()
        "#
    );
    let last = "tests/test_sums.py: def test_it(): sums.‸twice()";
    check_references(&project, "twice", &format!("src/store/sums.py: def ‸twice(): ...\n{last}"));
    let definition = project.workspace().definition(&Target::symbol("test_it"), &options());
    project.check_places(definition, "tests/test_sums.py: def ‸test_it(): sums.twice()");
}

on_servers!(a_use_that_the_server_cannot_see_is_a_gap: rust_analyzer, pyright, ty, clangd);
fn a_use_that_the_server_cannot_see_is_a_gap(server: Server) {
    let (file, fixture) = match server.language() {
        Language::Rust => (
            "src/lib.rs",
            "pub fn plain() {}\npub struct S;\nimpl S { pub fn gated(&self) {} }\npub fn expanded() {}\npub fn passed() {}\n\
             #[cfg(feature = \"off\")]\npub fn f() {\n// Not plain.\nVec::plain();\nlet s = S; s.gated() }\n\
             macro_rules! m { () => { expanded() } }\npub fn g() { m!(); plain() }\npub fn h() { unknown![Some(passed())] }",
        ),
        Language::Python => (
            "a.py",
            "import sys\ndef plain(): ...\nclass S:\n    def gated(self): ...\n\
             if sys.platform == 'win32':\n    # Not plain.\n    s = S(); s.gated()\nplain()",
        ),
        _ => (
            "a.c",
            "void plain(void) {}\nvoid gated(void) {}\nvoid expanded(void) {}\n\
             #ifdef OFF\n// Not plain.\nvoid f(void) {\ngated(); }\n#endif\n\
             #define M() expanded()\nvoid g(void) { M(); plain(); }",
        ),
    };
    let project = project!(server, &format!("//- {file}\n{fixture}"));
    assert_eq!(confirmed(project.workspace().references(&Target::symbol("plain"), &options())).total, 2);
    for name in ["gated", "expanded", "passed"].into_iter().filter(|name| fixture.contains(name)) {
        let line = fixture[..fixture.rfind(name).unwrap()].split('\n').count() as u32;
        let answer = project.workspace().references(&Target::symbol(name), &options()).unwrap();
        let (completeness, places) = answer.parts();
        let is_found = places.items.iter().any(|place| place.position.line() == line);
        let is_named = completeness.gaps().iter().any(|gap| gap.message().ends_with(&format!("read {file}:{line}")));
        assert!(is_found != is_named, "{answer:#?}");
    }
    let renamed = project.workspace().rename(&Target::symbol("plain"), "simple", &options()).unwrap();
    assert!(renamed.notes().iter().any(|note| note.starts_with("The diff leaves `plain` in comments")), "{renamed:#?}");
}

on_servers!(a_test_that_imports_an_installed_copy_is_a_gap: pyright, ty);
fn a_test_that_imports_an_installed_copy_is_a_gap(server: Server) {
    let project = project!(
        server,
        "
        //- lib/store/__init__.py
        def twice(): ...
        //- tests/test_store.py
        import store
        store.twice()
        "
    );
    let expected = "lib/store/__init__.py: def ‸twice(): ...\ngap: tests/test_store.py was not searched";
    check_references(&project, "twice", expected);

    let python = std::process::Command::new("python3")
        .args(["-m", "venv", "--without-pip", ".venv"])
        .current_dir(&project.root)
        .status();
    assert!(python.unwrap().success());
    let version = std::fs::read_dir(project.root.join(".venv/lib")).unwrap().next().unwrap().unwrap().path();
    project.write(version.join("site-packages/store/__init__.py"), project.read("lib/store/__init__.py"));
    check_references(&project, "twice", expected);

    std::fs::remove_dir_all(version.join("site-packages/store")).unwrap();
    project.write(version.join("site-packages/store.pth"), project.root.join("lib").to_str().unwrap());
    check_references(
        &project,
        "twice",
        "lib/store/__init__.py: def ‸twice(): ...\ntests/test_store.py: store.‸twice()",
    );
}

on_servers!(a_use_in_another_kind_of_file_is_found_or_named: pyright, tsc);
fn a_use_in_another_kind_of_file_is_found_or_named(server: Server) {
    let (fixture, user) = match server.language() {
        Language::Python => (
            "//- cart.py\ndef total(): ...\n//- plot.ipynb\n\
             {\"cells\": [{\"cell_type\": \"code\", \"source\": [\"import cart\\n\", \"cart.total()\"]}]}",
            "plot.ipynb",
        ),
        _ => (
            "//- cart.ts\nexport function total() {}\n//- App.vue\n\
             <script setup lang=\"ts\">\nimport { total } from './cart'\ntotal()\n</script>",
            "App.vue",
        ),
    };
    let project = project!(server, fixture);
    let answer = project.workspace().rename(&Target::symbol("total"), "sum", &options()).unwrap();
    let (completeness, patch) = answer.parts();
    let is_named = completeness.gaps().iter().any(|gap| gap.message().contains(user));
    assert!(is_named || patch.diff.contains(user), "{answer:#?}");
}

on_servers!(a_search_is_as_complete_after_many_edits_as_before: pyright);
fn a_search_is_as_complete_after_many_edits_as_before(server: Server) {
    let project = project!(server, "//- cart.py\ndef total(): ...");
    for comment in ["", "# edited\n"] {
        for number in 0..70 {
            project.write(format!("user{number}.py"), format!("{comment}import cart\ncart.total()\n"));
        }
        assert_eq!(confirmed(project.workspace().references(&Target::symbol("total"), &options())).total, 71);
    }
}
