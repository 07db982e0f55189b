//! The type checkers and the linter that a Python project's own files ask for.

use lnk_testkit::{McpClient, require_program};
use serde_json::{Value, json};

use crate::support::{User, errors};

fn user(programs: &[&str], fixture: &str) -> User {
    for program in programs {
        require_program(program);
    }
    User::new(fixture).with_servers()
}

fn ask(client: &McpClient) -> Value {
    client.call("diagnostics", json!({})).unwrap().data
}

/// The errors of a complete answer, each as `path:line code`.
#[track_caller]
fn found(answer: &Value) -> Vec<String> {
    let all = answer["diagnostics"].as_array().unwrap().iter().filter(|found| found["severity"] == "error");
    assert_eq!(answer["confirmed"], true, "{answer:#}");
    all.map(|at| format!("{}:{} {}", at["path"], at["line"], at["code"]).replace('"', "")).collect()
}

#[track_caller]
fn gap_kinds(answer: &Value) -> Vec<&str> {
    answer["gap_details"].as_array().unwrap().iter().map(|gap| gap["kind"].as_str().unwrap()).collect()
}

#[test]
fn mypy_replaces_the_server_and_is_never_believed_when_it_checked_nothing() {
    let user = user(
        &["mypy"],
        "//- pyproject.toml
        [tool.mypy]
        exclude = ['old']
        //- .gitignore
        build/
        //- build/a.py
        //- old/legacy.py
        wrong: int = ''
        //- a.py
        def untyped(): return 1 + ''
        VALUE: int = 11
        //- b.py
        from a import VALUE
        copy: int = VALUE",
    );
    let client = user.mcp("");
    let answer = ask(&client);
    assert_eq!((found(&answer).len(), &answer["checked"]), (0, &json!([{"tool": "mypy", "root": ".", "files": 2}])));
    assert_eq!(
        errors(&client.call("diagnostics", json!({"file_path": "old/legacy.py"})).unwrap().data),
        ["old/legacy.py:1"]
    );

    // Each edit keeps the size and the mtime, which is all that mypy looks at.
    let edit =
        |script: &str| user.shell(&format!("touch -r a.py ~/time; sed -i \"{script}\" a.py; touch -r ~/time a.py"));
    edit("s/int = 11/str = ''/");
    assert_eq!(found(&ask(&client)), ["b.py:2 assignment"]);
    edit("s/str = ''/int = (1/");
    assert_eq!(gap_kinds(&ask(&client)), ["blocked"]);
    edit("s/(1/''/");
    assert_eq!(found(&ask(&client)), ["a.py:2 assignment"]);
    client.finish();
    edit("s/int = ''/int = 11/");
    user.run("diagnostics").exits(0);

    for broken in ["[tool.mypy]\nstrict =", "[tool.mypy]\nplugins = ['absent']"] {
        user.write("pyproject.toml", broken);
        assert_eq!(gap_kinds(&user.run("diagnostics --json").data()), ["configuration"], "{broken}");
    }
}

#[test]
fn ruff_runs_beside_the_server_only_where_it_is_used_and_a_shared_problem_is_shown_once() {
    let user = user(
        &["ruff", "ty"],
        "//- ty.toml
        //- a.py
        import os
        print(unknown)
        //- old/b.py
        import sys",
    );
    let client = user.mcp("");
    assert_eq!(found(&ask(&client)), ["a.py:2 unresolved-reference"]);
    user.write("ruff.toml", "extend = 'base.toml'\nfix = true\nexclude = ['old']");
    user.write("base.toml", "lint.select = ['F']");
    assert_eq!(found(&ask(&client)), ["a.py:1 F401", "a.py:2 unresolved-reference"]);
    user.write("a.py", "print(1)\n");
    assert_eq!(found(&ask(&client)), [""; 0]);
    user.write("base.toml", "lint.select = ['T']");
    assert_eq!(found(&ask(&client)), ["a.py:1 T201"]);
    for broken in ["unknown-key = 1", "required-version = '<0.1'"] {
        user.write("base.toml", broken);
        assert_eq!(gap_kinds(&ask(&client)), ["configuration"], "{broken}");
    }
}

