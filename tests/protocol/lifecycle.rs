//! When servers start and stop, and that nothing outlives the tool.

use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::thread;
use std::time::Duration;

use lnk_code_core::{Cancel, ErrorKind, Options, Position, Scope, Target, Workspace};
use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;
use serde_json::json;

use crate::client::Tool;
use crate::scene::{
    NO_SANDBOX, PAST_THE_QUIET_RULE, PATIENCE, SHORT, Scene, assert_says, bubblewrap, check, lack_of_bubblewrap, until,
};

cases![
    fifty_projects_share_the_servers_that_the_descriptors_allow,
    twenty_first_calls_at_once_start_one_server,
    each_project_has_a_server_in_its_root,
    nothing_outlives_the_tool,
    nothing_outlives_the_tool_under_a_hosts_sandbox unless lack_of_bubblewrap,
    at_the_end_of_input_calls_in_flight_finish_first,
    dropping_the_pool_ends_its_servers,
    an_idle_server_stops_and_the_next_call_starts_another,
    the_least_recently_used_server_makes_way,
    the_call_that_meets_a_crash_says_so_and_the_next_is_right,
    a_death_between_calls_goes_unseen_however_often,
    a_server_that_keeps_crashing_backs_off_until_a_file_changes,
    a_server_that_hangs_on_a_document_is_not_clean_and_is_replaced,
    a_server_that_hangs_on_a_change_is_not_believed_about_other_files,
    a_server_that_never_replies_is_replaced,
    a_server_that_stops_reading_is_replaced,
    a_short_deadline_does_not_stop_the_server_of_a_patient_call,
    a_short_deadline_does_not_stop_a_server_that_owes_a_patient_call_its_reply,
    a_monorepo_of_small_projects_stays_warm,
    a_build_that_fills_an_ignored_folder_restarts_no_server,
    a_slow_language_does_not_delay_another_even_with_many_projects,
    a_cancelled_call_frees_its_server_and_its_request,
    a_panic_in_one_call_leaves_the_workspace_whole,
];

fn projects(count: usize) -> Scene {
    let scene = Scene::new(&[]);
    for number in 0..count {
        scene.write(format!("p{number}/fake.toml"), "");
        scene.write(format!("p{number}/a.fk"), "ERROR here");
    }
    scene
}

fn references(workspace: &Workspace, options: &Options) -> lnk_code_core::Result<Result<usize, String>> {
    let answer = workspace.references(&Target::position("a.fk", Position::new(1, 5)?), options)?;
    Ok(answer.complete().map(|page| page.total).map_err(|gaps| gaps[0].to_string()))
}

fn fifty_projects_share_the_servers_that_the_descriptors_allow() {
    let scene = projects(50);
    // Far fewer descriptors than fifty servers would need.
    let mut tool = scene.serve_within("-n 80");
    let call = tool.begin("diagnostics", json!({"file_path": "."}));
    until("all fifty", || {
        assert!(scene.running_fakes() <= 8 + 4, "a scan may see a server and the one that took its place, no more");
        scene.starts() == 50 || tool.has_replied(call)
    });
    let reply = tool.reply(call);
    assert!(reply.is_complete() && reply.data["total"] == 50, "{}", reply.text);
    assert_eq!(scene.running_fakes(), 8);
}

fn twenty_first_calls_at_once_start_one_server() {
    let scene = Scene::new(&[("a.fk", "def f\nERROR f")]);
    let mut tool = scene.serve();
    let mut both =
        || (tool.begin("diagnostics", json!({"file_path": "a.fk"})), tool.begin("definition", json!({"symbol": "f"})));
    for (diagnostics, definition) in [(); 10].map(|()| both()) {
        tool.reply(diagnostics).assert_lists(&["a.fk:2:1"]);
        tool.reply(definition).assert_lists(&["a.fk:1:5"]);
    }
    assert_eq!(scene.starts(), 1);
}

fn each_project_has_a_server_in_its_root() {
    let scene = projects(1);
    scene.write("p0/deep/b.fk", "");
    scene.write("loose/c.fk", "");
    let mut tool = scene.serve();
    tool.diagnostics("p0/a.fk").assert_lists(&["p0/a.fk:1:1"]);
    tool.diagnostics("p0/deep/b.fk").assert_lists(&[]);
    // Nothing from the broken project.
    tool.diagnostics("loose/c.fk").assert_lists(&[]);
    let folders: Vec<_> = scene.journals().iter().map(|journal| journal[0]["cwd"].clone()).collect();
    assert_eq!(folders, [json!(scene.files.join("p0")), json!(scene.files)]);
}

