//! What goes into a tick and what comes out, for one agent and for a set.

use std::fmt;

use crate::lanes::Lanes;

/// The result of ticking a node.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[repr(u8)]
pub enum Status {
    /// The run ended well.
    Success,
    /// The run ended badly.
    Failure,
    /// The run goes on at the next tick.
    Running,
}

impl Status {
    pub(crate) const ALL: [Self; 3] = [Self::Success, Self::Failure, Self::Running];

    /// Swaps success and failure.
    pub fn inverted(self) -> Self {
        match self {
            Self::Success => Self::Failure,
            Self::Failure => Self::Success,
            Self::Running => Self::Running,
        }
    }
}

impl From<bool> for Status {
    #[inline]
    fn from(success: bool) -> Self {
        if success { Self::Success } else { Self::Failure }
    }
}

impl fmt::Display for Status {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Debug::fmt(self, f)
    }
}

/// The agents that reach a node. The parent knows who left it running, so the node need not.
#[derive(Clone, Default)]
pub(crate) struct Visit<L> {
    /// These start a run. The node's run state holds leftovers for them.
    pub fresh: L,
    pub resuming: L,
}

impl<L: Lanes> Visit<L> {
    #[inline]
    pub fn fresh(fresh: L) -> Self {
        let resuming = L::default();
        Self { fresh, resuming }
    }

    #[inline]
    pub fn is_empty(&self) -> bool {
        self.fresh.is_empty() && self.resuming.is_empty()
    }

    #[inline]
    pub fn all(self) -> L {
        self.fresh.with(self.resuming)
    }
}

/// The agents of a visit, by result.
#[derive(Default)]
pub(crate) struct Outcome<L> {
    pub succeeded: L,
    pub failed: L,
    pub running: L,
    /// Nothing at or below the node is still running for these.
    pub faulted: L,
}

impl<L: Lanes> Outcome<L> {
    #[inline(always)]
    pub fn of(&mut self, status: Status) -> &mut L {
        match status {
            Status::Success => &mut self.succeeded,
            Status::Failure => &mut self.failed,
            Status::Running => &mut self.running,
        }
    }

    #[inline]
    pub fn absorb(&mut self, other: Self) {
        self.succeeded.add(other.succeeded);
        self.failed.add(other.failed);
        self.running.add(other.running);
        self.faulted.add(other.faulted);
    }

    #[inline]
    pub fn with(mut self, other: Self) -> Self {
        self.absorb(other);
        self
    }

    /// Gives the agents with the result `from` the result `to`.
    #[inline]
    pub fn turn(&mut self, from: Status, to: Status) {
        let agents = self.of(from).take();
        self.of(to).add(agents);
    }

    /// The sets whose run is over.
    #[inline]
    pub fn ended(&self) -> [&L; 3] {
        [&self.succeeded, &self.failed, &self.faulted]
    }
}
