//! Runs a case on the engine, through its public API alone.

mod build;
mod callbacks;

use std::collections::HashMap;

use stateup::{
    AgentId, ErrorKind, InstanceOptions, Options, PopulationId, Result, SimdLimit, Spawn, Tick,
    TraceEvent, TreeProgram, World,
};

use crate::case::{Case, History, Pick, Route, Seen, Step, personal};
use crate::script::{GLOBAL, LOOSE, NAMES, Var};
use callbacks::Rig;

/// All that must make no difference.
#[derive(Clone, Copy, Debug)]
pub enum Setup {
    Crowd {
        threads: usize,
        block_size: usize,
        simd: SimdLimit,
        shuffled_rows: bool,
    },
    /// Each agent is a `Tree` of its own.
    Lone,
}

pub fn program(case: &Case) -> Result<TreeProgram> {
    build::compile(&case.root, &Rig::new(case.open_schema, 0))
}

pub fn history(case: &Case, setup: Setup) -> Result<History> {
    let rig = Rig::new(case.open_schema, case.agents_ever());
    let mut history = vec![vec![Seen::default(); rig.calls.len()]; case.steps.len() + 1];
    let (during, after) = history.split_at_mut(case.steps.len());
    let program = build::compile(&case.root, &rig)?;
    match setup {
        Setup::Crowd { threads, block_size, simd, shuffled_rows } => {
            let world = World::new(Options { seed: case.seed, threads, block_size, simd });
            Crowd::run(world, case, &rig, &program, shuffled_rows, during)?;
        }
        Setup::Lone => run_alone(case, &rig, &program, during)?,
    }
    take_calls(&rig, &mut after[0]);
    Ok(history)
}

fn take_calls(rig: &Rig, seen: &mut [Seen]) {
    for (seen, calls) in seen.iter_mut().zip(&rig.calls) {
        seen.calls = std::mem::take(&mut calls.lock().unwrap());
    }
}

fn node_id(path: &str) -> usize {
    path.rsplit('/').next().unwrap().parse().unwrap()
}

/// Reads the faults that the call with this `result` left.
fn faults(world: &World, result: Result<()>) -> Vec<(AgentId, usize)> {
    let expected = (!world.faults().is_empty()).then_some(ErrorKind::Fault);
    assert_eq!(result.err().map(|error| error.kind()), expected);
    world.faults().iter().map(|fault| (fault.agent(), node_id(&fault.node()))).collect()
}

fn record(event: &TraceEvent, seen: &mut Seen) {
    seen.trace.push((node_id(event.name()), event.step()));
}

fn describe(world: &World, rig: &Rig, id: AgentId, seen: &mut Seen) -> Result<()> {
    let tree = world.tree(world.populations()[0])?;
    seen.status = tree.status(id)?;
    seen.path = tree.active_path(id)?.iter().map(|node| node_id(node.name())).collect();
    for (var, value) in seen.values.iter_mut().enumerate() {
        *value = match rig.keys[var] {
            Some(key) => *world.get(id, key)?,
            None => world.blackboard(id)?.require(NAMES[var])?,
        };
    }
    Ok(())
}

struct Crowd<'r> {
    world: World,
    population: PopulationId,
    case: &'r Case,
    rig: &'r Rig,
    shuffled_rows: bool,
    /// By spawn number, despawned ones too.
    ids: Vec<AgentId>,
    numbers: HashMap<AgentId, usize>,
}

impl<'r> Crowd<'r> {
    fn run(
        mut world: World,
        case: &'r Case,
        rig: &'r Rig,
        program: &TreeProgram,
        shuffled_rows: bool,
        history: &mut [Vec<Seen>],
    ) -> Result<()> {
        let global = world.add_global(NAMES[GLOBAL], 0)?;
        let population = world.add_population(&rig.schema, program)?;
        let (ids, numbers) = Default::default();
        let mut crowd = Self { world, population, case, rig, shuffled_rows, ids, numbers };
        crowd.spawn(case.agents)?;
        for (&step, seen) in case.steps.iter().zip(history) {
            if let Step::WriteGlobal(value) = step {
                *crowd.world.global_mut(global)? = value;
            }
            if let Some(result) = crowd.perform(step)? {
                let faults = faults(&crowd.world, result);
                assert!(faults.is_sorted_by_key(|(id, _)| crowd.numbers[id]));
                faults
                    .into_iter()
                    .for_each(|(id, node)| seen[crowd.numbers[&id]].faults.push(node));
            }
            for event in crowd.world.take_trace() {
                record(&event, &mut seen[crowd.numbers[&event.agent()]]);
            }
            for (number, id) in crowd.living() {
                describe(&crowd.world, rig, id, &mut seen[number])?;
            }
            take_calls(rig, seen);
        }
        Ok(())
    }

