//! What Anthropic's models cost, and the most that a request can.

use std::fmt;
use std::ops::{Add, Mul, Sub};
use std::str::FromStr;

use anyhow::{Context, Result, bail, ensure};
use lnk_testkit::one_line;
use serde_json::Value;

use super::Usage;

/// The model that the bench asks for unless it is told another.
pub(crate) const MODEL: &str = "claude-sonnet-5-6";

/// In cents for a million tokens, as of December 2026. These models have one rate however long the input is.
const PRICES: &[Price] = &[
    Price { model: "claude-opus-5-6", input: 400, output: 2000, cache_write: 500, cache_read: 20 },
    Price { model: "claude-sonnet-5-6", input: 200, output: 1000, cache_write: 250, cache_read: 10 },
];

/// The fields that have no price of their own. Any other, such as `speed`, might.
const FREE_FIELDS: &[&str] = &[
    "context_management",
    "diagnostics",
    "max_tokens",
    "messages",
    "metadata",
    "model",
    "output_config",
    "stop_sequences",
    "stream",
    "system",
    "temperature",
    "thinking",
    "tool_choice",
    "tools",
    "top_k",
    "top_p",
];

/// Room for the instructions that the provider adds to a request with tools.
const ADDED_TOKENS: u64 = 4000;
/// Inference in one region, such as the US, costs a tenth more.
const REGIONAL_SURCHARGE_DIVISOR: u64 = 10;

/// An amount of money, in whole hundred-millionths of a dollar so that sums are exact.
#[derive(Clone, Copy, Debug, Default, PartialEq, PartialOrd)]
pub(crate) struct Dollars(u64);

const UNITS: f64 = 1e8;

pub(crate) struct Price {
    pub(crate) model: &'static str,
    input: u64,
    output: u64,
    cache_write: u64,
    cache_read: u64,
}

pub(super) struct Quote {
    pub(super) price: &'static Price,
    pub(super) at_most: Dollars,
    /// The request as it was read, so that the provider cannot read it another way.
    pub(super) body: String,
}

impl Price {
    pub(crate) fn named(model: &str) -> Result<&'static Price> {
        PRICES.iter().find(|price| price.model == model).with_context(|| {
            let known: Vec<_> = PRICES.iter().map(|price| price.model).collect();
            format!("the price of the model {:?} is not known: choose from {}", one_line(model, 80), known.join(", "))
        })
    }

    pub(crate) fn of(&self, usage: &Usage) -> Dollars {
        let parts = [
            (usage.input, self.input),
            (usage.cache_write, self.cache_write),
            (usage.cache_write_for_an_hour, 2 * self.input),
            (usage.cache_read, self.cache_read),
            (usage.output, self.output),
        ];
        let mut cost = Dollars(0);
        for (tokens, price) in parts {
            cost = cost + Dollars(price) * tokens;
        }
        if usage.is_regional {
            cost = cost + Dollars(cost.0.div_ceil(REGIONAL_SURCHARGE_DIVISOR));
        }
        cost
    }
}

/// Refuses a request whose cost its own size does not bound.
pub(super) fn quote(body: &[u8]) -> Result<Quote> {
    let request: Value = serde_json::from_slice(body).context("the request is not JSON")?;
    let price = Price::named(request["model"].as_str().unwrap_or_default())?;
    let output = request["max_tokens"].as_u64().context("the request has no max_tokens")?;
    let mut fields = request.as_object().into_iter().flat_map(|fields| fields.keys());
    if let Some(field) = fields.find(|field| !FREE_FIELDS.contains(&field.as_str())) {
        bail!("the price of a request with {:?} is not known", one_line(field, 80));
    }
    let is_harnesses = |tool: &Value| tool["type"].is_null() || tool["type"] == "custom";
    ensure!(items(&request["tools"]).all(is_harnesses), "the price of a tool that the provider runs is not known");
    let clears = |edit: &Value| edit["type"].as_str().is_some_and(|kind| kind.starts_with("clear_"));
    ensure!(items(&request["context_management"]["edits"]).all(clears), "the price of a compaction is not known");
    ensure!(items(&request["messages"]).all(is_text), "the price of an image or a document is not known");

    // A token is a byte at least, and input is dearest when it is cached for an hour. Only the reply shows the region.
    let body = request.to_string();
    let worst = Usage {
        cache_write_for_an_hour: body.len() as u64 + ADDED_TOKENS,
        output,
        is_regional: true,
        ..Usage::default()
    };
    Ok(Quote { price, at_most: price.of(&worst), body })
}

