//! The build system that writes a database: how to run it, and whether it has to run again.

use std::path::{Path, PathBuf};

use super::database::Database;
use crate::base::gap::{Gap, GapKind};
use crate::base::path::{file_name, normalize};
use crate::extension::AdapterStart;
use crate::vfs::Snapshot;

pub(crate) const CMAKE_CACHE: &str = "CMakeCache.txt";
const NINJA_FILE: &str = "build.ninja";
const EXPORT: &str = "-DCMAKE_EXPORT_COMPILE_COMMANDS=ON";

/// Each build system's file, best first, and the command that gets a database from it.
const SYSTEMS: [(&str, &str); 7] = [
    ("CMakeLists.txt", "cmake -B build -DCMAKE_EXPORT_COMPILE_COMMANDS=ON"),
    ("meson.build", "meson setup build"),
    ("GNUmakefile", "bear -- make --always-make"),
    ("Makefile", "bear -- make --always-make"),
    ("makefile", "bear -- make --always-make"),
    ("configure", "./configure && bear -- make"),
    ("configure.ac", "autoreconf --install && ./configure && bear -- make"),
];

/// The gap of a project that has a build system and no database. `None` if it has no build system that we know.
pub(super) fn missing_database(start: &AdapterStart<'_>) -> Option<Gap> {
    let files = start.files;
    let mut found = files.files(start.root, |path, _| is_build_file(path));
    found.sort_by_key(|path| (path.iter().count(), rank(path)));
    let file = found.iter().find(|path| compiles_something(files, path))?;
    let (folder, (name, usual)) = (file.parent()?, SYSTEMS[rank(file)?]);
    // A build that is set up already keeps its options.
    let configured = files.files(folder, |path, _| path.ends_with(CMAKE_CACHE));
    let fix = match configured.iter().min_by_key(|path| path.iter().count()).and_then(|path| path.parent()) {
        Some(build) if name == SYSTEMS[0].0 => files.command_in(build, &format!("cmake {EXPORT} .")),
        _ => files.command_in(folder, usual),
    };
    Some(Gap::new(GapKind::Install, "there is no compile_commands.json, so the build's flags are not known").run(fix))
}

pub(super) fn is_build_file(path: &Path) -> bool {
    rank(path).is_some()
}

fn rank(path: &Path) -> Option<usize> {
    SYSTEMS.iter().position(|(name, _)| *name == file_name(path))
}

/// Projects of every language keep their chores in a makefile.
fn compiles_something(files: &Snapshot, build_file: &Path) -> bool {
    let signs = ["CC", "CXX", "CFLAGS", "cc ", "++ ", "clang", ".o:", ".o ", "$(MAKE) -C", "include "];
    !file_name(build_file).ends_with("akefile")
        || files.read_text(build_file).is_ok_and(|text| signs.iter().any(|sign| text.contains(sign)))
}

/// A folder that CMake or Meson has set up.
pub(super) struct Generator {
    folder: PathBuf,
    /// The file that each run writes last.
    record: PathBuf,
    /// The project's files after whose change it would run again.
    inputs: Vec<PathBuf>,
    /// The project's files that it compiles.
    sources: Vec<PathBuf>,
}

impl Generator {
    pub(super) fn of(files: &Snapshot, database: &Database) -> Option<Generator> {
        // The times in a copy say nothing. A view is one, and always shares the build's own folders.
        let folder = database.path.parent().filter(|_| !database.is_moved && files.shared().is_empty())?;
        let (ninja, make) = (folder.join(NINJA_FILE), folder.join("CMakeFiles/Makefile.cmake"));
        let (record, inputs) = match files.read_configuration(&ninja) {
            Ok(text) => (ninja, ninja_inputs(&text)),
            Err(_) => (make.clone(), make_inputs(&files.read_configuration(&make).ok()?)),
        };
        let is_in_source = files.has_file(&folder.join(SYSTEMS[0].0));
        let is_own = |path: &PathBuf| {
            let is_output = if is_in_source { files.info(path).is_none() } else { path.starts_with(folder) };
            path.starts_with(files.root()) && !is_output
        };
        let inputs = inputs.iter().map(|path| normalize(&folder.join(path))).filter(is_own).collect();
        let sources = database.units.keys().filter(|unit| is_own(unit)).cloned().collect();
        Some(Generator { folder: folder.to_owned(), record, inputs, sources })
    }

