//! `mcp`: the MCP server for any client, with the built-in servers and sandbox.

use std::path::Path;
use std::process::ExitCode;

use lnk_code_core::Config;

use crate::base::{Failure, limits};
use crate::mcp::{self, JsonIn, Languages};
use crate::service::{CallOptions, LocalService, Settings};

pub(super) fn run(settings: Settings) -> Result<ExitCode, Failure> {
    let config = settings.load_config()?;
    let service = LocalService::from_config(config.clone(), limits::MCP_TIMEOUT)?.with_baseline();
    // A bad `--exclude` or `.lnk-code.toml` is reported at the start, and not only by each call.
    let _ = service.options(&CallOptions::default())?;
    mcp::serve(&service, &find_servers(&config, service.workspace().folder()), JsonIn::Meta)?;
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
