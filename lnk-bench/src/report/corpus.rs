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
