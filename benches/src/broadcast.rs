//! The events of the `events` section, shared by its subjects.
//!
//! In each frame every agent hears a noise, and then an order. Which transition either sets off
//! depends on the agent's state and on guards that compare its fields with thresholds.

/// How many events an agent handles in a frame.
pub const EVENTS_PER_FRAME: f64 = 2.0;

/// What the events of a subject are.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Events {
    /// Only names.
    Named,
    /// Values of their own types, which hold a bias that guards add to their thresholds.
    Typed,
}

impl Events {
    pub fn bias(self, frame: u32) -> f32 {
        match self {
            Self::Named => 0.0,
            Self::Typed => (frame % 3) as f32,
        }
    }

    /// The checksum of a [`CROWD`](crate::workload::CROWD) after a round.
    pub fn known_checksum(self) -> i64 {
        match self {
            Self::Named => 79_998_765_666,
            Self::Typed => 83_286_668_610,
        }
    }
}
