//! Checks another tree than the disk's, with tools of its own.
//!
//! They get a view: a copy of the project in the cache. A host's sandbox may hide the cache, so there they first get the
//! edits as open documents. The project's files are not written, and its own tools are told nothing, so no other call
//! can see the other text.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::diff::FileChange;
use super::problems::{self, Report};
use super::{AnalysisHost, Context};
use crate::api::origin::Origin;
use crate::api::{Answer, Baseline, Completeness, Options};
use crate::base::deadline::{Interrupt, Outcome};
use crate::base::exclusive::ExclusiveGuard;
use crate::base::gap::{Gap, GapKind};
use crate::base::text::inline_path;
use crate::sandbox::Cache;
use crate::vfs::{self, Overlay, Root, Vfs};

/// What a workspace keeps of its view between calls.
pub(super) struct KeptView {
    tools: OwnTools,
    top: PathBuf,
    cache: Arc<Cache>,
}

/// A host for another tree. Dropping it stops its tools.
struct OwnTools(Box<AnalysisHost>);

/// One call's use of the other tree.
pub(super) struct View<'a> {
    cx: &'a Context<'a>,
    overlay: &'a Overlay,
    /// Before the slot, so that its tools are gone when the next call gets that.
    with_documents: Option<OwnTools>,
    slot: ExclusiveGuard<'a, Option<KeptView>>,
    is_written: bool,
}

/// Which files count as edited. An edit in inactive code, or to a stray file, is checked where an old line is not.
#[derive(Clone, Copy)]
pub(super) enum Edited<'e> {
    Nothing,
    /// The overlay's. One that these changes move is compared with what it was at its old path.
    Overlay(&'e [FileChange]),
}

