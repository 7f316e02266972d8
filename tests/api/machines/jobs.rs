//! Tests of transitions that run on threads.

use stateup::{ErrorKind, InstanceOptions, Options, StateBuilder, World};

use super::support::*;

#[test]
fn the_job_tests_of_a_state_overlap_and_the_first_declared_wins() {
    let meet = meeting(3);
    let add = |machine: StateBuilder, (target, holds)| {
        let meet = meet.clone();
        machine.transition_to_job(
            target,
            |_| (),
            move |()| {
                assert!(meet());
                holds
            },
        )
    };
    let targets = machine("a").state("b").state("c").state("d").state("a");
    let racing = [("b", false), ("c", true), ("d", true)].into_iter().fold(targets, add);
    let mut agent = racing.try_build_with(InstanceOptions { threads: 3, ..Default::default() });
    let agent = agent.as_mut().unwrap();
    (0..2).for_each(|_| agent.tick());
    assert_eq!(agent.current_state_name(), Some("c"));
}

#[test]
fn threads_change_no_outcome_and_unused_results_are_not_kept() {
    let n = |agent: &mut stateup::Agent<'_>| agent.get::<i32>("n").unwrap();
    #[rustfmt::skip]
    let sorting = machine("a")
        .state("a").transition_to_job("odd", n, |n| n % 2 == 1).transition_to_job("big", n, |n| n >= 100)
        .state("odd").on("back", "a").state("big").on("back", "a")
        .compile().unwrap();
    for threads in [1, 3] {
        let world = World::new(Options { threads, block_size: 64, ..Options::default() });
        let mut cast = Cast::in_world(world, &sorting, 200);
        (0..200).for_each(|agent| cast.set_one(agent, "n", agent as i32));
        cast.ticks([0.0; 2]);
        assert_eq!(cast.view().agents_per_state(), [("a", 50), ("odd", 100), ("big", 50)]);
        cast.handle("back");
        cast.set("n", 0);
        cast.tick(0.0);
        assert_eq!(cast.states(), ["a"]);
    }
}

#[test]
fn a_panic_in_a_job_test_is_a_fault() {
    let broken = machine("a").state("a").transition_to_job("a", |_| (), |()| panic!("lost"));
    let mut agent = broken.build();
    agent.tick();
    let message = ["agent 0v1, state a, transition to a: a callback panicked: lost"];
    assert_refused(agent.try_tick(0.0), ErrorKind::Fault, &message);
}