/// Ends the tool in each way in mid-call, while a server and its child ignore all that they can.
fn end_in_every_way(sandbox: impl Fn(&Scene) -> Vec<&str>) {
    for signal in [None, Some(Signal::SIGINT), Some(Signal::SIGTERM), Some(Signal::SIGHUP), Some(Signal::SIGKILL)] {
        let scene =
            Scene::new(&[("a.fk", "WORK done")]).scripted(json!({"is_stubborn": true, "ignores": ["shutdown"]}));
        let mut tool = Tool::start(scene.command(PATIENCE, &[], &sandbox(&scene)));
        tool.begin("diagnostics", json!({"file_path": "a.fk"}));
        scene.await_message("textDocument/didOpen");
        assert_eq!(scene.running_fakes(), 2);
        match signal {
            Some(signal) => tool.signal(signal),
            None => {
                tool.close_input();
                scene.open_gate("done");
            }
        }
        tool.await_exit();
        until(&format!("the last process after {signal:?}"), || scene.processes().is_empty());
    }
}

fn nothing_outlives_the_tool() {
    end_in_every_way(|_| NO_SANDBOX.into());
}

fn nothing_outlives_the_tool_under_a_hosts_sandbox() {
    end_in_every_way(bubblewrap);
}

fn at_the_end_of_input_calls_in_flight_finish_first() {
    let scene = Scene::new(&[("a.fk", "WORK done\nERROR here")]);
    let mut tool = scene.serve();
    let call = tool.begin("diagnostics", json!({"file_path": "a.fk"}));
    tool.close_input();
    scene.await_message("textDocument/didOpen");
    scene.open_gate("done");
    tool.reply(call).assert_lists(&["a.fk:2:1"]);
    let (status, stderr) = tool.finish();
    assert_eq!((status.code(), &*stderr), (Some(0), ""));
}

fn dropping_the_pool_ends_its_servers() {
    let scene = Scene::new(&[("a.fk", "")]).scripted(json!({"is_stubborn": true}));
    let workspace = scene.workspace(scene.pool());
    assert_eq!((&*check(&workspace, "a.fk", PATIENCE), scene.running_fakes()), ("", 2));
    drop(workspace);
    assert_eq!(scene.running_fakes(), 0);
}

fn an_idle_server_stops_and_the_next_call_starts_another() {
    let scene = Scene::new(&[("a.fk", "def f\nERROR f")]);
    // Shorter than any call, so a server that is stopped under a call would show.
    let workspace = scene.workspace(scene.pool().idle_timeout(Duration::from_millis(100)));
    assert_eq!(check(&workspace, "a.fk", PATIENCE), "a.fk:2:1: f");
    until("the idle server's end", || scene.running_fakes() == 0);
    assert_eq!(references(&workspace, &Options::default().deadline(PATIENCE)).unwrap(), Ok(2));
    until("the next one's end", || scene.running_fakes() == 0);
}

fn the_least_recently_used_server_makes_way() {
    let scene = projects(3);
    let workspace = scene.workspace(scene.pool().max_servers(2));
    for (project, starts) in [(0, 1), (1, 2), (0, 2), (2, 3), (0, 3), (1, 4)] {
        let file = format!("p{project}/a.fk");
        assert_eq!(check(&workspace, &file, PATIENCE), format!("{file}:1:1: here"));
        assert_eq!((scene.starts(), scene.running_fakes()), (starts, starts.min(2)));
    }
}

fn the_call_that_meets_a_crash_says_so_and_the_next_is_right() {
    let scene = Scene::new(&[("a.fk", "ERROR before")]);
    let mut tool = scene.serve();
    tool.diagnostics("a.fk").assert_lists(&["a.fk:1:1"]);
    scene.write("a.fk", "CRASH");
    let crash = tool.diagnostics("a.fk");
    crash.assert_gap(&["crashed (exit status: 3)"]);
    assert_eq!((crash.fenced().trim(), crash.spots().len()), ("fake: crashed on purpose", 0));
    scene.write("a.fk", "\nERROR after");
    tool.diagnostics("a.fk").assert_lists(&["a.fk:2:1"]);
}

