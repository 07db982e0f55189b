//! Adds a readable path to the user's file, and keeps the rest of it as it is written.

use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use toml_edit::{Array, DocumentMut, value};

use super::{Config, from_home};
use crate::base::environment::Environment;
use crate::base::error::{Error, ErrorKind, Result};
use crate::base::text::inline_path;

/// What [`Config::allow`] did.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Allowed {
    /// The full path that servers may read.
    pub path: PathBuf,
    /// The user's file.
    pub file: PathBuf,
    /// `false` if the file granted it already.
    pub was_added: bool,
}

impl Config {
    /// Lets the servers of every project read `path` from now on, by adding it to `read` in the user's file.
    ///
    /// `file` is that file, if it is not the usual one. The home folder, and any above it, is refused.
    pub fn allow(path: impl AsRef<Path>, file: Option<&Path>) -> Result<Allowed> {
        let path = grantable(path.as_ref())?;
        let Some(file) = file.map(Path::to_owned).or_else(Config::usual_file) else {
            return Err(Error::new(ErrorKind::Configuration, "there is no folder for your configuration: set HOME"));
        };
        let refuse = |why: &dyn std::fmt::Display| {
            Error::new(ErrorKind::Configuration, format!("cannot add to {}: {why}", inline_path(&file)))
        };
        let text = match fs::metadata(&file) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => String::new(),
            Ok(metadata) if !metadata.is_file() => return Err(refuse(&"it is not a regular file")),
            _ => fs::read_to_string(&file).map_err(|error| refuse(&error))?,
        };
        let name = path.to_str().ok_or_else(|| refuse(&"the path is not UTF-8"))?;
        let changed = with_readable(&text, name).map_err(|why| refuse(&why))?;
        if let Some(changed) = &changed {
            replace(&file, changed).map_err(|error| refuse(&error))?;
        }
        Ok(Allowed { path, file, was_added: changed.is_some() })
    }
}

/// Links are kept, since the sandbox must show them too.
fn grantable(path: &Path) -> Result<PathBuf> {
    let refuse = |why: &dyn std::fmt::Display| {
        Error::new(ErrorKind::InvalidArgument, format!("cannot allow {}: {why}", inline_path(path)))
    };
    let path = path.to_str().map_or_else(|| path.to_owned(), from_home);
    let real = path.canonicalize().map_err(|error| refuse(&error))?;
    if Environment::current().contains_home(&real) {
        return Err(refuse(&"servers could then read all your files. Name the folder that they need"));
    }
    // A relative path may lead through the project, which can point a link of its own anywhere.
    Ok(if path.is_absolute() { path.components().collect() } else { real })
}

/// `None` if the text grants the path already.
fn with_readable(text: &str, path: &str) -> Result<Option<String>, &'static str> {
    let mut document: DocumentMut = text.parse().map_err(|_| "it is not valid TOML. `doctor` gives the line")?;
    let read =
        document.entry("read").or_insert(value(Array::new())).as_array_mut().ok_or("its `read` is not a list")?;
    if read.iter().filter_map(|granted| granted.as_str()).any(|granted| from_home(granted) == Path::new(path)) {
        return Ok(None);
    }
    read.push(path);
    let changed = document.to_string();
    Ok(Some(if text.contains("\r\n") { changed.replace("\r\n", "\n").replace('\n', "\r\n") } else { changed }))
}

/// In one step, so that nobody reads half of it. A link to the file stays a link.
fn replace(file: &Path, text: &str) -> io::Result<()> {
    let file = file.canonicalize().or_else(|_| std::path::absolute(file))?;
    let folder = file.parent().unwrap_or(&file);
    fs::create_dir_all(folder)?;
    let mut new = tempfile::NamedTempFile::new_in(folder)?;
    new.write_all(text.as_bytes())?;
    if let Ok(metadata) = file.metadata() {
        new.as_file().set_permissions(metadata.permissions())?;
    }
    new.persist(file)?;
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_path_goes_to_the_top_table_and_all_else_is_kept() {
        let added = |text: &str| with_readable(text, "/b").map(Option::unwrap_or_default);
        assert_eq!(added("").unwrap(), "read = [\"/b\"]\n");
        assert_eq!(added("read = ['/a'] # mine\r\n").unwrap(), "read = ['/a', \"/b\"] # mine\r\n");
        assert_eq!(
            added("# go\n[languages.go]\nroots = []\n").unwrap(),
            "read = [\"/b\"]\n# go\n[languages.go]\nroots = []\n"
        );
        assert_eq!(added("\u{feff}read = ['/b/']").unwrap(), "");
        assert!(added("read = '/a'").is_err() && added("[").is_err());
    }
}
