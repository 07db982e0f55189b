//! The service that answers in this process, by calling the core's `Workspace`.

use std::time::Duration;

use lnk_code_core::{Baseline, Cancel, Config, Occasion, Options, Position, Scope, Severity, Workspace};

use super::{CallOptions, Service, from_core};
use crate::base::{Failure, limits};
use crate::protocol::{self, Progress, Request, Response, Target};

pub(crate) struct LocalService {
    workspace: Workspace,
    /// What all calls share: the timeout and the baseline.
    options: Options,
    config: Option<Config>,
}

impl LocalService {
    /// Reads no configuration file.
    pub(crate) fn new(workspace: Workspace, timeout: Duration) -> LocalService {
        LocalService { workspace, options: Options::default().deadline(timeout), config: None }
    }

    /// `default_timeout` holds unless the configuration sets one.
    pub(crate) fn from_config(config: Config, default_timeout: Duration) -> Result<LocalService, Failure> {
        Ok(LocalService::new(config.workspace()?, default_timeout).with_config(config))
    }

    /// Takes the timeout and the paths to leave out from this configuration.
    pub(super) fn with_config(self, config: Config) -> LocalService {
        LocalService { config: Some(config), ..self }
    }

    /// Marks the diagnostics that are new since this baseline's earlier calls, and counts those that were fixed.
    pub(crate) fn with_baseline(self, baseline: &Baseline) -> LocalService {
        LocalService { options: self.options.baseline(baseline), ..self }
    }

    /// Begins the baseline with the files as they are now. If that fails, the first call begins it.
    pub(crate) fn begin(&self) {
        if let Ok(options) =
            self.options(&CallOptions { timeout: Some(limits::SESSION_START), ..CallOptions::default() })
        {
            let _ = self.workspace.begin(&options);
        }
    }

    /// Returns when the servers have started. It is a call that reports a server that fails.
    pub(super) fn warm(&self, cancel: &Cancel) {
        if let Ok(options) = self.options(&CallOptions { cancel: Some(cancel.clone()), ..CallOptions::default() }) {
            let _ = self.workspace.warm(&options);
        }
    }

    /// Checks the whole project, so that the baseline knows the problems that it has now.
    pub(super) fn take_baseline(&self, cancel: &Cancel) {
        if let Ok(options) = self.options(&CallOptions { cancel: Some(cancel.clone()), ..CallOptions::default() }) {
            let _ = self.workspace.diagnostics(&Scope::all(), &options);
        }
    }

    pub(crate) fn workspace(&self) -> &Workspace {
        &self.workspace
    }

    /// The core's options for one call.
    pub(crate) fn options(&self, call: &CallOptions) -> Result<Options, Failure> {
        let mut options = self.options.clone();
        // This reads `.lnk-code.toml` again, so that a path that an agent has just excluded counts at its next call.
        if let Some(config) = &self.config {
            options = config.apply(options)?;
        }
        if let Some(timeout) = call.timeout {
            options = options.deadline(timeout);
        }
        if let Some(cancel) = &call.cancel {
            options = options.cancel(cancel);
        }
        if let Some(on_progress) = call.on_progress.clone() {
            options = options.on_progress(move |progress| {
                on_progress(&Progress { message: progress.message.clone(), elapsed: progress.elapsed });
            });
        }
        if let Some(max_items) = call.max_items {
            options = options.limit(max_items);
        }
        Ok(options)
    }
}

impl Service for LocalService {
    fn call(&self, request: &Request, call: &CallOptions) -> Result<Response, Failure> {
        let workspace = &self.workspace;
        let options = self.options(call)?;
        Ok(match request {
            Request::Diagnostics { file_path, severity, since, offset } => {
                let mut options = options.severity(*severity).offset(or_zero(offset));
                if let Some(revision) = since {
                    options = options.since(revision);
                }
                let answer = workspace.diagnostics(&scope(file_path), &options)?;
                let scope = match file_path.clone() {
                    None => protocol::Scope::Workspace,
                    Some(path) if workspace.folder().join(&path) == workspace.folder() => protocol::Scope::Workspace,
                    Some(path) if workspace.folder().join(&path).is_dir() => protocol::Scope::Folder(path),
                    Some(path) => protocol::Scope::File(path),
                };
                from_core::diagnostics(answer, scope, *severity)
            }
            Request::News { is_stopping } => {
                let occasion = if *is_stopping { Occasion::BeforeStop } else { Occasion::AfterEdit };
                from_core::diagnostics(workspace.news(occasion, &options)?, protocol::Scope::Workspace, Severity::Error)
            }
            Request::Definition { target, context, offset } => {
                let options = options.context(or_zero(context)).offset(or_zero(offset));
                from_core::places(workspace.definition(&core_target(target)?, &options)?, "definition")
            }
            Request::References { target, context, offset } => {
                let options = options.context(or_zero(context)).offset(or_zero(offset));
                from_core::places(workspace.references(&core_target(target)?, &options)?, "references")
            }
            Request::Implementations { target, context, offset } => {
                let options = options.context(or_zero(context)).offset(or_zero(offset));
                from_core::places(workspace.implementations(&core_target(target)?, &options)?, "implementations")
            }
            Request::Callers { target, depth, context, offset } => {
                let depth = depth.unwrap_or(1) as usize;
                let options = options.depth(depth).context(or_zero(context)).offset(or_zero(offset));
                from_core::places(workspace.callers(&core_target(target)?, &options)?, "callers")
            }
            Request::Symbols { query, file_path, depth, offset } => {
                let options = options.outline_depth(depth.map_or(usize::MAX, |it| it as usize)).offset(or_zero(offset));
                from_core::symbols(match (query, file_path) {
                    (Some(query), _) => workspace.symbols(query, &scope(file_path), &options)?,
                    (None, Some(file)) => workspace.outline(file, &options)?,
                    (None, None) => {
                        return Err(Failure::new("send query to search the project, or file_path for an outline"));
                    }
                })
            }
            Request::Hover { target } => from_core::hover(workspace.hover(&core_target(target)?, &options)?),
            Request::Rename { target, new_name } => {
                from_core::patch(workspace.rename(&core_target(target)?, new_name, &options)?)
            }
            Request::Move { file_path, new_path } => {
                from_core::patch(workspace.move_path(file_path, new_path, &options)?)
            }
            Request::Fixes { file_path, line, offset } => {
                from_core::fixes(workspace.fixes(file_path, *line, &options.offset(or_zero(offset)))?)
            }
        })
    }
}

fn or_zero(count: &Option<u32>) -> usize {
    count.unwrap_or(0) as usize
}

fn scope(file_path: &Option<String>) -> Scope {
    match file_path {
        Some(path) => Scope::path(path),
        None => Scope::all(),
    }
}

fn core_target(target: &Target) -> Result<lnk_code_core::Target, Failure> {
    match (&target.symbol, &target.file_path, target.line, target.character) {
        (Some(name), None, None, None) => Ok(lnk_code_core::Target::symbol(name)),
        (Some(name), Some(file), None, None) => Ok(lnk_code_core::Target::symbol_in(name, file)),
        (Some(name), Some(file), Some(line), None) => Ok(lnk_code_core::Target::symbol_on_line(name, file, line)),
        (None, Some(file), Some(line), Some(character)) => {
            Ok(lnk_code_core::Target::position(file, Position::new(line, character)?))
        }
        _ => Err(Failure::new(
            "these arguments name no target. Send one of: symbol; symbol and file_path; symbol, file_path and \
             line; or file_path, line and character with no symbol",
        )),
    }
}
