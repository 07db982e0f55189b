//! The compiler as a command, for what a server cannot say or cannot load. Its exit is its completion signal.

use std::path::{Path, PathBuf};

use super::layout::Place;
use super::{environment, packages, toolchain, tsconfig};
use crate::api::Severity;
use crate::base::deadline::{Deadline, Outcome};
use crate::base::gap::Gap;
use crate::base::limits;
use crate::base::line_index::Utf16Position;
use crate::base::path::{extension, normalize};
use crate::base::text::clip;
use crate::extension::toolchain::{Invocation, Runner};
use crate::lsp::Problem;
use crate::lsp::proto::Span;
use crate::vfs::{Change, ChangeKind, Snapshot};

const VUE_TSC: &str = "vue-tsc";

#[derive(Clone, Debug)]
pub(super) struct Compiler {
    command: Invocation,
}

/// What the compiler made of one configuration.
#[derive(Debug, Default)]
pub(super) struct Program {
    /// All that it read as source.
    pub(super) files: Vec<PathBuf>,
    /// Each with its file. One with no place has the configuration.
    pub(super) problems: Vec<(PathBuf, Problem)>,
    /// Whether syntax errors kept it from checking types.
    pub(super) has_stopped: bool,
}

impl Program {
    /// It lists the sources that it read, but not the JSON that led it to them, nor the paths at which it found none.
    pub(super) fn may_depend_on(&self, change: &Change) -> bool {
        change.kind != ChangeKind::Changed || extension(&change.path) == "json" || self.files.contains(&change.path)
    }
}

impl Compiler {
    pub(super) fn new(command: Invocation) -> Compiler {
        Compiler { command }
    }

    /// The compiler that the packages of a place bring, unless it is the one at `served`, which the server runs.
    pub(super) fn of_place(
        files: &Snapshot,
        runner: &Runner,
        place: &Place,
        served: Option<&Path>,
    ) -> Option<Result<Compiler, Gap>> {
        let own = &place.packages.first()?.folder;
        let is_vue = uses_vue_tsc(place);
        let (name, script) = if is_vue { (VUE_TSC, "bin/vue-tsc.js") } else { ("typescript", "bin/tsc") };
        let mut folder = own;
        if packages::pnp_loader(files, own).is_some() {
            folder = &place.packages.iter().find(|package| package.depends_on(name))?.folder;
        } else {
            match packages::installed(files, own, name) {
                Some(package) if is_vue || package.canonicalize().ok()? != served? => {}
                None if is_vue => return Some(Err(environment::not_installed(files, own))),
                _ => return None,
            }
        }
        let mut source = if is_vue { include_str!("components/vue_global_types.cjs") } else { "" }.to_owned();
        // From version 7 the script is a module, and Plug'n'Play is no concern of that.
        source += &format!(
            "const top = require.resolve('{name}/package.json'), main = top.replace(/package.json$/, '{script}');
            require(top).type === 'module' ? import(require('node:url').pathToFileURL(main)) : require(main);"
        );
        let command = toolchain::node(files, runner, folder, &source);
        // The name stands where a script's path would among the arguments.
        Some(command.map(|command| Compiler { command: command.arguments([name]) }))
    }

    /// Checks a configuration, and writes nothing in the project.
    pub(super) fn check(&self, runner: &Runner, deadline: &Deadline, config: &Path) -> Outcome<Result<Program, Gap>> {
        // A composite project must be incremental. Yet it keeps no state, which would hide a private member's new type.
        let state = ["--incremental", "--tsBuildInfoFile", "/dev/null"];
        let command =
            self.on(config).arguments(["--noEmit", "--emitDeclarationOnly", "false", "--listFiles"]).arguments(state);
        let mut outcome = run(runner, deadline, &command, config)?;
        if let Ok(program) = &mut outcome
            && !program.problems.is_empty()
            && !program.problems.iter().any(|(_, problem)| (2000..8000).contains(&problem.code.as_u64().unwrap_or(0)))
        {
            // The parser's codes and the checker's overlap, and only the parser's come with a mere listing.
            program.has_stopped = self.list(runner, deadline, config)?.is_ok_and(|it| !it.problems.is_empty());
        }
        Ok(outcome)
    }

    /// Loads a configuration, and checks no types.
    pub(super) fn list(&self, runner: &Runner, deadline: &Deadline, config: &Path) -> Outcome<Result<Program, Gap>> {
        run(runner, deadline, &self.on(config).arguments(["--listFilesOnly"]).about_setup(), config)
    }

