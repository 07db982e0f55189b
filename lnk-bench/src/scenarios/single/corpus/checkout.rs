//! An installed project, as a git repository that can be put back as it was.

use std::fs;
use std::path::Path;

use anyhow::{Context, Result, ensure};

use super::catalog::{Catalog, Check, Project};
use super::shell::{Shell, quote};
use crate::system::home;

/// The tag of the project as it was installed.
pub(super) const UNTOUCHED: &str = "untouched";

/// What installs and checks leave behind, for a project that was published without its `.gitignore`.
const IGNORED: &str =
    "/target/\n/*/target/\n/build/\n/.venv/\nnode_modules/\n__pycache__/\n*.egg-info/\n*.tsbuildinfo\n";

/// Holds the script that installed the project. It is written last, so a cut-off install is done again.
const INSTALLED: &str = ".git/installed";

pub(super) struct Checkout<'a> {
    pub(super) shell: Shell<'a>,
    pub(super) checks: Vec<&'a Check>,
    /// The files in which changes are seeded, in order.
    pub(super) sources: Vec<String>,
}

impl<'a> Checkout<'a> {
    /// Installs the project, unless an earlier run has.
    pub(super) fn open(catalog: &'a Catalog, project: &Project, shell: Shell<'a>) -> Result<Checkout<'a>> {
        let mut checks: Vec<&Check> = project.checks.iter().filter_map(|name| catalog.checks.get(name)).collect();
        let stamp = shell.root.join(INSTALLED);
        if project.original.is_some() || !fs::read_to_string(&stamp).is_ok_and(|script| script == project.install) {
            empty(&shell.root)?;
            shell.install(&project.install)?;
            if project.original.is_some() {
                checks = install_own_checks(catalog, &shell)?;
            }
            shell.run("git init --quiet")?;
            fs::create_dir_all(shell.root.join(".git/info"))?;
            fs::write(shell.root.join(".git/info/exclude"), IGNORED)?;
            shell.run(&format!("git add --all && git commit --quiet --message installed && git tag {UNTOUCHED}"))?;
            fs::write(stamp, &project.install)?;
        }
        let mut checkout = Checkout { shell, checks, sources: Vec::new() };
        checkout.restore()?;

        let pathspecs: Vec<String> = project.sources.iter().map(|pathspec| quote(pathspec)).collect();
        let tracked = checkout.shell.run(&format!("git ls-files -z -- {}", pathspecs.join(" ")))?;
        let is_source = |file: &&str| catalog.kind_of(file).is_some() && !checkout.shell.root.join(file).is_symlink();
        checkout.sources = tracked.split('\0').filter(is_source).map(str::to_owned).collect();
        ensure!(!checkout.sources.is_empty(), "it has no source file of a kind that the bench can change");
        Ok(checkout)
    }

    pub(super) fn restore(&self) -> Result<()> {
        let script = format!("git checkout --quiet --force -B main {UNTOUCHED} && git clean --quiet --force -d");
        self.shell.run(&script).map(drop).context("the project could not be put back")
    }

    pub(super) fn is_changed(&self) -> Result<bool> {
        Ok(!self.shell.run(&format!("git status --porcelain && git diff --name-only {UNTOUCHED}"))?.is_empty())
    }

    /// A file's text, or nothing if it cannot be read as text.
    pub(super) fn read(&self, file: &str) -> String {
        fs::read_to_string(self.shell.root.join(file)).unwrap_or_default()
    }
}

fn empty(folder: &Path) -> Result<()> {
    if folder.exists() {
        home::remove(folder)?;
    }
    fs::create_dir_all(folder).with_context(|| format!("cannot create {}", folder.display()))
}

/// Finds the checks that a user's project uses, and fetches what they need.
fn install_own_checks<'a>(catalog: &'a Catalog, shell: &Shell) -> Result<Vec<&'a Check>> {
    let checks: Vec<&Check> = catalog.checks.values().filter(|check| shell.run(&check.when).is_ok()).collect();
    let known: Vec<&str> = catalog.checks.keys().map(String::as_str).collect();
    ensure!(!checks.is_empty(), "its top folder configures none of the checks {}", known.join(", "));
    for script in checks.iter().filter_map(|check| check.install.as_ref()) {
        shell.install(script)?;
    }
    Ok(checks)
}
