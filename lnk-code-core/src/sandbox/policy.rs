//! What a confined process may touch, in terms that any back end can enforce.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsString;
use std::path::{Path, PathBuf};

use super::shebang;
use crate::base::environment::Environment;
use crate::base::error::Error;
use crate::base::path::resolve_links;
use crate::vfs::WalkRules;

/// Programs and libraries, and the few files of /etc without which some toolchain does not start.
const SYSTEM: [&str; 23] = [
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
    // A runtime may abort if OpenSSL's configuration exists and cannot be read. Debian's is first, then Fedora's.
    "/etc/ssl/openssl.cnf",
    "/etc/pki/tls/openssl.cnf",
    "/etc/pki/tls/openssl.d",
    "/etc/crypto-policies",
];

/// The same on macOS. `/System` as a whole would take in the users' files, and Homebrew's `etc` and `var` hold secrets.
const MACOS_SYSTEM: [&str; 14] = [
    "/System/Library",
    "/System/Volumes/Preboot/Cryptexes",
    "/Library/Apple",
    "/Library/Developer/CommandLineTools",
    "/Library/Frameworks",
    "/Applications/Xcode.app",
    "/opt/homebrew/Cellar",
    "/opt/homebrew/bin",
    "/opt/homebrew/include",
    "/opt/homebrew/lib",
    "/opt/homebrew/opt",
    "/private/var/db/dyld",
    "/private/var/db/timezone",
    "/private/var/select",
];

/// What a program needs of the folder that its `bin` is in. The rest, as in ~/.local, may hold secrets.
const INSTALLED: [&str; 4] = ["lib", "lib64", "libexec", "include"];

/// How many interpreters and wrapped programs are followed from one program.
const MAX_PROGRAMS: usize = 16;

#[derive(Clone, Debug, Default)]
pub(crate) struct Policy {
    /// Real paths, with no link in them.
    pub(crate) read: BTreeSet<PathBuf>,
    pub(crate) write: BTreeSet<PathBuf>,
    /// The links on the way to those paths, and what each holds.
    pub(crate) links: BTreeMap<PathBuf, PathBuf>,
    pub(crate) environment: BTreeMap<OsString, OsString>,
    /// The working folder.
    pub(crate) root: PathBuf,
    /// Why a back end that can only deny files, and not hide them, must refuse to start.
    pub(crate) needs_hiding: Option<Error>,
    /// Manifests above the project, which a program insists on reading if it sees them. Granted where they cannot be hidden.
    pub(crate) sought: Vec<PathBuf>,
    /// Every path that was asked for, present or not.
    pub(crate) asked: BTreeSet<PathBuf>,
    files: Option<PathBuf>,
    user: Environment,
}

/// How to tell what was installed together with a program.
pub(crate) struct Installations<'a> {
    /// The parts of its prefix that it reads, besides the usual ones.
    pub(crate) parts: &'a [String],
    pub(crate) rules: &'a WalkRules,
    /// Where its interpreter is looked for.
    pub(crate) search_path: &'a [PathBuf],
}

impl Policy {
    /// The system's programs, and nothing else.
    pub(crate) fn system() -> Policy {
        let mut policy = Policy { root: "/usr".into(), ..Policy::default() };
        let macos = MACOS_SYSTEM.into_iter().filter(|_| cfg!(target_os = "macos"));
        for path in SYSTEM.into_iter().chain(macos) {
            policy.allow_read(Path::new(path));
        }
        policy.asked.clear();
        policy
    }

    /// The system's programs, and `files`: the workspace root, or the repository that encloses it.
    pub(crate) fn for_project(root: &Path, files: &Path, user: &Environment) -> Policy {
        let mut policy =
            Policy { root: root.to_owned(), files: Some(files.to_owned()), user: user.clone(), ..Policy::system() };
        policy.read.insert(files.to_owned());
        policy
    }

    pub(crate) fn set(&mut self, name: &str, value: impl Into<OsString>) {
        self.environment.insert(name.into(), value.into());
    }

    pub(crate) fn allow_read(&mut self, path: &Path) {
        self.asked.insert(path.to_owned());
        let real = self.trace(path).filter(|real| real.exists());
        self.read.extend(real);
    }

