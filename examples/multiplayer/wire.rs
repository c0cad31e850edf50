//! Messages on a stream: four bytes of length, and then that many.

use std::io::{BufRead, Write};

use crate::Result;

/// In bytes: hundreds of times this game's whole scene. A peer can make us allocate no more.
const LONGEST: usize = 1 << 20;

pub fn send(stream: &mut impl Write, message: &[u8]) -> Result<()> {
    check_length(message.len())?;
    let length = u32::try_from(message.len())?;
    stream.write_all(&length.to_le_bytes())?;
    stream.write_all(message)?;
    Ok(())
}

/// `None` if the stream has ended after a whole message. An end within one is an error.
pub fn receive(stream: &mut impl BufRead) -> Result<Option<Vec<u8>>> {
    if stream.fill_buf()?.is_empty() {
        return Ok(None);
    }
    let mut header = [0; 4];
    stream.read_exact(&mut header)?;
    let length = usize::try_from(u32::from_le_bytes(header))?;
    check_length(length)?;
    let mut message = vec![0; length];
    stream.read_exact(&mut message)?;
    Ok(Some(message))
}

fn check_length(length: usize) -> Result<()> {
    if length > LONGEST {
        return Err(format!("a message of {length} bytes is past the limit of {LONGEST}").into());
    }
    Ok(())
}
