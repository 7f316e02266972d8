//! What logic inside a state machine can see of it: its states and its events.

use std::sync::atomic::{AtomicBool, Ordering};

use foldhash::HashMap;
use smol_str::SmolStr;

use super::{Cursor, RowMut};
use crate::error::{Error, ErrorKind, Result};

/// How to tell that a state is active, from its parent's cursor.
#[derive(Clone, Copy)]
pub(crate) struct Presence {
    pub cursor: Cursor,
    pub key: u16,
    /// A parallel state's cursor counts its active regions.
    pub is_region: bool,
}

impl Presence {
    #[inline]
    pub fn shown_by(self, at: u16) -> bool {
        at == self.key || (self.is_region && at > self.key)
    }

    pub fn holds(self, row: &RowMut<'_>) -> bool {
        self.shown_by(match self.cursor {
            Cursor::Implied => self.key,
            Cursor::Narrow(column) => (*row.get(column)).into(),
            Cursor::Wide(column) => *row.get(column),
        })
    }
}

pub(crate) struct States {
    by_name: HashMap<SmolStr, Presence>,
    /// Whether an expression asks, so that cursors must be exact in the middle of a step.
    asked: AtomicBool,
}

impl States {
    pub fn new(by_name: HashMap<SmolStr, Presence>) -> Self {
        Self { by_name, asked: AtomicBool::new(false) }
    }

    pub fn find(&self, name: &str) -> Result<Presence> {
        self.by_name.get(name).copied().ok_or_else(|| {
            Error::new(ErrorKind::UnknownName, format!("no state named `{name}`"))
                .suggest(name, self.by_name.keys().map(SmolStr::as_str))
        })
    }

    pub fn note_asked(&self) {
        self.asked.store(true, Ordering::Relaxed);
    }

    pub fn was_asked(&self) -> bool {
        self.asked.load(Ordering::Relaxed)
    }
}
