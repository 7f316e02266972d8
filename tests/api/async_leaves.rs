//! Async leaves, and each way that one can end.

use std::future::{pending, poll_fn};
use std::sync::Arc;
use std::task::Poll;

use stateup::{AsyncEnd, CancelToken, Schema, Tree, TreeBuilder};

use crate::support::*;

fn end(agent: &Tree) -> String {
    format!("{:?}", agent.async_end("async_action").unwrap())
}

/// A leaf that never ends, and a count of its futures that are alive.
fn endless() -> (TreeBuilder, impl Fn() -> usize) {
    let witness = Arc::new(());
    let weak = Arc::downgrade(&witness);
    let leaf = tree().async_action(move |_| {
        let held = witness.clone();
        async move {
            pending::<()>().await;
            drop(held);
        }
    });
    (leaf, move || weak.strong_count().saturating_sub(1))
}

#[test]
fn ready_work_ends_in_the_tick_that_starts_it() {
    let mut action = tree().async_action(|_| async { F }).time_limit(0).build();
    assert_eq!((action.tick(), end(&action)), (F, "Some(Finished(Failure))".into()));
    for truth in [true, false] {
        let mut condition = tree().async_condition(move |_| async move { truth }).build();
        assert_eq!(condition.tick(), truth.into());
    }
}

#[test]
fn each_agent_polls_its_own_future_once_a_tick() {
    let countdown = tree().async_action(|agent| {
        let mut polls = 0..agent.spawn_number();
        poll_fn(move |_| polls.next().map_or(Poll::Ready(()), |_| Poll::Pending))
    });
    let mut scene = Scene::new(&Schema::new(), countdown, 3);
    assert_eq!([(); 3].map(|()| scene.tick(0.0)), [[S, R, R], [S, S, R], [S, R, S]]);
}

#[test]
fn an_error_is_a_failure_that_is_kept_until_the_next_start() {
    let leaf = tree().async_action(|agent| {
        let first = agent.time() == 0.0;
        async move { if first { Err("offline") } else { pending::<Result<(), _>>().await } }
    });
    let mut agent = leaf.build();
    assert_eq!(agent.tick_by(0.0), F);
    let ended = agent.async_end("async_action").unwrap().unwrap();
    assert_eq!(
        (ended.last_error().unwrap().to_string(), ended.was_cancelled()),
        ("offline".into(), false)
    );
    assert_eq!((agent.tick_by(1.0), end(&agent)), (R, "None".into()));
}

#[test]
fn each_limit_drops_the_future_and_says_why() {
    type Limit = fn(TreeBuilder, &CancelToken) -> TreeBuilder;
    let limits: [(Limit, _); 3] = [
        (|leaf, _| leaf.time_limit(1), AsyncEnd::TimedOut),
        (|leaf, _| leaf.cancel_if("time >= 1"), AsyncEnd::CancelConditionHeld),
        (|leaf, token| leaf.cancel_token(token), AsyncEnd::TokenCancelled),
    ];
    for (limit, reason) in limits {
        let ((leaf, alive), token) = (endless(), CancelToken::new());
        let mut agent = limit(leaf, &token).build();
        assert_eq!([agent.tick_by(0.0), agent.tick_by(0.5)], [R, R]);
        assert_eq!(alive(), 1);
        token.cancel();
        assert_eq!((agent.tick_by(0.5), alive()), (F, 0));
        assert_eq!(end(&agent), format!("Some({reason:?})"));
        assert!(reason.was_cancelled());
    }
}

#[test]
fn a_halt_drops_the_future_without_waiting() {
    let (leaf, alive) = endless();
    let mut agent = leaf.build();
    assert_eq!((agent.tick(), alive()), (R, 1));
    agent.halt();
    assert_eq!((end(&agent), alive()), ("Some(Halted)".into(), 0));
    agent.reset();
    assert_eq!(end(&agent), "None");
}

#[test]
fn a_panic_in_a_future_is_a_fault_and_the_next_run_gets_a_new_one() {
    let leaf = tree().async_action(|agent| {
        let started = agent.time();
        async move { assert!(started > 0.0, "too early") }
    });
    let mut agent = leaf.build();
    assert!(agent.try_tick(0.0).unwrap_err().to_string().ends_with("too early"));
    assert_eq!(agent.tick_by(1.0), S);
}

#[test]
fn the_result_of_a_tokio_task_reaches_the_blackboard() {
    let runtime = tokio::runtime::Builder::new_multi_thread().worker_threads(1).build().unwrap();
    let (handle, go) = (runtime.handle().clone(), Arc::new(tokio::sync::Notify::new()));
    let gate = go.clone();
    let leaf = tree().async_action_then(
        move |_| {
            let gate = gate.clone();
            handle.spawn(async move {
                gate.notified().await;
                42
            })
        },
        |agent, answer| answer.map(|answer| agent.set("answer", answer)),
    );
    let mut agent = leaf.time_limit(20).build();
    assert_eq!([agent.tick(), agent.tick()], [R, R]);
    go.notify_one();
    while agent.tick() == R {
        std::thread::yield_now();
    }
    assert_eq!((agent.status(), agent.get("answer")), (Some(S), Some(42)));
}
