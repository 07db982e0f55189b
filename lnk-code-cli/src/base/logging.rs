//! The log on stderr, which `LNK_CODE_LOG` turns on.

use std::io::Write;
use std::time::Instant;

use log::LevelFilter;

use super::{Failure, escape};

const VARIABLE: &str = "LNK_CODE_LOG";

pub(crate) fn init() -> Result<(), Failure> {
    let name = std::env::var_os(VARIABLE).unwrap_or_default();
    if name.is_empty() {
        return Ok(());
    }
    let Ok(level) = name.to_string_lossy().parse::<LevelFilter>() else {
        let hint = "use debug for calls, trace for LSP traffic too, or off";
        return Err(Failure::new(format!("{VARIABLE}={name:?} is not a log level: {hint}")));
    };
    let started = Instant::now();
    env_logger::Builder::new()
        .filter_module("lnk_", level)
        .format(move |out, record| {
            let text = escape::indented(&record.args().to_string());
            writeln!(out, "{:9.3} {:5} {text}", started.elapsed().as_secs_f64(), record.level())
        })
        .init();
    Ok(())
}
