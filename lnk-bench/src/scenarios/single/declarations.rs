//! A project's declarations and their qualified names, from the server's own outline of each file.

use std::path::Path;

use anyhow::Result;
use lnk_testkit::{Language, Occurrence, Place};
use serde_json::Value;

use crate::subjects::bare_client::BareSession;

/// LSP's kinds for a class, an enum, an interface and a struct.
const TYPES: [u64; 4] = [5, 10, 11, 23];
/// For a method and a function.
const FUNCTIONS: [u64; 2] = [6, 12];
/// For a module, and for what rust-analyzer calls an `impl`.
const CONTAINERS: [u64; 2] = [2, 19];

pub(super) struct Declaration {
    /// As a programmer would write it: `Parser::new`, `Console.print`.
    pub(super) qualified: String,
    pub(super) at: Occurrence,
    pub(super) is_top_level: bool,
}

/// Every type, function and method, but none inside a function.
pub(super) fn list(client: &mut BareSession, language: Language, sources: &[String]) -> Result<Vec<Declaration>> {
    let mut found = Vec::new();
    for path in sources {
        collect(&client.outline(path)?, language, path, None, &mut found);
    }
    Ok(found)
}

fn collect(symbols: &Value, language: Language, path: &str, container: Option<&str>, found: &mut Vec<Declaration>) {
    for symbol in symbols.as_array().into_iter().flatten() {
        let (kind, name) = (symbol["kind"].as_u64().unwrap_or(0), symbol["name"].as_str().unwrap_or_default());
        let start = |key| u32::try_from(symbol["selectionRange"]["start"][key].as_u64()?).ok()?.checked_add(1);
        if (TYPES.contains(&kind) || FUNCTIONS.contains(&kind))
            && is_identifier(name)
            && let (Some(line), Some(column)) = (start("line"), start("character"))
        {
            let separator = if language == Language::Rust { "::" } else { "." };
            let qualifier = container.or_else(|| module(language, path));
            found.push(Declaration {
                qualified: qualifier
                    .map_or_else(|| name.to_owned(), |qualifier| format!("{qualifier}{separator}{name}")),
                at: Occurrence { name: name.into(), place: Place::new(path, line), column },
                is_top_level: container.is_none(),
            });
        }
        if (TYPES.contains(&kind) || CONTAINERS.contains(&kind)) && is_identifier(own_type(name)) {
            collect(&symbol["children"], language, path, Some(own_type(name)), found);
        }
    }
}

/// The name by which other files know this one. TypeScript has none: its imports name paths.
fn module(language: Language, path: &str) -> Option<&str> {
    let path = Path::new(path);
    match path.file_stem()?.to_str()? {
        _ if language == Language::TypeScript => None,
        "lib" => None,
        "mod" | "__init__" => path.parent()?.file_name()?.to_str(),
        stem => Some(stem),
    }
}

/// `Parser` for `impl<T> Trait for ast::Parser<T>`. Any other name is its own.
fn own_type(name: &str) -> &str {
    let target = name.rsplit_once(" for ").map(|(_, target)| target).or_else(|| name.strip_prefix("impl "));
    target.and_then(|target| target.split('<').next()?.rsplit("::").next()).unwrap_or(name)
}

fn is_identifier(name: &str) -> bool {
    !name.is_empty() && name.chars().all(|c| c.is_alphanumeric() || c == '_')
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn symbol(name: &str, kind: u64, children: &[Value]) -> Value {
        json!({"name": name, "kind": kind, "selectionRange": {"start": {"line": 0, "character": 0}}, "children": children})
    }

    #[test]
    fn methods_take_their_type_functions_their_module_and_locals_are_left_out() {
        let outline = json!([
            symbol("parse", 12, &[symbol("helper", 12, &[])]),
            symbol("impl Display for ast::Parser<'a>", 19, &[symbol("fmt", 6, &[])]),
        ]);
        let mut found = Vec::new();
        collect(&outline, Language::Rust, "src/ast/mod.rs", None, &mut found);
        assert_eq!(found.iter().map(|it| it.qualified.as_str()).collect::<Vec<_>>(), ["ast::parse", "Parser::fmt"]);
    }
}
