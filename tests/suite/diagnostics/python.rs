//! Python's answers depend on the environment and the configuration.

use lnk_code_core::{Baseline, Scope, Target};

use crate::support::{Server, check, confirmed, options};

on_servers!(a_project_sees_its_own_environment_and_what_is_installed_later: pyright, ty);
fn a_project_sees_its_own_environment_and_what_is_installed_later(server: Server) {
    let project = project!(
        server,
        "
        //- backend/pyproject.toml
        //- backend/app.py
        import early
        import late
        count: int = early.NAME
        ",
    );
    project.shell("python3 -m venv --without-pip backend/.venv");
    let install = |name: &str| {
        project.shell(&format!(
            "cd backend/.venv/lib/*/site-packages; mkdir {name}; echo 'NAME = \"\"' > {name}/__init__.py"
        ));
    };
    install("early");
    check(&project.errors(), "backend/app.py: import ‸late\nbackend/app.py: count: int = ‸early.NAME");
    install("late");
    check(&project.errors(), "backend/app.py: count: int = ‸early.NAME");
}

on_servers!(the_configuration_counts_at_once: pyright, ty);
fn the_configuration_counts_at_once(server: Server) {
    let project = project!(server, "//- app.py\nimport missing\n//- old/legacy.py\nwrong: int = ''");
    let manifest = project.read("pyproject.toml");
    check(&project.errors(), "app.py: import ‸missing\nold/legacy.py: wrong: int = ‸''");

    let settings = "[tool.pyright]\nreportMissingImports = false\nreportMissingModuleSource = false\nexclude = ['old']\n\
                    [tool.ty.rules]\nunresolved-import = 'ignore'\n[tool.ty.src]\nexclude = ['old']\n";
    project.write("pyproject.toml", format!("{manifest}{settings}"));
    let answer = project.workspace().diagnostics(&Scope::all(), &options()).unwrap();
    assert!(answer.notes().concat().contains("old/legacy.py was left out"), "{answer:#?}");
    assert_eq!(confirmed(Ok(answer)).page.total, 0);
    let (completeness, legacy) =
        project.workspace().diagnostics(&Scope::file("old/legacy.py"), &options()).unwrap().into_parts();
    assert!(legacy.errors == 1 || !completeness.is_complete(), "a file that is left out is not called clean");

    project.write("pyproject.toml", format!("{manifest}[tool.pyright\n"));
    project.check_gap("", &[]);
}

on_servers!(only_what_git_ignores_goes_unreported: pyright, ty);
fn only_what_git_ignores_goes_unreported(server: Server) {
    let project = project!(server, "//- app.py\ndef twice(): ...\n//- lib/use.py\nimport app\napp.twice(1)");
    project.shell("git init -q");
    let error = "lib/use.py: app.twice(‸1)";
    assert_eq!(project.errors(), error);
    for (file, line) in [(".ignore", "lib/"), ("lib/.gitignore", "*.{py,pyc}")] {
        project.write(file, line);
        assert_eq!(project.errors(), error, "{file}");
        let uses = project.workspace().references(&Target::symbol("twice"), &options()).unwrap();
        assert!(uses.complete().map_or(true, |uses| uses.total == 2), "{file}: {uses:#?}");
        project.write(file, "");
    }
    project.write(".gitignore", "lib/");
    assert_eq!(project.errors(), "");
}

on_servers!(folders_may_come_and_go: pyright, ty);
fn folders_may_come_and_go(server: Server) {
    let project = project!(server, "//- app.py\nfrom sums.basic import ONE\ntotal: int = ONE");
    check(&project.errors(), "app.py: from ‸sums.basic import ONE");
    project.write("../sums/__init__.py", "");
    project.write("../sums/basic.py", "ONE: int = 1\nwrong: int = ''\n");
    project.shell("mv ../sums sums");
    check(&project.errors(), "sums/basic.py: wrong: int = ‸''");
    project.shell("mv sums other");
    check(&project.errors(), "app.py: from ‸sums.basic import ONE\nother/basic.py: wrong: int = ‸''");
    project.shell("rm -r other app.py");
    project.write("LOUD.PY", "wrong: int = ''\n");
    for scope in [Scope::all(), Scope::file("LOUD.PY")] {
        let (completeness, found) = project.workspace().diagnostics(&scope, &options()).unwrap().into_parts();
        assert!(found.errors == 1 || !completeness.is_complete(), "an upper-case extension is not called clean");
    }
}

