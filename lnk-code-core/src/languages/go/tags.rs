//! Checks a file that a build tag turns off with `go vet`, with the tag on. gopls has one set of tags at a time.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use super::summary::Summary;
use crate::api::Severity;
use crate::base::deadline::Outcome;
use crate::base::gap::{Gap, GapKind};
use crate::base::path::{file_name, normalize};
use crate::base::text::{inline, is_name_char};
use crate::extension::reported::{self, Columns, Reported};
use crate::extension::toolchain::{Invocation, Runner};
use crate::extension::{Check, FileReport, Job, Status};
use crate::lsp::Encoding;

/// The words in a constraint that stand for a platform or a toolchain, or by custom for code that is never built.
#[rustfmt::skip]
const NOT_TAGS: &[&str] = &[
    "386", "aix", "amd64", "android", "arm", "arm64", "cgo", "darwin", "dragonfly", "freebsd", "gc", "gccgo", "hurd",
    "ignore", "illumos", "ios", "js", "linux", "loong64", "mips", "mips64", "mips64le", "mipsle", "netbsd", "openbsd",
    "plan9", "ppc64", "ppc64le", "riscv64", "s390x", "solaris", "tools", "unix", "wasip1", "wasm", "windows", "zos",
];

/// The tags that the file's constraint asks for.
pub(super) fn wanted_by(summary: &Summary) -> BTreeSet<String> {
    let constraint = summary.head.constraint.as_deref().unwrap_or_default();
    let words = constraint.split(|c| !is_name_char(c) && c != '!' && c != '.');
    let is_tag = |word: &&str| !word.is_empty() && !word.contains(['!', '.']) && !NOT_TAGS.contains(word);
    words.filter(is_tag).map(str::to_owned).collect()
}

/// Why a file with these tags is in no package.
pub(super) fn gap(tags: &BTreeSet<String>) -> Gap {
    let reason = "its name or its build constraints leave it out of the build for this machine";
    if tags.is_empty() {
        return Gap::new(
            GapKind::Configuration,
            format!("{reason}: check it with the go command, in a build that has it"),
        );
    }
    let tags = toml::Value::from(Vec::from_iter(tags.iter().cloned()));
    Gap::new(GapKind::Configuration, reason).set(format!("languages.go.tags = {tags}"))
}

/// Records those of the files, which lie in one folder, that the tags bring in. The others stay as they are.
pub(super) fn vet(
    job: Job<'_>,
    runner: &Runner,
    check: &Check<'_>,
    files: &[PathBuf],
    tags: &BTreeSet<String>,
) -> Outcome<()> {
    let (Some(go), Some(folder)) = (runner.find("go"), files.first().and_then(|file| file.parent())) else {
        return Ok(());
    };
    let flag = format!("-tags={}", Vec::from_iter(tags.iter().cloned()).join(","));
    let run = |words: &[&str]| {
        runner.run(&Invocation::new(&go).arguments(words).arguments([&flag, "."]).in_folder(folder), job.deadline)
    };
    let listed = run(&["list", "-e", "-f", r#"{{join .IgnoredGoFiles "\n"}}"#])?;
    let is_in = |file: &&PathBuf| listed.status.success() && !listed.stdout.lines().any(|it| it == file_name(file));
    let included: Vec<&PathBuf> = files.iter().filter(is_in).collect();
    if included.is_empty() {
        return Ok(());
    }
    let output = run(&["vet"])?;
    let found = output.stderr.lines().filter_map(|line| read_line(folder, line)).collect();
    let mut problems = reported::by_file(job.files, "go vet", Columns::Bytes, found);
    let is_explained = output.status.success() || included.iter().any(|file| problems.contains_key(*file));
    // It stops at the first type error, and its analyzers' findings have no `vet:` before them.
    let has_stopped = output.stderr.lines().any(|line| line.starts_with("vet: ")) || !is_explained;
    for file in included {
        let problems = problems.remove(file).unwrap_or_default();
        let status = match (has_stopped, problems.has_errors()) {
            (false, _) => Status::Checked(Severity::Error),
            (true, true) => Status::CheckedToFirstError,
            (true, false) => {
                let reason = format!("`go vet {}` fails in another file: fix that first", inline(&flag));
                Status::NotChecked(Gap::new(GapKind::Blocked, reason).quoting(&output.stderr))
            }
        };
        check.record(file, FileReport { status, problems: problems.into(), encoding: Encoding::PROTOCOL });
    }
    check.note(format!("Files that need build tags were checked with `go vet {}`.", inline(&flag)));
    Ok(())
}

/// Reads `[vet: ]FILE:LINE:COLUMN: MESSAGE`.
fn read_line(folder: &Path, line: &str) -> Option<Reported> {
    let (stem, rest) = line.trim_start_matches("vet: ").split_once(".go:")?;
    let (place, message) = rest.split_once(": ")?;
    let (line, column) = place.split_once(':').unwrap_or((place, "1"));
    Some(Reported {
        path: normalize(&folder.join(format!("{stem}.go"))),
        start: (line.parse().ok()?, column.parse().ok()?),
        end: None,
        severity: Severity::Error,
        message: message.to_owned(),
        code: None,
    })
}
