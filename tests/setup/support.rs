//! A made-up user with an empty home folder, one project, and a bare environment.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::os::unix::fs::{MetadataExt, PermissionsExt, symlink};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::{env, fs};

use lnk_testkit::{McpClient, Watchdog};
use serde_json::Value;
use tempfile::TempDir;

pub(crate) const TOOL: &str = env!("CARGO_BIN_EXE_lnk-link-code");

pub(crate) struct User {
    /// Holds `home` and `home/project`. Paths in fixtures are relative to the project, or begin with `~/`.
    pub(crate) top: PathBuf,
    pub(crate) home: PathBuf,
    pub(crate) project: PathBuf,
    variables: BTreeMap<String, OsString>,
    /// What the tool is run under.
    prefix: Vec<String>,
    _folder: TempDir,
    _watchdog: Watchdog,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Account {
    Root,
    Ordinary,
}

impl User {
    /// See [`write_all`](Self::write_all) for the fixture.
    pub(crate) fn new(fixture: &str) -> User {
        let folder = tempfile::Builder::new().prefix("setup").tempdir().unwrap();
        let top = folder.path().canonicalize().unwrap();
        let (home, project) = (top.join("home"), top.join("home/project"));
        fs::create_dir_all(&project).unwrap();
        // `CI` keeps a background service from outliving the test.
        let variables = [("HOME", home.as_os_str()), ("PATH", "/usr/bin:/bin".as_ref()), ("CI", "1".as_ref())];
        let variables = variables.map(|(name, value)| (name.into(), value.into())).into();
        let user =
            User { top, home, project, variables, prefix: Vec::new(), _folder: folder, _watchdog: Watchdog::start() };
        user.write_all(fixture);
        user
    }

