//! Where a lone agent's `tick()` gets its time.

use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};

/// A source of time. A closure that gives a [`Duration`] is one.
pub trait Clock: Send + 'static {
    /// The time since any fixed start. If it steps back, no time passes until it has caught up.
    fn now(&mut self) -> Duration;
}

impl<F: FnMut() -> Duration + Send + 'static> Clock for F {
    fn now(&mut self) -> Duration {
        self()
    }
}

/// Real time, which never steps back. This is the default.
#[derive(Clone, Copy, Debug, Default)]
pub struct MonotonicClock(Option<Instant>);

impl Clock for MonotonicClock {
    fn now(&mut self) -> Duration {
        self.0.get_or_insert_with(Instant::now).elapsed()
    }
}

/// A clock that moves only when told to. Clones show the same time.
#[derive(Clone, Debug, Default)]
pub struct ManualClock(Arc<Mutex<Duration>>);

impl ManualClock {
    /// A clock at zero.
    pub fn new() -> Self {
        Self::default()
    }

    /// Moves the clock on.
    pub fn advance(&self, by: Duration) {
        *self.0.lock().unwrap_or_else(PoisonError::into_inner) += by;
    }
}

impl Clock for ManualClock {
    fn now(&mut self) -> Duration {
        *self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// Turns a clock's readings into steps. The first is zero.
pub(super) struct Stopwatch {
    clock: Box<dyn Clock>,
    latest: Option<Duration>,
}

impl Stopwatch {
    pub fn new(clock: Box<dyn Clock>) -> Self {
        Self { clock, latest: None }
    }

    /// The seconds since the last lap.
    #[inline]
    pub fn lap(&mut self) -> f64 {
        let now = self.clock.now();
        let last = self.latest.unwrap_or(now);
        self.latest = Some(now.max(last));
        now.saturating_sub(last).as_secs_f64()
    }

    pub fn is_running(&self) -> bool {
        self.latest.is_some()
    }

    /// Makes the next lap zero, after time that the host has counted itself.
    #[inline]
    pub fn restart(&mut self) {
        self.latest = None;
    }
}
