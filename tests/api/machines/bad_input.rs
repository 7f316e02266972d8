//! Mistakes in a machine are refused with their place and, if there is one, a fix.

use stateup::ErrorKind::{self, InvalidValue, Structure, UnknownName};
use stateup::{Event, HistoryType, Schema, StateBuilder, World};

use super::support::*;

fn idle() -> StateBuilder {
    machine("idle").state("idle")
}

#[track_caller]
fn refused(machine: StateBuilder, kind: ErrorKind, lines: &[&str]) {
    assert_refused(machine.compile(), kind, lines);
}

#[test]
fn an_unknown_state_gets_a_suggestion_wherever_it_is_named() {
    for (broken, place) in [
        (machine("idel").state("idle"), "machine"),
        (idle().on("e", "idel"), "state idle, transition to idel"),
        (idle().on("e", "idel").ignore_event(), "state idle, transition to idel"),
        (idle().on("e", "idel").cannot_happen(), "state idle, transition to idel"),
        (idle().on_from_any("e", "idel"), "any state, transition to idel"),
        (idle().state("b").parent("idel"), "state b"),
        (idle().region("b", "idel"), "state b"),
        (idle().state("b").initial_child("idel"), "state b"),
    ] {
        let message = format!("{place}: no state named `idel`");
        refused(broken, UnknownName, &[&message, "  fix: did you mean `idle`?"]);
    }
    let message = "state idle, transition to zoo: no state named `zoo`";
    refused(
        idle().always("zoo"),
        UnknownName,
        &[message, "  fix: declare it with `state(\"zoo\")`"],
    );
}

#[test]
fn a_state_is_declared_once() {
    let fix = "  fix: give each state its own name, also under different parents";
    refused(
        idle().state("idle"),
        Structure,
        &["state idle: the state `idle` is declared twice", fix],
    );
}

#[test]
fn the_machine_and_each_composite_need_an_initial_state() {
    refused(StateBuilder::new(), Structure, &["machine: the machine has no states"]);
    let message =
        ["machine: the machine has no initial state", "  fix: name one, as in `initial(\"a\")`"];
    refused(StateBuilder::new().state("a"), Structure, &message);
    let message = [
        "state idle: it has children but no initial one",
        "  fix: name one, as in `initial_child(\"b\")`",
    ];
    refused(idle().state("b").parent("idle"), Structure, &message);
    refused(idle().history(HistoryType::Deep).state("b").parent("idle"), Structure, &message);
    let message = [
        "state idle: the initial state `b` is not inside it",
        "  fix: give `b` this state as its parent",
    ];
    refused(idle().initial_child("b").state("b"), Structure, &message);
}

#[test]
fn several_targets_must_be_in_different_regions() {
    let regions = || {
        let left = machine("both").state("both").region("left", "both").initial_child("a");
        left.state("a").parent("left").state("b").parent("left").region("right", "both")
    };
    let fix = "  fix: name states in different regions of a parallel state";
    for (a, b) in [("a", "b"), ("left", "a"), ("a", "a")] {
        let message = format!(
            "state right, transition to {a}, {b}: `{a}` and `{b}` cannot be targets together"
        );
        refused(regions().on("e", a).also_to(b), Structure, &[&message, fix]);
    }
    let message = "machine: `idle` and `b` cannot be targets together";
    refused(idle().state("b").initial("b"), Structure, &[message, fix]);
}

