//! What a confined process may touch, in terms that any back end can enforce.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsString;
use std::fs;
use std::path::{Component, Path, PathBuf};

use super::script;

/// Programs and libraries, and the few files of /etc without which some toolchain does not start.
const SYSTEM: [&str; 20] = [
    "/usr",
    "/bin",
    "/sbin",
    "/lib",
    "/lib32",
    "/lib64",
    "/nix/store",
    "/gnu/store",
    "/home/linuxbrew/.linuxbrew",
    "/etc/alternatives",
    "/etc/gitconfig",
    "/etc/group",
    "/etc/ld.so.cache",
    "/etc/ld.so.conf",
    "/etc/ld.so.conf.d",
    "/etc/localtime",
    "/etc/nsswitch.conf",
    "/etc/os-release",
    "/etc/passwd",
    "/etc/ssl/openssl.cnf",
];

/// What a program needs of the folder that its `bin` is in. The rest, as in ~/.cargo or ~/.local, may hold secrets.
const INSTALLED: [&str; 5] = ["lib", "lib64", "libexec", "include", "pyvenv.cfg"];

/// As many links as the kernel follows in one path.
const MAX_LINKS: usize = 40;
/// How many interpreters and wrapped programs are followed from one program.
const MAX_PROGRAMS: usize = 16;

#[derive(Clone, Debug, Default)]
pub(super) struct Policy {
    /// Real paths, with no link in them.
    pub(super) read: BTreeSet<PathBuf>,
    pub(super) write: BTreeSet<PathBuf>,
    /// The links on the way to those paths, and what each holds.
    pub(super) links: BTreeMap<PathBuf, PathBuf>,
    pub(super) environment: BTreeMap<OsString, OsString>,
    /// The working folder.
    pub(super) root: PathBuf,
    /// Files above the project that hold a secret. A program will look for them, and fail if it sees one that it cannot read.
    pub(super) withheld: Vec<PathBuf>,
    /// Manifests above the project, which a program insists on reading if it sees them. Granted where they cannot be hidden.
    pub(super) sought: Vec<PathBuf>,
    /// Every path that was asked for, present or not.
    pub(super) asked: BTreeSet<PathBuf>,
    files: Option<PathBuf>,
}

impl Policy {
    /// The system's programs, and nothing else.
    pub(super) fn system() -> Policy {
        let mut policy = Policy { root: "/usr".into(), ..Policy::default() };
        SYSTEM.iter().for_each(|path| policy.allow_read(Path::new(path)));
        policy.asked.clear();
        policy
    }

    /// The system's programs and the canonical files folder.
    pub(super) fn for_project(root: &Path, files: &Path) -> Policy {
        let mut policy = Policy { root: root.to_owned(), files: Some(files.to_owned()), ..Policy::system() };
        policy.read.insert(files.to_owned());
        policy
    }

    pub(super) fn set(&mut self, name: &str, value: impl Into<OsString>) {
        self.environment.insert(name.into(), value.into());
    }

    pub(super) fn allow_read(&mut self, path: &Path) {
        self.asked.insert(path.to_owned());
        let real = self.trace(path).filter(|real| real.exists());
        self.read.extend(real);
    }

    pub(super) fn allow_write(&mut self, path: &Path) {
        let real = self.trace(path).filter(|real| real.exists());
        self.write.extend(real);
    }

    /// For paths that were inferred and not asked for: one such as `PYTHONPATH=~` is more likely a slip than a wish.
    pub(super) fn allow_toolchain(&mut self, path: &Path) {
        if !path.canonicalize().is_ok_and(|real| holds_home(&real)) {
            self.allow_read(path);
        }
    }

    /// Allows a program, what was installed with it, and what it hands over to. Gives all these programs.
    pub(super) fn allow_program(&mut self, program: &Path, installed: &[String], folders: &[PathBuf]) -> Vec<PathBuf> {
        let mut programs = vec![program.to_owned()];
        for index in 0..MAX_PROGRAMS {
            let Some(program) = programs.get(index) else { break };
            // A program in the project is readable already, and has no say in what else is.
            let Some(real) = self.trace(program).filter(|real| !self.is_in_project(real)) else { continue };
            self.read.insert(real.clone());
            // A virtual environment's interpreter is a link, and its packages lie beside the link.
            let environment = prefix(program).filter(|prefix| prefix.join("pyvenv.cfg").is_file()).map(|_| program);
            for part in [&real].into_iter().chain(environment).flat_map(|path| installation(path, installed)) {
                self.allow_toolchain(&part);
            }
            for next in script::hands_over_to(program, folders) {
                if !programs.contains(&next) {
                    programs.push(next);
                }
            }
        }
        programs
    }

    pub(super) fn can_read(&self, real: &Path) -> bool {
        real.ancestors().any(|folder| self.read.contains(folder) || self.write.contains(folder))
    }

    fn is_in_project(&self, real: &Path) -> bool {
        self.files.as_ref().is_some_and(|files| real.starts_with(files))
    }

