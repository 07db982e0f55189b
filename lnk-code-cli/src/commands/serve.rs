//! `serve`: the MCP server for a host that supplies the servers and the sandbox.

use std::process::ExitCode;

use lnk_code_core::{Baseline, Sandbox, ServerPool, ServerSpec};

use crate::args::Serve;
use crate::base::Failure;
use crate::mcp::{self, JsonIn, Languages};
use crate::service::LocalService;

pub(super) fn run(args: Serve) -> Result<ExitCode, Failure> {
    let mut specs = ServerSpec::from_json(&args.servers)?;
    for (language, _) in &args.unavailable {
        if !specs.iter().any(|spec| spec.language() == language) {
            return Err(Failure::new(format!("--unavailable names {language:?}, which --servers lacks: add it there")));
        }
    }
    let mut languages = Languages::default();
    for spec in &mut specs {
        match args.unavailable.iter().rfind(|(language, _)| language == spec.language()) {
            Some((language, reason)) => {
                languages.add_unavailable(language, reason);
                *spec = spec.clone().unavailable(reason);
            }
            None if spec.is_turned_off() => languages.add_unavailable(spec.language(), "turned off"),
            None => languages.add_available(spec.language(), None),
        }
    }

    let mut pool =
        ServerPool::builder().sandbox(Sandbox::command(args.sandbox)?).servers(specs).usual_deadline(args.timeout);
    for (name, value) in args.var {
        pool = pool.variable(name, value);
    }
    let workspace = pool.programs_path(args.programs_path).build()?.workspace(args.files)?;
    let service = LocalService::new(workspace, args.timeout).with_baseline(&Baseline::new());
    service.begin();
    mcp::serve(&service, &languages, JsonIn::StructuredContent)?;
    Ok(ExitCode::SUCCESS)
}
