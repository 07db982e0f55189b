//! How a request is made: its deadline, its page, and what it leaves out.

use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use ignore::gitignore::{Gitignore, GitignoreBuilder};

use super::baseline::Baseline;
use super::results::{Page, Severity};
use crate::base::deadline::{Cancel, OnProgress, Progress};
use crate::base::error::{Error, ErrorKind, Result};
use crate::base::limits;
use crate::base::text::{git_pattern, inline};

/// How a request is made. Each request uses the options that apply to it.
#[derive(Clone)]
#[must_use]
pub struct Options {
    pub(crate) deadline: Duration,
    pub(crate) cancel: Option<Cancel>,
    pub(crate) on_progress: Option<OnProgress>,
    pub(crate) severity: Severity,
    pub(crate) baseline: Option<Baseline>,
    pub(crate) since: Option<Since>,
    /// If this is set, the files that it does not pass count as excluded.
    pub(crate) only: Option<FileFilter>,
    /// The files to check in place of a folder's, which then need not be listed.
    pub(crate) chosen: Option<Arc<[PathBuf]>>,
    pub(crate) context: usize,
    pub(crate) depth: usize,
    pub(crate) outline_depth: usize,
    offset: usize,
    limit: usize,
    exclude: Option<Arc<Gitignore>>,
    /// Whether `exclude` has the patterns of the project's own file already.
    pub(crate) has_project_excludes: bool,
}

pub(crate) type FileFilter = Arc<dyn Fn(&Path) -> bool + Send + Sync>;

/// The earlier tree whose problems an answer leaves out.
#[derive(Clone)]
pub(crate) enum Since {
    Revision(String),
    Start(Baseline),
}

/// When an agent is given [news](crate::Workspace::news).
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Occasion {
    /// It may have changed files. It is told each new error once.
    AfterEdit,
    /// It is about to stop. It is told each new error that is left, at most twice.
    BeforeStop,
}

impl Default for Options {
    fn default() -> Options {
        Options {
            deadline: limits::DEFAULT_DEADLINE,
            cancel: None,
            on_progress: None,
            severity: Severity::Warning,
            baseline: None,
            since: None,
            only: None,
            chosen: None,
            context: 0,
            depth: 1,
            outline_depth: usize::MAX,
            offset: 0,
            limit: limits::PAGE_ITEMS,
            exclude: None,
            has_project_excludes: false,
        }
    }
}

impl Options {
    /// How long the call may take, the server's start included: 50 s by default. It then gives what is known so far.
    pub fn deadline(self, deadline: Duration) -> Options {
        Options { deadline: deadline.min(limits::LONGEST_DEADLINE), ..self }
    }

    /// Reads a deadline as users write it: digits and one of `ms`, `s`, `m`, `h` and `d`.
    ///
    /// ```
    /// # use std::time::Duration;
    /// # use lnk_code_core::Options;
    /// assert_eq!(Options::parse_deadline("270s")?, Duration::from_secs(270));
    /// assert_eq!(Options::parse_deadline("15ms")?, Duration::from_millis(15));
    /// for refused in ["0s", "0", "30", "1M", "1.5s", "4m30s", "s", "", "-1s", "99999999999999999999d"] {
    ///     assert!(Options::parse_deadline(refused).is_err(), "{refused}");
    /// }
    /// # Ok::<(), lnk_code_core::Error>(())
    /// ```
    pub fn parse_deadline(text: &str) -> Result<Duration> {
        // humantime takes more, such as `1M` for a month.
        let unit = text.trim_start_matches(|c: char| c.is_ascii_digit());
        let deadline = humantime::parse_duration(text).ok().filter(|_| ["ms", "s", "m", "h", "d"].contains(&unit));
        deadline.filter(|deadline| !deadline.is_zero()).ok_or_else(|| {
            let way_out = "give a time above zero as digits and one of ms, s, m, h and d, such as 90s";
            Error::new(ErrorKind::InvalidArgument, format!("`{}` is not a deadline: {way_out}", inline(text)))
        })
    }

    /// Lets another thread end the call.
    pub fn cancel(self, cancel: &Cancel) -> Options {
        Options { cancel: Some(cancel.clone()), ..self }
    }

    /// Is told about twice a second while the call waits on a server, possibly from several threads.
    pub fn on_progress(self, report: impl Fn(&Progress) + Send + Sync + 'static) -> Options {
        Options { on_progress: Some(Arc::new(report)), ..self }
    }

    /// The least severe problems to show: warnings by default.
    pub fn severity(self, least: Severity) -> Options {
        Options { severity: least, ..self }
    }

