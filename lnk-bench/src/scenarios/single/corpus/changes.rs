//! Seeded changes to a real project. Each is a line of shell, so that a report can say how to make it again.

use std::path::Path;

use fastrand::Rng;

use super::catalog::{Catalog, SourceKind};
use super::checkout::Checkout;
use super::shell::quote;

/// Makes a change, if the project has what it takes.
pub(super) type Kind = fn(&mut Seeder) -> Option<Change>;

pub(super) const KINDS: [(&str, Kind); 11] = [
    ("a mistake", mistake),
    ("a new parameter", new_parameter),
    ("a renamed declaration", renamed_declaration),
    ("a moved file", moved_file),
    ("a deleted file", deleted_file),
    ("a moved folder", moved_folder),
    ("a deleted folder", deleted_folder),
    ("a changed configuration", configuration),
    ("a generated file", generated_file),
    ("a file behind a link", linked_file),
    ("a switch of branch", branch_switch),
];

pub(super) struct Change {
    pub(super) script: String,
    /// The file that was given a mistake.
    pub(super) planted: Option<String>,
}

#[derive(Clone)]
pub(super) struct Function<'a> {
    pub(super) file: &'a str,
    pub(super) kind: &'a SourceKind,
    pub(super) line: usize,
    pub(super) name: String,
    /// How many characters of the line come before the end of its name, and before its parameters.
    name_end: usize,
    parameters: usize,
    opens_body: bool,
}

/// Picks the places of changes in the untouched project.
pub(super) struct Seeder<'a> {
    pub(super) rng: Rng,
    pub(super) functions: Vec<Function<'a>>,
    files: Vec<(&'a str, &'a SourceKind)>,
    configurations: Vec<&'a str>,
}

impl<'a> Seeder<'a> {
    pub(super) fn new(catalog: &'a Catalog, checkout: &'a Checkout, seed: u64) -> Seeder<'a> {
        let files: Vec<_> =
            checkout.sources.iter().filter_map(|file| Some((file.as_str(), catalog.kind_of(file)?))).collect();
        let mut functions = Vec::new();
        for &(file, kind) in &files {
            for (line, text) in (1..).zip(checkout.read(file).lines()) {
                let Some(found) = kind.function.captures(text) else { continue };
                let [name_end, parameters] = ["name", "parameters"]
                    .map(|group| text[..found.name(group).map_or(0, |group| group.end())].chars().count());
                let (name, opens_body) = (found["name"].to_owned(), text.ends_with(['{', ':']));
                functions.push(Function { file, kind, line, name, name_end, parameters, opens_body });
            }
        }
        let configurations = checkout.checks.iter().filter_map(|check| check.configure.as_deref()).collect();
        Seeder { rng: Rng::with_seed(seed), functions, files, configurations }
    }

    fn file(&mut self) -> Option<(&'a str, &'a SourceKind)> {
        self.rng.choice(&self.files).copied()
    }

    fn function(&mut self) -> Option<Function<'a>> {
        self.rng.choice(&self.functions).cloned()
    }

    /// A folder of sources that is not the only one, since with none left there is nothing to ask about.
    fn folder(&mut self) -> Option<&'a str> {
        let folders = self.files.iter().filter_map(|(file, _)| Some(file.rsplit_once('/')?.0));
        let leaves_some = |folder: &&str| self.files.iter().any(|(file, _)| !Path::new(file).starts_with(folder));
        let folders: Vec<&str> = folders.filter(leaves_some).collect();
        self.rng.choice(folders)
    }
}

/// Another name in the same folder.
pub(super) fn moved(path: &str) -> String {
    match path.rsplit_once('/') {
        Some((folder, name)) => format!("{folder}/moved_{name}"),
        None => format!("moved_{path}"),
    }
}

fn plain(script: String) -> Option<Change> {
    Some(Change { script, planted: None })
}

fn sed(program: &str, file: &str) -> String {
    format!("sed -i {} -- {}", quote(program), quote(file))
}

fn insert(function: &Function, column: usize, text: &str) -> Option<Change> {
    plain(sed(&format!(r"{}s/^.\{{{column}\}}/&{text}/", function.line), function.file))
}

fn mistake(seeder: &mut Seeder) -> Option<Change> {
    let (file, kind) = seeder.file()?;
    Some(Change { script: sed(&kind.mistake, file), planted: Some(file.to_owned()) })
}

fn new_parameter(seeder: &mut Seeder) -> Option<Change> {
    let function = seeder.function()?;
    insert(&function, function.parameters, &function.kind.parameter)
}

fn renamed_declaration(seeder: &mut Seeder) -> Option<Change> {
    rename_declaration(&seeder.function()?)
}

pub(super) fn rename_declaration(function: &Function) -> Option<Change> {
    insert(function, function.name_end, "2")
}

/// Adds a statement to a function whose body begins on the line after its name.
pub(super) fn inside_function(seeder: &mut Seeder) -> Option<Change> {
    let function = seeder.rng.choice(seeder.functions.iter().filter(|it| it.opens_body).collect::<Vec<_>>())?;
    plain(sed(&format!("{}a\\{}", function.line, function.kind.statement), function.file))
}

fn moved_file(seeder: &mut Seeder) -> Option<Change> {
    let (file, _) = seeder.file()?;
    plain(format!("mv -- {} {}", quote(file), quote(&moved(file))))
}

fn deleted_file(seeder: &mut Seeder) -> Option<Change> {
    let (file, _) = seeder.file().filter(|_| seeder.files.len() > 1)?;
    plain(format!("rm -- {}", quote(file)))
}

fn moved_folder(seeder: &mut Seeder) -> Option<Change> {
    let folder = seeder.folder()?;
    plain(format!("mv -- {} {}", quote(folder), quote(&moved(folder))))
}

fn deleted_folder(seeder: &mut Seeder) -> Option<Change> {
    plain(format!("rm -r -- {}", quote(seeder.folder()?)))
}

fn configuration(seeder: &mut Seeder) -> Option<Change> {
    plain(seeder.rng.choice(&seeder.configurations)?.to_string())
}

/// A source becomes a generator's output: git ignores it, and it arrives with an old time.
fn generated_file(seeder: &mut Seeder) -> Option<Change> {
    let Change { script, planted } = mistake(seeder)?;
    let file = quote(planted.as_ref()?);
    let ignore = format!(r"git rm --quiet --cached -- {file} && printf '\n/%s\n' {file} >>.gitignore");
    Some(Change { script: format!("{ignore} && {script} && touch -d 2020-01-01 -- {file}"), planted })
}

/// A source becomes a link to a changed copy, in a folder that no build looks in.
fn linked_file(seeder: &mut Seeder) -> Option<Change> {
    let (file, kind) = seeder.file()?;
    let copy = format!(".store/{}", file.rsplit('/').next()?);
    let (from, to) = (quote(file), quote(&copy));
    let script =
        format!("mkdir -p .store && mv -- {from} {to} && ln -sr -- {to} {from} && {}", sed(&kind.mistake, &copy));
    Some(Change { script, planted: Some(copy) })
}

/// git itself brings in two changes at once.
fn branch_switch(seeder: &mut Seeder) -> Option<Change> {
    let Change { script, planted } = mistake(seeder)?;
    let second = new_parameter(seeder).map_or("true".into(), |change| change.script);
    let commit = format!("git switch -qC other && {second} && {script} && git commit -qam other --allow-empty");
    Some(Change { script: format!("{commit} && git switch -q main && git switch -q other"), planted })
}
