//! How a project runs a program, as its CI files, commit hooks and task files say. They are read and never run.
//!
//! That is the project's own command, which decides what is checked and by which rules.

mod arguments;
mod ci;
mod shell;
mod tasks;
#[cfg(test)]
mod tests;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use globset::GlobBuilder;
use regex_lite::Regex;

pub(crate) use self::arguments::Arguments;
use crate::base::path::{extension, file_name, normalize};
use crate::vfs::{Change, ChangeKind, Snapshot};

/// Stands in a word for a part that only running the script could tell.
pub(crate) const UNKNOWN: char = '$';

const WORKFLOWS: &str = ".github/workflows";
const SCRIPTS: &str = "scripts";
const HOOKS: &str = ".pre-commit-config.yaml";
const OTHER_CI_FILES: [&str; 4] = [".gitlab-ci.yml", ".circleci/config.yml", ".travis.yml", "azure-pipelines.yml"];

/// A program to look for.
pub(crate) struct Program {
    /// What an action or a commit hook calls it.
    pub(crate) name: &'static str,
    /// With its subcommand, if it has one.
    pub(crate) command: &'static [&'static str],
    /// Those of its language's own task runners: TOML, INI, or a script with `.run(..)` calls.
    pub(crate) task_files: &'static [&'static str],
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) enum Origin {
    Ci,
    Hook,
    #[default]
    Task,
}

/// One run of a program that can fail.
#[derive(Clone, Debug, Default)]
pub(crate) struct Run {
    pub(crate) origin: Origin,
    /// The file that has it.
    pub(crate) source: PathBuf,
    /// Its target in a Makefile, or the like.
    pub(crate) recipe: Option<String>,
    pub(crate) folder: PathBuf,
    /// Those after the command.
    pub(crate) arguments: Arguments,
    /// Its environment, and the inputs of an action.
    pub(crate) variables: BTreeMap<String, String>,
    /// The release that a hook is pinned to.
    pub(crate) version: Option<String>,
    /// The patterns by which a hook chooses its files, each with whether a match is taken. `None` if it is given none.
    filters: Option<Vec<(Regex, bool)>>,
}

/// The runs in the files of this folder and of those above it.
pub(crate) fn runs(files: &Snapshot, folder: &Path, program: &Program) -> Vec<Run> {
    files.ancestors_in_reach(folder).flat_map(|above| runs_in(files, above, program)).collect()
}

/// The runs in the files of this folder alone.
pub(crate) fn runs_in(files: &Snapshot, folder: &Path, program: &Program) -> Vec<Run> {
    let word = program.name.split('-').next().unwrap_or(program.name);
    let mut runs = Vec::new();
    for source in sources(files, folder, program) {
        let Some(text) = files.read_configuration(&source).ok().filter(|text| text.contains(word)) else { continue };
        let text = text.replace("\r\n", "\n");
        let name = file_name(&source).to_owned();
        let context = Run { source, folder: folder.to_owned(), ..Run::default() };
        runs.extend(match name.as_str() {
            HOOKS => ci::hooks(&text, Run { origin: Origin::Hook, ..context }, program),
            _ if is_yaml(&context.source) => ci::jobs(&text, Run { origin: Origin::Ci, ..context }, program),
            _ => tasks::runs(&name, &text, context, program),
        });
    }
    runs
}

/// Whether [`runs`] would now read a file that was not there before. Those with fixed names count as read already.
pub(crate) fn is_new_source(folder: &Path, change: &Change) -> bool {
    let is_listed = |above: &Path| listed_folders(above).iter().any(|it| change.path.parent() == Some(it));
    change.kind == ChangeKind::Created && is_source(&change.path) && folder.ancestors().any(is_listed)
}

fn listed_folders(folder: &Path) -> [PathBuf; 3] {
    [folder.join(WORKFLOWS), folder.join(SCRIPTS), folder.to_owned()]
}