#[test]
fn an_error_in_basedpyrights_baseline_is_none_and_a_new_one_is() {
    let user = user(&["basedpyright"], "//- pyproject.toml\n[tool.basedpyright]\n//- a.py\nold: int = ''");
    user.shell("basedpyright --writebaseline || true");
    let client = user.mcp("");
    assert_eq!(found(&ask(&client)), [""; 0]);
    user.shell("echo 'print(unknown)' > b.py");
    assert_eq!(errors(&ask(&client))[0], "b.py:1");
    user.shell("rm -r b.py .basedpyright");
    assert_eq!(errors(&ask(&client)), ["a.py:1"]);
}

#[test]
fn each_type_checker_is_chosen_by_its_table_and_checks_notebooks() {
    let cell = |kind: &str, source: &[&str]| {
        let mut cell = json!({"cell_type": kind, "metadata": {}, "source": source});
        if kind == "code" {
            (cell["outputs"], cell["execution_count"]) = (json!([]), Value::Null);
        }
        cell
    };
    let cells = [cell("markdown", &["Title"]), cell("code", &["%matplotlib inline\n", "print(unknown)"])];
    let notebook = format!("{:#}", json!({"cells": cells, "metadata": {}, "nbformat": 4, "nbformat_minor": 4}));
    let line = notebook.lines().position(|line| line.contains("unknown")).unwrap() + 1;
    for (tool, settings) in [("ty", ""), ("pyrefly", ""), ("basedpyright", "typeCheckingMode = 'basic'")] {
        let user = user(&[tool, "ruff"], "//- a.py\nwrong: int = ''\n//- ruff.toml\nlint.select = ['F']");
        user.write("pyproject.toml", format!("[tool.{tool}]\n{settings}"));
        user.write("book.ipynb", &notebook);
        let answer = user.run("diagnostics --json").data();
        assert_eq!(errors(&answer), ["a.py:1".to_owned(), format!("book.ipynb:{line}")], "{tool}");
        let [in_module, in_notebook] = &answer["diagnostics"].as_array().unwrap()[..] else { panic!("{answer:#}") };
        assert_eq!(in_module["source"], tool);
        assert!(in_notebook["message"].as_str().unwrap().starts_with("cell 2, line 2: "), "{answer:#}");

        user.write("pyproject.toml", format!("[tool.{tool}]\nbroken ="));
        assert_eq!(user.run("diagnostics a.py --json").data()["complete"], false, "{tool}");
    }
}

#[test]
fn a_warning_is_an_error_where_it_fails_the_projects_own_command() {
    let user = user(
        &["ty"],
        "//- ty.toml
        rules.division-by-zero = 'warn'
        //- Makefile
        lint: ; uv run ty check app
        //- app/a.py
        1 / 0
        //- tests/b.py
        1 / 0",
    );
    assert_eq!(errors(&user.run("diagnostics --json").data()), ["app/a.py:1"]);
    user.write("ty.toml", "rules.division-by-zero = 'warn'\nterminal.error-on-warning = false");
    user.run("diagnostics").exits(0).says("1 problem");
}

#[test]
fn a_checker_that_is_configured_and_not_installed_is_a_gap_and_no_other_stands_in() {
    let mut user = user(&["ty"], "//- a.py\nwrong: int = ''");
    user.shell("mkdir ~/path; ln -s $(command -v ty) ~/path");
    user.set("PATH", user.path("~/path"));
    for (tool, fix) in [("pyrefly", "pip install pyrefly"), ("basedpyright", "pip install basedpyright")] {
        user.write("pyproject.toml", format!("[tool.{tool}]"));
        let answer = user.run("diagnostics --json").data();
        assert_eq!((gap_kinds(&answer), &answer["gap_details"][0]["fix"]), (vec!["install"], &json!(fix)));
        assert_eq!(answer["diagnostics"], json!([]));
    }
    user.write(
        "pyproject.toml",
        "dependency-groups.dev = ['pyrefly', 'basedpyright']\n[tool.pyrefly]\n[tool.basedpyright]\n[tool.uv]",
    );
    let answer = user.run("diagnostics --json").data();
    assert_eq!((gap_kinds(&answer), &answer["gap_details"][0]["fix"]), (vec!["install"], &json!("uv sync")));
}

