//! The group `real` and its guards, against the mock provider.

use std::fs;

use super::*;

const REAL: &str = "single --group real --spend --max-spend";
/// What the mock says of each reply: 1,000 tokens in, 20,000 from the cache and 9,600 out.
const CENTS_A_REPLY: f64 = 10.0;

fn with_mock(mood: &str, test: impl FnOnce(&User, &Mock) + Send) {
    offline_with_link_code(|user| {
        // Only its version is asked for.
        ["pyright", "pyright-langserver"].iter().for_each(|name| link(user, name, &fixture("stand-ins/gopls")));
        test(user, &Mock::start(user, mood));
    });
}

fn spend(user: &User, mock: &Mock, dollars: &str) -> Outcome {
    answering("yes\n", &mut mock.command(user, &format!("{REAL} {dollars}")))
}

fn total(outcome: &Outcome) -> f64 {
    samples(outcome, "counted against", "every subject")[0]
}

#[test]
fn it_does_not_start_without_both_options_a_key_a_known_price_and_a_yes() {
    with_mock("honest", |user, mock| {
        let run = |words: &str| answering("yes\n", &mut mock.command(user, words));
        run("single --group real").check_refusal("without --spend and --max-spend DOLLARS\n");
        run("single --group real --spend").check_refusal("without --max-spend DOLLARS\n");
        run("single --group real --max-spend 5").check_refusal("without --spend\n");
        run("single --spend --max-spend 5").check_refusal("add --group real");
        ["0", "NaN", "lots"].iter().for_each(|cap| run(&format!("{REAL} {cap}")).check_refusal("a number of dollars"));
        run(&format!("{REAL} 5 --model claude-next")).check_refusal("is not known: choose from claude-opus");
        user.run(&format!("{REAL} 5")).check_refusal("without your key in ANTHROPIC_API_KEY");
        for answer in ["", "\n", "no\n", "yes please\n"] {
            let outcome = answering(answer, &mut mock.command(user, &format!("{REAL} 5")));
            outcome.check_refusal("nothing was spent");
            assert!(outcome.stderr.contains("The estimate is $2.27") && outcome.stderr.contains("stops at $5.00"));
        }
        assert!(mock.requests().is_empty() && !user.root.exists());
    });
}

#[test]
fn every_check_tells_a_solved_task_from_an_untouched_one_and_the_key_goes_only_to_the_provider() {
    with_mock("honest", |user, mock| {
        let outcome = spend(user, mock, "50");
        assert_eq!(samples(&outcome, "task solved", "link-code"), [100.0; 7], "{outcome:#?}");
        assert_eq!(samples(&outcome, "task solved", "no tool"), [0.0; 7]);
        let figures =
            ["turns", "tokens in", "tokens out", "cost"].map(|metric| samples(&outcome, metric, "link-code")[0]);
        assert_eq!(figures, [4.0, 84_000.0, 38_400.0, 4.0 * CENTS_A_REPLY]);
        assert_eq!(total(&outcome), mock.requests().len() as f64 * CENTS_A_REPLY);
        assert!(mock.requests().iter().all(|request| request["key"] == KEY));
        assert!(hosts(&outcome).contains(&"running the group real: api.anthropic.com reached".into()));
        check_absent(KEY, user, &outcome);
    });
}

#[test]
fn it_stops_while_the_cap_could_still_pay_for_a_usual_reply_but_not_the_longest() {
    with_mock("honest", |user, mock| {
        // The longest reply costs 16 cents and the prompt 2 at most, and a tenth more in one region.
        let outcome = spend(user, mock, "0.45");
        assert_eq!((mock.requests().len(), total(&outcome)), (3, 30.0));
        assert!(outcome.stdout.contains("stopped at the cap: $0.15 of --max-spend is left"), "{outcome:#?}");
        assert_eq!(samples(&outcome, "task solved", "link-code"), [0.0; 0]);
        assert_eq!(harnesses(user).len(), 2);
    });
}

#[test]
fn replies_from_one_region_count_a_tenth_more() {
    with_mock("regional", |user, mock| {
        let outcome = spend(user, mock, "0.45");
        assert_eq!((mock.requests().len(), total(&outcome)), (3, 33.0), "{outcome:#?}");
    });
}

#[test]
fn a_reply_that_is_cut_short_counts_as_the_dearest() {
    with_mock("cut", |user, mock| {
        let outcome = spend(user, mock, "0.45");
        assert!(mock.requests().len() == 2 && total(&outcome) > 32.0, "{outcome:#?}");
    });
}

#[test]
fn a_request_for_a_model_of_unknown_price_is_not_sent() {
    with_mock("honest", |user, mock| {
        fs::write(user.bin.join("model"), "claude-next").unwrap();
        let outcome = spend(user, mock, "5");
        assert!(outcome.stdout.contains("the price of the model \"claude-next\" is not known"), "{outcome:#?}");
        assert!(mock.requests().is_empty() && total(&outcome) == 0.0);
    });
}

#[test]
fn a_provider_that_the_machine_does_not_trust_gets_no_key() {
    with_mock("honest", |user, mock| {
        let outcome = answering("y\n", mock.command(user, &format!("{REAL} 5")).env("SSL_CERT_FILE", CERTIFICATES));
        assert!(outcome.stdout.contains("cannot trust api.anthropic.com"), "{outcome:#?}");
        assert!(mock.requests().is_empty() && total(&outcome) == 0.0);
    });
}

#[test]
fn an_error_that_quotes_the_key_is_reported_without_it() {
    with_mock("refusing", |user, mock| {
        let counted = "single --group message --subject floor --harness codex --model-via local --count-tokens";
        for outcome in [spend(user, mock, "5"), Outcome::of(&mut mock.command(user, counted))] {
            assert!(outcome.stdout.contains("401 Unauthorized") && outcome.stdout.contains("KEY is not a key"));
            check_absent(KEY, user, &outcome);
        }
    });
}
