//! Halting, run state, lasting state and parallel counting.

use stateup::testing::Recorder;
use stateup::{Agent, BoxError, ErrorKind, Key, Schema, Status, Task};

use crate::support::*;

#[test]
#[rustfmt::skip]
fn a_finished_parallel_halts_its_running_children_innermost_first() {
    alone_and_in_a_crowd(
        |leaves| tree()
            .parallel().successes(1)
                .parallel().named("inner")
                    .task(leaves.script("a", [R])).named("a")
                    .task(leaves.script("b", [R])).named("b")
                .end()
                .task(leaves.script("c", [R, S]))
            .end(),
        |troupe| {
            assert_eq!(troupe.tick(0.0), R);
            troupe.hooks();
            troupe.scene.world.trace(&troupe.scene.agents[..1]).unwrap();
            assert_eq!(troupe.tick(0.0), S);
            assert_eq!(
                troupe.hooks(),
                ["tick a", "tick b", "tick c", "finish c", "halt a", "halt b"]
            );
            assert_eq!(halted(&mut troupe.scene.world), ["a", "b", "inner"]);
        },
    );
}

#[rustfmt::skip]
fn guarded(leaves: &Recorder, guard: &[Status], action: &[Status]) -> stateup::TreeBuilder {
    tree()
        .reactive_selector()
            .reactive_sequence()
                .task(leaves.script("g", guard))
                .task(leaves.script("a", action))
            .end()
            .task(leaves.script("b", [R]))
        .end()
}

#[test]
fn a_guard_that_turns_false_halts_its_branch_without_ticking_it() {
    alone_and_in_a_crowd(
        |leaves| guarded(leaves, &[S, F], &[R]),
        |troupe| {
            assert_eq!(troupe.tick(0.0), R);
            troupe.hooks();
            assert_eq!(troupe.tick(0.0), R);
            let expected = ["start g", "tick g", "finish g", "halt a", "start b", "tick b"];
            assert_eq!(troupe.hooks(), expected);
        },
    );
}

#[test]
fn a_guarded_branch_that_finishes_is_not_halted() {
    alone_and_in_a_crowd(
        |leaves| guarded(leaves, &[S], &[R, S]),
        |troupe| {
            assert_eq!(troupe.ticks(2), [R, S]);
            assert_eq!(troupe.counts(["finish a", "halt a", "halt g", "start b"]), [1, 0, 0, 0]);
        },
    );
}

#[test]
fn an_earlier_child_that_starts_running_displaces_a_later_one() {
    alone_and_in_a_crowd(
        |leaves| {
            let (a, b) = (leaves.script("a", [S, R, S]), leaves.script("b", [R]));
            tree().reactive_sequence().task(a).task(b).end()
        },
        |troupe| {
            assert_eq!(troupe.tick(0.0), R);
            troupe.hooks();
            assert_eq!(troupe.tick(0.0), R);
            assert_eq!(troupe.hooks(), ["start a", "tick a", "halt b"]);
            assert_eq!(troupe.tick(0.0), R);
            assert_eq!(troupe.hooks(), ["tick a", "finish a", "start b", "tick b"]);
        },
    );
}

#[test]
#[rustfmt::skip]
fn instant_children_take_no_extra_tick() {
    alone_and_in_a_crowd(
        |leaves| tree()
            .reactive_sequence()
                .sequence().task(leaves.script("a", [S])).task(leaves.script("b", [S])).end()
                .task(leaves.script("c", [R]))
            .end(),
        |troupe| {
            assert_eq!(troupe.ticks(3), [R, R, R]);
            let counts = troupe.counts(["tick a", "tick b", "tick c", "start c", "halt c"]);
            assert_eq!(counts, [3, 3, 3, 1, 0]);
        },
    );
}

#[test]
fn a_halt_clears_the_count_of_a_retry_or_repeat() {
    for result in [F, S] {
        alone_and_in_a_crowd(
            |leaves| {
                let guarded = tree().reactive_sequence().task(leaves.script("g", [S, S, F, S]));
                let looping = if result == F { guarded.retry(3) } else { guarded.repeat(3) };
                looping.task(leaves.script("a", [result])).end()
            },
            |troupe| {
                assert_eq!(troupe.ticks(6), [R, R, F, R, R, result]);
                assert_eq!(troupe.counts(["tick a", "halt a"]), [5, 0]);
            },
        );
    }
}

#[test]
fn an_unlimited_retry_makes_one_attempt_a_tick() {
    alone_and_in_a_crowd(
        |leaves| tree().until_success().task(leaves.script("a", [F, F, F, S])),
        |troupe| assert_eq!(troupe.ticks(4), [R, R, R, S]),
    );
    alone_and_in_a_crowd(
        |leaves| tree().until_success().task(leaves.script("a", [F])),
        |troupe| {
            assert_eq!(troupe.ticks(1000), [R; 1000]);
            assert_eq!(troupe.counts(["tick a"]), [1000]);
        },
    );
}

#[test]
fn only_a_reset_clears_a_limiter() {
    let mut scene = Scene::new(&Schema::new(), tree().limiter(2).action(|_| S), 2);
    assert_eq!([(); 3].map(|()| scene.tick(0.0)), [[S, S], [S, S], [F, F]]);
    scene.world.halt(&scene.agents).unwrap();
    assert_eq!(scene.tick(0.0), [F, F]);
    scene.world.reset(&scene.agents[..1]).unwrap();
    assert_eq!([(); 3].map(|()| scene.tick(0.0)), [[S, F], [S, F], [F, F]]);
}

