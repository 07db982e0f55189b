//! Judges Link Code's performance goals from one run's cells, and shows each as met or missed.

use super::table::{Table, number};
use crate::results::{Cell, Metric, Results};
use crate::scenarios::single::{edit, edit_loop, large_tree, scale, start, targets};
use crate::subjects::{AGENT_LSP, BARE_CLIENT, CCLSP, GOPLS_MCP, LINK_CODE, QUIET_RULE, SERENA};

struct Goal {
    words: &'static str,
    metric: Metric,
    rule: Rule,
}

/// Each function takes Link Code's median, the other's, and the case.
enum Rule {
    /// Against this subject, in the same case.
    Beside(&'static str, fn(f64, f64, &str) -> bool),
    /// Lower than that of every general peer that gave no wrong answer in this case and group.
    AheadOfPeers,
    /// The first case against the second.
    BetweenCases(&'static str, &'static str, fn(f64, f64) -> bool),
    AtMost(f64),
    /// At least this many right answers, and no wrong one.
    Right(usize),
}

const GENERAL_PEERS: [&str; 3] = [SERENA, AGENT_LSP, CCLSP];

const fn goal(words: &'static str, metric: Metric, rule: Rule) -> Goal {
    Goal { words, metric, rule }
}

const NEAR_BARE_CLIENT: Rule = Rule::Beside(BARE_CLIENT, |ours, bare, _| ours <= 1.25 * bare + 2.0);
const NEAR_GOPLS: Rule = Rule::Beside(GOPLS_MCP, |ours, gopls, _| ours <= 2.0 * gopls);

const GOALS: &[Goal] = &[
    goal("20 times faster than Serena", edit::CLEAN, Rule::Beside(SERENA, |ours, serena, _| 20.0 * ours <= serena)),
    goal("ahead of every right peer", edit::CLEAN, Rule::AheadOfPeers),
    goal("within 2 times of gopls mcp", edit::ERROR, NEAR_GOPLS),
    goal("within 2 times of gopls mcp", edit::CLEAN, NEAR_GOPLS),
    goal("within 2 times of gopls mcp", edit::ELSEWHERE, NEAR_GOPLS),
    goal("within 2 times of gopls mcp", edit::WHOLE, NEAR_GOPLS),
    goal(
        "10 times faster than the quiet rule; 3 times for Rust and C",
        edit::WHOLE,
        Rule::Beside(QUIET_RULE, |ours, quiet, case| {
            ours * if matches!(case, "rust-analyzer" | "clangd") { 3.0 } else { 10.0 } <= quiet
        }),
    ),
    goal("within 1.25 times of the floor, plus 2 ms", edit::WHOLE, NEAR_BARE_CLIENT),
    goal(
        "half of the quiet rule's",
        edit_loop::RANDOM_EDITS,
        Rule::Beside(QUIET_RULE, |ours, quiet, _| 2.0 * ours <= quiet),
    ),
    goal("under 2 ms", edit::OWN_SHARE, Rule::AtMost(2.0)),
    goal("half of agent-lsp's", start::INITIALIZE, Rule::Beside(AGENT_LSP, |ours, theirs, _| 2.0 * ours <= theirs)),
    goal("ahead of every right peer", start::INITIALIZE, Rule::AheadOfPeers),
    goal("10 MB or less", start::OWN_MEMORY, Rule::AtMost(10.0)),
    goal("ahead of every right peer", start::OWN_MEMORY, Rule::AheadOfPeers),
    goal("30 ms or less", start::SANDBOX, Rule::AtMost(30.0)),
    goal(
        "within 1.5 times",
        large_tree::ONE_FILE,
        Rule::BetweenCases(large_tree::MANY, large_tree::FEW, |many, few| many <= 1.5 * few),
    ),
    goal("under 60 MB", large_tree::MEMORY, Rule::AtMost(60.0)),
    goal(
        "faster than the checker; for Rust, within 1.3 times",
        scale::EDITED,
        Rule::Beside(scale::CHECKER, |ours, checker, case| {
            ours < checker * if case.starts_with("rust-analyzer") { 1.3 } else { 1.0 }
        }),
    ),
    goal("98 right, and none wrong", targets::BY_NAME, Rule::Right(98)),
    goal("10 right, and none wrong", targets::RENAME, Rule::Right(10)),
    goal("within 1.25 times of the floor, plus 2 ms", targets::REFERENCES, NEAR_BARE_CLIENT),
];

/// A row for each goal and case that this run measured.
pub(super) fn table(results: &Results) -> Table {
    let mut table = Table::new(["metric", "goal", "case", "ours", "against", "ratio", "verdict"]);
    let ours = || results.cells.iter().filter(|cell| cell.subject == LINK_CODE);
    let verdict = |is_met| if is_met { "met" } else { "MISSED" };
    if ours().any(|cell| cell.problem.is_none()) {
        let wrong: usize = ours().map(|cell| cell.wrong).sum();
        table.row(["wrong answers", "none", "all", &wrong.to_string(), "", "", verdict(wrong == 0)]);
    }
    for Goal { words, metric, rule } in GOALS {
        for cell in ours().filter(|cell| metric.covers(cell) && (cell.failed || cell.problem.is_none())) {
            let Some((rival, is_met)) = rule.judge(results, cell) else { continue };
            let figure = match rule {
                Rule::Right(_) => format!("{} right, {} wrong", cell.samples.len(), cell.wrong),
                _ => format!("{} {}", number(cell.median()), cell.unit),
            };
            let against = rival.map(|rival| {
                let name = if rival.subject == LINK_CODE { &rival.case } else { &rival.subject };
                let wrong = if results.can_trust(rival) { "" } else { ", not always right" };
                format!("{} {} ({name}{wrong})", number(rival.median()), rival.unit)
            });
            let ratio = rival.and_then(|rival| Some(format!("{:.3}", cell.median()? / rival.median()?)));
            let (against, ratio) = (against.unwrap_or_default(), ratio.unwrap_or_default());
            table.row([metric.name, words, &cell.case, &figure, &against, &ratio, verdict(is_met)]);
        }
    }
    table
}

impl Rule {
    /// Whom `ours` was held against, and whether it met the goal. `None` if the run has nobody to hold it against.
    fn judge<'a>(&self, results: &'a Results, ours: &Cell) -> Option<(Option<&'a Cell>, bool)> {
        let in_group = || results.cells.iter().filter(|cell| cell.group == ours.group);
        let find = |case: &str, subject: &str| {
            let cell =
                in_group().find(|cell| cell.metric == ours.metric && cell.case == case && cell.subject == subject)?;
            Some((cell, cell.median()?))
        };
        let holds = |test: &dyn Fn(f64) -> bool| ours.wrong == 0 && !ours.failed && ours.median().is_some_and(test);
        Some(match *self {
            Rule::Beside(subject, test) => {
                let (rival, theirs) = find(&ours.case, subject)?;
                (Some(rival), holds(&|median| test(median, theirs, &ours.case)))
            }
            Rule::AheadOfPeers => {
                let peers = GENERAL_PEERS.into_iter().filter_map(|peer| find(&ours.case, peer));
                let peers = peers.filter(|(peer, _)| results.can_trust(peer));
                let (rival, best) = peers.min_by(|a, b| a.1.total_cmp(&b.1))?;
                (Some(rival), holds(&|median| median < best))
            }
            Rule::BetweenCases(case, other, test) => {
                let (rival, theirs) = find(other, LINK_CODE).filter(|_| ours.case == case)?;
                (Some(rival), holds(&|median| test(median, theirs)))
            }
            Rule::AtMost(limit) => (None, holds(&|median| median <= limit)),
            Rule::Right(least) => (None, holds(&|_| ours.samples.len() >= least)),
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The goals' rows about edit to clean, from each subject's time and count of wrong answers.
    fn rows(cells: &[(&str, f64, usize)]) -> Vec<String> {
        let mut results = Results::default();
        for &(subject, time, wrong) in cells {
            let cell = results.cell(edit::CLEAN, "gopls", subject);
            (cell.samples, cell.wrong) = (vec![time], wrong);
        }
        let text = table(&results).markdown();
        text.lines().filter_map(|line| line.strip_prefix("| edit to clean | ")).map(String::from).collect()
    }

    #[test]
    fn a_loss_is_shown_and_a_fast_but_wrong_peer_is_no_rival() {
        let expected = [
            "20 times faster than Serena | gopls | 200 ms | 2000 ms (serena) | 0.100 | MISSED |",
            "ahead of every right peer | gopls | 200 ms | 2000 ms (serena) | 0.100 | met |",
        ];
        assert_eq!(rows(&[(LINK_CODE, 200.0, 0), (SERENA, 2000.0, 0), (CCLSP, 1.0, 3)]), expected);
    }

    #[test]
    fn speed_meets_no_goal_beside_a_wrong_answer() {
        let rows = rows(&[(LINK_CODE, 1.0, 1), (SERENA, 2000.0, 0)]);
        assert!(rows.len() == 2 && rows.iter().all(|row| row.ends_with("MISSED |")), "{rows:?}");
    }
}
