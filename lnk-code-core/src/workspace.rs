//! The front door: one method for each request.

use std::fmt;
use std::path::Path;
use std::sync::Arc;

use crate::analysis::AnalysisHost;
use crate::api::{
    Answer, Diagnostics, Fix, Hover, Occasion, Options, Page, Patch, Place, Scope, ServerStatus, Symbol, Target,
};
use crate::base::error::Result;
use crate::features;

/// A folder with any number of projects in any number of languages.
///
/// Every answer describes the files as they were on disk when the call arrived, or later. Calls block, and may be made
/// from many threads at once. Nothing is ever written to the folder.
#[derive(Clone)]
pub struct Workspace {
    host: Arc<AnalysisHost>,
}

impl Workspace {
    pub(crate) fn new(host: AnalysisHost) -> Workspace {
        Workspace { host: Arc::new(host) }
    }

    /// The workspace root, with links resolved.
    pub fn folder(&self) -> &Path {
        self.host.vfs.root().path()
    }

    /// The problems in a file, or in every project under a folder, files that were never opened included.
    pub fn diagnostics(&self, scope: &Scope, options: &Options) -> Result<Answer<Diagnostics>> {
        features::diagnostics::diagnostics(&self.host, scope, options)
    }

    /// The errors that an agent has brought since its session began, and the gaps, less what it has been told by this
    /// method before. The options' baseline must be a [stored](crate::Baseline::stored) one.
    ///
    /// An empty answer means that there is nothing to tell, not that the project is clean. No server is asked if no
    /// file has changed since the last news. A gap is given once, and not before the first edit.
    pub fn news(&self, occasion: Occasion, options: &Options) -> Result<Answer<Diagnostics>> {
        features::news::news(&self.host, occasion, options)
    }

    /// Where the target is defined. A name that several symbols have gives them all.
    pub fn definition(&self, target: &Target, options: &Options) -> Result<Answer<Page<Place>>> {
        self.host.run(options, "definition", |cx| features::definition::definition(cx, target))
    }

    /// Where the target is used, its declaration included.
    pub fn references(&self, target: &Target, options: &Options) -> Result<Answer<Page<Place>>> {
        self.host.run(options, "references", |cx| features::references::references(cx, target))
    }

    /// What implements the target, which is an interface, a trait or one of their methods.
    pub fn implementations(&self, target: &Target, options: &Options) -> Result<Answer<Page<Place>>> {
        self.host.run(options, "implementations", |cx| features::implementations::implementations(cx, target))
    }

    /// Where the target is called, and where its callers are, down to [`Options::depth`].
    pub fn callers(&self, target: &Target, options: &Options) -> Result<Answer<Page<Place>>> {
        self.host.run(options, "callers", |cx| features::callers::callers(cx, target))
    }

    /// The declarations in a scope whose names hold `query`, whatever its case, the closest matches first.
    pub fn symbols(&self, query: &str, scope: &Scope, options: &Options) -> Result<Answer<Page<Symbol>>> {
        self.host.run(options, "symbols", |cx| features::symbols::search(cx, query, scope))
    }

    /// All that one file declares, in its order, without locals.
    pub fn outline(&self, file: impl AsRef<Path>, options: &Options) -> Result<Answer<Page<Symbol>>> {
        self.host.run(options, "outline", |cx| features::symbols::outline(cx, file.as_ref()))
    }

    /// The target's signature and docs.
    pub fn hover(&self, target: &Target, options: &Options) -> Result<Answer<Hover>> {
        self.host.run(options, "hover", |cx| features::hover::hover(cx, target))
    }

    /// The change that would give the target a new name, [verified](Patch::verified) if it can be. Nothing is written.
    pub fn rename(&self, target: &Target, new_name: &str, options: &Options) -> Result<Answer<Patch>> {
        self.host.run(options, "rename", |cx| features::rename::rename(cx, target, new_name))
    }

    /// The change that would move a file or a folder and update what imports it, [verified](Patch::verified) if it can
    /// be. `to` is the whole new path. Nothing is written.
    pub fn move_path(&self, from: impl AsRef<Path>, to: impl AsRef<Path>, options: &Options) -> Result<Answer<Patch>> {
        self.host.run(options, "move", |cx| features::moving::move_path(cx, from.as_ref(), to.as_ref()))
    }

    /// The server's quick fixes for the problems on a line, from 1. Nothing is written.
    pub fn fixes(&self, file: impl AsRef<Path>, line: u32, options: &Options) -> Result<Answer<Page<Fix>>> {
        self.host.run(options, "fixes", |cx| features::fixes::fixes(cx, file.as_ref(), line))
    }

    /// Runs the checks that [`diagnostics`](Self::diagnostics) would for the whole folder, and says how each tool did.
    ///
    /// What a tool itself lacks is among its problems. The gaps are the others that `diagnostics` would have.
    pub fn servers(&self, options: &Options) -> Result<Answer<Vec<ServerStatus>>> {
        self.host.run(options, "servers", features::status::servers)
    }

    /// Begins the options' [`Baseline`](crate::Baseline) with the files as they are now. No server is started.
    pub fn begin(&self, options: &Options) -> Result<()> {
        self.host.run(options, "begin", |_| Ok(())).map(drop)
    }

    /// Starts the servers of the largest projects, so that they load before the first question. Nothing is checked.
    ///
    /// It returns once they have started, so call it on a thread of its own. Requests need not wait for it, and they
    /// are the ones to report a server that fails.
    pub fn warm(&self, options: &Options) -> Result<()> {
        self.host.run(options, "warm", features::warm::warm).map(drop)
    }
}

impl fmt::Debug for Workspace {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Workspace").field(&self.folder()).finish()
    }
}
