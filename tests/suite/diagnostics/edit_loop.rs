//! A short run of the bench's edit loop, through the binary.

use std::process::Command;

use lnk_testkit::{EditLoop, McpClient, Project, Watchdog, require_program};

use crate::support::Server;

const BINARY: &str = env!("CARGO_BIN_EXE_lnk-link-code");

on_servers!(random_edits_get_no_wrong_answer);
fn random_edits_get_no_wrong_answer(server: Server) {
    require_program(server.program());
    let _watchdog = Watchdog::start();
    let folder = tempfile::Builder::new().prefix("suite").tempdir().unwrap();
    let mut project = Project::generate(folder.path().join("project"), server.language(), 6).unwrap();
    let mut serve = Command::new(BINARY);
    serve.args(["serve", "--timeout", "270s", "--servers", &server.spec(false), "--files"]).arg(project.root());
    serve.arg("--programs-path").arg(std::env::var_os("PATH").unwrap()).args(["--", BINARY, "sandbox", "run"]);
    let client = McpClient::spawn(&mut serve).unwrap();
    let tally = EditLoop::new(1, 40).run(&mut project, |question| client.errors(question.file)).unwrap();
    assert!(tally.right.len() == 40 && tally.unconfirmed == 0, "{tally}");
}
