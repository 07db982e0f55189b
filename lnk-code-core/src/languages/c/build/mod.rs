//! How the project's build compiles each file.

mod command;
mod database;
mod generator;
mod search;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde_json::{Value, json};

pub(super) use self::command::{Command, is_cpp_file, is_header};
pub(super) use self::generator::CMAKE_CACHE;
use self::generator::Generator;
pub(super) use self::search::{DATABASE, folder_in_command};
use crate::base::gap::{Gap, GapKind};
use crate::extension::AdapterStart;
use crate::vfs::{Change, ChangeKind, Input, Snapshot};

pub(super) const FLAG_FILE: &str = "compile_flags.txt";

pub(super) enum Build {
    /// Databases list the files, each with its commands.
    Listed(Listed),
    /// The flags for all that is in each of these folders, outermost first. They were written for clangd.
    Uniform(Vec<(PathBuf, Vec<String>)>),
    /// There is no build system, so the compiler's defaults are tried.
    None,
    /// There is one, but it has written no database.
    Missing(Gap),
    Unreadable(Gap),
}

pub(super) struct Listed {
    /// Where the best of the databases is.
    pub(super) folder: PathBuf,
    pub(super) units: BTreeMap<PathBuf, Vec<Command>>,
    generators: Vec<Generator>,
}

impl Build {
    pub(super) fn find(start: &AdapterStart<'_>) -> Build {
        let databases = match search::databases(start) {
            Ok(databases) => databases,
            Err(fault) => return Build::Unreadable(fault),
        };
        if let Some(folder) = databases.first().and_then(|best| best.path.parent()).map(Path::to_owned) {
            let generators = databases.iter().filter_map(|database| Generator::of(start.files, database)).collect();
            let mut units = BTreeMap::<PathBuf, Vec<Command>>::new();
            for (file, commands) in databases.into_iter().flat_map(|database| database.units) {
                units.entry(file).or_default().extend(commands);
            }
            return Build::Listed(Listed { folder, units, generators });
        }
        let flags = flag_files(start);
        if !flags.is_empty() {
            return Build::Uniform(flags);
        }
        if let Some(gap) = generator::missing_database(start) {
            // The build may come in a folder that the index leaves out.
            start.read_set.add(start.root, Input::Configuration, start.files);
            return Build::Missing(gap);
        }
        let sets_flags = |folder: &&Path| {
            start.files.read_configuration(&folder.join(".clangd")).is_ok_and(|text| text.contains("CompileFlags"))
        };
        match start.files.ancestors_in_reach(start.root).find(sets_flags) {
            Some(folder) => Build::Uniform(vec![(folder.to_owned(), Vec::new())]),
            None => Build::None,
        }
    }

    /// Whether this change may give a build system to a project that has no database, or take one away.
    pub(super) fn is_replaced_by(&self, change: &Change) -> bool {
        !matches!(self, Build::Listed(_))
            && change.kind != ChangeKind::Changed
            && generator::is_build_file(&change.path)
    }

    /// The commands that the build runs for this file, by its real path. Empty if it does not compile it.
    pub(super) fn commands(&self, file: &Path) -> Vec<Command> {
        match self {
            Build::Listed(listed) => listed.units.get(file).cloned().unwrap_or_default(),
            _ if is_header(file) => Vec::new(),
            _ => vec![self.guess(file, false)],
        }
    }

    /// A command for any file. `is_cpp` says what a `.h` file is if nothing else does.
    pub(super) fn guess(&self, file: &Path, is_cpp: bool) -> Command {
        let is_cpp = is_cpp_file(file) || (is_cpp && is_header(file));
        let folder = file.parent().unwrap_or(file).to_owned();
        let compiler = Some(if is_cpp { "c++" } else { "cc" }.to_owned());
        let plain = Command { folder, compiler, flags: Vec::new(), source: file.to_owned() };
        match self {
            Build::Listed(listed) => listed.neighbour(file).map_or(plain, |command| command.lent_to(file)),
            Build::Uniform(all) => match all.iter().rfind(|(folder, _)| file.starts_with(folder)) {
                Some((folder, flags)) => {
                    let language = is_cpp.then(|| "-xc++".to_owned());
                    let flags = language.into_iter().chain(flags.iter().cloned()).collect();
                    Command { folder: folder.clone(), compiler: None, flags, ..plain }
                }
                None => plain,
            },
            Build::None | Build::Missing(_) | Build::Unreadable(_) => plain,
        }
    }

    /// Why errors in this file may be false, if its flags can only be guessed.
    pub(super) fn doubt(&self, file: &Path) -> Option<Gap> {
        let reason = match self {
            Build::Listed(listed) if listed.units.contains_key(file) => return None,
            Build::Uniform(all) if all.iter().any(|(folder, _)| file.starts_with(folder)) => return None,
            Build::Listed(_) if is_header(file) => {
                "no file of the build includes it, and on its own it does not compile: include it where it is needed"
            }
            Build::Listed(_) => {
                "compile_commands.json does not list it, and with a neighbour's flags it does not compile: add it to \
                 the build, and make the database again"
            }
            _ => "it does not compile with no flags, and none are given: list them, if any, in a compile_flags.txt",
        };
        Some(Gap::new(GapKind::Configuration, reason).or_exclude())
    }

    /// The gap, if the build's own files have changed since it wrote the database.
    pub(super) fn outdated(&self, files: &Snapshot) -> Option<Gap> {
        self.generators().iter().find_map(|generator| generator.outdated(files))
    }

    pub(super) fn not_yet_generated(&self, files: &Snapshot, header: &Path) -> Option<Gap> {
        self.generators().iter().find_map(|generator| generator.not_yet_generated(files, header))
    }

    fn generators(&self) -> &[Generator] {
        match self {
            Build::Listed(listed) => &listed.generators,
            _ => &[],
        }
    }
}

impl Listed {
    /// One database, in the form that clangd is sure to accept.
    pub(super) fn to_json(&self) -> Value {
        let entry = |(file, command): (&PathBuf, &Command)| {
            let file = file.to_string_lossy().into_owned();
            let arguments: Vec<&String> = command.compiler.iter().chain(&command.flags).chain([&file]).collect();
            json!({"directory": command.folder.to_string_lossy(), "file": file, "arguments": arguments})
        };
        self.units.iter().filter_map(|(file, commands)| Some((file, commands.first()?))).map(entry).collect()
    }

    fn neighbour(&self, file: &Path) -> Option<&Command> {
        let likeness = |(unit, _): &(&PathBuf, _)| {
            let shared = unit.iter().zip(file).take_while(|(one, other)| one == other).count();
            (is_cpp_file(unit) == is_cpp_file(file) || is_header(file), unit.file_stem() == file.file_stem(), shared)
        };
        self.units.iter().max_by_key(likeness)?.1.first()
    }
}

fn flag_files(start: &AdapterStart<'_>) -> Vec<(PathBuf, Vec<String>)> {
    let mut paths = start.files.files(start.root, |path, _| path.ends_with(FLAG_FILE));
    paths.extend(start.files.ancestors_in_reach(start.root).skip(1).map(|folder| folder.join(FLAG_FILE)));
    paths.sort_by_key(|path| path.iter().count());
    let read = |path: &PathBuf| {
        let text = start.files.read_configuration(path).ok()?;
        let flags = text.lines().map(str::trim).filter(|line| !line.is_empty()).map(str::to_owned).collect();
        Some((path.parent()?.to_owned(), flags))
    };
    paths.iter().filter_map(read).collect()
}
