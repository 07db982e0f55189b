//! `allow`: adds a readable path to the user's configuration.

use std::process::ExitCode;

use lnk_code_core::Config;

use crate::args::Allow;
use crate::base::{Failure, escape, output};

pub(super) fn run(args: &Allow) -> Result<ExitCode, Failure> {
    let allowed = Config::allow(&args.path, args.config.as_deref())?;
    let (path, file) = (escape::path(&allowed.path), escape::path(&allowed.file));
    output::print(&if allowed.was_added {
        format!("Servers can now read {path}. To undo that, remove it from `read` in {file}.\n")
    } else {
        format!("{path} is in `read` in {file} already.\n")
    })?;
    Ok(ExitCode::SUCCESS)
}
