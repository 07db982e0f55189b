//! The [`Language`] trait. Every method has a default that the table drives, so most languages need no code.

use std::ops::Range;
use std::panic::RefUnwindSafe;
use std::path::{Path, PathBuf};

use super::moves::{Move, MovePlan};
use super::toolchain::{Launch, ToolSearch};
use super::{
    AdapterKind, CheckerEntry, CreateCommand, Declaration, FilePosition, LanguageEntry, Lookup, Outline, ServerEntry,
    SymbolRef, marks, names, roots,
};
use crate::api::ServerSpec;
use crate::base::deadline::Outcome;
use crate::base::error::{Error, Result};
use crate::base::gap::Gap;
use crate::base::path::{file_name, name_matches};
use crate::base::text::word_at;
use crate::vfs::{Snapshot, Source};

pub(crate) trait Language: Send + Sync + RefUnwindSafe {
    fn entry(&self) -> &LanguageEntry;

    // Projects and toolchains.

    /// The adapters for this language's servers. A server with none is taken to have finished when it goes quiet.
    fn adapters(&self) -> &'static [AdapterKind] {
        &[]
    }

    /// The adapter for one of the table's checkers that is a command.
    fn command(&self, _checker: &str) -> Option<CreateCommand> {
        None
    }

    /// What shows that a project in this folder uses the checker, for `doctor`. `None` if nothing does.
    fn sign_of_checker(&self, files: &Snapshot, checker: &CheckerEntry, folder: &Path) -> Option<String> {
        marks::find(files, folder, &checker.marks).map(str::to_owned)
    }

    /// Whether a server that the user has set up in this way runs the checker itself, so that it need not run twice.
    fn server_runs_checker(&self, _server: &ServerSpec, _checker: &CheckerEntry) -> bool {
        false
    }

    /// The servers that a project in exactly this folder asks for, best first.
    fn servers_used_in(&self, files: &Snapshot, folder: &Path) -> Vec<&ServerEntry> {
        self.entry().servers.iter().filter(|server| marks::find(files, folder, &server.marks).is_some()).collect()
    }

    /// The root of the project that owns the nearest root file, such as the workspace of which it is a member.
    fn project_root<'a>(&self, _files: &Snapshot, nearest: &roots::Nearest<'a>) -> &'a Path {
        if self.entry().repeated_roots.iter().any(|name| name == nearest.marker) {
            nearest.outermost
        } else {
            nearest.folder
        }
    }

    /// Where the project keeps programs of its own, best first.
    fn project_program_folders(&self, search: &ToolSearch<'_>) -> Vec<PathBuf> {
        search.table_project_folders()
    }

    /// Where a server is looked for when the machine's folders have none.
    fn spare_program_folders(&self, _search: &ToolSearch<'_>) -> Vec<PathBuf> {
        Vec::new()
    }

    /// Whether the project asks for this server, other than by the table's `marks`.
    fn prefers_server(&self, _search: &ToolSearch<'_>, _server: &ServerEntry) -> bool {
        false
    }

    /// Why a program that has a server's name cannot be it, as a phrase that follows the name.
    fn unfit_program(&self, _search: &ToolSearch<'_>, _program: &Path) -> Option<&'static str> {
        None
    }

    /// The line that installs a missing tool for this project, in the workspace root. `usual` is the table's.
    fn install_command(&self, _search: &ToolSearch<'_>, usual: &str) -> String {
        usual.to_owned()
    }

    /// The cause to give for a missing tool that would come with the project's dependencies, if those are missing too.
    fn awaited_install(&self, _search: &ToolSearch<'_>, _tool: &str) -> Option<Error> {
        None
    }

    /// Adds what a tool needs in the built-in sandbox, beyond what the table can say.
    fn prepare_launch(&self, _launch: &mut Launch<'_>) -> Result<()> {
        Ok(())
    }

    // Names and declarations.

    /// The parts of a qualified name that is written in a form of this language's own.
    fn special_name(&self, _qualified: &str) -> Option<Vec<String>> {
        None
    }

    /// Whether a symbol of this name is used without writing the name, as an operator is.
    fn is_used_implicitly(&self, _name: &str) -> bool {
        false
    }

    /// The names that qualify all that a file declares: those of its package, its folders and itself.
    fn module_path(&self, files: &Snapshot, file: &Path) -> Vec<String> {
        let package = files.root().file_name().unwrap_or_default().to_string_lossy();
        [names::split(&package), self.modules_of(files.relative(file))].concat()
    }

    /// Reads the name that a server gives a symbol in an outline.
    fn read_label(&self, label: &str) -> SymbolLabel {
        SymbolLabel { path: self.split_name(label), ..SymbolLabel::default() }
    }

    /// Adds the declarations that servers leave out of an outline.
    fn refine_outline(&self, _source: &Source, _declarations: &mut Vec<Declaration>) {}

    fn definitions_of(&self, _declaration: &Declaration, _text: &str) -> Definitions {
        Definitions::Itself
    }

    /// Whether two declarations in one scope may have the same name.
    fn may_share_name(&self, _one: &Declaration, _other: &Declaration) -> bool {
        false
    }

    // Uses that a server misses.

    /// The other names that the code gives to the symbol whose name is at `offset`.
    fn aliases(&self, lookup: &Lookup<'_>, file: &Path, offset: usize) -> Outcome<Vec<Alias>> {
        let source = lookup.files.read(file)?;
        let alias = self.alias_after(source.text(), offset).map(|word| {
            let name = source.text()[word.clone()].to_owned();
            Alias { name, file: file.to_owned(), offset: word.start, is_private: false }
        });
        Ok(alias.into_iter().collect())
    }

    /// The uses that this language's servers leave out of the references that they `found`.
    fn missed_uses(
        &self,
        _lookup: &Lookup<'_>,
        _symbol: &SymbolRef,
        _found: &[FilePosition],
    ) -> Outcome<Vec<FilePosition>> {
        Ok(Vec::new())
    }

    /// The other declarations that must have the symbol's name, and that a server's rename leaves. It fails if they
    /// cannot all take the new one.
    fn renamed_together(&self, _lookup: &Lookup<'_>, _symbol: &SymbolRef, _new_name: &str) -> Outcome<Vec<SymbolRef>> {
        Ok(Vec::new())
    }

    /// Whether the language itself calls this, for an operator or a built-in, where no server finds the call.
    fn is_called_implicitly(&self, _declaration: &Declaration) -> bool {
        false
    }

    fn inactive_code(&self) -> Option<&dyn InactiveCode> {
        None
    }

    fn imports(&self) -> Option<&dyn Imports> {
        None
    }

    // Moves.

    /// What must change for the imports to hold after a move.
    fn plan_move(&self, lookup: &Lookup<'_>, moved: &Move) -> Outcome<MovePlan> {
        moved.ask_server(lookup)
    }

    // What follows from the above. These are not meant to be overridden.

    fn name(&self) -> &str {
        &self.entry().name
    }

    /// The servers that `.lnk-code.toml` has `chosen`, else those that the nearest folder asks for. The first one runs.
    fn wanted_servers(&self, files: &Snapshot, chosen: &[String], folder: &Path) -> Vec<&ServerEntry> {
        if !chosen.is_empty() {
            return self
                .entry()
                .servers
                .iter()
                .filter(|server| chosen.iter().any(|name| name == server.name()))
                .collect();
        }
        let mut used = files.ancestors_in_reach(folder).map(|above| self.servers_used_in(files, above));
        used.find(|servers| !servers.is_empty()).unwrap_or_default()
    }

    fn can_refer_to(&self, other: &dyn Language) -> bool {
        let name = other.name();
        !name.is_empty() && (self.name() == name || self.entry().refers_to.iter().any(|it| it == name))
    }

    /// The second name in `total as sum`, where the first is at `offset`. It may be the type of a cast.
    fn alias_after(&self, text: &str, offset: usize) -> Option<Range<usize>> {
        let end = word_at(text, offset)?.end;
        let word = self.entry().syntax.alias_words.iter().find(|word| text[end..].starts_with(word.as_str()))?;
        word_at(text, end + word.len()).filter(|alias| &text[alias.clone()] != "_")
    }

    fn split_name(&self, qualified: &str) -> Vec<String> {
        self.special_name(qualified).unwrap_or_else(|| names::split(qualified))
    }

    /// What stands between the parts of a qualified name.
    fn separator(&self) -> &str {
        self.entry().syntax.separator.as_deref().unwrap_or(".")
    }

    /// The names by which a relative path qualifies what its file declares.
    fn modules_of(&self, relative: &Path) -> Vec<String> {
        let folders = relative.parent().into_iter().flatten().filter(|folder| *folder != "src");
        let mut modules: Vec<String> = folders.map(|folder| folder.to_string_lossy().replace('-', "_")).collect();
        let stem = file_name(relative).split('.').next().unwrap_or_default();
        if !self.entry().syntax.folder_modules.iter().any(|pattern| name_matches(pattern, stem)) {
            modules.push(stem.replace('-', "_"));
        }
        modules
    }

    fn is_in_comment_or_string(&self, source: &Source, offset: usize) -> bool {
        let ranges: &[Range<usize>] =
            source.comments_and_strings.get_or_init(|| self.entry().tokens.scan(source.text()));
        ranges.get(ranges.partition_point(|range| range.end <= offset)).is_some_and(|range| range.contains(&offset))
    }
}

