//! Trees and machines as diagrams, for Graphviz and Mermaid.
//!
//! Each function takes a compiled program, or a lone agent, whose active nodes it marks.
//!
//! ```
//! use stateup::{TreeBuilder, visualization::tree_to_mermaid};
//!
//! let program = TreeBuilder::new().inverter().wait(1).compile()?;
//! assert_eq!(tree_to_mermaid(&program), r#"flowchart TD
//!   n0["inverter"]
//!   n1(["wait duration=1"])
//!   n0 --> n1
//! "#);
//! # Ok::<(), stateup::Error>(())
//! ```

// `tree` and `machine` each fill a `Diagram`, and a format only prints one.
mod diagram;
mod dot;
mod machine;
mod mermaid;
mod tree;

pub use machine::DrawableMachine;
pub use tree::DrawableTree;

use dot::Dot;
use mermaid::{Flowchart, StateDiagram};

/// The tree in Graphviz's DOT language.
pub fn tree_to_dot(tree: &impl DrawableTree) -> String {
    Dot(&tree::draw(tree)).to_string()
}

/// The tree as a Mermaid flowchart.
pub fn tree_to_mermaid(tree: &impl DrawableTree) -> String {
    Flowchart(&tree::draw(tree)).to_string()
}

/// The machine in Graphviz's DOT language.
pub fn state_machine_to_dot(machine: &impl DrawableMachine) -> String {
    Dot(&machine::draw(machine)).to_string()
}

/// The machine as a Mermaid state diagram.
pub fn state_machine_to_mermaid(machine: &impl DrawableMachine) -> String {
    StateDiagram(&machine::draw(machine)).to_string()
}
