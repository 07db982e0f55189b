//! `mcp`: the MCP server for any client, with the built-in servers and sandbox.

use std::path::Path;
use std::process::ExitCode;
use std::thread;

use lnk_code_core::{Cancel, Config, Options};

use crate::base::{Failure, limits};
use crate::mcp::{self, JsonIn, Languages};
use crate::service::{Client, Session, Settings};

pub(super) fn run(settings: Settings) -> Result<ExitCode, Failure> {
    let has_named_session = settings.session.is_some();
    let mut client = Client::new(settings, limits::MCP_TIMEOUT)?;
    if !has_named_session {
        client = client.in_session(Session::private());
    }
    let config = client.config();
    // A bad `--exclude` or `.lnk-code.toml` is reported at the start, and not only by each call.
    let _ = config.apply(Options::default())?;
    // Before the first reply, after which the agent may edit.
    client.begin();
    let ended = Cancel::new();
    thread::scope(|threads| {
        // An agent connects long before it asks. Without this thread, its first call starts the servers.
        let _ = thread::Builder::new().spawn_scoped(threads, || client.warm(&ended));
        let served = mcp::serve(&client, &find_servers(config, config.folder()), JsonIn::Meta);
        ended.cancel();
        served
    })?;
    Ok(ExitCode::SUCCESS)
}

fn find_servers(config: &Config, root: &Path) -> Languages {
    let mut languages = Languages::default();
    for spec in config.languages() {
        match spec.locate(root) {
            Ok(Some(program)) => languages.add_available(spec.language(), program.file_name()),
            Ok(None) => languages.add_unavailable(spec.language(), "turned off"),
            Err(_) => languages.add_unavailable(spec.language(), "no server found"),
        }
    }
    languages
}
