//! The dependencies that a project declares, and the command that installs them.

use std::path::{Path, PathBuf};

use toml::{Table, Value};

use crate::base::path::{file_name, name_matches};
use crate::vfs::Snapshot;

const FILES: [&str; 7] =
    ["pyproject.toml", "setup.py", "setup.cfg", "requirements.txt", "Pipfile", "environment.yml", "pixi.toml"];

/// All the manifests of one folder, as one. Names are [`normalized`].
#[derive(Debug, Default)]
pub(super) struct Manifest {
    pub(super) folder: PathBuf,
    /// What every install has.
    pub(super) required: Vec<String>,
    /// Extras, development groups, and what only some platforms get.
    pub(super) optional: Vec<String>,
}

/// A tool that installs a project's dependencies.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Manager {
    Uv,
    Poetry,
    Pdm,
    Hatch,
    Pipenv,
    Pixi,
    Conda,
    Pip,
}

impl Manifest {
    pub(super) fn is_in(files: &Snapshot, folder: &Path) -> bool {
        FILES.iter().any(|name| files.exists(&folder.join(name)))
    }

    /// The nearest that declares anything, at or above this folder.
    pub(super) fn nearest(files: &Snapshot, folder: &Path) -> Option<Manifest> {
        let mut all = files.ancestors_in_reach(folder).map(|folder| Manifest::read(files, folder));
        all.find(|manifest| manifest.declared().next().is_some())
    }

    pub(super) fn read(files: &Snapshot, folder: &Path) -> Manifest {
        let mut manifest = Manifest { folder: folder.to_owned(), ..Manifest::default() };
        if !Manifest::is_in(files, folder) {
            return manifest;
        }
        let text = |name: &str| files.read_configuration(&folder.join(name)).unwrap_or_default();
        let table = |name: &str| Value::Table(files.read_toml(&folder.join(name)).unwrap_or_default());
        manifest.add_pyproject(&table("pyproject.toml"));
        manifest.add_keys(lookup(&table("Pipfile"), "packages"), true);
        manifest.add_keys(lookup(&table("Pipfile"), "dev-packages"), false);
        manifest.add_pixi(&table("pixi.toml"));
        manifest.add(text("requirements.txt").lines(), true);
        manifest.add(ini_value(&text("setup.cfg"), "options", "install_requires").unwrap_or_default().lines(), true);
        manifest.add(listed_in_code(&text("setup.py"), "install_requires"), true);
        // conda has names of its own for some packages, and installs more than Python's.
        manifest.add(text("environment.yml").lines().filter_map(|line| line.trim().strip_prefix("- ")), false);
        let is_list = |file: &PathBuf| name_matches("*.txt", file_name(file));
        let beside = files.children(folder).into_iter().filter(|file| file_name(file).contains("requirements"));
        for list in beside.chain(files.children(&folder.join("requirements"))).filter(is_list) {
            manifest.add(files.read_configuration(&list).unwrap_or_default().lines(), false);
        }
        manifest
    }

    pub(super) fn declared(&self) -> impl Iterator<Item = &String> {
        self.required.iter().chain(&self.optional)
    }

    pub(super) fn declares(&self, name: &str) -> bool {
        self.declared().any(|declared| declared == name)
    }

    pub(super) fn manager(&self, files: &Snapshot) -> Manager {
        let has = |name: &str| files.exists(&self.folder.join(name));
        let pyproject = Value::Table(files.read_toml(&self.folder.join("pyproject.toml")).unwrap_or_default());
        let sets = |key: &str| lookup(&pyproject, key).is_some();
        if has("uv.lock") || sets("tool.uv") || uv_workspace_of(files, &self.folder).is_some() {
            Manager::Uv
        } else if has("poetry.lock") || sets("tool.poetry") {
            Manager::Poetry
        } else if has("pdm.lock") || sets("tool.pdm.distribution") || sets("tool.pdm.dev-dependencies") {
            Manager::Pdm
        } else if has("pixi.toml") || sets("tool.pixi") {
            Manager::Pixi
        } else if has("hatch.toml") || sets("tool.hatch.envs") {
            Manager::Hatch
        } else if has("Pipfile") {
            Manager::Pipenv
        } else if has("environment.yml") && self.required.is_empty() {
            Manager::Conda
        } else {
            Manager::Pip
        }
    }

    /// The arguments with which pip installs it, in its folder.
    pub(super) fn pip_arguments(&self, files: &Snapshot) -> String {
        let lists = ["requirements.txt", "requirements-dev.txt"];
        let present = lists.iter().filter(|name| files.exists(&self.folder.join(name)));
        let arguments: Vec<String> = present.map(|name| format!("-r {name}")).collect();
        if arguments.is_empty() { "-e .".to_owned() } else { arguments.join(" ") }
    }

    fn add_pyproject(&mut self, pyproject: &Value) {
        let at = |key| lookup(pyproject, key);
        let values = |key| at(key).and_then(Value::as_table).into_iter().flat_map(Table::values);
        self.add(strings(at("project.dependencies")), true);
        self.add(strings(at("tool.uv.dev-dependencies")), false);
        for groups in ["project.optional-dependencies", "dependency-groups", "tool.pdm.dev-dependencies"] {
            self.add(values(groups).flat_map(|group| strings(Some(group))), false);
        }
        for environment in values("tool.hatch.envs") {
            self.add(strings(environment.get("dependencies")), false);
            self.add(strings(environment.get("extra-dependencies")), false);
        }
        self.add_keys(at("tool.poetry.dependencies"), true);
        self.add_keys(at("tool.poetry.dev-dependencies"), false);
        for group in values("tool.poetry.group") {
            self.add_keys(group.get("dependencies"), false);
        }
        if let Some(pixi) = at("tool.pixi") {
            self.add_pixi(pixi);
        }
    }

