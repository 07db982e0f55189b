//! Reads from Maven's debug log how it runs javac. Nothing else tells that, with every profile and plugin applied.

use std::path::PathBuf;

/// One execution of the compiler plugin.
#[derive(Debug, Default, PartialEq)]
pub(super) struct Execution {
    /// Its goal and its id, which name the folder of its lists of files.
    pub(super) name: PathBuf,
    pub(super) jdk: PathBuf,
    pub(super) roots: Vec<PathBuf>,
    pub(super) options: Vec<String>,
    /// Whether javac had anything to say.
    pub(super) has_problems: bool,
}

pub(super) fn executions(log: &str) -> Vec<Execution> {
    let mut executions = Vec::new();
    let mut own_jdk = PathBuf::new();
    let mut is_compiling = false;
    let mut lines = log.lines().peekable();
    while let Some(line) = lines.next() {
        if let Some((_, runtime)) = line.strip_prefix("Java version: ").and_then(|it| it.split_once("runtime: ")) {
            own_jdk = runtime.trim_end_matches("/jre").into();
        } else if let Some(heading) = line.strip_prefix("[INFO] --- ") {
            let name = compiler_execution(heading);
            is_compiling = name.is_some();
            executions.extend(name.map(|name| Execution { name, jdk: own_jdk.clone(), ..Execution::default() }));
        }
        let Some(execution) = executions.last_mut().filter(|_| is_compiling) else { continue };
        if line == "[DEBUG] Source roots:" {
            while let Some(root) = lines.next_if(|next| next.starts_with("[DEBUG]  /")) {
                execution.roots.push(root["[DEBUG]  ".len()..].into());
            }
        } else if line == "[DEBUG] Command line options:" {
            execution.options = words(lines.next().and_then(|next| next.strip_prefix("[DEBUG] ")).unwrap_or_default());
        } else if let Some((_, jdk)) = line.strip_prefix("[INFO] Toolchain in ").and_then(|it| it.split_once("JDK[")) {
            execution.jdk = jdk.trim_end_matches(']').into();
        } else if line.starts_with("[ERROR]") || (line.starts_with("[WARNING]") && line.contains(".java")) {
            execution.has_problems = true;
        }
    }
    executions.retain(|execution| !execution.options.is_empty());
    executions
}

/// From a heading such as `maven-compiler-plugin:3.13.0:compile (default-compile) @ shop ---`.
fn compiler_execution(heading: &str) -> Option<PathBuf> {
    let (mojo, rest) = heading.split_once(" (")?;
    let (plugin, goal) = (mojo.split(':').next()?, mojo.rsplit(':').next()?);
    matches!(plugin, "maven-compiler-plugin" | "compiler").then_some(PathBuf::from(goal).join(rest.split(')').next()?))
}

/// The log joins the words with spaces, and a path may hold some. But an option has one value at most.
fn words(line: &str) -> Vec<String> {
    let mut words: Vec<String> = Vec::new();
    for option in format!(" {}", line.trim_end()).split(" -").skip(1).map(|option| format!("-{option}")) {
        let plugin = words.iter_mut().rfind(|word| word.starts_with("-Xplugin:"));
        match (plugin, option.split_once(' ')) {
            // Error Prone's own options are a part of the word that names it.
            (Some(plugin), _) if option.starts_with("-Xep") => *plugin += &format!(" {option}"),
            (_, Some((name, value))) if !name.contains([':', '=']) => words.extend([name, value].map(String::from)),
            _ => words.push(option),
        }
    }
    words
}

/// What Maven gave as the reason for its failure, without the stack trace and the advice.
pub(super) fn errors(log: &str) -> String {
    let summary = log.rsplit_once("BUILD FAILURE").map_or(log, |(_, summary)| summary);
    let errors = summary.lines().filter_map(|line| line.strip_prefix("[ERROR] ").or(line.strip_prefix("[FATAL] ")));
    errors.take_while(|line| !line.trim().is_empty()).take(3).collect::<Vec<_>>().join("\n")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_value_may_hold_spaces() {
        let line = "-d /my shop/target -g --release 17 -Aname=a b -Xplugin:ErrorProne -Xep:A:OFF -Werror";
        let expected = [
            "-d",
            "/my shop/target",
            "-g",
            "--release",
            "17",
            "-Aname=a b",
            "-Xplugin:ErrorProne -Xep:A:OFF",
            "-Werror",
        ];
        assert_eq!(words(line), expected);
    }

    #[test]
    fn only_the_compiler_s_executions_count() {
        let log = "Java version: 1.8, vendor: x, runtime: /jdk/jre\n[INFO] --- compiler:3.13.0:compile (own) @ a ---\n\
            [DEBUG] Source roots:\n[DEBUG]  /a/src\n[DEBUG] Command line options:\n[DEBUG] -g\n\
            [INFO] --- other:1:run (x) @ a ---\n[ERROR] no\n\
            [INFO] --- maven-compiler-plugin:3.1:testCompile (t) @ a ---\n[INFO] No sources to compile\n";
        let (roots, options) = (vec!["/a/src".into()], vec!["-g".into()]);
        let only = Execution { name: "compile/own".into(), jdk: "/jdk".into(), roots, options, has_problems: false };
        assert_eq!(executions(log), [only]);
    }
}
