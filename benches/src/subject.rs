//! The interface between the timing harness and whatever it times.

use std::hint::black_box;

/// A population of agents running one workload.
pub trait Subject {
    /// Gives every agent its input for `frame`. Not timed.
    fn sense(&mut self, frame: u32);

    /// Applies a precomputed enemy distance to agent 0. Timed, so it should do no more than
    /// reach two values and call [`apply_distance`](crate::workload::apply_distance).
    fn sense_first(&mut self, distance: f32);

    /// Ticks every agent once.
    fn tick(&mut self);

    /// The [`checksum`](crate::workload::checksum) of the agents' data.
    fn checksum(&self) -> i64;

    /// Runs a lone agent for one frame per distance. It is a provided method so that a whole run
    /// costs one virtual call; subjects do not override it.
    fn replay(&mut self, distances: &[f32]) {
        for &distance in distances {
            self.sense_first(distance);
            // A game does other work between ticks, so the agent may not stay in registers.
            black_box(&mut *self).tick();
        }
    }
}
