use stateup::{ErrorKind, MachineProgram, StateMachine, Value, scxml};

pub fn document(attributes: &str, body: &str) -> String {
    format!("<scxml xmlns='http://www.w3.org/2005/07/scxml' {attributes}>{body}</scxml>")
}

#[track_caller]
pub fn chart(body: &str) -> MachineProgram {
    scxml::parse(&document("", body)).unwrap()
}

/// Charts provoke errors on purpose, and each is a fault too.
pub fn past_faults<T>(result: stateup::Result<T>) {
    if let Err(error) = result {
        assert_eq!(error.kind(), ErrorKind::Fault, "{error}");
    }
}

#[track_caller]
pub fn started(program: &MachineProgram) -> StateMachine {
    let mut machine = program.instance().unwrap();
    past_faults(machine.try_tick(0.0));
    machine
}

/// A machine that starts with `block`, has the variables `x` and `y`, and notes each event.
#[track_caller]
pub fn noting(block: &str, note: &str) -> StateMachine {
    started(&chart(&format!(
        r#"<datamodel><data id="x"/><data id="y"/><data id="notes" expr="''"/></datamodel>
        <state id="a">
          <onentry>{block}</onentry>
          <transition event="*"><script>notes += (notes ? ', ' : '') + ({note})</script></transition>
        </state>"#
    )))
}

pub fn notes(machine: &StateMachine) -> String {
    value(machine, "notes").to_string()
}

/// The names of the events that `block` causes at once.
#[track_caller]
pub fn events_of(block: &str) -> String {
    let mut machine = noting(block, "_event.name");
    past_faults(machine.try_tick(0.0));
    notes(&machine)
}

pub fn value(machine: &StateMachine, name: &str) -> Value {
    machine[machine.program().schema().unwrap().key::<Value>(name).unwrap()].clone()
}
