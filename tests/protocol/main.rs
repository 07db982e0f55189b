//! The real `lnk-link-code serve`, and the library, in front of a fake language server that misbehaves on order.
//!
//! This program is the fake too: the tool runs it again with `--fake-lsp`. No test depends on how fast the machine is,
//! since the fake waits for its test and not for a clock.
#![allow(clippy::unwrap_used, clippy::print_stderr, reason = "clippy knows test code only by #[test]")]

/// Lists a module's cases, each with a function that says why it cannot run here, if it needs one.
macro_rules! cases {
    ($($case:ident $(unless $lack:path)?),* $(,)?) => {
        pub(crate) fn cases() -> Vec<libtest_mimic::Trial> {
            let module = module_path!().trim_start_matches("protocol::");
            vec![$(crate::trial(format!("{module}::{}", stringify!($case)), $case, None$(.or($lack()))?)),*]
        }
    };
}

mod client;
mod confinement;
mod fake;
mod files;
mod host;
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

fn trial(name: String, case: fn(), lack: Option<&'static str>) -> Trial {
    let is_skipped = lack.is_some() && std::env::var_os("CI").is_none();
    if let Some(lack) = lack.filter(|_| is_skipped) {
        eprintln!("{name} is skipped: {lack}");
    }
    let run = move || {
        lack.map_or(Ok(()), Err)?;
        case();
        Ok(())
    };
    Trial::test(name, run).with_ignored_flag(is_skipped)
}
