//! Each limit of docs/limits.md, from both sides, under a cap on memory.

use std::fs::{self, File};
use std::io::{BufRead, BufReader, Write};
use std::process::Stdio;
use std::thread::{sleep, spawn};
use std::time::Duration;

use serde_json::{Value, json};

use crate::client::Tool;
use crate::fake::{frame, framed, notification, range};
use crate::scene::{NO_SANDBOX, PAST_THE_QUIET_RULE, PATIENCE, SHORT, Scene, assert_says, check, until};

cases![
    five_hundred_files_keep_few_documents_open,
    #[ignore]
    fifty_thousand_installed_files_need_few_descriptors,
    ten_thousand_diagnostics_give_errors_first_and_true_totals,
    openclaw_gets_pages_that_it_does_not_cut,
    past_the_diagnostics_of_a_file_the_least_severe_go_and_a_gap_says_so,
    #[ignore]
    a_server_that_publishes_without_end_is_stopped,
    a_frame_past_a_limit_costs_the_server_and_not_the_tool,
    a_request_for_settings_cannot_multiply_them,
    work_is_followed_past_the_most_progress_tokens,
    only_the_end_of_stderr_is_kept,
    #[ignore]
    a_file_past_the_limit_is_refused_unread,
    past_the_most_gaps_one_says_that_there_are_more,
    a_path_of_any_length_is_refused_at_once,
    an_mcp_line_past_a_limit_is_refused_and_the_next_is_served,
    calls_past_the_most_in_flight_are_refused,
    replies_that_the_client_does_not_read_count_as_in_flight,
    ten_times_the_places_take_no_more_than_ten_times_the_memory,
];

const MIB: usize = 1 << 20;

/// Allocation fails past 768 MiB. The stacks of threads count too.
fn capped(scene: &Scene) -> Tool {
    scene.serve_within("-d 786432")
}

/// `count` times `item`, as a JSON array.
fn repeated(item: &str, count: usize) -> String {
    format!("[{}{item}]", format!("{item},").repeat(count - 1))
}

fn problems(count: usize, severity: u8) -> impl Iterator<Item = Value> {
    (0..count).map(move |line| json!({"range": range(line, 0, 1), "severity": severity, "message": format!("n{line}")}))
}

fn five_hundred_files_keep_few_documents_open() {
    let scene = Scene::new(&[]);
    (0..500).for_each(|number| scene.write(format!("{number}.fk"), "ERROR here"));
    let reply = capped(&scene).diagnostics(".");
    assert!(reply.is_complete() && reply.data["total"] == 500, "{}", reply.unfenced());
    let open = scene.journals().remove(0).into_iter().scan(0, |open, message| {
        *open += i32::from(message["method"] == "textDocument/didOpen");
        *open -= i32::from(message["method"] == "textDocument/didClose");
        Some(*open)
    });
    assert_eq!(open.max(), Some(128));
}

fn fifty_thousand_installed_files_need_few_descriptors() {
    let scene = Scene::new(&[("a.fk", "")]);
    for package in 0..500 {
        let folder = scene.files.join(format!("node_modules/p{package}/lib"));
        scene.write(folder.join("index.fk"), "ERROR not ours");
        (1..100).for_each(|file| fs::hard_link(folder.join("index.fk"), folder.join(format!("{file}.fk"))).unwrap());
        fs::create_dir(scene.files.join(format!("folder{package}"))).unwrap();
    }
    let mut tool = scene.serve_within("-n 256");
    tool.diagnostics(".").assert_lists(&[]);
    scene.write("folder499/b.fk", "ERROR ours");
    tool.diagnostics(".").assert_lists(&["folder499/b.fk:1:1"]);
}

fn ten_thousand_diagnostics_give_errors_first_and_true_totals() {
    let scene = Scene::new(&[]);
    let huge = json!({"range": range(9_999, 0, 1), "severity": 1, "message": "🦀".repeat(MIB / 4)});
    scene.send_on("a.fk", scene.publish("a.fk", problems(9_999, 2).chain([huge]).collect()));
    scene.write("a.fk", format!("SEND a.fk{}", "\n".repeat(10_000)));
    let mut tool = capped(&scene);
    let reply = tool.diagnostics("a.fk");
    assert_eq!((&reply.data["total"], reply.is_complete()), (&json!(10_000), true));
    assert_eq!((&*reply.spots()[0], reply.spots().len()), ("a.fk:10000:1", 200));
    assert_eq!(reply.data["diagnostics"][0]["message"].as_str().unwrap().chars().count(), 2000);
    assert_says(&reply.unfenced(), &["…and 9800 more", "10000 problems: 1 error"]);
    tool.call("diagnostics", json!({"file_path": "a.fk", "offset": 9_999})).assert_lists(&["a.fk:9999:1"]);
}