impl<'a> View<'a> {
    /// Waits until no other call checks another tree.
    pub(super) fn open(cx: &'a Context<'a>, overlay: &'a Overlay) -> Outcome<View<'a>> {
        let slot = cx.host.view.lock(cx.deadline, "another change was being checked")?;
        let is_wanted = |root: &Root| cx.host.router.is_under_host() && root.has_unsaved_files();
        let with_documents = cx.files.with_unsaved(overlay).filter(is_wanted).map(|root| OwnTools::new(cx, root));
        Ok(View { cx, overlay, with_documents, slot, is_written: false })
    }

    pub(super) fn has(&mut self, path: &Path) -> Outcome<bool> {
        if self.with_documents.is_some() {
            return Ok(path.exists());
        }
        let cx = self.cx;
        Ok(self.written()?.tools.place_of(cx, path).exists())
    }

    /// The scope, and the paths in the answer, are the workspace's.
    pub(super) fn check(&mut self, scope: &Path, options: Options, edited: Edited<'_>) -> Outcome<Answer<Report>> {
        let (cx, overlay) = (self.cx, self.overlay);
        let edited: Vec<_> = match edited {
            Edited::Nothing => Vec::new(),
            Edited::Overlay(changes) => overlay.keys().map(|file| (file, original(cx, file, changes))).collect(),
        };
        if let Some(tools) = &self.with_documents {
            let needs_disk =
                |answer: &Answer<Report>| answer.completeness.gaps().iter().any(|it| it.kind() == GapKind::Unsupported);
            match tools.check(cx, scope, options.clone(), &edited) {
                Ok(answer) if !needs_disk(&answer) => return Ok(answer),
                Ok(_) | Err(Interrupt::Failed(_)) => self.with_documents = None,
                Err(interrupt) => return Err(interrupt),
            }
        }

        let view = self.written()?;
        let mut answer = view.tools.check(cx, scope, options, &edited)?;
        let reach = cx.files.reach();
        let (top, reach) = (view.top.to_string_lossy(), reach.path().to_string_lossy());
        for file in &mut answer.found.files {
            file.path = cx.files.root().join(view.tools.root().relative(&file.path));
            for diagnostic in &mut file.diagnostics {
                diagnostic.message = diagnostic.message.replace(&*top, &reach);
            }
        }
        if let Completeness::Incomplete(gaps) = &mut answer.completeness {
            for gap in &mut *gaps {
                gap.replace(&top, &reach);
            }
            if cx.host.router.is_under_host() && gaps.iter().any(|gap| gap.kind() == GapKind::Tool) {
                let copy = inline_path(&view.top);
                let reason = format!("it takes a copy of the project in {copy}, which the host's sandbox must show");
                gaps.insert(0, Gap::new(GapKind::Sandbox, reason));
            }
        }
        Ok(answer)
    }

    /// Stops the view's tools, for a caller that will not soon need them again.
    pub(super) fn close(mut self) {
        *self.slot = None;
    }

    /// Makes the view the overlay's tree, unless this call has.
    fn written(&mut self) -> Outcome<&KeptView> {
        let cx = self.cx;
        if !self.is_written {
            let reach = cx.files.reach();
            let cache = match &*self.slot {
                Some(view) => view.cache.clone(),
                None => Arc::new(Cache::open(cx.files.root(), reach.path(), Path::new("view"), &cx.host.environment)?),
            };
            // At the same path each time, so that the tools' own caches hold. A folder's name can be its package's.
            let own = if cache.is_alone() { cache.path() } else { cache.scratch() };
            let top = own.canonicalize().unwrap_or(own).join(reach.path().file_name().unwrap_or_default());
            let root = vfs::write_view(cx.files, cx.files.rules(), self.overlay, &top, cx.deadline)?;

            // A running tool's sandbox cannot be given what is newly shared.
            self.slot.take_if(|view| *view.tools.root() != root);
            self.slot.get_or_insert_with(|| KeptView { tools: OwnTools::new(cx, root), top, cache });
            self.is_written = true;
        }
        self.slot.as_ref().ok_or(Interrupt::Stale)
    }
}

fn original(cx: &Context<'_>, file: &Path, changes: &[FileChange]) -> Option<Vec<u8>> {
    let ends_here =
        |change: &&FileChange| change.after.as_ref().is_some_and(|(path, _)| path == cx.files.relative(file));
    let before = changes.iter().find(ends_here).and_then(|change| change.before.as_ref());
    cx.files.read_unchanged(&before.map_or(file.to_owned(), |(path, _)| cx.files.root().join(path)))
}

impl OwnTools {
    fn new(cx: &Context<'_>, root: Root) -> OwnTools {
        let AnalysisHost { pool, router, environment, .. } = cx.host;
        let vfs = Vfs::new(root, cx.files.rules());
        OwnTools(Box::new(AnalysisHost::new(pool.clone(), vfs, router.fork(), environment.clone())))
    }

    fn root(&self) -> &Root {
        self.0.vfs.root()
    }

    /// This tree's counterpart of a path in the workspace.
    fn place_of(&self, cx: &Context<'_>, path: &Path) -> PathBuf {
        self.root().path().iter().chain(cx.files.relative(path)).collect()
    }

    fn check(
        &self,
        cx: &Context<'_>,
        scope: &Path,
        options: Options,
        edited: &[(&PathBuf, Option<Vec<u8>>)],
    ) -> Outcome<Answer<Report>> {
        let mut options = options.deadline(cx.deadline.remaining());
        if !edited.is_empty() {
            let origin =
                Origin::differing(edited.iter().map(|(file, bytes)| (self.place_of(cx, file), bytes.as_deref())));
            options = options.baseline(&Baseline::of(origin));
        }
        let place = self.place_of(cx, scope);
        Ok(self.0.run(&options, "view", |cx| problems::check(cx, &cx.files.resolve(&place)?))?)
    }
}

impl Drop for OwnTools {
    fn drop(&mut self) {
        self.0.pool.close_workspace(&self.0.vfs);
    }
}
