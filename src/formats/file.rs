//! Reading a file, within a limit of size.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use crate::error::{Error, ErrorKind, Result};

const MAX_BYTES: usize = 16 << 20;

pub(super) fn check_size(bytes: usize) -> Result<()> {
    if bytes > MAX_BYTES {
        let message = format!("a document has at most {} MiB", MAX_BYTES >> 20);
        return Err(Error::new(ErrorKind::Limit, message));
    }
    Ok(())
}

/// Gives the file's bytes to `parse`, and names the file in any error.
pub(super) fn load<T>(path: &Path, parse: impl FnOnce(&[u8]) -> Result<T>) -> Result<T> {
    let mut bytes = Vec::new();
    File::open(path)
        .and_then(|file| file.take(MAX_BYTES as u64 + 1).read_to_end(&mut bytes))
        .map_err(|error| Error::new(ErrorKind::Io, format!("cannot read it: {error}")))
        .and_then(check_size)
        .and_then(|()| parse(&bytes))
        .map_err(|error| error.within(path.display().to_string()))
}