#[test]
fn among_500_old_problems_the_new_one_comes_first_on_every_page_and_for_each_caller() {
    let old: String = (0..500).map(|number| format!("old{number}: int = ''\n")).collect();
    let project = project!(Server::Ty, &format!("//- a.py\n{old}//- z.py\n"));
    let (ours, theirs) = (Baseline::new(), Baseline::new());
    let ask = |baseline, offset| {
        confirmed(project.workspace().diagnostics(&Scope::all(), &options().baseline(baseline).offset(offset)))
    };
    assert_eq!((ask(&ours, 0).page.total, ask(&theirs, 0).page.total), (500, 500));
    project.write("z.py", "mine: int = ''\n");
    let first = ask(&ours, 0);
    assert_eq!(project.listed(&first).lines().next(), Some("z.py: mine: int = ‸'' [new]"));
    assert_eq!((first.new, ask(&ours, 400).new, ask(&ours, 400).page.items.len()), (1, 1, 101));

    project.replace("a.py", "old7: int = ''\n", "old7: int = ''\ncopy: int = ''\n");
    assert_eq!(project.listed(&ask(&ours, 0)).lines().next(), Some("a.py: copy: int = ‸'' [new]"));
    assert_eq!((ask(&ours, 0).new, ask(&theirs, 0).new), (1, 2));
}

#[test]
fn ty_is_not_believed_about_a_file_that_a_configuration_above_leaves_out() {
    let project = project!(
        Server::Ty,
        "
        //- ty.toml
        src.exclude = ['pkg/gen']
        //- pkg/setup.py
        //- pkg/gen/b.py
        wrong: int = ''
        "
    );
    project.check_gap("pkg/gen/b.py", &["configuration tells ty to leave it out"]);
}

#[test]
fn pyright_follows_a_configuration_that_its_own_extends() {
    let project = project!(
        Server::Pyright,
        r#"
        //- pyrightconfig.json
        {"extends": "./base.json"}
        //- base.json
        {"typeCheckingMode": "off"}
        //- a.py
        wrong: int = ''
        "#
    );
    check(&project.errors(), "");
    project.replace("base.json", "off", "standard");
    check(&project.errors(), "a.py: wrong: int = ‸''");
}

#[test]
fn pyright_names_a_base_or_a_value_that_it_cannot_use() {
    let project = project!(Server::Pyright, "//- a.py\n");
    for settings in [r#"{"extends": "gone.json"}"#, r#"{"typeCheckingMode": "Strict"}"#] {
        project.write("pyrightconfig.json", settings);
        project.check_gap("", &["could not read the project's configuration"]);
    }
}

on_servers!(imports_follow_a_link_and_a_move_to_src: pyright, ty);
fn imports_follow_a_link_and_a_move_to_src(server: Server) {
    let project = project!(
        server,
        "//- shared/m.py\nv: int = 1\n//- x/__init__.py\n//- a.py\nimport x\nfrom linked.m import v\nn: int = v"
    );
    project.shell("ln -s shared linked");
    check(&project.errors(), "");
    project.write("shared/m.py", "v: str = 1\n");
    let errors = "a.py: n: int = ‸v\nshared/m.py: v: str = ‸1";
    check(&project.errors(), errors);
    project.shell("mkdir src; mv x src");
    check(&project.errors(), errors);
}

#[test]
fn pyright_checks_importers_again_after_any_edit_that_they_can_see() {
    let project = project!(
        Server::Pyright,
        "
        //- a.py
        class Cart:
            def fill(self) -> None:
                self.count = 1
            def total(self) -> int:
                return 2
            def inferred(self):
                return 3
        //- b.py
        from a import Cart
        count: int = Cart().count
        total: int = Cart().total()
        inferred: int = Cart().inferred()
        "
    );
    check(&project.errors(), "");
    for (old, new, error) in [
        ("return 2", "return ''", "a.py: return ‸''"),
        ("count = 1", "count = ''", "b.py: count: int = ‸Cart().count"),
        ("return 3", "return ''", "b.py: inferred: int = ‸Cart().inferred()"),
        ("int:\n        return 2", "str:\n        return ''", "b.py: total: int = ‸Cart().total()"),
    ] {
        project.replace("a.py", old, new);
        check(&project.errors(), error);
        project.replace("a.py", new, old);
        check(&project.errors(), "");
    }
}

#[test]
fn ty_is_not_believed_about_a_script_that_it_is_told_to_pass_over() {
    let project =
        project!(Server::Ty, "//- ty.toml\nsrc.exclude-scripts = true\n//- a.py\n# /// script\n# ///\nwrong: int = ''");
    project.check_gap("", &["nothing was checked"]);
}
