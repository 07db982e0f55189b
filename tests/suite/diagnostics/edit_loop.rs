//! A short run of the bench's edit loop, through the binary.

use std::process::Command;

use lnk_testkit::{EditLoop, McpClient, Project, Watchdog, require_program};

use crate::support::Server;

const BINARY: &str = env!("CARGO_BIN_EXE_lnk-link-code");
const EDITS: usize = 40;

on_servers!(random_edits_get_no_wrong_answer);
fn random_edits_get_no_wrong_answer(server: Server) {
    check_edits(server, EditLoop::new(1, EDITS));
}

// Not pyright: a change to the file that its configuration extends is missed.
on_servers!(configuration_edits_get_no_wrong_answer: rust_analyzer, gopls, ty, typescript_language_server, tsc, clangd);
fn configuration_edits_get_no_wrong_answer(server: Server) {
    check_edits(server, EditLoop::new(1, EDITS).with_configuration_edits());
}

fn check_edits(server: Server, edits: EditLoop) {
    require_program(server.program());
    let _watchdog = Watchdog::start();
    let folder = tempfile::Builder::new().prefix("suite").tempdir().unwrap();
    let mut project = Project::generate(folder.path().join("project"), server.language(), 6).unwrap();
    let mut serve = Command::new(BINARY);
    serve.args(["serve", "--timeout", "270s", "--servers", &server.spec(false), "--files"]).arg(project.root());
    serve.arg("--programs-path").arg(std::env::var_os("PATH").unwrap()).args(["--", BINARY, "sandbox", "run"]);
    let client = McpClient::spawn(&mut serve).unwrap();
    let tally = edits.run(&mut project, |question| client.errors(question.file)).unwrap();
    assert!(tally.right.len() == EDITS && tally.unconfirmed == 0, "{tally}");
}
