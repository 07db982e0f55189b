//! `mcp`: the MCP server for any client, with the built-in servers and sandbox.

use std::path::Path;
use std::process::ExitCode;
use std::thread;

use lnk_code_core::{Cancel, Config, Options};

use crate::base::{Failure, limits};
use crate::mcp::{self, JsonIn, Languages};
use crate::service::{ReloadingClient, Settings};

pub(super) fn run(settings: Settings) -> Result<ExitCode, Failure> {
    let service = ReloadingClient::new(settings, limits::MCP_TIMEOUT)?;
    let client = service.client()?;
    // A bad `--exclude` or `.lnk-code.toml` is reported at the start, and not only by each call.
    let _ = client.config().apply(Options::default())?;
    // Before the first reply, after which the agent may edit.
    client.begin();
    let languages = find_servers(client.config(), client.config().folder());
    let ended = Cancel::new();
    thread::scope(|threads| {
        // An agent connects long before it asks. Without this thread, its first call starts the servers.
        let ended = &ended;
        let _ = thread::Builder::new().spawn_scoped(threads, move || client.warm(ended));
        let served = mcp::serve(&service, &languages, JsonIn::Meta);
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
