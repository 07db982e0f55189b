//! C#, by `dotnet build`, for diagnostics alone. Its exit is its completion signal.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::api::Severity;
use crate::base::deadline::Outcome;
use crate::base::error::{Error, ErrorKind, Result};
use crate::base::gap::{Gap, GapKind};
use crate::base::path::{extension, normalize};
use crate::extension::reported::{self, Columns, Reported};
use crate::extension::toolchain::{Invocation, Launch, Output, Runner};
use crate::extension::{
    AdapterStart, Check, CheckerEntry, CommandAdapter, CreateCommand, FileReport, Job, Language, LanguageEntry,
    Omission, Status, marks, roots,
};
use crate::lsp::Encoding;
use crate::vfs::Snapshot;

const SOLUTIONS: [&str; 2] = ["sln", "slnx"];

/// What `sources.targets` prints before each file.
const SOURCE: &str = "link-code-source: ";

#[rustfmt::skip]
const ARGUMENTS: &[&str] = &[
    // Other nodes and build servers talk through sockets.
    "--disable-build-servers", "-maxCpuCount:1", "-verbosity:minimal", "-consoleLoggerParameters:NoSummary",
    "-property:NuGetAudit=false",
    // With an output that never exists, each project is compiled. MSBuild trusts mtimes, and repeats no warning.
    "-property:NonExistentFile=link-code-never/made",
];

/// NuGet's codes for a package that it cannot find, and for a source that it cannot reach.
const NOT_RESTORED: [&str; 4] = ["NU1100", "NU1101", "NU1102", "NU1301"];

pub(super) struct CSharp(pub(super) LanguageEntry);

impl Language for CSharp {
    fn entry(&self) -> &LanguageEntry {
        &self.0
    }

    fn command(&self, _checker: &str) -> Option<CreateCommand> {
        Some(create)
    }

    /// The SDK lies beside its program, with no `bin`. So do the user's own tools, which stay hidden.
    fn prepare_launch(&self, launch: &mut Launch<'_>) -> Result<()> {
        let real = launch.program.canonicalize().ok().filter(|it| !it.starts_with(launch.search.files.reach().path()));
        for folder in real.iter().filter_map(|program| program.parent()) {
            for part in ["host", "library-packs", "metadata", "packs", "sdk", "sdk-manifests", "shared"] {
                launch.policy.allow_toolchain(&folder.join(part));
            }
        }
        Ok(())
    }

    /// A project under a solution is built with that.
    fn sign_of_checker(&self, files: &Snapshot, checker: &CheckerEntry, folder: &Path) -> Option<String> {
        let sign = marks::find(files, folder, &checker.marks)?;
        let has_solution = |folder: &Path| !with_extension(files, folder, &SOLUTIONS).is_empty();
        (has_solution(folder) || !roots::ancestors(files, folder).into_iter().any(has_solution))
            .then(|| sign.to_owned())
    }
}

fn with_extension(files: &Snapshot, folder: &Path, extensions: &[&str]) -> Vec<PathBuf> {
    let mut found = files.children(folder);
    found.retain(|file| extensions.contains(&extension(file)));
    found.sort();
    found
}

struct Dotnet {
    runner: Arc<Runner>,
    root: PathBuf,
    /// Those that name the cache.
    arguments: Vec<String>,
}

fn create(start: &AdapterStart<'_>) -> Outcome<Box<dyn CommandAdapter>> {
    let cache =
        start.runner.cache().ok_or_else(|| Error::new(ErrorKind::Sandbox, "dotnet has no cache to build in"))?;
    cache.write("sources.targets", Some(include_bytes!("sources.targets")))?;
    let arguments = vec![
        format!("--artifacts-path={}", cache.scratch().join("artifacts").display()),
        format!("-property:CustomAfterMicrosoftCSharpTargets={}", cache.path().join("sources.targets").display()),
    ];
    Ok(Box::new(Dotnet { runner: start.runner.clone(), root: start.root.to_owned(), arguments }))
}

