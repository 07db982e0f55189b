//! What was not checked, and why.
//!
//! Code that meets a cause makes a [`Gap`] with a reason and no files. The ledger later puts the files that it
//! touches in front, so one cause is one gap however many files there are.

use std::collections::BTreeSet;
use std::ffi::OsStr;
use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::error::{Error, ErrorKind};
use super::limits;
use super::text::{clip, counted, fingerprint, inline, inline_path};

/// What it takes to close a gap, for programs. The message says the rest, for people.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum GapKind {
    /// Ask again: the deadline passed, a server crashed, or the files kept changing.
    Retry,
    /// Install something: a server, a toolchain, or the project's dependencies.
    Install,
    /// Change a configuration: the project's is broken or leaves the file out, or yours turns the language off.
    Configuration,
    /// The sandbox does not work, or hides something that the check needs.
    Sandbox,
    /// Fix the errors that are shown. They kept the checker from going on.
    Blocked,
    /// No tool here can look into this code. Read it yourself.
    Unsupported,
    /// A file or a folder cannot be read: it is too large, not UTF-8, or forbidden.
    File,
    /// A stated limit was reached. Ask about less.
    Limit,
    /// A tool failed or refused. The detail has its words.
    Tool,
}

impl GapKind {
    /// The kind's name in lower case, such as `retry`.
    pub fn as_str(self) -> &'static str {
        match self {
            GapKind::Retry => "retry",
            GapKind::Install => "install",
            GapKind::Configuration => "configuration",
            GapKind::Sandbox => "sandbox",
            GapKind::Blocked => "blocked",
            GapKind::Unsupported => "unsupported",
            GapKind::File => "file",
            GapKind::Limit => "limit",
            GapKind::Tool => "tool",
        }
    }
}

/// Something that was not checked: what, why, and what to do.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Gap(Arc<Fields>);

#[derive(Clone, Debug, PartialEq, Eq)]
struct Fields {
    kind: GapKind,
    message: String,
    detail: Option<String>,
    files: Vec<PathBuf>,
    fix: Option<String>,
    is_fix_a_command: bool,
    offers_exclusion: bool,
    cause: u64,
}

impl Gap {
    /// `reason` is a clause that can follow "a.txt was not checked: ".
    pub(crate) fn new(kind: GapKind, reason: impl Into<String>) -> Gap {
        let message: String = reason.into();
        let cause = fingerprint((kind, message.replace(|c: char| c.is_ascii_digit(), "")));
        Gap(Arc::new(Fields {
            kind,
            message,
            detail: None,
            files: Vec::new(),
            fix: None,
            is_fix_a_command: false,
            offers_exclusion: false,
            cause,
        }))
    }

    /// An error that stops only a part of an answer is a gap in that answer.
    pub(crate) fn from_error(error: &Error) -> Gap {
        let kind = match error.kind() {
            ErrorKind::NoServer if error.fix().is_some() => GapKind::Install,
            ErrorKind::NoServer | ErrorKind::Configuration => GapKind::Configuration,
            ErrorKind::File | ErrorKind::OutsideFolder => GapKind::File,
            ErrorKind::Sandbox => GapKind::Sandbox,
            ErrorKind::Unsupported => GapKind::Unsupported,
            _ => GapKind::Tool,
        };
        let mut gap = Gap::new(kind, error.message()).quoting(error.detail().unwrap_or_default());
        gap.fields().fix = error.fix().map(str::to_owned);
        gap.fields().is_fix_a_command = error.fix().is_some();
        gap
    }

    pub(crate) fn files_kept_changing() -> Gap {
        Gap::new(GapKind::Retry, "the files kept changing during the call: ask again when they are still")
    }

    /// Attaches text that a tool or the project wrote.
    pub(crate) fn quoting(mut self, detail: impl AsRef<str>) -> Gap {
        let detail = detail.as_ref().trim();
        self.fields().detail = (!detail.is_empty()).then(|| clip(detail, limits::STDERR_BYTES));
        self
    }

    /// Ends the message with the command that closes the gap. It is run in the workspace root.
    pub(crate) fn run(mut self, command: impl Into<String>) -> Gap {
        let command = command.into();
        self.fields().is_fix_a_command = true;
        self.with_fix(format!("Run `{}`", inline(&command)), command)
    }

    /// Ends the message with the line of `.lnk-code.toml` that closes the gap.
    pub(crate) fn set(self, line: String) -> Gap {
        self.with_fix(format!("Put `{}` in .lnk-code.toml", inline(&line)), line)
    }

    /// Offers to exclude the files, once it is known which they are.
    pub(crate) fn or_exclude(mut self) -> Gap {
        self.fields().offers_exclusion = true;
        self
    }

    /// Names the files that this cause touches. `what` is what happened to them, such as "not checked".
    pub(crate) fn about(mut self, mut files: Vec<PathBuf>, what: &str) -> Gap {
        files.sort();
        files.dedup();
        self.fields().message = format!("{} {what}: {}", these_were(&files), self.0.message);
        self.fields().files = files;
        if !self.0.offers_exclusion || self.0.fix.is_some() {
            return self;
        }
        let line = format!("exclude = {}", toml::Value::from(exclusion_patterns(&self.0.files)));
        self.with_fix(format!("Or put `{}` in .lnk-code.toml", inline(&line)), line)
    }

