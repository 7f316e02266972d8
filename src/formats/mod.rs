//! Loaders of files. Each drives a builder, as a user's code would.

mod file;
pub mod scxml;
mod xml;

use crate::error::{Error, ErrorKind};

fn unsupported(message: impl Into<String>) -> Error {
    Error::new(ErrorKind::Unsupported, message)
}

fn malformed(message: impl Into<String>) -> Error {
    Error::new(ErrorKind::Structure, message)
}