#[test]
fn a_finished_tree_starts_over() {
    alone_and_in_a_crowd(
        |leaves| {
            tree().selector().task(leaves.script("a", [F])).task(leaves.script("b", [F])).end()
        },
        |troupe| {
            assert_eq!(troupe.ticks(3), [F, F, F]);
            assert_eq!(troupe.counts(["tick a", "tick b"]), [3, 3]);
        },
    );
}

#[test]
fn a_parallel_remembers_finished_children_for_one_run() {
    alone_and_in_a_crowd(
        |leaves| {
            let (a, b) = (leaves.script("a", [S]), leaves.script("b", [R, R, S]));
            tree().parallel().task(a).task(b).end()
        },
        |troupe| {
            assert_eq!(troupe.ticks(3), [R, R, S]);
            assert_eq!(troupe.counts(["tick a"]), [1]);
            troupe.tick(0.0);
            assert_eq!(troupe.counts(["tick a"]), [1]);
        },
    );
}

#[test]
fn a_parallel_fails_once_success_is_out_of_reach() {
    let parallel = |leaves: &Recorder, successes: u32| {
        let scripts = [("a", &[F][..]), ("b", &[S]), ("c", &[R, F])];
        let open = tree().parallel().successes(successes).failures(3);
        scripts.into_iter().fold(open, |tree, it| tree.task(leaves.script(it.0, it.1))).end()
    };
    alone_and_in_a_crowd(
        |leaves| parallel(leaves, 2),
        |troupe| assert_eq!(troupe.ticks(2), [R, F]),
    );
    assert_refused(
        parallel(&Recorder::new(), 4).compile(),
        ErrorKind::InvalidValue,
        &["node parallel: the successes must be a whole number from 1 to 3, not 4"],
    );
}

#[test]
fn a_stale_id_stays_dead_when_its_slot_is_reused() {
    let mut schema = Schema::new();
    let hp = schema.column::<i32>("hp");
    let mut scene = Scene::new(&schema, tree().limiter(1).wait(9), 1);
    let old = scene.agents[0];
    scene.world.set(old, hp, 5).unwrap();
    assert_eq!(scene.tick(0.0), [R]);
    scene.world.despawn(&[old]).unwrap();
    let new = scene.world.spawn(scene.population, 1).unwrap()[0];
    assert_eq!((old.to_string(), new.to_string()), ("0v1".into(), "0v3".into()));

    let dead = ["agent 0v1 is not alive: it was despawned, or is not of this world"];
    assert_refused(scene.world.get(old, hp), ErrorKind::StaleId, &dead);
    assert_refused(scene.world.set(old, hp, 1), ErrorKind::StaleId, &dead);
    assert_refused(scene.world.despawn(&[old]), ErrorKind::StaleId, &dead);
    assert!(scene.world.is_alive(new) && !scene.world.is_alive(old));
    assert_eq!(*scene.world.get(new, hp).unwrap(), 0);
    assert_eq!(scene.statuses(), [None]);
    assert_eq!(scene.tick(0.0), [R]);
}

/// Runs for ever, and records the agent's `hp` in each hook.
struct Witness(Recorder, Key<i32>);

impl Task for Witness {
    type State = ();

    fn tick(&self, _: &mut (), agent: &mut Agent<'_>) -> Result<Status, BoxError> {
        self.0.record(agent.id(), format!("tick at {}", agent[self.1]));
        Ok(R)
    }

    fn halt(&self, _: &mut (), agent: &mut Agent<'_>) -> Result<(), BoxError> {
        self.0.record(agent.id(), format!("halt at {}", agent[self.1]));
        Ok(())
    }
}

#[test]
fn despawning_halts_while_the_keys_can_still_be_read() {
    let (mut schema, recorder) = (Schema::new(), Recorder::new());
    let hp = schema.column::<i32>("hp");
    let witness = Witness(recorder.clone(), hp);
    let mut scene = Scene::new(&schema, tree().sequence().task(witness).end(), 2);
    let (leaving, staying) = (scene.agents[0], scene.agents[1]);
    scene.world.set_column(scene.population, hp, &[5, 6]).unwrap();
    scene.world.trace(&[leaving]).unwrap();
    scene.tick(0.0);
    scene.world.despawn(&[leaving, leaving]).unwrap();
    scene.tick(0.0);
    assert_eq!(halted(&mut scene.world), ["task", "sequence"]);
    assert_eq!(recorder.take_for(leaving), ["tick at 5", "halt at 5"]);
    drop(scene);
    assert_eq!(recorder.take_for(staying), ["tick at 6", "tick at 6", "halt at 6"]);
}

#[test]
fn an_exclusive_task_starts_after_the_branch_that_it_displaces_is_halted() {
    for (exclusive, expected) in [
        (false, ["start new", "tick new", "halt old"]),
        (true, ["halt old", "start new", "tick new"]),
    ] {
        alone_and_in_a_crowd(
            |leaves| {
                let first = tree().reactive_selector().guard("time > 0");
                let first = first.task(leaves.script("new", [R]));
                let first = if exclusive { first.exclusive() } else { first };
                first.task(leaves.script("old", [R])).end()
            },
            |troupe| {
                troupe.tick(0.0);
                troupe.hooks();
                troupe.tick(1.0);
                assert_eq!(troupe.hooks(), expected);
            },
        );
    }
}
