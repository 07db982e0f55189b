//! Answers for people, hooks and CI: results on stdout, and all that is said about them on stderr.

pub(crate) mod addresses;
mod progress;
mod snippet;

use std::io::{self, IsTerminal, Write};
use std::process::ExitCode;
use std::time::Duration;

use lnk_code_core::Completeness;

pub(crate) use self::progress::Spinner;
use crate::failure::Failure;
use crate::plain;
use crate::reply::{Found, Reply, data, lines};
use crate::setup::{Flags, Setup};
use crate::tools::{Arguments, Tool};

/// A command cannot ask again later, so it waits out a cold build.
pub(crate) const PATIENCE: Duration = Duration::from_secs(10 * 60);

#[derive(Clone, Copy)]
pub(crate) enum Exit {
    Clean = 0,
    ErrorsFound = 1,
    Failed = 2,
}

impl From<Exit> for ExitCode {
    fn from(exit: Exit) -> ExitCode {
        ExitCode::from(exit as u8)
    }
}

pub(crate) fn ask(tool: &Tool, mut arguments: Arguments, flags: Flags, as_json: bool) -> Result<ExitCode, Failure> {
    let Setup { workspace, options, .. } = Setup::new(flags, PATIENCE)?;
    arguments.file_path = arguments.file_path.map(|path| addresses::anchored(path, workspace.folder()));
    let spinner = Spinner::new();
    let reply = tool.ask(&workspace, &arguments, spinner.watching(options.limit(usize::MAX)))?;
    drop(spinner);
    if as_json {
        print(&format!("{}\n", data::of_reply(&reply, usize::MAX)))?;
    } else {
        show(&reply)?;
    }
    Ok(exit(&reply).into())
}

/// An error that was found is certain, whatever else was not checked.
fn exit(reply: &Reply) -> Exit {
    match &reply.found {
        Found::Diagnostics { problems, .. } if problems.errors > 0 => Exit::ErrorsFound,
        _ if reply.completeness.is_complete() => Exit::Clean,
        _ => Exit::Failed,
    }
}

fn show(reply: &Reply) -> Result<(), Failure> {
    let items = lines::items(&reply.found);
    let ending = lines::ending(reply, items.len());
    if let Found::Diagnostics { problems, .. } = &reply.found {
        let snippets: String = problems.page.items.iter().map(snippet::render).collect();
        write(anstream::stdout().lock(), &(snippets + &ending))?;
    } else {
        print(&items.concat())?;
        remark(&ending);
    }
    reply.notes.iter().for_each(|note| remark(&(plain::line(note) + "\n")));
    if reply.completeness == Completeness::Assumed {
        remark(lines::ASSUMED);
    }
    reply.completeness.gaps().iter().for_each(|gap| remark(&(lines::gap(gap) + &quoted(gap.detail()))));
    Ok(())
}

/// A file or a pipe gets every byte, as a diff needs. A terminal gets only text.
pub(crate) fn print(text: &str) -> Result<(), Failure> {
    let stdout = io::stdout().lock();
    if stdout.is_terminal() { write(stdout, &plain::text(text)) } else { write(stdout, text) }
}

/// A reader that has seen enough, such as `head`, is a normal end.
fn write(mut out: impl Write, text: &str) -> Result<(), Failure> {
    match out.write_all(text.as_bytes()).and_then(|()| out.flush()) {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => {
            Err(Failure::new(format!("cannot write the answer: {error}")))
        }
        _ => Ok(()),
    }
}

pub(crate) fn report(failure: &Failure) {
    remark(&format!("error: {}\n{}", plain::text(&failure.message), quoted(failure.detail.as_deref())));
}

fn quoted(detail: Option<&str>) -> String {
    detail.map(|detail| format!("  {}\n", plain::indented(detail))).unwrap_or_default()
}

/// There is nowhere left to say that stderr failed.
fn remark(text: &str) {
    let _ = io::stderr().write_all(text.as_bytes());
}
