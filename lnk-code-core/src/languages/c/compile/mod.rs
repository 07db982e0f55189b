//! Compiles one file as the build does, and says what was found and which files were read.

mod compiler;
mod output;
mod stand_in;

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use self::compiler::Compiler;
use self::stand_in::{StandIn, TIDY};
use super::build::Command;
use crate::api::Severity;
use crate::base::deadline::Outcome;
use crate::base::gap::{Gap, GapKind};
use crate::base::path::{file_name, normalize};
use crate::base::sync::lock;
use crate::base::text::{inline, inline_path};
use crate::extension::toolchain::Runner;
use crate::extension::{AdapterStart, Job};
use crate::lsp::proto::Span;
use crate::vfs::{Input, ReadSet};

/// The compilers that build for this machine with its own headers, as clangd does. A version may follow the name.
const NATIVE: [&str; 6] = ["cc", "c++", "gcc", "g++", "clang", "clang++"];

#[derive(Clone, Debug)]
pub(super) struct Place {
    /// With links resolved.
    pub(super) path: PathBuf,
    pub(super) span: Span,
}

#[derive(Clone, Debug)]
pub(super) struct Finding {
    pub(super) place: Place,
    /// The uses of templates and macros that led to it, innermost first.
    pub(super) uses: Vec<Place>,
    /// The lines that include its file, innermost first.
    pub(super) includers: Vec<Place>,
    pub(super) severity: Severity,
    pub(super) message: String,
    pub(super) code: Option<String>,
    pub(super) source: String,
}

#[derive(Debug, Default)]
pub(super) struct Compilation {
    pub(super) findings: Vec<Finding>,
    /// Each file that was read, by its real path and by the path that led to it.
    pub(super) inputs: HashSet<Arc<Path>>,
    /// Whether an error kept the compiler from going on, or from telling all.
    pub(super) is_cut_short: bool,
    /// The compiler for which clangd stood in.
    pub(super) stood_in_for: Option<String>,
}

/// Resolves each path once. Most files of a project read the same few hundred headers.
#[derive(Default)]
pub(super) struct Paths(Mutex<HashMap<PathBuf, [Arc<Path>; 2]>>);

pub(super) struct Compilers {
    runner: Arc<Runner>,
    read_set: Arc<ReadSet>,
    stand_in: StandIn,
    /// By program. `None` for one that does not run here.
    probed: Mutex<HashMap<PathBuf, Option<Compiler>>>,
}

impl Compilation {
    pub(super) fn has_errors(&self) -> bool {
        self.findings.iter().any(|finding| finding.severity == Severity::Error)
    }

    /// The header that was not found, as it is written, and the file that asks for it.
    pub(super) fn missing_header(&self) -> Option<(&Path, &Path)> {
        let mut findings = self.findings.iter().filter(|_| self.is_cut_short);
        findings.find_map(|it| Some((Path::new(output::missing_header(&it.message)?), &*it.place.path)))
    }

    pub(super) fn extend(&mut self, other: Compilation) {
        self.findings.extend(other.findings);
        self.inputs.extend(other.inputs);
        self.is_cut_short |= other.is_cut_short;
        self.stood_in_for = self.stood_in_for.take().or(other.stood_in_for);
    }

    fn add_input(&mut self, paths: &Paths, path: &Path) {
        self.inputs.extend(paths.both(path));
    }
}

impl Paths {
    pub(super) fn real(&self, path: &Path) -> PathBuf {
        self.both(path)[0].to_path_buf()
    }

    /// The real path, and the path as it is written.
    fn both(&self, path: &Path) -> [Arc<Path>; 2] {
        let resolve = |path: &PathBuf| {
            let written = normalize(path);
            [path.canonicalize().unwrap_or_else(|_| written.clone()).into(), written.into()]
        };
        lock(&self.0).entry(path.to_owned()).or_insert_with_key(resolve).clone()
    }
}

impl Compilers {
    pub(super) fn new(start: &AdapterStart<'_>) -> Compilers {
        let (runner, read_set) = (start.runner.clone(), start.read_set.clone());
        Compilers { runner, read_set, stand_in: StandIn::new(start), probed: Mutex::default() }
    }

