//! `cache`: shows and clears the built-in sandbox's caches.

use std::process::ExitCode;

use indicatif::HumanBytes;
use lnk_code_core::CacheUsage;

use crate::base::{Failure, counted, escape, output};

pub(super) fn show() -> Result<ExitCode, Failure> {
    let usage = CacheUsage::measure()?;
    let used = amount(usage.count, usage.bytes);
    output::print(&format!("{}: {used}, of {} at most\n", escape::path(&usage.folder), HumanBytes(usage.limit)))?;
    Ok(ExitCode::SUCCESS)
}

pub(super) fn clear() -> Result<ExitCode, Failure> {
    let before = CacheUsage::measure()?;
    let after = CacheUsage::clear()?;
    let removed = amount(before.count.saturating_sub(after.count), before.bytes.saturating_sub(after.bytes));
    let mut line = format!("{}: removed {removed}", escape::path(&before.folder));
    if after.count > 0 {
        line += &format!("; kept {}, in use by running servers", amount(after.count, after.bytes));
    }
    output::print(&(line + "\n"))?;
    Ok(ExitCode::SUCCESS)
}

fn amount(count: usize, bytes: u64) -> String {
    format!("{} ({})", counted(count, "cache"), HumanBytes(bytes))
}
