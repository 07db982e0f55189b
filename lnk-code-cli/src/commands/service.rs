//! `service`: shows, starts, stops and runs the background services.

use std::io;
use std::path::Path;
use std::process::ExitCode;
use std::time::Duration;

use indicatif::{HumanBytes, HumanDuration};
use serde_json::json;

use crate::base::{Exit, Failure, counted, escape, limits, output};
use crate::service::background::{self, Fleet, Member, Status};
use crate::service::{Client, Settings};

const NONE_RUNNING: &str = "No service is running.\n";

pub(super) fn run(name: &str, settings: Settings) -> Result<ExitCode, Failure> {
    background::run(name, settings)?;
    Ok(ExitCode::SUCCESS)
}

pub(super) fn start(settings: Settings) -> Result<ExitCode, Failure> {
    Client::new(settings, limits::COMMAND_TIMEOUT)?.announcing_a_start().start_in_background()?;
    Ok(ExitCode::SUCCESS)
}

pub(super) fn status(project: Option<&Path>, as_json: bool) -> Result<ExitCode, Failure> {
    let mut services = Vec::new();
    let mut exit = Exit::Clean;
    for member in members(project)? {
        match member.status {
            Ok(status) => services.push(status),
            Err(error) => exit = report("asked", &member.name, &error),
        }
    }
    if as_json {
        output::print(&format!("{}\n", json!({"services": services})))?;
    } else if !services.is_empty() {
        output::print(&(services.iter().map(describe).collect::<String>() + &total(&services)))?;
    } else if matches!(exit, Exit::Clean) {
        output::print(NONE_RUNNING)?;
    }
    Ok(exit.into())
}

pub(super) fn stop(project: Option<&Path>) -> Result<ExitCode, Failure> {
    let members = members(project)?;
    if members.is_empty() {
        output::print(NONE_RUNNING)?;
    }
    let mut exit = Exit::Clean;
    for Member { name, status } in members {
        match status.and_then(|status| Fleet::open()?.stop(&name).map(|()| status)) {
            Ok(status) => output::print(&format!("Stopped the service of {}.\n", escape::path(&status.project)))?,
            Err(error) => exit = report("stopped", &name, &error),
        }
    }
    Ok(exit.into())
}

fn members(project: Option<&Path>) -> Result<Vec<Member>, Failure> {
    let resolve = |project: &Path| {
        project.canonicalize().map_err(|error| Failure::new(format!("cannot find {}: {error}", escape::path(project))))
    };
    let project = project.map(resolve).transpose()?;
    match Fleet::open().and_then(|fleet| fleet.members(project.as_deref())) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(Vec::new()),
        other => other.map_err(|error| Failure::new(error.to_string())),
    }
}

fn report(verb: &str, name: &str, error: &io::Error) -> Exit {
    let (name, cause) = (escape::label(name), escape::line(&error.to_string()));
    output::eprint(&format!(
        "error: the service {name} could not be {verb}: {cause}. Try where it was started, or end the process whose \
         command line has that name\n"
    ));
    Exit::Failed
}

fn describe(service: &Status) -> String {
    let (project, sessions) = (escape::path(&service.project), counted(service.sessions, "session"));
    let mut text = format!("{project}: process {}, {sessions}, {}\n", service.pid, activity(service.idle_seconds));
    for server in &service.servers {
        text += &format!(
            "  {} for {} in {}: {}, {}\n",
            escape::label(&server.program),
            escape::label(&server.language),
            escape::path(&server.root),
            HumanBytes(server.memory_bytes),
            activity(server.idle_seconds),
        );
    }
    text
}

fn total(services: &[Status]) -> String {
    let sizes: Vec<u64> = services.iter().flat_map(|service| &service.servers).map(|it| it.memory_bytes).collect();
    let bytes = HumanBytes(sizes.iter().copied().fold(0, u64::saturating_add));
    let mut text = format!("{}, {}: {bytes}", counted(services.len(), "service"), counted(sizes.len(), "server"));
    if let Some(budget) = services.iter().filter_map(|service| service.memory_budget_bytes).min() {
        text += &format!(", of a budget of {}", HumanBytes(budget));
    }
    text + "\n"
}

fn activity(idle_seconds: Option<f64>) -> String {
    match idle_seconds.and_then(|seconds| Duration::try_from_secs_f64(seconds).ok()) {
        Some(idle) => format!("idle for {}", HumanDuration(idle)),
        None => "in use".to_owned(),
    }
}
