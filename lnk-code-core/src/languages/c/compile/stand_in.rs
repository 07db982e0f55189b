//! clangd in place of a compiler that is not there, or may not run. With `--sync` it takes one message at a time, so it
//! is given a whole session at once, and its exit is its completion signal.
//!
//! clangd skips the bodies of functions in the includes that a file begins with, and so instantiates none of their
//! templates. A `;` in front of the text leaves no include at the beginning.

use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use super::super::build::{Command, is_header};
use super::{Compilation, Finding, Paths, Place, output};
use crate::base::deadline::Outcome;
use crate::base::gap::{Gap, GapKind};
use crate::base::line_index::Utf16Position;
use crate::base::path::file_name;
use crate::extension::toolchain::{Invocation, Runner};
use crate::extension::{AdapterStart, Job};
use crate::lsp::json::{items, string};
use crate::lsp::proto::Span;
use crate::lsp::{Problem, Problems, frame, method, uri};
use crate::vfs::Snapshot;

pub(super) const TIDY: &str = "clang-tidy";

/// How clangd begins the message of an error that lies in another file. It gives only one for each include.
const IN_INCLUDE: &str = "In included file: ";
const IN_TEMPLATE: &str = "In template: ";

pub(super) struct StandIn {
    /// The arguments that the user gave clangd.
    arguments: Vec<String>,
    /// Whether the project configures clang-tidy, whose checks are built into clangd.
    pub(super) runs_tidy: bool,
}

/// The file that is compiled, as clangd was sent it.
struct Document<'a> {
    path: PathBuf,
    added_lines: u32,
    files: &'a Snapshot,
    paths: &'a Paths,
}

impl StandIn {
    pub(super) fn new(start: &AdapterStart<'_>) -> StandIn {
        let is_above = start.files.ancestors_in_reach(start.root).any(|it| start.files.exists(&it.join(".clang-tidy")));
        let runs_tidy = is_above
            || !start.files.files(start.root, |path, it| path.ends_with(".clang-tidy") && !it.is_ignored).is_empty();
        StandIn { arguments: start.spec.command.iter().skip(1).cloned().collect(), runs_tidy }
    }

    pub(super) fn compile(
        &self,
        runner: &Runner,
        job: Job<'_>,
        paths: &Paths,
        command: &Command,
    ) -> Outcome<Result<Compilation, Gap>> {
        let path = paths.real(&command.source);
        let source = match job.files.read_latest(&path) {
            Ok(source) => source,
            Err(error) => return Ok(Err(Gap::from_error(&error))),
        };
        let (words, prelude) = words_and_prelude(command, &path);
        let invocation = Invocation::new(&runner.program)
            .arguments(&self.arguments)
            .arguments(["--sync", "--background-index=false", "--pch-storage=memory", "--log=error"])
            .arguments([format!("--clang-tidy={}", self.runs_tidy)])
            .input(session(command, &path, &words, &format!("{prelude}{}", source.text())));
        let output = runner.run(&invocation, job.deadline)?;

        let (mut stdout, mut published) = (output.stdout.as_bytes(), None);
        while let Ok(Some(mut message)) = frame::read(&mut stdout) {
            let Some(about) = uri::to_path(string(&message["params"]["uri"])) else { continue };
            let Some(diagnostics) = message.pointer_mut("/params/diagnostics").map(Value::take) else { continue };
            if about == path {
                published = Some(diagnostics);
            } else if file_name(&about) == ".clangd" && Problems::read(&diagnostics).has_errors() {
                let reason = format!("{} has errors: fix them first", job.files.name(&about));
                return Ok(Err(Gap::new(GapKind::Configuration, reason)));
            }
        }
        let Some(published) = published.filter(|_| output.exited_with(&[0])) else {
            return Ok(Err(Gap::new(GapKind::Tool, format!("clangd could not compile it ({})", output.status))));
        };
        let document = Document { path, added_lines: prelude.lines().count() as u32, files: job.files, paths };
        let mut compilation = document.read(&published);
        compilation.add_input(paths, &command.source);
        // `-H` prints each header after a dot for each level.
        for (dots, header) in output.stderr.lines().filter_map(|line| line.split_once(' ')) {
            if !dots.is_empty() && dots.bytes().all(|byte| byte == b'.') {
                compilation.add_input(paths, &command.folder.join(header.replace("\\\\", "\\").replace("\\\"", "\"")));
            }
        }
        Ok(Ok(compilation))
    }
}