#[test]
fn each_of_the_projects_mypy_commands_keeps_its_paths_and_rules() {
    let user = user(
        &["mypy"],
        "//- .github/workflows/ci.yml
        jobs:
          types:
            defaults: {run: {working-directory: backend}}
            steps:
              - run: uv run mypy --strict --exclude old api
              - run: mypy worker tools
        //- backend/mypy.ini
        [mypy]
        //- backend/api/main.py
        def untyped(): ...
        //- backend/api/old/legacy.py
        wrong: int = ''
        //- backend/worker/main.py
        def untyped(): ...
        //- backend/tests/a.py
        wrong: int = ''",
    );
    let client = user.mcp("");
    assert_eq!(found(&ask(&client)), ["backend/api/main.py:1 no-untyped-def"]);
    user.write("backend/tools/new.py", "wrong: int = ''");
    assert_eq!(errors(&ask(&client)), ["backend/tools/new.py:1", "backend/api/main.py:1"]);
}

#[test]
fn ruff_lints_what_the_project_gives_it_and_nothing_where_it_only_formats() {
    let user = user(&["ruff", "ty"], "//- ty.toml\n//- ruff.toml\n//- app/a.py\nimport os\n//- tests/b.py\nimport os");
    let client = user.mcp("");
    user.write("Makefile", "check: ; ruff format --check .");
    assert_eq!(errors(&ask(&client)), [""; 0]);
    user.write("scripts/lint", "ruff check app");
    assert_eq!(errors(&ask(&client)), ["app/a.py:1"]);
    user.write("tests/b.py", "import sys");
    assert_eq!(errors(&ask(&client)), ["tests/b.py:1", "app/a.py:1"], "an edited file is checked all the same");
}

#[test]
fn pyright_follows_a_type_comment_a_native_module_and_a_folder_beside_the_root() {
    let mut user = user(
        &["pyright-langserver"],
        "//- .git/HEAD
        //- shared/rates.py
        RATE = 1
        //- app/pyrightconfig.json
        {}
        //- app/price.py
        def gross(net):
            # type: (int) -> int
            return net
        //- app/till.py
        from price import gross
        from rates import RATE
        due: int = gross(1)
        rate: int = RATE
        import fast",
    );
    user.set("PYTHONPATH", "../shared");
    user.write("app/fast.cpython-312-x86_64-linux-gnu.so", "");
    let client = user.mcp("--files app");
    assert_eq!(errors(&ask(&client)), [""; 0]);
    user.shell("sed -i s/int/str/g app/price.py");
    assert_eq!(errors(&ask(&client)), ["till.py:3"]);
    user.shell("sed -i s/str/int/g app/price.py; echo 'RATE = None' > shared/rates.py");
    assert_eq!(errors(&ask(&client)), ["till.py:4"]);
    user.shell("rm app/*.so");
    assert_eq!(errors(&ask(&client)), ["till.py:5", "till.py:4"]);
}

#[test]
fn mypy_runs_without_its_workers_and_a_missing_dependency_that_it_ignores_is_still_the_cause() {
    let user = user(
        &["mypy"],
        "//- pyproject.toml
        project = {name = 'shop', dependencies = ['absent']}
        [tool.mypy]
        strict = true
        num_workers = 2
        ignore_missing_imports = true
        //- a.py
        wrong: int = ''",
    );
    assert_eq!(errors(&user.run("diagnostics --json").data()), ["a.py:1"]);
    user.write("a.py", "import absent\n@absent.route\ndef index() -> None: ...");
    let answer = user.run("diagnostics --json").data();
    assert_eq!((gap_kinds(&answer), &answer["total"]), (vec!["install"], &json!(0)));
}

#[test]
fn errors_of_another_ruff_than_the_pinned_one_come_with_a_note() {
    let user = user(&["ruff", "ty"], "//- ty.toml\n//- ruff.toml\n//- a.py\nimport os");
    user.write(".pre-commit-config.yaml", "repos: [{rev: v0.1.0, hooks: [{id: ruff}]}]");
    user.run("diagnostics").exits(1).says("commit hook runs 0.1.0");
}
