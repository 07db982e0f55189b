//! The five revisions of MCP, and what JSON-RPC asks of a server.

use std::io::Write;
use std::process::{Command, Stdio};

use serde_json::{Value, json};

use crate::client::Tool;
use crate::scene::{BINARY, NO_SANDBOX, PATIENCE, Scene, until};

cases![
    each_handshake_revision_is_echoed_and_served,
    the_stateless_revision_needs_no_earlier_message,
    no_server_starts_before_a_call_needs_it,
    what_is_no_request_gets_the_right_error_or_nothing,
    an_id_comes_back_as_it_was_sent,
    a_batch_is_answered_as_one,
    calls_run_side_by_side,
    a_cancelled_call_is_never_answered,
    progress_needs_a_token_rises_and_ends_with_the_reply,
    a_client_that_stops_listening_ends_its_calls,
    the_mcp_command_keeps_its_data_out_of_structured_content,
];

const PREFIX: &str = "io.modelcontextprotocol/";

fn stateless(version: &str, mut params: Value) -> Value {
    params["_meta"] = json!({format!("{PREFIX}protocolVersion"): version, format!("{PREFIX}clientCapabilities"): {}});
    params
}

fn each_handshake_revision_is_echoed_and_served() {
    let scene = Scene::new(&[("a.fk", "ERROR here")]);
    let known = ["2024-11-05", "2025-03-26", "2025-06-18", "2025-11-25"].map(|version| (json!(version), version));
    let others = [json!("2026-07-28"), json!("1999-01-01"), Value::Null].map(|version| (version, "2025-11-25"));
    for (asked, given) in known.into_iter().chain(others) {
        let mut tool = scene.serve();
        let greeting =
            tool.request("initialize", json!({"protocolVersion": asked, "capabilities": {}}))["result"].take();
        assert_eq!((&greeting["protocolVersion"], &greeting["capabilities"]), (&json!(given), &json!({"tools": {}})));
        assert_eq!(greeting["serverInfo"], json!({"name": "lnk-link-code", "version": env!("CARGO_PKG_VERSION")}));
        tool.notify("notifications/initialized", json!({}));
        assert_eq!(tool.request("ping", json!({})), json!({"jsonrpc": "2.0", "id": 2, "result": {}}));
        let listing = tool.request("tools/list", Value::Null)["result"].take();
        assert_eq!(listing.as_object().unwrap().keys().collect::<Vec<_>>(), ["tools"]);
        tool.diagnostics("a.fk").assert_lists(&["a.fk:1:1"]);
        assert!(tool.unclaimed.is_empty());
    }
}

fn the_stateless_revision_needs_no_earlier_message() {
    let scene = Scene::new(&[("a.fk", "ERROR here")]);
    let mut tool = scene.serve();
    let calls = [json!({"name": "diagnostics"}), json!({"name": "definition"})].map(|params| ("tools/call", params));
    let lists = ["tools/list", "server/discover"].map(|method| (method, json!({})));
    let results = [calls, lists].map(|requests| {
        requests.map(|(method, params)| tool.request(method, stateless("2026-07-28", params))["result"].take())
    });
    for result in results.as_flattened() {
        assert_eq!(result["resultType"], "complete", "{result}");
        assert_eq!(result["_meta"][format!("{PREFIX}serverInfo")]["name"], "lnk-link-code");
    }
    let [[answer, refusal], [listing, discovery]] = results;
    assert_eq!((&answer["structuredContent"]["total"], &refusal["isError"]), (&json!(1), &json!(true)));
    assert!([&listing, &discovery].iter().all(|result| result["ttlMs"].is_u64() && result["cacheScope"] == "private"));
    let all = json!(["2026-07-28", "2025-11-25", "2025-06-18", "2025-03-26", "2024-11-05"]);
    assert_eq!(discovery["supportedVersions"], all);
    assert!(discovery["instructions"].is_string());

    let error = tool.request("tools/list", stateless("2099-01-01", json!({})))["error"].take();
    assert_eq!(
        (&error["code"], &error["data"]),
        (&json!(-32022), &json!({"supported": all, "requested": "2099-01-01"}))
    );
    let no_capabilities = json!({"_meta": {format!("{PREFIX}protocolVersion"): "2026-07-28"}});
    assert_eq!(tool.request("tools/list", no_capabilities)["error"]["code"], -32602);
    assert_eq!(tool.request("ping", stateless("2026-07-28", json!({})))["error"]["code"], -32601);
}

