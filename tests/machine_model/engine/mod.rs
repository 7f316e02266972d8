//! Runs a case on the engine, through its public API alone.

mod build;
mod callbacks;

use std::collections::{HashMap, HashSet};

use stateup::{
    AgentId, Delivery, ErrorKind, Instance, InstanceOptions, Options, PopulationId, Program,
    Recipients, Result, SimdLimit, Spawn, Tick, TraceEvent, TraceStep, World,
};

use crate::case::{Case, History, Moment, Pick, Step, values};
use crate::script::BEAT;
use callbacks::{Rig, event_of};

/// All that must make no difference.
#[derive(Clone, Copy, Debug)]
pub enum Setup {
    Crowd {
        threads: usize,
        block_size: usize,
        simd: SimdLimit,
    },
    /// Each agent is an `Instance` of its own.
    Lone,
}

pub fn builds(case: &Case) -> bool {
    let rig = Rig::new(0);
    build::program(case, &rig)
        .and_then(|it| World::default().add_population(&rig.schema, it))
        .is_ok()
}

pub fn history(case: &Case, setup: Setup) -> Result<History> {
    let rig = Rig::new(case.agents_ever());
    let program = build::program(case, &rig)?;
    let (now, order_read) = (Moment::new(case), vec![0; case.agents_ever()]);
    let mut log = Log { case, rig, history: Vec::new(), now, order_read };
    match setup {
        Setup::Crowd { threads, block_size, simd } => {
            let mut world = World::new(Options { seed: case.seed, threads, block_size, simd });
            let population = world.add_population(&log.rig.schema, program)?;
            let (ids, numbers) = Default::default();
            Crowd { world, population, ids, numbers, log: &mut log }.run()?;
        }
        Setup::Lone => run_alone(&program, &mut log)?,
    }
    log.end_moment();
    Ok(log.history)
}

/// Collects what the host sees.
struct Log<'c> {
    case: &'c Case,
    rig: Rig,
    history: History,
    now: Moment,
    /// How much of each agent's `order` has been seen. Emptying it would be a write by the host.
    order_read: Vec<usize>,
}

/// The innermost state in a fault's path. The root has an empty name.
fn state_in(path: &str) -> &str {
    path.rsplit('/').find(|it| it.is_empty() || it.starts_with('q')).unwrap_or_default()
}

impl Log<'_> {
    /// Notes what a call gave, and the faults that it left.
    fn call(&mut self, result: Result<Delivery>, world: &World, number: impl Fn(AgentId) -> usize) {
        let expected = (!world.faults().is_empty()).then_some(ErrorKind::Fault);
        assert_eq!(result.as_ref().err().map(|error| error.kind()), expected, "{result:?}");
        assert!(world.faults().is_sorted_by_key(|fault| number(fault.agent())));
        for fault in world.faults() {
            self.now.agents[number(fault.agent())].faults.push(state_in(&fault.node()).into());
        }
        let (delivery, counts) = (result.unwrap_or_default(), &mut self.now.delivery);
        counts.taken += delivery.taken;
        counts.deferred += delivery.deferred;
        counts.queued += delivery.queued;
        counts.dropped += delivery.dropped;
    }

    fn trace(&mut self, event: &TraceEvent, number: usize) {
        if matches!(event.step(), TraceStep::Entered | TraceStep::Exited) {
            self.now.agents[number].trace.push((event.step(), event.name().into()));
        }
    }

    fn describe(&mut self, world: &World, agents: &[(usize, AgentId)]) -> Result<()> {
        for &(number, id) in agents {
            let (seen, order) = (&mut self.now.agents[number], world.get(id, self.rig.order)?);
            seen.order =
                order[std::mem::replace(&mut self.order_read[number], order.len())..].into();
            for (value, key) in seen.values.iter_mut().zip(self.rig.vars) {
                *value = *world.get(id, key)?;
            }
        }
        if self.case.as_leaf {
            return Ok(());
        }
        let machine = world.machine(world.populations()[0])?;
        let changed: HashSet<_> = machine.changed().into_iter().collect();
        let owned = |names: Vec<&str>| names.into_iter().map(String::from).collect();
        for &(number, id) in agents {
            let seen = &mut self.now.agents[number];
            (seen.status, seen.paused) = (machine.status(id)?, machine.is_paused(id)?);
            seen.configuration = owned(machine.configuration(id)?);
            seen.changed = changed.contains(&id);
            if self.case.remembers {
                seen.previous = machine.previous_state(id)?.map(String::from);
                seen.entered = owned(machine.state_history(id)?);
            }
        }
        // The questions about a whole crowd read the columns in another way. A few states will do.
        for (state, count) in machine.agents_per_state().into_iter().rev().take(4) {
            let is_in =
                |number: usize| self.now.agents[number].configuration.iter().any(|it| it == state);
            let inside: HashSet<_> =
                agents.iter().filter(|it| is_in(it.0)).map(|it| it.1).collect();
            assert_eq!(
                (count, HashSet::from_iter(machine.agents_in(state)?)),
                (inside.len(), inside)
            );
        }
        Ok(())
    }

    fn end_moment(&mut self) {
        for (seen, calls) in self.now.agents.iter_mut().zip(&*self.rig.calls) {
            seen.calls = std::mem::take(&mut calls.lock().unwrap());
        }
        self.history.push(std::mem::replace(&mut self.now, Moment::new(self.case)).close());
    }
}

fn nothing((): ()) -> Delivery {
    Delivery::default()
}

