//! A TOML file whose every error gives a line.

use std::ops::Range;
use std::path::Path;

use serde::de::DeserializeOwned;
use toml::Spanned;
use toml::de::{DeTable, DeValue};

use crate::base::error::{Error, ErrorKind, Result};
use crate::base::text::{inline, inline_path};

/// The keys that the table at a path may have, or `None` if it may have any.
pub(crate) type Schema<'a> = &'a dyn Fn(&[&str]) -> Option<Vec<&'a str>>;

pub(crate) struct Document {
    name: String,
    text: String,
}

impl Document {
    pub(crate) fn new(file: &Path, text: String) -> Document {
        Document { name: inline_path(file), text }
    }

    pub(crate) fn parse<T: DeserializeOwned>(&self, schema: Schema<'_>) -> Result<T> {
        // The parser's words can quote the file, which may be a project's.
        let refuse = |why: &str, error: toml::de::Error| {
            self.error(error.span().unwrap_or_default(), why).quoting(error.message())
        };
        let table = DeTable::parse(&self.text).map_err(|error| refuse("this is not valid TOML", error))?;
        self.check_keys(table.get_ref(), &[], schema)?;
        T::deserialize(toml::Deserializer::from(table))
            .map_err(|error| refuse("this value does not fit its key", error))
    }

    fn check_keys(&self, table: &DeTable, path: &[&str], schema: Schema<'_>) -> Result<()> {
        for (key, value) in table {
            let name: &str = key.get_ref();
            if let Some(known) = schema(path).filter(|known| !known.contains(&name)) {
                let advice = match known[..] {
                    [only] => format!("the only key here is `{only}`"),
                    _ => format!("the nearest is `{}`, of {}", nearest(name, known.iter().copied()), known.join(", ")),
                };
                return Err(self.error(key.span(), &format!("`{}` is not a known key: {advice}", inline(name))));
            }
            if let DeValue::Table(inner) = value.get_ref() {
                self.check_keys(inner, &[path, &[name]].concat(), schema)?;
            }
        }
        Ok(())
    }

    /// Converts a string of the file, and puts its line before what `convert` has against it.
    pub(crate) fn read<T>(&self, text: &Spanned<String>, convert: impl Fn(&str) -> Result<T, String>) -> Result<T> {
        convert(text.get_ref()).map_err(|why| self.error(text.span(), &why))
    }

    pub(crate) fn error(&self, span: Range<usize>, why: &str) -> Error {
        let line = self.text.bytes().take(span.start).filter(|&byte| byte == b'\n').count() + 1;
        Error::new(ErrorKind::Configuration, format!("{}:{line}: {why}", self.name))
    }
}

pub(crate) fn nearest<'a>(name: &str, known: impl Iterator<Item = &'a str>) -> &'a str {
    let name = inline(name);
    let likeness = |known: &str| strsim::jaro_winkler(&name, known);
    known.max_by(|a, b| likeness(a).total_cmp(&likeness(b))).unwrap_or_default()
}
