//! Trees and machines as DOT and Mermaid text.

use stateup::visualization::{
    state_machine_to_dot, state_machine_to_mermaid, tree_to_dot, tree_to_mermaid,
};
use stateup::{HistoryType, StateBuilder, StateMachine, Tree};

use crate::support::*;

fn guard() -> Tree {
    let mut guard =
        tree().selector().condition_expr("time > 1").wait(5).named("watch").end().build();
    guard.tick_by(0.0);
    guard
}

#[rustfmt::skip]
fn robot() -> StateMachine {
    let mut robot = StateBuilder::new()
        .initial("on")
        .state("on").initial_child("idle").history(HistoryType::Deep).on_internal("ping")
        .state("idle").parent("on").run_tree(guard().program()).defer("mail").transition_to_after("busy", 2)
        .state("busy").parent("on").region("arm", "busy").region("leg", "busy")
        .final_state("off").on_from_any("stop", "off").with_priority(1)
        .build();
    robot.tick();
    robot
}

#[test]
fn a_tree_in_dot_has_its_running_nodes_filled() {
    let expected = r##"
digraph {
  ordering=out
  node [shape=box]
  n0 [label="selector" style="solid,filled" fillcolor="#ffe9a8"]
  n1 [label="condition \"time > 1\"" style="rounded"]
  n2 [label="watch\nwait duration=5" style="rounded,filled" fillcolor="#ffe9a8"]
  n0 -> n1
  n0 -> n2
}
"##;
    assert_eq!(tree_to_dot(&guard()), expected.trim_start());
}

#[test]
fn a_tree_in_mermaid_has_its_running_nodes_marked() {
    let expected = r##"
flowchart TD
  n0["selector"]
  n1(["condition #34;time #62; 1#34;"])
  n2(["watch<br>wait duration=5"])
  n0 --> n1
  n0 --> n2
  classDef active fill:#ffe9a8,color:#000
  class n0,n2 active
"##;
    assert_eq!(tree_to_mermaid(&guard()), expected.trim_start());
}

#[test]
fn a_machine_in_dot_shows_every_kind_of_state_and_transition() {
    let expected = r##"
digraph {
  node [shape=box]
  subgraph cluster0 {
    style="rounded"
    n0 [label="on\non ping" style="rounded,filled" fillcolor="#ffe9a8"]
    n1 [label="idle\nruns selector\ndefers mail" style="rounded,filled" fillcolor="#ffe9a8"]
    n0 -> n1 [style=invis]
    subgraph cluster2 {
      style="rounded"
      n2 [label="busy" style="rounded"]
      n3 [label="arm" style="rounded,dashed"]
      n2 -> n3 [style=invis]
      n4 [label="leg" style="rounded,dashed"]
      n2 -> n4 [style=invis]
    }
    n0 -> n2 [style=invis]
    n5 [label="H*" shape=circle margin=0 style="solid"]
    n0 -> n5 [style=invis]
    n8 [shape=point width=0.15]
    n0 -> n8 [style=invis]
  }
  n6 [label="off" peripheries=2 style="rounded"]
  n7 [shape=point width=0.15]
  n9 [label="any state" style="dotted"]
  n1 -> n2 [label="after 2"]
  n5 -> n1
  n7 -> n0
  n8 -> n5
  n9 -> n6 [label="on stop priority=1"]
}
"##;
    assert_eq!(state_machine_to_dot(&robot()), expected.trim_start());
}

#[test]
fn a_machine_in_mermaid_shows_every_kind_of_state_and_transition() {
    let expected = r##"
stateDiagram-v2
  [*] --> n0
  state "on<br>on ping" as n0 {
    [*] --> n5
    state "idle<br>runs selector<br>defers mail" as n1
    state "busy" as n2 {
      state "arm" as n3
      --
      state "leg" as n4
    }
    state "H#42;" as n5
  }
  state "off" as n6
  n6 --> [*]
  state "any state" as n9
  n1 --> n2 : after 2
  n5 --> n1
  n9 --> n6 : on stop priority=1
  classDef active fill:#ffe9a8,color:#000
  class n1 active
  classDef around stroke:#e0a000
  class n0 around
"##;
    assert_eq!(state_machine_to_mermaid(&robot()), expected.trim_start());
}

#[test]
fn a_program_is_drawn_like_an_agent_with_nothing_active() {
    let (mut guard, mut robot) = (guard(), robot());
    let programs = (tree_to_dot(guard.program()), state_machine_to_mermaid(robot.program()));
    guard.halt();
    robot.halt();
    assert_eq!(programs, (tree_to_dot(&guard), state_machine_to_mermaid(&robot)));
}

#[test]
fn names_stay_text_in_nodes_states_and_transitions() {
    for (name, dot, mermaid) in [
        ("say \"hi\"", r#"say \"hi\""#, "say #34;hi#34;"),
        ("a[0] {b} |c|", "a[0] {b} |c|", "a#91;0#93; #123;b#125; #124;c#124;"),
        ("<b>&lt;", "<b>&amp;lt;", "#60;b#62;#38;lt#59;"),
        ("**a** _b_ `c`", "**a** _b_ `c`", "#42;#42;a#42;#42; #95;b#95; #96;c#96;"),
        (r"a\n\", r"a\\n\\", "a#92;#8288;n#92;"),
        ("$$x$$", "$$x$$", "#36;#8288;#36;x#36;#8288;#36;"),
        ("a\nb\r\nc\td", r"a\nb\nc\\td", "a<br>b<br>c#92;td"),
        ("end", "end", "end"),
        ("direction LR", "direction LR", "direction#32;LR"),
        ("a --> b: %% c", "a --> b: %% c", "a --#62; b#58; #37;#37; c"),
        ("巡逻 обход", "巡逻 обход", "巡逻 обход"),
    ] {
        let node = tree().wait(1).named(name).build();
        let state = StateBuilder::new().initial(name).state(name).on(name, name).build();
        for (diagram, part) in [
            (tree_to_dot(&node), format!("n0 [label=\"{dot}\\nwait")),
            (tree_to_mermaid(&node), format!("n0([\"{mermaid}<br>wait")),
            (state_machine_to_dot(&state), format!("n0 [label=\"{dot}\" ")),
            (state_machine_to_dot(&state), format!("n0 -> n0 [label=\"on {dot}\"]")),
            (state_machine_to_mermaid(&state), format!("state \"{mermaid}\" as n0\n")),
            (state_machine_to_mermaid(&state), format!("n0 --> n0 : on {mermaid}\n")),
        ] {
            assert!(diagram.contains(&part), "{part} is not in\n{diagram}");
        }
    }
}

#[test]
fn a_long_label_is_broken_into_lines_and_a_blank_one_is_not_left_empty() {
    let draw = |name: &str| {
        state_machine_to_mermaid(&StateBuilder::new().initial(name).state(name).build())
    };
    let [a, b, c] = [("a", 45), ("b", 200), ("c", 3)].map(|(letter, count)| letter.repeat(count));
    assert!(draw(&format!("{a} {b}{c}")).contains(&format!("\"{a}<br>{b}<br>{c}\"")));
    assert!(draw("\n").contains("state \"#32;\" as n0"));
}
