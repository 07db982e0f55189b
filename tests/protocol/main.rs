//! The real `lnk-link-code serve`, and the library, in front of a fake language server that misbehaves on order.
//!
//! This program is the fake too: the tool runs it again with `--fake-lsp`. No test depends on how fast the machine is,
//! since the fake waits for its test and not for a clock.
#![allow(clippy::unwrap_used, clippy::print_stderr, reason = "clippy knows test code only by #[test]")]

/// Lists a module's cases. `CASE unless FUNCTION` names a function that says why the case cannot run here, and
/// `#[ignore] CASE` leaves a slow one to `scripts/test --all`.
macro_rules! cases {
    (@is_slow) => { false };
    (@is_slow ignore) => { true };
    ($($(#[$mark:ident])? $case:ident $(unless $lack:path)?),* $(,)?) => {
        pub(crate) fn cases() -> Vec<libtest_mimic::Trial> {
            let name = |case| format!("{}::{case}", module_path!().trim_start_matches("protocol::"));
            vec![$(crate::trial(name(stringify!($case)), $case, cases!(@is_slow $($mark)?), None$(.or($lack()))?)),*]
        }
    };
}

mod client;
mod commands;
mod confinement;
mod fake;
mod files;
mod host;
mod ledger;
mod lifecycle;
mod limits;
mod lsp;
mod mcp;
#[path = "../released/mod.rs"]
mod released;
mod scene;
mod waiting;

use std::process::ExitCode;

use libtest_mimic::{Arguments, Trial};
use lnk_testkit::Watchdog;
use nix::sys::signal::{SigHandler, Signal, signal};

/// Most cases only wait, so far more of them run at once than there are cores.
const SIDE_BY_SIDE: usize = 16;

fn main() -> ExitCode {
    if let [_, flag, stage, script, ..] = &std::env::args().collect::<Vec<_>>()[..]
        && flag == fake::FLAG
    {
        fake::run(stage.as_ref(), script);
        return ExitCode::SUCCESS;
    }
    // A shell's `&` and `nohup` have these ignored, which the tool would inherit.
    for inherited in [Signal::SIGINT, Signal::SIGHUP] {
        // SAFETY: the default action runs no code of ours.
        unsafe { signal(inherited, SigHandler::SigDfl) }.unwrap();
    }
    let mut arguments = Arguments::from_args();
    arguments.test_threads.get_or_insert(SIDE_BY_SIDE);
    // The longest waits begin first.
    let modules = [
        lsp::cases,
        waiting::cases,
        lifecycle::cases,
        commands::cases,
        ledger::cases,
        limits::cases,
        files::cases,
        confinement::cases,
        host::cases,
        mcp::cases,
        released::commands::cases,
        released::configuration::cases,
        released::tools::cases,
    ];
    libtest_mimic::run(&arguments, modules.iter().flat_map(|cases| cases()).collect()).exit_code()
}

/// A case that cannot run here shows as ignored. In CI, or if it is run all the same, it fails.
fn trial(name: String, case: fn(), is_slow: bool, lack: Option<&'static str>) -> Trial {
    let is_skipped = lack.is_some() && std::env::var_os("CI").is_none();
    if let Some(lack) = lack.filter(|_| is_skipped) {
        eprintln!("{name} is skipped: {lack}");
    }
    let trial = Trial::test(name.clone(), move || {
        lack.map_or(Ok(()), Err)?;
        let _watchdog = Watchdog::for_test(&name);
        case();
        Ok(())
    });
    trial.with_ignored_flag(is_slow || is_skipped)
}
