//! Link Bench measures what Link Code costs and whether it is right, beside the tools one might pick instead.
//!
//! Most people want the `lnk-bench` command. The library exports the parts that tests share with it:
//!
//! - [`Server`]: the language servers that the bench knows.
//! - [`Project`]: a generated project whose errors are known by construction.
//! - [`McpClient`]: a blocking MCP client over a child's standard input and output.
//! - [`EditLoop`]: seeded random edits, each followed at once by a question whose answer is checked.
//!
//! ```no_run
//! use std::process::Command;
//!
//! use lnk_bench::{EditLoop, McpClient, Project, Server};
//!
//! let server = Server::named("gopls")?;
//! let mut project = Project::generate("/tmp/sample", server.language(), 6)?;
//! let client = McpClient::spawn(Command::new("lnk-link-code").arg("mcp").current_dir(project.root()))?;
//! let tally = EditLoop::new(1, 50).run(&mut project, |question| client.errors(question.file))?;
//! assert!(tally.wrong.is_empty(), "{tally}");
//! # anyhow::Ok(())
//! ```

// The shared modules also hold what only the command needs.
#![cfg_attr(not(feature = "cli"), allow(dead_code))]

mod edit_loop;
mod findings;
mod mcp;
mod process;
mod project;
mod server;
mod text;

#[cfg(feature = "cli")]
mod cli;
#[cfg(feature = "cli")]
mod environment;
#[cfg(feature = "cli")]
mod harness;
#[cfg(feature = "cli")]
mod home;
#[cfg(feature = "cli")]
mod install;
#[cfg(feature = "cli")]
mod interrupt;
#[cfg(feature = "cli")]
mod machine;
#[cfg(feature = "cli")]
mod many;
#[cfg(feature = "cli")]
mod network;
#[cfg(feature = "cli")]
mod report;
#[cfg(feature = "cli")]
mod results;
#[cfg(feature = "cli")]
mod run;
#[cfg(feature = "cli")]
mod single;
#[cfg(feature = "cli")]
mod spend;
#[cfg(feature = "cli")]
mod stand_in;
#[cfg(feature = "cli")]
mod subject;

#[cfg(feature = "cli")]
pub use cli::main;
pub use edit_loop::{EditLoop, Mismatch, Question, Tally};
pub use findings::{Findings, Place};
pub use mcp::{McpClient, ToolResult};
pub use project::{Language, Project};
pub use server::Server;
