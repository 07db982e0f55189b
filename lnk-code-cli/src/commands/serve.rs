//! `serve`: the MCP server for a host that supplies the servers and the sandbox.

use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Duration;

use argh::FromArgs;
use lnk_code_core::{Options, Sandbox, ServerPool, ServerSpec};

use crate::NAME;
use crate::arguments::duration;
use crate::failure::Failure;
use crate::mcp::{self, DataIn, Languages, Service};

/// Serve MCP over stdio for a host that supplies the servers and the sandbox.
#[derive(FromArgs)]
#[argh(
    subcommand,
    name = "serve",
    help_triggers("-h", "--help"),
    example = "{command_name} --files . --programs-path \"$PATH\" --timeout 270s \\\n  --servers '{{\"go\":{{\"command\":[\"gopls\"],\"files\":[\"go\"],\"roots\":[\"go.mod\"]}}}}' \\\n  -- lnk-link-code sandbox run"
)]
pub(crate) struct Serve {
    /// the folder to answer about
    #[argh(option, arg_name = "folder")]
    files: PathBuf,
    /// where the servers' programs are, written like PATH
    #[argh(option, arg_name = "path")]
    programs_path: String,
    /// how long a call may take, a server's start included
    #[argh(option, arg_name = "time", from_str_fn(duration))]
    timeout: Duration,
    /// a JSON object from language name to its command, files, roots and settings
    #[argh(option, arg_name = "json")]
    servers: String,
    /// a language whose calls are refused, and why; may be repeated
    #[argh(option, arg_name = "language=why", from_str_fn(pair))]
    unavailable: Vec<(String, String)>,
    /// a variable for the servers; may be repeated
    #[argh(option, arg_name = "name=value", from_str_fn(pair))]
    var: Vec<(String, String)>,
    /// after `--`, the sandbox's command: each server runs as `SANDBOX -- SERVER`
    #[argh(positional)]
    sandbox: Vec<String>,
}

fn pair(text: &str) -> Result<(String, String), String> {
    let (name, value) = text.split_once('=').ok_or("write it as a name, `=` and a value")?;
    Ok((name.to_owned(), value.to_owned()))
}

impl Serve {
    pub(super) fn check_sandbox(&self, trailing: &[String]) -> Result<(), Failure> {
        let way_out = format!("end the command with `--` and a sandbox, such as `-- {NAME} sandbox run`");
        match self.sandbox.first() {
            None => Err(Failure::new(format!("serve does not start without a sandbox: {way_out}"))),
            Some(stray) if self.sandbox != trailing => {
                Err(Failure::new(format!("{stray:?} is no flag, and no sandbox unless it follows `--`: {way_out}")))
            }
            Some(_) => Ok(()),
        }
    }

    pub(super) fn run(self) -> Result<ExitCode, Failure> {
        let mut specs = ServerSpec::from_json(&self.servers)?;
        let is_listed = |language: &str| specs.iter().any(|spec| spec.language() == language);
        if let Some((language, _)) = self.unavailable.iter().find(|(language, _)| !is_listed(language)) {
            return Err(Failure::new(format!("--unavailable names {language:?}, which --servers lacks: add it there")));
        }
        let mut languages = Languages::default();
        for spec in &mut specs {
            match self.unavailable.iter().rfind(|(language, _)| language == spec.language()) {
                Some((language, why)) => {
                    languages.unusable(language, why);
                    *spec = spec.clone().unavailable(why);
                }
                None if spec.is_turned_off() => languages.unusable(spec.language(), "turned off"),
                None => languages.usable(spec.language(), None),
            }
        }
        let builder = ServerPool::builder().sandbox(Sandbox::command(self.sandbox)?).servers(specs);
        let builder = self.var.into_iter().fold(builder, |builder, (name, value)| builder.variable(name, value));
        let workspace = builder.programs_path(self.programs_path).build()?.workspace(self.files)?;
        let options = Options::default().deadline(self.timeout);
        mcp::serve(&Service::new(workspace, options, &languages, DataIn::StructuredContent))
    }
}