    /// The inner error is why this file cannot be checked.
    pub(super) fn compile(&self, job: Job<'_>, paths: &Paths, command: &Command) -> Outcome<Result<Compilation, Gap>> {
        if let Some(obstacle) = self.obstacle(command) {
            return Ok(Err(obstacle));
        }
        let compiled = match self.compiler(job, command)? {
            Ok(Some(compiler)) => {
                self.with_tidy(job, paths, command, compiler.compile(&self.runner, job, paths, command)?)?
            }
            Ok(None) => {
                let stood_in_for = command.compiler.as_ref().map(|name| file_name(Path::new(name)).to_owned());
                self.stand_in.compile(&self.runner, job, paths, command)?.map(|it| Compilation { stood_in_for, ..it })
            }
            Err(gap) => Err(gap),
        };
        Ok(compiled.and_then(|compilation| self.hidden_header(job, command, &compilation).map_or(Ok(compilation), Err)))
    }

    fn with_tidy(
        &self,
        job: Job<'_>,
        paths: &Paths,
        command: &Command,
        compiled: Result<Compilation, Gap>,
    ) -> Outcome<Result<Compilation, Gap>> {
        match compiled {
            Ok(mut compilation) if self.stand_in.runs_tidy && !compilation.has_errors() => {
                Ok(self.stand_in.compile(&self.runner, job, paths, command)?.map(|linted| {
                    compilation.findings.extend(linted.findings.into_iter().filter(|it| it.source == TIDY));
                    compilation
                }))
            }
            other => Ok(other),
        }
    }

    /// What the build's own command has, and ours would lack.
    fn obstacle(&self, command: &Command) -> Option<Gap> {
        if !command.folder.is_dir() {
            let folder = inline_path(&command.folder);
            let reason = format!("it is compiled in {folder}, which does not exist: make compile_commands.json again");
            return Some(Gap::new(GapKind::Configuration, reason));
        }
        let hidden_folder = self.runner.hidden(&command.folder, "the build's folder");
        hidden_folder.or_else(|| command.paths().iter().find_map(|it| self.runner.hidden(it, "an include path")))
    }

    /// The gap, if the header that was not found is there all the same.
    fn hidden_header(&self, job: Job<'_>, command: &Command, compilation: &Compilation) -> Option<Gap> {
        let (header, includer) = compilation.missing_header()?;
        let folders = includer.parent().map(Path::to_owned).into_iter().chain(command.paths());
        let mut found = folders.flat_map(|folder| folder.join(header).canonicalize());
        if !self.runner.is_under_host() {
            return found.find_map(|path| self.runner.hidden(&path, "a header"));
        }
        let reason = "it includes a header that the host's sandbox hides: grant that header's folder";
        found.any(|path| !path.starts_with(job.files.root())).then(|| Gap::new(GapKind::Sandbox, reason))
    }

    /// `None` if clangd is to stand in.
    fn compiler(&self, job: Job<'_>, command: &Command) -> Outcome<Result<Option<Compiler>, Gap>> {
        // The project names this program and its plugins, so it runs only in a sandbox.
        let is_confined = self.runner.is_under_host() || self.runner.resources().is_some();
        let Some(written) = command.compiler.as_deref().map(Path::new).filter(|_| is_confined) else {
            return Ok(Ok(None));
        };
        let name = file_name(written);
        let as_written = Some(command.folder.join(written)).filter(|it| written.iter().count() > 1 && it.is_file());
        let program = as_written.or_else(|| self.runner.find(name));
        let mut compiler = None;
        if let Some(program) = program {
            let installation = program.ancestors().nth(2).filter(|_| program.iter().any(|part| part == "bin"));
            if let Some(hidden) = self.runner.hidden(&program, "the compiler") {
                return Ok(Err(installation.and_then(|it| self.runner.hidden(it, "the compiler")).unwrap_or(hidden)));
            }
            let known = lock(&self.probed).get(&program).cloned();
            compiler = match known {
                Some(known) => known,
                None => Compiler::probe(&self.runner, &program, job.deadline)?,
            };
            self.read_set.add(&program, Input::Configuration, job.files);
            lock(&self.probed).insert(program, compiler.clone());
        }
        if compiler.is_none()
            && !NATIVE.contains(&name.trim_end_matches(|c: char| c.is_ascii_digit() || "-.".contains(c)))
        {
            let reason = format!("its compiler, {}, is not installed or cannot run here", inline(name));
            return Ok(Err(Gap::new(GapKind::Install, reason)));
        }
        Ok(Ok(compiler))
    }
}
