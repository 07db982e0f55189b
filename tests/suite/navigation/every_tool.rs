//! Every tool on every server: as a new server's first call, and again after an edit on disk.

use lnk_code_core::{Answer, ErrorKind, Page, Result, Scope, Symbol, Target};

use super::shop::{Shop, shop};
use crate::support::{Language, Project, Server, check, confirmed, options, unindent};

/// Asks, and asserts what the shop should give before its edit or after.
type Trial = fn(&Project, &Shop, bool) -> Result<()>;

const TOOLS: &[(&str, Trial)] = &[
    ("diagnostics", diagnostics),
    ("definition", definition),
    ("references", references),
    ("implementations", implementations),
    ("callers", callers),
    ("symbols", symbols),
    ("hover", hover),
    ("rename", rename),
    ("fixes", fixes),
];

/// What a server lacks. The tool must say so.
const LACKS: &[(Server, &str)] = &[(Server::Pyright, "fixes")];

on_servers!(on_one_server);
fn on_one_server(server: Server) {
    let shop = shop(server);
    let project = project!(server, shop.fixture);
    for (tool, trial) in TOOLS {
        check_outcome(server, tool, trial(&project, shop, false));
    }
}

// Here each tool gets a new server, since a first answer is the likeliest to be wrong.
on_servers!(every_tool_answers_at_first_and_after_an_edit);
fn every_tool_answers_at_first_and_after_an_edit(server: Server) {
    let shop = shop(server);
    for (tool, trial) in TOOLS {
        let project = project!(server, shop.fixture);
        for is_edited in [false, true] {
            if is_edited {
                edit(&project, shop);
            }
            check_outcome(server, tool, trial(&project, shop, is_edited));
        }
    }
}

#[track_caller]
fn check_outcome(server: Server, tool: &str, outcome: Result<()>) {
    let expected = LACKS.contains(&(server, tool)).then_some(ErrorKind::Unsupported);
    assert_eq!(outcome.as_ref().err().map(|error| error.kind()), expected, "{tool}: {outcome:?}");
}

#[test]
fn the_docs_say_what_each_server_supports() {
    let mut table = format!("| server | {} |\n", TOOLS.iter().map(|(tool, _)| *tool).collect::<Vec<_>>().join(" | "));
    table += &format!("|---|{}\n", "---|".repeat(TOOLS.len()));
    for &server in Server::ALL.iter().filter(|&&server| server != Server::Jdtls) {
        let cell = |(tool, _): &(&str, Trial)| if LACKS.contains(&(server, tool)) { " no |" } else { " yes |" };
        table += &format!("| {} |{}\n", server.name(), TOOLS.iter().map(cell).collect::<String>());
    }
    assert!(include_str!("../../../docs/tools.md").contains(&table), "docs/tools.md should hold:\n{table}");
}

/// Moves every line down, changes the method's docs, and adds a caller and an implementation.
fn edit(project: &Project, shop: &Shop) {
    let comment = if project.server.language() == Language::Python { "# Edited.\n\n" } else { "// Edited.\n\n" };
    project.write(shop.cart, comment.to_owned() + &project.read(shop.cart).replace("all items", "all goods"));
    project.write(shop.till, comment.to_owned() + &project.read(shop.till) + shop.addition);
}

fn with_added(lines: &str, added: &str, is_edited: bool) -> String {
    if is_edited { format!("{}\n{added}", unindent(lines)) } else { lines.to_owned() }
}

fn diagnostics(project: &Project, shop: &Shop, is_edited: bool) -> Result<()> {
    if is_edited {
        assert_eq!(project.errors(), "");
    } else {
        project.write(shop.till, project.read(shop.till) + shop.fault);
        assert_eq!(project.errors().replace('‸', ""), format!("{}: {}", shop.till, shop.fault.trim()));
        project.replace(shop.till, shop.fault, "");
    }
    Ok(())
}