/// A language that is only an entry in the table.
pub(crate) struct TableOnly(pub(crate) LanguageEntry);

impl Language for TableOnly {
    fn entry(&self) -> &LanguageEntry {
        &self.0
    }
}

#[derive(Default)]
pub(crate) struct SymbolLabel {
    /// Its name, after the names that the label qualifies it with. Empty if it has none.
    pub(crate) path: Vec<String>,
    /// The interface that a group implements, as it is written.
    pub(crate) interface: Option<String>,
    /// Whether it only groups other symbols, and declares no name.
    pub(crate) is_group: bool,
}

/// Where a declaration that an outline lists is defined.
#[derive(PartialEq)]
pub(crate) enum Definitions {
    Itself,
    /// It only announces something that may be defined elsewhere.
    Elsewhere,
    /// Here, and perhaps at others of its name in the same scope that the outline leaves out.
    WithOverloads,
}

/// Another name for a symbol.
pub(crate) struct Alias {
    pub(crate) name: String,
    /// Where it is given.
    pub(crate) file: PathBuf,
    pub(crate) offset: usize,
    /// Whether only that file can use it.
    pub(crate) is_private: bool,
}

/// Code in which a server finds no uses: what the configuration turns off, and macros. The tests here are cheap, and
/// err toward yes. The server is then asked about each mention that passes them.
pub(crate) trait InactiveCode {
    fn may_be_in_file(&self, text: &str) -> bool;

