//! A workspace root with several projects, in several languages.

use lnk_code_core::{ErrorKind, Scope, ServerPool, ServerSpec};

use crate::support::{Server, check, confirmed, options};

const MIXED: &str = "
    //- a/pyproject.toml
    //- a/clean.py
    right: int = 1
    //- b/pyproject.toml
    //- b/broken.py
    wrong: int = ''
    //- service/go.mod
    module example.com/service
    go 1.21
    //- service/main.go
    package service
    var Wrong int = true
";

#[test]
fn each_project_has_only_its_own_errors_and_the_whole_has_all() {
    let project = project!(Server::Ty, MIXED);
    lnk_testkit::require_program("gopls");
    let pool = ServerPool::builder()
        .server(ServerSpec::new("python").command(["ty", "server"]).extensions(["py"]).roots(["pyproject.toml"]));
    let workspace = pool.build().unwrap().workspace(&project.root).unwrap();
    let errors = |path| project.listed(&confirmed(workspace.diagnostics(&Scope::path(path), &options())));
    check(&errors("b/broken.py"), "b/broken.py: wrong: int = ‸''");
    check(&errors("a/clean.py"), "");
    check(&errors("a"), "");
    check(&errors(""), "b/broken.py: wrong: int = ‸''\nservice/main.go: var Wrong int = ‸true");
}

#[test]
fn a_language_with_no_server_is_a_gap_unless_it_is_left_out() {
    let project = project!(Server::Ty, MIXED);
    let found = project.check_gap("", &["service/main.go was not checked", "no language server for go"]);
    check(&found, "b/broken.py: wrong: int = ‸''");
    let refusal = project.workspace().diagnostics(&Scope::file("service/main.go"), &options()).unwrap_err();
    assert!(refusal.kind() == ErrorKind::NoServer && refusal.message().contains("configure one"), "{refusal}");

    let answer = project.workspace().diagnostics(&Scope::all(), &options().exclude(["service", "b/*.py"]).unwrap());
    let answer = answer.unwrap();
    assert_eq!(answer.notes(), ["2 files (b/broken.py, service/main.go) were left out, as excluded."]);
    assert_eq!(confirmed(Ok(answer)).page.total, 0);
}

on_servers!(what_git_ignores_counts_but_is_not_reported: pyright, ty);
fn what_git_ignores_counts_but_is_not_reported(server: Server) {
    let project = project!(
        server,
        "
        //- .gitignore
        generated/
        //- generated/schema.py
        ONE = 1
        wrong: int = ''
        //- app.py
        from generated.schema import ONE
        total: int = ONE
        ",
    );
    project.shell("git init -q");
    check(&project.errors(), "");
    project.replace("generated/schema.py", "1", "''");
    check(&project.errors(), "app.py: total: int = ‸ONE");
    check(&project.errors_in("generated/schema.py"), "generated/schema.py: wrong: int = ‸''");
}