fn a_death_between_calls_goes_unseen_however_often() {
    let scene = Scene::new(&[("a.fk", "def f")]);
    let mut tool = scene.serve();
    for start in 0..6 {
        tool.call("references", json!({"file_path": "a.fk", "line": 1, "character": 5})).assert_lists(&["a.fk:1:5"]);
        let fake = scene.journals()[start][0]["pid"].as_i64().unwrap();
        kill(Pid::from_raw(fake as i32), Signal::SIGKILL).unwrap();
        until("the tool to notice", || !tool.threads().iter().any(|name| name == "lsp-reader"));
    }
}

fn a_server_that_keeps_crashing_backs_off_until_a_file_changes() {
    let scene = Scene::new(&[("a.fk", "CRASH")]);
    let workspace = scene.workspace(scene.pool());
    let mut calls = 0;
    until("a backoff", || {
        calls += 1;
        let answer = check(&workspace, "a.fk", PATIENCE);
        assert_says(&answer, &["fake: crashed on purpose"]);
        answer.starts_with("error: ") && answer.contains("times in a row")
    });
    assert!(calls > 3 && scene.starts() == calls - 1, "{calls} calls");
    scene.write("a.fk", "ERROR mended");
    assert_eq!(check(&workspace, "a.fk", PATIENCE), "a.fk:1:1: mended");
}

/// The call that meets the hang ends at its deadline, and the first fake is then stopped.
fn outlast_a_hang(scene: &Scene, ask: impl FnOnce() -> String) {
    let first = Pid::from_raw(scene.journals()[0][0]["pid"].as_i64().unwrap() as i32);
    assert_says(&ask(), &["deadline"]);
    until("the hung server's end", || kill(first, None).is_err());
}

/// A workspace whose first fake runs, in a pool that expects short calls.
fn warm_and_impatient(scene: &Scene) -> Workspace {
    let workspace = scene.workspace(scene.pool().usual_deadline(SHORT));
    assert_eq!(check(&workspace, "a.fk", PATIENCE), "");
    workspace
}

fn a_server_that_hangs_on_a_document_is_not_clean_and_is_replaced() {
    let scene = Scene::new(&[("a.fk", ""), ("b.fk", "ERROR here"), ("c.fk", "HANG\nERROR unseen")]);
    let workspace = warm_and_impatient(&scene);
    outlast_a_hang(&scene, || check(&workspace, "c.fk", PAST_THE_QUIET_RULE));
    assert_eq!(check(&workspace, "b.fk", PATIENCE), "b.fk:1:1: here");
}

fn a_server_that_hangs_on_a_change_is_not_believed_about_other_files() {
    let scene = Scene::new(&[("a.fk", "use f"), ("b.fk", "def f")]);
    let workspace = warm_and_impatient(&scene);
    assert_eq!(check(&workspace, ".", PATIENCE), "");
    scene.write("b.fk", "HANG");
    outlast_a_hang(&scene, || check(&workspace, "a.fk", PAST_THE_QUIET_RULE));
    assert_eq!(check(&workspace, "a.fk", PATIENCE), "a.fk:1:5: f is not declared");
}

fn a_server_that_never_replies_is_replaced() {
    let scene = Scene::new(&[("a.fk", "def f")]).scripted(json!({"ignores": ["textDocument/references"]}));
    let workspace = warm_and_impatient(&scene);
    outlast_a_hang(&scene, || references(&workspace, &Options::default().deadline(SHORT)).unwrap().unwrap_err());
    assert_eq!((&*check(&workspace, "a.fk", PATIENCE), scene.starts()), ("", 2));
}

fn a_server_that_stops_reading_is_replaced() {
    let scene = Scene::new(&[("a.fk", ""), ("large.fk", "")]);
    let workspace = warm_and_impatient(&scene);
    assert_eq!(check(&workspace, ".", PATIENCE), "");
    scene.write("a.fk", "HANG");
    // Far more than a pipe holds.
    scene.write("large.fk", format!("ERROR here{}", "\n".repeat(500_000)));
    outlast_a_hang(&scene, || check(&workspace, "large.fk", SHORT));
    assert_eq!(check(&workspace, "large.fk", PATIENCE), "large.fk:1:1: here");
}

