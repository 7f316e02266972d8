//! A lone agent's steps: recorded for later, or told to a hook after each call.

use super::{Instance, or_panic};
use crate::world::TraceEvent;

type Hook = Box<dyn FnMut(&TraceEvent) + Send>;

/// Who wants the steps. The world traces the agent while either does.
#[derive(Default)]
pub(super) struct Listeners {
    hook: Option<Hook>,
    is_recording: bool,
    /// Recorded steps that were moved out of the world, so that the hook hears none twice.
    recorded: Vec<TraceEvent>,
}

impl Instance {
    /// Starts or stops recording every step, for [`take_trace`](Self::take_trace).
    pub fn trace(&mut self, on: bool) {
        self.listeners.is_recording = on;
        self.trace_if_wanted();
    }

    /// The steps recorded since the last call, as they happened.
    pub fn take_trace(&mut self) -> Vec<TraceEvent> {
        let mut steps = std::mem::take(&mut self.listeners.recorded);
        steps.append(&mut self.world.take_trace());
        steps
    }

    /// Gives `hook` each step of a tick, halt, reset, `handle` or `go_to_previous` as that call
    /// ends, even in a fault. It replaces an earlier hook, and leaves [`trace`](Self::trace) as it is.
    pub fn debug(&mut self, hook: impl FnMut(&TraceEvent) + Send + 'static) {
        self.listeners.recorded = self.take_trace();
        self.listeners.hook = Some(Box::new(hook));
        self.trace_if_wanted();
    }

    /// Drops the hook of [`debug`](Self::debug).
    pub fn stop_debugging(&mut self) {
        self.listeners.hook = None;
        self.trace_if_wanted();
    }

    fn trace_if_wanted(&mut self) {
        let is_wanted = self.listeners.is_recording || self.listeners.hook.is_some();
        or_panic(self.world.trace(is_wanted.then_some(self.agent).as_slice()));
    }

    /// Passes on the result of a call, once the hook has heard its steps.
    #[inline]
    pub(super) fn told<T>(&mut self, result: T) -> T {
        if self.listeners.hook.is_some() {
            self.tell();
        }
        result
    }

    #[cold]
    fn tell(&mut self) {
        let steps = self.world.take_trace();
        if self.listeners.is_recording {
            self.listeners.recorded.extend_from_slice(&steps);
        }
        if let Some(hook) = &mut self.listeners.hook {
            steps.iter().for_each(hook);
        }
    }
}
