//! How a package's scripts run a program. They are only read, to learn what the project's own command checks.

use super::packages::Package;
pub(super) use crate::extension::scripts::Arguments;
use crate::lsp::json::string;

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
