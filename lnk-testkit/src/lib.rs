//! What Link Code's tests and Link Bench share. It does not link Link Code, and drives the binary from outside.
//!
//! - [`Server`]: the language servers that they run.
//! - [`Project`]: a generated project whose errors are known by construction.
//! - [`McpClient`]: a blocking MCP client over a child's standard input and output.
//! - [`EditLoop`]: seeded random edits, each followed at once by a question whose answer is checked.
//! - [`Watchdog`] and [`require_program`]: a test's deadline, and its failure when a server is missing.
//!
//! ```no_run
//! use std::process::Command;
//!
//! use lnk_testkit::{EditLoop, McpClient, Project, Server};
//!
//! let server = Server::named("gopls")?;
//! let mut project = Project::generate("/tmp/sample", server.language(), 6)?;
//! let client = McpClient::spawn(Command::new("lnk-link-code").arg("mcp").current_dir(project.root()))?;
//! let tally = EditLoop::new(1, 50).run(&mut project, |question| client.errors(question.file))?;
//! assert!(tally.wrong.is_empty(), "{tally}");
//! # anyhow::Ok(())
//! ```

mod edit_loop;
mod findings;
mod mcp;
mod prerequisite;
mod process;
mod project;
mod server;
mod text;
mod watchdog;

pub use edit_loop::{EditLoop, Mismatch, Question, Stepper, Tally};
pub use findings::{Findings, Place};
pub use mcp::{McpClient, ToolResult};
pub use prerequisite::require_program;
pub use process::{Process, lock};
pub use project::{Change, ChangeKind, Edit, HUB, Language, Occurrence, Project, Saving};
pub use server::Server;
pub use text::{one_line, output_tail};
pub use watchdog::Watchdog;
