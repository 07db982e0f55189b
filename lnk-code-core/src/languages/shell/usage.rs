//! How the project runs shellcheck: on which scripts, and with which options. A script that its own check leaves out,
//! or a comment that it does not ask for, is not its error.

use std::path::{Path, PathBuf};

use globset::Glob;

use crate::base::path::{extension, normalize};
use crate::vfs::Snapshot;

/// Files that may run it, besides those in `.github/workflows`.
const RECIPES: [&str; 4] = [".pre-commit-config.yaml", ".gitlab-ci.yml", "Makefile", "justfile"];

/// The options that decide what is reported, in their short and long forms.
const OPTIONS: [(&str, &str); 4] = [("-S", "--severity"), ("-e", "--exclude"), ("-s", "--shell"), ("-o", "--enable")];

#[derive(Debug, Default, PartialEq)]
pub(super) struct Usage {
    pub(super) options: Vec<String>,
    /// Patterns from the project's root. Empty if it takes every script, or if that cannot be told.
    scripts: Vec<String>,
}

/// Each way in which a project in this folder runs it.
pub(super) fn find(files: &Snapshot, folder: &Path) -> Vec<Usage> {
    recipes(files, folder).iter().flat_map(|file| files.read_configuration(file)).flat_map(|text| read(&text)).collect()
}

/// The first file that runs it, written as a mark is.
pub(super) fn sign(files: &Snapshot, folder: &Path) -> Option<String> {
    let runs_it = |file: &PathBuf| files.read_configuration(file).is_ok_and(|text| !read(&text).is_empty());
    let recipe = recipes(files, folder).into_iter().find(runs_it)?;
    Some(format!("{}:shellcheck", recipe.strip_prefix(folder).ok()?.display()))
}

fn recipes(files: &Snapshot, folder: &Path) -> Vec<PathBuf> {
    let mut recipes: Vec<PathBuf> = files.children(&folder.join(".github/workflows"));
    recipes.retain(|file| matches!(extension(file), "yml" | "yaml"));
    recipes.sort();
    recipes.extend(RECIPES.map(|name| folder.join(name)));
    recipes
}

fn read(text: &str) -> Vec<Usage> {
    let text = text.replace("\r\n", "\n").replace("\\\n", " ");
    let lines: Vec<&str> = text.lines().map(str::trim).filter(|line| !line.starts_with('#')).collect();
    let mut all = Vec::new();
    for (index, line) in lines.iter().enumerate().filter(|(_, line)| line.contains("shellcheck")) {
        let line = line.trim_start_matches(['-', ' ', '@']);
        if line.starts_with("uses:") || line.starts_with("id:") {
            // The settings of an action or a hook run to the next item of the list.
            let is_setting = |line: &&&str| !line.starts_with("- ") || line.starts_with("- -");
            all.push(of_settings(
                &lines[index + 1..].iter().take_while(is_setting).take(12).copied().collect::<Vec<_>>(),
            ));
        } else if !line.starts_with("name:") {
            all.extend(of_command(line));
        }
    }
    all
}

fn of_settings(lines: &[&str]) -> Usage {
    let mut usage = Usage::default();
    let text =
        lines.join(" ").replace(['"', '\'', '[', ']'], " ").replace(", ", " ").replace("severity:", "--severity");
    let mut words = text.split_whitespace();
    while let Some(word) = words.next() {
        if word == "scandir:" {
            usage.scripts.extend(words.next().map(|folder| format!("{folder}/**")));
        }
        usage.options.extend(option(word, &mut words));
    }
    usage
}

/// `None` if the line only mentions it, as one that installs it does.
fn of_command(line: &str) -> Option<Usage> {
    let words = shlex::split(line)?;
    let at = words.iter().position(|word| word == "shellcheck")?;
    let is_install = |word: &String| matches!(word.as_str(), "install" | "add" | "which" | "-v" | "echo");
    let is_target = at == words.len() - 1 && !words.iter().any(|word| word == "xargs")
        || words[0].ends_with(':') && words[0] != "run:";
    if words[..at].iter().any(is_install) || is_target || words.iter().any(|word| word == "--version") {
        return None;
    }
    let mut usage = Usage::default();
    let mut rest = words[at + 1..].iter().map(String::as_str).take_while(|word| !["&&", "||", "|", ";"].contains(word));
    while let Some(word) = rest.next() {
        match option(word, &mut rest) {
            Some(option) => usage.options.push(option),
            None if matches!(word, "-f" | "--format" | "-P") => drop(rest.next()),
            None if !word.starts_with('-') => usage.scripts.push(word.to_owned()),
            None => {}
        }
    }
    // The scripts come from a search or a variable. All that shows then is whether they are found by their extension.
    if usage.scripts.is_empty() || usage.scripts.iter().any(|word| word.contains(['$', '{', '`'])) {
        usage.scripts =
            ["*.sh", "*.bash"].iter().filter(|it| line.contains(*it)).map(|it| format!("**/{it}")).collect();
    }
    Some(usage)
}

/// In its long form, if the word is one of [`OPTIONS`]. Its value may be the next word.
fn option<'a>(word: &'a str, rest: &mut impl Iterator<Item = &'a str>) -> Option<String> {
    let matches =
        |&(short, long): &(&str, &'static str)| Some((long, word.strip_prefix(long).or(word.strip_prefix(short))?));
    let (long, value) = OPTIONS.iter().find_map(matches)?;
    let value = if value.is_empty() { rest.next()? } else { value.trim_start_matches('=') };
    value.chars().all(|c| c.is_ascii_alphanumeric() || ",-".contains(c)).then(|| format!("{long}={value}"))
}

impl Usage {
    pub(super) fn takes(&self, relative: &Path) -> bool {
        let matches = |pattern: &String| {
            let glob = Glob::new(&normalize(Path::new(pattern)).to_string_lossy());
            glob.is_ok_and(|glob| glob.compile_matcher().is_match(relative))
        };
        self.scripts.is_empty() || self.scripts.iter().any(matches)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn shown(text: &str) -> Vec<String> {
        read(text).into_iter().map(|usage| [usage.options, usage.scripts].concat().join(" ")).collect()
    }

    #[test]
    fn a_mention_is_no_use() {
        let text = "# shellcheck x\n- name: Run shellcheck here\n- run: apt install shellcheck jq\n\
            - run: actionlint -shellcheck=\nshellcheck:\nlint: shellcheck other\n  shellcheck --version";
        assert_eq!(shown(text), [""; 0]);
    }

    #[test]
    fn a_command_an_action_and_a_hook_give_their_options_and_scripts() {
        let text = "- run: shellcheck -x -S warning -e SC1,SC2 ./bin/*.sh && ls\n\
            - run: find . -name '*.sh' | xargs shellcheck\n\
            - uses: x/action-shellcheck@2\n  with:\n    severity: error\n    scandir: './ci'\n\
            - id: shellcheck\n  args: [\"--exclude=SC3\"]\n- id: other\n  args: [-e, x]";
        let expected =
            ["--severity=warning --exclude=SC1,SC2 ./bin/*.sh", "**/*.sh", "--severity=error ./ci/**", "--exclude=SC3"];
        assert_eq!(shown(text), expected);
    }
}