    /// Gives the result of a call that can fault.
    fn perform(&mut self, step: Step) -> Result<Option<Result<()>>> {
        match step {
            Step::Tick(dt) => return Ok(Some(self.world.tick(dt))),
            Step::Halt(agents) => return Ok(Some(self.world.halt(&self.picked(agents)))),
            Step::Reset(agents) => return Ok(Some(self.world.reset(&self.picked(agents)))),
            Step::Despawn(agents) => return Ok(Some(self.world.despawn(&self.picked(agents)))),
            Step::Trace(agents) => self.world.trace(&self.picked(agents))?,
            Step::Spawn(count) => self.spawn(count)?,
            Step::Write { var, agents, salt, route } => self.write(var, agents, salt, route)?,
            Step::WriteGlobal(_) => {}
            #[cfg(feature = "async")]
            Step::CancelToken => self.rig.token.cancel(),
        }
        Ok(None)
    }

    fn living(&self) -> impl Iterator<Item = (usize, AgentId)> {
        self.ids.iter().copied().enumerate().filter(|&(_, id)| self.world.is_alive(id))
    }

    fn picked(&self, agents: Pick) -> Vec<AgentId> {
        self.living().filter(|&(number, _)| agents.has(number)).map(|(_, id)| id).collect()
    }

    fn spawn(&mut self, count: usize) -> Result<()> {
        let mut numbers: Vec<_> = (self.ids.len() as u64..).take(count).collect();
        if self.shuffled_rows {
            fastrand::Rng::with_seed(self.case.seed).shuffle(&mut numbers);
        }
        let first =
            |var| numbers.iter().map(|&it| self.case.first_value(var, it as usize)).collect();
        let columns: [Vec<i32>; GLOBAL] = std::array::from_fn(first);
        let mut batch = Spawn::new(count);
        if self.shuffled_rows {
            batch = batch.numbered(&numbers);
        }
        for (key, values) in self.rig.keys.iter().zip(&columns) {
            batch = key.iter().fold(batch, |batch, &key| batch.each(key, values));
        }
        let ids = self.world.spawn(self.population, batch)?;
        self.ids.resize(self.ids.len() + count, AgentId::default());
        for ((id, &number), &loose) in ids.into_iter().zip(&numbers).zip(&columns[LOOSE]) {
            self.ids[number as usize] = id;
            self.numbers.insert(id, number as usize);
            if self.case.open_schema {
                self.world.blackboard(id)?.set(NAMES[LOOSE], loose);
            }
        }
        Ok(())
    }

    fn write(&mut self, var: Var, agents: Pick, salt: u64, route: Route) -> Result<()> {
        let ids = self.picked(agents);
        let writes = ids.iter().map(|id| (*id, personal(salt, self.numbers[id])));
        match (route, self.rig.keys[var]) {
            (Route::Slice, Some(key)) => {
                let by_row = writes.map(|(id, value)| Ok((self.world.locate(id)?.1, value)));
                let by_row = by_row.collect::<Result<Vec<_>>>()?;
                let column = self.world.column_mut(self.population, key)?;
                by_row.into_iter().for_each(|(row, value)| column[row] = value);
            }
            (route, key) => {
                for (id, value) in writes {
                    match (route, key) {
                        (Route::Name, _) => {
                            self.world.with_agent(id, |it| it.set(NAMES[var], value))?
                        }
                        (_, Some(key)) => self.world.set(id, key, value)?,
                        (_, None) => self.world.blackboard(id)?.set(NAMES[var], value),
                    }
                }
            }
        }
        Ok(())
    }
}

fn run_alone(
    case: &Case,
    rig: &Rig,
    program: &TreeProgram,
    history: &mut [Vec<Seen>],
) -> Result<()> {
    let mut trees = Vec::new();
    for number in 0..case.agents {
        let mut tree = program.instance_with(InstanceOptions {
            seed: case.seed,
            spawn_number: number as u64,
            schema: Some(rig.schema.clone()),
            threads: 1 + number % 2,
            ..InstanceOptions::default()
        })?;
        (0..GLOBAL).for_each(|var| tree.set(NAMES[var], case.first_value(var, number)));
        trees.push(tree);
    }
    for (&step, seen) in case.steps.iter().zip(history) {
        for (number, (tree, seen)) in trees.iter_mut().zip(&mut *seen).enumerate() {
            let mut result = None;
            match step {
                Step::Tick(dt) => result = Some(tree.try_tick(dt).map(drop)),
                Step::Halt(agents) if agents.has(number) => {
                    result = Some(tree.try_halt(Tick::new()))
                }
                Step::Reset(agents) if agents.has(number) => {
                    result = Some(tree.try_reset(Tick::new()))
                }
                Step::Trace(agents) => tree.trace(agents.has(number)),
                Step::Write { var, agents, salt, route } if agents.has(number) => {
                    match rig.keys[var].filter(|_| route != Route::Name) {
                        Some(key) => tree[key] = personal(salt, number),
                        None => tree.set(NAMES[var], personal(salt, number)),
                    }
                }
                #[cfg(feature = "async")]
                Step::CancelToken => rig.token.cancel(),
                _ => {}
            }
            let faults = result.into_iter().flat_map(|result| faults(tree.world(), result));
            seen.faults = faults.map(|(_, node)| node).collect();
            tree.take_trace().iter().for_each(|event| record(event, seen));
            describe(tree.world(), rig, tree.id(), seen)?;
        }
        take_calls(rig, seen);
    }
    Ok(())
}
