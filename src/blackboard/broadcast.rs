//! Events with a payload that a whole population handles at once, kept once for all its agents.
//!
//! An agent refers to one by its slot. There are two, because agents finish their queued events,
//! and may look at the last one, before they take the next.

use std::sync::Arc;

use super::Event;

/// The slot of an agent that holds its event itself.
pub(crate) const NO_SLOT: u8 = 0;

#[derive(Default)]
pub(crate) struct Broadcasts {
    events: [Option<Arc<Event>>; 3],
    /// The slot of the last broadcast that is over.
    last: u8,
    /// The slot of the one that is under way.
    open: Option<u8>,
}

impl Broadcasts {
    pub fn open(&mut self, event: Event) {
        let slot = if self.last == 1 { 2 } else { 1 };
        (self.events[usize::from(slot)], self.open) = (Some(Arc::new(event)), Some(slot));
    }

    /// Ends a broadcast. By now no agent refers to the one before.
    pub fn close(&mut self) {
        if let Some(slot) = self.open.take() {
            self.events[usize::from(std::mem::replace(&mut self.last, slot))] = None;
        }
    }

    pub fn open_slot(&self) -> Option<u8> {
        self.open
    }

    pub fn event(&self, slot: u8) -> Option<&Arc<Event>> {
        self.events[usize::from(slot)].as_ref()
    }
}
