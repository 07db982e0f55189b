//! `setup`: what it writes in each agent's files, and what it leaves alone.

use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};

use serde_json::{Value, json};

use crate::support::{TOOL, User, names_in};

/// One who has the program on `PATH`, in `~/bin`.
fn user(fixture: &str) -> User {
    let mut user = User::new(&format!("{fixture}\n//- ~/bin/lnk-link-code -> {TOOL}"));
    user.set("PATH", user.path("~/bin"));
    user
}

fn read(user: &User, name: &str) -> String {
    fs::read_to_string(user.path(name)).unwrap()
}

fn read_json(user: &User, name: &str) -> Value {
    serde_json::from_str(&read(user, name).replace(user.home.to_str().unwrap(), "~")).unwrap()
}

#[test]
fn every_installed_agent_is_set_up_once_and_removal_leaves_nothing() {
    let user = user("");
    user.run("setup").exits(2).says("no agent was found");
    user.run("setup vim").exits(2).says("use one of claude, codex");
    for agent in ["claude", "codex", "gemini", "copilot", "opencode"] {
        user.write(&format!("~/bin/{agent}"), "#!/bin/sh");
    }
    fs::create_dir(user.path("~/.cursor")).unwrap();

    user.run("setup --dry-run").exits(0).says("~/.claude.json: would set up the MCP server");
    assert!(!user.path("~/.claude.json").exists());
    user.run("setup").exits(0).says("type /hooks");
    user.run("setup").exits(0).says("Nothing was changed.");

    let command = |agent: &str| format!("~/bin/lnk-link-code hook {agent}");
    assert_eq!(
        read_json(&user, "~/.gemini/settings.json")["hooks"]["AfterAgent"],
        json!([{"hooks": [{"type": "command", "command": command("gemini"), "timeout": 180_000}]}])
    );
    assert_eq!(
        read_json(&user, "~/.copilot/hooks/link-code.json")["hooks"]["postToolUse"],
        json!([{"type": "command", "command": command("copilot"), "timeoutSec": 60}])
    );
    let cursor = read_json(&user, "~/.cursor/hooks.json");
    assert_eq!((&cursor["version"], &cursor["hooks"]["stop"][0]["command"]), (&json!(1), &json!(command("cursor"))));
    let opencode = read_json(&user, "~/.config/opencode/opencode.json");
    assert_eq!(opencode["mcp"]["link-code"]["command"], json!(["~/bin/lnk-link-code", "mcp"]));

    user.run("setup claude --stop-only").exits(0);
    let hooks = read_json(&user, "~/.claude/settings.json")["hooks"].take();
    assert_eq!(hooks.as_object().unwrap().keys().collect::<Vec<_>>(), ["SessionStart", "Stop"]);

    user.run("setup --remove").exits(0);
    assert_eq!(user.home.read_dir().unwrap().count(), ["bin", "project"].len());
}

#[test]
fn other_settings_and_comments_stay_byte_for_byte() {
    let json = "{\n\t// Mine.\n\t\"theme\": \"dark\", /* é */\n\t\"hooks\": {\n\t\t\"AfterTool\": [\n\t\t\t\
                {\"hooks\": [{\"command\": \"format\"}]}\n\t\t]\n\t}\n}\n";
    let toml = "# Mine.\nmodel = \"m\"  # é\n\n[mcp_servers.other]\ncommand = \"x\"\n\n[tui]\nwide = true\n";
    for saved in [|text: &str| text.to_owned(), |text: &str| format!("\u{feff}{}", text.replace('\n', "\r\n"))] {
        let user = user("//- ~/.gemini/settings.json -> ../dotfiles/gemini.json");
        let files = [("~/dotfiles/gemini.json", saved(json)), ("~/.codex/config.toml", saved(toml))];
        for (name, text) in &files {
            user.write(name, text);
            fs::set_permissions(user.path(name), fs::Permissions::from_mode(0o640)).unwrap();
        }
        user.run("setup").exits(0);
        assert!(user.path("~/.gemini/settings.json").is_symlink());
        for (name, text) in &files {
            let now = read(&user, name);
            assert!(now.contains("link-code") && text.lines().all(|line| now.contains(line)), "{now}");
            assert_eq!(now.matches('\n').count() == now.matches("\r\n").count(), text.contains('\r'));
            assert_eq!(user.path(name).metadata().unwrap().permissions().mode() & 0o777, 0o640);
        }
        user.run("setup --remove").exits(0);
        for (name, text) in &files {
            assert_eq!(&read(&user, name), text);
        }
    }
}

