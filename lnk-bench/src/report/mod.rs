//! Results for people: on a terminal, or as a Markdown page with plots.

mod corpus;
mod goals;
mod page;
mod plot;
mod table;

use std::io::{ErrorKind, Write};

use anyhow::Result;
use lnk_testkit::one_line;

pub(crate) use self::page::{Audience, write};
use self::table::{Table, number};
use crate::results::{Cell, Results};
use crate::scenarios::many::registry::Agent;
use crate::scenarios::single::start;
use crate::subjects::{BARE_CLIENT, LINK_CODE};

/// Writes to standard output. A reader that has gone, such as `head`, is a normal end.
pub(crate) fn print(text: &str) -> Result<()> {
    match std::io::stdout().write_all(text.as_bytes()) {
        Err(error) if error.kind() != ErrorKind::BrokenPipe => Err(error.into()),
        _ => Ok(()),
    }
}

/// One run, for a terminal.
pub(crate) fn text(results: &Results) -> String {
    let mut text = facts(results, Audience::Owner).text();
    for cells in by_metric(results) {
        let mut table = Table::new(["case", "subject", "median", "p95", "samples", "wrong", "incomplete"]);
        for cell in cells.iter().filter(|cell| cell.has_answers()) {
            let counts = [cell.samples.len(), cell.wrong, cell.incomplete].map(|count| count.to_string());
            table.row(
                [cell.case.clone(), cell.subject.clone(), number(cell.median()), number(cell.p95())]
                    .into_iter()
                    .chain(counts),
            );
        }
        text += &format!("\n{}: {}\n{}", one_line(&cells[0].group, 80), one_line(&title(cells[0]), 200), table.text());
    }
    for (heading, table) in [
        ("The corpus", corpus::totals(results)),
        ("Time beside the projects' own commands", corpus::ratios(results)),
        ("Goals", goals::table(results)),
        ("Not measured", problems(results)),
        ("Hosts", hosts(results)),
    ] {
        if !table.is_empty() {
            text += &format!("\n{heading}\n{}", table.text());
        }
    }
    for cell in results.cells.iter().filter(|cell| [LINK_CODE, BARE_CLIENT].contains(&cell.subject.as_str())) {
        for example in &cell.examples {
            text += &format!(
                "\n{}\n",
                one_line(&format!("{}, {}, {}: {example}", cell.subject, cell.case, cell.metric), 3000)
            );
        }
    }
    text
}

/// The medians of two runs, cell by cell.
pub(crate) fn comparison(before: &Results, after: &Results) -> String {
    let key = |cell: &Cell| [&cell.group, &cell.metric, &cell.case, &cell.subject].map(String::clone);
    let mut table = Table::new(["group", "metric", "case", "subject", "unit", "before", "after", "ratio", "wrong"]);
    let only_after = after.cells.iter().filter(|cell| before.cells.iter().all(|old| key(old) != key(cell)));
    for cell in before.cells.iter().chain(only_after) {
        let [old, new] = [before, after].map(|run| run.cells.iter().find(|other| key(other) == key(cell)));
        let [old_median, new_median] = [old, new].map(|cell| cell?.median());
        let ratio = old_median.filter(|&old| old > 0.0).zip(new_median).map(|(old, new)| new / old);
        let wrong = [old, new].map(|cell| cell.map_or("-".into(), |cell| cell.wrong.to_string())).join(" to ");
        table.row(key(cell).into_iter().chain([
            cell.unit.clone(),
            number(old_median),
            number(new_median),
            number(ratio),
            wrong,
        ]));
    }
    let [before, after] = [before, after].map(|run| facts(run, Audience::Owner).text());
    format!("Before\n{before}\nAfter\n{after}\n{}", table.text())
}

pub(crate) fn agents(agents: &[Agent]) -> String {
    let mut table = Table::new(["name", "harness", "server", "state", "folder"]);
    for agent in agents {
        let record = agent.record().unwrap_or_default();
        let state = agent.process_id().map_or("stopped".into(), |id| format!("running as {id}"));
        table.row([agent.name.clone(), record.harness, record.server, state, agent.folder.display().to_string()]);
    }
    if table.is_empty() { "No agents.\n".into() } else { table.text() }
}

/// What was run, when, and on what.
fn facts(results: &Results, audience: Audience) -> Table {
    let machine = &results.machine;
    let mut table = Table::new(["run", &results.run]);
    table.row(["command", &results.command]);
    table
        .row(["started", &format!("{}, for {} s, at a load of {:.1}", results.started, results.seconds, machine.load)]);
    let hardware =
        format!("{}, {} cores, {} GB, {}", machine.cpu, machine.cores, machine.memory_mb / 1000, machine.kernel);
    table.row([
        "machine",
        &if audience == Audience::Owner { format!("{}: {hardware}", machine.name) } else { hardware },
    ]);
    for (name, version) in &results.versions {
        table.row([name, version]);
    }
    if results.cells.iter().any(|cell| start::COLD.covers(cell)) {
        let not_cold = "not cold: each tool's own caches were empty, but the machine's file cache was kept";
        table.row([
            "cold starts",
            if results.caches_dropped { "the machine's file cache was dropped before each" } else { not_cold },
        ]);
    }
    if let Some(sealed) = results.harnesses_sealed {
        let open = "told to use the bench's proxy, and not held to it: a network namespace needs Linux and root";
        table.row(["harnesses", if sealed { "in a network namespace that held only loopback" } else { open }]);
    }
    if let Some(log) = results.prompt_log.as_ref().filter(|_| audience == Audience::Owner) {
        table.row(["prompts", &format!("{log} holds every prompt that a harness sent: read it before you publish it")]);
    }
    if results.interrupted {
        table.row(["cut short", "this run did not finish"]);
    }
    if let Some(note) = &results.note {
        table.row(["note", note]);
    }
    table
}

fn problems(results: &Results) -> Table {
    let mut table = Table::new(["group", "case", "subject", "why"]);
    let row = |cell: &Cell| {
        let why = format!("{}{}", if cell.failed { "it failed: " } else { "" }, cell.problem.as_ref()?);
        Some([cell.group.clone(), cell.case.clone(), cell.subject.clone(), why])
    };
    for row in distinct(results.cells.iter().filter_map(row)) {
        table.row(row);
    }
    table
}

fn hosts(results: &Results) -> Table {
    let mut table = Table::new(["asked for while", "host", "outcome", "times"]);
    for host in &results.hosts {
        table.row([&host.by, &host.host, &host.outcome, &host.times.to_string()]);
    }
    table
}

fn title(cell: &Cell) -> String {
    format!("{} ({})", cell.metric, cell.unit)
}

/// The cells of each metric that has any answer, in the order of their measuring. No list is empty.
fn by_metric(results: &Results) -> Vec<Vec<&Cell>> {
    let metrics = distinct(results.cells.iter().map(|cell| (&cell.group, &cell.metric)));
    let of = |metric| results.cells.iter().filter(|cell| (&cell.group, &cell.metric) == metric).collect::<Vec<_>>();
    metrics.into_iter().map(of).filter(|cells| cells.iter().any(|cell| cell.has_answers())).collect()
}

fn distinct<T: PartialEq>(items: impl Iterator<Item = T>) -> Vec<T> {
    let mut distinct = Vec::new();
    for item in items {
        if !distinct.contains(&item) {
            distinct.push(item);
        }
    }
    distinct
}
