//! gopls checks only the packages that it has loaded.

use lnk_code_core::Scope;

use super::kit;
use crate::support::{Server, check, confirmed, options};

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
fn a_module_that_does_not_load_or_a_file_for_another_system_is_a_gap() {
    let project = project!(SERVER, kit::of(SERVER).fixture);
    let manifest = project.read("go.mod");
    project.write("go.mod", format!("{manifest}nonsense here\n"));
    project.check_gap("", &["nonsense"]);
    project.check_gap("sums/sums.go", &["nonsense"]);
    project.write("go.mod", &manifest);
    assert_eq!(project.errors(), "");

    project.write("go.mod", format!("{manifest}require example.com/never/fetched v1.0.0\n"));
    project.write("sums/more.go", "package sums\nimport _ \"example.com/never/fetched\"\n");
    project.check_gap("", &["go mod download"]);
    project.write("go.mod", &manifest);

    project.write("sums/more.go", "//go:build special\n\npackage sums\nvar Wrong int = true\n");
    project.check_gap("", &["sums/more.go was not checked", "build constraints"]);
    project.check_gap("sums/more.go", &["build constraints"]);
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
fn an_analyzers_warning_is_found_in_a_package_that_was_never_opened() {
    let project = project!(SERVER, "//- a/a.go\npackage a\nfunc Same(x int) int { x = x; return x }");
    for scope in ["", "a/a.go"] {
        let found = confirmed(project.workspace().diagnostics(&Scope::path(scope), &options()));
        assert_eq!(project.listed(&found), "a/a.go: func Same(x int) int { ‸x = x; return x }");
    }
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