    /// Only reads a configuration. The files are those that it includes, without what they import.
    pub(super) fn read(&self, runner: &Runner, deadline: &Deadline, config: &Path) -> Outcome<Result<Program, Gap>> {
        let command = self.on(config).arguments(["--showConfig"]).about_setup();
        let output = runner.run(&command, deadline)?;
        let mut program = read_output(&output.stdout, runner.folder_of(&command), config);
        match serde_json::from_str::<serde_json::Value>(&output.stdout) {
            Ok(shown) => {
                let names = shown["files"].as_array().into_iter().flatten().filter_map(|name| name.as_str());
                program.files = names.map(|name| normalize(&tsconfig::folder(config).join(name))).collect();
            }
            Err(_) if program.problems.is_empty() => return Ok(Err(output.failure())),
            Err(_) => {}
        }
        Ok(Ok(program))
    }

    fn on(&self, config: &Path) -> Invocation {
        let quiet = ["--pretty", "false", "--traceResolution", "false", "--explainFiles", "false"];
        self.command.clone().arguments(["--project".as_ref(), config.as_os_str()]).arguments(quiet)
    }
}

/// A workspace may keep vue-tsc at its top for some of its members.
pub(super) fn uses_vue_tsc(place: &Place) -> bool {
    let Some(own) = place.packages.first() else { return false };
    own.depends_on(VUE_TSC) || (own.depends_on("vue") && place.packages.iter().any(|it| it.depends_on(VUE_TSC)))
}

fn run(runner: &Runner, deadline: &Deadline, command: &Invocation, config: &Path) -> Outcome<Result<Program, Gap>> {
    let output = runner.run(command, deadline)?;
    let program = read_output(&output.stdout, runner.folder_of(command), config);
    let has_ended_well =
        if program.problems.is_empty() { output.exited_with(&[0]) } else { output.exited_with(&[1, 2]) };
    Ok(if has_ended_well { Ok(program) } else { Err(output.failure()) })
}

/// Errors come first, each with its further lines indented, and then the full path of each file.
fn read_output(output: &str, folder: &Path, config: &Path) -> Program {
    let mut program = Program::default();
    for line in output.lines() {
        if line.starts_with(' ') {
            if let Some((_, problem)) = program.problems.last_mut() {
                problem.message = clip(&format!("{}\n{line}", problem.message), limits::MESSAGE_CHARS);
            }
        } else if let Some((path, problem)) = read_error(line) {
            program.problems.push((path.map_or(config.to_owned(), |path| normalize(&folder.join(path))), problem));
        } else if line.starts_with('/') {
            program.files.push(line.into());
        }
    }
    program
}

/// Reads `path(line,column): error TS1234: message`, which may lack all before `error`.
fn read_error(line: &str) -> Option<(Option<&str>, Problem)> {
    let (place, rest) = line.split_once("error TS")?;
    let (code, message) = rest.split_once(": ")?;
    let (path, start) = match place.strip_suffix("): ") {
        Some(place) => {
            let (path, position) = place.rsplit_once('(')?;
            let (line, column) = position.split_once(',')?;
            let from_zero = |number: &str| number.parse::<u32>().ok()?.checked_sub(1);
            (Some(path), Utf16Position::new(from_zero(line)?, from_zero(column)?))
        }
        None => (None, Utf16Position::new(0, 0)),
    };
    let problem = Problem {
        span: Span { start, end: start },
        severity: Severity::Error,
        message: clip(message, limits::MESSAGE_CHARS),
        source: Some("typescript".to_owned()),
        code: code.parse::<u64>().ok()?.into(),
        data: None,
    };
    Some((path, problem))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn errors_with_and_without_a_place_are_told_from_files() {
        let output =
            "error TS2688: No types.\n  Because.\n../(app)/a.ts(2,14): error TS2322: Type 'error TS1: x'.\n/p/b.ts\n";
        let program = read_output(output, "/p/q".as_ref(), "/p/tsconfig.json".as_ref());
        let shown = |(path, it): &(PathBuf, Problem)| (path.display().to_string(), it.span.start, it.message.clone());
        let expected = [
            ("/p/tsconfig.json".to_owned(), Utf16Position::new(0, 0), "No types.\n  Because.".to_owned()),
            ("/p/(app)/a.ts".to_owned(), Utf16Position::new(1, 13), "Type 'error TS1: x'.".to_owned()),
        ];
        assert_eq!(program.problems.iter().map(shown).collect::<Vec<_>>(), expected);
        assert_eq!(program.files, [Path::new("/p/b.ts")]);
    }
}
