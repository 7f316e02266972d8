//! The user's code for the nodes that take no expression. It does what the built-in ones do.

use std::future::poll_fn;
use std::task::Poll;

use stateup::{Agent, BoxError, Composite, Key, Next, Status, Task};

use crate::ours::until;
use crate::peers::advance;

/// A task that takes three ticks, counted in this column.
pub struct Labour(pub Key<f32>);

impl Task for Labour {
    type State = ();

    fn tick(&self, _: &mut (), agent: &mut Agent<'_>) -> Result<Status, BoxError> {
        Ok(until(advance(&mut agent[self.0], 2.0)))
    }
}

/// A sequence of this many children.
pub struct InOrder(pub usize);

impl Composite for InOrder {
    /// The child to resume.
    type State = usize;

    fn next(
        &self,
        resume: &mut usize,
        _: &mut Agent<'_>,
        last: Option<(usize, Status)>,
    ) -> Result<Next, BoxError> {
        Ok(match last {
            None => Next::Tick(*resume),
            Some((child, Status::Success)) if child + 1 < self.0 => Next::Tick(child + 1),
            Some((child, status)) => {
                *resume = if status == Status::Running { child } else { 0 };
                Next::Return(status)
            }
        })
    }
}

/// A future that gives `output` after this many polls. Leaves poll on each tick, unwoken.
pub fn pending_for<T: Copy>(mut polls: u8, output: T) -> impl Future<Output = T> {
    poll_fn(move |_| match polls.checked_sub(1) {
        Some(left) => {
            polls = left;
            Poll::Pending
        }
        None => Poll::Ready(output),
    })
}
