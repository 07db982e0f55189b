//! Reads what gcc and clang print: their problems, and the list of the files that they read.

use std::collections::HashMap;

use crate::api::Severity;

/// As printed: a path from the compiler's folder, and a line and a column of bytes, both from 1.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Location<'a> {
    pub(super) path: &'a str,
    pub(super) line: u32,
    pub(super) column: u32,
}

#[derive(Debug, PartialEq)]
pub(super) struct Printed<'a> {
    pub(super) location: Location<'a>,
    pub(super) severity: Severity,
    pub(super) message: &'a str,
    /// The flag that asks for this warning.
    pub(super) flag: Option<&'a str>,
    /// The uses of templates and macros that led to it, innermost first.
    pub(super) uses: Vec<Location<'a>>,
    /// The lines that include its file, innermost first.
    pub(super) includers: Vec<Location<'a>>,
}

/// What follows a location, and the severity that it stands for. A note and a line of context have none.
const KINDS: [(&str, Option<Severity>); 6] = [
    (": error: ", Some(Severity::Error)),
    (": fatal error: ", Some(Severity::Error)),
    (": sorry, unimplemented: ", Some(Severity::Error)),
    (": warning: ", Some(Severity::Warning)),
    (": note: ", None),
    (":   ", None),
];

/// As many as either compiler allows.
const INCLUDE_DEPTH: usize = 200;

pub(super) fn problems(stderr: &str) -> Vec<Printed<'_>> {
    let mut problems: Vec<Printed<'_>> = Vec::new();
    // gcc prints each of these only when it changes.
    let mut included_from = HashMap::<&str, Location<'_>>::new();
    let mut instantiation = Vec::new();
    let mut chain = Vec::new();
    for line in stderr.lines() {
        // clang gives each step of a chain these words, outermost first. gcc gives them to the innermost alone.
        if let Some(rest) = line.strip_prefix("In file included from ") {
            chain.splice(0..0, location(rest.trim_end_matches([':', ','])));
            continue;
        }
        if let Some(rest) = line.trim_start().strip_prefix("from ").filter(|_| line.starts_with(' ')) {
            chain.extend(location(rest.trim_end_matches([':', ','])));
            continue;
        }
        let Some((at, kind, severity, message)) = split(line) else {
            if line.contains(": In ") || line.contains(": At ") {
                instantiation.clear();
            }
            continue;
        };
        if kind == ":   " {
            instantiation.push(at);
            continue;
        }
        let mut included = at.path;
        for includer in chain.drain(..) {
            included_from.insert(std::mem::replace(&mut included, includer.path), includer);
        }
        if let Some(severity) = severity {
            let includer = |of: &Location<'_>| included_from.get(of.path).copied();
            let includers = std::iter::successors(includer(&at), includer).take(INCLUDE_DEPTH).collect();
            let (message, flag) = without_flag(message);
            problems.push(Printed { location: at, severity, message, flag, uses: instantiation.clone(), includers });
        } else if let Some(last) = problems.last_mut().filter(|_| tells_of_a_use(message)) {
            last.uses.push(at);
        }
    }
    problems
}

/// Whether a note gives the use of a template or a macro.
pub(super) fn tells_of_a_use(note: &str) -> bool {
    ["in expansion of macro", "requested here", "required here"].iter().any(|words| note.contains(words))
}

/// The header that this message says was not found.
pub(super) fn missing_header(message: &str) -> Option<&str> {
    let by_gcc =
        [": No such file or directory", ": Permission denied"].iter().find_map(|end| message.strip_suffix(end));
    by_gcc.or_else(|| Some(message.strip_prefix('\'')?.split_once("' file not found")?.0))
}

fn split(line: &str) -> Option<(Location<'_>, &'static str, Option<Severity>, &str)> {
    let found = KINDS.iter().filter_map(|&(kind, severity)| Some((line.find(kind)?, kind, severity)));
    let (at, kind, severity) = found.min_by_key(|&(at, ..)| at)?;
    Some((location(&line[..at])?, kind, severity, &line[at + kind.len()..]))
}

fn location(text: &str) -> Option<Location<'_>> {
    let (rest, last) = without_number(text)?;
    Some(match without_number(rest) {
        Some((path, line)) => Location { path, line, column: last },
        None => Location { path: rest, line: last, column: 1 },
    })
}

fn without_number(text: &str) -> Option<(&str, u32)> {
    let (rest, digits) = text.rsplit_once(':')?;
    Some((rest, digits.parse().ok()?))
}

fn without_flag(message: &str) -> (&str, Option<&str>) {
    match message.strip_suffix(']').and_then(|rest| rest.rsplit_once(" [")) {
        Some((words, flag)) if flag.starts_with('-') => (words, Some(flag)),
        _ => (message, None),
    }
}

/// The files that a rule for make depends on.
pub(super) fn dependencies(rule: &str) -> Vec<String> {
    let list = rule.split_once(':').map_or("", |(_, list)| list);
    let list = list.replace("\\\n", " ").replace("\\ ", "\0").replace("\\#", "#").replace("$$", "$");
    list.split_ascii_whitespace().map(|path| path.replace('\0', " ")).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Each problem, with the lines that led to it.
    fn read(stderr: &str) -> Vec<String> {
        let show = |problem: &Printed<'_>| {
            let all = [&problem.location].into_iter().chain(&problem.uses).chain(&problem.includers);
            let all: Vec<String> = all.map(|at| format!("{}:{}", at.path, at.line)).collect();
            format!("{} {} {:?}", all.join("<"), problem.message, problem.flag)
        };
        problems(stderr).iter().map(show).collect()
    }

    #[test]
    fn gcc_gives_the_context_first_and_only_once() {
        let stderr = "In file included from b.h:7,\n                 from a.cc:1:\n\
            t.h: In instantiation of 'f':\na.cc:5:4:   required from here\nt.h:2:9: error: one\nt.h:3:9: error: two\n\
            a.cc: In function 'main':\na.cc:6:1: warning: a: error: b [-Wall]\ncc1plus: error: no place\n";
        let expected = [
            "t.h:2<a.cc:5<b.h:7<a.cc:1 one None",
            "t.h:3<a.cc:5<b.h:7<a.cc:1 two None",
            "a.cc:6 a: error: b Some(\"-Wall\")",
        ];
        assert_eq!(read(stderr), expected);
    }

    #[test]
    fn clang_gives_it_in_notes() {
        let stderr = "In file included from a.cc:1:\nIn file included from b.h:7:\nt.h:2:9: error: one\n\
            a.cc:5:4: note: in instantiation of 'f' requested here\nt.h:1:1: note: candidate\n";
        assert_eq!(read(stderr), ["t.h:2<a.cc:5<b.h:7<a.cc:1 one None"]);
    }

    #[test]
    fn odd_paths_survive_a_rule() {
        assert_eq!(dependencies("x: a\\ b.c \\\n /\\#1/$$.h\n"), ["a b.c", "/#1/$.h"]);
    }
}
