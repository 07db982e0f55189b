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
#![allow(dead_code)]

mod edit_loop;
mod findings;
mod mcp;
mod process;
mod project;
mod server;
#[cfg(feature = "cli")]
mod subject;
mod text;

pub use edit_loop::{EditLoop, Mismatch, Question, Tally};
pub use findings::{Findings, Place};
pub use mcp::{McpClient, ToolResult};
pub use project::{Language, Project};
pub use server::Server;
