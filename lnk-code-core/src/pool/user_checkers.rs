//! Adds the user's own checkers to a file's route. They take a file by its extension, whatever kind of file it is.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::{Membership, Project, Route, Toolbox, Tools};
use crate::extension::user_checker::UserChecker;
use crate::extension::{marks, roots};
use crate::vfs::Snapshot;

/// For each checker's name and folder, where it runs for the files there.
#[derive(Default)]
pub(super) struct UserCheckerRoots(HashMap<(String, PathBuf), Option<Arc<Path>>>);

impl UserCheckerRoots {
    pub(super) fn add_to(&mut self, route: Route, toolbox: &Toolbox, files: &Snapshot, file: &Path) -> Route {
        let folder = file.parent().unwrap_or(file);
        let mut added = Vec::new();
        for (checker, tool) in toolbox.user_checkers_of(file) {
            let key = (checker.name.clone(), folder.to_owned());
            if let Some(root) = self.0.entry(key).or_insert_with(|| root_of(checker, files, folder)) {
                added.push(Project { tool: tool.clone(), root: root.clone() });
            }
        }
        if added.is_empty() {
            return route;
        }
        let tools = match route {
            Route::Tools(tools) => Tools {
                checkers: [&tools.checkers[..], &added].concat(),
                navigator: tools.navigator.clone(),
                membership: tools.membership,
            },
            _ => Tools { checkers: added, navigator: None, membership: Membership::Main },
        };
        Route::Tools(Arc::new(tools))
    }
}

fn root_of(checker: &UserChecker, files: &Snapshot, folder: &Path) -> Option<Arc<Path>> {
    if checker.marks.is_empty() {
        return Some(roots::worktree_of(files, folder).into());
    }
    let mut above = roots::ancestors(files, folder).into_iter();
    above.find(|above| marks::find(files, above, &checker.marks).is_some()).map(Arc::from)
}
