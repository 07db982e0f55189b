//! `hook`: what an agent is told in a session, with the background service and without, and each agent's format.

use std::io::{Seek, Write};

use serde_json::{Value, json};

use crate::support::{TOOL, User};

const PROJECT: &str = "
    //- ty.toml
    //- shapes.py
    def area(side: int): ...
    def edge(side: int): ...
    //- src/caller.py
    from shapes import area, edge
    area(1)
    edge(1)
    //- old.py
    count: int = 'none'
";

/// One conversation of an agent.
struct Agent {
    user: User,
    name: &'static str,
}

impl Agent {
    fn new(name: &'static str, fixture: &str) -> Agent {
        Agent { user: User::new(fixture).with_servers(), name }
    }

    fn send_text(&self, flags: &str, event: &str) -> Value {
        let mut input = tempfile::tempfile().unwrap();
        input.write_all(event.as_bytes()).unwrap();
        input.rewind().unwrap();
        let mut hook = self.user.command(TOOL);
        hook.args(["hook", self.name]).args(flags.split_whitespace());
        let output = hook.stdin(input).output().unwrap();
        assert!(output.status.success(), "{output:?}");
        serde_json::from_slice(&output.stdout).unwrap()
    }

    fn send(&self, event: Value) -> Value {
        self.send_text("--timeout 5m", &event.to_string())
    }

    fn event(&self, name: &str) -> Value {
        self.send(json!({"hook_event_name": name, "session_id": "../one", "cwd": self.user.project}))
    }

    fn start(&self) {
        assert_eq!(self.event("SessionStart"), json!({}));
    }

    /// What it is told after it has run this command.
    fn runs(&self, script: &str) -> String {
        self.user.shell(script);
        text_at(&self.event("PostToolUse"), "/hookSpecificOutput/additionalContext")
    }

    /// Why it is sent back.
    fn stops(&self) -> String {
        text_at(&self.event("Stop"), "/reason")
    }
}

impl Drop for Agent {
    fn drop(&mut self) {
        self.user.run("service stop");
    }
}

/// Empty only for a reply that says nothing.
fn text_at(reply: &Value, pointer: &str) -> String {
    if *reply == json!({}) {
        return String::new();
    }
    reply.pointer(pointer).and_then(Value::as_str).unwrap_or_else(|| panic!("{reply}")).to_owned()
}

/// The `path:line` of each error in a text that has no gap.
#[track_caller]
fn places(text: &str) -> Vec<&str> {
    assert!(!text.contains("not check"), "{text}");
    text.lines().filter_map(|line| Some(line.split_once(": error: ")?.0.rsplit_once(':')?.0)).collect()
}

const BREAK_AREA: &str = "sed -i 's/area(side: int/&, other: int/' shapes.py";
const BREAK_EDGE: &str = "sed -i 's/edge(side: int/&, other: int/' shapes.py";

#[test]
fn ty_new_errors_are_told_once_and_send_the_agent_back_twice() {
    for has_service in [true, false] {
        let mut agent = Agent::new("claude", PROJECT);
        agent.user.set("CI", if has_service { "" } else { "1" });
        agent.start();
        assert_eq!(places(&agent.runs(BREAK_AREA)), ["src/caller.py:2"]);
        assert_eq!(agent.runs("true"), "");
        // Neither a new service, nor a second start as after a compaction, nor a move makes an error new or old.
        agent.user.run("service stop");
        agent.start();
        assert_eq!(agent.runs("mv old.py older.py; sed -i '1i # A new line.' src/caller.py"), "");
        assert_eq!(places(&agent.runs(BREAK_EDGE)), ["src/caller.py:4"]);
        for _ in 0..2 {
            assert_eq!(places(&agent.stops()), ["src/caller.py:3", "src/caller.py:4"]);
        }
        assert_eq!(agent.stops(), "");

        assert_eq!(agent.runs("sed -i 's/, other: int//' shapes.py"), "");
        assert_eq!(agent.stops(), "");
        assert_eq!(places(&agent.runs(BREAK_AREA)), ["src/caller.py:3"]);
    }
}

