//! Python environments that the sandbox must let in, or name.

use serde_json::json;

use crate::servers::{PYRIGHT, TY};
use crate::support::{User, back_ends, errors};

#[test]
fn an_interpreter_that_the_sandbox_hides_is_named_and_not_passed_off_as_missing_imports() {
    let user = PYRIGHT.user();
    user.shell("mkdir -p ~/odd/bin; cp -L .venv/bin/python ~/odd/bin/python; ln -sf ~/odd/bin/python .venv/bin/python");
    user.run("diagnostics").exits(2).says("needs ~/odd/bin/python").says("lnk-link-code allow ~/odd`");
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

#[test]
fn an_activated_environment_comes_before_a_stray_one_unless_it_lacks_the_dependencies() {
    let mut user = TY.user();
    user.shell("mv .venv ~/environment; python3 -m venv --without-pip .tox/lint venv ~/other");
    user.set("VIRTUAL_ENV", user.path("~/environment"));
    assert_eq!(errors(&user.run("diagnostics --json").data()), [TY.error]);

    user.shell("rm -r venv; mv ~/environment .venv");
    user.write("requirements.txt", "dep");
    user.set("VIRTUAL_ENV", user.path("~/other"));
    assert_eq!(errors(&user.run("diagnostics --json").data()), [TY.error]);
}

#[test]
fn each_managers_environment_is_found_where_it_keeps_it() {
    let hash = "hash() { python3 -c 'import base64, hashlib, sys
print(base64.urlsafe_b64encode(hashlib.sha256(sys.argv[1].encode()).digest()).decode()[:8])' $1; }";
    for (place, rest) in [
        ("~/.cache/pypoetry/virtualenvs/shop-$(hash $PWD)-py3.11", ""),
        ("~/.local/share/hatch/env/virtual/shop/$(hash $PWD)/shop", ""),
        ("~/.local/share/virtualenvs/project-$(hash $PWD/Pipfile)", "touch Pipfile"),
        ("~/.local/share/pdm/venvs/project-12345678-3.11", "echo $place/bin/python > .pdm-python"),
        (
            "~/miniconda3/envs/shop",
            "rm $place/pyvenv.cfg; mkdir $place/conda-meta; echo 'name: shop' > environment.yml",
        ),
        (".pixi/envs/default", "rm $place/pyvenv.cfg; mkdir $place/conda-meta"),
    ] {
        let user = TY.user();
        user.shell(&format!("{hash}; place={place}; mkdir -p $(dirname $place); mv .venv $place; {rest}"));
        assert_eq!(errors(&user.run("diagnostics --json").data()), [TY.error], "{place}");
    }
}

#[test]
fn missing_dependencies_are_one_gap_with_the_command_and_a_wrong_import_is_still_an_error() {
    let user = TY.user();
    user.write_all(
        "//- pyproject.toml
        [project]
        name = 'shop'
        dependencies = ['The-Dep>=1']
        //- uv.lock
        //- other.py
        wrong: int = ''
        //- examples/one/pyproject.toml
        project = { name = 'one', dependencies = ['absent'] }
        //- examples/one/app.py
        import absent",
    );
    user.shell("mv .venv ~/away");
    let client = user.mcp("");
    let ask = || client.call("diagnostics", json!({})).unwrap().data;
    let answer = ask();
    let gaps = answer["gap_details"].as_array().unwrap();
    assert_eq!(
        (gaps.len(), &gaps[0]["kind"], &gaps[0]["fix"]),
        (1, &json!("install"), &json!("uv sync")),
        "{answer:#}"
    );
    assert_eq!(answer["diagnostics"].as_array().unwrap().len(), 1, "{answer:#}");

    user.shell("mv ~/away .venv; cd .venv/lib/*/site-packages; mkdir the_dep-1.0.dist-info");
    user.write("other.py", "import absent");
    assert_eq!(errors(&ask()), ["other.py:1", TY.error]);
}

#[test]
fn a_member_of_a_workspace_gets_the_configuration_and_the_siblings_above_it() {
    let user = User::new(
        "//- .git/HEAD
        //- pyproject.toml
        [tool.uv.workspace]
        members = ['packages/*']
        [tool.pyright]
        reportMissingParameterType = true
        //- packages/core/pyproject.toml
        //- packages/core/src/core/__init__.py
        WEIGHT = 1
        //- packages/api/pyproject.toml
        //- packages/api/api.py
        from core import WEIGHT
        grams: int = WEIGHT
        def echo(value): ...",
    )
    .with_servers();
    user.shell(
        "python3 -m venv --without-pip .venv; echo $PWD/packages/core/src > $(echo .venv/lib/*/site-packages)/core.pth",
    );
    assert_eq!(errors(&user.run("diagnostics --json").data()), ["packages/api/api.py:3"]);

    let client = user.mcp("--files packages/api");
    let ask = || errors(&client.call("diagnostics", json!({})).unwrap().data);
    assert_eq!(ask(), ["api.py:3"]);
    user.write("packages/core/src/core/__init__.py", "WEIGHT = ''");
    assert_eq!(ask(), ["api.py:2", "api.py:3"]);
}

#[test]
fn a_project_cannot_make_a_file_outside_readable() {
    let user = PYRIGHT.user();
    user.write_all(
        r#"//- ~/private/base.json
        {"typeCheckingMode": "hush-hush"}
        //- ~/private/secret.py
        from typing import Final
        TOKEN: Final = "hush-hush"
        //- main.py
        from secret import TOKEN
        from linked.secret import TOKEN as LINKED
        one: int = TOKEN
        two: int = LINKED
        //- linked -> {home}/private"#,
    );
    user.shell("echo ~/private > $(echo .venv/lib/*/site-packages)/private.pth");
    for back_end in back_ends() {
        for settings in [json!({}), json!({"extends": "../private/base.json", "extraPaths": ["../private"]})] {
            user.write("pyrightconfig.json", settings.to_string());
            let outcome = user.run(&format!("diagnostics {back_end}"));
            outcome.exits(2).says("lnk-link-code allow ~/private");
            assert!(!outcome.stdout.contains("hush-hush"), "{outcome:?}");
        }
    }
}
