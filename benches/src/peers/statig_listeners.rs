//! The event-driven machine on statig: each event is handed to one agent after another.

use fearless_simd::{Level, dispatch};
use stateup::SimdLimit;
use statig::blocking::InitializedStateMachine;
use statig::prelude::*;

use super::crowd::level;
use super::statig::when;
use crate::broadcast::Events;
use crate::subject::Subject;
use crate::workload::{Fields, checksum, enemy_distance};

/// A machine per agent, with the agent's fields as its context.
pub struct StatigListeners {
    agents: Vec<(Fields, InitializedStateMachine<Chart>)>,
    level: Level,
    events: Events,
    bias: f32,
}

impl StatigListeners {
    pub fn new(events: Events, agents: usize, simd: SimdLimit) -> Self {
        let agents = (0..agents).map(Fields::initial).map(|mut fields| {
            let machine = Chart.uninitialized_state_machine().init_with_context(&mut fields);
            (fields, machine)
        });
        Self { agents: agents.collect(), level: level(simd), events, bias: 0.0 }
    }

    #[inline(always)]
    fn broadcast(&mut self, event: Event) {
        dispatch!(self.level, _ => for (fields, machine) in &mut self.agents {
            machine.handle_with_context(&event, fields);
        });
    }
}

impl Subject for StatigListeners {
    fn sense(&mut self, frame: u32) {
        for (index, (fields, _)) in self.agents.iter_mut().enumerate() {
            fields.sense(enemy_distance(index, frame));
        }
        self.bias = self.events.bias(frame);
    }

    fn tick(&mut self) {
        self.broadcast(Event::Noise(self.bias));
        self.broadcast(Event::Order(self.bias));
    }

    fn checksum(&self) -> i64 {
        checksum(self.agents.iter().map(|(fields, _)| fields.to_array()))
    }
}

/// Each holds its bias.
#[derive(Clone, Copy)]
enum Event {
    Noise(f32),
    Order(f32),
}

struct Chart;

#[state_machine(initial = "State::idle()")]
impl Chart {
    #[superstate]
    fn duty(context: &mut Fields, event: &Event) -> Outcome<State> {
        match event {
            Event::Noise(bias) => when(context.health < 25.0 + bias, State::recover()),
            Event::Order(_) => Super,
        }
    }

    #[superstate(superstate = "duty")]
    fn calm(context: &mut Fields, event: &Event) -> Outcome<State> {
        match event {
            Event::Noise(bias) => when(context.enemy < 12.0 + bias, State::search()),
            Event::Order(_) => Super,
        }
    }

    #[state(superstate = "calm")]
    fn idle(context: &mut Fields, event: &Event) -> Outcome<State> {
        match event {
            Event::Noise(_) => Super,
            Event::Order(bias) if context.energy >= 40.0 + bias => Transition(State::patrol()),
            Event::Order(_) => {
                context.energy += 5.0;
                Handled
            }
        }
    }

    #[state(superstate = "calm", entry_action = "enter_patrol")]
    fn patrol(context: &mut Fields, event: &Event) -> Outcome<State> {
        match event {
            Event::Noise(_) => Super,
            Event::Order(bias) if context.energy < 20.0 + bias => Transition(State::idle()),
            Event::Order(_) => {
                context.pos += 1.0;
                context.energy -= 4.0;
                Handled
            }
        }
    }

    #[superstate(superstate = "duty", entry_action = "enter_alert", exit_action = "exit_alert")]
    fn alert(context: &mut Fields, event: &Event) -> Outcome<State> {
        match event {
            Event::Noise(bias) => when(context.enemy >= 20.0 + bias, State::idle()),
            Event::Order(_) => Super,
        }
    }

    #[state(superstate = "alert")]
    fn search(context: &mut Fields, event: &Event) -> Outcome<State> {
        match event {
            Event::Noise(bias) => when(context.enemy < 8.0 + bias, State::fight()),
            Event::Order(_) => {
                context.pos += 2.0;
                Handled
            }
        }
    }

    #[state(superstate = "alert")]
    fn fight(context: &mut Fields, event: &Event) -> Outcome<State> {
        match event {
            Event::Noise(bias) => when(context.enemy >= 8.0 + bias, State::search()),
            Event::Order(_) => {
                context.score += 1.0;
                Handled
            }
        }
    }

    #[state(entry_action = "enter_recover")]
    fn recover(context: &mut Fields, event: &Event) -> Outcome<State> {
        match event {
            Event::Noise(_) => Handled,
            Event::Order(bias) if context.health >= 60.0 + bias => Transition(State::idle()),
            Event::Order(_) => {
                context.health += 4.0;
                Handled
            }
        }
    }

    #[action]
    fn enter_patrol(context: &mut Fields) {
        context.goal += 1.0;
    }

    #[action]
    fn enter_alert(context: &mut Fields) {
        context.aim += 1.0;
    }

    #[action]
    fn exit_alert(context: &mut Fields) {
        context.energy -= 3.0;
    }

    #[action]
    fn enter_recover(context: &mut Fields) {
        context.work += 1.0;
    }
}
