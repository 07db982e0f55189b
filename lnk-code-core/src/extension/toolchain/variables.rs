//! The user's variables as one toolchain sees them, and the `$NAME` templates of the table of languages.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::{env, fs};

use crate::base::environment::{Environment, GENERAL};
use crate::base::programs;
use crate::extension::table::Toolchain;

const DEFAULTS: [(&str, &str); 3] =
    [("XDG_CACHE_HOME", "$HOME/.cache"), ("XDG_CONFIG_HOME", "$HOME/.config"), ("XDG_DATA_HOME", "$HOME/.local/share")];

/// The names in templates whose values are ours, and not the user's.
const OURS: [&str; 3] = ["CACHE", "TMPDIR", "OWN"];

#[derive(Clone, Debug, Default)]
pub(crate) struct Variables {
    /// These win over the environment.
    given: BTreeMap<String, OsString>,
    environment: Environment,
    /// Those of the environment that this toolchain may read, besides the general ones.
    declared: BTreeSet<String>,
    /// These yield to it.
    saved: BTreeMap<String, String>,
    defaults: BTreeMap<String, String>,
}

impl Variables {
    pub(crate) fn new<'a>(
        toolchain: &Toolchain,
        environment: &Environment,
        given: impl Iterator<Item = &'a (String, String)>,
    ) -> Variables {
        let given = given.map(|(name, value)| (name.clone(), value.into())).collect();
        let mut variables = Variables {
            given,
            environment: environment.clone(),
            declared: toolchain.declared_variables(),
            saved: BTreeMap::new(),
            defaults: toolchain.defaults.clone(),
        };
        let text = variables.file(toolchain).and_then(|file| fs::read_to_string(file).ok()).unwrap_or_default();
        let lines = text.lines().filter_map(|line| line.split_once('=')).filter(|(_, value)| !value.is_empty());
        variables.saved = lines.map(|(name, value)| (name.to_owned(), value.to_owned())).collect();
        variables
    }

    /// Where the toolchain keeps values of its own.
    pub(super) fn file(&self, toolchain: &Toolchain) -> Option<PathBuf> {
        toolchain.variables_file.iter().flat_map(|file| self.paths(file)).next()
    }

    pub(crate) fn insert(&mut self, name: &str, value: impl Into<OsString>) {
        self.given.insert(name.to_owned(), value.into());
    }

    pub(crate) fn get(&self, name: &str) -> Option<OsString> {
        let set = self
            .given
            .get(name)
            .cloned()
            .or_else(|| self.environment.get_declared(name, &self.declared).map(OsString::from))
            .filter(|value| !value.is_empty());
        set.or_else(|| self.saved.get(name).map(OsString::from)).or_else(|| self.default_of(name))
    }

    fn default_of(&self, name: &str) -> Option<OsString> {
        let common = || DEFAULTS.iter().find(|(known, _)| *known == name).map(|(_, template)| *template);
        let template = self.defaults.get(name).map(String::as_str).or_else(common)?;
        self.paths(template).into_iter().next().map(OsString::from)
    }

    /// The variable as a folder. A relative one would lead into the project, so it counts as unset.
    pub(crate) fn folder(&self, name: &str) -> Option<PathBuf> {
        let absolute = |value: OsString| Some(PathBuf::from(value)).filter(|path| path.is_absolute());
        self.get(name).and_then(absolute).or_else(|| self.default_of(name).and_then(absolute))
    }

    /// The template with its variable filled in, unless that is unset.
    pub(crate) fn expand(&self, template: &str) -> Option<OsString> {
        let Some((before, name, after)) = split(template) else { return Some(template.into()) };
        Some([before.into(), self.get(name)?, after.into()].into_iter().collect())
    }

    /// The absolute paths that a template stands for: its variable may be a list, and `*` may end a name.
    pub(crate) fn paths(&self, template: &str) -> Vec<PathBuf> {
        let (bases, rest) = match split(template) {
            Some((_, name, after)) => (self.get(name).iter().flat_map(env::split_paths).collect(), after),
            None => (vec![PathBuf::from("/")], template),
        };
        let mut paths: Vec<PathBuf> = bases.into_iter().filter(|base| base.is_absolute()).collect();
        for name in rest.split('/').filter(|name| !name.is_empty()) {
            paths = match name.strip_suffix('*') {
                Some(start) => paths.iter().flat_map(|base| newest_first(base, start)).collect(),
                None => paths.iter().map(|base| base.join(name)).collect(),
            };
        }
        paths
    }
}

