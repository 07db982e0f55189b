//! Any bytes on the tool's stdin: each line is read as one, and only an id that may be echoed ever is.
#![no_main]

#[allow(dead_code, reason = "the rest of the binary uses it")]
#[path = "../../lnk-code-cli/src/mcp/jsonrpc.rs"]
mod jsonrpc;

use jsonrpc::{Line, Message, Reader, is_id};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    // Limits that short inputs can pass.
    let mut reader = Reader { input: bytes, max_line_bytes: 1024, max_batch_messages: 8 };
    let mut lines = 0;
    while let Some(line) = reader.next_line().unwrap() {
        lines += 1;
        let messages = match line {
            Line::Single(message) => vec![message],
            Line::Batch(messages) => messages,
        };
        assert!((1..=8).contains(&messages.len()));
        for message in messages {
            match message {
                Message::Request { id, .. } => assert!(is_id(&id)),
                Message::Invalid { id, error } => assert!(error.into_response(id).get("id").is_none_or(is_id)),
                Message::Notification { .. } | Message::Ignored => {}
            }
        }
    }
    assert_eq!(lines, bytes.split_inclusive(|&byte| byte == b'\n').count());
});
