//! Hooks, nesting, regions, history, final states, halts and resets.

use stateup::{HistoryType, StateBuilder};

use super::support::*;

#[test]
fn the_first_tick_only_enters_the_initial_state() {
    let start = machine("a").logged("a").on_update(say("update")).transition_to("b", |_| true);
    one_and_many(start.logged("b"), |cast| {
        assert_eq!(cast.states(), NOTHING);
        assert_eq!(cast.tick(0.0), ["+a"]);
        assert_eq!(cast.tick(0.0), ["update", "-a", "+b"]);
    });
}

#[test]
fn updates_run_outermost_first_and_hooks_of_one_state_as_declared() {
    #[rustfmt::skip]
    let nested = machine("inner")
        .state("inner").parent("outer").on_update(say("inner 1")).on_update(say("inner 2"))
        .state("outer").initial_child("inner").on_update(say("outer"))
        .root().on_update(say("root"));
    one_and_many(nested, |cast| {
        cast.tick(0.0);
        assert_eq!(cast.tick(0.0), ["root", "outer", "inner 1", "inner 2"]);
    });
}

#[test]
fn a_transition_exits_inside_out_then_acts_then_enters_outside_in() {
    #[rustfmt::skip]
    let nested = machine("top")
        .logged("top").initial_child("a")
        .logged("a").parent("top").initial_child("a1")
        .logged("a1").parent("a").on("go", "b").with_action(say("act"))
        .logged("b").parent("top").initial_child("b1").on_initial_expr(say("initial"))
        .logged("b1").parent("b");
    one_and_many(nested, |cast| {
        assert_eq!(cast.tick(0.0), ["+top", "+a", "+a1"]);
        assert_eq!(cast.handle("go"), ["-a1", "-a", "act", "+b", "initial", "+b1"]);
        assert_eq!(cast.view().configuration(cast.agents[0]).unwrap(), ["top", "b", "b1"]);
    });
}

#[test]
fn a_veto_comes_before_any_exit_and_the_next_candidate_is_tried() {
    #[rustfmt::skip]
    let guarded = machine("a")
        .logged("a").on("go", "vault").on("go", "hall").on("only", "vault")
        .logged("vault").initial_child("safe")
        .logged("safe").parent("vault").on_guard(|agent| agent.get("open") == Some(true))
        .logged("hall").on("go", "vault");
    one_and_many(guarded, |cast| {
        cast.tick(0.0);
        assert_eq!(cast.handle("only"), NOTHING);
        assert_eq!(cast.handle("go"), ["-a", "+hall"]);
        cast.set("open", true);
        assert_eq!(cast.handle("go"), ["-hall", "+vault", "+safe"]);
    });
}

#[test]
fn a_vetoed_initial_state_is_retried_on_the_next_tick_and_events_wait_for_it() {
    one_and_many(
        machine("a").logged("a").on_guard_expr("open").on("go", "b").logged("b"),
        |cast| {
            assert_eq!([cast.tick(0.0), cast.handle("go")], [NOTHING; 2]);
            cast.set("open", true);
            assert_eq!(cast.tick(0.0), ["+a"]);
            assert_eq!(cast.tick(0.0), ["-a", "+b"]);
        },
    );
}

#[rustfmt::skip]
fn office(history: HistoryType) -> StateBuilder {
    machine("work")
        .state("work").initial_child("read").history(history).on("pause", "rest")
        .state("read").parent("work").on("next", "write")
        .state("write").parent("work").initial_child("draft")
        .state("draft").parent("write").on("next", "edit")
        .state("edit").parent("write")
        .state("rest").on("resume", "work")
}

#[test]
fn history_restores_nothing_the_last_child_or_the_last_leaves() {
    use HistoryType::{Deep, None, Shallow};
    for (history, expected) in [(None, "read"), (Shallow, "draft"), (Deep, "edit")] {
        one_and_many(office(history), |cast| {
            cast.handle_each(["next", "next", "pause", "resume"]);
            assert_eq!(cast.states(), [expected]);
        });
    }
}

#[test]
fn a_history_state_is_a_target_with_a_default_of_its_own() {
    #[rustfmt::skip]
    let commuter = machine("home")
        .state("home").on("recall", "last").on("begin", "work")
        .state("work").initial_child("read").on("leave", "home")
        .state("read").parent("work")
        .state("edit").parent("work")
        .history_state("last", HistoryType::Shallow).parent("work").initial_child("edit");
    one_and_many(commuter, |cast| {
        for (event, expected) in [("recall", "edit"), ("begin", "read"), ("recall", "read")] {
            cast.handle(event);
            assert_eq!(cast.states(), [expected]);
            cast.handle("leave");
        }
    });
}

#[test]
fn all_regions_are_active_and_see_each_event() {
    #[rustfmt::skip]
    let body = machine("body")
        .logged("body").on("sleep", "bed")
        .region("legs", "body").initial_child("stand")
        .logged("stand").parent("legs").on("go", "run").with_action(say("push"))
        .logged("run").parent("legs")
        .region("arms", "body").initial_child("hang")
        .logged("hang").parent("arms").on("go", "swing").with_action(say("lift"))
        .logged("swing").parent("arms")
        .logged("bed").on("fright", "run").also_to("swing");
    one_and_many(body, |cast| {
        assert_eq!(cast.tick(0.0), ["+body", "+stand", "+hang"]);
        assert_eq!(cast.handle("go"), ["-hang", "-stand", "push", "lift", "+run", "+swing"]);
        assert_eq!(cast.handle("sleep"), ["-swing", "-run", "-body", "+bed"]);
        cast.handle("fright");
        assert_eq!(cast.states(), ["run", "swing"]);
    });
}

