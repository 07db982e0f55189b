//! Python environments that the sandbox must let in, or name.

use crate::servers::PYRIGHT;
use crate::support::errors;

#[test]
fn an_interpreter_that_the_sandbox_hides_is_named_and_not_passed_off_as_missing_imports() {
    let user = PYRIGHT.user();
    user.shell("mkdir -p ~/odd/bin; cp -L .venv/bin/python ~/odd/bin/python; ln -sf ~/odd/bin/python .venv/bin/python");
    user.run("diagnostics").exits(2).says("needs ~/odd/bin/python").says("add ~/odd to `read`");
    user.configure("read = ['~/odd']");
    assert_eq!(errors(&user.run("diagnostics --json").data()), [PYRIGHT.error]);
    user.shell("rm ~/odd/bin/python");
    user.run("diagnostics").exits(2).says("make the environment anew");
}

#[test]
fn an_environment_outside_the_project_is_used_if_the_user_names_it() {
    let mut user = PYRIGHT.user();
    user.shell("mv .venv ~/environment");
    user.set("VIRTUAL_ENV", user.path("~/environment"));
    assert_eq!(errors(&user.run("diagnostics --json").data()), [PYRIGHT.error]);
}

#[test]
fn packages_that_pip_installed_for_the_user_are_found() {
    let user = PYRIGHT.user();
    user.shell("own=$(python3 -m site --user-site); mkdir -p $own; mv .venv/lib/*/*/dep.py $own; rm -r .venv");
    assert_eq!(errors(&user.run("diagnostics --json").data()), [PYRIGHT.error]);
}
