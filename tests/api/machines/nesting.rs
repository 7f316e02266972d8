//! Trees in states, machines as leaves, and both side by side.

use stateup::{ErrorKind, MachineProgram, TreeBuilder, TreeProgram};

use super::support::*;

fn compiled(tree: TreeBuilder) -> TreeProgram {
    tree.compile().unwrap()
}

#[test]
fn a_tree_ticks_after_its_states_updates_and_is_halted_before_its_exit() {
    let walk = compiled(tree().task(log().script("walk", [R])).named("walk"));
    one_and_many(
        machine("a").logged("a").run_tree(&walk).on_update(say("update")).on("e", "a"),
        |cast| {
            assert_eq!(cast.tick(0.0), ["+a"]);
            assert_eq!(cast.tick(0.0), ["update", "start walk", "tick walk"]);
            assert_eq!(cast.view().tree_in("a").unwrap().agents_in("walk").unwrap(), cast.agents);
            assert_eq!(cast.handle("e"), ["halt walk", "-a", "+a"]);
        },
    );
}

#[test]
fn a_trees_result_fires_a_transition_in_the_same_tick() {
    let attempt = compiled(tree().sequence().wait(1).condition_expr("open").end());
    #[rustfmt::skip]
    let trying = machine("try")
        .state("try").run_tree(&attempt).on_tree_success("won").on_tree_failure("lost")
        .logged("won").logged("lost").on("again", "try");
    one_and_many(trying, |cast| {
        assert_eq!(cast.ticks([0.0, 0.0, 1.0]).concat(), ["+lost"]);
        cast.handle("again");
        cast.set("open", true);
        assert_eq!(cast.ticks([0.0, 1.0]), [vec![], vec!["+won"]]);
    });
}

#[test]
fn a_trees_result_belongs_to_its_state() {
    let alarm = compiled(tree().sequence().action_expr("raise('alarm')").action(|_| S).end());
    #[rustfmt::skip]
    let watch = machine("a")
        .state("a").run_tree(&alarm).on("alarm", "b")
        .logged("b").run_tree(&compiled(tree().action(|_| R))).on_tree_success("a");
    one_and_many(watch, |cast| {
        assert_eq!(cast.ticks([0.0; 3]).concat(), ["+b"]);
        assert_eq!(cast.states(), ["b"]);
    });
}

#[test]
fn a_trees_lasting_state_survives_an_exit_but_not_a_reset() {
    let once = compiled(tree().limiter(1).action_expr("n += 1"));
    one_and_many(machine("a").state("a").run_tree(&once).transition_to_expr("a", "true"), |cast| {
        cast.ticks([0.0; 4]);
        assert_eq!(cast.n(), 1);
        cast.world.reset(&cast.agents).unwrap();
        cast.ticks([0.0; 4]);
        assert_eq!(cast.n(), 2);
    });
}

#[test]
fn a_fault_in_a_tree_is_no_failure_but_raises_the_error_event() {
    let faulty = machine("a").state("a").run_tree(&compiled(tree().action(|_| Err::<(), _>("no"))));
    let faulty = faulty.on_tree_failure("lost").on("error", "broken").state("lost").state("broken");
    let mut cast = Cast::new(faulty.compile().unwrap(), 1);
    cast.tick(0.0);
    assert_refused(
        cast.world.tick(0.0),
        ErrorKind::Fault,
        &["agent 0v1, state a, node action: no"],
    );
    assert_eq!(cast.states(), ["broken"]);
}

fn errand() -> MachineProgram {
    machine("go")
        .logged("go")
        .on("arrived", "done")
        .final_state("done")
        .logs("done")
        .compile()
        .unwrap()
}

#[test]
fn a_machine_leaf_runs_until_it_is_final_and_each_run_starts_afresh() {
    let logic = compiled(tree().sequence().machine(&errand()).action(say("next")).end());
    for agents in [1, 70] {
        log().take();
        let mut cast = Cast::new(&logic, agents);
        assert_eq!(cast.world.send(cast.population, "arrived").unwrap().dropped, agents);
        assert_eq!([cast.tick(0.0), cast.tick(0.0)], [vec!["+go"], vec![]]);
        assert_eq!(cast.world.handle(cast.population, "arrived").unwrap().queued, agents);
        assert_eq!(cast.tick(0.0), ["-go", "+done", "-done", "next"]);
        assert_eq!(cast.tick(0.0), ["+go"]);
    }
}

#[test]
fn halting_a_machine_leaf_exits_its_states_and_drops_its_events() {
    let mut cast = Cast::new(compiled(tree().guard("not open").machine(&errand())), 70);
    cast.tick(0.0);
    cast.send("arrived");
    cast.set("open", true);
    assert_eq!(cast.tick(0.0), ["-go"]);
    cast.set("open", false);
    assert_eq!([cast.tick(0.0), cast.tick(0.0)], [vec!["+go"], vec![]]);
}

#[test]
fn an_event_reaches_a_machine_in_a_tree_in_a_state() {
    let outer = machine("busy").state("busy").run_tree(&compiled(tree().machine(&errand())));
    one_and_many(outer.on_tree_success("free").logged("free"), |cast| {
        cast.ticks([0.0; 2]);
        cast.send("arrived");
        assert_eq!(cast.tick(0.0), ["-go", "+done", "-done", "+free"]);
    });
}

#[test]
fn a_fault_in_a_machine_leaf_does_not_stop_the_tree() {
    let faulty = machine("a").state("a").on_enter(|_| Err::<(), _>("no")).on_update(say("update"));
    let mut agent = tree().machine(&faulty.compile().unwrap()).build();
    assert_refused(
        agent.try_tick(0.0),
        ErrorKind::Fault,
        &["agent 0v1, node machine, state a: no"],
    );
    assert_eq!((agent.tick(), log().take()), (R, vec!["update".into()]));
}

fn counter_and_watcher() -> (TreeProgram, MachineProgram) {
    let watcher = machine("low").state("low").transition_to_expr("high", "n >= 2");
    let counter = compiled(tree().action_until("n += 1", "n >= 3"));
    (counter, watcher.final_state("high").compile().unwrap())
}

#[test]
fn a_lone_tree_and_machine_share_a_blackboard_and_each_has_its_status() {
    let (counter, watcher) = counter_and_watcher();
    let mut agent = counter.instance().unwrap();
    let watcher = agent.add_program(watcher).unwrap();
    agent.set("n", 0);
    let statuses = [(); 3].map(|()| {
        (agent.tick(), agent.world().machine(watcher).unwrap().status(agent.id()).unwrap())
    });
    assert_eq!(statuses, [(R, Some(R)), (R, Some(S)), (S, Some(S))]);
}

#[test]
fn a_populations_programs_share_columns_and_tick_in_the_order_added() {
    let (counter, watcher) = counter_and_watcher();
    let mut cast = Cast::new(watcher, 2);
    cast.world.add_program(cast.population, counter).unwrap();
    cast.set_one(1, "n", 1);
    cast.ticks([0.0; 2]);
    let machines = cast.agents.iter().map(|&agent| cast.view().status(agent).unwrap());
    let trees = cast.world.tree(cast.population).unwrap().statuses();
    assert_eq!([Vec::from_iter(machines), Vec::from_iter(trees)], [[Some(R), Some(S)]; 2]);
}
