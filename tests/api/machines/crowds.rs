//! Sending to many agents, and asking where they are.

use stateup::{ErrorKind, MachineProgram, Options, World};

use super::support::*;

#[rustfmt::skip]
fn lamp() -> MachineProgram {
    machine("off")
        .state("off").on("press", "on")
        .state("on").initial_child("dim").on_internal("hum")
        .state("dim").parent("on").on("press", "bright")
        .state("bright").parent("on").transition_to_after("off", 1)
        .compile().unwrap()
}

#[test]
fn an_event_goes_to_one_agent_a_list_or_all() {
    for at_once in [true, false] {
        let mut cast = Cast::new(lamp(), 200);
        cast.tick(0.0);
        let (all, ids) = (cast.population, cast.agents.clone());
        let list = [ids[150], ids[3], ids[150], ids[64]];
        let deliveries =
            [ids[3].into(), (&list).into(), all.into()].map(|to: stateup::Recipients| {
                if at_once { cast.world.handle(to, "press") } else { cast.world.send(to, "press") }
            });
        let expected = match at_once {
            true => [[1, 0, 0, 0], [3, 0, 0, 0], [199, 0, 0, 1]],
            false => [[0, 0, 1, 0], [0, 0, 3, 0], [0, 0, 200, 0]],
        };
        assert_eq!(deliveries.map(|it| fates(it.unwrap())), expected);
        assert_eq!(cast.view().count_in("off").unwrap(), if at_once { 0 } else { 200 });
        cast.tick(0.0);
        assert_eq!(cast.view().agents_in("bright").unwrap(), [ids[3], ids[64], ids[150]]);
        let counts = [("off", 0), ("on", 200), ("dim", 197), ("bright", 3)];
        assert_eq!(cast.view().agents_per_state(), counts);
    }
}

#[test]
fn a_list_may_span_populations_and_a_stale_id_refuses_it_whole() {
    let mut cast = Cast::new(lamp(), 2);
    let others = cast.world.add_population(&Default::default(), lamp()).unwrap();
    let [other, gone] = cast.world.spawn(others, 2).unwrap()[..] else { unreachable!() };
    cast.world.despawn(&[gone]).unwrap();
    let refused = cast.world.handle(&[cast.agents[0], gone], "press");
    assert_eq!(refused.unwrap_err().kind(), ErrorKind::StaleId);
    assert_eq!(cast.world.handle(&[other, cast.agents[1]], "press").unwrap().taken, 2);
    assert_eq!(cast.view().are_in("on").unwrap(), [false, true]);
    assert!(cast.world.machine(others).unwrap().is_in(other, "dim").unwrap());
}

#[test]
fn an_agent_is_not_in_the_children_of_a_state_that_it_has_left() {
    let mut cast = Cast::new(lamp(), 3);
    cast.handle_each(["press"; 2]);
    cast.tick(1.0);
    assert_eq!(["off", "on", "bright"].map(|it| cast.view().count_in(it).unwrap()), [3, 0, 0]);
    let unknown = ["no state named `brihgt`", "  fix: did you mean `bright`?"];
    assert_refused(cast.view().count_in("brihgt"), ErrorKind::UnknownName, &unknown);
}

#[test]
fn changed_lists_who_entered_or_left_a_state_since_the_last_tick_began() {
    let mut cast = Cast::new(lamp(), 100);
    let ids = cast.agents.clone();
    cast.tick(0.0);
    assert_eq!(cast.view().changed(), ids);
    cast.world.send(ids[70], "press").unwrap();
    cast.tick(0.0);
    assert_eq!(cast.view().changed(), [ids[70]]);
    cast.world.handle(ids[2], "press").unwrap();
    assert_eq!(cast.view().changed(), [ids[2], ids[70]]);
    cast.send("hum");
    cast.tick(0.0);
    assert_eq!(cast.view().changed(), []);
}

#[test]
fn states_and_queues_move_with_their_agent_and_a_new_agent_has_none() {
    let mut cast = Cast::new(lamp(), 3);
    let ids = cast.agents.clone();
    cast.handle("press");
    (0..2).for_each(|_| _ = cast.world.send(&[ids[0], ids[2]], "press").unwrap());
    cast.world.despawn(&ids[..1]).unwrap();
    let new = cast.world.spawn(cast.population, 1).unwrap()[0];
    cast.ticks([0.0; 2]);
    let states = [ids[1], ids[2], new].map(|it| cast.view().active_states(it).unwrap());
    assert_eq!(states, [["dim"], ["bright"], ["off"]]);
}

#[test]
fn a_crowd_goes_back_only_if_it_remembers_states() {
    let mut forgetful = Cast::new(lamp(), 2);
    let message = [
        "agents in a crowd do not remember their states by default",
        "  fix: build the machine with `remember_states()`",
    ];
    let agent = forgetful.agents[0];
    assert_refused(forgetful.world.go_to_previous(agent), ErrorKind::Structure, &message);
    assert_refused(forgetful.view().state_history(agent), ErrorKind::Structure, &message);

    let remembering = machine("a").remember_states().state("a").on("go", "b").state("b");
    let mut cast = Cast::new(remembering.compile().unwrap(), 2);
    cast.handle("go");
    assert!(cast.world.go_to_previous(cast.agents[1]).unwrap());
    assert_eq!(cast.view().are_in("a").unwrap(), [false, true]);
}

#[test]
fn threads_and_block_sizes_change_no_result() {
    #[rustfmt::skip]
    let wandering = machine("a")
        .state("a").on("go", "b").with_weight(1).on("go", "c").with_weight(2)
        .state("b").on_update_expr("n += 1").transition_to_after("a", "random() * 3")
        .state("c").defer("go").transition_to_expr("a", "true").with_probability(0.3)
        .compile().unwrap();
    let [one, several] = [(1, 0), (3, 64)].map(|(threads, block_size)| {
        let world = World::new(Options { threads, block_size, ..Options::default() });
        let mut cast = Cast::in_world(world, &wandering, 1000);
        for _ in 0..20 {
            cast.send("go");
            cast.tick(1.0);
        }
        (cast.each_n(), cast.view().are_in("c").unwrap())
    });
    assert_eq!(one, several);
    assert!(one.0.iter().min() < one.0.iter().max());
}