/// The command, and the lines to put before the text. A forced include goes there too, so that its bodies are checked.
fn words_and_prelude(command: &Command, path: &Path) -> (Vec<String>, String) {
    let mut words = vec![command.compiler.clone().unwrap_or_else(|| "clang".to_owned())];
    let mut prelude = ";\n".to_owned();
    let mut flags = command.flags.iter();
    while let Some(flag) = flags.next() {
        if flag == "-include"
            && let Some(name) = flags.next()
        {
            let header = Some(command.folder.join(name)).filter(|it| it.exists()).unwrap_or_else(|| name.into());
            prelude += &format!("#include \"{}\"\n", header.display());
        } else {
            words.push(flag.clone());
        }
    }
    words.extend(["-H", "-ferror-limit=0", "-Wno-unknown-warning-option"].map(String::from));
    if is_header(path) {
        words.extend(["-Wno-unused", if command.is_cpp() { "-xc++-header" } else { "-xc-header" }].map(String::from));
    }
    words.push(path.to_string_lossy().into_owned());
    (words, prelude)
}

fn session(command: &Command, path: &Path, words: &[String], text: &str) -> String {
    let entry = json!({"workingDirectory": command.folder.to_string_lossy(), "compilationCommand": words});
    let initialize = json!({
        "capabilities": {"textDocument": {"publishDiagnostics": {"relatedInformation": true}}},
        "initializationOptions": {"compilationDatabaseChanges": {path.to_string_lossy(): entry}},
    });
    let document = json!({"uri": uri::from_path(path), "languageId": "cpp", "version": 1, "text": text});
    let messages = [
        json!({"jsonrpc": "2.0", "id": 1, "method": method::INITIALIZE, "params": initialize}),
        json!({"jsonrpc": "2.0", "method": method::OPEN, "params": {"textDocument": document}}),
        json!({"jsonrpc": "2.0", "id": 2, "method": "shutdown"}),
        json!({"jsonrpc": "2.0", "method": "exit"}),
    ];
    messages.iter().map(Value::to_string).map(|body| format!("Content-Length: {}\r\n\r\n{body}", body.len())).collect()
}

impl Document<'_> {
    fn read(&self, published: &Value) -> Compilation {
        let mut compilation = Compilation::default();
        for diagnostic in items(published) {
            let Some(finding) = self.finding(diagnostic) else { continue };
            compilation.is_cut_short |= string(&diagnostic["message"]).starts_with(IN_INCLUDE);
            // A compiler stops here, and what clangd finds beyond follows from it.
            let is_fatal = output::missing_header(&finding.message).is_some();
            compilation.findings.push(finding);
            if is_fatal {
                compilation.is_cut_short = true;
                break;
            }
        }
        compilation
    }

    fn finding(&self, diagnostic: &Value) -> Option<Finding> {
        let problem = Problem::read(diagnostic);
        let code = problem.code().unwrap_or_default();
        // Flags that only gcc knows, our own `;`, and clangd's advice on includes are not the project's problems.
        let is_about_flags = code.starts_with("drv_") || code.contains("ignored-optimization-argument");
        let is_ours = problem.span.start.line() == 0 && code.contains("semi");
        if is_about_flags || is_ours || problem.source.as_deref() == Some("clangd") {
            return None;
        }
        let mut finding = Finding {
            place: self.place(self.path.clone(), problem.span),
            uses: Vec::new(),
            includers: Vec::new(),
            severity: problem.severity,
            message: problem.message.trim_start_matches(IN_INCLUDE).trim_start_matches(IN_TEMPLATE).to_owned(),
            code: problem.code(),
            source: problem.source.unwrap_or_default(),
        };
        for related in items(&diagnostic["relatedInformation"]) {
            let Some(path) = uri::to_path(string(&related["location"]["uri"])) else { continue };
            let place = self.place(self.paths.real(&path), Span::read(&related["location"]["range"]));
            if related["message"] == "Error occurred here" {
                finding.includers.push(std::mem::replace(&mut finding.place, place));
            } else if output::tells_of_a_use(string(&related["message"])) {
                finding.uses.push(place);
            }
        }
        Some(finding)
    }

    fn place(&self, path: PathBuf, span: Span) -> Place {
        let shifted = |at: Utf16Position| {
            if path == self.path {
                return at
                    .line()
                    .checked_sub(self.added_lines)
                    .map_or(Utf16Position::new(0, 0), |line| Utf16Position::new(line, at.unit()));
            }
            // It read this file from disk, and counted a byte order mark.
            let has_bom = at.line() == 0 && self.files.read_latest(&path).is_ok_and(|source| source.has_bom);
            Utf16Position::new(at.line(), at.unit().saturating_sub(u32::from(has_bom)))
        };
        Place { span: Span { start: shifted(span.start), end: shifted(span.end) }, path }
    }
}
