//! The loop shared by all peers: a vector of agents, ticked one after another.

use fearless_simd::{Level, dispatch};
use rayon::prelude::*;
use rayon::{ThreadPool, ThreadPoolBuilder};
use stateup::SimdLimit;

use crate::subject::Subject;
use crate::workload::{Fields, checksum, enemy_distance};

/// Agents in one parallel task: enough work to hide the cost of handing it out.
pub const CHUNK: usize = 2_048;

/// One agent, holding its data and its place in the logic.
pub trait Agent: Send {
    /// An agent that has not been ticked yet.
    fn new(fields: Fields) -> Self;
    /// The agent's data.
    fn fields(&self) -> &Fields;
    /// The agent's data, for sensing.
    fn fields_mut(&mut self) -> &mut Fields;
    /// Runs one frame. Only code inlined into the loop gets the CPU's best instruction set.
    fn tick(&mut self);
}

/// A struct per agent.
pub struct Crowd<A> {
    agents: Vec<A>,
    level: Level,
    pool: Option<ThreadPool>,
}

impl<A: Agent> Crowd<A> {
    /// A crowd ticked on the calling thread.
    pub fn serial(agents: usize, simd: SimdLimit) -> Self {
        Self {
            agents: (0..agents).map(Fields::initial).map(A::new).collect(),
            level: level(simd),
            pool: None,
        }
    }

    /// A crowd ticked by a pool of its own, unless it is too small to split.
    pub fn parallel(agents: usize, threads: usize, simd: SimdLimit) -> Self {
        let pool = (agents > CHUNK).then(|| {
            let builder = ThreadPoolBuilder::new().num_threads(threads);
            builder.build().expect("the system refused to start threads")
        });
        Self { pool, ..Self::serial(agents, simd) }
    }
}

impl<A: Agent> Subject for Crowd<A> {
    fn sense(&mut self, frame: u32) {
        for (index, agent) in self.agents.iter_mut().enumerate() {
            agent.fields_mut().sense(enemy_distance(index, frame));
        }
    }

    fn sense_first(&mut self, distance: f32) {
        self.agents[0].fields_mut().sense(distance);
    }

    #[inline]
    fn tick(&mut self) {
        let Self { agents, level, pool } = self;
        match (agents.as_mut_slice(), pool) {
            // Choosing an instruction set would cost a lone agent more than it gains.
            ([agent], _) => agent.tick(),
            (agents, None) => tick_all(*level, agents),
            (agents, Some(pool)) => pool.install(|| {
                let chunks = agents.par_chunks_mut(CHUNK);
                chunks.for_each(|chunk| tick_all(*level, chunk));
            }),
        }
    }

    fn checksum(&self) -> i64 {
        checksum(self.agents.iter().map(|agent| agent.fields().to_array()))
    }
}

/// The instructions that a world has under the same limit.
pub fn level(simd: SimdLimit) -> Level {
    match simd {
        SimdLimit::Portable => Level::baseline(),
        #[cfg(any(target_arch = "x86", target_arch = "x86_64"))]
        SimdLimit::Avx2 => Level::new().as_avx2().map_or_else(Level::new, Level::Avx2),
        _ => Level::new(),
    }
}

/// Dispatching gives a portable binary the instructions of a `target-cpu=native` one.
#[inline(never)]
fn tick_all<A: Agent>(level: Level, agents: &mut [A]) {
    dispatch!(level, _ => for agent in agents {
        agent.tick();
    });
}
