//! Works out how one tool runs in the built-in sandbox, and prepares its private cache.

use std::collections::HashSet;
use std::env;
use std::ffi::OsString;
use std::path::{Path, PathBuf};

use serde_json::Value;

use super::resources::{Mirror, Resources};
use super::shims::{Inquiry, Resolved};
use super::{Launcher, ToolSearch, Variables, VersionManager};
use crate::base::error::{Error, ErrorKind, Result};
use crate::base::path::file_name;
use crate::base::programs;
use crate::sandbox::{BackendChoice, Cache, Installations, Policy};

/// A start that is being prepared. A language's `prepare_launch` may add to it.
pub(crate) struct Launch<'a> {
    pub(crate) search: &'a ToolSearch<'a>,
    pub(crate) program: &'a Path,
    pub(crate) policy: Policy,
    pub(crate) cache: Cache,
    /// The user's variables, with `CACHE`, `TMPDIR` and `OWN`.
    variables: Variables,
    /// The programs that were allowed.
    programs: Vec<PathBuf>,
    /// The folders that come first on the tool's `PATH`.
    first_folders: Vec<PathBuf>,
    /// The tool's `PATH` is chosen from these.
    folders: Vec<PathBuf>,
    mirrors: Vec<Mirror>,
}

impl<'a> Launch<'a> {
    /// `given` are the variables that the user or the host set for the tool.
    pub(super) fn new(
        launcher: &Launcher,
        search: &'a ToolSearch<'a>,
        program: &'a Path,
        given: &[(String, String)],
    ) -> Result<Launch<'a>> {
        let cache = Cache::open(search.root, search.files.root(), program, &launcher.environment)?;
        let mut variables = search.variables.clone();
        variables.insert("CACHE", cache.path());
        variables.insert("TMPDIR", cache.scratch());
        variables.insert("OWN", if cache.is_alone() { cache.path() } else { cache.scratch() });

