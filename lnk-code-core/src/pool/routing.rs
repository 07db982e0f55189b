//! Says what kind of file each is, and which tools must check it in which project.

use std::cmp::Ordering;
use std::collections::{BTreeMap, HashMap};
use std::fmt;
use std::hash::{Hash, Hasher};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use crate::api::ServerSpec;
use crate::base::path::{extension, file_name, name_matches};
use crate::base::sync::lock;
use crate::extension::{Language, Registry, Tool, roots};
use crate::vfs::Snapshot;

/// A project in a folder of one of these names shows or tests the top project, and is no part of it.
#[rustfmt::skip]
const SIDE_FOLDERS: &[&str] = &[
    "bench", "benches", "benchmark", "benchmarks", "demo", "demos", "doc", "docs", "example", "examples", "fixtures",
    "fuzz", "playground", "sample", "samples", "template", "templates", "test", "testdata", "tests",
];

/// One tool in one root.
#[derive(Clone)]
pub(crate) struct Project {
    pub(crate) tool: Arc<dyn Tool>,
    pub(crate) root: Arc<Path>,
}

/// How a source file stands to the workspace's projects.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Membership {
    Main,
    /// In an example, in a project inside another of its language, or in no project at all.
    Side,
    /// It has no project of its own, and lies in one of another language.
    Stray,
}

#[derive(Clone)]
pub(crate) enum Route {
    /// The tools that check it. The first that navigates answers navigation.
    Tools(Arc<[Project]>, Membership),
    /// It is source, and no tool takes it.
    NoTool(&'static dyn Language, Membership),
    UnknownKind,
    NotSource,
}

/// The files under some folder, by their routes.
#[derive(Default)]
pub(crate) struct Survey {
    pub(crate) projects: BTreeMap<(Project, Membership), Vec<PathBuf>>,
    pub(crate) without_tool: Vec<(PathBuf, &'static dyn Language, Membership)>,
    pub(crate) unknown: Vec<PathBuf>,
}

pub(crate) struct Router {
    languages: &'static Registry,
    servers: Vec<(ServerSpec, Arc<dyn Tool>)>,
    cache: Mutex<Option<Cache>>,
}

/// Routes hold until a file comes or goes, or one that was read to find them changes.
struct Cache {
    files: Snapshot,
    /// By language and folder.
    routes: HashMap<(String, PathBuf), Route>,
    whole: Option<Arc<Survey>>,
}

impl Router {
    pub(crate) fn new(languages: &'static Registry, servers: Vec<(ServerSpec, Arc<dyn Tool>)>) -> Router {
        Router { languages, servers, cache: Mutex::default() }
    }

    pub(crate) fn specs(&self) -> impl Iterator<Item = &ServerSpec> {
        self.servers.iter().map(|(spec, _)| spec)
    }

    pub(crate) fn route(&self, files: &Snapshot, file: &Path) -> Route {
        self.with_cache(files, |cache| self.cached_route(cache, file))
    }

    /// What git ignores is left out, unless `scope` is itself ignored and so was asked for on purpose.
    pub(crate) fn survey(&self, files: &Snapshot, scope: &Path) -> Arc<Survey> {
        self.with_cache(files, |cache| {
            let is_whole = scope == files.root();
            if let Some(whole) = cache.whole.as_ref().filter(|_| is_whole) {
                return whole.clone();
            }
            let wants_ignored = files.info(scope).is_some_and(|info| info.is_ignored);
            let mut survey = Survey::default();
            for file in files.files(scope, |_, info| wants_ignored || !info.is_ignored) {
                match self.cached_route(cache, &file) {
                    Route::Tools(projects, membership) => {
                        for project in projects.iter() {
                            survey.projects.entry((project.clone(), membership)).or_default().push(file.clone());
                        }
                    }
                    Route::NoTool(language, membership) => survey.without_tool.push((file, language, membership)),
                    Route::UnknownKind => survey.unknown.push(file),
                    Route::NotSource => {}
                }
            }
            let survey = Arc::new(survey);
            if is_whole {
                cache.whole = Some(survey.clone());
            }
            survey
        })
    }

    fn with_cache<T>(&self, files: &Snapshot, work: impl FnOnce(&mut Cache) -> T) -> T {
        let mut cache = lock(&self.cache);
        cache.take_if(|cache| cache.files.is_listing_outdated());
        work(cache.get_or_insert_with(|| Cache { files: files.fork(), routes: HashMap::new(), whole: None }))
    }

