//! The command of every tool: makes one call, prints the answer, and gives the exit code.

use std::process::ExitCode;

use crate::base::{Exit, Failure, limits};
use crate::protocol::{Findings, Request, Response};
use crate::render::{self, Format, Spinner};
use crate::service::{CallOptions, Client, Service, Settings};

pub(super) fn run(request: &Request, settings: Settings, format: Format) -> Result<ExitCode, Failure> {
    let service = Client::new(settings, limits::COMMAND_TIMEOUT)?.announcing_a_start();
    let spinner = Spinner::new();
    let options =
        CallOptions { on_progress: Some(spinner.on_progress()), max_items: Some(usize::MAX), ..Default::default() };
    let response = service.call(request, &options).map_err(|failure| render::failure_for(failure, format))?;
    drop(spinner);
    render::print(&response, format, service.config().folder())?;
    Ok(exit_code(&response).into())
}

/// An error that was found is certain, whatever else was not checked.
fn exit_code(response: &Response) -> Exit {
    match &response.findings {
        Findings::Diagnostics(diagnostics) if diagnostics.errors > 0 => Exit::ErrorsFound,
        _ if response.completeness.is_complete() => Exit::Clean,
        _ => Exit::Failed,
    }
}
