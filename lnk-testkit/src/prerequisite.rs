//! Fails a test whose server is not installed, with the way to install it.

use std::env;
use std::path::PathBuf;

/// The full path of a program on `PATH`.
///
/// # Panics
///
/// If there is none. A test that cannot run must not pass.
#[track_caller]
pub fn require_program(name: &str) -> PathBuf {
    for folder in env::split_paths(&env::var_os("PATH").unwrap_or_default()) {
        let program = folder.join(name);
        if program.is_file() {
            return program;
        }
    }
    panic!("{name} is not on PATH: use scripts/test, or first run `eval \"$(scripts/install-tools)\"`");
}