#[test]
fn a_file_that_is_broken_or_not_ours_is_left_alone_and_the_rest_is_done() {
    let files = [
        ("~/.claude/settings.json", "{\"a\": 1 \"b\": 2}", "it is not valid JSON"),
        ("~/.codex/config.toml", "a = 1\nkey = secret\n", "on line 2"),
        ("~/.gemini/settings.json", "{\"hooks\": []}", "hooks in it is not an object"),
        ("~/.cursor/mcp.json", r#"{"mcpServers": {"link-code": {"command": "other"}}}"#, "runs another program"),
        ("~/.config/opencode/plugins/link-code.js", "// Mine.", "`setup` did not write it"),
    ];
    let user = user("");
    for (name, text, _) in files {
        user.write(name, text);
    }
    let outcome = user.run("setup");
    outcome.exits(2).says("~/.claude.json: set up the MCP server");
    assert!(!outcome.stdout.contains("secret"));
    user.run("setup --remove").exits(2);
    for (name, text, reason) in files {
        outcome.says(&format!("{name}: left alone")).says(reason);
        assert_eq!(read(&user, name), text);
    }
}

#[test]
fn a_program_in_a_build_folder_is_copied_and_the_users_own_arguments_are_kept() {
    let mut user = User::new(
        r#"//- ~/.gemini/settings.json
        {"mcpServers": {"link-code": {"command": "/gone/lnk-link-code", "args": ["mcp", "--exclude", "x"]}},
         "hooks": {"AfterTool": [{"hooks": [{"command": "/gone/lnk-link-code hook gemini --timeout 3s"}]}]}}"#,
    );
    user.set("XDG_DATA_HOME", user.path("~/it's $here"));
    user.run("setup gemini").exits(0).says("a copy");
    let settings = read_json(&user, "~/.gemini/settings.json");
    let copy = "~/it's $here/lnk-code/lnk-link-code";
    assert_eq!(settings["mcpServers"]["link-code"], json!({"command": copy, "args": ["mcp", "--exclude", "x"]}));
    let hook = settings["hooks"]["AfterTool"][0]["hooks"][0]["command"].as_str().unwrap();
    assert!(hook.ends_with(" hook gemini --timeout 3s"), "{hook}");
    user.shell(&format!("{} --help", hook.replace('~', user.home.to_str().unwrap())));

    user.run("setup --remove").exits(0);
    assert!(!user.path(copy).exists());
}

#[test]
fn a_projects_files_can_be_shared_and_cannot_lead_elsewhere() {
    let user = user("//- ~/elsewhere/note");
    symlink(user.path("~/elsewhere"), user.path(".gemini")).unwrap();
    user.run("setup claude codex gemini --project").exits(2).says("out of the project");
    assert_eq!(names_in(&user.path("~/elsewhere")), ["note"]);

    // The plugin holds just what `setup` writes.
    let plugin = |name: &str| format!("{}/../plugin/{name}", env!("CARGO_MANIFEST_DIR"));
    for (written, shipped) in [
        (".mcp.json", ".mcp.json"),
        (".claude/settings.json", "hooks/claude.json"),
        (".codex/hooks.json", "hooks/codex.json"),
    ] {
        assert_eq!(read_json(&user, written), read_json(&user, &plugin(shipped)));
    }
    for manifest in [".claude-plugin/plugin.json", ".codex-plugin/plugin.json"] {
        assert_eq!(read_json(&user, &plugin(manifest))["version"], env!("CARGO_PKG_VERSION"));
    }
}
