//! Reads frames within bounds. `lsp_server::Message::read` allocates whatever length a header claims.

use std::io::{self, BufRead, Read};

use serde_json::Value;

use crate::base::limits::{FRAME_BYTES, HEADER_BYTES, MESSAGE_MEMORY};

/// The next message, or `None` at the end of the stream.
pub(crate) fn read(input: &mut impl BufRead) -> io::Result<Option<Value>> {
    let Some(length) = read_headers(input)? else { return Ok(None) };
    let mut body = Vec::new();
    input.take(length as u64).read_to_end(&mut body)?;
    if body.len() < length {
        return Ok(None);
    }
    if memory_to_read(&body) > MESSAGE_MEMORY {
        return Err(broken(format!("a message that would take more than {} MiB to read", MESSAGE_MEMORY >> 20)));
    }
    serde_json::from_slice(&body)
        .or_else(|_| serde_json::from_str(&without_lone_surrogates(&String::from_utf8_lossy(&body))))
        .map_err(|error| broken(format!("a message that is not JSON ({error})")))
}

/// Anything else on stdout, such as a log line, is passed over.
fn read_headers(input: &mut impl BufRead) -> io::Result<Option<usize>> {
    let mut input = input.take(HEADER_BYTES as u64);
    let mut length = None;
    let mut line = Vec::new();
    loop {
        line.clear();
        input.read_until(b'\n', &mut line)?;
        if !line.ends_with(b"\n") {
            return match input.limit() {
                0 => Err(broken(format!("more than {} KiB of headers", HEADER_BYTES / 1024))),
                _ => Ok(None),
            };
        }
        let text = String::from_utf8_lossy(&line).to_ascii_lowercase();
        if text.trim().is_empty() && length.is_some() {
            return Ok(length);
        }
        let value = text.rsplit_once("content-length:").map(|(_, value)| value.trim());
        if let Some(digits) = value.filter(|value| !value.is_empty() && value.bytes().all(|byte| byte.is_ascii_digit()))
        {
            let claimed = digits.parse().ok().filter(|&claimed| claimed <= FRAME_BYTES);
            length = Some(claimed.ok_or_else(|| broken(format!("a message of more than {} MiB", FRAME_BYTES >> 20)))?);
        }
    }
}

/// An estimate from above, less the text itself. As a `Value`, `{"":0}` takes a hundred times its length.
fn memory_to_read(json: &[u8]) -> usize {
    let costs = [(b'{', 640), (b'[', 144), (b',', 64), (b':', 48), (b'"', 16)];
    costs
        .iter()
        .map(|&(mark, cost)| memchr::memchr_iter(mark, json).count().saturating_mul(cost))
        .fold(0, usize::saturating_add)
}

/// A server that keeps its strings in UTF-16 and shortens one may cut an emoji in half, which JSON readers refuse.
fn without_lone_surrogates(json: &str) -> String {
    let unit = |text: &str| u16::from_str_radix(text.strip_prefix("\\u")?.get(..4)?, 16).ok();
    let mut repaired = String::with_capacity(json.len());
    let mut rest = json;
    while let Some(backslash) = rest.find('\\') {
        repaired.push_str(&rest[..backslash]);
        rest = &rest[backslash..];
        let (length, is_lone) = match (unit(rest), rest.get(6..).and_then(unit)) {
            (Some(0xD800..=0xDBFF), Some(0xDC00..=0xDFFF)) => (12, false),
            (Some(0xD800..=0xDFFF), _) => (6, true),
            _ => (if rest.starts_with("\\\\") { 2 } else { 1 }, false),
        };
        repaired.push_str(if is_lone { "\u{fffd}" } else { &rest[..length] });
        rest = &rest[length..];
    }
    repaired + rest
}

fn broken(what: String) -> io::Error {
    io::Error::new(io::ErrorKind::InvalidData, what)
}

#[cfg(test)]
mod tests {
    use std::io::BufReader;

    use serde_json::json;

    use super::*;

    fn framed(body: &str) -> String {
        format!("Content-Length: {}\r\n\r\n{body}", body.len())
    }

    fn read_one(stream: &str) -> Result<Option<Value>, String> {
        read(&mut stream.as_bytes()).map_err(|error| error.to_string())
    }

    #[test]
    fn messages_survive_any_chunking_and_noise_between_frames() {
        for seed in 0..300 {
            let mut random = fastrand::Rng::with_seed(seed);
            let word =
                |random: &mut fastrand::Rng| (0..random.usize(0..40)).map(|_| random.char(..)).collect::<String>();
            let messages: Vec<Value> = (0..random.usize(1..6)).map(|_| json!({"m": word(&mut random)})).collect();
            let noise = ["", "a log line\n", "\n", "no newline", "Content-Type: x\r\n", "content-length: soon\n"];
            let stream: String = messages
                .iter()
                .map(|m| format!("{}{}", random.choice(noise).unwrap(), framed(&m.to_string())))
                .collect();
            let mut input = BufReader::with_capacity(random.usize(1..9), stream.as_bytes());
            let read: Vec<Value> = std::iter::from_fn(|| read(&mut input).unwrap()).collect();
            assert_eq!(read, messages, "seed {seed}");
        }
    }

    #[test]
    fn a_frame_past_a_limit_is_refused_before_it_is_read() {
        for length in ["67108865", "99999999999999999999999999"] {
            let refusal = read_one(&format!("Content-Length: {length}\r\n\r\n"));
            assert_eq!(refusal, Err("a message of more than 64 MiB".into()));
        }
        assert_eq!(read_one(&"x".repeat(HEADER_BYTES + 1)), Err("more than 64 KiB of headers".into()));
        assert!(read_one(&framed(&"[".repeat(100_000))).unwrap_err().contains("recursion limit"));
    }

    #[test]
    fn a_stream_that_ends_inside_a_frame_has_ended() {
        assert_eq!(read_one("Content-Length: 9\r\n\r\n{}"), Ok(None));
    }

    #[test]
    fn half_an_emoji_does_not_lose_the_message() {
        let message = read_one(&framed(r#""\ud83d, \ud83e\udd80, \\ud83d""#));
        assert_eq!(message, Ok(Some(json!("\u{fffd}, 🦀, \\ud83d"))));
    }
}