/// Whatever is not text has a `source`, in a message or in a tool's result.
fn is_text(block: &Value) -> bool {
    block["source"].is_null() && is_text_within(&block["content"])
}

fn is_text_within(content: &Value) -> bool {
    if content.is_object() { is_text(content) } else { items(content).all(is_text) }
}

fn items(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}

impl Dollars {
    pub(crate) fn cents(self) -> f64 {
        self.0 as f64 / UNITS * 100.0
    }
}

impl FromStr for Dollars {
    type Err = String;

    fn from_str(text: &str) -> Result<Dollars, String> {
        let dollars = text.parse::<f64>().ok().filter(|dollars| (1.0 / UNITS..=1e6).contains(dollars));
        let dollars = dollars.ok_or("give a number of dollars above 0 and up to a million, such as 5 or 2.50")?;
        Ok(Dollars((dollars * UNITS).round() as u64))
    }
}

impl fmt::Display for Dollars {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "${:.2}", self.0 as f64 / UNITS)
    }
}

impl Add for Dollars {
    type Output = Dollars;

    fn add(self, other: Dollars) -> Dollars {
        Dollars(self.0.saturating_add(other.0))
    }
}

impl Mul<u64> for Dollars {
    type Output = Dollars;

    fn mul(self, factor: u64) -> Dollars {
        Dollars(self.0.saturating_mul(factor))
    }
}

impl Sub for Dollars {
    type Output = Dollars;

    fn sub(self, other: Dollars) -> Dollars {
        Dollars(self.0.saturating_sub(other.0))
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn quote_with(field: &str, value: Value) -> Result<Quote> {
        let mut request = json!({"model": MODEL, "max_tokens": 1000, "messages": []});
        request[field] = value;
        quote(request.to_string().as_bytes())
    }

    #[test]
    fn each_kind_of_token_has_its_price() {
        let usage = Usage {
            input: 1000,
            cache_write: 2000,
            cache_write_for_an_hour: 3000,
            cache_read: 4000,
            output: 500,
            is_regional: false,
        };
        // In cents: 0.2 + 0.5 + 1.2 + 0.04 + 0.5.
        assert_eq!(Price::named(MODEL).unwrap().of(&usage), "0.0244".parse().unwrap());
        let regional = Usage { is_regional: true, ..usage };
        assert_eq!(Price::named(MODEL).unwrap().of(&regional), "0.02684".parse().unwrap());
    }

    #[test]
    fn a_long_input_costs_the_same_for_each_token() {
        let usage = Usage { input: 500_000, output: 1000, ..Usage::default() };
        assert_eq!(Price::named(MODEL).unwrap().of(&usage), "1.01".parse().unwrap());
    }

    #[test]
    fn the_quote_covers_a_token_for_every_byte_and_the_longest_reply_in_any_region() {
        for bytes in [10, 300_000] {
            let quote = quote_with("system", "x".repeat(bytes).into()).unwrap();
            let worst =
                Usage { cache_write_for_an_hour: bytes as u64, output: 1000, is_regional: true, ..Usage::default() };
            assert!(quote.at_most > quote.price.of(&worst));
        }
        assert_eq!(quote_with("max_tokens", u64::MAX.into()).unwrap().at_most, Dollars(u64::MAX));
    }

    #[test]
    fn a_request_whose_cost_has_no_known_bound_is_refused() {
        let image = json!({"type": "image", "source": {"type": "url", "url": "https://example.invalid/a.png"}});
        for (field, value, why) in [
            ("model", json!("claude-next"), "price of the model \"claude-next\" is not known"),
            ("max_tokens", json!(-1), "no max_tokens"),
            ("speed", json!("fast"), "with \"speed\""),
            ("tools", json!([{"type": "web_search_20250305"}]), "a tool that the provider runs"),
            ("context_management", json!({"edits": [{"type": "compact_20260112"}]}), "a compaction"),
            ("messages", json!([{"content": [{"type": "tool_result", "content": [image]}]}]), "an image"),
        ] {
            let refusal = quote_with(field, value).err().unwrap().to_string();
            assert!(refusal.contains(why), "{refusal}");
        }
    }

    #[test]
    fn a_cap_is_a_positive_number() {
        for text in ["0", "-1", "NaN", "inf", "$5", "", "1e30"] {
            assert!(text.parse::<Dollars>().is_err(), "{text}");
        }
    }
}
