//! A table of targets and what they mean, written as text.

use lnk_code_core::{ErrorKind, Position, Target};

use crate::support::{Project, check, confirmed, options, unindent};

/// Each unindented line is a target: `name`, `name in file`, `name in file at piece of a line`, or `file at a ‸mark`.
/// The lines under it say where it is defined, after `several` if only `definition` takes it, or why it is refused.
#[track_caller]
pub(super) fn check_targets(project: &Project, cases: &str) {
    let cases = unindent(cases);
    let meanings = cases.lines().filter(|line| !line.starts_with(' ')).map(|case| {
        let meaning = meaning(project, &target(project, case));
        format!("{case}\n  {}", meaning.replace('\n', "\n  "))
    });
    check(&meanings.collect::<Vec<_>>().join("\n"), &cases);
}

fn target(project: &Project, case: &str) -> Target {
    let (case, piece) = case.split_once(" at ").map_or((case, None), |(case, piece)| (case, Some(piece)));
    match (case.split_once(" in "), piece) {
        (None, None) => Target::symbol(case),
        (None, Some(piece)) => project.at(case, piece),
        (Some((name, file)), None) => Target::symbol_in(name, file),
        (Some((name, file)), Some(piece)) => Target::symbol_on_line(name, file, project.line(file, piece)),
    }
}

fn meaning(project: &Project, target: &Target) -> String {
    let defined = |target: &Target| {
        let mut places = confirmed(project.workspace().definition(target, &options())).items;
        // A library may have both a stub and a source.
        places.dedup_by(|a, b| a.path.is_absolute() && b.path.is_absolute());
        project.shown(&places)
    };
    let Err(error) = project.workspace().references(target, &options()) else { return defined(target) };
    let listed = error.detail().unwrap_or_default().lines().filter_map(|line| line.split_once(": "));
    match error.kind() {
        ErrorKind::AmbiguousSymbol => {
            // What is listed can be sent back: each place, and each name that no other entry has.
            let listed: Vec<_> = listed.collect();
            for (place, what) in &listed {
                let [file, line, character] = place.split(':').collect::<Vec<_>>()[..] else { panic!("{error}") };
                let position = Position::new(line.parse().unwrap(), character.parse().unwrap()).unwrap();
                assert!(project.workspace().references(&Target::position(file, position), &options()).is_ok());
                let name = what.split_once(' ').filter(|(kind, _)| ["function", "method", "field"].contains(kind));
                if let Some((_, name)) = name.filter(|_| listed.iter().filter(|other| other.1 == *what).count() == 1) {
                    assert_eq!(defined(&Target::symbol(name)), project.marked(file.as_ref(), position), "{error}");
                }
            }
            format!("several\n{}", defined(target))
        }
        ErrorKind::SymbolNotFound => match listed.map(|(_, what)| what).next() {
            Some(nearest) => format!("none, nearest: {nearest}"),
            None => "none".to_owned(),
        },
        _ => error.to_string(),
    }
}
