//! The opt-in log on stderr.

use std::io::Write;
use std::time::Instant;

use log::LevelFilter;

use crate::failure::Failure;
use crate::plain;

const VARIABLE: &str = "LNK_CODE_LOG";

pub(crate) fn start() -> Result<(), Failure> {
    let Some(name) = std::env::var_os(VARIABLE).filter(|name| !name.is_empty()) else { return Ok(()) };
    let level: LevelFilter = name.to_string_lossy().parse().map_err(|_| {
        Failure::new(format!("{VARIABLE}={name:?} is no level: use debug for calls, trace for LSP traffic too, or off"))
    })?;
    let started = Instant::now();
    env_logger::Builder::new()
        .filter_module("lnk_", level)
        .format(move |out, record| {
            let text = plain::indented(&record.args().to_string());
            writeln!(out, "{:9.3} {:5} {text}", started.elapsed().as_secs_f64(), record.level())
        })
        .init();
    Ok(())
}