fn definition(project: &Project, shop: &Shop, _: bool) -> Result<()> {
    let call = project.at(shop.till, shop.call.split_once(": ").unwrap().1);
    for target in [call, Target::symbol(shop.method)] {
        project.check_places(Ok(project.workspace().definition(&target, &options())?), shop.definition);
    }
    Ok(())
}

fn references(project: &Project, shop: &Shop, is_edited: bool) -> Result<()> {
    let answer = project.workspace().references(&Target::symbol(shop.function), &options())?;
    project.check_places(Ok(answer), &with_added(shop.references, shop.added_call, is_edited));
    Ok(())
}

fn implementations(project: &Project, shop: &Shop, is_edited: bool) -> Result<()> {
    let answer = project.workspace().implementations(&Target::symbol(shop.interface), &options())?;
    project.check_places(Ok(answer), &with_added(shop.implementation, shop.added_implementation, is_edited));
    Ok(())
}

fn callers(project: &Project, shop: &Shop, is_edited: bool) -> Result<()> {
    let places = confirmed(Ok(project.workspace().callers(&Target::symbol(shop.method), &options().depth(10))?)).items;
    check(&project.shown(&places[..1]), shop.call);
    let caller = |within: &str| within.rsplit([':', '.']).next().unwrap().to_lowercase();
    let callers =
        places.iter().map(|call| format!("{} {}", call.depth.unwrap(), caller(call.within.as_ref().unwrap())));
    let expected = if is_edited { "1 checkout, 2 report, 2 audit, 3 report" } else { "1 checkout, 2 report, 3 report" };
    assert_eq!(callers.collect::<Vec<_>>().join(", "), expected);
    Ok(())
}

fn symbols(project: &Project, shop: &Shop, is_edited: bool) -> Result<()> {
    let names = |answer: Answer<Page<Symbol>>| {
        let symbols = confirmed(Ok(answer)).items.into_iter().map(|symbol| {
            let line = project.marked(&symbol.path, symbol.position);
            assert!(line.contains(&format!("‸{}", symbol.name)), "{symbol:?} is not at its name: {line}");
            symbol.within.into_iter().chain([symbol.name]).collect::<Vec<_>>().join(" ")
        });
        symbols.collect::<Vec<_>>().join(", ")
    };
    let found =
        names(project.workspace().symbols(if is_edited { "UDI" } else { "epor" }, &Scope::all(), &options())?);
    assert_eq!(found, if is_edited { "audit" } else { "report" });
    assert_eq!(names(project.workspace().outline(shop.cart, &options())?), shop.outline);
    Ok(())
}

fn hover(project: &Project, shop: &Shop, is_edited: bool) -> Result<()> {
    let text = confirmed(Ok(project.workspace().hover(&Target::symbol(shop.method), &options())?)).text;
    let docs = if is_edited { "total of all goods" } else { "total of all items" };
    assert!(text.contains(docs) && text.to_lowercase().contains("total("), "{text}");
    Ok(())
}

fn rename(project: &Project, shop: &Shop, is_edited: bool) -> Result<()> {
    let (old, new) = if is_edited { ("Worth", "Value") } else { (shop.method, "Worth") };
    let before = project.read(shop.till);
    let patch = confirmed(Ok(project.workspace().rename(&Target::symbol(old), new, &options())?));
    assert_eq!(project.read(shop.till), before);
    project.apply(&patch.diff);
    assert!(project.read(shop.till).contains(&format!(".{new}()")), "{}", patch.diff);
    assert_eq!(project.errors(), "", "{}", patch.diff);
    Ok(())
}

fn fixes(project: &Project, shop: &Shop, _: bool) -> Result<()> {
    let before = project.read(shop.till);
    project.write(shop.till, before.clone() + shop.fault);
    let outcome = project.workspace().fixes(shop.till, project.line(shop.till, shop.fault), &options()).map(|fixes| {
        project.apply(&confirmed(Ok(fixes)).items.first().expect("a fix").patch.diff);
        assert_eq!(project.errors(), "");
    });
    project.write(shop.till, before);
    outcome
}
