//! The build's own compiler, told to write nothing. Its exit is its completion signal.

use std::path::{Path, PathBuf};

use super::super::build::{Command, is_header};
use super::output::{self, Location};
use super::{Compilation, Finding, Paths, Place};
use crate::base::deadline::{Deadline, Outcome};
use crate::base::gap::Gap;
use crate::base::line_index::Utf16Position;
use crate::base::path::file_name;
use crate::base::text::word_at;
use crate::extension::Job;
use crate::extension::toolchain::{Invocation, Runner};
use crate::lsp::proto::Span;
use crate::vfs::Snapshot;

const NOTHING: &str = "/dev/null";

#[derive(Clone)]
pub(super) struct Compiler {
    program: PathBuf,
    is_clang: bool,
    gcc_version: u32,
}

impl Compiler {
    /// `None` if it does not run here, or is not like gcc or clang.
    pub(super) fn probe(runner: &Runner, program: &Path, deadline: &Deadline) -> Outcome<Option<Compiler>> {
        let macros = Invocation::new(program).arguments(["-E", "-dM", "-x", "c", NOTHING]).quick();
        let output = runner.run(&macros, deadline)?;
        let version = output.stdout.lines().find_map(|line| line.strip_prefix("#define __GNUC__ ")?.parse().ok());
        Ok(version.filter(|_| output.exited_with(&[0])).map(|gcc_version| Compiler {
            program: program.to_owned(),
            is_clang: output.stdout.contains("#define __clang__ "),
            gcc_version,
        }))
    }

    pub(super) fn compile(
        &self,
        runner: &Runner,
        job: Job<'_>,
        paths: &Paths,
        command: &Command,
    ) -> Outcome<Result<Compilation, Gap>> {
        // gcc gives many of its warnings only as it makes code, which is worth the time if they fail the build.
        let is_strict = !self.is_clang && command.flags.iter().any(|flag| flag.starts_with("-Werror"));
        let stage: &[&str] = if is_strict { &["-S", "-o", NOTHING] } else { &["-fsyntax-only"] };
        let invocation = self.invocation(command).arguments(stage).arguments(["-MD", "-MT", "x", "-MF", "-"]);
        let output = runner.run(&invocation, job.deadline)?;

        let place = |at: &Location<'_>| self.place(job.files, paths.real(&command.folder.join(at.path)), at);
        let mut compilation = Compilation::default();
        for printed in output::problems(&output.stderr) {
            compilation.findings.push(Finding {
                place: place(&printed.location),
                uses: printed.uses.iter().map(place).collect(),
                includers: printed.includers.iter().map(place).collect(),
                severity: printed.severity,
                message: printed.message.to_owned(),
                code: printed.flag.map(str::to_owned),
                source: file_name(&self.program).to_owned(),
            });
        }
        let read = output::dependencies(&output.stdout);
        let has_finished = if compilation.has_errors() { output.exited_with(&[1]) } else { output.exited_with(&[0]) };
        if !has_finished || (read.is_empty() && !compilation.has_errors()) {
            return Ok(Err(output.failure()));
        }
        compilation.is_cut_short =
            [": fatal error: ", "compilation terminated"].iter().any(|it| output.stderr.contains(it));
        for path in read.iter().filter(|path| *path != NOTHING) {
            compilation.add_input(paths, &command.folder.join(path));
        }
        Ok(Ok(compilation))
    }

    fn invocation(&self, command: &Command) -> Invocation {
        let plain: &[&str] = match (self.is_clang, self.gcc_version) {
            (true, _) => &["-fno-caret-diagnostics", "-ferror-limit=0", "-Qunused-arguments"],
            (false, 11..) => &["-fno-diagnostics-show-caret", "-fdiagnostics-column-unit=byte"],
            (false, _) => &["-fno-diagnostics-show-caret"],
        };
        // Only the first include can be a precompiled header, and gcc takes one however old it is.
        let invocation = Invocation::new(&self.program).in_folder(&command.folder).arguments(["-include", NOTHING]);
        let invocation = invocation.arguments(&command.flags).arguments(plain);
        if !is_header(&command.source) {
            return invocation.arguments([&command.source]);
        }
        // As the main file, a header would be warned of for `#pragma once` and for all that it does not use.
        let language = if command.is_cpp() { "c++" } else { "c" };
        invocation.arguments(["-Wno-pedantic", "-x", language, NOTHING, "-include"]).arguments([&command.source])
    }

    /// A compiler gives only a start, so the place is the word that begins there.
    fn place(&self, files: &Snapshot, path: PathBuf, at: &Location<'_>) -> Place {
        let start = Utf16Position::new(at.line.saturating_sub(1), 0);
        let mut span = Span { start, end: start };
        if let Ok(source) = files.read_latest(&path)
            && let Ok(line) = source.lines.line_range(at.line)
        {
            let bom = if self.is_clang && source.has_bom && at.line == 1 { "\u{feff}".len() } else { 0 };
            let offset = (line.start + (at.column as usize).saturating_sub(1 + bom)).min(line.end);
            let offset = (0..=offset).rfind(|&at| source.text().is_char_boundary(at)).unwrap_or_default();
            let end = word_at(source.text(), offset).map_or(offset, |word| word.end.max(offset));
            span = Span { start: source.lines.utf16_at(offset), end: source.lines.utf16_at(end) };
        }
        Place { path, span }
    }
}