impl Toolchain {
    /// The user's variables that this entry names.
    fn declared_variables(&self) -> BTreeSet<String> {
        // With no `..`, so that whoever adds a key must say whether it holds templates.
        let Toolchain {
            folders,
            read,
            links,
            pass,
            defaults,
            variables_file,
            set,
            project_folders: _,
            programs: _,
            installed: _,
            above: _,
        } = self;
        let tables = links.values().chain(defaults.values()).chain(set.values());
        let templates = folders.iter().chain(read).chain(variables_file).chain(tables);
        let mut names: BTreeSet<String> = pass.iter().chain(defaults.keys()).cloned().collect();
        for (_, name, _) in templates.filter_map(|template| split(template)) {
            if !OURS.contains(&name) {
                names.insert(name.to_owned());
            }
        }
        names
    }
}

impl Environment {
    /// All that these toolchains can read of it, without the differences that mean nothing to them.
    pub(crate) fn read_by<'a>(&self, toolchains: impl Iterator<Item = &'a Toolchain>) -> BTreeMap<String, OsString> {
        let mut names: BTreeSet<String> = toolchains.flat_map(Toolchain::declared_variables).collect();
        names.extend(GENERAL.map(str::to_owned));
        let mut read = BTreeMap::new();
        for name in &names {
            read.extend(self.get_declared(name, &names).map(|value| (name.clone(), value.to_owned())));
        }
        if let Ok(path) = env::join_paths(programs::folders(self.get("PATH"))) {
            read.insert("PATH".to_owned(), path);
        }
        let general = Variables { environment: self.clone(), ..Variables::default() };
        read.retain(|name, value| general.default_of(name).as_ref() != Some(value));
        read
    }
}

/// The text before `$NAME`, the name, and the text after it.
fn split(template: &str) -> Option<(&str, &str, &str)> {
    let (before, rest) = template.split_once('$')?;
    let (name, after) = rest.split_at(rest.find('/').unwrap_or(rest.len()));
    Some((before, name, after))
}

/// The entries of `folder` whose names begin with `start`, by falling version number.
pub(crate) fn newest_first(folder: &Path, start: &str) -> Vec<PathBuf> {
    let names = fs::read_dir(folder).into_iter().flatten().flatten().flat_map(|entry| entry.file_name().into_string());
    let mut names: Vec<String> = names.filter(|name| name.starts_with(start)).collect();
    let version = |name: &str| name.split(|c: char| !c.is_ascii_digit()).flat_map(str::parse).collect::<Vec<u64>>();
    names.sort_by_cached_key(|name| (version(name), name.clone()));
    names.iter().rev().map(|name| folder.join(name)).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_template_follows_defaults_lists_and_stars() {
        let folder = tempfile::tempdir().unwrap();
        for name in ["v9.1", "v20.3", "other"] {
            fs::create_dir(folder.path().join(name)).unwrap();
        }
        let mut variables = Variables::default();
        variables.insert("LIST", "/a:relative:/b");
        variables.insert("VERSIONS", folder.path());
        variables.defaults.insert("DERIVED".into(), "$LIST/pkg".into());
        variables.declared = ["DERIVED", "NEVER_SET_ANYWHERE"].map(str::to_owned).into();

        assert_eq!(variables.paths("$LIST/bin"), ["/a/bin", "/b/bin"].map(PathBuf::from));
        assert_eq!(variables.expand("-x=$DERIVED/mod").unwrap(), "-x=/a/pkg/mod");
        assert_eq!(variables.paths("$VERSIONS/v*/bin"), ["v20.3/bin", "v9.1/bin"].map(|v| folder.path().join(v)));
        assert_eq!(variables.expand("$NEVER_SET_ANYWHERE/bin"), None);
    }

    #[test]
    fn only_declared_variables_and_real_differences_count() {
        let toolchain = Toolchain { read: vec!["$KIT/lib".into(), "$TMPDIR".into()], ..Toolchain::default() };
        let path = "/h/.codex/tmp/codex-arg0x1:/h/.claude/rm-guard/5a:/bin:.:/opt/bin:/bin";
        let set = [("HOME", "/h"), ("PATH", path), ("KIT", "/kit"), ("TMPDIR", "/t"), ("TERM", "vt100")];
        let set = set.into_iter().chain([("XDG_CACHE_HOME", "/h/.cache"), ("XDG_DATA_HOME", "/data")]);
        let read =
            Environment::new(set.map(|(name, value)| (name.into(), value.into()))).read_by([&toolchain].into_iter());
        let read: Vec<_> = read.iter().map(|(name, value)| format!("{name}={}", value.display())).collect();
        assert_eq!(read, ["HOME=/h", "KIT=/kit", "PATH=/bin:/opt/bin", "XDG_DATA_HOME=/data"]);
    }

    #[test]
    #[cfg(debug_assertions)]
    #[should_panic(expected = "name UNDECLARED in its toolchain")]
    fn reading_a_variable_that_was_not_declared_is_a_bug() {
        Variables::default().get("UNDECLARED");
    }
}
