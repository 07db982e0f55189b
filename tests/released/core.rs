//! Every public item of `lnk-code-core` 0.1.0, with its signature. This stops compiling if one goes or changes.
//!
//! A generic function is called from one with the released bounds, which fails if a bound gets stricter.
#![allow(dead_code, clippy::type_complexity, reason = "the compiler is the check, and each type is written out")]

#[macro_use]
mod implements;

use std::ffi::OsString;
use std::fmt::{Debug, Display};
use std::hash::Hash;
use std::panic::{RefUnwindSafe, UnwindSafe};
use std::path::{Path, PathBuf};
use std::process::ExitStatus;
use std::str::FromStr;
use std::time::Duration;

use lnk_code_core::{
    Answer, Baseline, CacheUsage, Cancel, Completeness, Config, Diagnostic, Diagnostics, Error, ErrorKind, Fix, Gap,
    Hover, LineIndex, Options, Page, Patch, Place, Position, Progress, Result, Sandbox, Scope, ServerPool,
    ServerPoolBuilder, ServerSpec, ServerStatus, Severity, Symbol, Target, Utf16Position, Workspace,
};

implements!(Clone + Debug + Send + Sync + Unpin:
    Answer<Hover>, Baseline, CacheUsage, Cancel, Completeness, Config, Diagnostic, Diagnostics, Error, ErrorKind, Fix,
    Gap, Hover, LineIndex, Options, Page<Place>, Patch, Place, Position, Progress, Sandbox, Scope, ServerPool,
    ServerPoolBuilder, ServerSpec, ServerStatus, Severity, Symbol, Target, Utf16Position, Workspace);
implements!(UnwindSafe + RefUnwindSafe:
    Answer<Hover>, Baseline, CacheUsage, Cancel, Completeness, Config, Diagnostic, Diagnostics, Error, ErrorKind, Fix,
    Gap, Hover, LineIndex, Page<Place>, Patch, Place, Position, Progress, Sandbox, Scope, ServerPool,
    ServerPoolBuilder, ServerSpec, ServerStatus, Severity, Symbol, Target, Utf16Position, Workspace);
implements!(Eq: Completeness, Diagnostic, Diagnostics, Fix, Gap, Hover, Page<Place>, Patch, Place, Symbol);
implements!(Copy + Eq + Hash: ErrorKind, Position, Severity, Utf16Position);
implements!(Ord: Position, Severity, Utf16Position);
implements!(Default:
    Baseline, Cancel, Diagnostics, Hover, Options, Page<Place>, Patch, Scope, ServerPoolBuilder, Utf16Position);
implements!(Display: Error, Gap, Position, Severity);
implements!(FromStr<Err = Error>: Sandbox, Severity);
implements!(std::error::Error: Error);

fn workspace<P: AsRef<Path>>() {
    let _: fn(P) -> Result<Workspace> = Workspace::open;
    let _: fn(&Workspace) -> &Path = Workspace::folder;
    let _: fn(&Workspace, &Scope, &Options) -> Result<Answer<Diagnostics>> = Workspace::diagnostics;
    let _: fn(&Workspace, &Target, &Options) -> Result<Answer<Page<Place>>> = Workspace::definition;
    let _: fn(&Workspace, &Target, &Options) -> Result<Answer<Page<Place>>> = Workspace::references;
    let _: fn(&Workspace, &Target, &Options) -> Result<Answer<Page<Place>>> = Workspace::implementations;
    let _: fn(&Workspace, &Target, &Options) -> Result<Answer<Page<Place>>> = Workspace::callers;
    let _: fn(&Workspace, &str, &Scope, &Options) -> Result<Answer<Page<Symbol>>> = Workspace::symbols;
    let _: fn(&Workspace, P, &Options) -> Result<Answer<Page<Symbol>>> = Workspace::outline;
    let _: fn(&Workspace, &Target, &Options) -> Result<Answer<Hover>> = Workspace::hover;
    let _: fn(&Workspace, &Target, &str, &Options) -> Result<Answer<Patch>> = Workspace::rename;
    let _: fn(&Workspace, P, u32, &Options) -> Result<Answer<Page<Fix>>> = Workspace::fixes;
    let _: fn(&Workspace, &Options) -> Result<Answer<Vec<ServerStatus>>> = Workspace::servers;
}