fn no_server_starts_before_a_call_needs_it() {
    let scene = Scene::new(&[("a.fk", "")]);
    let mut tool = scene.serve();
    tool.request("initialize", json!({}));
    let tools = tool.request("tools/list", json!({}))["result"]["tools"].take();
    let tools = tools.as_array().unwrap();
    assert_eq!(
        tools[..3].iter().map(|tool| &tool["name"]).collect::<Vec<_>>(),
        ["diagnostics", "definition", "references"]
    );
    for tool in tools {
        assert_eq!(
            (&tool["annotations"]["readOnlyHint"], &tool["inputSchema"]["type"]),
            (&json!(true), &json!("object"))
        );
        assert!(["oneOf", "anyOf", "allOf", "if"].iter().all(|key| tool["inputSchema"].get(key).is_none()), "{tool}");
    }
    assert!(tool.finish().0.success());
    assert_eq!(scene.starts(), 0);
}

fn what_is_no_request_gets_the_right_error_or_nothing() {
    let scene = Scene::new(&[]);
    let mut tool = scene.serve();
    let faults: [(&[u8], i32, Option<u8>); 11] = [
        (b"{", -32700, None),
        (b"\xff\xfe", -32700, None),
        (b"5", -32600, None),
        (b"[]", -32600, None),
        (br#"{"jsonrpc":"2.0","id":null,"method":"ping"}"#, -32600, None),
        (br#"{"jsonrpc":"2.0","id":1.5,"method":"ping"}"#, -32600, None),
        (br#"{"id":1,"method":"ping"}"#, -32600, Some(1)),
        (br#"{"jsonrpc":"2.0","id":2,"method":"resources/list"}"#, -32601, Some(2)),
        (br#"{"jsonrpc":"2.0","id":3,"method":"tools/call","params":{"name":"edit"}}"#, -32602, Some(3)),
        (
            br#"{"jsonrpc":"2.0","id":4,"method":"tools/call","params":{"name":"hover","arguments":[]}}"#,
            -32602,
            Some(4),
        ),
        (br#"{"jsonrpc":"2.0","id":5,"method":"tools/call"}"#, -32602, Some(5)),
    ];
    for (line, code, id) in faults {
        tool.write([line, b"\n"].concat());
        let response = tool.next();
        assert_eq!((&response["error"]["code"], response.get("id")), (&json!(code), id.map(Value::from).as_ref()));
    }
    tool.write("\n\r\n{\"jsonrpc\":\"2.0\",\"id\":9,\"result\":{}}\n");
    tool.notify("tools/call", json!({"name": "diagnostics"}));
    tool.notify("notifications/cancelled", json!({"requestId": "unknown"}));
    // The last line need not end.
    tool.write(r#"{"jsonrpc":"2.0","id":6,"method":"ping"}"#);
    assert!(tool.finish().0.success());
    assert_eq!(tool.unclaimed, [json!({"jsonrpc": "2.0", "id": 6, "result": {}})]);
}

fn an_id_comes_back_as_it_was_sent() {
    let scene = Scene::new(&[]);
    let mut tool = scene.serve();
    for id in [json!(0), json!(-1), json!(u64::MAX), json!("1"), json!(""), json!("🦀\n")] {
        tool.write(format!("{}\r\n", json!({"jsonrpc": "2.0", "id": id, "method": "ping"})));
        assert_eq!(tool.next()["id"], id);
    }
}

fn a_batch_is_answered_as_one() {
    let scene = Scene::new(&[("a.fk", "ERROR here")]);
    let mut tool = scene.serve();
    let notification = json!({"jsonrpc": "2.0", "method": "notifications/initialized"});
    let call = json!({"jsonrpc": "2.0", "id": "call", "method": "tools/call", "params": {"name": "diagnostics"}});
    let ping = json!({"jsonrpc": "2.0", "id": "ping", "method": "ping"});
    tool.write(format!("{}\n{}\n", json!([notification]), json!([call, notification, 7, ping])));
    let responses = tool.next();
    let with_id = |id: Value| responses.as_array().unwrap().iter().find(|response| response["id"] == id).unwrap();
    assert_eq!(responses.as_array().unwrap().len(), 3);
    assert_eq!(with_id("call".into())["result"]["structuredContent"]["total"], 1);
    assert_eq!(with_id("ping".into())["result"], json!({}));
    assert_eq!(with_id(Value::Null)["error"]["code"], -32600);
}

/// A call that goes on until the gate `done` opens.
fn begin_long_call(meta: Value) -> (Scene, Tool, u64) {
    let scene = Scene::new(&[("slow/fake.toml", ""), ("slow/a.fk", "WORK done\nERROR late"), ("b.fk", "")]);
    let mut tool = scene.serve();
    let id = tool.send("tools/call", json!({"name": "diagnostics", "arguments": {"file_path": "slow"}, "_meta": meta}));
    scene.await_message("textDocument/didOpen");
    (scene, tool, id)
}

fn calls_run_side_by_side() {
    let (scene, mut tool, long) = begin_long_call(json!({}));
    tool.diagnostics("b.fk").assert_lists(&[]);
    scene.open_gate("done");
    tool.reply(long).assert_lists(&["slow/a.fk:2:1"]);
    assert!(tool.unclaimed.is_empty(), "progress came with no token: {:?}", tool.unclaimed);
}

fn a_cancelled_call_is_never_answered() {
    let (scene, mut tool, long) = begin_long_call(json!({}));
    tool.notify("notifications/cancelled", json!({"requestId": long.to_string()}));
    tool.request("ping", json!({}));
    assert!(tool.threads().contains(&"call".to_owned()), "a string was taken for the number");
    tool.notify("notifications/cancelled", json!({"requestId": long, "reason": "enough"}));
    until("the call's end", || !tool.threads().contains(&"call".to_owned()));
    scene.open_gate("done");
    tool.diagnostics("slow").assert_lists(&["slow/a.fk:2:1"]);
    tool.finish();
    assert_eq!((tool.unclaimed.len(), scene.starts()), (0, 1));
}

fn progress_needs_a_token_rises_and_ends_with_the_reply() {
    let (scene, mut tool, long) = begin_long_call(json!({"progressToken": "p"}));
    let mut reports = Vec::new();
    until("the server's work in a report", || {
        reports.push(tool.next());
        reports.len() > 2 && reports.last().unwrap()["params"]["message"].as_str().unwrap().contains("Indexing")
    });
    scene.open_gate("done");
    tool.reply(long).assert_lists(&["slow/a.fk:2:1"]);
    reports.extend(tool.unclaimed.drain(..));
    assert!(reports.iter().all(|it| it["method"] == "notifications/progress" && it["params"]["progressToken"] == "p"));
    assert!(reports.is_sorted_by(|a, b| a["params"]["progress"].as_f64() < b["params"]["progress"].as_f64()));
    tool.diagnostics("b.fk").assert_lists(&[]);
    assert!(tool.unclaimed.is_empty(), "{:?}", tool.unclaimed);
}

fn a_client_that_stops_listening_ends_its_calls() {
    let scene = Scene::new(&[("a.fk", "WORK never")]);
    let mut command = scene.command(PATIENCE * 2, &[], &NO_SANDBOX);
    let mut tool = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    let call = json!({"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": "diagnostics"}});
    writeln!(tool.stdin.as_mut().unwrap(), "{call}").unwrap();
    scene.await_message("textDocument/didOpen");
    // This is all that the tool sees of a client that was killed.
    drop((tool.stdin.take(), tool.stdout.take()));
    until("the last process", || scene.processes().is_empty());
    tool.wait().unwrap();
}

fn the_mcp_command_keeps_its_data_out_of_structured_content() {
    let scene = Scene::new(&[]);
    let mut command = Command::new(BINARY);
    command.args(["mcp", "--no-service"]).env_clear().env("HOME", scene.outside.join("home")).current_dir(&scene.files);
    let result = Tool::start(command).request("tools/call", json!({"name": "diagnostics"}))["result"].take();
    assert_eq!(
        (result.get("structuredContent"), &result["_meta"]["lnk-code/answer"]["complete"]),
        (None, &json!(false))
    );
    assert!(result["content"][0]["text"].as_str().unwrap().contains("nothing was checked"));
}