fn openclaw_gets_pages_that_it_does_not_cut() {
    let scene = Scene::new(&[]);
    let quoted = |line| json!({"range": range(line, 0, 1), "severity": 1, "message": "\"".repeat(300)});
    scene.send_on("a.fk", scene.publish("a.fk", (0..200).map(quoted).collect()));
    scene.write("a.fk", format!("SEND a.fk{}", "\n".repeat(200)));
    for (client, sizes) in [("openclaw-bundle-mcp", 12_000..14_337), ("another", 55_000..65_536)] {
        let mut tool = scene.serve();
        tool.request("initialize", json!({"clientInfo": {"name": client}}));
        let reply = tool.diagnostics("a.fk");
        let (size, shown) = (json!(reply.text).to_string().len(), reply.spots().len());
        assert!(sizes.contains(&size), "{client} got {size} bytes of JSON");
        assert_eq!(reply.fenced().lines().count(), shown);
        assert_says(&reply.unfenced(), &[&format!("Ask again with offset {shown}.")]);
    }
}

fn past_the_diagnostics_of_a_file_the_least_severe_go_and_a_gap_says_so() {
    let scene = Scene::new(&[]);
    scene.send_on("a.fk", scene.publish("a.fk", problems(20_004, 2).chain(problems(1, 1)).collect()));
    let reply = capped(&scene).diagnostics("a.fk");
    reply.assert_gap(&["a.fk", "has 5 more problems than the 20000"]);
    assert_eq!(reply.data["diagnostics"][0]["severity"], "error");
}

