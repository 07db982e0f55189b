//! The corpus's totals, over all its projects.

use super::table::Table;
use super::{by_metric, distinct};
use crate::results::{Cell, Results};
use crate::scenarios::single::corpus;
use crate::subjects::LINK_CODE;

/// A row for each kind of question, and one for them all.
pub(super) fn totals(results: &Results) -> Table {
    let mut table = Table::new(["question", "projects", "answers", "right", "wrong", "incomplete", "complete"]);
    let is_ours = |cell: &&Cell| cell.group == corpus::GROUP && cell.subject == LINK_CODE && cell.has_answers();
    for cells in by_metric(results) {
        add_row(&mut table, &cells[0].metric, &cells.iter().copied().filter(is_ours).collect::<Vec<_>>());
    }
    add_row(&mut table, "all", &results.cells.iter().filter(is_ours).collect::<Vec<_>>());
    table
}

/// Link Code's median time in each project, over that of the project's own commands.
pub(super) fn ratios(results: &Results) -> Table {
    let mut table = Table::new(["question", "its own commands", "projects", "median ratio", "worst", "in"]);
    for (metric, caches) in [(corpus::FIRST, "cold"), (corpus::INSIDE, "cold"), (corpus::CHANGED, "warm")] {
        let cells = |subject| results.cells.iter().filter(move |cell| metric.covers(cell) && cell.subject == subject);
        let ratio = |ours: &Cell| {
            let theirs = cells(corpus::COMMANDS).find(|theirs| theirs.case == ours.case)?;
            Some((ours.median()? / theirs.median()?, ours.case.clone()))
        };
        let mut ratios: Vec<(f64, String)> = cells(LINK_CODE).filter_map(ratio).collect();
        ratios.sort_by(|a, b| a.0.total_cmp(&b.0));
        let (Some((median, _)), Some((worst, project))) = (ratios.get(ratios.len() / 2), ratios.last()) else {
            continue;
        };
        let [median, worst] = [median, worst].map(|ratio| format!("{ratio:.2}"));
        table.row([metric.name, caches, &ratios.len().to_string(), &median, &worst, project]);
    }
    table
}

fn add_row(table: &mut Table, question: &str, cells: &[&Cell]) {
    if cells.is_empty() {
        return;
    }
    let right: usize = cells.iter().map(|cell| cell.samples.len()).sum();
    let wrong: usize = cells.iter().map(|cell| cell.wrong).sum();
    let incomplete: usize = cells.iter().map(|cell| cell.incomplete).sum();
    let answers = right + wrong + incomplete;
    let projects = distinct(cells.iter().map(|cell| &cell.case)).len();
    let counts = [projects, answers, right, wrong, incomplete].map(|count| count.to_string());
    let share = format!("{:.1}%", 100.0 * (right + wrong) as f64 / answers as f64);
    table.row([question.to_owned()].into_iter().chain(counts).chain([share]));
}
