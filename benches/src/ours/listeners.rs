//! A machine that only events move.

use stateup::{Options, Program, StateBuilder};

use super::{Keys, Population};
use crate::broadcast::Events;
use crate::subject::Subject;

struct Noise {
    bias: f32,
}

struct Order {
    bias: f32,
}

/// A population whose frame is a broadcast of each event.
pub struct Listeners {
    pub population: Population,
    events: Events,
    bias: f32,
}

impl Listeners {
    pub fn new(events: Events, agents: usize, options: Options) -> Self {
        let program = |keys| Program::from(machine(keys, events).compile().unwrap());
        Self { population: Population::new(program, agents, options), events, bias: 0.0 }
    }
}

impl Subject for Listeners {
    fn sense(&mut self, frame: u32) {
        self.population.sense(frame);
        self.bias = self.events.bias(frame);
    }

    fn tick(&mut self) {
        let (world, all, bias) = (&mut self.population.world, self.population.id, self.bias);
        match self.events {
            Events::Named => {
                world.handle(all, "noise").unwrap();
                world.handle(all, "order").unwrap();
            }
            Events::Typed => {
                world.handle(all, Noise { bias }).unwrap();
                world.handle(all, Order { bias }).unwrap();
            }
        }
    }

    fn checksum(&self) -> i64 {
        self.population.checksum()
    }
}

/// Lets a function add a transition in the middle of a chain.
trait Adding: Sized {
    fn with(self, transition: impl FnOnce(Self) -> Self) -> Self {
        transition(self)
    }
}

impl Adding for StateBuilder {}

fn machine(keys: Keys, events: Events) -> StateBuilder {
    macro_rules! on {
        ($Event:ident if $column:ident $op:tt $threshold:literal => $target:literal) => {
            |state: StateBuilder| match events {
                Events::Named => (state.on(&stringify!($Event).to_lowercase(), $target))
                    .when(stringify!($column $op $threshold)),
                Events::Typed => state.on_event($target, move |agent, event: &$Event| {
                    agent[keys.$column] $op $threshold + event.bias
                }),
            }
        };
    }
    let obey = |statements: &'static str| {
        move |state: StateBuilder| {
            let internal = match events {
                Events::Named => state.on_internal("order"),
                Events::Typed => state.on_event_internal(|_, _: &Order| true),
            };
            internal.with_action_expr(statements)
        }
    };

    #[rustfmt::skip]
    let machine = StateBuilder::new()
        .initial("duty")
        .state("duty").initial_child("calm")
            .with(on!(Noise if health < 25.0 => "recover"))
        .state("calm").parent("duty").initial_child("idle")
            .with(on!(Noise if enemy < 12.0 => "alert"))
        .state("idle").parent("calm")
            .with(on!(Order if energy >= 40.0 => "patrol"))
            .with(obey("energy += 5"))
        .state("patrol").parent("calm")
            .on_enter_expr("goal += 1")
            .with(on!(Order if energy < 20.0 => "idle"))
            .with(obey("pos += 1; energy -= 4"))
        .state("alert").parent("duty").initial_child("search")
            .on_enter_expr("aim += 1")
            .on_exit_expr("energy -= 3")
            .with(on!(Noise if enemy >= 20.0 => "calm"))
        .state("search").parent("alert")
            .with(on!(Noise if enemy < 8.0 => "fight"))
            .with(obey("pos += 2"))
        .state("fight").parent("alert")
            .with(on!(Noise if enemy >= 8.0 => "search"))
            .with(obey("score += 1"))
        .state("recover")
            .on_enter_expr("work += 1")
            .with(on!(Order if health >= 60.0 => "duty"))
            .with(obey("health += 4"));
    machine
}
