//! One agent with one machine: typed states, going back, and its clock.

use std::time::Duration;

use stateup::{HISTORY_LENGTH, InstanceOptions, ManualClock, StateBuilder, StateKey, StateMachine};
use stateup::{Tick, TypedStateBuilder};

use super::support::*;

#[derive(Clone, Debug)]
struct ButtonPressed;

#[test]
fn the_samples_of_the_earlier_stateup_work_as_written() {
    #[rustfmt::skip]
    let mut machine = StateBuilder::new()
        .initial("idle")
        .state("idle")
            .on_enter(|_| println!("→ idle"))
            .on_event::<ButtonPressed, _>("active", |_, _| true)
        .state("active")
            .on_enter(|_| println!("→ active"))
        .build();

    machine.tick();
    machine.handle(ButtonPressed);
    assert_eq!(machine.current_state_name(), Some("active"));

    struct MyEvent;
    machine.handle(MyEvent);
    machine.go_to_previous();
    assert_eq!(machine.current_state_name(), Some("idle"));
}

#[derive(Clone, Debug, PartialEq)]
enum Lift {
    Moving,
    Floor(u8),
}

impl StateKey for Lift {}

#[test]
fn typed_states_work_like_named_ones_for_a_lone_agent_and_a_crowd() {
    #[rustfmt::skip]
    let builder = TypedStateBuilder::new()
        .initial(Lift::Floor(0))
        .state(Lift::Floor(0)).on("call", Lift::Moving)
        .state(Lift::Moving).transition_to_after(Lift::Floor(1), 1)
        .state(Lift::Floor(1));
    let mut lift = builder.clone().build();
    assert_eq!(lift.current_state(), None);
    lift.handle("call");
    assert!(lift.is_in(Lift::Moving));
    lift.tick_by(1.0);
    assert_eq!(lift.current_state(), Some(Lift::Floor(1)));

    let mut cast = Cast::new(builder.compile().unwrap(), 3);
    cast.handle("call");
    cast.tick(1.0);
    assert_eq!(cast.states(), [Lift::Floor(1).name()]);
}

#[rustfmt::skip]
fn rooms() -> StateMachine {
    let mut agent = machine("a")
        .logged("a").on_guard_expr("open").on("go", "b")
        .logged("house").initial_child("c")
        .logged("b").parent("house").on("go", "c")
        .logged("c").parent("house").on("go", "a")
        .build();
    agent.set("open", true);
    agent
}

#[test]
fn going_back_toggles_between_two_states() {
    let mut agent = rooms();
    (0..2).for_each(|_| _ = agent.handle("go"));
    log().take();
    assert_eq!([agent.go_to_previous(), agent.go_to_previous()], [true; 2]);
    assert_eq!(log().take(), ["-c", "+b", "-b", "+c"]);
    agent.handle("go");
    log().take();
    assert_eq!(agent.previous_state_name(), Some("c"));
    agent.go_to_previous();
    assert_eq!(log().take(), ["-a", "+house", "+c"]);
}

#[test]
fn going_back_changes_nothing_with_no_previous_state_or_a_veto() {
    let mut agent = rooms();
    assert!(!agent.go_to_previous());
    agent.tick();
    assert!(!agent.go_to_previous());
    agent.handle("go");
    agent.set("open", false);
    assert!(!agent.go_to_previous());
    assert_eq!((agent.current_state_name(), agent.previous_state_name()), (Some("b"), Some("a")));
}

#[test]
fn the_state_history_has_the_last_hundred_entries() {
    let mut agent = rooms();
    agent.handle("go");
    assert_eq!(agent.state_history(), ["a", "house", "b"]);
    (0..200).for_each(|_| _ = agent.handle("go"));
    assert_eq!((agent.state_history().len(), HISTORY_LENGTH), (100, 100));
    assert_eq!(agent.state_history()[96..], ["house", "b", "c", "a"]);
}

#[test]
fn dropping_an_agent_exits_its_states() {
    rooms().handle("go");
    assert_eq!(log().take(), ["+a", "-a", "+house", "+b", "-b", "-house"]);
}

/// A door that stays open for two seconds, and a way to move its clock.
fn door() -> (StateMachine, impl Fn(u64)) {
    let clock = ManualClock::new();
    let options = InstanceOptions { clock: Box::new(clock.clone()), ..Default::default() };
    let door = machine("shut").state("shut").on("push", "open");
    let door = door.state("open").transition_to_after("shut", 2).try_build_with(options);
    (door.unwrap(), move |seconds| clock.advance(Duration::from_secs(seconds)))
}

#[test]
fn a_timer_that_an_event_starts_runs_from_that_moment_of_the_clock() {
    for earlier_ticks in [0, 1] {
        let (mut door, pass) = door();
        (0..earlier_ticks).for_each(|_| door.tick());
        door.handle("knock");
        pass(10);
        door.handle("push");
        for expected in ["open", "shut"] {
            pass(1);
            door.tick();
            assert_eq!(door.current_state_name(), Some(expected), "{earlier_ticks}");
        }
    }
}

#[test]
fn the_clock_has_no_say_for_an_agent_that_is_ticked_by_steps() {
    let (mut door, pass) = door();
    for _ in 0..2 {
        for event in ["push", "knock"] {
            door.handle(event);
            pass(10);
        }
        door.tick_by(0.5);
    }
    assert_eq!((door.world().time(), door.current_state_name()), (1.0, Some("open")));
}

#[test]
fn hooks_reach_the_context_of_a_tick_or_an_event() {
    let mut agent = machine("a").state("a").on("e", "a");
    agent = agent.on_enter(|it| *it.context_mut::<u32>() += 1);
    let (mut agent, mut entries) = (agent.build(), 0_u32);
    agent.tick_with_mut(&mut entries);
    agent.try_handle("e", Tick::new().context_mut(&mut entries)).unwrap();
    assert_eq!(entries, 2);
}

fn jamming() -> StateBuilder {
    machine("a").state("a").on_enter(|_| Err::<(), _>("jammed"))
}

#[test]
#[should_panic(expected = "agent 0v1, state a: jammed")]
fn a_fault_panics_in_a_call_that_has_no_result() {
    jamming().build().tick();
}

#[test]
fn a_fault_does_not_panic_if_the_machine_takes_errors() {
    let mut agent = jamming().on("error", "b").state("b").build();
    agent.tick();
    assert_eq!((agent.current_state_name(), agent.faults().len()), (Some("b"), 1));
}

#[test]
fn a_machine_that_takes_errors_takes_those_of_its_trees() {
    let jammed = tree().action(|_| Err::<(), _>("jammed")).compile().unwrap();
    let mut agent = machine("a").state("a").run_tree(&jammed).on("error", "b").state("b").build();
    (0..2).for_each(|_| agent.tick());
    assert_eq!(agent.current_state_name(), Some("b"));
}

#[test]
#[should_panic(expected = "agent 0v1, node action: jammed")]
fn a_machine_that_takes_errors_does_not_hide_those_of_a_program_beside_it() {
    let mut agent = machine("a").state("a").on("error", "a").build();
    agent.add_program(tree().action(|_| Err::<(), _>("jammed")).compile().unwrap()).unwrap();
    agent.tick();
}

#[test]
#[should_panic(expected = "this is marked `cannot_happen`, but did")]
fn forbidding_every_event_is_not_taking_errors() {
    machine("a").state("a").on_internal("*").cannot_happen().build().handle("e");
}

#[test]
#[should_panic(expected = "agent 0v1, state a: jammed")]
fn deferring_every_event_is_not_taking_errors() {
    jamming().defer("*").build().tick();
}