    /// The first thing on the way to `path` that a confined process would not find, if there is one.
    pub(super) fn first_hidden(&self, path: &Path) -> Option<PathBuf> {
        let (real, links) = resolve(path)?;
        let links = links.into_iter().map(|(link, _)| link).filter(|link| !self.links.contains_key(link));
        [real].into_iter().chain(links).find(|step| !self.can_read(step))
    }

    /// Resolves `path` and notes the links on the way. A link inside the project is never followed.
    fn trace(&mut self, path: &Path) -> Option<PathBuf> {
        let (real, links) =
            resolve(path).filter(|(_, links)| !links.iter().any(|(link, _)| self.is_in_project(link)))?;
        self.links.extend(links);
        Some(real)
    }
}

/// The real path, which need not exist, and each link on the way with what it holds. `None` for a loop.
fn resolve(path: &Path) -> Option<(PathBuf, Vec<(PathBuf, PathBuf)>)> {
    let (mut real, mut rest, mut links) = (PathBuf::from("/"), path.to_owned(), Vec::new());
    while let Some(first) = rest.components().next() {
        let mut after: PathBuf = rest.components().skip(1).collect();
        match first {
            Component::ParentDir => drop(real.pop()),
            Component::CurDir => {}
            _ => real.push(first),
        }
        if let Ok(target) = fs::read_link(&real) {
            if links.len() == MAX_LINKS {
                return None;
            }
            after = target.join(after);
            links.push((real.clone(), target));
            real.pop();
        }
        rest = after;
    }
    Some((real, links))
}

/// Whether the real path is the home folder, or above it.
pub(super) fn holds_home(real: &Path) -> bool {
    let home = std::env::home_dir().and_then(|home| home.canonicalize().ok());
    real.parent().is_none() || home.is_some_and(|home| home.starts_with(real))
}

/// The folder that the program's `bin` is in.
pub(super) fn prefix(program: &Path) -> Option<&Path> {
    program.parent().filter(|folder| folder.ends_with("bin"))?.parent()
}

/// The paths that came with a program.
fn installation(program: &Path, installed: &[String]) -> Vec<PathBuf> {
    if let Some(packages) = program.ancestors().filter(|folder| folder.ends_with("node_modules")).last() {
        return vec![packages.to_owned()];
    }
    // A shim of pyenv or its kin calls back into its manager, which picks among the versions that it keeps.
    if let Some(manager) = program.parent().filter(|folder| folder.ends_with("shims")).and_then(Path::parent) {
        return vec![manager.to_owned()];
    }
    let parts = INSTALLED.into_iter().chain(installed.iter().map(String::as_str));
    let prefix = prefix(program).filter(|prefix| !holds_home(prefix));
    prefix.map(|prefix| parts.map(|part| prefix.join(part)).collect()).unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use std::os::unix::fs::{PermissionsExt, symlink};

    use super::*;

    /// Makes the entries (`path`, `path -> target` or `path: text`), and checks what allowing `program` grants.
    #[track_caller]
    fn check(entries: &[&str], program: &str, expected: &[&str]) {
        let folder = tempfile::tempdir().unwrap();
        let top = folder.path().canonicalize().unwrap();
        for entry in entries {
            let (name, rest) = entry.split_once([' ', ':']).unwrap_or((entry, ""));
            let path = top.join(name);
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            if let Some(target) = rest.strip_prefix("-> ") {
                symlink(target, path).unwrap();
            } else {
                fs::write(&path, rest.trim()).unwrap();
                fs::set_permissions(path, fs::Permissions::from_mode(0o755)).unwrap();
            }
        }
        let mut policy = Policy::for_project(&top.join("project"), &top.join("project"));
        policy.allow_program(&top.join(program), &[], &[top.join("path")]);
        let granted: Vec<_> = policy.read.iter().flat_map(|path| path.strip_prefix(&top)).collect();
        assert_eq!(granted, expected.iter().map(Path::new).collect::<Vec<_>>());
    }

    #[test]
    fn a_program_brings_its_libraries_but_not_its_neighbours() {
        check(&["a/bin/x", "a/bin/other", "a/lib/x.so", "a/token"], "a/bin/x", &["a/bin/x", "a/lib", "project"]);
    }

    #[test]
    fn a_linked_script_brings_its_packages_and_its_interpreter() {
        check(
            &[
                "path/x -> ../g/node_modules/x/cli",
                "g/node_modules/x/cli: #!/usr/bin/env -S node --flag",
                "path/node -> ../n/bin/node",
                "n/bin/node",
            ],
            "path/x",
            &["g/node_modules", "g/node_modules/x/cli", "n/bin/node", "project"],
        );
    }

    #[test]
    fn nothing_in_the_project_brings_anything() {
        let entries = ["project/link -> ../a/bin/x", "project/script: #!/usr/bin/env y", "a/bin/x", "path/y"];
        check(&entries, "project/link", &["project"]);
        check(&entries, "project/script", &["project"]);
    }

    #[test]
    fn a_loop_of_links_brings_nothing() {
        check(&["path/x -> y", "path/y -> x"], "path/x", &["project"]);
    }
}