fn is_source(file: &Path) -> bool {
    let is_in = |folder| file.parent().is_some_and(|parent| parent.ends_with(folder));
    (is_in(WORKFLOWS) && is_yaml(file)) || (is_in(SCRIPTS) && extension(file).is_empty()) || extension(file) == "sh"
}

fn is_yaml(file: &Path) -> bool {
    matches!(extension(file), "yml" | "yaml")
}

fn sources(files: &Snapshot, folder: &Path, program: &Program) -> Vec<PathBuf> {
    let mut sources: Vec<PathBuf> = listed_folders(folder).iter().flat_map(|it| files.children_in_reach(it)).collect();
    sources.retain(|file| is_source(file) && file.is_file());
    sources.sort();
    sources.extend(
        OTHER_CI_FILES
            .iter()
            .chain(&[HOOKS])
            .chain(&tasks::RECIPE_FILES)
            .chain(program.task_files)
            .map(|name| folder.join(name)),
    );
    sources
}

impl Run {
    /// The files, folders and patterns that it is given, as full paths. `None` if they cannot be told.
    ///
    /// `with_values` are the program's options that take the next word. A word that names nothing is taken for the
    /// value of one that is not listed there.
    pub(crate) fn targets(&self, with_values: &[&str]) -> Option<Vec<PathBuf>> {
        let operands = self.arguments.operands(with_values);
        let full = |word: &&str| (!word.contains(UNKNOWN)).then(|| normalize(&self.folder.join(word)));
        let mut targets: Vec<PathBuf> = operands.iter().map(full).collect::<Option<_>>()?;
        targets.retain(|target| is_pattern(target) || target.exists());
        Some(targets)
    }

    /// Whether it is a hook that is given the files of a commit.
    pub(crate) fn is_given_files(&self) -> bool {
        self.filters.is_some()
    }

    /// Whether it may be given the file. With no operands, that is any file in its folder.
    pub(crate) fn covers(&self, with_values: &[&str], file: &Path) -> bool {
        let targets = self.targets(with_values).unwrap_or_default();
        let is_named = targets.iter().any(|target| is_within(file, target));
        let Some(filters) = &self.filters else {
            return is_named || (targets.is_empty() && file.starts_with(&self.folder));
        };
        let relative = self.source.parent().and_then(|top| file.strip_prefix(top).ok()).unwrap_or(file);
        is_named || filters.iter().all(|(pattern, takes)| pattern.is_match(&relative.to_string_lossy()) == *takes)
    }

    /// Whether it has anything to do with the project in this folder.
    pub(crate) fn concerns(&self, with_values: &[&str], root: &Path) -> bool {
        let mut targets = self.targets(with_values).unwrap_or_default();
        if targets.is_empty() || self.is_given_files() {
            targets.push(self.folder.clone());
        }
        targets.iter().any(|target| target.starts_with(root) || root.starts_with(target))
    }

    /// Its source, written as a [mark](crate::extension::marks) in `folder` is.
    pub(crate) fn sign(&self, folder: &Path, program: &Program) -> String {
        format!("{}:{}", self.source.strip_prefix(folder).unwrap_or(&self.source).display(), program.name)
    }
}

fn is_pattern(target: &Path) -> bool {
    target.to_string_lossy().contains(['*', '?', '{'])
}

/// `target` is a file, a folder or a shell's pattern for either.
pub(crate) fn is_within(file: &Path, target: &Path) -> bool {
    if !is_pattern(target) {
        return file.starts_with(target);
    }
    // Only the project's part is a pattern: the folders above it may have any name.
    let Some(top) = target.ancestors().find(|above| file.starts_with(above)) else { return false };
    let (Ok(pattern), Ok(relative)) = (target.strip_prefix(top), file.strip_prefix(top)) else { return false };
    let glob = GlobBuilder::new(&pattern.to_string_lossy()).literal_separator(true).build();
    let set = glob.and_then(|glob| globset::GlobSet::builder().add(glob).build());
    set.is_ok_and(|set| relative.ancestors().any(|path| set.is_match(path)))
}
