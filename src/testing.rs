//! Help with testing your own trees: leaves that follow a script and record what happens to them.
//!
//! ```
//! use stateup::Status::{Failure, Running, Success};
//! use stateup::{TreeBuilder, testing::Recorder};
//!
//! let recorder = Recorder::new();
//! let mut tree = TreeBuilder::new()
//!     .reactive_sequence()
//!         .task(recorder.script("safe", [Success, Failure]))
//!         .task(recorder.script("walk", [Running]))
//!     .end()
//!     .build();
//! tree.tick();
//! recorder.take();
//! tree.tick();
//! assert_eq!(recorder.take(), ["start safe", "tick safe", "finish safe", "halt walk"]);
//! ```

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use crate::{Agent, AgentId, BoxError, Status, Task};

/// What scripted leaves have done, per agent and in order. Clones share one record.
///
/// Each line is `start`, `tick`, `finish` or `halt`, then the leaf's name.
#[derive(Clone, Debug, Default)]
pub struct Recorder(Arc<Mutex<BTreeMap<AgentId, Vec<String>>>>);

impl Recorder {
    /// An empty record.
    pub fn new() -> Self {
        Self::default()
    }

    /// A leaf that gives each agent these results, one per tick, and then the last for ever.
    /// A reset starts the script over.
    pub fn script(&self, name: &str, results: impl Into<Vec<Status>>) -> Script {
        Script { recorder: self.clone(), name: name.into(), results: results.into() }
    }

    /// Adds a line of your own, from any callback.
    pub fn record(&self, agent: AgentId, line: impl Into<String>) {
        self.lines().entry(agent).or_default().push(line.into());
    }

    /// How often `line` is in the record, for all agents together.
    pub fn count(&self, line: &str) -> usize {
        self.lines().values().flatten().filter(|it| *it == line).count()
    }

    /// Empties the record, and gives its lines agent by agent.
    pub fn take(&self) -> Vec<String> {
        std::mem::take(&mut *self.lines()).into_values().flatten().collect()
    }

    /// Takes one agent's lines.
    pub fn take_for(&self, agent: AgentId) -> Vec<String> {
        self.lines().remove(&agent).unwrap_or_default()
    }

    fn lines(&self) -> MutexGuard<'_, BTreeMap<AgentId, Vec<String>>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// A scripted leaf from [`Recorder::script`], for [`TreeBuilder::task`](crate::TreeBuilder::task).
#[derive(Clone, Debug)]
pub struct Script {
    recorder: Recorder,
    name: String,
    results: Vec<Status>,
}

impl Script {
    fn record(&self, agent: &Agent<'_>, hook: &str) -> Result<(), BoxError> {
        self.recorder.record(agent.id(), format!("{hook} {}", self.name));
        Ok(())
    }
}

impl Task for Script {
    /// How often it has been ticked.
    type State = usize;

    fn start(&self, _: &mut usize, agent: &mut Agent<'_>) -> Result<(), BoxError> {
        self.record(agent, "start")
    }

    fn tick(&self, ticks: &mut usize, agent: &mut Agent<'_>) -> Result<Status, BoxError> {
        self.record(agent, "tick")?;
        let result = self.results.get(*ticks).or(self.results.last());
        *ticks += 1;
        Ok(*result.ok_or("the script has no results")?)
    }

    fn finish(&self, _: &mut usize, agent: &mut Agent<'_>, _: Status) -> Result<(), BoxError> {
        self.record(agent, "finish")
    }

    fn halt(&self, _: &mut usize, agent: &mut Agent<'_>) -> Result<(), BoxError> {
        self.record(agent, "halt")
    }
}