fn a_short_deadline_does_not_stop_the_server_of_a_patient_call() {
    let scene = Scene::new(&[("a.fk", "ERROR here")]).scripted(json!({"starts_at": "go"}));
    let workspace = scene.workspace(scene.pool().usual_deadline(Duration::ZERO));
    thread::scope(|scope| {
        let patient = scope.spawn(|| check(&workspace, "a.fk", PATIENCE));
        scene.await_message("initialize");
        assert_says(&check(&workspace, "a.fk", SHORT), &["deadline"]);
        scene.open_gate("go");
        assert_eq!(patient.join().unwrap(), "a.fk:1:1: here");
    });
    assert_eq!(scene.starts(), 1);
}

fn a_short_deadline_does_not_stop_a_server_that_owes_a_patient_call_its_reply() {
    let pull = "textDocument/diagnostic";
    let script = json!({"is_pull_only": true, "offers": {"diagnosticProvider": {}}, "ignores": [pull]});
    let scene = Scene::new(&[("a.fk", "")]).scripted(script);
    let (workspace, cancel) = (scene.workspace(scene.pool().usual_deadline(Duration::ZERO)), Cancel::new());
    thread::scope(|scope| {
        let options = Options::default().deadline(PATIENCE).cancel(&cancel);
        let workspace = &workspace;
        let patient = scope.spawn(move || workspace.diagnostics(&Scope::all(), &options));
        scene.await_message(pull);
        let brief = check(workspace, "a.fk", SHORT);
        cancel.cancel();
        assert_says(&brief, &["deadline of 2s"]);
        assert_eq!(patient.join().unwrap().unwrap_err().kind(), ErrorKind::Cancelled);
    });
}

fn a_build_that_fills_an_ignored_folder_restarts_no_server() {
    let scene = Scene::new(&[("a.fk", "ERROR here"), (".gitignore", "dist/"), ("dist/old.map", "")]);
    let mut tool = scene.serve();
    tool.diagnostics(".").assert_lists(&["a.fk:1:1"]);
    scene.shell("cd dist; seq -f %g.map 20000 | xargs touch");
    tool.diagnostics(".").assert_lists(&["a.fk:1:1"]);
    assert_eq!(scene.starts(), 1);
}

fn a_monorepo_of_small_projects_stays_warm() {
    let scene = projects(12);
    let mut tool = scene.serve();
    for _ in 0..3 {
        let reply = tool.diagnostics(".");
        assert!(reply.is_complete() && reply.data["total"] == 12, "{}", reply.text);
        assert_eq!(scene.starts(), 12);
    }
}

fn a_slow_language_does_not_delay_another_even_with_many_projects() {
    let scene = projects(10).scripted(json!({"starts_at": "never"})).with_language("quick", "qk", json!({}));
    scene.write("a.qk", "ERROR here");
    let mut tool = scene.serve();
    for number in 0..10 {
        tool.begin("diagnostics", json!({"file_path": format!("p{number}/a.fk")}));
    }
    until("the slow servers", || scene.starts() >= 7);
    tool.diagnostics("a.qk").assert_lists(&["a.qk:1:1"]);
    assert!(tool.unclaimed.is_empty(), "the slow calls ended first");
}

fn a_cancelled_call_frees_its_server_and_its_request() {
    let scene = projects(1).scripted(json!({"ignores": ["textDocument/references"]}));
    scene.write("a.fk", "def f");
    let (workspace, cancel) = (scene.workspace(scene.pool().max_servers(1)), Cancel::new());
    thread::scope(|scope| {
        let call = scope.spawn(|| references(&workspace, &Options::default().deadline(PATIENCE).cancel(&cancel)));
        scene.await_message("textDocument/references");
        cancel.cancel();
        assert_eq!(call.join().unwrap().unwrap_err().kind(), ErrorKind::Cancelled);
    });
    scene.await_message("$/cancelRequest");
    assert_eq!(check(&workspace, "p0/a.fk", PATIENCE), "p0/a.fk:1:1: here");
}

fn a_panic_in_one_call_leaves_the_workspace_whole() {
    let scene = projects(2).scripted(json!({"indexes_until": "done"}));
    let workspace = scene.workspace(scene.pool().max_servers(1));
    let options = Options::default().on_progress(|_| resume_unwind(Box::new("a bug")));
    assert!(catch_unwind(AssertUnwindSafe(|| workspace.diagnostics(&Scope::path("p1"), &options))).is_err());
    scene.open_gate("done");
    assert_eq!(check(&workspace, ".", PATIENCE), "p0/a.fk:1:1: here\np1/a.fk:1:1: here");
}