    fn may_be_at(&self, text: &str, outline: &Outline, offset: usize) -> bool;

    /// Whether a mention there is a use if its definition is this symbol. Some servers only guess, by the name.
    fn is_definition_reliable(&self, _symbol: Option<&Declaration>) -> bool {
        true
    }

    /// The name of the macro whose call holds the offset. A server expands either all calls of a macro, or none.
    fn macro_call_at<'t>(&self, _text: &'t str, _outline: &Outline, _offset: usize) -> Option<&'t str> {
        None
    }
}

/// A file that imports a built or installed copy of the project's own code is searched, yet the server links none of
/// its uses to the source.
pub(crate) trait Imports {
    /// Those of the silent files whose import leads to such a copy, or nowhere.
    fn unlinked_files(&self, lookup: &Lookup<'_>, search: &UseSearch<'_>) -> Outcome<Vec<PathBuf>>;

    /// Whether the offset is among the names that an import brings in.
    fn is_in_import(&self, text: &str, offset: usize) -> bool;

    /// What such files are a gap for.
    fn cause(&self) -> Gap;
}

/// What a search for references gave.
pub(crate) struct UseSearch<'a> {
    pub(crate) symbol: &'a SymbolRef,
    pub(crate) found: &'a [FilePosition],
    /// The searched files that contain the name, with and without a reference.
    pub(crate) linked: Vec<&'a Path>,
    pub(crate) silent: Vec<&'a Path>,
}
