//! Parses paths, `path:line:column` and targets as people type them. `root` is always the workspace root.

use std::path::Path;

use crate::base::Failure;
use crate::protocol::Target;

/// `path:line:column`, or a name with perhaps the `path` or `path:line` that it is `within`.
pub(super) fn parse_target(text: &str, within: Option<&str>, root: &Path) -> Result<Target, Failure> {
    let (path, line, character) = split_location(text);
    if line.is_none() {
        let mut target = Target { symbol: Some(text.to_owned()), ..Target::default() };
        if let Some(within) = within {
            let (path, line, _) = split_location(within);
            target.file_path = Some(resolve_path(path, root));
            target.line = line;
        }
        return Ok(target);
    }
    if within.is_some() {
        return Err(Failure::new(format!("--in goes with a name, and {text} is a position: give one of the two")));
    }
    if character.is_none() {
        return Err(Failure::new(format!("{text} has no column: add `:COLUMN`, or write `NAME --in {text}`")));
    }
    Ok(Target { symbol: None, file_path: Some(resolve_path(path, root)), line, character })
}

/// `path:line`. A column, as in a pasted diagnostic, is ignored.
pub(super) fn parse_line(text: &str, root: &Path) -> Result<(String, u32), Failure> {
    match split_location(text) {
        (path, Some(line), _) => Ok((resolve_path(path, root), line)),
        (_, None, _) => Err(Failure::new(format!("{text} has no line: write it as path:line"))),
    }
}

/// A path is relative to the workspace root, as answers print it. One that exists only relative to the working
/// folder, as a shell completes it, is made absolute.
pub(super) fn resolve_path(path: &str, root: &Path) -> String {
    if !root.join(path).exists()
        && let Ok(absolute) = std::path::absolute(path)
        && absolute.exists()
        && let Some(absolute) = absolute.to_str()
    {
        return absolute.to_owned();
    }
    path.to_owned()
}

/// The new path does not exist yet, so it is read from the same folder as the old one.
pub(super) fn resolve_move(path: &str, new_path: &str, root: &Path) -> (String, String) {
    let resolved = resolve_path(path, root);
    let absolute = std::path::absolute(new_path).ok().filter(|_| resolved != path);
    (resolved, absolute.as_deref().and_then(Path::to_str).unwrap_or(new_path).to_owned())
}

/// The path, line and column of `path`, `path:line` or `path:line:column`. A colon may follow the numbers.
fn split_location(text: &str) -> (&str, Option<u32>, Option<u32>) {
    let Some((rest, last)) = split_number(text.strip_suffix(':').unwrap_or(text)) else { return (text, None, None) };
    match split_number(rest) {
        Some((path, line)) => (path, Some(line), Some(last)),
        None => (rest, Some(last), None),
    }
}

fn split_number(text: &str) -> Option<(&str, u32)> {
    let (rest, number) = text.rsplit_once(':')?;
    Some((rest, number.parse().ok()?))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_qualified_name_is_not_taken_for_a_position() {
        let parse = |text, within| parse_target(text, within, Path::new("."));
        assert_eq!(
            parse("Parser::new", Some("a:b.rs:7")).unwrap(),
            Target {
                symbol: Some("Parser::new".into()),
                file_path: Some("a:b.rs".into()),
                line: Some(7),
                character: None
            }
        );
        assert_eq!(
            parse("src/a.rs:3:14:", None).unwrap(),
            Target { symbol: None, file_path: Some("src/a.rs".into()), line: Some(3), character: Some(14) }
        );
        assert!(parse("src/a.rs:3", None).unwrap_err().message.contains("NAME --in src/a.rs:3"));
    }
}
