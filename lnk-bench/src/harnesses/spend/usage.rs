//! The tokens that Anthropic says a request used.

use serde_json::{Map, Value};

#[derive(Debug, Default, PartialEq)]
pub(crate) struct Usage {
    pub(crate) input: u64,
    pub(crate) cache_write: u64,
    pub(crate) cache_write_for_an_hour: u64,
    pub(crate) cache_read: u64,
    pub(crate) output: u64,
    /// Whether the model ran in one region, which costs more. A workspace can make that its default, so a request
    /// does not show it. A sum of usages leaves it false.
    pub(crate) is_regional: bool,
}

impl Usage {
    /// From a whole response, streamed or not. One that stops short has no final count.
    pub(super) fn of(response: &str) -> Option<Usage> {
        if let Ok(message) = serde_json::from_str::<Value>(response) {
            return Usage::read(&message["usage"]);
        }
        let events =
            response.lines().filter_map(|line| serde_json::from_str::<Value>(line.strip_prefix("data:")?).ok());
        let (mut counts, mut has_total) = (Map::new(), false);
        for event in events {
            if event["type"] == "message_stop" {
                return Usage::read(&counts.into()).filter(|_| has_total);
            }
            has_total |= event["usage"]["output_tokens"].is_u64();
            // Each count is the total so far.
            let usage = event.get("usage").unwrap_or(&event["message"]["usage"]).as_object().cloned();
            counts.extend(usage.into_iter().flatten().filter(|(_, count)| !count.is_null()));
        }
        None
    }

    fn read(usage: &Value) -> Option<Usage> {
        let count = |count: &Value| count.as_u64().unwrap_or_default();
        let cache_write_for_an_hour = count(&usage["cache_creation"]["ephemeral_1h_input_tokens"]);
        Some(Usage {
            input: usage["input_tokens"].as_u64()?,
            cache_write: count(&usage["cache_creation_input_tokens"]).saturating_sub(cache_write_for_an_hour),
            cache_write_for_an_hour,
            cache_read: count(&usage["cache_read_input_tokens"]),
            output: usage["output_tokens"].as_u64()?,
            is_regional: !matches!(usage["inference_geo"].as_str(), None | Some("" | "global" | "not_available")),
        })
    }

    pub(crate) fn all_input(&self) -> u64 {
        let written = self.cache_write.saturating_add(self.cache_write_for_an_hour);
        self.input.saturating_add(written).saturating_add(self.cache_read)
    }

    pub(super) fn add(&mut self, other: &Usage) {
        for (sum, more) in [
            (&mut self.input, other.input),
            (&mut self.cache_write, other.cache_write),
            (&mut self.cache_write_for_an_hour, other.cache_write_for_an_hour),
            (&mut self.cache_read, other.cache_read),
            (&mut self.output, other.output),
        ] {
            *sum = sum.saturating_add(more);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const STREAM: &str = r#"event: message_start
data: {"type":"message_start","message":{"usage":{"input_tokens":3,"cache_creation_input_tokens":50,"cache_creation":{"ephemeral_1h_input_tokens":20},"cache_read_input_tokens":700,"output_tokens":1}}}

data: {"type":"message_delta","usage":{"output_tokens":10}}

data: {"type":"message_delta","usage":{"input_tokens":null,"output_tokens":40}}

data: {"type":"message_stop"}
"#;

    #[test]
    fn a_stream_counts_by_its_last_totals() {
        let usage = Usage {
            input: 3,
            cache_write: 30,
            cache_write_for_an_hour: 20,
            cache_read: 700,
            output: 40,
            is_regional: false,
        };
        assert_eq!(Usage::of(STREAM), Some(usage));
    }

    #[test]
    fn the_region_is_read_from_the_start_of_a_stream() {
        for (region, is_regional) in [("us", true), ("eu", true), ("global", false), ("not_available", false)] {
            let stream =
                STREAM.replace(r#""input_tokens":3"#, &format!(r#""input_tokens":3,"inference_geo":"{region}""#));
            assert_eq!(Usage::of(&stream).unwrap().is_regional, is_regional, "{region}");
        }
    }

    #[test]
    fn a_stream_that_stops_short_or_has_no_total_has_no_usage() {
        assert_eq!(Usage::of(STREAM.split("message_stop").next().unwrap()), None);
        let without_totals: Vec<_> = STREAM.lines().filter(|line| !line.contains("message_delta")).collect();
        assert_eq!(Usage::of(&without_totals.join("\n")), None);
        assert_eq!(Usage::of(r#"{"type":"error"}"#), None);
    }
}
