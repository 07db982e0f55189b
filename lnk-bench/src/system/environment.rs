//! Builds the commands of the bench's children: which programs, variables and folders they see.

use std::ffi::{OsStr, OsString};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::{env, fs};

use anyhow::{Context, Result, ensure};
use lnk_testkit::{Server, output_tail};

use crate::system::home::{self, Home};
use crate::system::interrupt;

pub(crate) const LINK_CODE: &str = "lnk-link-code";

/// What servers, checkers and installers run, besides the servers' own programs.
const HELPERS: &[&str] = &[
    "bwrap",
    "cargo",
    "git",
    "go",
    "java",
    "javac",
    "mvn",
    "micromamba",
    "node",
    "npm",
    "openssl",
    "pyright",
    "python3",
    "tar",
];

/// Set for every child: nothing that is measured may download, or report on its use.
const OFFLINE: &[(&str, &str)] = &[
    ("CARGO_NET_OFFLINE", "true"),
    ("DO_NOT_TRACK", "1"),
    ("GOPROXY", "off"),
    ("GOTOOLCHAIN", "local"),
    ("UV_OFFLINE", "1"),
    ("npm_config_offline", "true"),
];

pub(crate) struct Environment {
    /// The children's HOME, or `None` where they run in the user's home with the user's variables.
    home: Option<PathBuf>,
    path: Vec<PathBuf>,
    link_code: Option<PathBuf>,
    folders_made: AtomicUsize,
    /// The bench's own proxy, while installs go through it.
    install_proxy: Option<String>,
}

impl Environment {
    /// For children that get nothing of the user's but the folders of the programs that they need.
    pub(crate) fn isolated(home: &Home, programs: Option<&Path>) -> Result<Environment> {
        let needed = || HELPERS.iter().copied().chain(Server::ALL.iter().map(|server| server.program()));
        let users = users_path();
        let used: Vec<_> = needed().filter_map(|name| find_in(&users, name)).collect();
        let is_used = |folder: &&PathBuf| used.iter().any(|program| program.parent() == Some(folder));
        // rustup's proxies and pyenv's shims look in HOME for the real programs, so go straight to those.
        let rust = ask("rustc", &["--print", "sysroot"]).map(|sysroot| sysroot.join("bin"));
        let python =
            ask("python3", &["-c", "import os, sys; print(os.path.dirname(os.path.realpath(sys.executable)))"]);
        let mut path = Vec::new();
        for folder in users.iter().filter(is_used) {
            let (has_proxies, has_shims) = (folder.join("rustup").exists(), folder.ends_with("shims"));
            if has_proxies {
                path.extend(rust.clone());
            }
            if has_shims {
                path.extend(python.clone());
            }
            if !(has_proxies || has_shims) || folder.starts_with("/usr") {
                path.push(folder.clone());
            }
        }
        path.extend(["/usr/bin", "/bin"].map(PathBuf::from));
        fs::create_dir_all(home::work(home.path()).join("tmp"))?;
        Ok(Environment { home: Some(home.path().to_owned()), path, ..Environment::users(programs)? })
    }

    /// For children that run as the user's own programs would.
    pub(crate) fn users(programs: Option<&Path>) -> Result<Environment> {
        let path = users_path();
        let link_code = match programs {
            Some(folder) => Some(find_in(&[std::path::absolute(folder)?], LINK_CODE).with_context(|| {
                format!("{} holds no {LINK_CODE}: give --programs the folder of the build to measure", folder.display())
            })?),
            None => {
                let beside = env::current_exe().ok().and_then(|bench| Some(bench.parent()?.to_owned()));
                find_in(beside.as_slice(), LINK_CODE).or_else(|| find_in(&path, LINK_CODE))
            }
        };
        Ok(Environment { home: None, path, link_code, folders_made: AtomicUsize::new(0), install_proxy: None })
    }

    pub(crate) fn find(&self, program: &str) -> Result<PathBuf> {
        find_in(&self.path, program).with_context(|| format!("{program} is not on PATH: install it to measure this"))
    }

    /// The build of Link Code that is measured.
    pub(crate) fn link_code(&self) -> Result<&Path> {
        self.link_code.as_deref().with_context(|| {
            format!(
                "{LINK_CODE} is neither beside the bench nor on PATH: install it, or name its folder with --programs"
            )
        })
    }

    pub(crate) fn command(&self, program: impl AsRef<OsStr>) -> Command {
        let mut command = Command::new(program);
        if let Some(home) = &self.home {
            command.env_clear().current_dir(home).env("HOME", home).env("TMPDIR", home::work(home).join("tmp"));
            command.env("PATH", self.search_path()).env("LANG", "C.UTF-8").envs(OFFLINE.iter().copied());
            // Go's default is a visible folder, which the bench could not tell from one of the user's.
            command.env("GOPATH", home.join(".go"));
            // Where the standard library's source is not part of the toolchain, rust-analyzer has no other way to it.
            command.envs(env::var_os("RUST_SRC_PATH").map(|path| ("RUST_SRC_PATH", path)));
        }
        command
    }

    /// A command that may reach a package registry.
    pub(crate) fn online(&self, program: impl AsRef<OsStr>) -> Command {
        /// How the user's network is reached, and no more than that.
        const NETWORK: &[&str] = &[
            "CARGO_HTTP_CAINFO",
            "CURL_CA_BUNDLE",
            "HTTPS_PROXY",
            "HTTP_PROXY",
            "NODE_EXTRA_CA_CERTS",
            "NO_PROXY",
            "NPM_CONFIG_REGISTRY",
            "PIP_CERT",
            "PIP_INDEX_URL",
            "SSL_CERT_DIR",
            "SSL_CERT_FILE",
        ];
        let mut command = self.command(program);
        for (name, _) in OFFLINE.iter().filter(|(name, _)| *name != "DO_NOT_TRACK") {
            command.env_remove(name);
        }
        command.envs(env::vars_os().filter(|(name, _)| NETWORK.iter().any(|known| name.eq_ignore_ascii_case(known))));
        command.envs(self.install_proxy.iter().flat_map(|proxy| proxy_variables(proxy, "")));
        command
    }

