//! gopls checks only the packages that it has loaded.

use lnk_code_core::{Sandbox, Scope, Workspace};

use super::kit;
use crate::support::{Project, Server, check, confirmed, options};

const SERVER: Server = Server::Gopls;

#[test]
fn packages_may_come_and_go() {
    let project = project!(SERVER, kit::of(SERVER).fixture);
    assert_eq!(project.errors(), "");
    project.write("lone/lone.go", "package lone\nvar Wrong int = true\n");
    assert_eq!(project.errors(), "lone/lone.go: var Wrong int = ‸true", "a package that nothing imports");
    project.shell("mv lone other");
    assert_eq!(project.errors(), "other/lone.go: var Wrong int = ‸true");
    project.shell("rm -r other; mv sums ../sums");
    assert_eq!(project.errors(), "till/till.go: import ‸\"example.com/shop/sums\"");
    project.shell("mv ../sums sums");
    assert_eq!(project.errors(), "");
}

#[test]
fn a_module_that_does_not_load_is_a_gap() {
    let project = project!(SERVER, kit::of(SERVER).fixture);
    let manifest = project.read("go.mod");
    project.write("go.mod", format!("{manifest}nonsense here\n"));
    project.check_gap("", &["nonsense"]);
    project.check_gap("sums/sums.go", &["nonsense"]);
    project.write("go.mod", &manifest);
    assert_eq!(project.errors(), "");

    project.write("go.mod", format!("{manifest}require example.com/never/fetched v1.0.0\n"));
    project.write("sums/more.go", "package sums\nimport _ \"example.com/never/fetched\"\n");
    assert_eq!(project.check_gap("", &["go mod "]), "", "the errors that follow from it are not the code's");
    project.write("go.mod", "module example.com/shop\ngo 1.999\n");
    project.check_gap("", &["version of Go", "go mod download"]);
}