fn a_server_that_publishes_without_end_is_stopped() {
    // Few enough by their count, and too many by their size.
    let scene = Scene::new(&[("good.fk", "ERROR here")]);
    let heavy = json!({"message": "🦀".repeat(2000)}).to_string();
    let body = |file: usize| {
        let params = format!(r#"{{"uri": "file:///{file}", "diagnostics": {}}}"#, repeated(&heavy, 1000));
        framed(&format!(r#"{{"method": "textDocument/publishDiagnostics", "params": {params}}}"#))
    };
    scene.send_on("a.fk", (0..18).map(body).collect::<String>());
    let mut tool = capped(&scene);
    tool.diagnostics("a.fk").assert_gap(&["published more than 128 MiB of diagnostics"]);
    tool.diagnostics("good.fk").assert_lists(&["good.fk:1:1"]);
}

fn a_frame_past_a_limit_costs_the_server_and_not_the_tool() {
    let scene = Scene::new(&[("good.fk", "ERROR here")]);
    let mut tool = capped(&scene);
    for (bytes, cause) in [
        (format!("Content-Length: {}\r\n\r\n", 64 * MIB + 1), "a message of more than 64 MiB"),
        ("Content-Length: 99999999999999999999999\r\n\r\n".to_owned(), "a message of more than 64 MiB"),
        ("X-Header: value\r\n".repeat(10_000), "more than 64 KiB of headers"),
        ("x".repeat(MIB), "more than 64 KiB of headers"),
        (framed(&"[".repeat(MIB)), "recursion limit"),
        // 14 MB, which would take over 1 GB once read.
        (framed(&repeated(r#"{"":0}"#, 2_000_000)), "a message that would take more than 512 MiB"),
    ] {
        scene.send_on("a.fk", bytes);
        tool.diagnostics("a.fk").assert_gap(&[cause]);
        tool.diagnostics("good.fk").assert_lists(&["good.fk:1:1"]);
    }
}

fn a_request_for_settings_cannot_multiply_them() {
    let mut scene = Scene::new(&[]);
    scene.servers["fake"]["settings"] = json!({"text": "x".repeat(50_000)});
    let request = format!(
        r#"{{"id": "many", "method": "workspace/configuration", "params": {{"items": {}}}}}"#,
        repeated("{}", 100_000)
    );
    scene.send_on("a.fk", framed(&request) + &scene.publish("a.fk", json!([])));
    capped(&scene).diagnostics("a.fk").assert_lists(&[]);
    assert!(scene.journals()[0].iter().any(|message| message["id"] == "many" && message["error"].is_object()));
}

fn work_is_followed_past_the_most_progress_tokens() {
    let scene = Scene::new(&[("a.fk", "ALSO begin\nWORK done\nALSO end\nERROR late")]);
    for kind in ["begin", "end"] {
        let progress = |token| frame(notification("$/progress", json!({"token": token, "value": {"kind": kind}})));
        fs::write(scene.stage.join(kind), (0..10_000).map(progress).collect::<String>()).unwrap();
    }
    let mut tool = capped(&scene);
    let call = tool.begin("diagnostics", json!({"file_path": "a.fk"}));
    scene.await_message("textDocument/didOpen");
    sleep(PAST_THE_QUIET_RULE);
    scene.open_gate("done");
    tool.reply(call).assert_lists(&["a.fk:4:1"]);
}

fn only_the_end_of_stderr_is_kept() {
    let scene = Scene::new(&[("a.fk", &format!("{}CRASH", "SAY words\n".repeat(100)))]);
    fs::write(scene.stage.join("words"), "é".repeat(MIB / 2)).unwrap();
    let mut tool = capped(&scene);
    let quoted = tool.diagnostics("a.fk").fenced();
    assert!(quoted.ends_with("fake: crashed on purpose") && quoted.len() < 4200, "{quoted}");
    assert!(tool.peak_memory() < 50 * 1024, "it held {} KiB of 100 MiB", tool.peak_memory());
}

fn a_file_past_the_limit_is_refused_unread() {
    let scene = Scene::new(&[]).scripted(json!({"is_pull_only": true, "offers": {"diagnosticProvider": {}}}));
    scene.write("largest.fk", format!("ERROR here\n{}", " ".repeat(16 * MIB - 11)));
    File::create(scene.files.join("huge.fk")).unwrap().set_len(1 << 36).unwrap();
    let mut tool = capped(&scene);
    tool.diagnostics("huge.fk").assert_refused(&["huge.fk is larger than 16 MiB"]);
    let all = tool.diagnostics(".");
    all.assert_gap(&["huge.fk is larger than 16 MiB"]);
    assert_eq!(all.spots(), ["largest.fk:1:1"]);
}

fn past_the_most_gaps_one_says_that_there_are_more() {
    let scene = Scene::new(&[]);
    (0..300).for_each(|number| scene.write(format!("{number}.fk"), b"\xff"));
    let reply = capped(&scene).diagnostics(".");
    let gaps = reply.data["gaps"].as_array().unwrap();
    assert_eq!((gaps.len(), gaps[200].as_str().unwrap().contains("more gaps")), (201, true));
}

fn a_path_of_any_length_is_refused_at_once() {
    let (scene, path) = (Scene::new(&[]), "a/".repeat(MIB) + "a.fk");
    capped(&scene).diagnostics(&path).assert_refused(&["at most 4096 bytes"]);
    assert_says(&check(&scene.workspace(scene.pool()), &path, PATIENCE), &["error: ", "longer than 4096 bytes"]);
}

fn an_mcp_line_past_a_limit_is_refused_and_the_next_is_served() {
    let scene = Scene::new(&[]);
    let mut tool = capped(&scene);
    let ping = |params: &str| format!(r#"{{"jsonrpc":"2.0","id":0,"method":"ping","params":{{"x":{params}}}}}"#);
    for (line, cause) in [
        ("x".repeat(100 * MIB), "longer than 4194304 bytes"),
        (ping(&"[".repeat(MIB)), "recursion limit"),
        (repeated("1", 1001), "1 to 1000 messages"),
    ] {
        tool.write(line + "\n");
        assert_says(tool.next()["error"]["message"].as_str().unwrap(), &[cause]);
    }
    assert!(tool.peak_memory() < 50 * 1024, "it held {} KiB of 100 MiB", tool.peak_memory());
    // The line that takes the most memory to read.
    tool.write(ping(&repeated(r#"{"":0}"#, 4 * MIB / 7 - 20)) + "\n");
    assert_eq!(tool.next()["result"], json!({}));
}

fn calls_past_the_most_in_flight_are_refused() {
    let scene = Scene::new(&[("a.fk", "ERROR here")]).scripted(json!({"starts_at": "go"}));
    let mut tool = capped(&scene);
    let calls = [(); 128].map(|()| tool.begin("diagnostics", json!({"file_path": "a.fk"})));
    tool.diagnostics("a.fk").assert_refused(&["128 calls are already running", "ask again"]);
    scene.open_gate("go");
    calls.into_iter().for_each(|call| tool.reply(call).assert_lists(&["a.fk:1:1"]));
    tool.diagnostics("a.fk").assert_lists(&["a.fk:1:1"]);
}

fn replies_that_the_client_does_not_read_count_as_in_flight() {
    let scene = Scene::new(&[]);
    let mut command = scene.command(PATIENCE, &[], &NO_SANDBOX);
    let mut tool = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    let (mut stdin, stdout) = (tool.stdin.take().unwrap(), tool.stdout.take().unwrap());
    let call = |id| json!({"jsonrpc": "2.0", "id": id, "method": "tools/call", "params": {"name": "definition"}});
    // Slowly, so that each would be over before the next, if only its reply could be written.
    let writer = spawn(move || {
        for id in 0..1000 {
            writeln!(stdin, "{}", call(id)).unwrap();
            sleep(Duration::from_millis(2));
        }
    });
    let threads = || fs::read_dir(format!("/proc/{}/task", tool.id())).unwrap().count();
    until("the calls to pile up", || threads() > 128);
    sleep(SHORT);
    assert!(threads() < 140, "{} threads", threads());
    assert_eq!(BufReader::new(stdout).lines().count(), 1000);
    writer.join().unwrap();
    assert!(tool.wait().unwrap().success());
}

fn ten_times_the_places_take_no_more_than_ten_times_the_memory() {
    let [usual, tenfold] = [2_000, 20_000].map(|count| {
        let scene = Scene::new(&[("a.fk", &format!("def f{}", "\nf".repeat(count - 1)))]);
        let mut tool = capped(&scene);
        let reply = tool.call("references", json!({"file_path": "a.fk", "line": 1, "character": 5}));
        assert_eq!((&reply.data["total"], reply.is_complete()), (&json!(count), true));
        tool.peak_memory()
    });
    assert!(tenfold < 10 * usual, "{usual} KiB, then {tenfold} KiB");
}
