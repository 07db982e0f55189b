//! Runs one step of a build again with javac alone, which takes a fraction of Maven's time.

use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use tempfile::NamedTempFile;

use super::maven::{Build, Step};
use crate::api::Severity;
use crate::base::deadline::Outcome;
use crate::base::error::{Error, ErrorKind};
use crate::base::gap::Gap;
use crate::base::limits;
use crate::base::path::extension;
use crate::extension::Job;
use crate::extension::reported::Reported;
use crate::extension::toolchain::{Invocation, Runner};

/// A run is too short for the JVM's optimizing compiler to pay.
const JVM_OPTIONS: [&str; 3] = ["-J-XX:TieredStopAtLevel=1", "-J-XX:+UseSerialGC", "-J-Duser.language=en"];

#[derive(Default)]
pub(super) struct Compiled {
    pub(super) problems: Vec<Reported>,
    /// Whether errors of syntax kept javac from looking at any types.
    pub(super) has_only_parsed: bool,
}

impl Compiled {
    pub(super) fn errors(&self) -> impl Iterator<Item = &Reported> {
        self.problems.iter().filter(|problem| problem.severity == Severity::Error)
    }
}

/// The inner error is a failure that no problem in the project's sources explains.
pub(super) fn compile(
    runner: &Runner,
    job: Job<'_>,
    (build, step): (&Build, &Step),
    jvm_options: &[String],
) -> Outcome<Result<Compiled, Gap>> {
    let mut sources = step.generated.clone();
    for root in &step.roots {
        sources.extend(job.files.files(root, |file, _| extension(file) == "java" && step.compiles(file)));
    }
    let folder = build.copy.of(job.files.root());
    let arguments = prepare(build, step, &sources, &folder)
        .map_err(|error| Error::new(ErrorKind::Sandbox, format!("cannot prepare javac's run in the cache: {error}")))?;
    if sources.is_empty() {
        return Ok(Ok(Compiled::default()));
    }
    let invocation = Invocation::new(&step.javac)
        .in_folder(&folder)
        .arguments(JVM_OPTIONS)
        .arguments(jvm_options)
        .arguments(step.options.iter().filter(|option| option.starts_with("-J")))
        .arguments(["-verbose", "-Xmaxerrs", &limits::DIAGNOSTICS_PER_FILE.to_string()])
        .arguments([format!("@{}", arguments.path().display())]);
    let mut output = runner.run(&invocation, job.deadline)?;
    let has_checked = output.stderr.lines().any(|line| line.starts_with("[checking "));
    output.stderr = output.stderr.lines().filter(|line| !line.starts_with('[')).collect::<Vec<_>>().join("\n");

    let mut problems = problems(&output.stderr);
    problems.retain(|problem| job.files.has_file(&problem.path));
    let mut compiled = Compiled { problems, has_only_parsed: !has_checked };
    if output.stderr.contains(WERROR) {
        compiled.problems.iter_mut().for_each(|problem| problem.severity = Severity::Error);
    }
    let expected = i32::from(compiled.errors().next().is_some());
    Ok(if output.exited_with(&[expected]) { Ok(compiled) } else { Err(output.failure()) })
}

/// Removes what the last run made, since a class would outlive its source. Gives a file with javac's arguments.
fn prepare(build: &Build, step: &Step, sources: &[PathBuf], folder: &Path) -> io::Result<NamedTempFile> {
    let mut made = build.copy.files(&step.output, "class");
    made.retain(|class| !step.other_classes.contains(class));
    made.extend(step.option("-s").map(|it| build.copy.files(Path::new(it), "java")).unwrap_or_default());
    made.iter().try_for_each(fs::remove_file)?;

    if !build.copy.holds(folder) {
        return Err(io::ErrorKind::NotADirectory.into());
    }
    let mut file = NamedTempFile::new_in(folder)?;
    let options = step.options.iter().filter(|option| !option.starts_with("-J")).map(|option| option.into());
    for word in options.chain(sources.iter().map(|source| source.to_string_lossy())) {
        writeln!(file, "\"{}\"", word.replace('\\', "\\\\").replace('"', "\\\"").replace('\n', "\\n"))?;
    }
    Ok(file)
}

const WERROR: &str = "warnings found and -Werror specified";

/// A problem is a heading, its line of source, a line with a caret, and then its details, which are indented.
fn problems(stderr: &str) -> Vec<Reported> {
    let mut problems = Vec::new();
    let mut lines = stderr.lines().peekable();
    while let Some(line) = lines.next() {
        let Some(mut problem) = heading(line) else { continue };
        if let Some(caret) = lines.clone().nth(1).filter(|next| next.trim() == "^") {
            problem.start.1 = caret.trim_end().len() as u32;
            lines.nth(1);
        }
        while let Some(detail) = lines.next_if(|next| next.starts_with(' ')) {
            problem.message += &format!("\n{}", detail.trim());
        }
        if problem.message != WERROR {
            problems.push(problem);
        }
    }
    problems
}

fn heading(line: &str) -> Option<Reported> {
    let (path, rest) = line.split_once(".java:").filter(|_| line.starts_with('/'))?;
    let (number, rest) = rest.split_once(": ")?;
    let (severity, message) = match rest.split_once(": ")? {
        ("error", message) => (Severity::Error, message),
        ("warning", message) => (Severity::Warning, message),
        _ => return None,
    };
    let (code, message) = match message.strip_prefix('[').and_then(|rest| rest.split_once("] ")) {
        Some((code, message)) => (Some(code.to_owned()), message),
        None => (None, message),
    };
    let (path, start) = (format!("{path}.java").into(), (number.parse().ok()?, 1));
    Some(Reported { path, start, end: None, severity, message: message.to_owned(), code })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_problem_has_the_caret_s_column_and_its_details() {
        let stderr = "/A.java:2: error: cannot find symbol\n/B.java:9: error: only source\n   ^\n  symbol: x\n\
            /A.java:3: warning: [cast] redundant\n  (int) 1\n  ^\n1 error";
        let read: Vec<_> = problems(stderr).into_iter().map(|it| (it.start, it.message, it.code)).collect();
        let cast = ((3, 3), "redundant".to_owned(), Some("cast".to_owned()));
        assert_eq!(read, [((2, 4), "cannot find symbol\nsymbol: x".to_owned(), None), cast]);
    }
}
