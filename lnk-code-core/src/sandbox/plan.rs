//! Works out how one server runs in the built-in sandbox, and prepares its private cache.

use std::env;
use std::ffi::OsString;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use serde_json::Value;

use super::Sandbox;
use super::cache::Cache;
use super::cargo::{self, LockFile};
use super::policy::Policy;
use super::python;
use crate::catalog::{Search, programs};
use crate::error::Result;

pub(super) struct Plan {
    pub(super) policy: Policy,
    pub(super) command: Vec<OsString>,
    pub(super) held: Held,
}

/// What a running server holds on to.
#[derive(Debug)]
pub(super) struct Held {
    pub(super) options: Value,
    cache: Cache,
    lock_file: Option<LockFile>,
    /// Each path that was asked for, and what it was at the start.
    granted: Vec<(PathBuf, Option<(u64, u64)>)>,
}

impl Plan {
    pub(super) fn new(
        sandbox: &Sandbox,
        search: &Search,
        program: &Path,
        arguments: impl Iterator<Item = OsString>,
        given: &[(String, String)],
    ) -> Result<Plan> {
        let (toolchain, server) = (&search.language.toolchain, search.language.server(program));
        let cache = Cache::open(search.root, search.files.root(), program)?;
        let mut variables = search.variables.clone();
        variables.insert("CACHE", cache.path());
        variables.insert("TMPDIR", cache.scratch());
        variables.insert("OWN", if cache.is_alone() { cache.path() } else { cache.scratch() });

        let mut policy = Policy::for_project(search.root, search.files.root());
        sandbox.read.iter().for_each(|path| policy.allow_read(path));
        sandbox.write.iter().chain([&cache.path(), &cache.scratch()]).for_each(|path| policy.allow_write(path));
        toolchain.read.iter().flat_map(|path| variables.paths(path)).for_each(|path| policy.allow_toolchain(&path));
        for (name, target) in &toolchain.links {
            let target = variables.paths(target).into_iter().next();
            target.iter().for_each(|target| policy.allow_toolchain(target));
            cache.link(name, target.as_deref().filter(|target| target.exists()))?;
        }

        let above = search.files.root().ancestors().skip(1);
        let manifests = above.flat_map(|folder| toolchain.above.iter().map(|name| folder.join(name)));
        policy.sought = manifests.filter(|file| file.is_file() && !file.is_symlink()).collect();

        let environment = python::environment(search);
        let path = allow_programs(&mut policy, search, program, environment.as_deref());
        policy.set("PATH", path);
        policy.set("LANG", "C.UTF-8");
        let passed = toolchain.pass.iter().map(|name| (name, variables.get(name)));
        let given = given.iter().map(|(name, value)| (name, Some(value.into())));
        // The fixed values come last: the user's CARGO_HOME says where the crates are, not where to write.
        let fixed = toolchain.set.iter().map(|(name, template)| (name, variables.expand(template)));
        for (name, value) in passed.chain(given).chain(fixed) {
            value.into_iter().for_each(|value| policy.set(name, value));
        }
        policy.set("HOME", cache.folder("home")?);
        policy.set("XDG_CACHE_HOME", cache.folder("home/.cache")?);
        policy.set("TMPDIR", cache.scratch());
        if let Some(environment) = &environment {
            policy.set("VIRTUAL_ENV", environment);
            if server.is_some_and(|server| server.runs_interpreter) {
                python::check_interpreter(&policy, search, environment)?;
            }
        }
        let lock_file = search.uses("cargo").then(|| cargo::prepare(&mut policy, search, &cache)).transpose()?;

        let added = server.iter().flat_map(|server| &server.arguments).flat_map(|word| variables.expand(word));
        let command = [program.into()].into_iter().chain(added).chain(arguments).collect();
        let options = Value::Object(server.map(|server| server.options.clone()).unwrap_or_default());
        let granted = policy.asked.iter().map(|path| (path.clone(), identity(path))).collect();
        Ok(Plan { policy, command, held: Held { options, cache, lock_file, granted } })
    }
}

/// Allows the server and the programs that it runs, and gives a `PATH` that finds them.
fn allow_programs(policy: &mut Policy, search: &Search, server: &Path, environment: Option<&Path>) -> OsString {
    let toolchain = &search.language.toolchain;
    let helpers = toolchain.programs.iter().filter_map(|name| programs::find(name, &search.folders, search.root));
    let programs: Vec<PathBuf> =
        (helpers.chain(environment.map(|folder| folder.join("bin/python"))).chain([server.to_owned()]))
            .flat_map(|program| policy.allow_program(&program, &toolchain.installed, &search.folders))
            .collect();

    // Under Landlock a program that is not allowed is still seen, and would hide a later one that is.
    let is_useful = |folder: &&PathBuf| {
        programs.iter().any(|program| program.parent() == Some(folder))
            || folder.canonicalize().is_ok_and(|real| policy.can_read(&real))
    };
    let environment = environment.map(|environment| environment.join("bin"));
    let system = ["/usr/bin", "/bin"].map(PathBuf::from);
    let folders = environment.iter().chain(search.folders.iter().filter(is_useful)).chain(&system);
    env::join_paths(folders.filter(|folder| env::join_paths([folder]).is_ok())).unwrap_or_default()
}

fn identity(path: &Path) -> Option<(u64, u64)> {
    path.metadata().ok().map(|file| (file.dev(), file.ino()))
}

impl Held {
    /// Brings what was copied up to date, and says whether the server must start again to see the disk as it is.
    ///
    /// A grant is tied to an inode, so it misses a folder that was made or replaced since: a first `cargo fetch`, say.
    pub(super) fn is_stale(&self) -> bool {
        let is_copied = self.lock_file.as_ref().is_none_or(|lock_file| lock_file.refresh(&self.cache).is_ok());
        !is_copied || !self.cache.path().is_dir() || self.granted.iter().any(|(path, was)| identity(path) != *was)
    }

    pub(super) fn has_copies(&self) -> bool {
        self.lock_file.is_some()
    }
}
