//! Stored results, read again.

use std::fs;

use serde_json::{Value, json};

use crate::released::RESULTS;
use crate::support::{Outcome, User, names_in, rows};

/// Stores the sample in the user's folder, with a change.
fn store(user: &User, name: &str, change: impl FnOnce(&mut Value)) {
    let mut results = serde_json::from_str(RESULTS).unwrap();
    change(&mut results);
    fs::write(user.home.join(name), results.to_string()).unwrap();
}

fn cell(samples: &[f64], wrong: usize) -> Value {
    json!({
        "group": "edit", "metric": "edit to clean", "case": "gopls", "subject": "link-code", "unit": "ms",
        "samples": samples, "wrong": wrong,
    })
}

#[test]
fn a_run_prints_again_as_it_did_at_first() {
    let user = User::new();
    let run = user.run("single --quick --group edit --server gopls --subject link-code --note first");
    assert_eq!(user.run("report").stdout, run.stdout);
    assert_eq!(user.run(&format!("report {}", run.results()["run"].as_str().unwrap())).stdout, run.stdout);
    assert!(rows(&run.stdout).contains(&"note first".into()));
}

#[test]
fn two_runs_are_compared_cell_by_cell() {
    let user = User::new();
    store(&user, "a.json", |results| results["cells"] = json!([cell(&[10.0, 20.0, 90.0], 2)]));
    store(&user, "b.json", |results| results["cells"] = json!([cell(&[5.0], 0)]));
    let rows = rows(&user.run("report a.json b.json").stdout);
    assert_eq!(rows.last().unwrap(), "edit edit to clean gopls link-code ms 20.0 5.00 0.25 2 to 0");
}

#[test]
fn a_page_has_plots_and_nobodys_text_acts_in_it() {
    let user = User::new();
    let hostile = "\x1b[2J<script>[x](y)\n# up/../";
    store(&user, "a.json", |results| {
        results["note"] = hostile.into();
        results["machine"]["name"] = "private-name".into();
        for cell in results["cells"].as_array_mut().unwrap() {
            for key in ["group", "case", "subject"] {
                cell[key] = format!("{hostile}{}", cell[key].as_str().unwrap()).into();
            }
        }
    });
    assert!(!user.run("report a.json").stdout.contains('\x1b'));
    assert_eq!(user.run("report --page figures.md a.json").code, Some(0));
    let page = fs::read_to_string(user.home.join("figures.md")).unwrap();
    assert!(page.contains(r"| note | \[2J\<script\>\[x\](y) \# up/../ |") && !page.contains("private-name"), "{page}");
    let plots = names_in(&user.home.join("figures-plots"));
    assert!(!plots.is_empty());
    for plot in plots {
        assert!(page.contains(&format!("](figures-plots/{plot})")));
        let svg = fs::read_to_string(user.home.join("figures-plots").join(plot)).unwrap();
        assert!(svg.contains("<circle") && !svg.contains("<script") && !svg.contains('\x1b'), "{svg}");
    }
}

#[test]
fn what_cannot_be_read_is_refused_with_the_reason() {
    let user = User::new();
    user.run("report").check_refusal("holds no run");
    user.run("report missing").check_refusal("name a run");
    store(&user, "new.json", |results| results["format"] = 2.into());
    user.run("report new.json").check_refusal("upgrade");
    store(&user, "odd.json", |results| results["cells"] = "none".into());
    Outcome::of(user.command("report").arg("odd.json")).check_refusal("does not hold the results of a run");
}
