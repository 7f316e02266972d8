//! Events with a payload that a whole crowd handles at once.

use std::sync::Arc;

use stateup::{Event, Options, StateBuilder, World};

use super::support::*;

/// Takes `wages`, unless it is `open`, and copies the last event's payload to `n` on each tick.
#[rustfmt::skip]
fn earner() -> StateBuilder {
    machine("working")
        .state("working").on_update_expr("n = event.data")
            .on("wages", "retired").when("open")
            .on_internal("wages")
        .final_state("retired")
}

fn wages(amount: i32) -> Event {
    Event::named("wages").with(amount)
}

#[test]
fn each_agent_sees_the_last_payload_that_it_took_whoever_else_got_it() {
    let world = World::new(Options { threads: 2, block_size: 64, ..Options::default() });
    let mut cast = Cast::in_world(world, earner().compile().unwrap(), 200);
    let (all, ids) = (cast.population, cast.agents.clone());
    for round in 1..=4 {
        cast.world.handle(all, wages(round)).unwrap();
        cast.world.handle(ids[70], wages(-round)).unwrap();
        cast.world.send(ids[140], wages(10 * round)).unwrap();
        cast.tick(0.0);
        let mut expected = vec![round; 200];
        (expected[70], expected[140]) = (-round, 10 * round);
        assert_eq!(cast.each_n(), expected);
    }
}

#[test]
fn an_agent_that_misses_later_broadcasts_keeps_its_own() {
    let remembering = earner().on_exit_expr("n = event.data");
    let mut cast = Cast::new(remembering.compile().unwrap(), 70);
    cast.set_one(3, "open", true);
    (1..=4).for_each(|amount| _ = cast.handle(wages(amount)));
    cast.world.halt(&cast.agents[3..4]).unwrap();
    assert_eq!(cast.each_n()[3], 1);
}

#[test]
fn a_deferred_broadcast_keeps_its_payload() {
    #[rustfmt::skip]
    let saver = machine("away")
        .state("away").defer("wages").on("return", "home")
        .state("home").on_internal("wages").with_action_expr("n = n * 10 + event.data");
    one_and_many(saver, |cast| {
        (1..=4).for_each(|amount| _ = cast.handle(wages(amount)));
        cast.handle("return");
        assert_eq!(cast.n(), 1234);
    });
}

struct Bid(i32, #[allow(dead_code)] Arc<()>);

#[test]
fn typed_guards_read_queued_and_broadcast_payloads_and_old_ones_are_freed() {
    let bidder = machine("a").state("a").on_event_internal(|agent, bid: &Bid| {
        let before: i32 = agent.get("n").unwrap();
        agent.set("n", before * 10 + bid.0);
        true
    });
    let mut cast = Cast::new(bidder.compile().unwrap(), 70);
    let alive = Arc::new(());
    cast.handle(Bid(1, alive.clone()));
    cast.world.send(cast.agents[5], Bid(2, alive.clone())).unwrap();
    cast.handle(Bid(3, alive.clone()));
    let mut expected = vec![13; 70];
    expected[5] = 123;
    assert_eq!((cast.each_n(), Arc::strong_count(&alive)), (expected, 2));
}
