//! Writes to stdout and stderr without panicking on a closed pipe.

use std::io::{self, IsTerminal, Write};

use super::{Failure, escape};

/// A file or a pipe gets every byte, as a diff needs. A terminal gets no control characters.
pub(crate) fn print(text: &str) -> Result<(), Failure> {
    let stdout = io::stdout().lock();
    if stdout.is_terminal() { write(stdout, &escape::text(text)) } else { write(stdout, text) }
}

/// Prints text that is already escaped and has our own colours, which are stripped where they are not wanted.
pub(crate) fn print_styled(text: &str) -> Result<(), Failure> {
    write(anstream::stdout().lock(), text)
}

/// Ignores errors, since there is nowhere left to report them.
pub(crate) fn eprint(text: &str) {
    let _ = io::stderr().write_all(text.as_bytes());
}

/// A reader that has seen enough, such as `head`, is a normal end.
fn write(mut out: impl Write, text: &str) -> Result<(), Failure> {
    match out.write_all(text.as_bytes()).and_then(|()| out.flush()) {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => {
            Err(Failure::new(format!("cannot write the answer: {error}")))
        }
        _ => Ok(()),
    }
}
