//! What `go.mod` and `go.work` say of a project's folders.

use std::path::{Path, PathBuf};

use crate::base::path::normalize;
use crate::vfs::Snapshot;

/// A `go.mod` or a `go.work`. One that cannot be read has no directives, and the go command says why.
pub(super) struct Manifest {
    folder: PathBuf,
    /// Each directive's verb and arguments. A block gives one for each of its lines.
    directives: Vec<(String, Vec<String>)>,
}

/// The modules that one run of the go command takes as its own.
pub(super) struct Modules {
    root: PathBuf,
    own: Vec<Manifest>,
    /// The folders that `replace` directives name.
    pub(super) replacements: Vec<PathBuf>,
}

impl Manifest {
    pub(super) fn read(files: &Snapshot, folder: &Path, name: &str) -> Manifest {
        Manifest::parse(folder, &files.read_configuration(&folder.join(name)).unwrap_or_default())
    }

    fn parse(folder: &Path, text: &str) -> Manifest {
        let (mut directives, mut block) = (Vec::new(), None::<String>);
        for line in text.lines() {
            let words = shlex::split(line.split("//").next().unwrap_or(line)).unwrap_or_default();
            match (&words[..], &block) {
                ([], _) => {}
                ([end], _) if end == ")" => block = None,
                ([.., last], None) if last.ends_with('(') => block = Some(words[0].trim_end_matches('(').to_owned()),
                (_, Some(verb)) => directives.push((verb.clone(), words)),
                ([verb, arguments @ ..], None) => directives.push((verb.clone(), arguments.to_vec())),
            }
        }
        Manifest { folder: folder.to_owned(), directives }
    }

    /// The first argument of each directive with this verb.
    pub(super) fn values<'a>(&'a self, verb: &'a str) -> impl Iterator<Item = &'a str> {
        self.directives.iter().filter(move |it| it.0 == verb).filter_map(|it| it.1.first()).map(String::as_str)
    }

    pub(super) fn used_modules(&self) -> impl Iterator<Item = PathBuf> {
        self.values("use").map(|path| normalize(&self.folder.join(path)))
    }

    fn replacements(&self) -> impl Iterator<Item = PathBuf> {
        let targets = self.directives.iter().filter(|it| it.0 == "replace").filter_map(|it| it.1.last());
        targets.filter(|target| target.starts_with(['.', '/'])).map(|path| normalize(&self.folder.join(path)))
    }

    /// Whether an `ignore` directive names the folder: from the top if it begins with `./`, and else at any depth.
    fn ignores(&self, folder: &Path) -> bool {
        let above = || folder.ancestors().filter_map(|above| above.strip_prefix(&self.folder).ok());
        self.values("ignore").any(|pattern| match pattern.strip_prefix("./") {
            Some(path) => above().any(|above| above == Path::new(path)),
            None => above().any(|above| above.ends_with(pattern)),
        })
    }
}

impl Modules {
    pub(super) fn read(files: &Snapshot, root: &Path) -> Modules {
        let mut above = files.ancestors_in_reach(root).map(|folder| Manifest::read(files, folder, "go.work"));
        let work = above.find(|work| work.used_modules().any(|module| module.starts_with(root)));
        let folders = work.as_ref().map_or(vec![root.to_owned()], |work| work.used_modules().collect());
        let own: Vec<Manifest> = folders.iter().map(|folder| Manifest::read(files, folder, "go.mod")).collect();
        let replacements = own.iter().chain(&work).flat_map(Manifest::replacements).collect();
        Modules { root: root.to_owned(), own, replacements }
    }

    pub(super) fn folders(&self) -> impl Iterator<Item = &PathBuf> {
        self.own.iter().map(|module| &module.folder)
    }

    /// Whether `./...` leaves the file out.
    pub(super) fn passes_over(&self, file: &Path) -> bool {
        let module =
            self.own.iter().filter(|it| file.starts_with(&it.folder)).max_by_key(|it| it.folder.as_os_str().len());
        let top = module.map_or(&self.root, |module| &module.folder);
        let mut names = file.strip_prefix(top).unwrap_or(file).iter().filter_map(|name| name.to_str());
        names.any(|name| name.starts_with(['.', '_']) || matches!(name, "testdata" | "vendor"))
            || module.zip(file.parent()).is_some_and(|(module, folder)| module.ignores(folder))
    }

    /// The folder of a package, if it is one of these modules'.
    pub(super) fn folder_of(&self, import: &str) -> Option<PathBuf> {
        let folders = self.own.iter().filter_map(|module| {
            let rest = Path::new(import).strip_prefix(module.values("module").next()?).ok()?;
            Some((rest.as_os_str().len(), normalize(&module.folder.join(rest))))
        });
        folders.min().map(|(_, folder)| folder)
    }

    pub(super) fn requires(&self, import: &str) -> bool {
        self.own.iter().flat_map(|module| module.values("require")).any(|module| Path::new(import).starts_with(module))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_ignore_directive_names_a_folder_from_the_top_or_at_any_depth() {
        let module =
            Manifest::parse(Path::new("/m"), "module m\r\nignore ( // old\r\n\t./gen\r\n\t\"web/out\"\r\n)\r\n");
        let ignored = ["gen", "gen/a", "a/gen", "generic", "a/web/out/b", "out"]
            .map(|it| module.ignores(&Path::new("/m").join(it)));
        assert_eq!(ignored, [true, true, false, false, true, false]);
    }
}
