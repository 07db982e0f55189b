//! `--count-tokens`: has Anthropic count a prompt.

use anyhow::{Context, Result, ensure};
use lnk_testkit::one_line;
use serde_json::{Map, Value, json};

use crate::harnesses::mock_model::Prompt;
use crate::harnesses::network::http;
use crate::harnesses::network::upstream::{ANTHROPIC, Providers};
use crate::harnesses::spend::{MODEL, UsersKey};
use crate::results::{Host, Metric};
use crate::scenarios::single::Bench;

/// Without the option this does nothing.
pub(super) fn count(bench: &mut Bench, metrics: [Metric; 2], (case, subject): (&str, &str), prompts: &[Prompt; 2]) {
    let Some(key) = bench.options.with_harness.counting_key.clone() else { return };
    for (metric, prompt) in metrics.into_iter().zip(prompts) {
        let response = send(&key, prompt);
        let outcome = if response.is_ok() { Host::REACHED } else { Host::UNREACHABLE };
        let host = Host { by: "counting tokens".into(), host: ANTHROPIC.into(), outcome: outcome.into(), times: 1 };
        bench.run.results.add_hosts([host]);
        match response.and_then(|response| read(&key, &response)) {
            Ok(tokens) => bench.cell(metric, case, subject).add(tokens),
            Err(why) => bench.cell(metric, case, subject).skip(&why.context("the tokens could not be counted")),
        }
    }
}

fn send(key: &UsersKey, prompt: &Prompt) -> Result<http::Response> {
    let only = |fields: &[&str]| -> Map<String, Value> {
        fields.iter().filter_map(|&field| Some((field.into(), prompt.body.get(field)?.clone()))).collect()
    };
    let body = if prompt.anthropic_betas.is_some() {
        only(&["model", "system", "messages", "tools", "thinking"]).into()
    } else {
        // A prompt for another API is counted as one message of text.
        let text = Value::from(only(&["instructions", "input", "messages", "tools"])).to_string();
        json!({"model": MODEL, "messages": [{"role": "user", "content": text}]})
    };
    let betas = prompt.anthropic_betas.as_deref().unwrap_or_default();
    http::wait(Providers::real()?.ask(ANTHROPIC, key.request("/v1/messages/count_tokens", betas, body.to_string())?))
}

fn read(key: &UsersKey, response: &http::Response) -> Result<f64> {
    let (status, body) = (response.status(), key.hide_in(response.body()));
    ensure!(status.is_success(), "Anthropic answered {status}: {}", one_line(&body, 500));
    let count = serde_json::from_str::<Value>(&body).ok().and_then(|count| count["input_tokens"].as_f64());
    count.context("Anthropic's answer has no count")
}
