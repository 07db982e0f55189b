//! Any bytes on a server's stdout: frames are read, and each message is taken in as a notification and as a result.
#![no_main]

use std::io::BufReader;

use lnk_code_core::fuzzing::{read_frames, take_in};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let messages = read_frames(bytes);
    assert_eq!(messages, read_frames(BufReader::with_capacity(3, bytes)), "the chunks of a pipe must not matter");
    take_in(&messages);
    // A mutation seldom keeps a header's length right, so each line is also tried as a body.
    for body in bytes.split(|&byte| byte == b'\n') {
        take_in(&read_frames(&[format!("Content-Length: {}\r\n\r\n", body.len()).as_bytes(), body].concat()[..]));
    }
});
