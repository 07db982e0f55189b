//! Checks another tree than the disk's, with tools of their own in a view of the project.
//!
//! The project's files are not written, and its own tools are told nothing, so no other call can see the other text.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::problems::{self, Report};
use super::{AnalysisHost, Context};
use crate::api::origin::Origin;
use crate::api::{Answer, Baseline, Completeness, Options};
use crate::base::deadline::{Interrupt, Outcome};
use crate::base::exclusive::ExclusiveGuard;
use crate::sandbox::Cache;
use crate::vfs::{self, Overlay, Vfs};

/// What a workspace keeps of its view between calls. Dropping it stops the view's tools.
pub(super) struct ViewHost {
    host: Box<AnalysisHost>,
    cache: Arc<Cache>,
}

/// One call's use of the view.
pub(super) struct View<'a> {
    cx: &'a Context<'a>,
    slot: ExclusiveGuard<'a, Option<ViewHost>>,
    /// The workspace root's place in the view, and the top of the view.
    root: PathBuf,
    top: PathBuf,
}

impl<'a> View<'a> {
    /// Waits until no other call uses the view, and makes it the overlay's tree.
    pub(super) fn open(cx: &'a Context<'a>, overlay: &Overlay) -> Outcome<View<'a>> {
        let AnalysisHost { pool, router, environment, view, .. } = cx.host;
        let mut slot = view.lock(cx.deadline, "another change was being checked")?;
        let reach = cx.files.reach();
        let cache = match &*slot {
            Some(view) => view.cache.clone(),
            None => Arc::new(Cache::open(cx.files.root(), reach.path(), Path::new("view"), environment)?),
        };
        // At the same path each time, so that the tools' own caches hold. A folder's name can be its package's.
        let own = if cache.is_alone() { cache.path() } else { cache.scratch() };
        let top = own.canonicalize().unwrap_or(own).join(reach.path().file_name().unwrap_or_default());
        let root = vfs::write_view(cx.files, cx.files.rules(), overlay, &top, cx.deadline)?;
        let place = root.path().to_owned();

        // A running tool's sandbox cannot be given what is newly shared.
        slot.take_if(|view| *view.host.vfs.root() != root);
        slot.get_or_insert_with(|| {
            let vfs = Vfs::new(root, cx.files.rules());
            ViewHost { host: Box::new(AnalysisHost::new(pool.clone(), vfs, router.fork(), environment.clone())), cache }
        });
        Ok(View { cx, slot, root: place, top })
    }

    /// The view's counterpart of a path in the workspace.
    fn place_of(&self, path: &Path) -> PathBuf {
        self.root.iter().chain(self.cx.files.relative(path)).collect()
    }

    pub(super) fn has(&self, path: &Path) -> bool {
        self.place_of(path).exists()
    }

    /// A baseline for which the view's files at these paths count as edited, from their texts on disk.
    pub(super) fn baseline_from_disk<'p>(&self, paths: impl Iterator<Item = &'p PathBuf>) -> Baseline {
        let texts: Vec<_> = paths.map(|path| (self.place_of(path), self.cx.files.read_unchanged(path))).collect();
        Baseline::of(Origin::differing(texts.iter().map(|(place, bytes)| (place.clone(), bytes.as_deref()))))
    }

    /// The scope, and the paths in the answer, are the workspace's.
    pub(super) fn check(&self, scope: &Path, options: Options) -> Outcome<Answer<Report>> {
        let Some(view) = &*self.slot else { return Err(Interrupt::Stale) };
        let place = self.place_of(scope);
        let options = options.deadline(self.cx.deadline.remaining());
        let mut answer = view.host.run(&options, "view", |cx| problems::check(cx, &cx.files.resolve(&place)?))?;

        let reach = self.cx.files.reach();
        let (top, reach) = (self.top.to_string_lossy(), reach.path().to_string_lossy());
        for file in &mut answer.found.files {
            file.path = self.cx.files.root().join(view.host.vfs.root().relative(&file.path));
            for diagnostic in &mut file.diagnostics {
                diagnostic.message = diagnostic.message.replace(&*top, &reach);
            }
        }
        if let Completeness::Incomplete(gaps) = &mut answer.completeness {
            for gap in gaps {
                gap.replace(&top, &reach);
            }
        }
        Ok(answer)
    }

    /// Stops the view's tools, for a caller that will not soon need them again.
    pub(super) fn close(mut self) {
        *self.slot = None;
    }
}

impl Drop for ViewHost {
    fn drop(&mut self) {
        self.host.pool.close_workspace(self.host.vfs.root().path());
    }
}
