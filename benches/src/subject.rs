//! The interface between the timing harness and whatever it times.

use std::hint::black_box;
use std::ops::Range;

/// A population of agents running one workload.
pub trait Subject {
    /// Gives every agent its input for `frame`. Not timed.
    fn sense(&mut self, _frame: u32) {}

    /// Takes the place of `sense` when a lone agent is timed, so it should do no more than
    /// reach two values and call [`apply_distance`](crate::workload::apply_distance).
    fn sense_first(&mut self, _distance: f32) {}

    /// Ticks every agent once.
    fn tick(&mut self);

    /// A sum of the agents' data, such as [`checksum`](crate::workload::checksum).
    fn checksum(&self) -> i64;

    /// Runs frames that are not timed.
    fn play(&mut self, frames: Range<u32>) {
        for frame in frames {
            self.sense(frame);
            self.tick();
        }
    }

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