fn taken_if(went: bool) -> Delivery {
    let mut delivery = Delivery::default();
    delivery.taken = went.into();
    delivery
}

struct Crowd<'l, 'c> {
    world: World,
    population: PopulationId,
    /// By spawn number, despawned ones too.
    ids: Vec<AgentId>,
    numbers: HashMap<AgentId, usize>,
    log: &'l mut Log<'c>,
}

impl Crowd<'_, '_> {
    fn run(mut self) -> Result<()> {
        self.spawn(self.log.case.agents)?;
        for step in &self.log.case.steps {
            self.perform(step)?;
            for event in self.world.take_trace() {
                self.log.trace(&event, self.numbers[&event.agent()]);
            }
            self.log.describe(&self.world, &self.living())?;
            self.log.end_moment();
        }
        Ok(())
    }

    fn perform(&mut self, step: &Step) -> Result<()> {
        match *step {
            Step::Tick(beats) => self.call(|world| world.tick(beats as f64 * BEAT).map(nothing)),
            Step::Deliver { to, ref event, now, one_by_one } => {
                let ids = self.picked(to);
                let recipients = match to.eighths {
                    _ if one_by_one => ids.iter().map(|&id| Recipients::One(id)).collect(),
                    8 => vec![Recipients::All(self.population)],
                    _ => vec![Recipients::List(&ids)],
                };
                for to in recipients {
                    let event = event_of(event);
                    self.call(
                        |world| if now { world.handle(to, event) } else { world.send(to, event) },
                    );
                }
            }
            Step::GoBack(agents) => {
                for id in self.picked(agents) {
                    self.call(|world| world.go_to_previous(id).map(taken_if));
                }
            }
            Step::Write(agents) => {
                self.picked(agents).into_iter().try_for_each(|id| self.write(id, agents.salt))?;
            }
            Step::Halt(agents) => self.request(World::halt, agents),
            Step::Reset(agents) => self.request(World::reset, agents),
            Step::Despawn(agents) => self.request(World::despawn, agents),
            Step::Trace(agents) => self.world.trace(&self.picked(agents))?,
            Step::Spawn(count) => self.spawn(count)?,
        }
        Ok(())
    }

    fn call(&mut self, call: impl FnOnce(&mut World) -> Result<Delivery>) {
        self.log.call(call(&mut self.world), &self.world, |id| self.numbers[&id]);
    }

    fn request(&mut self, request: fn(&mut World, &[AgentId]) -> Result<()>, agents: Pick) {
        let ids = self.picked(agents);
        self.call(|world| request(world, &ids).map(nothing));
    }

    fn living(&self) -> Vec<(usize, AgentId)> {
        self.ids.iter().copied().enumerate().filter(|&(_, id)| self.world.is_alive(id)).collect()
    }

    fn picked(&self, agents: Pick) -> Vec<AgentId> {
        self.living().into_iter().filter(|it| agents.has(it.0)).map(|it| it.1).collect()
    }

    fn spawn(&mut self, count: usize) -> Result<()> {
        for id in self.world.spawn(self.population, Spawn::new(count))? {
            self.numbers.insert(id, self.ids.len());
            self.ids.push(id);
            self.write(id, self.log.case.seed)?;
        }
        Ok(())
    }

    fn write(&mut self, id: AgentId, salt: u64) -> Result<()> {
        let mut writes = self.log.rig.vars.into_iter().zip(values(salt, self.numbers[&id]));
        writes.try_for_each(|(key, value)| self.world.set(id, key, value))
    }
}

fn run_alone(program: &Program, log: &mut Log<'_>) -> Result<()> {
    let (case, vars) = (log.case, log.rig.vars);
    let write = |agent: &mut Instance, values: [i64; 3]| {
        vars.into_iter().zip(values).for_each(|(key, value)| agent[key] = value);
    };
    let mut agents = Vec::new();
    for number in 0..case.agents {
        let options = InstanceOptions {
            seed: case.seed,
            spawn_number: number as u64,
            schema: Some((*log.rig.schema).clone()),
            threads: 1 + number % 2,
            ..InstanceOptions::default()
        };
        agents.push(Instance::new(program, options)?);
        write(&mut agents[number], values(case.seed, number));
    }
    for step in &case.steps {
        for (number, agent) in agents.iter_mut().enumerate() {
            match *step {
                Step::Write(it) if it.has(number) => write(agent, values(it.salt, number)),
                Step::Trace(it) => agent.trace(it.has(number)),
                _ => {}
            }
            if let Some(result) = call_alone(agent, number, step) {
                log.call(result, agent.world(), |_| number);
            }
            agent.take_trace().iter().for_each(|event| log.trace(event, number));
            log.describe(agent.world(), &[(number, agent.id())])?;
        }
        log.end_moment();
    }
    Ok(())
}

fn call_alone(agent: &mut Instance, number: usize, step: &Step) -> Option<Result<Delivery>> {
    Some(match step {
        Step::Tick(beats) => agent.step(*beats as f64 * BEAT).map(nothing),
        Step::Deliver { to, event, now, .. } if to.has(number) => match now {
            true => agent.try_handle(event_of(event), Tick::new()),
            false => agent.send(event_of(event)),
        },
        Step::GoBack(it) if it.has(number) => agent.try_go_to_previous(Tick::new()).map(taken_if),
        Step::Halt(it) if it.has(number) => agent.try_halt(Tick::new()).map(nothing),
        Step::Reset(it) if it.has(number) => agent.try_reset(Tick::new()).map(nothing),
        _ => return None,
    })
}