    pub(crate) fn allow_write(&mut self, path: &Path) {
        let real = self.trace(path).filter(|real| real.exists());
        self.write.extend(real);
    }

    /// For paths that were inferred and not asked for: the home folder in a search path is more likely a slip than a wish.
    pub(crate) fn allow_toolchain(&mut self, path: &Path) {
        if !path.canonicalize().is_ok_and(|real| self.user.contains_home(&real)) {
            self.allow_read(path);
        }
    }

    /// Allows a program, what was installed with it, and what it hands over to. Gives all these programs.
    pub(crate) fn allow_program(&mut self, program: &Path, installations: &Installations<'_>) -> Vec<PathBuf> {
        let mut programs = vec![program.to_owned()];
        for index in 0..MAX_PROGRAMS {
            let Some(program) = programs.get(index) else { break };
            // A program in the project is readable already, and has no say in what else is.
            let Some(real) = self.trace(program).filter(|real| !self.is_in_project(real)) else { continue };
            self.read.insert(real.clone());
            // So that a running tool gives way to its upgrade.
            self.asked.insert(program.clone());
            let mut parts = self.installed_with(&real, installations);
            // An environment's interpreter is a link, and its packages lie beside the link.
            if prefix(program).is_some_and(|prefix| installations.rules.is_environment(prefix)) {
                parts.extend(self.installed_with(program, installations));
            }
            for part in parts {
                self.allow_toolchain(&part);
            }
            for next in shebang::hands_over_to(program, installations.search_path) {
                if !programs.contains(&next) {
                    programs.push(next);
                }
            }
        }
        programs
    }

    pub(crate) fn can_read(&self, real: &Path) -> bool {
        real.ancestors().any(|folder| self.read.contains(folder) || self.write.contains(folder))
    }

    fn is_in_project(&self, real: &Path) -> bool {
        self.files.as_ref().is_some_and(|files| real.starts_with(files))
    }

    /// The first thing on the way to `path` that a confined process would not find, if there is one.
    pub(crate) fn first_hidden(&self, path: &Path) -> Option<PathBuf> {
        let (real, links) = resolve_links(path)?;
        let links = links.into_iter().map(|(link, _)| link).filter(|link| !self.links.contains_key(link));
        [real].into_iter().chain(links).find(|step| !self.can_read(step))
    }

    /// Resolves `path` and notes the links on the way. A link inside the project is never followed.
    fn trace(&mut self, path: &Path) -> Option<PathBuf> {
        let (real, links) =
            resolve_links(path).filter(|(_, links)| !links.iter().any(|(link, _)| self.is_in_project(link)))?;
        self.links.extend(links);
        Some(real)
    }

    /// The paths that came with a program.
    fn installed_with(&self, program: &Path, installations: &Installations<'_>) -> Vec<PathBuf> {
        if let Some(packages) = program.ancestors().filter(|folder| installations.rules.lists_packages(folder)).last() {
            return vec![packages.to_owned()];
        }
        // A version manager's shim calls back into the manager, which picks among the versions that it keeps.
        if let Some(manager) = program.parent().filter(|folder| folder.ends_with("shims")).and_then(Path::parent) {
            return vec![manager.to_owned()];
        }
        let Some(prefix) = prefix(program).filter(|prefix| !self.user.contains_home(prefix)) else { return Vec::new() };
        let parts = installations.parts.iter().chain(installations.rules.environment_markers());
        INSTALLED.into_iter().chain(parts.map(String::as_str)).map(|part| prefix.join(part)).collect()
    }
}

/// The folder that the program's `bin` is in.
pub(crate) fn prefix(program: &Path) -> Option<&Path> {
    program.parent().filter(|folder| folder.ends_with("bin"))?.parent()
}

#[cfg(test)]
mod tests {
    use std::fs;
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
        let mut policy = Policy::for_project(&top.join("project"), &top.join("project"), &Environment::default());
        policy.allow_program(
            &top.join(program),
            &Installations { parts: &[], rules: &crate::languages::WALK_RULES, search_path: &[top.join("path")] },
        );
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
