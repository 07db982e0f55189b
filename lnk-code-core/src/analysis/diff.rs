//! Writes changes as a unified diff that `git apply` takes, byte for byte.

use std::fmt::Write;
use std::ops::Range;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use crate::base::line_diff::changed_lines;

const CONTEXT_LINES: u32 = 3;

/// A file's path and text on each side. One side is missing if it is created or deleted.
pub(crate) struct FileChange {
    pub(crate) before: Option<(PathBuf, String)>,
    pub(crate) after: Option<(PathBuf, String)>,
}

/// Plain headers are read relative to the working folder, and git's own relative to the repository, whose top is
/// `prefix` above it. Git's are used only where plain ones cannot say it, and last, since they would swallow plain ones.
pub(crate) fn unified(changes: &[FileChange], prefix: &Path) -> String {
    let (mut plain, mut extended) = (String::new(), String::new());
    for FileChange { before, after } in changes {
        let (old, new) = (before.as_ref().map_or("", |(_, text)| text), after.as_ref().map_or("", |(_, text)| text));
        let (from, to) = (before.as_ref().map(|(path, _)| &**path), after.as_ref().map(|(path, _)| &**path));
        let header = |a: &Path, b: &Path| {
            format!("diff --git {} {}\n", quoted("a/", &prefix.join(a)), quoted("b/", &prefix.join(b)))
        };
        match (from, to) {
            (Some(from), Some(to)) if from != to => {
                let (source, target) = (prefix.join(from), prefix.join(to));
                extended += &format!(
                    "{}rename from {}\nrename to {}\n",
                    header(from, to),
                    quoted("", &source),
                    quoted("", &target)
                );
                extended += &hunks(Some(&source), Some(&target), old, new);
            }
            (None, Some(path)) if new.is_empty() => {
                extended += &format!("{}new file mode 100644\n", header(path, path))
            }
            (Some(path), None) if old.is_empty() => {
                extended += &format!("{}deleted file mode 100644\n", header(path, path))
            }
            _ => plain += &hunks(from, to, old, new),
        }
    }
    plain + &extended
}

fn hunks(from: Option<&Path>, to: Option<&Path>, old: &str, new: &str) -> String {
    if old == new {
        return String::new();
    }
    let name = |side, path: Option<&Path>| path.map_or_else(|| "/dev/null".to_owned(), |path| quoted(side, path));
    let mut diff = format!("--- {}\n+++ {}\n", name("a/", from), name("b/", to));
    // To git, only a line feed ends a line.
    let (old, new): (Vec<_>, Vec<_>) = (old.split_inclusive('\n').collect(), new.split_inclusive('\n').collect());
    let changes = changed_lines(&old, &new);
    for hunk in changes.chunk_by(|first, next| next.before.start - first.before.end <= 2 * CONTEXT_LINES) {
        let (Some(first), Some(last)) = (hunk.first(), hunk.last()) else { continue };
        let above = first.before.start.min(CONTEXT_LINES);
        let below = (old.len() as u32 - last.before.end).min(CONTEXT_LINES);
        let before = first.before.start - above..last.before.end + below;
        let after = first.after.start - above..last.after.end + below;
        let _ = writeln!(diff, "@@ -{} +{} @@", header_range(&before), header_range(&after));
        let mut written = before.start;
        for change in hunk {
            write_lines(&mut diff, ' ', &old, written..change.before.start);
            write_lines(&mut diff, '-', &old, change.before.clone());
            write_lines(&mut diff, '+', &new, change.after.clone());
            written = change.before.end;
        }
        write_lines(&mut diff, ' ', &old, written..before.end);
    }
    diff
}

/// An empty range is named by the line before it.
fn header_range(lines: &Range<u32>) -> String {
    match lines.len() {
        0 => format!("{},0", lines.start),
        1 => lines.end.to_string(),
        count => format!("{},{count}", lines.start + 1),
    }
}

fn write_lines(diff: &mut String, sign: char, lines: &[&str], range: Range<u32>) {
    for line in &lines[range.start as usize..range.end as usize] {
        diff.push(sign);
        diff.push_str(line);
        if !line.ends_with('\n') {
            diff.push_str("\n\\ No newline at end of file\n");
        }
    }
}

/// Git's quoting, which is C's.
fn quoted(side: &str, path: &Path) -> String {
    let bytes = path.as_os_str().as_bytes();
    let is_plain = |byte: &u8| byte.is_ascii_graphic() && !matches!(byte, b'"' | b'\\');
    let escape = |byte: &u8| {
        if is_plain(byte) || *byte == b' ' { char::from(*byte).to_string() } else { format!("\\{byte:03o}") }
    };
    let name: String = bytes.iter().map(escape).collect();
    if bytes.iter().all(is_plain) { format!("{side}{name}") } else { format!("\"{side}{name}\"") }
}

#[cfg(test)]
mod tests {
    use std::fs;
    use std::process::Command;

    use super::*;

    #[test]
    fn git_applies_random_changes_from_a_subfolder_of_its_repository() {
        let repository = tempfile::tempdir().unwrap();
        let git = |arguments: &[&str], folder: &Path| {
            Command::new("git").args(arguments).current_dir(folder).output().unwrap()
        };
        assert!(git(&["init"], repository.path()).status.success());
        for seed in 0..60 {
            let mut random = fastrand::Rng::with_seed(seed);
            let prefix = PathBuf::from(format!("case {seed}"));
            let folder = repository.path().join(&prefix);
            fs::create_dir(&folder).unwrap();
            let pieces = ["a\n", "b\r\n", "\n", "\u{feff}", "c\rd\n", "-- e\n", "é"];
            let text = |random: &mut fastrand::Rng| {
                (0..random.usize(0..12)).map(|_| random.choice(pieces).unwrap()).collect::<String>()
            };
            let change = |(index, name): (usize, &str)| {
                let (old, new) = ((PathBuf::from(name), text(&mut random)), text(&mut random));
                let (before, after) = match random.u8(0..4) {
                    0 => (None, Some((old.0, new))),
                    1 => (Some(old), None),
                    2 => (Some(old), Some((PathBuf::from(format!("new/{index} é")), new))),
                    _ => {
                        // Enough shared lines between two changes to make one hunk or two.
                        let shared: String = (0..random.usize(0..10)).map(|line| format!("{line}\n")).collect();
                        let before = (old.0.clone(), [&*old.1, &shared, &old.1].concat());
                        (Some(before), Some((old.0, [&*new, &shared, &new, "x"].concat())))
                    }
                };
                FileChange { before, after }
            };
            let changes: Vec<_> = ["plain.rs", "with space", "q\"é\t.py"].into_iter().enumerate().map(change).collect();
            for (path, text) in changes.iter().flat_map(|change| &change.before) {
                fs::write(folder.join(path), text).unwrap();
            }
            let diff = unified(&changes, &prefix);
            fs::write(repository.path().join("patch"), &diff).unwrap();
            let applied = git(&["apply", "../patch"], &folder);
            assert!(applied.status.success(), "seed {seed}: {}\n{diff}", String::from_utf8_lossy(&applied.stderr));
            for FileChange { before, after } in &changes {
                let read = |(path, _): &(PathBuf, String)| fs::read_to_string(folder.join(path)).ok();
                assert_eq!(
                    after.as_ref().or(before.as_ref()).and_then(read),
                    after.clone().map(|(_, text)| text),
                    "seed {seed}\n{diff}"
                );
            }
        }
    }
}