fn scope_and_target<P: Into<PathBuf>, S: Into<String>>() {
    let _: fn() -> Scope = Scope::all;
    let _: fn(P) -> Scope = Scope::path;
    let _: fn(P) -> Scope = Scope::file;
    let _: fn(P, Position) -> Target = Target::position;
    let _: fn(S) -> Target = Target::symbol;
    let _: fn(S, P) -> Target = Target::symbol_in;
    let _: fn(S, P, u32) -> Target = Target::symbol_on_line;
}

fn options<F: Fn(&Progress) + Send + Sync + 'static, Patterns: IntoIterator<Item: AsRef<str>>>() {
    let _: fn(Options, Duration) -> Options = Options::deadline;
    let _: fn(&str) -> Result<Duration> = Options::parse_deadline;
    let _: fn(Options, &Cancel) -> Options = Options::cancel;
    let _: fn(Options, F) -> Options = Options::on_progress;
    let _: fn(Options, Severity) -> Options = Options::severity;
    let _: fn(Options, &Baseline) -> Options = Options::baseline;
    let _: fn(Options, usize) -> Options = Options::context;
    let _: fn(Options, usize) -> Options = Options::depth;
    let _: fn(Options, usize) -> Options = Options::offset;
    let _: fn(Options, usize) -> Options = Options::limit;
    let _: fn(Options, Patterns) -> Result<Options> = Options::exclude;

    let _: fn() -> Baseline = Baseline::new;
    let _: fn() -> Cancel = Cancel::new;
    let _: fn(&Cancel) = Cancel::cancel;
    let _: fn(&Cancel) -> bool = Cancel::is_cancelled;
    let _: fn(Progress) -> (String, Duration) = |it| (it.message, it.elapsed);
}

fn answer<T>() {
    let _: fn(&Answer<T>) -> &Completeness = Answer::completeness;
    let _: fn(&Answer<T>) -> Result<&T, &[Gap]> = Answer::complete;
    let _: fn(&Answer<T>) -> (&Completeness, &T) = Answer::parts;
    let _: fn(Answer<T>) -> (Completeness, T) = Answer::into_parts;
    let _: fn(&Answer<T>) -> &[String] = Answer::notes;

    let _: fn(&Completeness) -> bool = Completeness::is_complete;
    let _: fn(&Completeness) -> bool = Completeness::is_confirmed;
    let _: fn(&Completeness) -> &[Gap] = Completeness::gaps;
    let _: fn(Vec<Gap>) -> Completeness = Completeness::Incomplete;
    // Programs match on it with no wildcard, so here a new variant is a break too.
    let _ = |completeness| match completeness {
        Completeness::Confirmed | Completeness::Assumed | Completeness::Incomplete(_) => {}
    };

    let _: fn(&Gap) -> &str = Gap::message;
    let _: fn(&Gap) -> Option<&str> = Gap::detail;

    let _: fn(Result<T>) -> std::result::Result<T, Error> = |result| result;
    let _: fn(&Error) -> ErrorKind = Error::kind;
    let _: fn(&Error) -> &str = Error::message;
    let _: fn(&Error) -> Option<&str> = Error::detail;
}