#[test]
fn a_parallel_state_is_done_when_every_region_is() {
    #[rustfmt::skip]
    let both = machine("p")
        .state("p").on_done("end").with_action_expr("n += 1")
        .region("first", "p").initial_child("over").final_state("over").parent("first")
        .region("second", "p").initial_child("busy")
        .state("busy").parent("second").on("finish", "through")
        .final_state("through").parent("second")
        .logged("end").on_internal("done.state.p").with_action_expr("n += 1");
    one_and_many(both, |cast| {
        cast.tick(0.0);
        assert_eq!((cast.n(), cast.states()), (0, vec!["over", "busy"]));
        assert_eq!(cast.handle("finish"), ["+end"]);
        assert_eq!((cast.tick(0.0), cast.n()), (vec![], 1));
    });
}

#[test]
fn a_state_is_not_done_when_one_whose_name_continues_its_own_is() {
    #[rustfmt::skip]
    let fighter = machine("fight")
        .state("fight").initial_child("fight.melee").on("win", "won").on_done("rest")
            .state("fight.melee").parent("fight").initial_child("swing")
                .state("swing").parent("fight.melee").on("hit", "landed")
                .final_state("landed").parent("fight.melee")
            .final_state("won").parent("fight")
        .state("rest");
    one_and_many(fighter, |cast| {
        cast.handle("hit");
        assert_eq!(cast.states(), ["landed"]);
        cast.handle("win");
        assert_eq!(cast.states(), ["rest"]);
    });
}

#[test]
fn a_top_level_final_state_ends_the_machine_until_it_is_halted() {
    let ending = machine("a").state("a").on("stop", "end").final_state("end").logs("end");
    one_and_many(ending.on_from_any("again", "a").root().on_update(say("update")), |cast| {
        let status = |cast: &Cast| cast.view().status(cast.agents[0]).unwrap();
        assert_eq!(status(cast), None);
        cast.tick(0.0);
        assert_eq!(status(cast), Some(R));
        assert_eq!(cast.handle("stop"), ["+end"]);
        assert_eq!([cast.handle("again"), cast.tick(0.0)], [NOTHING; 2]);
        assert_eq!((status(cast), cast.states()), (Some(S), vec!["end"]));
        cast.world.halt(&cast.agents).unwrap();
        assert_eq!((status(cast), cast.lines()), (None, vec!["-end".into()]));
    });
}

#[test]
fn a_halt_or_a_despawn_exits_all_states() {
    one_and_many(machine("a").logged("a").initial_child("b").logged("b").parent("a"), |cast| {
        cast.tick(0.0);
        for expected in [&["-b", "-a"][..], &[]] {
            cast.world.halt(&cast.agents).unwrap();
            assert_eq!(cast.lines(), expected);
        }
        assert_eq!(cast.tick(0.0), ["+a", "+b"]);
        cast.world.despawn(&cast.agents).unwrap();
        assert_eq!(cast.lines(), ["-b", "-a"]);
    });
}

#[test]
fn a_halt_keeps_history_and_queues_and_a_reset_keeps_only_the_blackboard() {
    one_and_many(office(HistoryType::Deep).remember_states(), |cast| {
        cast.set("n", 7);
        cast.handle("next");
        cast.send("next");
        cast.world.halt(&cast.agents).unwrap();
        cast.tick(0.0);
        assert_eq!(cast.states(), ["draft"]);
        cast.tick(0.0);
        assert_eq!(cast.states(), ["edit"]);

        cast.send("next");
        cast.world.reset(&cast.agents).unwrap();
        cast.ticks([0.0; 2]);
        assert_eq!((cast.n(), cast.states()), (7, vec!["read"]));
        assert_eq!(cast.view().state_history(cast.agents[0]).unwrap(), ["work", "read"]);
        assert!(!cast.world.go_to_previous(cast.agents[0]).unwrap());
    });
}

#[test]
fn expressions_and_callbacks_can_ask_which_states_are_active() {
    #[rustfmt::skip]
    let crossing = machine("both")
        .state("both").parallel()
        .state("light").parent("both").initial_child("red")
        .state("red").parent("light").on("switch", "green")
        .state("green").parent("light")
        .state("car").parent("both").initial_child("wait")
        .state("wait").parent("car").always("drive").when("in_state('green')")
        .state("drive").parent("car").transition_to("gone", |it| !it.in_state("red"))
        .state("gone").parent("car");
    one_and_many(crossing, |cast| {
        cast.tick(0.0);
        assert_eq!(cast.states(), ["red", "wait"]);
        cast.handle("switch");
        assert_eq!(cast.states(), ["green", "drive"]);
        cast.tick(0.0);
        assert_eq!(cast.states(), ["green", "gone"]);
    });
}

#[test]
fn a_trace_has_each_exit_and_entry() {
    one_and_many(office(HistoryType::None), |cast| {
        cast.tick(0.0);
        cast.world.trace(&cast.agents[..1]).unwrap();
        cast.handle_each(["next", "pause"]);
        let trace = Vec::from_iter(cast.world.take_trace().iter().map(ToString::to_string));
        #[rustfmt::skip]
        assert_eq!(trace, [
            "read: Exited", "write: Entered", "draft: Entered",
            "draft: Exited", "write: Exited", "work: Exited", "rest: Entered",
        ]);
    });
}
