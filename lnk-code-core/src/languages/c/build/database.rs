//! Reads one `compile_commands.json`, even if it was made for the same project in another place.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde::Deserialize;

use super::Command;
use crate::base::gap::{Gap, GapKind};
use crate::base::limits;
use crate::base::path::{extension, normalize};
use crate::extension::AdapterStart;
use crate::extension::toolchain::Invocation;

/// How many entries are looked at to tell where the project lay.
const SAMPLE: usize = 50;

pub(super) struct Database {
    /// With links resolved, so that it lies in the build's folder.
    pub(super) path: PathBuf,
    /// By the real path of each file that it compiles.
    pub(super) units: BTreeMap<PathBuf, Vec<Command>>,
    pub(super) is_moved: bool,
}

#[derive(Deserialize)]
struct Entry {
    #[serde(default)]
    directory: String,
    file: String,
    #[serde(default)]
    arguments: Vec<String>,
    #[serde(default)]
    command: String,
}

/// The project's folder as the entries give it, and where it is now.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
struct Move<'a> {
    from: PathBuf,
    to: &'a Path,
}

impl Database {
    pub(super) fn read(start: &AdapterStart<'_>, path: &Path) -> Result<Database, Gap> {
        let invalid = |why: &str| {
            Gap::new(GapKind::Configuration, format!("{} is not valid ({why}): make it again", start.files.name(path)))
        };
        let real = path.canonicalize().map_err(|_| invalid("it does not exist"))?;
        let text = text_of(start, path, &real)?;
        // The parser's own message may quote the file, which need not lie in the workspace.
        let entries: Vec<Entry> = serde_json::from_str(text.trim_start_matches('\u{feff}'))
            .map_err(|error| invalid(&format!("line {}", error.line())))?;
        let own_folder = real.parent().unwrap_or(start.root);
        let sources = entries.iter().map(|entry| normalize(&own_folder.join(&entry.directory).join(&entry.file)));
        let moved = find_move(start, path, &sources.collect::<Vec<_>>());
        let relocated = |word: &String| moved.as_ref().and_then(|it| it.apply(word)).unwrap_or_else(|| word.clone());

        let mut units = BTreeMap::<PathBuf, Vec<Command>>::new();
        for entry in entries {
            let words = if entry.arguments.is_empty() { shlex::split(&entry.command) } else { Some(entry.arguments) };
            let words = words.filter(|words| !words.is_empty()).ok_or_else(|| invalid("an entry has no command"))?;
            let folder = normalize(&own_folder.join(relocated(&entry.directory)));
            let source = normalize(&folder.join(relocated(&entry.file)));
            let words = words.iter().flat_map(|word| with_flag_file(start, &folder, relocated(word)));
            let words: Vec<String> = words.map(|word| relocated(&word)).collect();
            let mut command = Command::parse(folder, &words, source);
            if moved.is_some() {
                command.spell_out_include_paths();
            }
            if command.is_precompiling() {
                continue;
            }
            let real = command.source.canonicalize().unwrap_or_else(|_| command.source.clone());
            let commands = units.entry(real).or_default();
            if !commands.contains(&command) {
                commands.push(command);
            }
        }
        Ok(Database { path: real, units, is_moved: moved.is_some() })
    }
}

fn text_of(start: &AdapterStart<'_>, path: &Path, real: &Path) -> Result<String, Gap> {
    if real.starts_with(start.files.root()) {
        return Ok(String::from_utf8_lossy(&start.files.read_start(real, limits::DATABASE_BYTES)).into_owned());
    }
    let refusal = match start.files.read_configuration(real) {
        Ok(text) => return Ok(text),
        Err(error) => Gap::from_error(&error),
    };
    // A link to a build outside the repository. The built-in sandbox decides whether that may be read.
    if let Some(hidden) = start.runner.hidden(real.parent().unwrap_or(real), "the build's folder") {
        return Err(hidden);
    }
    let cat = start.runner.find("cat").filter(|_| !start.runner.is_under_host());
    let output =
        cat.and_then(|cat| start.runner.run(&Invocation::new(&cat).arguments([path]).quick(), start.deadline).ok());
    output.filter(|output| output.exited_with(&[0])).map(|output| output.stdout).ok_or(refusal)
}

/// The words of `@FILE`, or else the word itself.
fn with_flag_file(start: &AdapterStart<'_>, folder: &Path, word: String) -> Vec<String> {
    let Some(path) = word.strip_prefix('@').map(|name| normalize(&folder.join(name))) else { return vec![word] };
    // It lists compiled modules, and only a build makes it.
    if extension(&path) == "modmap" {
        return Vec::new();
    }
    start.files.read_configuration(&path).ok().and_then(|text| shlex::split(&text)).unwrap_or_else(|| vec![word])
}

/// A database may come from a container, or have been copied with the project. Its files then show where that lay.
fn find_move<'a>(start: &AdapterStart<'a>, database: &'a Path, sources: &[PathBuf]) -> Option<Move<'a>> {
    let reach = start.files.reach();
    if sources.iter().any(|source| source.starts_with(reach.path())) {
        return None;
    }
    let mut votes = BTreeMap::<Move<'a>, usize>::new();
    for source in sources.iter().take(SAMPLE) {
        for from in source.ancestors().skip(1).filter(|from| from.parent().is_some()) {
            let rest = source.strip_prefix(from).ok()?;
            for to in start.files.ancestors_in_reach(database).filter(|to| to.join(rest).is_file()) {
                *votes.entry(Move { from: from.to_owned(), to }).or_default() += 1;
            }
        }
    }
    // Of equals, the first is the outermost.
    votes.into_iter().rev().max_by_key(|(_, count)| *count).map(|(found, _)| found)
}

impl Move<'_> {
    /// For a path, or a flag that ends in one. `None` if it names nothing in the project's former folder.
    fn apply(&self, word: &str) -> Option<String> {
        let (flag, path) = word.split_at(word.find('/')?);
        let is_elsewhere = flag.ends_with('.') || Path::new(path).starts_with(self.to);
        let rest = Path::new(path).strip_prefix(&self.from).ok().filter(|_| !is_elsewhere)?;
        Some(format!("{flag}{}", self.to.join(rest).display()))
    }
}
