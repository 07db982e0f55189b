//! The arguments of `serve`.

use std::path::PathBuf;
use std::time::Duration;

use argh::FromArgs;

use super::flags::parse_timeout;
use crate::base::{Failure, NAME};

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
    pub(crate) files: PathBuf,
    /// where the servers' programs are, written like PATH
    #[argh(option, arg_name = "path")]
    pub(crate) programs_path: String,
    /// how long a call may take, a server's start included
    #[argh(option, arg_name = "time", from_str_fn(parse_timeout))]
    pub(crate) timeout: Duration,
    /// a JSON object from language name to its command, files, roots and settings
    #[argh(option, arg_name = "json")]
    pub(crate) servers: String,
    /// a language whose calls are refused, and why; may be repeated
    #[argh(option, arg_name = "language=why", from_str_fn(parse_pair))]
    pub(crate) unavailable: Vec<(String, String)>,
    /// a variable for the servers; may be repeated
    #[argh(option, arg_name = "name=value", from_str_fn(parse_pair))]
    pub(crate) var: Vec<(String, String)>,
    /// after `--`, the sandbox's command: each server runs as `SANDBOX -- SERVER`
    #[argh(positional)]
    pub(crate) sandbox: Vec<String>,
}

impl Serve {
    /// argh cannot tell the arguments after `--` from bare ones before it, so a stray one would be run as the sandbox.
    pub(super) fn check_sandbox(&self, after_separator: &[String]) -> Result<(), Failure> {
        let hint = format!("end the command with `--` and a sandbox, such as `-- {NAME} sandbox run`");
        match self.sandbox.first() {
            None => Err(Failure::new(format!("serve does not start without a sandbox: {hint}"))),
            Some(stray) if self.sandbox != after_separator => {
                Err(Failure::new(format!("{stray:?} is not a flag, nor a sandbox unless it follows `--`: {hint}")))
            }
            Some(_) => Ok(()),
        }
    }
}

fn parse_pair(text: &str) -> Result<(String, String), String> {
    let (name, value) = text.split_once('=').ok_or("write it as a name, `=` and a value")?;
    Ok((name.to_owned(), value.to_owned()))
}
