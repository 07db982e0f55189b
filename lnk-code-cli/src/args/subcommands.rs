//! The subcommands, and the `Command` that each stands for. A tool's subcommand gives its `Request`.

use argh::FromArgs;
use lnk_code_core::Severity;

use super::Command;
use super::allow::Allow;
use super::cache::Cache;
use super::flags::with_shared_flags;
use super::location::{parse_line, parse_target, resolve_move, resolve_path};
use super::sandbox::SandboxCommand;
use super::serve::Serve;
use super::service::Service;
use super::setup::Setup;
use crate::agents::Agent;
use crate::base::Failure;
use crate::protocol::Request;

/// In the order of `--help`.
#[derive(FromArgs)]
#[argh(subcommand)]
pub(super) enum Subcommand {
    Diagnostics(Diagnostics),
    Definition(Definition),
    References(References),
    Implementations(Implementations),
    Callers(Callers),
    Symbols(Symbols),
    Hover(Hover),
    Rename(Rename),
    Move(Move),
    Fixes(Fixes),
    Setup(Setup),
    Hook(Hook),
    Mcp(Mcp),
    Serve(Serve),
    Doctor(Doctor),
    Allow(Allow),
    Service(Service),
    Sandbox(SandboxCommand),
    Cache(Cache),
}

impl Subcommand {
    /// `after_separator` is the arguments after `--`.
    pub(super) fn into_command(self, after_separator: &[String]) -> Result<Command, Failure> {
        Ok(match self {
            Subcommand::Diagnostics(args) => {
                let file_path = args.path.as_ref().map(|path| resolve_path(path, &args.files));
                let (severity, since) = (args.severity, args.since.clone());
                args.query(Request::Diagnostics { file_path, severity, since, offset: args.offset })
            }
            Subcommand::Definition(args) => {
                let target = parse_target(&args.target, args.within.as_deref(), &args.files)?;
                args.query(Request::Definition { target, context: args.context, offset: args.offset })
            }
            Subcommand::References(args) => {
                let target = parse_target(&args.target, args.within.as_deref(), &args.files)?;
                args.query(Request::References { target, context: args.context, offset: args.offset })
            }
            Subcommand::Implementations(args) => {
                let target = parse_target(&args.target, args.within.as_deref(), &args.files)?;
                args.query(Request::Implementations { target, context: args.context, offset: args.offset })
            }
            Subcommand::Callers(args) => {
                let target = parse_target(&args.target, args.within.as_deref(), &args.files)?;
                args.query(Request::Callers { target, depth: args.depth, context: args.context, offset: args.offset })
            }
            Subcommand::Symbols(args) => {
                if args.query.is_none() && args.within.is_none() {
                    return Err(Failure::new("give a part of a name to search for, or --in and a file to outline"));
                }
                let file_path = args.within.as_ref().map(|path| resolve_path(path, &args.files));
                args.query(Request::Symbols {
                    query: args.query.clone(),
                    file_path,
                    depth: args.depth,
                    offset: args.offset,
                })
            }
            Subcommand::Hover(args) => {
                let target = parse_target(&args.target, args.within.as_deref(), &args.files)?;
                args.query(Request::Hover { target })
            }
            Subcommand::Rename(args) => {
                let target = parse_target(&args.target, args.within.as_deref(), &args.files)?;
                args.query(Request::Rename { target, new_name: args.new_name.clone() })
            }
            Subcommand::Move(args) => {
                let (file_path, new_path) = resolve_move(&args.path, &args.new_path, &args.files);
                args.query(Request::Move { file_path, new_path })
            }
            Subcommand::Fixes(args) => {
                let (file_path, line) = parse_line(&args.place, &args.files)?;
                args.query(Request::Fixes { file_path, line, offset: args.offset })
            }
            Subcommand::Setup(args) => Command::Setup(args),
            Subcommand::Hook(args) => Command::Hook { agent: args.agent, settings: args.settings() },
            Subcommand::Mcp(args) => Command::Mcp(args.settings()),
            Subcommand::Serve(args) => {
                args.check_sandbox(after_separator)?;
                Command::Serve(args)
            }
            Subcommand::Doctor(args) => Command::Doctor(args.settings()),
            Subcommand::Allow(args) => Command::Allow(args),
            Subcommand::Service(args) => args.into_command(),
            Subcommand::Sandbox(args) => Command::SandboxRun(args.run),
            Subcommand::Cache(Cache { clear: None }) => Command::CacheShow,
            Subcommand::Cache(Cache { clear: Some(_) }) => Command::CacheClear,
        })
    }
}