#[test]
fn an_edit_in_another_build_is_checked_in_that_build() {
    let project = project!(
        SERVER,
        r#"
        //- a/a.go
        package a
        //- a/a_windows.go
        package a
        var Windows int = 1
        //- a/special.go
        //go:build special && !other

        package a
        var Special int = 2
        //- a/never.go
        //go:build special && windows

        package a
        "#,
    );
    assert_eq!(project.news(&project.baseline).0, "");
    project.replace("a/a_windows.go", "1", "true");
    project.replace("a/special.go", "2", "true");
    let special = "a/special.go: var Special int = ‸true";
    assert_eq!(
        project.news(&project.baseline).0,
        format!("a/a_windows.go: var Windows int = ‸true [new]\n{special} [new]")
    );
    assert_eq!(project.errors(), "", "with no baseline, these are no edits");
    project.check_gap("a/never.go", &["build constraints", r#"languages.go.tags = ["special"]"#]);
    project.write(".lnk-code.toml", "languages.go.tags = ['special']");
    assert_eq!(project.errors(), special);
}

#[test]
fn the_errors_are_those_of_go_build_and_go_vet() {
    let project = project!(
        SERVER,
        r#"
        //- go.mod
        module example.com/shop
        go 1.25
        ignore ./gen
        //- gen/unused/a.go
        package unused
        var Wrong int = true
        //- gen/used/a.go
        package used
        var Wrong int = true
        //- a/a.go
        package a
        import _ "example.com/shop/gen/used"
        func NoBody(
            x int,
        ) struct{ y int }
        func Body() interface{} { return `
        func InString()
        ` }
        //- fast/a.go
        package fast
        func InAssembly()
        //- fast/a.s
        //- cmd/a.go
        package main
        // func main() {}
        //- page/page.go
        package page
        import _ "embed"
        //go:embed page.txt
        var Text string
        //- page/page.txt
        "#,
    );
    let always = "a/a.go: func ‸NoBody(\n";
    let used = "gen/used/a.go: var Wrong int = ‸true";
    assert_eq!(project.errors(), format!("{always}cmd/a.go: package ‸main\n{used}"));
    project.write("cmd/b.go", "package main\nfunc main() {}\n");
    project.shell("rm page/page.txt");
    assert_eq!(project.errors(), format!("{always}{used}\npage/page.go: //go:embed ‸page.txt"));
    project.write("page/page.txt", "");
    assert_eq!(project.errors(), format!("{always}{used}"));
}

#[test]
fn a_broken_import_goes_with_its_cause() {
    let project = project!(SERVER, kit::of(SERVER).fixture);
    let good = project.read("sums/sums.go");
    let cycle = good.replace("package sums", "package sums\nimport _ \"example.com/shop/till\"");
    for bad in [&cycle, &cycle, &cycle, &format!("//go:build windows\n\n{good}")] {
        project.write("sums/sums.go", bad);
        let answer = project.workspace().diagnostics(&Scope::all(), &options()).unwrap();
        assert!(answer.parts().1.errors > 0, "{answer:#?}");
        project.write("sums/sums.go", &good);
        assert_eq!(project.errors(), "");
    }
}

#[test]
fn a_change_to_a_header_or_to_a_module_beside_the_root_is_seen() {
    let project = project!(
        SERVER,
        r#"
        //- app/go.mod
        module example.com/app
        go 1.21
        require example.com/lib v0.0.0
        replace example.com/lib => ../lib
        //- app/app.go
        package app
        import "example.com/lib"
        var One int = lib.One
        //- app/native/native.go
        package native
        // #include "two.h"
        import "C"
        var Two = C.two()
        //- app/native/two.h
        static int two(void) { return 2; }
        //- lib/go.mod
        module example.com/lib
        //- lib/lib.go
        package lib
        const One = 1
        "#,
    );
    project.shell("git init -q");
    let pool = project.pool().variable("CGO_ENABLED", "1").variable("CC", "cc").build().unwrap();
    let workspace = pool.workspace(project.root.join("app")).unwrap();
    let broken = || {
        let found = confirmed(workspace.diagnostics(&Scope::all(), &options().exclude(["*.h"]).unwrap()));
        found.page.items.iter().map(|error| error.path.display().to_string()).collect::<Vec<_>>()
    };
    assert_eq!(broken(), [""; 0]);
    project.replace("lib/lib.go", "1", "true");
    assert_eq!(broken(), ["app.go"]);
    project.replace("app/native/two.h", "void", "int needed");
    assert_eq!(broken(), ["app.go", "native/native.go"]);
}

#[test]
fn a_package_in_a_folder_that_go_refuses_is_a_gap() {
    let project = project!(SERVER, "odd name", "//- a/odd name.go\npackage a\nvar X int = true");
    assert_eq!(project.errors(), "a/odd name.go: var X int = ‸true");
    for file in ["b c/d/e.go", "é/e.go"] {
        project.write(file, "package e\nvar X int = true\n");
        project.check_gap("", &[file, "only ASCII letters"]);
        project.check_gap(file, &["only ASCII letters"]);
        project.shell(&format!("rm '{file}'"));
    }
}

const WITH_TESTS: &str = "//- a/a.go\npackage a\nconst One = 1\n//- b/b.go\npackage b\n\
    //- b/in_test.go\npackage b\n//- b/out_test.go\npackage b_test\n//- .bin/go\n";

/// A step of a pipeline that runs a line of Python on the `body` of each message. An empty one is dropped.
fn relay(edit: &str) -> String {
    format!(
        r#"python3 -c '
import os
while header := (input := open(0, "rb", 0, closefd=False)).readline():
    header += input.readline()
    body, length = b"", int(header.split()[1])
    while len(body) < length:
        body += input.read(length - len(body))
    {edit}
    if body:
        os.write(1, header + body)'"#
    )
}

/// The log may come after the reply, so the proof must hold without it.
fn unlogged() -> String {
    format!("$gopls | {}", relay(r#"body *= b"window/logMessage" not in body"#))
}

/// As gopls 0.16, it knows neither a pull nor a list of packages.
fn old_and_unlogged() -> String {
    let garble =
        relay(r#"body = body.replace(b"s.packages", b"s.xxxxxxxx").replace(b"t/diagnostic", b"t/xxxxxxxxxx")"#);
    format!("{garble} | {} | {garble}", unlogged())
}

/// A workspace whose `go list` is killed for as long as the file `.bin/die` has text. `pipeline` runs `$gopls`.
fn with_mortal_go(project: &Project, pipeline: &str) -> Workspace {
    let (bin, path) = (project.root.join(".bin"), std::env::var("PATH").unwrap());
    let go = format!("[ \"$1\" = list ] && [ -s {0}/die ] && kill -9 $$\nPATH='{path}' exec go \"$@\"", bin.display());
    project.write(".bin/go", format!("#!/bin/sh\n{go}\n"));
    project.write(
        ".bin/gopls",
        format!("#!/bin/sh\nPATH='{}:{path}'\ngopls=$(PATH='{path}' command -v gopls)\n{pipeline}\n", bin.display()),
    );
    project.shell("chmod +x .bin/*");
    project.write(".bin/die", "");
    let pool = project.pool().sandbox(Sandbox::unconfined()).programs_path(format!("{}:{path}", bin.display()));
    pool.build().unwrap().workspace(&project.root).unwrap()
}

#[test]
fn a_package_whose_go_list_was_killed_is_a_gap_until_it_has_loaded() {
    check_killed_loads(&unlogged());
}

#[test]
fn an_old_gopls_confirms_what_has_loaded_and_no_more() {
    check_killed_loads(&old_and_unlogged());
}

fn check_killed_loads(pipeline: &str) {
    let project = project!(SERVER, WITH_TESTS);
    let workspace = with_mortal_go(&project, pipeline);
    let diagnostics = || workspace.diagnostics(&Scope::all(), &options());
    assert_eq!(confirmed(diagnostics()).errors, 0);
    for (file, package) in [("b/out_test.go", "b_test"), ("b/in_test.go", "b"), ("b/b.go", "b"), ("c/c.go", "c")] {
        project.write(".bin/die", "now");
        project.write(file, format!("package {package}\nimport \"example.com/shop/a\"\nvar X bool = a.One\n"));
        let gaps = format!("{:?}", diagnostics().unwrap().complete().unwrap_err());
        assert!(gaps.contains("has not loaded its package"), "{file}: {gaps}");
        project.write(".bin/die", "");
        assert_eq!(confirmed(diagnostics()).errors, 1, "{file}");
        project.write(file, format!("package {package}\n"));
        assert_eq!(confirmed(diagnostics()).errors, 0, "{file}");
        assert_eq!(confirmed(workspace.diagnostics(&Scope::file(file), &options())).errors, 0, "{file}");
    }
}

#[test]
fn one_file_is_a_gap_while_its_package_or_one_that_it_imports_is_dropped() {
    let project = project!(SERVER, WITH_TESTS);
    project.write("c/c.go", "package c\nimport _ \"example.com/shop/b\"\n");
    let workspace = with_mortal_go(&project, &unlogged());
    for (asked, errors) in [("b/b.go", 1), ("c/c.go", 0)] {
        let diagnostics = || workspace.diagnostics(&Scope::file(asked), &options());
        project.write("b/b.go", "package b\n");
        assert_eq!(confirmed(diagnostics()).errors, 0, "{asked}");
        project.write(".bin/die", "now");
        project.write("b/b.go", "package b\nimport \"example.com/shop/a\"\nvar X bool = a.One\n");
        let gaps = format!("{:?}", diagnostics().unwrap().complete().unwrap_err());
        assert!(gaps.contains("has not loaded its package"), "{asked}: {gaps}");
        project.write(".bin/die", "");
        assert_eq!(confirmed(diagnostics()).errors, errors, "{asked}");
    }
}

#[test]
fn references_are_incomplete_after_a_go_list_was_killed() {
    let project = project!(SERVER, WITH_TESTS);
    let workspace = with_mortal_go(&project, "$gopls");
    let references = || workspace.references(&project.at("a/a.go", "‸One"), &options());
    let before = confirmed(references()).total;
    project.write(".bin/die", "now");
    project.write("b/b.go", "package b\nimport \"example.com/shop/a\"\nvar X = a.One\n");
    let gaps = format!("{:?}", references().unwrap().complete().unwrap_err());
    assert!(gaps.contains("b/b.go was not searched"), "{gaps}");
    project.write(".bin/die", "");
    assert_eq!(confirmed(references()).total, before + 1);
}

#[test]
fn a_file_that_is_edited_again_and_again_may_gain_an_import() {
    let project = project!(SERVER, "//- a/a.go\npackage a\nconst One = 1\n//- b/b.go\npackage b\nconst Two = 2");
    let errors_with = |code: &str| {
        project.write("a/a.go", format!("package a\n{code}\n"));
        project.errors()
    };
    for _ in 0..2 {
        assert_eq!(errors_with("var X int = true"), "a/a.go: var X int = ‸true");
        assert_eq!(errors_with("var X int = 1"), "");
    }
    assert_eq!(errors_with("import \"example.com/shop/b\"\nvar X bool = b.Two"), "a/a.go: var X bool = ‸b.Two");
    assert_eq!(errors_with("import \"example.com/shop/b\"\nvar X int = b.Two"), "");
}

#[test]
fn what_fails_go_vet_is_an_error_in_every_package_and_follows_its_imports() {
    let project = project!(SERVER, "//- lock/lock.go\npackage lock\ntype Lock struct{}");
    for number in 0..70 {
        let code = "import \"example.com/shop/lock\"\nfunc Take(l lock.Lock) {}";
        project.write(format!("p{number}/p.go"), format!("package p\n{code}\n"));
    }
    assert_eq!(project.errors(), "");
    project.replace("lock/lock.go", "struct{}", "struct{}\nfunc (*Lock) Lock() {}\nfunc (*Lock) Unlock() {}");
    assert_eq!(project.errors().lines().count(), 70);
    assert_eq!(project.errors_in("p7/p.go"), "p7/p.go: func Take(l ‸lock.Lock) {}");
    project.replace("p7/p.go", "l lock", "l *lock");
    assert_eq!(project.errors().lines().count(), 69);
}

#[test]
fn a_go_work_has_one_server() {
    let project = project!(
        SERVER,
        r#"
        //- go.work
        go 1.21
        use (
            ./sums
            ./till
        )
        //- sums/go.mod
        module example.com/sums
        go 1.21
        //- sums/sums.go
        package sums
        const One = 1
        //- till/go.mod
        module example.com/till
        go 1.21
        //- till/till.go
        package till
        import "example.com/sums"
        var Total int = sums.One
        "#,
    );
    assert_eq!(project.workspace().servers(&options()).unwrap().parts().1.len(), 1);
    project.replace("sums/sums.go", "1", "true");
    check(&project.errors(), "till/till.go: var Total int = ‸sums.One");
}

#[test]
fn a_file_that_the_go_command_passes_over_is_never_called_clean() {
    let project = project!(SERVER, kit::of(SERVER).fixture);
    for path in
        ["sums/_draft.go", "sums/LOUD.GO", "sums/sums_plan9.go", "testdata/case.go", "_old/sums.go", ".gen/a.go"]
    {
        project.write(path, "package sums\nvar Wrong int = true\n");
        let answer = project.workspace().diagnostics(&Scope::file(path), &options()).unwrap();
        assert!(answer.complete().map_or(true, |found| found.errors == 1), "{path}: {answer:#?}");
        project.shell(&format!("rm {path}"));
    }
}

on_servers!(a_replaced_module_that_is_vendored_need_not_be_seen: gopls);
fn a_replaced_module_that_is_vendored_need_not_be_seen(server: Server) {
    let project = project!(
        server,
        r#"
        //- go.mod
        module example.com/shop

        go 1.22

        require example.com/tax v0.0.0

        replace example.com/tax => ../tax
        //- ../tax/go.mod
        module example.com/tax

        go 1.22
        //- ../tax/tax.go
        package tax
        const Rate = 1
        //- shop.go
        package shop
        import "example.com/tax"
        var Due string = tax.Rate
        "#
    );
    project.shell("go mod vendor");
    assert_eq!(project.errors(), "shop.go: var Due string = ‸tax.Rate");
}

on_servers!(a_test_that_the_go_command_cannot_call_is_an_error: gopls);
fn a_test_that_the_go_command_cannot_call_is_an_error(server: Server) {
    let project = project!(
        server,
        r#"
        //- shop_test.go
        package shop
        import "testing"
        type suite struct{}
        func TestMain(m *testing.M) { m.Run() }
        func TestPlain(
        	*testing.T,
        ) {}
        func Testify(extra int) {}
        func (suite) TestMethod(extra int) {}
        func TestExtra(extra int, t *testing.T) {}
        func BenchmarkResult(b *testing.B) (int, error) { return 0, nil }
        "#
    );
    let expected = "shop_test.go: func ‸TestExtra(extra int, t *testing.T) {}\n\
                    shop_test.go: func ‸BenchmarkResult(b *testing.B) (int, error) { return 0, nil }";
    assert_eq!(project.errors(), expected);
}