    fn add_pixi(&mut self, pixi: &Value) {
        self.add_keys(pixi.get("dependencies"), false);
        self.add_keys(pixi.get("pypi-dependencies"), true);
    }

    /// Each is a requirement such as `name[extra]>=1; marker`. Options, paths and comments are passed over.
    fn add<'a>(&mut self, requirements: impl IntoIterator<Item = &'a str>, is_required: bool) {
        for requirement in requirements.into_iter().map(str::trim) {
            let end = requirement.find(|c: char| !c.is_ascii_alphanumeric() && !"-_.".contains(c));
            let (name, rest) = requirement.split_at(end.unwrap_or(requirement.len()));
            if name.starts_with(|c: char| c.is_ascii_alphanumeric()) && !rest.starts_with(['/', ':', '+']) {
                let list = if is_required && !rest.contains(';') { &mut self.required } else { &mut self.optional };
                list.push(normalized(name));
            }
        }
    }

    /// A table from each name to its version, or to its conditions.
    fn add_keys(&mut self, table: Option<&Value>, is_required: bool) {
        for (name, value) in table.and_then(Value::as_table).into_iter().flatten().filter(|(name, _)| *name != "python")
        {
            let has_condition =
                ["optional", "markers", "python", "platform"].iter().any(|key| value.get(key).is_some());
            self.add([name.as_str()], is_required && !has_condition && !value.is_array());
        }
    }
}

/// The top of the uv workspace that has this folder as a member.
pub(super) fn uv_workspace_of<'a>(files: &Snapshot, member: &'a Path) -> Option<&'a Path> {
    let reach = files.reach();
    member.ancestors().skip(1).take_while(|above| above.starts_with(reach.path())).find(|top| {
        let pyproject = Value::Table(files.read_toml(&top.join("pyproject.toml")).unwrap_or_default());
        let relative = member.strip_prefix(top).unwrap_or(member);
        let matches = |pattern: &str| {
            let pattern = pattern.trim_start_matches("./").trim_end_matches('/');
            let glob = globset::GlobBuilder::new(pattern).literal_separator(true).build();
            glob.is_ok_and(|glob| glob.compile_matcher().is_match(relative))
        };
        let lists = |key| strings(lookup(&pyproject, key)).any(matches);
        lists("tool.uv.workspace.members") && !lists("tool.uv.workspace.exclude")
    })
}

/// The form in which two names of a distribution are compared.
pub(super) fn normalized(name: &str) -> String {
    name.to_ascii_lowercase().replace(['-', '.'], "_")
}

pub(super) fn lookup<'a>(value: &'a Value, dotted_key: &str) -> Option<&'a Value> {
    dotted_key.split('.').try_fold(value, |value, key| value.get(key))
}

pub(super) fn strings(list: Option<&Value>) -> impl Iterator<Item = &str> {
    list.and_then(Value::as_array).into_iter().flatten().filter_map(Value::as_str)
}

/// A value of an INI file, with the indented lines that continue it.
pub(super) fn ini_value(text: &str, section: &str, key: &str) -> Option<String> {
    let header = format!("[{section}]");
    let lines = text.lines().skip_while(|line| line.trim_end() != header).skip(1);
    let mut lines = lines.take_while(|line| !line.starts_with('['));
    let first = lines.find_map(|line| line.strip_prefix(key)?.trim_start().strip_prefix(['=', ':']))?;
    let rest = lines.take_while(|line| line.is_empty() || line.starts_with([' ', '\t', '#']));
    Some([first].into_iter().chain(rest).collect::<Vec<_>>().join("\n"))
}

/// The strings of `keyword=[...]`, if the list is written out.
fn listed_in_code<'a>(code: &'a str, keyword: &str) -> Vec<&'a str> {
    let after = code.split_once(keyword).map_or("", |(_, after)| after.trim_start_matches([' ', '=']));
    let mut rest = after.strip_prefix('[').unwrap_or_default();
    let mut listed = Vec::new();
    while let Some(at) = rest.find(['"', '\'', '#', ']']).filter(|&at| !rest[at..].starts_with(']')) {
        let is_comment = rest[at..].starts_with('#');
        let Some((inside, after)) = rest[at + 1..].split_once(if is_comment { "\n" } else { &rest[at..=at] }) else {
            break;
        };
        if !is_comment {
            listed.push(inside);
        }
        rest = after;
    }
    listed
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_dependency_with_no_condition_is_required() {
        let mut manifest = Manifest::default();
        let list =
            "# why\n-r base.txt\nZope.Interface[x]>=1\r\n./local\ngit+https://x/y\nwin; os_name == 'nt'\nb @ file:///b";
        manifest.add(list.lines(), true);
        let code = "setup(install_requires=['c[x]',  # it's [needed]\n \"d\"], tests_require=['e'])";
        manifest.add(listed_in_code(code, "install_requires"), true);
        let settings = "[options]\ninstall_requires =\n    f>=2\n    g\nzip_safe = no\n";
        manifest.add(ini_value(settings, "options", "install_requires").unwrap().lines(), true);
        let poetry = "[tool.poetry.dependencies]\npython = '*'\nh = '1'\ni = { version = '1', optional = true }";
        manifest.add_pyproject(&Value::Table(poetry.parse().unwrap()));
        assert_eq!(manifest.required, ["zope_interface", "b", "c", "d", "f", "g", "h"]);
        assert_eq!(manifest.optional, ["win", "i"]);
    }
}