impl CommandAdapter for Dotnet {
    fn check(&self, job: Job<'_>, check: &Check<'_>) -> Outcome<()> {
        let mut targets = with_extension(job.files, &self.root, &SOLUTIONS);
        if targets.is_empty() {
            targets = with_extension(job.files, &self.root, &["csproj"]);
        }
        let (mut compiled, mut all) = (HashSet::new(), Vec::new());
        for target in targets {
            let invocation = Invocation::new(&self.runner.program).arguments(["build".as_ref(), target.as_path()]);
            let output = self.runner.run(&invocation.arguments(ARGUMENTS).arguments(&self.arguments), job.deadline)?;
            let lines = || output.stdout.lines().map(str::trim);
            compiled.extend(lines().filter_map(|line| line.strip_prefix(SOURCE)).map(|it| normalize(Path::new(it))));
            let found: Vec<Reported> = lines().filter_map(problem).filter(|it| job.files.has_file(&it.path)).collect();
            if !output.exited_with(&[i32::from(found.iter().any(|it| it.severity == Severity::Error))]) {
                check.fail(self.failure(job.files, &output));
            }
            all.extend(found);
        }
        record(job.files, check, &compiled, all);
        Ok(())
    }
}

impl Dotnet {
    fn failure(&self, files: &Snapshot, output: &Output) -> Gap {
        let Some(error) = output.stdout.lines().find(|line| line.contains(": error ")) else { return output.failure() };
        if NOT_RESTORED.iter().any(|code| error.contains(code)) {
            let gap = Gap::new(GapKind::Install, "the project's packages are not all restored").quoting(error);
            return gap.run(files.command_in(&self.root, "dotnet restore"));
        }
        Gap::new(GapKind::Tool, "dotnet build failed: fix what it says").quoting(error)
    }
}

fn record(files: &Snapshot, check: &Check<'_>, compiled: &HashSet<PathBuf>, all: Vec<Reported>) {
    // After an error the compiler may skip later passes, and projects that need this one are not built.
    let errors = || all.iter().filter(|problem| problem.severity == Severity::Error);
    let shows_an_error = errors().any(|error| check.files().contains(&error.path));
    let blocked = errors().next().map(|error| {
        let reason = format!("the build stopped at the errors in {}: fix those first", files.name(&error.path));
        Gap::new(GapKind::Blocked, reason)
    });
    let mut problems = reported::by_file(files, "dotnet", Columns::Utf16, all);
    for file in check.files() {
        let status = match (&blocked, compiled.contains(file)) {
            (None, true) => Status::Checked(Severity::Hint),
            (Some(_), true) if shows_an_error => Status::CheckedToFirstError,
            (Some(blocked), _) if !was_reached(files, compiled, file) => Status::NotChecked(blocked.clone()),
            _ => Status::LeftOut(
                Omission::Stray,
                Gap::new(GapKind::Configuration, "no project compiles it").or_exclude(),
            ),
        };
        let problems = problems.remove(file).unwrap_or_default().into();
        check.record(file, FileReport { status, problems, encoding: Encoding::PROTOCOL });
    }
    // Razor pages and project files have problems too.
    for (file, problems) in problems {
        check.checked(&file, problems);
    }
}

/// Whether the build got as far as the project that this file lies in.
fn was_reached(files: &Snapshot, compiled: &HashSet<PathBuf>, file: &Path) -> bool {
    let mut projects = files.ancestors(file).skip(1).map(|folder| with_extension(files, folder, &["csproj"]));
    projects.find(|found| !found.is_empty()).is_none_or(|found| found.iter().any(|it| compiled.contains(it)))
}

/// Reads `PATH(LINE,COLUMN): error CODE: MESSAGE [PROJECT]`.
fn problem(line: &str) -> Option<Reported> {
    let (place, rest) = line.split_once("): ")?;
    let (path, numbers) = place.rsplit_once('(')?;
    let mut numbers = numbers.split(',').map(|number| number.parse().ok());
    let (severity, rest) = match rest.split_once(' ')? {
        ("error", rest) => (Severity::Error, rest),
        ("warning", rest) => (Severity::Warning, rest),
        _ => return None,
    };
    let (code, message) = rest.split_once(": ")?;
    Some(Reported {
        path: normalize(Path::new(path)),
        start: (numbers.next()??, numbers.next().flatten().unwrap_or(1)),
        end: None,
        severity,
        message: message.rsplit_once(" [/").map_or(message, |(message, _)| message).to_owned(),
        code: Some(code.to_owned()),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_problem_is_read_without_its_project() {
        let read = problem("/a (b)/A.cs(3,41): error CS1501: No overload for 'F(int): x' [/a (b)/A.csproj]").unwrap();
        assert_eq!(
            (read.path, read.start, &*read.message),
            ("/a (b)/A.cs".into(), (3, 41), "No overload for 'F(int): x'")
        );
        assert_eq!(problem("CSC : error CS5001: no Main [/a/A.csproj]"), None);
    }
}
