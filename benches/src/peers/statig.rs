//! `sentry` on statig: a machine per agent, with the agent's fields as its context.

use statig::blocking::InitializedStateMachine;
use statig::prelude::*;

use super::crowd::Agent;
use crate::workload::Fields;

/// An agent and its machine.
pub struct Sentry {
    fields: Fields,
    machine: InitializedStateMachine<Chart>,
}

impl Agent for Sentry {
    fn new(mut fields: Fields) -> Self {
        let machine = Chart.uninitialized_state_machine().init_with_context(&mut fields);
        Self { fields, machine }
    }

    fn fields(&self) -> &Fields {
        &self.fields
    }

    fn fields_mut(&mut self) -> &mut Fields {
        &mut self.fields
    }

    #[inline(always)]
    fn tick(&mut self) {
        self.machine.handle_with_context(&(), &mut self.fields);
    }
}

struct Chart;

/// Takes the transition if it is enabled, and otherwise lets the parent state try its own.
pub fn when<S>(enabled: bool, target: S) -> Outcome<S> {
    if enabled { Transition(target) } else { Super }
}

#[state_machine(initial = "State::idle()")]
impl Chart {
    #[superstate]
    fn active(context: &mut Fields) -> Outcome<State> {
        when(context.health < 25.0, State::flee())
    }

    #[superstate(superstate = "active")]
    fn calm(context: &mut Fields) -> Outcome<State> {
        when(context.enemy < 12.0, State::approach())
    }

    #[state(superstate = "calm")]
    fn idle(context: &mut Fields) -> Outcome<State> {
        context.energy += 5.0;
        when(context.energy >= 60.0, State::patrol())
    }

    #[state(superstate = "calm", entry_action = "enter_patrol")]
    fn patrol(context: &mut Fields) -> Outcome<State> {
        context.pos += 1.0;
        context.energy -= 1.0;
        when(context.energy < 20.0, State::idle())
    }

    #[superstate(superstate = "active", entry_action = "enter_combat", exit_action = "exit_combat")]
    fn combat(context: &mut Fields) -> Outcome<State> {
        when(context.enemy >= 20.0, State::idle())
    }

    #[state(superstate = "combat")]
    fn approach(context: &mut Fields) -> Outcome<State> {
        context.pos += 2.0;
        if context.ammo == 0.0 {
            return Transition(State::reload());
        }
        when(context.enemy < 8.0, State::attack())
    }

    #[state(superstate = "combat", exit_action = "exit_attack")]
    fn attack(context: &mut Fields) -> Outcome<State> {
        context.ammo -= 1.0;
        context.score += 1.0;
        if context.ammo == 0.0 {
            return Transition(State::reload());
        }
        when(context.enemy >= 8.0, State::approach())
    }

    #[state(superstate = "combat")]
    fn reload(context: &mut Fields) -> Outcome<State> {
        context.ammo += 2.0;
        when(context.ammo >= 6.0, State::approach())
    }

    #[superstate(entry_action = "enter_down")]
    fn down() -> Outcome<State> {
        Handled
    }

    #[state(superstate = "down")]
    fn flee(context: &mut Fields) -> Outcome<State> {
        context.pos -= 2.0;
        when(context.enemy >= 20.0, State::heal())
    }

    #[state(superstate = "down")]
    fn heal(context: &mut Fields) -> Outcome<State> {
        context.health += 4.0;
        if context.health >= 60.0 {
            return Transition(State::idle());
        }
        when(context.enemy < 8.0, State::flee())
    }

    #[action]
    fn enter_patrol(context: &mut Fields) {
        context.goal += 1.0;
    }

    #[action]
    fn enter_combat(context: &mut Fields) {
        context.aim += 1.0;
    }

    #[action]
    fn exit_combat(context: &mut Fields) {
        context.energy -= 3.0;
    }

    #[action]
    fn exit_attack(context: &mut Fields) {
        context.goal += 2.0;
    }

    #[action]
    fn enter_down(context: &mut Fields) {
        context.work += 1.0;
    }
}