    /// Marks new problems and counts fixed ones against this baseline, and moves it on.
    pub fn baseline(self, baseline: &Baseline) -> Options {
        Options { baseline: Some(baseline.clone()), ..self }
    }

    /// Gives only the problems that this git revision did not have, and counts the rest in
    /// [`existing`](crate::Diagnostics::existing). A [`baseline`](Self::baseline) is then neither used nor moved on.
    pub fn since(self, revision: impl Into<String>) -> Options {
        Options { since: Some(Since::Revision(revision.into())), ..self }
    }

    /// Like [`since`](Self::since), with the files as they were when this baseline began in place of a revision.
    pub fn since_start_of(self, baseline: &Baseline) -> Options {
        Options { since: Some(Since::Start(baseline.clone())), ..self }
    }

    /// How many source lines to give on each side of a place: none by default, 20 at most.
    pub fn context(self, lines: usize) -> Options {
        Options { context: lines, ..self }
    }

    /// How many calls deep to look for callers: from 1, the default, to 10.
    pub fn depth(self, depth: usize) -> Options {
        Options { depth, ..self }
    }

    /// How many levels of an outline to give: 1 is the top level, and 2 adds its members. The default is all.
    pub fn outline_depth(self, outline_depth: usize) -> Options {
        Options { outline_depth, ..self }
    }

    /// How many items of a list to skip.
    pub fn offset(self, offset: usize) -> Options {
        Options { offset, ..self }
    }

    /// How many items a page has at most: 200 by default.
    pub fn limit(self, limit: usize) -> Options {
        Options { limit, ..self }
    }

    /// Paths to leave out of answers about a folder, as the lines of a `.gitignore` in the workspace root.
    /// The answer's notes say what was left out.
    pub fn exclude(self, patterns: impl IntoIterator<Item = impl AsRef<str>>) -> Result<Options> {
        let invalid = |error: ignore::Error| {
            let message = "a path to leave out is not a valid pattern: write it as a line of a .gitignore";
            Error::new(ErrorKind::InvalidArgument, message).quoting(error.to_string())
        };
        let mut builder = GitignoreBuilder::new("");
        for pattern in patterns {
            // To git, `./tests` would match nothing.
            let pattern = git_pattern(pattern.as_ref());
            let pattern = pattern.strip_prefix('.').filter(|rest| rest.starts_with('/')).unwrap_or(&pattern);
            builder.add_line(None, pattern).map_err(invalid)?;
        }
        Ok(Options { exclude: Some(Arc::new(builder.build().map_err(invalid)?)), has_project_excludes: false, ..self })
    }

    pub(crate) fn excludes(&self, relative: &Path) -> bool {
        // The matcher panics on the full path of a file outside the workspace root.
        let exclude = self.exclude.as_ref().filter(|_| relative.is_relative());
        exclude.is_some_and(|exclude| exclude.matched_path_or_any_parents(relative, false).is_ignore())
    }

    pub(crate) fn validate(&self) -> Result<()> {
        let invalid = |message| Err(Error::new(ErrorKind::InvalidArgument, message));
        if self.context > limits::CONTEXT_LINES {
            return invalid(format!("context must be from 0 to {} lines", limits::CONTEXT_LINES));
        }
        if !(1..=limits::CALLER_DEPTH).contains(&self.depth) {
            return invalid(format!("depth must be from 1 to {}", limits::CALLER_DEPTH));
        }
        Ok(())
    }

    /// How many items there are up to the end of the page.
    pub(crate) fn page_end(&self) -> usize {
        self.offset.saturating_add(self.limit)
    }

    pub(crate) fn page<T>(&self, all: Vec<T>) -> Page<T> {
        let total = all.len();
        Page { items: all.into_iter().skip(self.offset).take(self.limit).collect(), offset: self.offset, total }
    }
}

impl fmt::Debug for Options {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Options").field("deadline", &self.deadline).finish_non_exhaustive()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_path_inside_the_workspace_root_can_be_excluded() {
        let options = Options::default().exclude(["fixtures/"]).unwrap();
        assert!(options.excludes(Path::new("tests/fixtures/a.rs")));
        assert!(!options.excludes(Path::new("/elsewhere/fixtures/a.rs")));
    }

    #[test]
    fn a_pattern_excludes_no_more_than_it_says() {
        let options = Options::default().exclude(["./gen", "{{name}}/", r"\{a,b\}"]).unwrap();
        let excluded = ["gen/a.rs", "src/gen/a.rs", "{{name}}/a.rs", "name/a.rs", "{a,b}/a.rs", "b/a.rs"];
        assert_eq!(excluded.map(|path| options.excludes(Path::new(path))), [true, false, true, false, true, false]);
    }
}