    /// The gap, if the next build would first make the database again.
    pub(super) fn outdated(&self, files: &Snapshot) -> Option<Gap> {
        let modified = |path: &Path| path.metadata().and_then(|file| file.modified()).ok();
        let made = modified(&self.record)?;
        let changed = self.inputs.iter().find(|input| modified(input).is_none_or(|time| time > made));
        let is_gone = |source: &&PathBuf| !files.has_file(source) && !source.exists() && !self.generates(files, source);
        let file = changed.or_else(|| self.sources.iter().find(is_gone))?;
        let what = if file.exists() { "has changed" } else { "has gone" };
        let reason = format!("{} {what} since compile_commands.json was made", files.name(file));
        let command = if self.is_cmake() { "cmake ." } else { "ninja build.ninja" };
        Some(Gap::new(GapKind::Install, reason).run(files.command_in(&self.folder, command)))
    }

    /// The gap, if a header is missing only because the build has not yet made it.
    pub(super) fn not_yet_generated(&self, files: &Snapshot, header: &Path) -> Option<Gap> {
        let command = if self.is_cmake() { "cmake --build ." } else { "ninja" };
        let gap = Gap::new(GapKind::Install, "it includes a header that the build has not generated yet");
        self.generates(files, header).then(|| gap.run(files.command_in(&self.folder, command)))
    }

    fn is_cmake(&self) -> bool {
        self.folder.join(CMAKE_CACHE).exists()
    }

    /// Whether some rule makes a file of this name.
    fn generates(&self, files: &Snapshot, file: &Path) -> bool {
        let is_it = |output: &str| file_name(Path::new(output)) == file_name(file);
        if self.record.ends_with(NINJA_FILE) {
            let text = files.read_configuration(&self.record).unwrap_or_default();
            let rules = text.lines().filter_map(|line| line.strip_prefix("build ")?.split_once(": "));
            return rules.filter(|(_, rule)| !rule.starts_with("phony")).any(|(made, _)| made.split(' ').any(is_it));
        }
        // With make, each target has a folder, and in it a list of what `make clean` removes.
        let targets =
            files.read_configuration(&self.record.with_file_name("TargetDirectories.txt")).unwrap_or_default();
        let mut lists =
            targets.lines().flat_map(|it| files.read_configuration(&Path::new(it).join("cmake_clean.cmake")));
        lists.any(|list| list.split('"').any(is_it))
    }
}

/// What the rule that makes `build.ninja` depends on.
fn ninja_inputs(text: &str) -> Vec<String> {
    let rule = text.lines().find(|line| line.starts_with("build build.ninja")).and_then(|line| line.split_once(": "));
    let words = rule.map_or("", |(_, words)| words).replace("$ ", "\0").replace("$:", ":").replace("$$", "$");
    let paths = words.split_whitespace().skip(1).filter(|word| !word.starts_with('|'));
    paths.map(|path| path.replace('\0', " ")).collect()
}

fn make_inputs(text: &str) -> Vec<String> {
    let list = text.lines().skip_while(|line| !line.starts_with("set(CMAKE_MAKEFILE_DEPENDS")).skip(1);
    list.map_while(|line| Some(line.trim().strip_prefix('"')?.strip_suffix('"')?.to_owned())).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn both_generators_list_their_inputs() {
        let ninja = "build a.o: cc a.c\nbuild build.ninja: RERUN_CMAKE | /my$ shop/CMakeLists.txt CMakeCache.txt\n";
        assert_eq!(ninja_inputs(ninja), ["/my shop/CMakeLists.txt", "CMakeCache.txt"]);
        let make = "set(CMAKE_MAKEFILE_DEPENDS\n  \"CMakeCache.txt\"\n  \"/my shop/a.h.in\"\n  )\n\"Makefile\"\n";
        assert_eq!(make_inputs(make), ["CMakeCache.txt", "/my shop/a.h.in"]);
    }
}