    /// Gives the user this machine's servers and toolchains, and time for a loaded machine.
    pub(crate) fn with_servers(mut self) -> User {
        for name in ["PATH", "RUST_SRC_PATH", "RUSTUP_TOOLCHAIN"] {
            self.variables.extend(env::var_os(name).map(|value| (name.into(), value)));
        }
        for (name, usual) in [("CARGO_HOME", ".cargo"), ("RUSTUP_HOME", ".rustup"), ("PYENV_ROOT", ".pyenv")] {
            self.set(name, env::var_os(name).unwrap_or_else(|| env::home_dir().unwrap().join(usual).into()));
        }
        self.configure(r#"deadline = "10m""#);
        self
    }

    /// Runs the tool under this kind of account. The kind that the test is not comes from a user namespace.
    pub(crate) fn acting_as(self, account: Account) -> User {
        let own = if self.top.metadata().unwrap().uid() == 0 { Account::Root } else { Account::Ordinary };
        match account {
            _ if account == own => self,
            Account::Root => self.under(&["unshare", "--map-root-user"]),
            Account::Ordinary => self.under(&["unshare", "--map-user=1000", "--map-group=1000"]),
        }
    }

    /// Hides this machine's own copies of a program from the tool, which searches the system's folders whatever
    /// `PATH` says. They are covered in a mount namespace, so nothing else sees a change.
    pub(crate) fn without_system_program(self, name: &str) -> User {
        let folders = "/home/linuxbrew/.linuxbrew/bin /opt/homebrew/bin /usr/local/bin /usr/bin /bin";
        let cover = format!("[ ! -f $folder/{name} ] || /bin/mount --bind /dev/null $folder/{name}");
        let script = format!(r#"for folder in {folders}; do {cover}; done; exec "$@""#);
        self.under(&["/usr/bin/unshare", "--map-root-user", "--mount", "/bin/sh", "-ec", &script, "sh"])
    }

    fn under(mut self, prefix: &[&str]) -> User {
        self.prefix = prefix.iter().map(ToString::to_string).collect();
        let trial = self.finish(&mut self.command("/bin/true"));
        assert!(trial.status == Some(0), "this test needs a user namespace: {}", trial.stderr);
        self
    }

    pub(crate) fn set(&mut self, name: &str, value: impl Into<OsString>) {
        self.variables.insert(name.into(), value.into());
    }

    pub(crate) fn path(&self, name: &str) -> PathBuf {
        name.strip_prefix("~/").map_or_else(|| self.project.join(name), |rest| self.home.join(rest))
    }

    /// A text that begins with `#!` is made executable.
    pub(crate) fn write(&self, name: &str, text: impl AsRef<[u8]>) {
        let path = self.path(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        if text.as_ref().starts_with(b"#!") {
            // A descriptor of ours could be caught in another test's fork, and keep the script from being run.
            let mut copy = Command::new("tee").arg(&path).stdin(Stdio::piped()).stdout(Stdio::null()).spawn().unwrap();
            std::io::Write::write_all(copy.stdin.as_mut().unwrap(), text.as_ref()).unwrap();
            assert!(copy.wait().unwrap().success());
            fs::set_permissions(path, fs::Permissions::from_mode(0o755)).unwrap();
        } else {
            fs::write(path, text).unwrap();
        }
    }

    /// `//- PATH` begins a file, and `//- PATH -> TARGET` is a link. `{home}` stands for the home folder.
    pub(crate) fn write_all(&self, fixture: &str) {
        for part in fixture.replace("{home}", self.home.to_str().unwrap()).split("//- ").skip(1) {
            let (name, text) = part.split_once('\n').unwrap_or((part, ""));
            if let Some((name, target)) = name.split_once(" -> ") {
                fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
                symlink(target, self.path(name)).unwrap();
                continue;
            }
            let indent = text.len() - text.trim_start_matches(' ').len();
            let lines = text.trim_end().lines().map(|line| format!("{}\n", line.get(indent..).unwrap_or_default()));
            self.write(name, lines.collect::<String>());
        }
    }

    pub(crate) fn configure(&self, text: impl AsRef<[u8]>) {
        self.write("~/.config/lnk-code/config.toml", text);
    }

    /// A program of the user's, in the project.
    pub(crate) fn command(&self, program: &str) -> Command {
        let mut words = self.prefix.iter().map(String::as_str).chain([program]);
        let mut command = Command::new(words.next().unwrap());
        command.args(words).current_dir(&self.project).env_clear().envs(&self.variables);
        command
    }

    /// Runs the tool with these words as its arguments.
    pub(crate) fn run(&self, words: &str) -> Outcome {
        self.finish(self.command(TOOL).args(words.split_whitespace()))
    }

    /// Runs a bash script under `sandbox run` with these flags.
    pub(crate) fn confined(&self, flags: &str, script: &str) -> Outcome {
        let mut command = self.command(TOOL);
        self.finish(command.args(["sandbox", "run"]).args(flags.split_whitespace()).args(["--", "bash", "-c", script]))
    }

    /// Runs a bash script that must succeed.
    #[track_caller]
    pub(crate) fn shell(&self, script: &str) {
        self.finish(self.command("bash").args(["-ec", script])).exits(0);
    }

    pub(crate) fn finish(&self, command: &mut Command) -> Outcome {
        let output = command.stdin(Stdio::null()).output().unwrap();
        let text = |bytes| String::from_utf8_lossy(bytes).replace(self.home.to_str().unwrap(), "~");
        Outcome { status: output.status.code(), stdout: text(&output.stdout), stderr: text(&output.stderr) }
    }

    pub(crate) fn mcp(&self, flags: &str) -> McpClient {
        let mut client = McpClient::spawn(self.command(TOOL).arg("mcp").args(flags.split_whitespace())).unwrap();
        client.set_timeout(std::time::Duration::from_secs(700));
        client
    }

    /// Each entry of the project with its bytes and its last change, which any write, chmod or rename would move.
    pub(crate) fn snapshot(&self) -> BTreeMap<PathBuf, (Option<Vec<u8>>, i64, i64)> {
        let (mut entries, mut rest) = (BTreeMap::new(), vec![self.project.clone()]);
        while let Some(path) = rest.pop() {
            let file = path.symlink_metadata().unwrap();
            if file.is_dir() {
                rest.extend(path.read_dir().unwrap().map(|entry| entry.unwrap().path()));
            }
            let bytes = file.is_file().then(|| fs::read(&path).unwrap());
            entries.insert(path, (bytes, file.ctime(), file.ctime_nsec()));
        }
        entries
    }
}

#[derive(Debug)]
pub(crate) struct Outcome {
    pub(crate) status: Option<i32>,
    /// In both, the home folder is written `~`.
    pub(crate) stdout: String,
    pub(crate) stderr: String,
}

impl Outcome {
    #[track_caller]
    pub(crate) fn exits(&self, status: i32) -> &Outcome {
        assert_eq!(self.status, Some(status), "\n{}{}", self.stdout, self.stderr);
        self
    }

    #[track_caller]
    pub(crate) fn says(&self, text: &str) -> &Outcome {
        let said = format!("{}{}", self.stdout, self.stderr);
        assert!(said.contains(text), "{text:?} is not in:\n{said}");
        self
    }

    #[track_caller]
    pub(crate) fn data(&self) -> Value {
        serde_json::from_str(&self.stdout).unwrap_or_else(|_| panic!("not JSON:\n{}{}", self.stdout, self.stderr))
    }
}

/// The `path:line` of each error in an answer, which must be confirmed.
#[track_caller]
pub(crate) fn errors(data: &Value) -> Vec<String> {
    assert_eq!(data["confirmed"], true, "{data:#}");
    let errors = data["diagnostics"].as_array().unwrap().iter().filter(|found| found["severity"] == "error");
    let mut places: Vec<_> = errors.map(|at| format!("{}:{}", at["path"].as_str().unwrap(), at["line"])).collect();
    places.dedup();
    places
}

/// The flags that choose each back end. Both must work here.
pub(crate) fn back_ends() -> [String; 2] {
    ["bubblewrap", "landlock"].map(|name| {
        if let Err(why) = name.parse::<lnk_code_core::Sandbox>().unwrap().describe() {
            panic!("this test needs {name}: {why}");
        }
        format!("--sandbox {name}")
    })
}

/// Runs `check` under each back end and each kind of account, each time as a new user.
pub(crate) fn everywhere(user: impl Fn() -> User, check: impl Fn(&User, &str)) {
    for back_end in back_ends() {
        for account in [Account::Root, Account::Ordinary] {
            println!("{back_end}, {account:?}");
            check(&user().acting_as(account), &back_end);
        }
    }
}

pub(crate) fn names_in(folder: &Path) -> Vec<String> {
    let names = folder.read_dir().unwrap().map(|entry| entry.unwrap().file_name().into_string().unwrap());
    let mut names: Vec<_> = names.filter(|name| !name.starts_with('.')).collect();
    names.sort();
    names
}
