//! A command as a checker, with a script in the place of shellcheck.

use std::fs;
use std::os::unix::fs::PermissionsExt;

use lnk_code_core::{Sandbox, ServerPool, Workspace};

use crate::scene::{NO_SANDBOX, PATIENCE, SHORT, Scene, assert_says, check, until};

cases![
    a_command_runs_only_where_it_is_used_and_again_only_after_a_change,
    a_command_that_fails_or_prints_nonsense_is_a_gap_and_is_run_again,
    a_command_that_hangs_costs_one_call,
    a_projects_own_file_chooses_checkers_and_nothing_else,
];

/// It counts its runs in the stage, and then runs the project's `a.sh`, whose path is its last argument.
fn with_fake_command(scene: &Scene) -> Workspace {
    let program = scene.stage.join("shellcheck");
    fs::write(&program, format!("#!/bin/sh\necho >> {}/runs\n. \"$3\"\n", scene.stage.display())).unwrap();
    fs::set_permissions(program, fs::Permissions::from_mode(0o755)).unwrap();
    let pool = ServerPool::builder().sandbox(Sandbox::command(NO_SANDBOX).unwrap()).usual_deadline(SHORT);
    scene.workspace(pool.programs_path(format!("{}:/usr/bin:/bin", scene.stage.display())))
}

fn runs(scene: &Scene) -> usize {
    fs::read(scene.stage.join("runs")).unwrap_or_default().len()
}

const CLEAN: &str = r#"echo '{"comments": []}'"#;
const BROKEN: &str = r#"# é bad
printf '{"comments": [{"file": "%s", "line": 1, "column": 5, "endLine": 1, "endColumn": 8, "code": 1, "message": "bad"}]}' "$3"
exit 1"#;

fn a_command_runs_only_where_it_is_used_and_again_only_after_a_change() {
    let scene = Scene::new(&[("a.sh", BROKEN)]);
    let workspace = with_fake_command(&scene);
    assert_says(&check(&workspace, ".", PATIENCE), &["nothing was checked"]);
    scene.write(".shellcheckrc", "");
    for _ in 0..2 {
        assert_eq!((&*check(&workspace, ".", PATIENCE), runs(&scene)), ("a.sh:1:5: bad", 1));
    }
    scene.write("a.sh", CLEAN);
    assert_eq!((&*check(&workspace, ".", PATIENCE), runs(&scene)), ("", 2));
}

fn a_command_that_fails_or_prints_nonsense_is_a_gap_and_is_run_again() {
    let scene = Scene::new(&[(".shellcheckrc", "")]);
    let workspace = with_fake_command(&scene);
    for script in [format!("{CLEAN}; exit 3"), format!("{CLEAN}; kill -9 $$"), "echo nonsense".to_owned()] {
        scene.write("a.sh", script);
        let before = runs(&scene);
        for _ in 0..2 {
            assert_says(&check(&workspace, ".", PATIENCE), &["gap: a.sh was not checked: shellcheck failed"]);
        }
        assert_eq!(runs(&scene), before + 2);
    }
}

fn a_command_that_hangs_costs_one_call() {
    let scene = Scene::new(&[(".shellcheckrc", ""), ("a.sh", "sleep 1000")]);
    let workspace = with_fake_command(&scene);
    assert_says(&check(&workspace, ".", SHORT), &["deadline", "shellcheck was still running"]);
    until("the command's end", || scene.processes().is_empty());
    scene.write("a.sh", CLEAN);
    assert_eq!(check(&workspace, ".", PATIENCE), "");
}

fn a_projects_own_file_chooses_checkers_and_nothing_else() {
    let scene = Scene::new(&[("a.sh", BROKEN), (".lnk-code.toml", "languages.shell.checkers = 'shellcheck'")]);
    let workspace = with_fake_command(&scene);
    assert_eq!(check(&workspace, ".", PATIENCE), "a.sh:1:5: bad");
    for (line, complaint) in [
        ("languages.shell.checkers = ['/bin/sh']", "`/bin/sh` is not a built-in checker"),
        ("languages.shell.command = ['/bin/sh']", "`command` is not a known key"),
        ("read = ['/']", "`read` is not a known key"),
    ] {
        scene.write(".lnk-code.toml", line);
        assert_says(&check(&workspace, ".", PATIENCE), &[".lnk-code.toml:1: ", complaint]);
    }
}