        let mut policy = Policy::for_project(search.root, search.files.reach().path(), &launcher.environment);
        for path in &launcher.sandbox.read {
            policy.allow_read(path);
        }
        // These were found as plain files and folders. One that has since become a link grants nothing.
        for path in search.files.shared().iter().filter(|path| path.canonicalize().is_ok_and(|real| real == **path)) {
            policy.read.insert(path.clone());
        }
        for path in launcher.sandbox.write.iter().chain([&cache.path(), &cache.scratch()]) {
            policy.allow_write(path);
        }
        let (programs, first_folders, mirrors) = (Vec::new(), Vec::new(), Vec::new());
        let folders = search.folders.clone();
        let mut launch =
            Launch { search, program, policy, cache, variables, programs, first_folders, folders, mirrors };
        launch.allow_toolchain()?;
        launch.set_variables(given)?;
        search.language.prepare_launch(&mut launch)?;
        Ok(launch)
    }

    /// Allows a program, what was installed with it, and its interpreter.
    pub(crate) fn allow_program(&mut self, program: &Path) {
        let parts = &self.search.language.entry().toolchain.installed;
        let installations =
            Installations { parts, rules: self.search.files.rules(), search_path: &self.search.folders };
        self.programs.extend(self.policy.allow_program(program, &installations));
    }

    pub(crate) fn prepend_to_path(&mut self, folder: PathBuf) {
        self.first_folders.push(folder);
    }

    /// Keeps `name` in the cache a copy of the first of these project files that exists, for a tool that writes it.
    pub(crate) fn mirror(&mut self, name: &str, originals: Vec<PathBuf>) -> Result<()> {
        let mirror = Mirror::new(name, originals, self.search.files);
        mirror.refresh(&self.cache)?;
        self.mirrors.push(mirror);
        Ok(())
    }

    /// Puts the real programs in the place of the shims that were allowed. Gives the program to run for the tool's own.
    pub(super) fn see_through_shims(&mut self, launcher: &Launcher, backend: &BackendChoice) -> Result<PathBuf> {
        let (search, environment) = (self.search, &launcher.environment);
        let mut own = self.program.to_owned();
        let mut seen = HashSet::new();
        // A real program may be a script whose interpreter is a shim again.
        while let Some(program) = self.programs.iter().find(|program| !seen.contains(*program)).cloned() {
            seen.insert(program.clone());
            let Some(manager) = VersionManager::of_shim(&program, launcher) else { continue };
            // What the manager writes is gone before the tool starts.
            let scratch = tempfile::tempdir_in(self.cache.scratch())
                .map_err(|error| Error::new(ErrorKind::Sandbox, format!("cannot write in the cache: {error}")))?;
            let inquiry = Inquiry { search, environment, backend, scratch: scratch.path() };
            let Resolved { program: real, inputs } = manager.resolve(&program, &inquiry);
            self.policy.asked.extend(inputs);
            let position = self.folders.iter().position(|folder| program.parent() == Some(folder));
            let folder = real.as_ref().and_then(|real| real.parent());
            if let Some(folder) = folder {
                self.folders.insert(position.unwrap_or(0), folder.to_owned());
            }
            // A shim with no version chosen hands over to the next program of its name.
            let mut others = search.folders.iter().map(|folder| folder.join(file_name(&program)));
            let is_other =
                |other: &PathBuf| programs::is_program(other) && VersionManager::of_shim(other, launcher).is_none();
            match real.or_else(|| others.find(is_other)) {
                Some(real) => {
                    self.allow_program(&real);
                    if program == own {
                        own = real;
                    }
                }
                None if program == own => return Err(manager.lacks(&program)),
                None => {}
            }
        }
        let shims: Vec<PathBuf> =
            launcher.languages.version_managers.iter().flat_map(|it| it.shim_folders(environment)).collect();
        self.folders.retain(|folder| !shims.contains(folder));
        Ok(own)
    }

    /// The policy, the tool's `PATH`, and what must be kept while the tool runs.
    pub(super) fn finish(mut self) -> (Policy, Vec<PathBuf>, Resources) {
        if !self.policy.environment.contains_key(&OsString::from("PATH")) {
            self.policy.set("PATH", self.search_path());
        }
        let server = self.search.language.entry().server(self.program);
        let arguments = server.iter().flat_map(|server| &server.arguments);
        let arguments = arguments.flat_map(|word| self.variables.expand(word)).collect();
        let options = Value::Object(server.map(|server| server.options.clone()).unwrap_or_default());
        let resources = Resources::new(options, arguments, self.cache, self.mirrors, &self.policy);
        let folders = programs::folders(self.policy.environment.get(&OsString::from("PATH")).map(OsString::as_os_str));
        (self.policy, folders, resources)
    }

    fn allow_toolchain(&mut self) -> Result<()> {
        let search = self.search;
        let toolchain = &search.language.entry().toolchain;
        for path in toolchain.read.iter().flat_map(|template| self.variables.paths(template)) {
            self.policy.allow_toolchain(&path);
        }
        for (name, template) in &toolchain.links {
            let target = self.variables.paths(template).into_iter().next();
            if let Some(target) = &target {
                self.policy.allow_toolchain(target);
            }
            self.cache.link(name, target.as_deref().filter(|target| target.exists()))?;
        }
        let reach = search.files.reach();
        let above = reach.path().ancestors().skip(1);
        let manifests = above.flat_map(|folder| toolchain.above.iter().map(|name| folder.join(name)));
        self.policy.sought = manifests.filter(|file| file.is_file() && !file.is_symlink()).collect();

        for helper in toolchain.programs.iter().filter_map(|name| programs::find(name, &search.folders, search.root)) {
            self.allow_program(&helper);
        }
        self.allow_program(self.program);
        Ok(())
    }

    fn set_variables(&mut self, given: &[(String, String)]) -> Result<()> {
        let toolchain = &self.search.language.entry().toolchain;
        self.policy.set("LANG", "C.UTF-8");
        let passed = toolchain.pass.iter().map(|name| (name, self.variables.get(name)));
        let given = given.iter().map(|(name, value)| (name, Some(value.into())));
        // The fixed values come last: a user's variable may say where packages are, but not where to write.
        let fixed = toolchain.set.iter().map(|(name, template)| (name, self.variables.expand(template)));
        for (name, value) in passed.chain(given).chain(fixed) {
            if let Some(value) = value {
                self.policy.set(name, value);
            }
        }
        self.policy.set("HOME", self.cache.folder("home")?);
        self.policy.set("XDG_CACHE_HOME", self.cache.folder("home/.cache")?);
        self.policy.set("TMPDIR", self.cache.scratch());
        Ok(())
    }

    /// A `PATH` that finds the programs that were allowed.
    fn search_path(&self) -> OsString {
        // Under Landlock a program that is not allowed is still seen, and would hide a later one that is.
        let is_useful = |folder: &&PathBuf| {
            self.programs.iter().any(|program| program.parent() == Some(folder))
                || folder.canonicalize().is_ok_and(|real| self.policy.can_read(&real))
        };
        let system = ["/usr/bin", "/bin"].map(PathBuf::from);
        let folders = self.first_folders.iter().chain(self.folders.iter().filter(is_useful)).chain(&system);
        env::join_paths(folders.filter(|folder| env::join_paths([folder]).is_ok())).unwrap_or_default()
    }
}
