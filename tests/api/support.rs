//! What the topics share.

use std::sync::{Arc, Condvar, Mutex};
use std::time::Duration;

use stateup::testing::Recorder;
use stateup::{AgentId, Error, ErrorKind, PopulationId, Schema, Status, TraceStep};
use stateup::{TreeBuilder, World};

pub use stateup::Status::{Failure as F, Running as R, Success as S};

pub fn tree() -> TreeBuilder {
    TreeBuilder::new()
}

/// A world with one population.
pub struct Scene {
    pub world: World,
    pub population: PopulationId,
    pub agents: Vec<AgentId>,
}

impl Scene {
    pub fn new(schema: &Schema, tree: TreeBuilder, agents: usize) -> Self {
        Self::in_world(World::default(), schema, tree, agents)
    }

    pub fn in_world(mut world: World, schema: &Schema, tree: TreeBuilder, agents: usize) -> Self {
        let population = world.add_population(schema, tree.compile().unwrap()).unwrap();
        let agents = world.spawn(population, agents).unwrap();
        Self { world, population, agents }
    }

    pub fn statuses(&self) -> Vec<Option<Status>> {
        self.world.tree(self.population).unwrap().statuses().collect()
    }

    /// Ticks, and gives each agent's status.
    pub fn tick(&mut self, dt: f64) -> Vec<Status> {
        self.world.tick(dt).unwrap();
        self.statuses().into_iter().map(Option::unwrap).collect()
    }
}

/// Agents with scripted leaves, who must all do the same.
pub struct Troupe {
    pub scene: Scene,
    recorder: Recorder,
}

/// Runs `check` on a lone agent and on a crowd, which take different paths through the engine.
pub fn alone_and_in_a_crowd(tree: impl Fn(&Recorder) -> TreeBuilder, check: impl Fn(&mut Troupe)) {
    for agents in [1, 70] {
        let recorder = Recorder::new();
        let scene = Scene::new(&Schema::new(), tree(&recorder), agents);
        check(&mut Troupe { scene, recorder });
    }
}

pub fn unanimous<T: PartialEq + std::fmt::Debug>(mut items: Vec<T>) -> T {
    let last = items.pop().unwrap();
    items.iter().for_each(|item| assert_eq!(*item, last));
    last
}

impl Troupe {
    pub fn tick(&mut self, dt: f64) -> Status {
        unanimous(self.scene.tick(dt))
    }

    pub fn ticks(&mut self, count: usize) -> Vec<Status> {
        (0..count).map(|_| self.tick(0.0)).collect()
    }

    /// The hooks called since the last look.
    pub fn hooks(&self) -> Vec<String> {
        unanimous(self.scene.agents.iter().map(|&agent| self.recorder.take_for(agent)).collect())
    }

    /// How often each of `lines` occurs among the hooks called since the last look.
    pub fn counts<const N: usize>(&self, lines: [&str; N]) -> [usize; N] {
        let hooks = self.hooks();
        lines.map(|line| hooks.iter().filter(|hook| *hook == line).count())
    }
}

/// The names of the nodes that the trace shows being halted.
pub fn halted(world: &mut World) -> Vec<String> {
    let halts = world.take_trace().into_iter().filter(|event| event.step() == TraceStep::Halted);
    halts.map(|event| event.name().to_string()).collect()
}

#[track_caller]
pub fn assert_refused<T>(result: Result<T, Error>, kind: ErrorKind, lines: &[&str]) {
    let error = result.err().expect("the call was accepted");
    assert_eq!((error.kind(), error.to_string()), (kind, lines.join("\n")));
}

pub fn on_a_stack_of<T: Send>(bytes: usize, work: impl FnOnce() -> T + Send) -> T {
    std::thread::scope(|scope| {
        let thread = std::thread::Builder::new().stack_size(bytes);
        thread.spawn_scoped(scope, work).unwrap().join().unwrap()
    })
}

pub fn on_a_small_stack(work: impl FnOnce() + Send) {
    on_a_stack_of(2 << 20, work);
}

/// A call that waits until `count` are under way at once, and says whether they came.
pub fn meeting(count: usize) -> impl Fn() -> bool + Clone {
    let meeting = Arc::new((Mutex::new(0), Condvar::new()));
    move || {
        let (present, arrival) = &*meeting;
        *present.lock().unwrap() += 1;
        arrival.notify_all();
        let (present, patience) = (present.lock().unwrap(), Duration::from_secs(20));
        let (_present, wait) =
            arrival.wait_timeout_while(present, patience, |it| *it < count).unwrap();
        !wait.timed_out()
    }
}
