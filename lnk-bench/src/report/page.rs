//! Runs as one Markdown page, with a folder of plots beside it.

use std::fs;
use std::path::Path;

use anyhow::{Context, Result};
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};

use super::table::{Table, markdown, number};
use super::{by_metric, distinct, facts, goals, hosts, plot, problems, title};
use crate::results::{Cell, Results};

const INTRODUCTION: &str = "# Measured figures

`lnk-bench` wrote this page. A cell is the median, then in brackets the 95th percentile and the number of samples.
A time counts only if its answer was right: a *wrong* answer claimed to be complete and was not the truth, and an
*incomplete* one said so, or was a refusal. † marks a subject that was wrong, or failed, on another question of the same
group and case. Compare within one run only.
";

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Audience {
    /// Whoever made the run: the page names the machine and the hosts, and quotes answers that were not right.
    Owner,
    Public,
}

pub(crate) fn write(file: &Path, runs: &[Results], audience: Audience) -> Result<()> {
    let stem = file.file_stem().with_context(|| format!("{} is not a file's name", file.display()))?;
    let plots = file.with_file_name(format!("{}-plots", stem.display()));
    let link = format!("{}-plots", utf8_percent_encode(&stem.to_string_lossy(), NON_ALPHANUMERIC));
    fs::create_dir_all(&plots).with_context(|| format!("cannot create {}", plots.display()))?;
    let mut page = INTRODUCTION.to_owned();
    for (index, results) in (1..).zip(runs) {
        page += &format!("\n## {}\n\n{}", markdown(&results.command), facts(results, audience).markdown());
        page += &section("The corpus", &super::corpus::totals(results));
        page += &section("Time beside the projects' own commands", &super::corpus::ratios(results));
        page += &section("Goals", &goals::table(results));
        for cells in by_metric(results) {
            let name = format!("{}: {}", cells[0].group, title(cells[0]));
            page += &section(&name, &grid(results, &cells));
            if let Some(svg) = plot::medians(results, &name, &cells)? {
                let plot = format!("{index}-{}.svg", slug(&name));
                fs::write(plots.join(&plot), svg).with_context(|| format!("cannot write in {}", plots.display()))?;
                page += &format!("\n![{}]({link}/{plot})\n", markdown(&name));
            }
        }
        page += &section("Not measured", &problems(results));
        if audience == Audience::Owner {
            page += &section("Hosts", &hosts(results));
            page += &section("Answers that were not right", &examples(results));
        }
    }
    fs::write(file, page).with_context(|| format!("cannot write {}", file.display()))
}

fn section(heading: &str, table: &Table) -> String {
    if table.is_empty() { String::new() } else { format!("\n### {}\n\n{}", markdown(heading), table.markdown()) }
}

/// One metric: a row for each case, and a column for each subject.
fn grid(results: &Results, cells: &[&Cell]) -> Table {
    let subjects = distinct(cells.iter().map(|cell| cell.subject.as_str()));
    let mut table = Table::new(std::iter::once("case").chain(subjects.iter().copied()));
    for case in distinct(cells.iter().map(|cell| &cell.case)) {
        let find = |subject: &&str| cells.iter().find(|cell| cell.case == *case && cell.subject == *subject);
        let fields =
            subjects.iter().map(|subject| find(subject).map(|cell| summary(results, cell)).unwrap_or_default());
        table.row(std::iter::once(case.clone()).chain(fields));
    }
    table
}

fn summary(results: &Results, cell: &Cell) -> String {
    let mark = if cell.unit == "ms" && cell.wrong == 0 && !results.can_trust(cell) { " †" } else { "" };
    let figures = format!("{} ({}, n={}){mark}", number(cell.median()), number(cell.p95()), cell.samples.len());
    let parts = [
        (!cell.samples.is_empty(), figures),
        (cell.wrong > 0, format!("{} wrong", cell.wrong)),
        (cell.incomplete > 0, format!("{} incomplete", cell.incomplete)),
        (cell.problem.is_some(), if cell.failed { "failed" } else { "not measured" }.into()),
    ];
    parts.into_iter().filter_map(|(applies, part)| applies.then_some(part)).collect::<Vec<_>>().join("; ")
}

fn examples(results: &Results) -> Table {
    let mut table = Table::new(["metric", "case", "subject", "the first such answer"]);
    for (cell, example) in results.cells.iter().filter_map(|cell| Some((cell, cell.examples.first()?))) {
        table.row([&cell.metric, &cell.case, &cell.subject, example]);
    }
    table
}

fn slug(name: &str) -> String {
    let words = name.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty());
    words.collect::<Vec<_>>().join("-").chars().take(100).collect()
}
