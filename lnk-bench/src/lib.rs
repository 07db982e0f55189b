//! Link Bench measures what Link Code costs and whether it is right, beside the tools one might pick instead.
//!
//! Most people want the `lnk-bench` command. The types here come from `lnk-testkit`, which has far fewer dependencies.
//!
//! A module imports only those above it:
//!
//! | module | job |
//! |---|---|
//! | `system` | the machine: the bench's own home, its children's environment, processes and package installs |
//! | `results` | what a run measured, and the file that stores it |
//! | `subjects` | the tools under test: Link Code, a bare LSP client and the peers |
//! | `harnesses` | real agent programs, with a mock model, an isolated network and a spending cap |
//! | `scenarios` | what is measured: the commands `single` and `many` |
//! | `report` | results as text, Markdown and plots |
//! | `cli` | the command line |

mod cli;
mod harnesses;
mod report;
mod results;
mod scenarios;
mod subjects;
mod system;

pub use cli::main;
pub use lnk_testkit::{
    EditLoop, Findings, Language, McpClient, Mismatch, Place, Project, Question, Server, Tally, ToolResult,
};
