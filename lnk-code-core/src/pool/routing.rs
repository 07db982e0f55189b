//! Says what kind of file each is, and which tools must check it in which project.

use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use super::toolbox::{Checker, Server};
use super::user_checkers::UserCheckerRoots;
use super::{Membership, Project, Toolbox, membership, reason};
use crate::api::{Options, ServerSpec};
use crate::base::error::Result;
use crate::base::path::extension;
use crate::base::sync::lock;
use crate::extension::project_file::ProjectFile;
use crate::extension::{Language, Registry, roots};
use crate::vfs::Snapshot;

#[derive(Clone)]
pub(crate) enum Route {
    Tools(Arc<Tools>),
    /// It is source, and no tool takes it.
    NoTool(&'static dyn Language, Membership),
    UnknownKind,
    NotSource,
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Tools {
    /// Those that give its diagnostics. There is at least one.
    pub(crate) checkers: Vec<Project>,
    /// Its language server, which need not be among those.
    pub(crate) navigator: Option<Project>,
    pub(crate) membership: Membership,
}

/// The files under some folder, by their routes.
#[derive(Default)]
pub(crate) struct Survey {
    pub(crate) with_tools: BTreeMap<Arc<Tools>, Vec<PathBuf>>,
    pub(crate) without_tool: Vec<(PathBuf, &'static dyn Language, Membership)>,
    pub(crate) unknown: Vec<PathBuf>,
}

pub(crate) struct Router {
    languages: &'static Registry,
    toolbox: Arc<Toolbox>,
    cache: Mutex<Option<Cache>>,
}

/// Routes hold until a file comes or goes, or one that was read to find them changes.
struct Cache {
    files: Snapshot,
    project_file: ProjectFile,
    /// Has the project file's `exclude`, or what is wrong with that file.
    project_options: Result<Options>,
    /// By language, extension and folder.
    routes: HashMap<(&'static str, String, PathBuf), Route>,
    /// Whether a checker, by its name, is asked for in a folder.
    signs: HashMap<(&'static str, PathBuf), bool>,
    user_checker_roots: UserCheckerRoots,
    whole: Option<Arc<Survey>>,
}

impl Router {
    pub(crate) fn new(languages: &'static Registry, toolbox: Arc<Toolbox>) -> Router {
        Router { languages, toolbox, cache: Mutex::default() }
    }

    /// A router with the same tools, for another workspace.
    pub(crate) fn fork(&self) -> Router {
        Router::new(self.languages, self.toolbox.clone())
    }

    pub(crate) fn is_under_host(&self) -> bool {
        self.toolbox.is_under_host
    }

    pub(crate) fn specs(&self) -> impl Iterator<Item = &ServerSpec> {
        self.toolbox.specs()
    }

    /// Options that leave out what `.lnk-code.toml` does.
    pub(crate) fn project_options(&self, files: &Snapshot) -> Result<Options> {
        self.with_cache(files, |cache| cache.project_options.clone())
    }

    pub(crate) fn route(&self, files: &Snapshot, file: &Path) -> Route {
        self.with_cache(files, |cache| self.cached_route(cache, file))
    }

    /// Why this project's tool is among the file's, as a clause.
    pub(crate) fn reason_for(&self, files: &Snapshot, project: &Project, file: &Path) -> String {
        reason::of(&self.toolbox, self.languages, files, project, file)
    }

    /// What git ignores is left out, unless `scope` is itself ignored and so was asked for on purpose.
    pub(crate) fn survey(&self, files: &Snapshot, scope: &Path) -> Arc<Survey> {
        self.with_cache(files, |cache| {
            let is_whole = scope == files.root();
            if let Some(whole) = cache.whole.as_ref().filter(|_| is_whole) {
                return whole.clone();
            }
            let wants_ignored = files.info(scope).is_some_and(|info| info.is_ignored);
            let survey = Arc::new(self.sort(cache, files.files(scope, |_, info| wants_ignored || !info.is_ignored)));
            if is_whole {
                cache.whole = Some(survey.clone());
            }
            survey
        })
    }

    /// Like [`survey`](Self::survey), of these files alone.
    pub(crate) fn survey_of(&self, files: &Snapshot, chosen: &[PathBuf]) -> Arc<Survey> {
        self.with_cache(files, |cache| Arc::new(self.sort(cache, chosen.to_vec())))
    }

    fn sort(&self, cache: &mut Cache, files: Vec<PathBuf>) -> Survey {
        let mut survey = Survey::default();
        for file in files {
            match self.cached_route(cache, &file) {
                Route::Tools(tools) => survey.with_tools.entry(tools).or_default().push(file),
                Route::NoTool(language, membership) => survey.without_tool.push((file, language, membership)),
                Route::UnknownKind => survey.unknown.push(file),
                Route::NotSource => {}
            }
        }
        survey
    }

    fn with_cache<T>(&self, files: &Snapshot, work: impl FnOnce(&mut Cache) -> T) -> T {
        let mut cache = lock(&self.cache);
        cache.take_if(|cache| cache.files.is_listing_outdated());
        work(cache.get_or_insert_with(|| Cache::new(files.fork(), self.languages)))
    }

    fn cached_route(&self, cache: &mut Cache, file: &Path) -> Route {
        let route = self.route_by_language(cache, file);
        cache.user_checker_roots.add_to(route, &self.toolbox, &cache.files, file)
    }

    fn route_by_language(&self, cache: &mut Cache, file: &Path) -> Route {
        let server = self.toolbox.server_of(file);
        let language = match server {
            Some(server) => {
                let own = self.languages.of(file);
                let host = own.entry().served_by.as_ref().filter(|host| **host == server.spec.language);
                host.and_then(|host| self.languages.named(host)).unwrap_or(own)
            }
            None => match self.languages.identify(&cache.files, file) {
                Some(language) if language.entry().not_source => return Route::NotSource,
                Some(language) => language,
                None => return Route::UnknownKind,
            },
        };
        let folder = file.parent().unwrap_or(file);
        let key = (language.name(), extension(file).to_owned(), folder.to_owned());
        if let Some(route) = cache.routes.get(&key) {
            return route.clone();
        }
        let route = self.find_route(cache, server, language, file, folder);
        cache.routes.insert(key, route.clone());
        route
    }

    fn find_route(
        &self,
        cache: &mut Cache,
        server: Option<&Server>,
        language: &'static dyn Language,
        file: &Path,
        folder: &Path,
    ) -> Route {
        let mut checkers = Vec::new();
        let mut is_replaced = false;
        let root = server.and_then(|server| roots::project_root(&cache.files, language, &server.spec.roots, folder));
        let wanted = language.wanted_servers(&cache.files, cache.chosen(language), root.as_deref().unwrap_or(folder));
        let serving = server.and_then(|Server { spec, .. }| match spec.is_discovered {
            true => wanted.first().copied(),
            false => language.entry().server(Path::new(spec.program())),
        });
        let is_served = |checker: &&Checker| serving.is_some_and(|server| server.name() == checker.entry.name);
        for checker in self.toolbox.checkers_of(file, language).filter(|checker| !is_served(checker)) {
            if let Some(root) = cache.checker_root(checker, folder) {
                checkers.push(Project { tool: checker.tool.clone(), root: root.into() });
                is_replaced |= checker.entry.replaces_server;
            }
        }
        let files = &cache.files;
        let Some(Server { spec, tool }) = server else {
            // A script with no extension is taken in by no build, whatever lies around it.
            let membership =
                membership::by_manifests(files, language, &[], folder).filter(|_| !extension(file).is_empty());
            if checkers.is_empty() {
                return Route::NoTool(language, membership.unwrap_or(Membership::Stray));
            }
            let membership = membership.unwrap_or(Membership::Main);
            return Route::Tools(Arc::new(Tools { checkers, navigator: None, membership }));
        };

        let membership = match membership::by_manifests(files, language, &spec.roots, root.as_deref().unwrap_or(folder))
        {
            Some(membership) => membership,
            None if spec.roots.is_empty() || !checkers.is_empty() => Membership::Main,
            None => membership::without_manifest(files, self.all_manifests(), folder),
        };
        let root = root.unwrap_or_else(|| roots::worktree_of(files, folder));
        let navigator = Project { tool: tool.clone(), root: root.into() };
        let is_wanted = !wanted.is_empty() || (!is_replaced && cache.chosen(language).is_empty());
        // A command that the user gave keeps giving diagnostics.
        if checkers.is_empty() || !spec.is_discovered || is_wanted {
            checkers.insert(0, navigator.clone());
        }
        Route::Tools(Arc::new(Tools { checkers, navigator: Some(navigator), membership }))
    }

    fn all_manifests(&self) -> impl Iterator<Item = &String> {
        let known = self.languages.all().flat_map(|it| it.entry().roots.iter().chain(&it.entry().manifests));
        known.chain(self.specs().flat_map(|spec| &spec.roots))
    }
}

impl Cache {
    fn new(files: Snapshot, languages: &Registry) -> Cache {
        let (project_file, project_options) = match ProjectFile::read(&files, languages) {
            Ok(file) => {
                let options = Options::default().exclude(&file.exclude);
                (file, options)
            }
            Err(error) => (ProjectFile::default(), Err(error)),
        };
        let (routes, signs, user_checker_roots) = Default::default();
        Cache { files, project_file, project_options, routes, signs, user_checker_roots, whole: None }
    }

    /// The tools that `.lnk-code.toml` chooses for a language. Empty if it leaves that to the project's other files.
    fn chosen(&self, language: &dyn Language) -> &[String] {
        self.project_file.settings(language.name()).map_or(&[], |settings| settings.checkers())
    }

    /// Where the checker runs for a file in this folder: at the nearest sign of it. `None` if it is not used there.
    fn checker_root(&mut self, checker: &Checker, folder: &Path) -> Option<PathBuf> {
        let Checker { language, entry, .. } = *checker;
        let is_chosen = self.chosen(language).contains(&entry.name);
        if !is_chosen && !self.chosen(language).is_empty() {
            return None;
        }
        let Cache { files, signs, .. } = self;
        let mut above = roots::ancestors(files, folder);
        if above.last() == Some(&files.root()) {
            above.extend(files.ancestors_in_reach(files.root()).skip(1));
        }
        let marked = above.into_iter().find(|above| {
            let has_sign = || language.sign_of_checker(files, entry, above).is_some();
            *signs.entry((&entry.name, above.to_path_buf())).or_insert_with(has_sign)
        });
        if marked.is_none() && !is_chosen {
            return None;
        }
        let marked = marked.filter(|marked| marked.starts_with(files.root()) && !entry.runs_in_project_root);
        let project = || roots::project_root(files, language, &language.entry().roots, folder);
        Some(marked.map(Path::to_owned).or_else(project).unwrap_or_else(|| roots::worktree_of(files, folder)))
    }
}
