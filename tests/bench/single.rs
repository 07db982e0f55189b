//! What `single` promises about the machine, and how it counts.

use std::fs;
use std::process::Command;

use nix::sys::signal::Signal;

use crate::support::{Outcome, Running, User, is_running, names_in};

const EDIT: &str = "single --quick --group edit --server gopls --subject link-code";
const START: &str = "single --quick --group start --server gopls --subject link-code";

fn sleeper(home: &std::path::Path) -> Running {
    Running::start(Command::new("sleep").arg("120").env("HOME", home))
}

#[test]
fn children_get_the_benchs_home_and_none_of_the_users_variables() {
    let user = User::new();
    Outcome::of(user.command(EDIT).env("SSH_AUTH_SOCK", "canary").env("DBUS_SESSION_BUS_ADDRESS", "canary")).folder();
    let variables = user.tools_environment();
    assert!(variables.contains(&format!("HOME={}", user.root.display())), "{variables:?}");
    assert!(
        !variables.iter().any(|it| it.contains("canary") || it.contains(user.home.to_str().unwrap())),
        "{variables:?}"
    );
    assert_eq!(names_in(&user.home), [""; 0]);
}

#[test]
fn the_default_home_is_in_the_users_and_only_the_results_outlast_a_run() {
    let user = User::new();
    let outcome = Outcome::of(user.command(EDIT).env_remove("LNK_BENCH_ROOT"));
    assert_eq!(names_in(&user.home.join(".lnk-bench")), ["results"]);
    assert_eq!(names_in(&outcome.folder()), ["report-plots", "report.md", "results.json"]);
}

#[test]
fn a_wrong_answer_has_no_time_and_fails_the_run() {
    let user = User::new();
    let outcome = user.run(EDIT);
    let cells = outcome.cells();
    let cell = |metric: &str| cells.iter().find(|cell| cell["metric"] == metric).unwrap();
    assert_eq!(outcome.code, Some(1));
    assert!(cell("edit to error")["wrong"].as_u64() > Some(0) && cell("edit to error")["samples"][0].is_null());
    assert!(cell("edit to clean")["wrong"] == 0 && cell("edit to clean")["samples"][0].is_number());
    assert!(outcome.stdout.contains("expected: [m4/m4.go:") && outcome.stdout.contains("MISSED"), "{outcome:#?}");
}

#[test]
fn a_home_with_anything_else_in_it_is_refused_and_left_alone() {
    for name in ["thesis.txt", ".ssh", ".lnk-bench-home"] {
        let user = User::new();
        fs::create_dir(&user.root).unwrap();
        fs::write(user.root.join(name), "mine").unwrap();
        let resident = sleeper(&user.root);
        user.run(EDIT).check_refusal(&format!("holds {name:?}, which the bench did not make"));
        assert_eq!(names_in(&user.root), [name]);
        assert!(resident.is_running());
    }
}

#[test]
fn an_empty_folder_that_is_someones_home_is_refused() {
    let user = User::new();
    Outcome::of(user.command(EDIT).env("LNK_BENCH_ROOT", &user.home)).check_refusal("the bench did not start");
    let resident = sleeper(&user.root);
    user.run(EDIT).check_refusal("the bench did not start");
    assert!(resident.is_running());
}

#[test]
fn a_second_run_is_refused_while_one_is_going_and_ctrl_c_cleans_up() {
    let user = User::new();
    let (first, tool) = user.hang(EDIT);
    user.run(EDIT).check_refusal("another run is going");
    assert!(is_running(tool));
    assert_eq!(first.end_with(Signal::SIGINT), Some(2));
    assert!(!is_running(tool));
    assert_eq!(names_in(&user.root), ["results"]);
    assert!(user.run("report").stdout.contains("this run did not finish"));
}

#[test]
fn the_run_after_a_killed_one_stops_what_lives_in_the_home_and_nothing_else() {
    let user = User::new();
    let (killed, tool) = user.hang(EDIT);
    killed.end_with(Signal::SIGKILL);
    assert!(is_running(tool));
    // Copied by another process, so that no child of this one holds the file open for writing.
    let program = user.root.join("lnk-bench-work/sleep");
    assert!(Command::new("cp").arg("/bin/sleep").arg(&program).status().unwrap().success());
    let by_program = Running::start(Command::new(program).arg("120").env("HOME", &user.home));
    let bystanders = [
        sleeper(&user.home),
        sleeper(&user.root.with_file_name("root2")),
        Running::start(Command::new("sleep").arg("120").current_dir(&user.root).env("OLD_HOME", &user.root)),
    ];

    // A file that the user has put there since is still the user's.
    fs::write(user.root.join("notes.txt"), "mine").unwrap();
    user.run(EDIT).check_refusal("notes.txt");
    assert!(is_running(tool));
    fs::remove_file(user.root.join("notes.txt")).unwrap();

    user.run(EDIT).folder();
    assert!(!is_running(tool) && !by_program.is_running());
    assert!(bystanders.iter().all(Running::is_running));
    assert_eq!(names_in(&user.root), ["results"]);
}

#[test]
fn the_file_cache_is_dropped_only_on_request() {
    let user = User::new();
    let switch = user.bin.join("drop_caches");
    let run = |words: &str| Outcome::of(user.command(words).env("LNK_BENCH_DROP_CACHES_FILE", &switch));
    run(&format!("{START} --drop-caches")).check_refusal("needs Linux and root");

    fs::write(&switch, "").unwrap();
    let kept = run(START);
    assert!(kept.stdout.contains("not cold") && kept.results()["caches_dropped"] == false, "{kept:#?}");
    assert_eq!(fs::read_to_string(&switch).unwrap(), "");

    let dropped = run(&format!("{START} --drop-caches"));
    assert!(!dropped.stdout.contains("not cold") && dropped.results()["caches_dropped"] == true, "{dropped:#?}");
    assert_eq!(fs::read_to_string(&switch).unwrap(), "3\n");
}

#[test]
fn quick_installs_nothing() {
    let user = User::new();
    let cells = user.run("single --quick --group edit --group targets --server gopls").cells();
    assert!(cells.iter().all(|cell| ["link-code", "quiet-rule", "floor"].contains(&cell["subject"].as_str().unwrap())));
    assert!(!user.bin.join("npm-was-run").exists());
}

#[test]
fn a_peer_that_cannot_be_installed_is_not_measured_and_its_words_stay_text() {
    let user = User::new();
    let outcome = user.run("single --group edit --server gopls --subject cclsp");
    assert_eq!(outcome.code, Some(0));
    assert!(
        outcome.stdout.contains("could not be installed: npm failed (exit status: 1): no registry"),
        "{outcome:#?}"
    );
    let page = fs::read_to_string(outcome.folder().join("report.md")).unwrap();
    assert!(page.contains(r"\<img src=x\> \| here"), "{page}");
    assert!(!outcome.stdout.contains('\x1b') && !page.contains('\x1b'));
}

#[test]
fn bad_arguments_name_the_way_out() {
    let user = User::new();
    user.run("single --group speed").check_refusal("choose from start, edit");
    user.run("single --language cobol").check_refusal("choose from rust, go, python, typescript, c, java");
    user.run("single --quick --subject serena").check_refusal("--quick runs no peer");
    user.run("single --programs nowhere").check_refusal("holds no lnk-link-code");
    user.run("single --edits 0").check_refusal("1 or more");
    user.run("single --fast").check_refusal("--help");
}