fn results<T>() {
    let _: fn() -> Page<T> = Page::default;
    let _: fn(Page<T>) -> (Vec<T>, usize, usize) = |it| (it.items, it.offset, it.total);
    let _: fn(Severity) -> &'static str = Severity::as_str;
    let _: fn(Diagnostic) -> (PathBuf, Position, Position, Severity, String, bool) =
        |it| (it.path, it.position, it.end, it.severity, it.message, it.new);
    let _: fn(Diagnostic) -> [Option<String>; 3] = |it| [it.source, it.code, it.text];
    let _: fn(Diagnostics) -> (Page<Diagnostic>, usize, usize, Option<usize>) =
        |it| (it.page, it.errors, it.new, it.fixed);
    let _: fn(Place) -> (PathBuf, Position, Option<String>, Option<String>, Option<usize>, Vec<(u32, String)>) =
        |it| (it.path, it.position, it.text, it.within, it.depth, it.context);
    let _: fn(Symbol) -> (PathBuf, Position, String, &'static str, Option<String>) =
        |it| (it.path, it.position, it.name, it.kind, it.within);
    let _: fn(Hover) -> String = |it| it.text;
    let _: fn(Patch) -> (String, Vec<PathBuf>) = |it| (it.diff, it.files);
    let _: fn(Fix) -> (String, Patch) = |it| (it.title, it.patch);
    let _: fn(ServerStatus) -> (String, PathBuf, Vec<String>, Option<String>, bool, Vec<Gap>) =
        |it| (it.language, it.root, it.command, it.version, it.proved, it.problems);
}

fn positions<S: Into<String>>() {
    let _: fn(u32, u32) -> Result<Position> = Position::new;
    let _: fn(Position) -> u32 = Position::line;
    let _: fn(Position) -> u32 = Position::character;
    let _: fn(u32, u32) -> Utf16Position = Utf16Position::new;
    let _: fn(Utf16Position) -> u32 = Utf16Position::line;
    let _: fn(Utf16Position) -> u32 = Utf16Position::unit;
    let _: fn(S) -> LineIndex = LineIndex::new;
    let _: fn(&LineIndex, Position) -> Result<Utf16Position> = LineIndex::to_utf16;
    let _: fn(&LineIndex, Utf16Position) -> Position = LineIndex::from_utf16;
}

fn pool<P: AsRef<Path>, O: Into<OsString>, A: Into<String>, B: Into<String>, I: IntoIterator<Item = ServerSpec>>() {
    let _: fn() -> ServerPoolBuilder = ServerPool::builder;
    let _: fn(&ServerPool, P) -> Result<Workspace> = ServerPool::workspace;
    let _: fn(ServerPoolBuilder, Sandbox) -> ServerPoolBuilder = ServerPoolBuilder::sandbox;
    let _: fn(ServerPoolBuilder, ServerSpec) -> ServerPoolBuilder = ServerPoolBuilder::server;
    let _: fn(ServerPoolBuilder, I) -> ServerPoolBuilder = ServerPoolBuilder::servers;
    let _: fn(ServerPoolBuilder, O) -> ServerPoolBuilder = ServerPoolBuilder::programs_path;
    let _: fn(ServerPoolBuilder, A, B) -> ServerPoolBuilder = ServerPoolBuilder::variable;
    let _: fn(ServerPoolBuilder, usize) -> ServerPoolBuilder = ServerPoolBuilder::max_servers;
    let _: fn(ServerPoolBuilder, Duration) -> ServerPoolBuilder = ServerPoolBuilder::idle_timeout;
    let _: fn(ServerPoolBuilder) -> Result<ServerPool> = ServerPoolBuilder::build;
}

fn server_spec<P: AsRef<Path>, S: Into<String>, Words: IntoIterator<Item: Into<String>>>() {
    let _: fn(S) -> ServerSpec = ServerSpec::new;
    let _: fn() -> Vec<ServerSpec> = ServerSpec::built_in;
    let _: fn(&str) -> Result<Vec<ServerSpec>> = ServerSpec::from_json;
    let _: fn(ServerSpec, Words) -> ServerSpec = ServerSpec::command;
    let _: fn(ServerSpec, Words) -> ServerSpec = ServerSpec::extensions;
    let _: fn(ServerSpec, Words) -> ServerSpec = ServerSpec::roots;
    let _: fn(ServerSpec, serde_json::Value) -> ServerSpec = ServerSpec::settings;
    let _: fn(ServerSpec) -> ServerSpec = ServerSpec::quiet_rule;
    let _: fn(ServerSpec, S) -> ServerSpec = ServerSpec::unavailable;
    let _: fn(&ServerSpec) -> &str = ServerSpec::language;
    let _: fn(&ServerSpec) -> bool = ServerSpec::is_turned_off;
    let _: fn(&ServerSpec, P) -> Result<Option<PathBuf>> = ServerSpec::locate;
}

fn sandbox<P: AsRef<Path>, Words: IntoIterator<Item: Into<OsString>>>() {
    let _: fn() -> Sandbox = Sandbox::built_in;
    let _: fn() -> Sandbox = Sandbox::bubblewrap;
    let _: fn() -> Sandbox = Sandbox::landlock;
    let _: fn() -> Sandbox = Sandbox::unconfined;
    let _: fn(Words) -> Result<Sandbox> = Sandbox::command;
    let _: fn(Sandbox, P) -> Sandbox = Sandbox::read;
    let _: fn(Sandbox, P) -> Sandbox = Sandbox::write;
    let _: fn(&Sandbox) -> Result<String> = Sandbox::describe;
    let _: fn(&Sandbox, &[String], P) -> Result<ExitStatus> = Sandbox::run;
    let _: fn(P) -> Result<()> = Sandbox::check_folder;

    let _: fn() -> Result<CacheUsage> = CacheUsage::measure;
    let _: fn() -> Result<CacheUsage> = CacheUsage::clear;
    let _: fn(CacheUsage) -> (PathBuf, usize, u64, u64) = |it| (it.folder, it.count, it.bytes, it.limit);
}

fn config<A: AsRef<Path>, B: AsRef<Path>, Patterns: IntoIterator<Item: Into<String>>>() {
    let _: fn(A) -> Result<Config> = Config::load;
    let _: fn(A, B) -> Result<Config> = Config::load_from;
    let _: fn(Config, Sandbox) -> Config = Config::sandbox;
    let _: fn(Config, Duration) -> Config = Config::deadline;
    let _: fn(Config, Patterns) -> Config = Config::exclude;
    let _: fn(&Config) -> Option<&Path> = Config::file;
    let _: fn(&Config) -> &[ServerSpec] = Config::languages;
    let _: fn(&Config) -> Sandbox = Config::confinement;
    let _: fn(&Config) -> ServerPoolBuilder = Config::pool;
    let _: fn(&Config) -> Result<Workspace> = Config::workspace;
    let _: fn(&Config, Options) -> Result<Options> = Config::apply;
}

#[test]
fn released_severities_keep_their_names_and_their_order() {
    let severities = [Severity::Error, Severity::Warning, Severity::Information, Severity::Hint];
    assert_eq!(severities.map(Severity::as_str), ["error", "warning", "information", "hint"]);
    assert_eq!(severities.map(|severity| severity.to_string().parse::<Severity>().unwrap()), severities);
    assert!(severities.is_sorted());
}

/// A program can cast a kind to a number, so a new kind goes last.
#[test]
fn released_error_kinds_keep_their_numbers() {
    let kinds = [
        ErrorKind::InvalidArgument,
        ErrorKind::Configuration,
        ErrorKind::File,
        ErrorKind::OutsideFolder,
        ErrorKind::NoServer,
        ErrorKind::Sandbox,
        ErrorKind::Server,
        ErrorKind::Unsupported,
        ErrorKind::SymbolNotFound,
        ErrorKind::AmbiguousSymbol,
        ErrorKind::Cancelled,
    ];
    assert_eq!(kinds.map(|kind| kind as u8), [0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10]);
}

#[test]
fn released_names_of_sandboxes_and_languages_are_known() {
    for name in ["auto", "bubblewrap", "landlock", "none"] {
        name.parse::<Sandbox>().unwrap();
    }
    let built_in = ServerSpec::built_in();
    for name in ["c", "go", "java", "kotlin", "python", "rust", "typescript"] {
        assert!(built_in.iter().any(|spec| spec.language() == name), "{name} is not built in");
    }
}
