//! Projects on disk, made from a fixture in one string, with answers shown as marked source lines.

mod fixture;
mod shown;

use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::OnceLock;
use std::time::Duration;

use lnk_code_core::{Baseline, Options, Position, ServerPool, ServerPoolBuilder, ServerSpec, Target, Workspace};
pub(crate) use lnk_testkit::{Language, Server};
use lnk_testkit::{Watchdog, require_program};
use tempfile::TempDir;

pub(crate) use self::fixture::unindent;
pub(crate) use self::shown::{check, confirmed};

/// Marks a position in a piece of source.
pub(crate) const MARK: char = '‸';

/// Makes a module with one test for each server, or for those listed, from a function that takes a [`Server`].
macro_rules! on_servers {
    ($test:ident) => {
        on_servers!($test: rust_analyzer, gopls, pyright, ty, typescript_language_server, tsc, clangd);
    };
    ($test:ident: $($server:ident),+) => {
        mod $test {
            $(
                #[test]
                fn $server() {
                    super::$test(lnk_testkit::Server::named(&stringify!($server).replace('_', "-")).unwrap());
                }
            )+
        }
    };
}

/// A project on this server, in a folder named `shop` unless another name is given.
macro_rules! project {
    ($server:expr, $fixture:expr $(,)?) => {
        project!($server, "shop", $fixture)
    };
    ($server:expr, $folder:expr, $fixture:expr $(,)?) => {
        $crate::support::Project::new($server, $folder, $fixture)
    };
}

/// The default options, with time enough for a loaded machine.
pub(crate) fn options() -> Options {
    Options::default().deadline(Duration::from_secs(300))
}

pub(crate) struct Project {
    pub(crate) server: Server,
    pub(crate) root: PathBuf,
    /// For the questions whose answer depends on what was edited since the first of them.
    pub(crate) baseline: Baseline,
    // Dropped first, so that the servers stop before their folder goes.
    workspace: OnceLock<Workspace>,
    _outer: TempDir,
    _watchdog: Watchdog,
}

impl Project {
    /// Each `//- path` line of the fixture starts a file. One with no manifest of its language gets a plain one.
    pub(crate) fn new(server: Server, folder: &str, fixture: &str) -> Project {
        require_program(server.program());
        let outer = tempfile::Builder::new().prefix("suite").tempdir().unwrap();
        let root = outer.path().canonicalize().unwrap().join(folder);
        let project = Project {
            server,
            root,
            baseline: Baseline::new(),
            workspace: OnceLock::new(),
            _outer: outer,
            _watchdog: Watchdog::start(),
        };
        let files = fixture::files(fixture);
        for (path, text) in fixture::manifest(server.language(), &project.root, &files).iter().chain(&files) {
            project.write(path, text);
        }
        project
    }

    /// The project's one workspace, which serves only its language.
    pub(crate) fn workspace(&self) -> &Workspace {
        self.workspace.get_or_init(|| self.open(&self.root))
    }

    /// Makes the project's workspace run the checkers that its files ask for, too.
    pub(crate) fn with_checkers(self) -> Project {
        self.workspace.get_or_init(|| self.pool().checkers(true).build().unwrap().workspace(&self.root).unwrap());
        self
    }

    /// A workspace with servers of its own.
    pub(crate) fn open(&self, folder: &Path) -> Workspace {
        self.pool().build().unwrap().workspace(folder).unwrap()
    }

    pub(crate) fn pool(&self) -> ServerPoolBuilder {
        let is_ours = |spec: &ServerSpec| spec.language() == self.server.language().name();
        let spec = ServerSpec::built_in().into_iter().find(is_ours).unwrap();
        let hosts: serde_json::Value = serde_json::from_str(&self.server.spec(false)).unwrap();
        let command: Vec<String> = serde_json::from_value(hosts[spec.language()]["command"].clone()).unwrap();
        ServerPool::builder().servers([spec.command(command)])
    }

    pub(crate) fn read(&self, path: impl AsRef<Path>) -> String {
        fs::read_to_string(self.root.join(path)).unwrap()
    }

    pub(crate) fn write(&self, path: impl AsRef<Path>, contents: impl AsRef<[u8]>) {
        let path = self.root.join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, contents).unwrap();
    }

    /// Replaces the one occurrence of `old`.
    #[track_caller]
    pub(crate) fn replace(&self, path: &str, old: &str, new: &str) {
        let text = self.read(path);
        assert_eq!(text.matches(old).count(), 1, "{path} must hold {old:?} once:\n{text}");
        self.write(path, text.replace(old, new));
    }

    /// Where the mark is in `piece`, or else where that starts. The file must hold the piece once.
    #[track_caller]
    pub(crate) fn position(&self, path: &str, piece: &str) -> Position {
        let (text, plain) = (self.read(path), piece.replace(MARK, ""));
        let text = text.trim_start_matches('\u{feff}');
        assert_eq!(text.matches(&plain).count(), 1, "{path} must hold {plain:?} once:\n{text}");
        let before = &text[..text.find(&plain).unwrap() + piece.find(MARK).unwrap_or(0)];
        let column = before.rsplit('\n').next().unwrap().chars().count();
        Position::new(before.matches('\n').count() as u32 + 1, column as u32 + 1).unwrap()
    }

    #[track_caller]
    pub(crate) fn line(&self, path: &str, piece: &str) -> u32 {
        self.position(path, piece).line()
    }

    #[track_caller]
    pub(crate) fn at(&self, path: &str, piece: &str) -> Target {
        Target::position(path, self.position(path, piece))
    }

    /// Applies a diff with git itself.
    #[track_caller]
    pub(crate) fn apply(&self, diff: &str) {
        let mut git = Command::new("git");
        git.env("GIT_CONFIG_GLOBAL", "/dev/null");
        git.arg("apply").current_dir(&self.root).stdin(Stdio::piped()).stderr(Stdio::piped());
        let mut git = git.spawn().unwrap();
        git.stdin.take().unwrap().write_all(diff.as_bytes()).unwrap();
        let output = git.wait_with_output().unwrap();
        assert!(output.status.success(), "{}\n{diff}", String::from_utf8_lossy(&output.stderr));
    }
}
