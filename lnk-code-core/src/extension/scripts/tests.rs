use super::*;
use crate::vfs::tests::Fixture;

const LINT: Program =
    Program { name: "lint", command: &["lint"], task_files: &["tox.ini", "tasks.toml", "noxfile.py"] };

fn found_in(name: &str, text: &str) -> (Fixture, Vec<Run>) {
    let fixture = Fixture::new("mkdir -p .github/workflows scripts");
    std::fs::write(fixture.path(name), text).unwrap();
    let files = fixture.vfs.snapshot();
    let runs = runs(&files, files.root(), &LINT);
    (fixture, runs)
}

/// Each run is shown as its folder and its arguments.
#[track_caller]
fn check(name: &str, text: &str, expected: &[&str]) {
    for text in [text.to_owned(), format!("\u{feff}{}", text.replace('\n', "\r\n"))] {
        let (fixture, runs) = found_in(name, &text);
        let show = |run: &Run| {
            format!("{}: {}", run.folder.strip_prefix(fixture.path("")).unwrap().display(), run.arguments.0.join(" "))
        };
        assert_eq!(runs.iter().map(show).collect::<Vec<_>>(), expected);
    }
}

#[test]
fn a_script_is_followed_through_its_folders_variables_and_launchers() {
    let script = "APP='a b'\nif ! uv run --with lint lint $APP \"$@\"; then exit; fi\n(cd web && bin/lint -x \\\n c)\n\
        cd api\nlint $(git ls-files) > log\nfind d e -name '*.x' | xargs lint -y\nfind f -exec lint {} \\;";
    check("scripts/check", script, &[": a b", "web: -x c", "api: $", "api: -y d/**/*.x e/**/*.x", "api: f/**/*"]);
}

#[test]
fn a_run_is_found_in_an_inner_shell_and_behind_a_prefix() {
    check("ci.sh", "run bash -c 'cd a && lint b'\n${PREFIX}lint c", &["a: b", ": c"]);
}

#[test]
fn what_cannot_be_followed_widens_a_run() {
    check("ci.sh", "cd a\ncd -\nlint b\npushd a\npopd\nlint c\ncd a; cd $TOP; lint d", &[": b", ": c", ": d"]);
    check("ci.sh", "DIRS=a\nif x; then DIRS=b; fi\nlint $DIRS", &[": a b"]);
    check("Makefile", "DIRS = a\ncheck:\n\t$(LINT) $(DIRS)\nDIRS += b\nLINT := lint", &[": a b"]);
    check("tox.ini", "[a]\ncommands = lint b\nchangedir = src\n[c]\ncommands = lint d", &["src: b", ": d"]);
}

#[test]
fn a_mention_and_a_run_that_cannot_fail_are_no_runs() {
    let script =
        "# lint a\npip install lint\necho run lint\ntox run -e lint\nlint --version\nlint b || true\nmake lint";
    check("ci.sh", script, &[]);
    check("Makefile", "lint: other\n\t-lint a\nall: lint", &[]);
    check("tasks.toml", "[project]\ndependencies = ['lint']\nscripts.go = 'lint.cli:main'", &[]);
    check(
        ".github/workflows/ci.yml",
        "jobs:\n  a:\n    name: lint b\n  b:\n    continue-on-error: true\n    run: lint",
        &[],
    );
}

#[test]
fn each_task_runner_is_read_with_its_defaults() {
    check(
        "Makefile",
        "PKG ?= app\ncheck:\n\t@cd web && lint .\n\t$(RUN) lint $(PKG)\nb: ; lint x=1",
        &["web: .", ": app", ": x=1"],
    );
    check("justfile", "pkg := \"app\"\ncheck:\n  lint {{ pkg }}", &[": app"]);
    check("tox.ini", "[testenv]\ndeps =\n  lint\ncommands =\n  py3: lint {posargs:a b} {envdir}", &[": a b $"]);
    check("tasks.toml", "[tool.tox.env.a]\ndeps = ['lint']\ncommands = [['lint', 'a'], ['b']]", &[": a"]);
    check("tasks.toml", "[envs.a.scripts]\ncheck = ['lint {args:a}', 'lint b']", &[": a", ": b"]);
    check(
        "noxfile.py",
        "session.install('lint')\nsession.run(\n  'lint', 'a', *session.posargs, silent=True)",
        &[": a"],
    );
}

#[test]
fn a_workflow_gives_each_step_its_folder_and_variables() {
    let workflow = "env: {APP: app}\njobs:\n  a:\n    defaults: {run: {working-directory: api}}\n    steps:\n\
        \x20   - run: >\n        lint -x\n        $APP\n    - {run: 'lint ${{ matrix.a }}', working-directory: web}\n\
        \x20 b:\n    steps:\n    - uses: some/lint-action@v1\n      with: {args: -y, src: lib}";
    check(".github/workflows/ci.yml", workflow, &["api: -x app", "web: $", ": -y lib"]);
    check(".gitlab-ci.yml", "check:\n  script:\n    - cd api\n    - lint a", &["api: a"]);
}

#[test]
fn a_run_covers_its_operands_or_what_its_hook_chooses() {
    let covered = |name, text| {
        let (fixture, runs) = found_in(name, text);
        let files = ["a.x", "app/b.x", "app/old/c.x"].into_iter();
        files.filter(|file| runs[0].covers(&["-o"], &fixture.path(file))).collect::<Vec<_>>()
    };
    assert_eq!(covered("ci.sh", "lint -o app *.x"), ["a.x"]);
    assert_eq!(covered("ci.sh", "lint --jobs 2"), ["a.x", "app/b.x", "app/old/c.x"]);
    assert_eq!(covered("ci.sh", "cd app; lint"), ["app/b.x", "app/old/c.x"]);
    let hooks = "exclude: /old/\nrepos:\n- hooks:\n  - {id: lint, args: [-x], files: ^app/}";
    assert_eq!(covered(HOOKS, hooks), ["app/b.x"]);
}
