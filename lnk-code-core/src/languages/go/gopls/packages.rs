//! Which packages gopls has. When a `go list` fails after the first, it drops those that it was loading, and
//! checks the rest as if they were all.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use crate::base::deadline::{Outcome, unless_refused};
use crate::base::path::file_name;
use crate::lsp::Connection;
use crate::lsp::uri;

const PACKAGES: &str = "gopls.packages";

/// Whether it is 0.17 or later, which lists its packages and answers a pull. It announces only the first.
pub(super) fn is_recent(server: Connection<'_>) -> bool {
    server.client.info().is_some_and(|info| info.offers_command(PACKAGES))
}

/// A folder's code and its two kinds of tests are loaded, and dropped, apart.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct Package {
    folder: PathBuf,
    has_tests: bool,
    is_external: bool,
}

impl Package {
    pub(super) fn of(file: &Path, name: &str) -> Package {
        let has_tests = file_name(file).ends_with("_test.go");
        let is_external = has_tests && name.ends_with("_test");
        Package { folder: file.parent().unwrap_or(file).to_owned(), has_tests, is_external }
    }

    fn listed(package: &Value, modules: &Value) -> Option<Package> {
        let (path, module) = (package["Path"].as_str()?, package["ModulePath"].as_str()?);
        let tested = package["ForTest"].as_str().filter(|tested| !tested.is_empty());
        let manifest = uri::to_path(modules[module]["GoMod"].as_str()?)?;
        let folder = manifest.parent()?.join(Path::new(tested.unwrap_or(path)).strip_prefix(module).ok()?);
        Some(Package { folder, has_tests: tested.is_some(), is_external: tested.is_some_and(|tested| tested != path) })
    }
}

/// The packages that it lists under its root. With no module it lists none.
pub(super) fn listed(server: Connection<'_>) -> Outcome<HashSet<Package>> {
    let everything = json!([{"Files": [uri::from_path(&server.client.root)], "Recursive": true}]);
    let reply = unless_refused(server.send_command(PACKAGES, everything).wait())?.unwrap_or_default();
    let packages = reply["Packages"].as_array().into_iter().flatten();
    Ok(packages.filter_map(|package| Package::listed(package, &reply["Module"])).collect())
}

/// Whether the file is in a package. If it has none, gopls first tries to load one.
pub(super) fn has_package(server: Connection<'_>, file: &Path) -> Outcome<bool> {
    let imports = server.send_command("gopls.list_imports", json!([{"URI": uri::from_path(file)}]));
    Ok(unless_refused(imports.wait())?.is_some())
}

/// As [`has_package`], for a file that ought to have one: if not, the next call loads the project again.
pub(super) fn is_loaded(server: Connection<'_>, file: &Path) -> Outcome<bool> {
    let is_loaded = has_package(server, file)?;
    if !is_loaded {
        server.client.state().note_load_failure();
    }
    Ok(is_loaded)
}

/// Whether a folder between the file and its module has a name that no import path may hold.
pub(super) fn is_in_unfit_folder(root: &Path, file: &Path) -> bool {
    let is_fit = |name: &str| name.chars().all(|c| c.is_ascii_alphanumeric() || "-._~+".contains(c));
    let folders = || file.ancestors().skip(1).take_while(|folder| folder.starts_with(root) && *folder != root);
    let unfit = folders().position(|folder| !is_fit(file_name(folder)));
    unfit.is_some_and(|unfit| !folders().take(unfit + 1).any(|folder| folder.join("go.mod").exists()))
}
