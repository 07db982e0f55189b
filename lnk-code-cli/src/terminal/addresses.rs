//! Targets as people type them.

use std::path::Path;

use crate::failure::Failure;
use crate::tools::Arguments;

/// `path:line:column`, or a name with perhaps the `path` or `path:line` that it is in.
pub(crate) fn target(target: &str, within: Option<&str>) -> Result<Arguments, Failure> {
    match (place(target), within) {
        (Arguments { line: None, .. }, within) => {
            Ok(Arguments { symbol: Some(target.to_owned()), character: None, ..within.map(place).unwrap_or_default() })
        }
        (position @ Arguments { character: Some(_), .. }, None) => Ok(position),
        (_, None) => Err(Failure::new(format!("{target} has no column: add `:COLUMN`, or write `NAME --in {target}`"))),
        (_, Some(_)) => {
            Err(Failure::new(format!("--in goes with a name, and {target} is a place: give one of the two")))
        }
    }
}

/// `path:line`. A column, as in a pasted diagnostic, does no harm.
pub(crate) fn line(text: &str) -> Result<Arguments, Failure> {
    let place = Arguments { character: None, ..place(text) };
    place.line.map(|_| place).ok_or_else(|| Failure::new(format!("{text} has no line: write it as path:line")))
}

fn place(text: &str) -> Arguments {
    fn number_off(text: &str) -> Option<(&str, u32)> {
        let (rest, number) = text.rsplit_once(':')?;
        Some((rest, number.parse().ok()?))
    }
    let (path, line, character) = match number_off(text.strip_suffix(':').unwrap_or(text)) {
        None => (text, None, None),
        Some((rest, last)) => {
            number_off(rest).map_or((rest, Some(last), None), |(path, line)| (path, Some(line), Some(last)))
        }
    };
    Arguments { file_path: Some(path.to_owned()), line, character, ..Arguments::default() }
}

/// A path is relative to the files folder, as answers print it. One that a shell completed from elsewhere works too.
pub(super) fn anchored(path: String, folder: &Path) -> String {
    let from_here =
        std::path::absolute(&path).ok().filter(|from_here| from_here.exists() && !folder.join(&path).exists());
    from_here.and_then(|from_here| from_here.into_os_string().into_string().ok()).unwrap_or(path)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_qualified_name_is_not_taken_for_a_place() {
        let name = target("Parser::new", Some("a:b.rs:7")).unwrap();
        assert_eq!(
            (name.symbol.unwrap(), name.file_path.unwrap(), name.line),
            ("Parser::new".into(), "a:b.rs".into(), Some(7))
        );
        let position = target("src/a.rs:3:14:", None).unwrap();
        assert_eq!(
            (position.file_path.unwrap(), position.line, position.character),
            ("src/a.rs".into(), Some(3), Some(14))
        );
        assert!(target("src/a.rs:3", None).err().unwrap().message.contains("NAME --in src/a.rs:3"));
    }
}