with_shared_flags! {
    timeout_help = "how long to wait (default: 10m)";

    /// Show the problems in a file, a folder, or the whole project.
    #[argh(
        name = "diagnostics",
        example = "{command_name}\n{command_name} src/lib.rs --severity error\n{command_name} --exclude tests/fixtures --json",
        error_code(1, "errors were found"),
        error_code(2, "the command failed, or found no error but could not check everything")
    )]
    struct Diagnostics with json {
        /// a file or a folder (default: everything)
        #[argh(positional)]
        path: Option<String>,
        /// the least to show: error, warning (the default), information or hint
        #[argh(option, arg_name = "least", default = "Request::default_severity()")]
        severity: Severity,
        /// show only the problems that this git revision did not have
        #[argh(option, arg_name = "revision")]
        since: Option<String>,
        /// how many problems to skip
        #[argh(option, arg_name = "count")]
        offset: Option<u32>,
    }

    /// Show where a symbol is defined.
    #[argh(name = "definition", example = "{command_name} Parser::new\n{command_name} src/main.rs:12:9 --context 5")]
    struct Definition with json {
        /// path:line:column, or a name, bare or qualified
        #[argh(positional)]
        target: String,
        /// how many source lines to show on each side
        #[argh(option, arg_name = "lines")]
        context: Option<u32>,
        /// how many places to skip
        #[argh(option, arg_name = "count")]
        offset: Option<u32>,
        /// for a name: a file that declares or uses it, as path or path:line
        #[argh(option, long = "in", arg_name = "file")]
        within: Option<String>,
    }

    /// Show where a symbol is used.
    #[argh(name = "references", example = "{command_name} Cart.Total\n{command_name} count --in src/main.rs:12")]
    struct References with json {
        /// path:line:column, or a name, bare or qualified
        #[argh(positional)]
        target: String,
        /// how many source lines to show on each side
        #[argh(option, arg_name = "lines")]
        context: Option<u32>,
        /// how many places to skip
        #[argh(option, arg_name = "count")]
        offset: Option<u32>,
        /// for a name: a file that declares or uses it, as path or path:line
        #[argh(option, long = "in", arg_name = "file")]
        within: Option<String>,
    }

    /// Show what implements an interface, a trait or one of their methods.
    #[argh(name = "implementations", example = "{command_name} Shape\n{command_name} Shape::area")]
    struct Implementations with json {
        /// path:line:column, or a name, bare or qualified
        #[argh(positional)]
        target: String,
        /// how many source lines to show on each side
        #[argh(option, arg_name = "lines")]
        context: Option<u32>,
        /// how many places to skip
        #[argh(option, arg_name = "count")]
        offset: Option<u32>,
        /// for a name: a file that declares or uses it, as path or path:line
        #[argh(option, long = "in", arg_name = "file")]
        within: Option<String>,
    }

    /// Show where a function is called.
    #[argh(name = "callers", example = "{command_name} parse --depth 3")]
    struct Callers with json {
        /// path:line:column, or a name, bare or qualified
        #[argh(positional)]
        target: String,
        /// how many calls deep to look (default: 1)
        #[argh(option, arg_name = "calls")]
        depth: Option<u32>,
        /// how many source lines to show on each side
        #[argh(option, arg_name = "lines")]
        context: Option<u32>,
        /// how many places to skip
        #[argh(option, arg_name = "count")]
        offset: Option<u32>,
        /// for a name: a file that declares or uses it, as path or path:line
        #[argh(option, long = "in", arg_name = "file")]
        within: Option<String>,
    }

    /// Search the project's declarations, or outline one file.
    #[argh(name = "symbols", example = "{command_name} parse\n{command_name} --in src/lib.rs")]
    struct Symbols with json {
        /// a part of the name
        #[argh(positional)]
        query: Option<String>,
        /// a file or folder to search; with no query, a file to outline
        #[argh(option, long = "in", arg_name = "path")]
        within: Option<String>,
        /// for an outline: how many levels to show; 1 is the top level
        #[argh(option, arg_name = "levels")]
        depth: Option<u32>,
        /// how many symbols to skip
        #[argh(option, arg_name = "count")]
        offset: Option<u32>,
    }

    /// Show a symbol's signature and docs.
    #[argh(name = "hover", example = "{command_name} Parser::new\n{command_name} from_str --in src/main.rs:12")]
    struct Hover with json {
        /// path:line:column, or a name, bare or qualified
        #[argh(positional)]
        target: String,
        /// for a name: a file that declares or uses it, as path or path:line
        #[argh(option, long = "in", arg_name = "file")]
        within: Option<String>,
    }

    /// Print the diff that renames a symbol. Nothing is written.
    #[argh(name = "rename", example = "{command_name} Cart.total sum > rename.diff && git apply rename.diff")]
    struct Rename with json {
        /// path:line:column, or a name, bare or qualified
        #[argh(positional)]
        target: String,
        /// the new name, unqualified
        #[argh(positional)]
        new_name: String,
        /// for a name: a file that declares or uses it, as path or path:line
        #[argh(option, long = "in", arg_name = "file")]
        within: Option<String>,
    }

    /// Print the diff that moves a file or a folder and updates what imports it. Nothing is written.
    #[argh(name = "move", example = "{command_name} src/cart.ts src/shop/cart.ts | git apply")]
    struct Move with json {
        /// the file or folder
        #[argh(positional)]
        path: String,
        /// its whole new path
        #[argh(positional)]
        new_path: String,
    }

    /// Print the server's quick fixes for a line, as diffs. Nothing is written.
    #[argh(name = "fixes", example = "{command_name} src/main.rs:12")]
    struct Fixes with json {
        /// path:line
        #[argh(positional)]
        place: String,
        /// how many fixes to skip
        #[argh(option, arg_name = "count")]
        offset: Option<u32>,
    }

    /// Run this project's checks, and say which tools run and why, what works, and how to fix the rest.
    #[argh(
        name = "doctor",
        example = "{command_name}\n{command_name} --files ~/src/project --sandbox landlock",
        error_code(2, "something that this project needs does not work")
    )]
    struct Doctor {}
}

with_shared_flags! {
    timeout_help = "how long a call may take (default: 50s)";

    /// Serve MCP over stdio, with the built-in servers and sandbox.
    #[argh(
        name = "mcp",
        example = "claude mcp add link-code -- {command_name}\ncodex mcp add link-code -- {command_name}"
    )]
    struct Mcp {}
}

with_shared_flags! {
    timeout_help = "how long to wait for a check (default: 10s after a tool, 150s before a stop)";

    /// Tell an agent the errors that its edits brought. The agent runs this, with an event on stdin: see `setup`.
    #[argh(name = "hook", example = "{command_name} claude < event.json")]
    struct Hook {
        /// claude, codex, gemini, copilot, cursor or opencode
        #[argh(positional)]
        agent: Agent,
    }
}