#[test]
fn a_malformed_structure_is_refused() {
    let inside = || idle().initial_child("b").state("b").parent("idle");
    let history = || inside().history_state("h", HistoryType::Deep).parent("idle");
    for (broken, message) in [
        (
            idle().parent("b").state("b").parent("idle"),
            "state idle: its parents lead round in a circle",
        ),
        (inside().parent("idle"), "state b, parent: it cannot have this parent too"),
        (idle().state(""), "a state needs a name"),
        (idle().on("", "idle"), "state idle, internal transition: an event needs a name"),
        (
            idle().final_state("f").state("b").parent("f"),
            "state f: a final or history state cannot have children",
        ),
        (
            idle().parallel().final_state("f").parent("idle"),
            "state f: a final state cannot be a region",
        ),
        (
            idle().history(HistoryType::Deep),
            "state idle (history): history needs a parent state with children",
        ),
        (
            history().on_enter(|_| ()),
            "state h: a history state is never active, so it can do nothing",
        ),
        (history().on("e", "b"), "state h, transition to b: a history state has no transitions"),
        (idle().on_tree_success("idle"), "state idle, transition to idle: this state runs no tree"),
        (
            idle().on_done("idle"),
            "state idle, on_done: it is never done\n  fix: put a `final_state` inside it",
        ),
        (
            idle().on_initial_expr("n = 1"),
            "state idle: `on_initial` never runs, since it names no initial state",
        ),
        (
            idle().parallel().on_done("idle"),
            "state idle, on_done: it is never done\n  fix: put a `final_state` inside it",
        ),
        (
            idle().on_event::<stateup::Value, _>("idle", |_, _| true),
            "state idle, on_event: a `Value` is no type of event, since it stands for what it holds\n  \
             fix: take the event by name with `on`, and read `agent.event()`",
        ),
        (
            idle().final_state("end").root().on_done("idle"),
            "machine, on_done: a machine that is done takes no more transitions\n  \
             fix: use `on_enter` of its final state",
        ),
        (
            idle().root().history(HistoryType::Deep),
            "machine, history: only a state inside the machine can have history",
        ),
        (idle().with_priority(1), "state idle: `with_priority` must follow a transition"),
        (idle().always("b").state("b").when("open"), "state b: `when` must follow a transition"),
        (idle().queue_capacity(0), "a queue must hold an event"),
    ] {
        refused(broken, Structure, &[message]);
    }
    let message =
        ["`on_enter` must follow the state that it belongs to", "  fix: open one with `state(…)`"];
    refused(machine("a").on_enter(|_| ()), Structure, &message);
}

#[test]
fn a_type_whose_values_are_named_events_is_no_event_type() {
    for (broken, method) in [
        (idle().on_event::<String, _>("idle", |_, _| true), "on_event"),
        (idle().on_event_internal::<Event, _>(|_, _| true), "on_event"),
        (idle().defer_event::<&str>(), "defer_event"),
    ] {
        let cause = "a string or an `Event` is known by its name, not by its type";
        let fix = "  fix: give that name to `on` or `defer`, or `*` for every event";
        refused(broken, Structure, &[&format!("state idle, {method}: {cause}"), fix]);
    }
}

#[test]
fn odds_and_durations_must_be_in_range() {
    let go = || idle().on("go", "idle");
    let place = "state idle, transition to idle";
    let message = format!("{place}: a transition has one weight or one probability, not more");
    refused(go().with_weight(1).with_probability(0.5), Structure, &[&message]);
    let message = format!("{place}: the weight must be finite and zero or more, not -1");
    refused(go().with_weight(-1), InvalidValue, &[&message]);
    let message = format!("{place}: the probability must be from 0 to 1, not 2");
    refused(go().with_probability(2), InvalidValue, &[&message]);
    let message =
        "state idle, transition_to_after: the duration must be zero or more seconds, not -1";
    refused(idle().transition_to_after("idle", -1), InvalidValue, &[message]);
}

#[test]
fn names_in_expressions_are_checked_before_the_first_tick() {
    for (statement, cause, fix) in [
        ("raise('alarn')", "nothing here takes the event `alarn`", "did you mean `alarm`?"),
        ("cancel('alarn')", "nothing here takes the event `alarn`", "did you mean `alarm`?"),
        ("rase('alarm')", "`rase` is not a command", "did you mean `raise`?"),
        ("open = in_state('idel')", "no state named `idel`", "did you mean `idle`?"),
        ("open = event.kind", "no field named `kind`", "use `event.name` or `event.data`"),
    ] {
        let broken = idle().on("alarm", "idle").on_exit_expr(statement).try_build();
        let error = broken.unwrap_err().to_string();
        assert!(
            error.starts_with(&format!("state idle: {cause}\n")) && error.ends_with(fix),
            "{error}"
        );
    }
}

#[test]
fn a_mistake_in_a_nested_program_names_the_way_to_it() {
    let inner = idle().run_tree(&tree().action_expr("speed = 1").compile().unwrap());
    let outer = tree().machine(&inner.compile().unwrap()).named("brain").compile().unwrap();
    let error = World::default().add_population(&Schema::new(), outer).unwrap_err().to_string();
    assert!(error.starts_with("node brain, state idle, node action: no column"), "{error}");
}
