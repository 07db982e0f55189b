//! The front door: one method for each question.

use std::fmt;
use std::path::Path;
use std::sync::{Arc, Mutex};

use crate::answer::Answer;
use crate::error::{Error, ErrorKind, Result};
use crate::files::{Folder, Layout, Project, Survey, Tree};
use crate::findings::{Diagnostics, Fix, Hover, Page, Patch, Place, ServerStatus, Symbol};
use crate::language::{extension, known_language};
use crate::pool::ServerPool;
use crate::query::{self, Mentions, RecentSources};
use crate::question::{Options, Scope, Target};
use crate::sync::lock;
use crate::text::inline;

/// A files folder, with any number of projects in any number of languages.
///
/// Every answer describes the files as they were on disk when the call arrived, or later. Calls block, and may be made
/// from many threads at once. Nothing is ever written to the folder.
#[derive(Clone)]
pub struct Workspace {
    pub(crate) pool: ServerPool,
    pub(crate) folder: Folder,
    pub(crate) tree: Arc<Mutex<Tree>>,
    layout: Arc<Mutex<Layout>>,
    pub(crate) mentions: Arc<Mentions>,
    pub(crate) sources: Arc<RecentSources>,
}

impl Workspace {
    /// Opens a folder with the built-in languages, in the built-in sandbox. [`ServerPool::builder`] offers the rest.
    pub fn open(folder: impl AsRef<Path>) -> Result<Workspace> {
        crate::Sandbox::check_folder(&folder)?;
        ServerPool::builder().build()?.workspace(folder)
    }

    pub(crate) fn new(pool: ServerPool, folder: Folder, tree: Arc<Mutex<Tree>>) -> Workspace {
        let layout = Arc::new(Mutex::new(Layout::new(pool.specs().clone())));
        Workspace { pool, folder, tree, layout, mentions: Arc::default(), sources: Arc::default() }
    }

    /// The files folder, with links resolved.
    pub fn folder(&self) -> &Path {
        self.folder.root()
    }

    /// The problems in a file, or in every project under a folder, files that were never opened included.
    pub fn diagnostics(&self, scope: &Scope, options: &Options) -> Result<Answer<Diagnostics>> {
        query::diagnostics::answer(self, scope, options)
    }

    /// Where the target is defined. A name that several symbols have gives them all.
    pub fn definition(&self, target: &Target, options: &Options) -> Result<Answer<Page<Place>>> {
        query::run(self, options, "definition", |inquiry| query::definition::ask(inquiry, target))
    }

    /// Where the target is used, its declaration included.
    pub fn references(&self, target: &Target, options: &Options) -> Result<Answer<Page<Place>>> {
        query::run(self, options, "references", |inquiry| query::references::ask(inquiry, target))
    }

    /// What implements the target, which is an interface, a trait or one of their methods.
    pub fn implementations(&self, target: &Target, options: &Options) -> Result<Answer<Page<Place>>> {
        query::run(self, options, "implementations", |inquiry| query::implementations::ask(inquiry, target))
    }

    /// Where the target is called, and where its callers are, down to [`Options::depth`].
    pub fn callers(&self, target: &Target, options: &Options) -> Result<Answer<Page<Place>>> {
        query::run(self, options, "callers", |inquiry| query::callers::ask(inquiry, target))
    }

    /// The declarations in a scope whose names hold `query`, whatever its case, the closest matches first.
    pub fn symbols(&self, query: &str, scope: &Scope, options: &Options) -> Result<Answer<Page<Symbol>>> {
        query::run(self, options, "symbols", |inquiry| query::symbols::search(inquiry, query, scope))
    }

    /// All that one file declares, in its order, without locals.
    pub fn outline(&self, file: impl AsRef<Path>, options: &Options) -> Result<Answer<Page<Symbol>>> {
        query::run(self, options, "outline", |inquiry| query::symbols::outline(inquiry, file.as_ref()))
    }

    /// The target's signature and docs.
    pub fn hover(&self, target: &Target, options: &Options) -> Result<Answer<Hover>> {
        query::run(self, options, "hover", |inquiry| query::hover::ask(inquiry, target))
    }

    /// The change that would give the target a new name. Nothing is written.
    pub fn rename(&self, target: &Target, new_name: &str, options: &Options) -> Result<Answer<Patch>> {
        query::run(self, options, "rename", |inquiry| query::rename::ask(inquiry, target, new_name))
    }

    /// The server's quick fixes for the problems on a line, from 1. Nothing is written.
    pub fn fixes(&self, file: impl AsRef<Path>, line: u32, options: &Options) -> Result<Answer<Page<Fix>>> {
        query::run(self, options, "fixes", |inquiry| query::fixes::ask(inquiry, file.as_ref(), line))
    }

    /// Starts the server of each project in the folder, has it check one file, and says how that went.
    ///
    /// The gaps are about files that no server serves. What a server itself lacks is among its problems.
    pub fn servers(&self, options: &Options) -> Result<Answer<Vec<ServerStatus>>> {
        query::servers::answer(self, options)
    }

    pub(crate) fn survey(&self, scope: &Path) -> Arc<Survey> {
        let tree = lock(&self.tree);
        lock(&self.layout).survey(&tree, scope)
    }

    pub(crate) fn project_of(&self, file: &Path) -> Result<Project> {
        let tree = lock(&self.tree);
        lock(&self.layout).project_of(&tree, file).ok_or_else(|| {
            let served = self.pool.specs().iter().flat_map(|spec| &spec.extensions);
            let served = served.map(|extension| format!(".{extension}")).collect::<Vec<_>>().join(" ");
            let kind = match (known_language(file), extension(file)) {
                (Some(language), _) => language.to_owned(),
                (None, "") => "files with no extension".to_owned(),
                (None, extension) => format!(".{} files", inline(extension)),
            };
            let message = format!("no language server for {kind}: configure one, or ask about one of these: {served}");
            Error::new(ErrorKind::NoServer, message)
        })
    }
}

impl fmt::Debug for Workspace {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Workspace").field(&self.folder.root()).finish()
    }
}