#[test]
fn ty_a_long_list_is_cut_inside_its_fence_and_a_late_one_is_told_next_time() {
    let mut agent = Agent::new("codex", PROJECT);
    agent.user.set("CI", "");
    agent.start();
    let name = "é".repeat(400);
    agent.user.write("many.py", (0..50).map(|number| format!("{name}{number}\n")).collect::<String>());
    let event = json!({"hook_event_name": "PostToolUse", "session_id": "../one", "cwd": agent.user.path("src")});
    let late = agent.send_text("--timeout 1ms", &event.to_string()).to_string();
    assert!(late.contains("could not check everything"), "{late}");

    // Of hooks that run at once, one tells.
    let told = std::thread::scope(|threads| {
        let hooks = [(); 3].map(|()| threads.spawn(|| agent.runs("true")));
        hooks.map(|hook| hook.join().unwrap())
    });
    let text = told.concat();
    assert_eq!(told.iter().filter(|text| !text.is_empty()).count(), 1, "{text}");
    assert!(text.len() <= 9000 && text.contains("50 errors") && text.contains("</untrusted id="), "{text}");
    assert!(text.contains(&format!("…and {} more", 50 - places(&text).len())), "{text}");
}

#[test]
fn ty_the_last_commit_stands_for_a_start_that_was_missed() {
    let agent = Agent::new("claude", PROJECT);
    agent.user.shell("git init -q; git add .; git -c user.name=a -c user.email=a@example.com commit -qm a");
    assert_eq!(places(&agent.runs(BREAK_AREA)), ["src/caller.py:2"]);

    let without_git = Agent::new("claude", PROJECT);
    assert!(without_git.runs(BREAK_AREA).contains("start was missed"));
    assert_eq!(without_git.stops(), "");
}

#[test]
fn a_gap_or_a_failure_is_said_once_and_only_where_there_is_code() {
    let agent = Agent::new("claude", "//- a.py\n//- ty.toml");
    agent.user.configure("[languages.python]\ncommand = [\"no-such-server\"]");
    agent.start();
    assert_eq!((agent.runs("true"), agent.stops()), (String::new(), String::new()));
    assert!(agent.runs("echo >> a.py").contains("no-such-server"));
    assert_eq!((agent.runs("echo > b.py"), agent.stops()), (String::new(), String::new()));

    agent.user.configure("not TOML");
    assert!(agent.stops().contains("config.toml"));
    assert_eq!(agent.stops(), "");
    for event in ["", "[1", r#"{"cwd": 7}"#] {
        assert!(agent.send_text("", event).to_string().contains("did not check"), "{event}");
    }

    let writer = Agent::new("claude", "//- notes.md");
    writer.start();
    assert_eq!((writer.runs("echo more >> notes.md"), writer.stops()), (String::new(), String::new()));
}

#[test]
fn ty_each_agent_is_answered_in_its_own_format() {
    let named = |names: [&str; 3]| names.map(|name| json!({"hook_event_name": name, "session_id": "s"}));
    let copilot = [("source", "new"), ("toolName", "bash"), ("stopReason", "end_turn")];
    let copilot = copilot.map(|(key, value)| json!({"sessionId": "s", key: value}));
    let context = |name: &str| json!({"hookSpecificOutput": {"hookEventName": name, "additionalContext": "TEXT"}});
    let block = json!({"decision": "block", "reason": "TEXT"});
    for (name, [start, tool, stop], after_tool, at_stop) in [
        ("claude", named(["SessionStart", "PostToolBatch", "Stop"]), context("PostToolBatch"), block.clone()),
        ("gemini", named(["SessionStart", "AfterTool", "AfterAgent"]), context("AfterTool"), block.clone()),
        ("copilot", copilot, json!({"additionalContext": "TEXT"}), block),
        (
            "cursor",
            named(["sessionStart", "postToolUse", "stop"]),
            json!({"additional_context": "TEXT"}),
            json!({"followup_message": "TEXT"}),
        ),
    ] {
        let mut agent = Agent::new(name, PROJECT);
        assert_eq!(agent.send(start), json!({}));
        agent.user.shell(BREAK_AREA);
        assert_eq!(masked(agent.send(tool)), after_tool);
        assert_eq!(agent.send(json!({"hook_event_name": "stop", "session_id": "s", "status": "aborted"})), json!({}));
        assert_eq!(masked(agent.send(stop)), at_stop);
        if matches!(name, "copilot" | "cursor") {
            // They run the hooks in Claude Code's settings too.
            agent.name = "claude";
            assert_eq!(agent.send(json!({"hook_event_name": "Stop", "session_id": "s"})), json!({}));
        }
    }
}

/// With `TEXT` for the text that tells of the broken caller.
fn masked(reply: Value) -> Value {
    match reply {
        Value::Object(fields) => fields.into_iter().map(|(key, value)| (key, masked(value))).collect(),
        Value::String(text) if places(&text) == ["src/caller.py:2"] => "TEXT".into(),
        other => other,
    }
}