    pub(crate) fn install_through(&mut self, proxy: Option<String>) {
        self.install_proxy = proxy;
    }

    pub(crate) fn home(&self) -> Result<&Path> {
        self.home.as_deref().context("this needs a home of the bench's own: pass --programs")
    }

    /// A folder of this name in the bench's home, made if it is missing.
    pub(crate) fn folder(&self, name: &str) -> Result<PathBuf> {
        let folder = home::work(self.home()?).join(name);
        fs::create_dir_all(&folder).with_context(|| format!("cannot create {}", folder.display()))?;
        Ok(folder)
    }

    /// An empty folder in the bench's home.
    pub(crate) fn new_folder(&self) -> Result<PathBuf> {
        self.folder(&format!("site{}", self.folders_made.fetch_add(1, Ordering::Relaxed)))
    }

    /// The server's version, in its own words.
    pub(crate) fn server_version(&self, server: Server) -> Result<String> {
        let program = self.find(server.program())?;
        let mut command = self.command(&program);
        match server {
            Server::Gopls => command.arg("version"),
            // The server has no such flag, and the checker comes in the same package.
            Server::Pyright => return self.version_of(&self.find("pyright")?),
            Server::Jdtls => return Ok(jdtls_version(&program)),
            _ => command.arg("--version"),
        };
        let version = first_line(&output(&mut command)?);
        if version.ends_with("(devel)") {
            return Ok(conda_version(&program).unwrap_or(version));
        }
        let major = version.trim_start_matches("Version ").split('.').next().and_then(|major| major.parse().ok());
        ensure!(server != Server::Tsc || major >= Some(7), "tsc is {version}, with no server: install TypeScript 7");
        Ok(version)
    }

    pub(crate) fn version_of(&self, program: &Path) -> Result<String> {
        Ok(first_line(&output(self.command(program).arg("--version"))?))
    }

    pub(crate) fn search_path(&self) -> OsString {
        // The folders came from a PATH, so they can be joined into one again.
        env::join_paths(&self.path).unwrap_or_default()
    }
}

/// Runs a command to its end and returns what it printed. Failure is an error that has the end of its standard error.
pub(crate) fn output(command: &mut Command) -> Result<String> {
    interrupt::check()?;
    let name = Path::new(command.get_program()).file_name().unwrap_or_default().display().to_string();
    let output = command.stdin(Stdio::null()).output().with_context(|| format!("cannot start {name}"))?;
    let stderr = String::from_utf8_lossy(&output.stderr);
    ensure!(output.status.success(), "{name} failed ({}): {}", output.status, output_tail(&stderr));
    Ok(String::from_utf8_lossy(&output.stdout).into_owned())
}

/// Sends a program through a proxy, for all but the host `except`. Programs differ in which case they read.
pub(crate) fn proxy_variables<'a>(proxy: &'a str, except: &'a str) -> impl Iterator<Item = (String, &'a str)> {
    let variables = [("HTTPS_PROXY", proxy), ("HTTP_PROXY", proxy), ("NO_PROXY", except)];
    variables.into_iter().flat_map(|(name, value)| [(name.into(), value), (name.to_lowercase(), value)])
}

/// The version of Link itself, on a machine that has it.
pub(crate) fn link_version(environment: &Environment) -> Option<String> {
    environment.version_of(&find_in(&users_path(), "lnk")?).ok()
}

/// conda-forge's gopls does not know its version, but the record of its package is named for it.
fn conda_version(program: &Path) -> Option<String> {
    let record = named_beside(program, "conda-meta", &format!("{}-", program.file_name()?.display()))?;
    Some(record.split('-').next()?.to_owned())
}

/// jdtls has no flag for it, but its core plugin is named for it.
fn jdtls_version(program: &Path) -> String {
    let plugin = named_beside(program, "plugins", "org.eclipse.jdt.ls.core_");
    plugin.map_or("unknown".into(), |plugin| plugin.trim_end_matches(".jar").into())
}

/// The rest of a file name that starts with `prefix`, in a folder beside the program's `bin`.
fn named_beside(program: &Path, folder: &str, prefix: &str) -> Option<String> {
    let files = fs::read_dir(program.canonicalize().ok()?.ancestors().nth(2)?.join(folder)).ok()?;
    files.flatten().find_map(|file| Some(file.file_name().to_str()?.strip_prefix(prefix)?.to_owned()))
}

fn first_line(text: &str) -> String {
    text.lines().next().unwrap_or_default().trim().to_owned()
}

pub(crate) fn users_path() -> Vec<PathBuf> {
    env::split_paths(&env::var_os("PATH").unwrap_or_default()).filter(|folder| folder.is_absolute()).collect()
}

/// Asks one of the user's programs for a path.
fn ask(program: &str, arguments: &[&str]) -> Option<PathBuf> {
    output(Command::new(program).args(arguments)).ok().map(|path| path.trim_end().into())
}

fn find_in(folders: &[PathBuf], name: &str) -> Option<PathBuf> {
    let is_program =
        |path: &PathBuf| path.metadata().is_ok_and(|it| it.is_file() && it.permissions().mode() & 0o111 != 0);
    folders.iter().map(|folder| folder.join(name)).find(is_program)
}
