//! State machines, one module per topic.

#[cfg(feature = "async")]
mod async_hooks;
mod bad_input;
mod broadcasts;
mod crowds;
mod events;
mod faults;
mod jobs;
mod limits;
mod lone;
mod nesting;
mod states;
mod support;
mod transitions;
