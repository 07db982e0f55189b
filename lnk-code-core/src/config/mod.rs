//! The user's configuration file, and a project's list of paths to leave out.

mod allow;
mod checker;
mod language;
mod service;

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::time::Duration;

use serde::Deserialize;
use toml::Spanned;

pub use self::allow::Allowed;
pub use self::service::ServiceConfig;
use crate::api::Options;
use crate::api::ServerSpec;
use crate::base::environment::Environment;
use crate::base::error::{Error, ErrorKind, Result};
use crate::base::limits;
use crate::base::text::{inline, inline_path};
use crate::base::toml_document::Document;
use crate::extension::project_file::{ProjectFile, patterns};
use crate::extension::user_checker::UserChecker;
use crate::languages::{LANGUAGES, WALK_RULES};
use crate::sandbox::Sandbox;
use crate::server_pool::{ServerPool, ServerPoolBuilder};
use crate::vfs::{Root, Vfs};
use crate::workspace::Workspace;

const MAX_BYTES: usize = 1 << 20;

/// How one workspace is served: the built-in set-up, as changed by the user's file and the project's.
///
/// The user's file can name commands and widen the sandbox. The project's, `.lnk-code.toml`, only chooses what is
/// checked. Neither has to exist.
///
/// ```no_run
/// # use lnk_code_core::{Config, Options, Scope};
/// let config = Config::load("path/to/project")?.exclude(["vendor/"]);
/// let answer = config.workspace()?.diagnostics(&Scope::all(), &config.apply(Options::default())?)?;
/// # Ok::<(), lnk_code_core::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Config {
    folder: Root,
    file: Option<PathBuf>,
    sandbox: Sandbox,
    read: Vec<PathBuf>,
    deadline: Option<Duration>,
    exclude: Vec<String>,
    languages: Vec<ServerSpec>,
    checkers: Vec<UserChecker>,
    service: service::Settings,
}

#[derive(Deserialize, Default)]
#[serde(default)]
struct UserFile {
    deadline: Option<Spanned<String>>,
    sandbox: Option<Spanned<String>>,
    read: Vec<Spanned<String>>,
    exclude: Vec<Spanned<String>>,
    languages: BTreeMap<Spanned<String>, language::Entry>,
    checkers: BTreeMap<Spanned<String>, checker::Entry>,
    service: Option<bool>,
    service_idle: Option<Spanned<String>>,
    service_memory_mib: Option<u32>,
}

const USER_KEYS: [&str; 9] = [
    "deadline",
    "sandbox",
    "read",
    "exclude",
    "languages",
    "checkers",
    "service",
    "service_idle",
    "service_memory_mib",
];

impl Config {
    /// The set-up for a workspace root, with `$XDG_CONFIG_HOME/lnk-code/config.toml` if there is one.
    ///
    /// The home folder, and any above it, is refused.
    pub fn load(folder: impl AsRef<Path>) -> Result<Config> {
        match Config::usual_file().filter(|file| file.symlink_metadata().is_ok()) {
            Some(file) => Config::load_from(file, folder),
            None => Config::built_in(folder.as_ref()),
        }
    }

    /// Where [`load`](Self::load) looks for the user's file. `None` if there is no home folder.
    pub fn usual_file() -> Option<PathBuf> {
        Some(Environment::current().xdg_folder("XDG_CONFIG_HOME", ".config")?.join("lnk-code/config.toml"))
    }

    /// Like [`load`](Self::load), with this as the user's file. It must lie outside the folder.
    pub fn load_from(file: impl AsRef<Path>, folder: impl AsRef<Path>) -> Result<Config> {
        let (file, mut config) = (file.as_ref(), Config::built_in(folder.as_ref())?);
        let document = Document::new(file, read_outside(file, &config.folder)?);
        let user: UserFile = document.parse(&|table| match table {
            [] => Some(USER_KEYS.to_vec()),
            ["languages", _] => Some(language::KEYS.to_vec()),
            ["checkers", _] => Some(checker::KEYS.to_vec()),
            _ => None,
        })?;

        config.file = Some(file.to_owned());
        config.service = service::Settings::read(&document, &user)?;
        let deadline = |text: &str| Options::parse_deadline(text).map_err(|error| error.to_string());
        config.deadline = user.deadline.map(|text| document.read(&text, deadline)).transpose()?;
        if let Some(name) = &user.sandbox {
            config.sandbox = document.read(name, |name| name.parse().map_err(|error: Error| error.to_string()))?;
        }
        config.read = user.read.iter().map(|path| document.read(path, full_path)).collect::<Result<_>>()?;
        config.exclude = patterns(&document, &user.exclude)?;
        language::apply(&document, user.languages, &mut config.languages)?;
        for (name, entry) in user.checkers {
            config.checkers.push(entry.read(&name, &document, &config.languages)?);
        }
        Ok(config)
    }