    /// Lists the files that the message already names.
    pub(crate) fn with_files(mut self, files: Vec<PathBuf>) -> Gap {
        self.fields().files = files;
        self
    }

    /// Replaces a path in its text.
    pub(crate) fn replace(&mut self, from: &str, to: &str) {
        let Fields { message, detail, fix, .. } = self.fields();
        for text in [Some(message), detail.as_mut(), fix.as_mut()].into_iter().flatten() {
            *text = text.replace(from, to);
        }
    }

    fn with_fix(mut self, sentence: String, fix: String) -> Gap {
        self.fields().message = format!("{}. {sentence}", self.0.message);
        self.fields().fix = Some(fix);
        self
    }

    /// Stays the same when the files that it touches, or the numbers that it quotes, do not.
    pub(crate) fn cause(&self) -> u64 {
        self.0.cause
    }

    fn fields(&mut self) -> &mut Fields {
        Arc::make_mut(&mut self.0)
    }

    /// What it takes to close it.
    pub fn kind(&self) -> GapKind {
        self.0.kind
    }

    /// One line, in this crate's own words.
    pub fn message(&self) -> &str {
        &self.0.message
    }

    /// Untrusted text that gives the cause, such as a build tool's output.
    pub fn detail(&self) -> Option<&str> {
        self.0.detail.as_deref()
    }

    /// Every file that it touches, relative to the workspace root. Empty if it is not about particular files.
    pub fn files(&self) -> &[PathBuf] {
        &self.0.files
    }

    /// A command to run in the workspace root, or a line of configuration, that closes it.
    pub fn fix(&self) -> Option<&str> {
        self.0.fix.as_deref()
    }

    /// Whether its [`fix`](Self::fix) is a command, and not a line of `.lnk-code.toml`.
    pub fn is_fix_a_command(&self) -> bool {
        self.0.is_fix_a_command
    }
}

impl fmt::Display for Gap {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.detail() {
            Some(detail) => write!(f, "{}\n{detail}", self.message()),
            None => f.write_str(self.message()),
        }
    }
}

/// "a.txt was", or "5 files (a.txt, b.txt, c.txt, …) were", for sorted paths.
pub(crate) fn these_were(files: &[PathBuf]) -> String {
    format!("{} {}", name_some(files), if files.len() == 1 { "was" } else { "were" })
}

/// "a.txt", or "5 files (a.txt, b.txt, c.txt, …)".
pub(crate) fn name_some(files: &[PathBuf]) -> String {
    if let [only] = files {
        return inline_path(only);
    }
    let shown: Vec<String> = files.iter().take(limits::NAMED_FILES).map(|file| inline_path(file)).collect();
    let more = if files.len() > shown.len() { ", …" } else { "" };
    format!("{} ({}{more})", counted(files.len(), "file"), shown.join(", "))
}

/// Lines of a `.gitignore` that match a few files exactly, and more by their folder and their extensions.
fn exclusion_patterns(files: &[PathBuf]) -> Vec<String> {
    let mut patterns = BTreeSet::new();
    let shared = files[0].ancestors().find(|folder| files.iter().all(|file| file.starts_with(folder)));
    for file in files {
        let pattern = match (shared, file.extension()) {
            (Some(folder), Some(extension)) if files.len() > limits::NAMED_FILES => {
                Path::new(&escaped(folder.as_os_str())).join(format!("**/*.{}", escaped(extension)))
            }
            _ => escaped(file.as_os_str()).into(),
        };
        patterns.insert(format!("/{}", pattern.display()));
    }
    patterns.into_iter().collect()
}

fn escaped(literal: &OsStr) -> String {
    let mut pattern = String::new();
    for c in literal.to_string_lossy().chars() {
        if matches!(c, '*' | '?' | '[' | ']' | '\\') {
            pattern.push('\\');
        }
        pattern.push(c);
    }
    pattern
}

#[cfg(test)]
mod tests {
    use super::*;

    fn fix_for(files: &[&str]) -> String {
        let gap = Gap::new(GapKind::Configuration, "why").or_exclude();
        gap.about(files.iter().map(PathBuf::from).collect(), "not checked").fix().unwrap().to_owned()
    }

    #[test]
    fn an_exclusion_names_a_few_files_and_gives_a_pattern_for_more() {
        assert_eq!(fix_for(&["a/[id].x", "b.x"]), r#"exclude = ['/a/\[id\].x', "/b.x"]"#);
        assert_eq!(fix_for(&["a/1.x", "a/2.x", "a/b/3.x", "a/4.y"]), r#"exclude = ["/a/**/*.x", "/a/**/*.y"]"#);
        assert_eq!(fix_for(&["1.x", "2.x", "a/3.x", "a/4.x"]), r#"exclude = ["/**/*.x"]"#);
    }
}
