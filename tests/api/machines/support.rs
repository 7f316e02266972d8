//! Machines that record what they do, and agents to run them.

use std::any::Any;

use stateup::testing::Recorder;
use stateup::{Agent, AgentId, Delivery, MachineView, PopulationId, Program, Schema};
use stateup::{StateBuilder, World};

pub use crate::support::*;

pub const NOTHING: [&str; 0] = [];

thread_local! {
    /// Each test builds its machines on a thread of its own.
    static LOG: Recorder = Recorder::new();
}

pub fn log() -> Recorder {
    LOG.with(Recorder::clone)
}

/// A hook that records `line`.
pub fn say(line: &str) -> impl Fn(&mut Agent<'_>) + Send + Sync + use<> {
    let (log, line) = (log(), line.to_string());
    move |agent| log.record(agent.id(), &line)
}

pub fn machine(initial: &str) -> StateBuilder {
    StateBuilder::new().initial(initial)
}

pub trait Logged {
    /// Makes the open state record its entry as `+name` and its exit as `-name`.
    fn logs(self, name: &str) -> Self;
    /// Declares a state that does so.
    fn logged(self, name: &str) -> Self;
}

impl Logged for StateBuilder {
    fn logs(self, name: &str) -> Self {
        self.on_enter(say(&format!("+{name}"))).on_exit(say(&format!("-{name}")))
    }

    fn logged(self, name: &str) -> Self {
        self.state(name).logs(name)
    }
}

/// A population whose agents have the `i32` column `n` and the `bool` column `open`.
pub struct Cast {
    pub world: World,
    pub population: PopulationId,
    pub agents: Vec<AgentId>,
}

/// Runs `check` on one agent and on a crowd, which take different paths through the engine.
pub fn one_and_many(machine: StateBuilder, check: impl Fn(&mut Cast)) {
    let program = machine.compile().unwrap();
    for agents in [1, 70] {
        check(&mut Cast::new(&program, agents));
        log().take();
    }
}

impl Cast {
    pub fn new(program: impl Into<Program>, agents: usize) -> Self {
        Self::in_world(World::default(), program, agents)
    }

    pub fn in_world(mut world: World, program: impl Into<Program>, agents: usize) -> Self {
        let mut schema = Schema::new();
        schema.column::<i32>("n");
        schema.column::<bool>("open");
        let population = world.add_population(&schema, program).unwrap();
        let agents = world.spawn(population, agents).unwrap();
        Self { world, population, agents }
    }

    pub fn view(&self) -> MachineView<'_> {
        self.world.machine(self.population).unwrap()
    }

    /// What every agent has recorded since the last look.
    pub fn lines(&self) -> Vec<String> {
        unanimous(self.agents.iter().map(|&agent| log().take_for(agent)).collect())
    }

    pub fn tick(&mut self, dt: f64) -> Vec<String> {
        self.world.tick(dt).unwrap();
        self.lines()
    }

    pub fn handle(&mut self, event: impl Any + Send + Sync) -> Vec<String> {
        self.world.handle(self.population, event).unwrap();
        self.lines()
    }

    pub fn ticks<const N: usize>(&mut self, steps: [f64; N]) -> [Vec<String>; N] {
        steps.map(|dt| self.tick(dt))
    }

    pub fn handle_each<const N: usize>(&mut self, events: [&'static str; N]) -> Vec<String> {
        events.map(|event| self.handle(event)).concat()
    }

    pub fn send(&mut self, event: impl Any + Send + Sync) {
        self.world.send(self.population, event).unwrap();
    }

    /// The atomic states that every agent is in.
    pub fn states(&self) -> Vec<&str> {
        unanimous(self.agents.iter().map(|&it| self.view().active_states(it).unwrap()).collect())
    }

    pub fn set<T: Any + Send + Sync + Copy>(&mut self, name: &str, value: T) {
        for &agent in &self.agents {
            self.world.with_agent(agent, |agent| agent.set(name, value)).unwrap();
        }
    }

    pub fn set_one(&mut self, agent: usize, name: &str, value: impl Any + Send + Sync) {
        self.world.with_agent(self.agents[agent], |agent| agent.set(name, value)).unwrap();
    }

    pub fn each_n(&mut self) -> Vec<i32> {
        let read = |&agent| self.world.with_agent(agent, |it| it.get("n").unwrap()).unwrap();
        self.agents.iter().map(read).collect()
    }

    pub fn n(&mut self) -> i32 {
        unanimous(self.each_n())
    }
}

/// Taken, deferred, queued and dropped.
pub fn fates(delivery: Delivery) -> [usize; 4] {
    [delivery.taken, delivery.deferred, delivery.queued, delivery.dropped]
}