    fn built_in(folder: &Path) -> Result<Config> {
        Sandbox::check_folder(folder)?;
        Ok(Config {
            folder: Root::open(folder)?,
            file: None,
            sandbox: Sandbox::built_in(),
            read: Vec::new(),
            deadline: None,
            exclude: Vec::new(),
            languages: ServerSpec::built_in(),
            checkers: Vec::new(),
            service: service::Settings::default(),
        })
    }

    /// Uses this sandbox, whichever the user's file names. The paths that the file grants still hold.
    #[must_use]
    pub fn sandbox(self, sandbox: Sandbox) -> Config {
        Config { sandbox, ..self }
    }

    /// Uses this deadline, whichever the user's file names.
    #[must_use]
    pub fn deadline(self, deadline: Duration) -> Config {
        Config { deadline: Some(deadline), ..self }
    }

    /// Leaves out these paths too. See [`Options::exclude`].
    #[must_use]
    pub fn exclude(mut self, patterns: impl IntoIterator<Item = impl Into<String>>) -> Config {
        self.exclude.extend(patterns.into_iter().map(Into::into));
        self
    }

    /// The user's file, if there was one.
    pub fn file(&self) -> Option<&Path> {
        self.file.as_deref()
    }

    /// Every language, those that are turned off included.
    pub fn languages(&self) -> &[ServerSpec] {
        &self.languages
    }

    /// The sandbox, with the paths that the user's file grants.
    pub fn confinement(&self) -> Sandbox {
        self.read.iter().fold(self.sandbox.clone(), Sandbox::read)
    }

    /// A pool with these languages and this sandbox, for a caller that has more to set.
    pub fn pool(&self) -> ServerPoolBuilder {
        let mut pool = ServerPool::builder().sandbox(self.confinement()).servers(self.languages.clone()).checkers(true);
        pool.user_checkers = self.checkers.clone();
        pool.usual_deadline(self.deadline.unwrap_or(limits::DEFAULT_DEADLINE))
    }

    /// Opens the folder, in a pool of its own. No server starts until a request needs it.
    pub fn workspace(&self) -> Result<Workspace> {
        self.pool().build()?.workspace(self.folder.path())
    }

    /// Sets the paths to leave out, and the deadline if one was given.
    ///
    /// The project's file is read anew, so do this before each request.
    pub fn apply(&self, options: Options) -> Result<Options> {
        let project = ProjectFile::read(&Vfs::new(self.folder.clone(), &WALK_RULES).snapshot(), &LANGUAGES)?;
        // In one list, so that a later `!` can take back what the project leaves out.
        let mut options = options.exclude(project.exclude.iter().chain(&self.exclude))?;
        options.has_project_excludes = true;
        Ok(match self.deadline {
            Some(deadline) => options.deadline(deadline),
            None => options,
        })
    }
}

/// Whoever can write in the project, such as an agent, must not get to choose the commands or the sandbox.
fn read_outside(file: &Path, folder: &Root) -> Result<String> {
    let refuse = |why: String| Error::new(ErrorKind::Configuration, format!("{} {why}", inline_path(file)));
    let unreadable = |error: io::Error| refuse(format!("cannot be read as the configuration: {error}"));
    let whole = std::path::absolute(file).map_err(unreadable)?;
    let is_inside = |path: &Path| path.canonicalize().is_ok_and(|real| real.starts_with(folder.path()));
    let is_projects_link = |path: &Path| path.is_symlink() && path.parent().is_some_and(is_inside);
    if is_inside(&whole) || whole.ancestors().any(is_projects_link) {
        let way_out = "give --config a file outside it, or /dev/null for none";
        return Err(refuse(format!(
            "is in the workspace root, and a project may not widen its own sandbox: {way_out}"
        )));
    }
    let mut bytes = Vec::new();
    File::open(file).and_then(|file| file.take(MAX_BYTES as u64 + 1).read_to_end(&mut bytes)).map_err(unreadable)?;
    if bytes.len() > MAX_BYTES {
        return Err(refuse(format!("is larger than {} MiB, too large for a configuration", MAX_BYTES >> 20)));
    }
    String::from_utf8(bytes).map_err(|_| refuse("is not UTF-8: save it as UTF-8".into()))
}

/// The file serves every project, so a relative path would mean a different place in each.
fn full_path(text: &str) -> Result<PathBuf, String> {
    let path = Some(from_home(text)).filter(|path| path.is_absolute());
    path.ok_or_else(|| format!("`{}` is not a full path: begin it with / or ~/", inline(text)))
}

fn from_home(text: &str) -> PathBuf {
    text.strip_prefix("~/").zip(std::env::home_dir()).map_or_else(|| text.into(), |(rest, home)| home.join(rest))
}