    fn cached_route(&self, cache: &mut Cache, file: &Path) -> Route {
        let (files, folder) = (&cache.files, file.parent().unwrap_or(file));
        if let Some((spec, tool)) = self.server_of(file) {
            let route = || self.route_to_server(files, spec, tool, self.languages.of(file), folder);
            return cache.routes.entry((spec.language.clone(), folder.to_owned())).or_insert_with(route).clone();
        }
        let Some(language) = self.languages.identify(files, file) else { return Route::UnknownKind };
        if language.entry().not_source {
            return Route::NotSource;
        }
        // A script with no extension is taken in by no build, whatever lies around it.
        if extension(file).is_empty() {
            return Route::NoTool(language, Membership::Stray);
        }
        let route =
            || Route::NoTool(language, self.membership(files, language, &[], folder).unwrap_or(Membership::Stray));
        cache.routes.entry((format!("no tool: {}", language.name()), folder.to_owned())).or_insert_with(route).clone()
    }

    /// An exact match comes first, since `.C` and `.c` may be two languages. Else the case does not count.
    fn server_of(&self, file: &Path) -> Option<&(ServerSpec, Arc<dyn Tool>)> {
        let extension = extension(file);
        let exact = self.servers.iter().find(|(spec, _)| spec.extensions.iter().any(|known| known == extension));
        exact.or_else(|| self.servers.iter().find(|(spec, _)| spec.serves(file)))
    }

    fn route_to_server(
        &self,
        files: &Snapshot,
        spec: &ServerSpec,
        tool: &Arc<dyn Tool>,
        language: &dyn Language,
        folder: &Path,
    ) -> Route {
        let root = roots::project_root(files, language, &spec.roots, folder);
        let membership = match self.membership(files, language, &spec.roots, root.as_deref().unwrap_or(folder)) {
            Some(membership) => membership,
            None if spec.roots.is_empty() => Membership::Main,
            None if self.is_in_some_project(files, folder) => Membership::Stray,
            None => Membership::Side,
        };
        let root = root.unwrap_or_else(|| roots::worktree_of(files, folder));
        Route::Tools([Project { tool: tool.clone(), root: root.into() }].into(), membership)
    }

    /// `None` if no folder at or above this one has a manifest of the language.
    fn membership(
        &self,
        files: &Snapshot,
        language: &dyn Language,
        roots: &[String],
        folder: &Path,
    ) -> Option<Membership> {
        let entry = language.entry();
        let manifests: Vec<&String> = roots.iter().chain(&entry.roots).chain(&entry.manifests).collect();
        let mut projects = roots::ancestors(files, folder).into_iter().filter(|it| has_any(files, it, &manifests));
        let own = projects.next()?;
        let is_side_folder = |name: &std::ffi::OsStr| {
            SIDE_FOLDERS.contains(&name.to_string_lossy().trim_matches(['_', '.']).to_ascii_lowercase().as_str())
        };
        let is_side = projects.next().is_some() || files.relative(own).iter().any(is_side_folder);
        Some(if is_side { Membership::Side } else { Membership::Main })
    }

    fn is_in_some_project(&self, files: &Snapshot, folder: &Path) -> bool {
        let known = self.languages.all().flat_map(|it| it.entry().roots.iter().chain(&it.entry().manifests));
        // A pattern would cost a listing of each folder above, for every folder of loose files.
        let known = known.filter(|name| !name.starts_with('*'));
        let manifests: Vec<&String> = known.chain(self.specs().flat_map(|spec| &spec.roots)).collect();
        roots::ancestors(files, folder).into_iter().any(|above| has_any(files, above, &manifests))
    }
}

fn has_any(files: &Snapshot, folder: &Path, manifests: &[&String]) -> bool {
    let (patterns, names): (Vec<&String>, Vec<&String>) = manifests.iter().partition(|name| name.starts_with('*'));
    let matches_pattern = |child: &PathBuf| patterns.iter().any(|pattern| name_matches(pattern, file_name(child)));
    names.iter().any(|name| files.has_file(&folder.join(name)))
        || (!patterns.is_empty() && files.children(folder).iter().any(matches_pattern))
}

impl Project {
    fn key(&self) -> (&str, &Path) {
        (self.tool.id(), &self.root)
    }
}

impl PartialEq for Project {
    fn eq(&self, other: &Project) -> bool {
        self.key() == other.key()
    }
}

impl Eq for Project {}

impl PartialOrd for Project {
    fn partial_cmp(&self, other: &Project) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl Ord for Project {
    fn cmp(&self, other: &Project) -> Ordering {
        self.key().cmp(&other.key())
    }
}

impl Hash for Project {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.key().hash(state);
    }
}

/// For the log.
impl fmt::Display for Project {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} in {:?}", self.tool.id(), self.root)
    }
}
