//! Biome. Its report for GitHub is the one format that versions 1 and 2 share, and a second run lists the files.

use std::path::Path;

use percent_encoding::percent_decode_str;

use super::usage::Options;
use super::{Lint, Linter, Report};
use crate::api::Severity;
use crate::base::deadline::Outcome;
use crate::base::gap::Gap;
use crate::base::path::normalize;
use crate::extension::reported::{Columns, Reported};

pub(super) const LINTER: Linter = Linter {
    name: "biome",
    options: Options {
        flags: &[],
        settings: &["--config-path"],
        others: &["--max-diagnostics", "--diagnostic-level", "--reporter", "--since", "--log-level"],
        subcommands: &["lint", "check", "ci"],
    },
    columns: Columns::Characters,
    lint,
};

fn lint(lint: &Lint<'_>) -> Outcome<Result<Report, Gap>> {
    let run = |arguments: &[&str]| {
        let command = lint.command(arguments).arguments(["--colors=off", "--no-errors-on-unmatched"]);
        lint.runner.run(&command.arguments(lint.relative_paths()), lint.job.deadline)
    };
    let folder = &lint.usage.folder;
    let listing = run(&["lint", "--verbose", "--only=suspicious/noDebugger"])?;
    // Version 1 writes this on stdout, and version 2 on stderr.
    let said = [&*listing.stdout, &listing.stderr].concat();
    if !said.lines().any(|line| line.starts_with("Checked ")) {
        return Ok(Err(listing.failure()));
    }
    let (_, list) = said.split_once("Files processed:").unwrap_or_default();
    let names = list.lines().filter_map(|line| line.strip_prefix("  - "));
    let files = names.map(|name| normalize(&folder.join(name))).collect();

    let subcommand = if lint.usage.checks_format { "check" } else { "lint" };
    let output = run(&[subcommand, "--reporter=github", "--max-diagnostics=none"])?;
    let problems: Vec<Reported> = output.stdout.lines().filter_map(|line| read_problem(folder, line)).collect();
    let has_errors = problems.iter().any(|problem| problem.severity == Severity::Error);
    Ok(if output.exited_with(&[i32::from(has_errors)]) {
        Ok(Report { files, problems })
    } else {
        Err(output.failure())
    })
}

/// Reads `::error title=CODE,file=PATH,line=1,endLine=1,col=1,endColumn=2::MESSAGE`.
fn read_problem(folder: &Path, line: &str) -> Option<Reported> {
    let (level, rest) = line.strip_prefix("::")?.split_once(' ')?;
    let (properties, message) = rest.split_once("::")?;
    let decode = |text| percent_decode_str(text).decode_utf8_lossy().into_owned();
    let property = |name: &str| properties.split(',').find_map(|it| it.strip_prefix(name)?.strip_prefix('='));
    let number = |name| property(name)?.parse().ok();
    let code = property("title").map(decode);
    Some(Reported {
        path: normalize(&folder.join(decode(property("file")?))),
        start: (number("line")?, number("col")?),
        end: number("endLine").zip(number("endColumn")),
        severity: match level {
            "error" => Severity::Error,
            "warning" => Severity::Warning,
            _ => Severity::Information,
        },
        // Its own sentence leads up to a diff that this format leaves out.
        message: if code.as_deref() == Some("format") {
            "The file is not formatted.".to_owned()
        } else {
            decode(message)
        },
        code,
    })
}
