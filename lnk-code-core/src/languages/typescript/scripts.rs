//! How a package's scripts run a program. They are only read, to learn what the project's own command checks.

use super::packages::Package;
use crate::lsp::json::string;

/// The arguments of one run of a program.
#[derive(Clone, Debug, Default, PartialEq)]
pub(super) struct Arguments(pub(super) Vec<String>);

impl Arguments {
    pub(super) fn has(&self, flags: &[&str]) -> bool {
        self.0.iter().any(|word| flags.contains(&word.as_str()))
    }

    /// The values of an option, each after a space or an `=`.
    pub(super) fn values(&self, flags: &[&str]) -> Vec<&str> {
        let mut values = Vec::new();
        for (index, word) in self.0.iter().enumerate() {
            match word.split_once('=') {
                Some((flag, value)) if flags.contains(&flag) => values.push(value),
                None if flags.contains(&word.as_str()) => values.extend(self.0.get(index + 1).map(String::as_str)),
                _ => {}
            }
        }
        values
    }

    /// Only these options, in their order. Each of the `settings` has a value.
    pub(super) fn only(&self, flags: &[&str], settings: &[&str]) -> Arguments {
        let is_kept = |&(index, word): &(usize, &String)| {
            flags.contains(&word.as_str())
                || settings.contains(&word.split('=').next().unwrap_or_default())
                || (index > 0 && settings.contains(&self.0[index - 1].as_str()))
        };
        Arguments(self.0.iter().enumerate().filter(is_kept).map(|(_, word)| word.clone()).collect())
    }

    /// The words that are neither options nor the values of those `with_values`.
    pub(super) fn operands(&self, with_values: &[&str]) -> Vec<&str> {
        let follows_option = |index: usize| index > 0 && with_values.contains(&self.0[index - 1].as_str());
        let words = self.0.iter().enumerate().filter(|(index, word)| !word.starts_with('-') && !follows_option(*index));
        words.map(|(_, word)| word.as_str()).collect()
    }
}

/// Each run of one of these programs.
pub(super) fn runs(package: &Package, programs: &[&str]) -> Vec<Arguments> {
    let scripts = package.manifest["scripts"].as_object().into_iter().flatten();
    scripts.flat_map(|(_, script)| runs_in(string(script), programs)).collect()
}

fn runs_in(script: &str, programs: &[&str]) -> Vec<Arguments> {
    let words = shlex::split(&script.replace(';', " ; ")).unwrap_or_default();
    let mut runs = Vec::new();
    for command in words.split(|word| matches!(word.as_str(), "&&" | "||" | "|" | "&" | ";")) {
        let has_left_the_folder = command.first().is_some_and(|word| word.trim_start_matches('(') == "cd");
        if has_left_the_folder {
            break;
        }
        let is_program = |word: &String| programs.contains(&word.rsplit(".bin/").next().unwrap_or_default());
        let Some(at) = command.iter().position(is_program) else { continue };
        // After `run` it is the name of another script, and after the others a folder or a word.
        if !command[..at].iter().any(|word| matches!(word.as_str(), "run" | "run-s" | "run-p" | "rm" | "echo")) {
            runs.push(Arguments(command[at + 1..].iter().take_while(|word| !word.contains('>')).cloned().collect()));
        }
    }
    runs
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_runs_of_the_program_in_the_package_itself_count() {
        let script = "npm run tsc; CI=1 npx tsc -p 'a b.json' x 2>&1 | cat && ./node_modules/.bin/tsc && cd x && tsc";
        let [first, second] = &runs_in(script, &["tsc"])[..] else { panic!() };
        assert_eq!((first.values(&["-p"]), first.operands(&["-p"])), (vec!["a b.json"], vec!["x"]));
        assert_eq!(second, &Arguments::default());
    }
}
