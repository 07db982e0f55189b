//! The arguments of `service`.

use std::path::PathBuf;

use argh::FromArgs;
use lnk_code_core::Sandbox;

use super::Command;
use super::flags::with_shared_flags;
use crate::service::Settings;

/// Show, start or stop the background services, which keep each project's servers warm.
#[derive(FromArgs)]
#[argh(
    subcommand,
    name = "service",
    help_triggers("-h", "--help"),
    example = "{command_name} status\n{command_name} stop"
)]
pub(super) struct Service {
    #[argh(subcommand)]
    action: Action,
}

#[derive(FromArgs)]
#[argh(subcommand)]
enum Action {
    Status(Status),
    Start(Start),
    Stop(Stop),
    Run(Run),
}

/// Show each running service, with its project, its servers and their memory.
#[derive(FromArgs)]
#[argh(subcommand, name = "status", help_triggers("-h", "--help"), example = "{command_name}")]
struct Status {
    /// only this project's (default: all of yours)
    #[argh(option, arg_name = "folder")]
    files: Option<PathBuf>,
    /// print them as JSON
    #[argh(switch)]
    json: bool,
}

with_shared_flags! {
    timeout_help = "how long to wait for the service (default: 10s)";

    /// Have a project's servers load in the background, and return at once. With --session, take its baseline too.
    #[argh(name = "start", example = "{command_name}\n{command_name} --session refactoring")]
    struct Start {}
}

/// Stop the running services and their servers. The next call starts one again.
#[derive(FromArgs)]
#[argh(
    subcommand,
    name = "stop",
    help_triggers("-h", "--help"),
    example = "{command_name}\n{command_name} --files .",
    error_code(2, "a service could not be stopped")
)]
struct Stop {
    /// only this project's (default: all of yours)
    #[argh(option, arg_name = "folder")]
    files: Option<PathBuf>,
}

/// Be a service. The other commands run this when they need one.
#[derive(FromArgs)]
#[argh(subcommand, name = "run", help_triggers("-h", "--help"))]
struct Run {
    /// the name under which its client will look for it
    #[argh(positional)]
    name: String,
    /// the project's folder
    #[argh(option, arg_name = "folder")]
    files: PathBuf,
    /// your configuration
    #[argh(option, arg_name = "file")]
    config: PathBuf,
    /// auto, bubblewrap or landlock
    #[argh(option, arg_name = "name")]
    sandbox: Sandbox,
}

impl Service {
    pub(super) fn into_command(self) -> Command {
        match self.action {
            Action::Status(args) => Command::ServiceStatus { project: args.files, as_json: args.json },
            Action::Start(args) => Command::ServiceStart(args.settings()),
            Action::Stop(args) => Command::ServiceStop { project: args.files },
            Action::Run(args) => {
                let settings = Settings {
                    root: args.files,
                    config_file: Some(args.config),
                    sandbox: Some(args.sandbox),
                    ..Settings::default()
                };
                Command::ServiceRun { name: args.name, settings }
            }
        }
    }
}
