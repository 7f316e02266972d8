//! Hooks that wait for futures.

use std::future::poll_fn;
use std::task::Poll;

use stateup::{Agent, ErrorKind};

use super::support::*;

/// A future that gives `value` on the poll after as many as the agent's `n` says.
fn after_n<T: Copy>(agent: &Agent<'_>, value: T) -> impl Future<Output = T> + use<T> {
    let mut polls = 0..agent.get::<i32>("n").unwrap();
    poll_fn(move |_| polls.next().map_or(Poll::Ready(value), |_| Poll::Pending))
}

#[rustfmt::skip]
fn loader() -> stateup::StateBuilder {
    machine("a")
        .logged("a").on("go", "b")
        .logged("b").on_enter_async(|it| after_n(it, ())).on_enter(say("loaded")).on("go", "c")
        .logged("c")
}

#[test]
fn a_ready_future_takes_no_tick() {
    one_and_many(loader(), |cast| assert_eq!(cast.handle("go"), ["+a", "-a", "+b", "loaded"]));
}

#[test]
fn a_pending_future_pauses_the_step_and_events_queue() {
    one_and_many(loader(), |cast| {
        cast.set("n", 2);
        assert_eq!(cast.handle("go"), ["+a", "-a", "+b"]);
        assert_eq!(cast.world.handle(cast.population, "go").unwrap().queued, cast.agents.len());
        assert_eq!(cast.tick(0.0), NOTHING);
        assert!(cast.view().is_paused(cast.agents[0]).unwrap());
        assert_eq!(cast.tick(0.0), ["loaded", "-b", "+c"]);
    });
}

#[test]
fn each_agent_waits_for_its_own_future() {
    let mut cast = Cast::new(loader().compile().unwrap(), 3);
    (0..3).for_each(|agent| cast.set_one(agent, "n", 2 - agent as i32));
    (0..2).for_each(|_| _ = cast.world.handle(cast.population, "go").unwrap());
    for expected in [[false, false, true], [false, true, true], [true; 3]] {
        assert_eq!(cast.view().are_in("c").unwrap(), expected);
        cast.world.tick(0.0).unwrap();
    }
}

#[test]
fn nothing_exits_until_an_async_guard_passes_and_a_veto_tries_the_next_candidate() {
    #[rustfmt::skip]
    let guarded = machine("a")
        .logged("a").on("go", "vault").on("go", "hall")
        .logged("vault").on_guard_async(|it| after_n(it, it.get("open") == Some(true)))
        .logged("hall");
    for (open, entered) in [(true, "+vault"), (false, "+hall")] {
        one_and_many(guarded.clone(), |cast| {
            cast.set("n", 1);
            cast.set("open", open);
            assert_eq!(cast.handle("go"), ["+a"]);
            assert_eq!(cast.tick(0.0), ["-a", entered]);
        });
    }
}

#[test]
fn an_initial_state_is_retried_after_an_async_veto() {
    let guarded = machine("a").logged("a");
    one_and_many(guarded.on_guard_async(|it| after_n(it, it.get("open") == Some(true))), |cast| {
        cast.set("n", 1);
        assert_eq!(cast.ticks([0.0; 2]), [NOTHING; 2]);
        cast.set("open", true);
        assert_eq!(cast.ticks([0.0; 2]), [vec![], vec!["+a"]]);
    });
}

#[test]
fn async_updates_and_exits_hold_up_what_follows_them() {
    #[rustfmt::skip]
    let slow = machine("a")
        .state("a").transition_to_expr("b", "true")
            .on_update_async(|it| after_n(it, ())).on_update(say("updated"))
            .on_exit_async(|it| after_n(it, ())).on_exit(say("left"))
        .logged("b");
    one_and_many(slow, |cast| {
        cast.set("n", 1);
        let ticks = cast.ticks([0.0; 4]);
        assert_eq!(ticks, [vec![], vec![], vec!["updated"], vec!["left", "+b"]]);
    });
}

#[test]
fn a_halt_drops_the_paused_step_and_exits_what_was_entered() {
    one_and_many(loader(), |cast| {
        cast.set("n", 9);
        cast.handle("go");
        cast.world.halt(&cast.agents).unwrap();
        assert_eq!(cast.lines(), ["-b"]);
        cast.set("n", 0);
        assert_eq!(cast.handle("go"), ["+a", "-a", "+b", "loaded"]);
    });
}

#[test]
fn an_error_in_a_future_is_a_fault() {
    let failing = machine("a").state("a").on_enter_async(|_| async { Err::<(), _>("offline") });
    let mut agent = failing.on("error", "b").state("b").build();
    let message = ["agent 0v1, state a, node on_enter_async: offline"];
    assert_refused(agent.try_tick(0.0), ErrorKind::Fault, &message);
    assert_eq!(agent.current_state_name(), Some("b"));
}
