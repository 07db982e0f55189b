//! Gives cargo the user's configuration in the sandbox, where it has a home folder of its own.

use std::fs;
use std::path::{Path, PathBuf};

use toml::{Table, Value};

use crate::base::error::{Error, ErrorKind, Result};
use crate::base::path::normalize;
use crate::base::text::inline_path;
use crate::extension::toolchain::ToolSearch;
use crate::sandbox::{Cache, Policy, short_hash};

/// Cargo reads the first of these that a folder has.
const CONFIGURATION_NAMES: [&str; 2] = ["config", "config.toml"];
/// The keys whose values are folders of sources. `*` is any key or any item.
const SOURCE_FOLDERS: [&[&str]; 4] =
    [&["source", "*", "directory"], &["source", "*", "local-registry"], &["patch", "*", "*", "path"], &["paths", "*"]];
const MAX_INCLUDE_DEPTH: usize = 8;

/// The user's configuration names mirrors and flags that the build needs, but may hold tokens too.
pub(super) fn share(policy: &mut Policy, search: &ToolSearch<'_>, cache: &Cache) -> Result<()> {
    let home = search.variables.folder("CARGO_HOME");
    let own =
        home.and_then(|home| CONFIGURATION_NAMES.iter().map(|it| home.join(it)).find(|it| search.files.exists(it)));
    let mut copy = own.as_ref().map(|file| relocate(file, 0, policy, search, cache)).transpose()?;

    // Cargo also reads the one in each folder above the project, which often includes the user's own.
    for file in search.files.root().ancestors().skip(1).filter_map(|folder| configuration_in(folder.join(".cargo"))) {
        if has_no_secrets(&file) {
            policy.allow_read(&file);
            copy.take_if(|_| own.as_ref().is_some_and(|own| own.canonicalize().ok() == file.canonicalize().ok()));
        } else {
            let message = format!(
                "{} holds a token or is not valid, and this sandbox cannot hide it from cargo: \
                 move tokens to credentials.toml beside it, or on Linux install bubblewrap",
                inline_path(&file)
            );
            policy.needs_hiding.get_or_insert(Error::new(ErrorKind::Sandbox, message));
        }
    }
    cache.write("cargo/config.toml", copy.as_ref().map(String::as_bytes))
}

/// The text of a copy of the file that means the same in another folder. The sources that it names become readable.
fn relocate(file: &Path, depth: usize, policy: &mut Policy, search: &ToolSearch<'_>, cache: &Cache) -> Result<String> {
    let mut table = Value::Table(without_secrets(read_table(file).unwrap_or_default()));
    let folder = file.parent().unwrap_or(file);
    // A project cannot choose what is readable, even if the user keeps cargo's home in it.
    let is_users_own = !file.starts_with(search.files.reach().path());
    for keys in SOURCE_FOLDERS {
        for path in strings_at(&mut table, keys) {
            // Cargo takes a path from the folder above the file's own.
            let full = normalize(&folder.join("..").join(&*path));
            if is_users_own {
                policy.allow_toolchain(&full);
            }
            *path = full.to_string_lossy().into_owned();
        }
    }
    for keys in [&["include", "*"][..], &["include", "*", "path"]] {
        for path in strings_at(&mut table, keys) {
            let included = folder.join(&*path);
            if is_users_own && depth < MAX_INCLUDE_DEPTH && search.files.exists(&included) {
                let text = relocate(&included, depth + 1, policy, search, cache)?;
                *path = format!("{}.toml", short_hash(&included));
                cache.write(&format!("cargo/{path}"), Some(text.as_bytes()))?;
                // Cargo reads the original too, if it lies above the project.
                if has_no_secrets(&included) {
                    policy.allow_read(&included);
                }
            }
        }
    }
    Ok(table.as_table().map(Table::to_string).unwrap_or_default())
}

fn strings_at<'a>(value: &'a mut Value, keys: &[&str]) -> Vec<&'a mut String> {
    let children: Vec<&mut Value> = match (value, keys.first()) {
        (Value::String(text), None) => return vec![text],
        (Value::Array(items), Some(&"*")) => items.iter_mut().collect(),
        (Value::Table(table), Some(&"*")) => table.iter_mut().map(|(_, child)| child).collect(),
        (Value::Table(table), Some(&key)) => table.get_mut(key).into_iter().collect(),
        _ => Vec::new(),
    };
    children.into_iter().flat_map(|child| strings_at(child, &keys[1..])).collect()
}

/// A compiler cache such as sccache cannot work in the sandbox. The override is not set for everyone, because with it
/// cargo forgets what it knows of rustc, and starts it three more times on every run.
pub(super) fn turn_off_wrapper(policy: &mut Policy, search: &ToolSearch<'_>) {
    let folders =
        search.root.ancestors().map(|folder| folder.join(".cargo")).chain(search.variables.folder("CARGO_HOME"));
    let mut tables = folders.filter_map(configuration_in).filter_map(|file| read_table(&file));
    if tables.any(|table| table.get("build").is_some_and(|build| build.get("rustc-wrapper").is_some())) {
        policy.set("RUSTC_WRAPPER", "");
    }
}

fn configuration_in(folder: PathBuf) -> Option<PathBuf> {
    CONFIGURATION_NAMES.iter().map(|name| folder.join(name)).find(|file| file.is_file())
}

fn read_table(file: &Path) -> Option<Table> {
    fs::read_to_string(file).ok()?.parse().ok()
}

fn has_no_secrets(file: &Path) -> bool {
    read_table(file).is_some_and(|table| without_secrets(table.clone()) == table)
}

fn without_secrets(mut table: Table) -> Table {
    let is_secret = |key: &str, value: &Value| match key {
        "token" | "secret-key" => true,
        "proxy" => value.as_str().is_some_and(|address| address.contains('@')),
        _ => false,
    };
    table.retain(|key, value| !is_secret(key, value));
    for inner in table.iter_mut().filter_map(|(_, value)| value.as_table_mut()) {
        *inner = without_secrets(std::mem::take(inner));
    }
    table
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_configuration_keeps_its_mirrors_and_loses_its_tokens() {
        let kept =
            "source.crates-io.replace-with = 'mirror'\nregistries.mirror.index = 'sparse+https://example.org/'\n";
        let secrets = "registries.mirror.token = 'a'\nregistry.token = 'b'\nhttp.proxy = 'me:c@example.org'\n";
        let filtered = without_secrets(format!("{kept}{secrets}").parse().unwrap());
        assert_eq!(filtered, format!("registry = {{}}\nhttp = {{}}\n{kept}").parse().unwrap());
    }
}
