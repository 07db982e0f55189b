//! `cache`: shows and clears the built-in sandbox's caches.

use std::process::ExitCode;

use argh::FromArgs;
use indicatif::HumanBytes;
use lnk_code_core::CacheUsage;

use crate::failure::Failure;
use crate::{plain, terminal};

/// Show or clear the servers' private caches, which make a project's next start warm.
#[derive(FromArgs)]
#[argh(subcommand, name = "cache", help_triggers("-h", "--help"), example = "{command_name}\n{command_name} clear")]
pub(crate) struct Cache {
    #[argh(subcommand)]
    clear: Option<Clear>,
}

/// Remove every cache that no running server uses.
#[derive(FromArgs)]
#[argh(subcommand, name = "clear", help_triggers("-h", "--help"), example = "{command_name}")]
struct Clear {}

impl Cache {
    pub(super) fn run(self) -> Result<ExitCode, Failure> {
        let before = CacheUsage::measure()?;
        let text = match self.clear {
            None => format!("{}, of {} at most\n", amount(before.count, before.bytes), HumanBytes(before.limit)),
            Some(Clear {}) => removal(&before, &CacheUsage::clear()?),
        };
        terminal::print(&format!("{}: {text}", plain::path(&before.folder)))?;
        Ok(ExitCode::SUCCESS)
    }
}

fn removal(before: &CacheUsage, after: &CacheUsage) -> String {
    let removed = amount(before.count.saturating_sub(after.count), before.bytes.saturating_sub(after.bytes));
    match after.count {
        0 => format!("removed {removed}\n"),
        _ => format!("removed {removed}; kept {}, in use by running servers\n", amount(after.count, after.bytes)),
    }
}

fn amount(count: usize, bytes: u64) -> String {
    format!("{} ({})", plain::counted(count, "cache"), HumanBytes(bytes))
}
