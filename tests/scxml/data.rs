//! Variables: when they get their values, and the columns that hold them.

use stateup::{Schema, Spawn, Value, World, scxml};

use crate::support::*;

const TWO_ROOMS: &str = r#"
    <state id="hall"><transition event="go" target="room"/></state>
    <state id="room">
      <datamodel><data id="visits" expr="10"/></datamodel>
      <onentry><script>visits++</script></onentry>
      <transition event="go" target="hall"/>
    </state>"#;

#[test]
fn early_data_is_set_at_the_start_and_late_data_on_first_entry() {
    for (binding, at_first) in [("early", Value::F64(10.0)), ("late", Value::None)] {
        let text = document(&format!("binding='{binding}'"), TWO_ROOMS);
        let mut machine = started(&scxml::parse(&text).unwrap());
        assert_eq!(value(&machine, "visits"), at_first);
        (0..3).for_each(|_| _ = machine.handle("go"));
        assert_eq!(value(&machine, "visits"), Value::F64(12.0));
        machine.reset();
        machine.handle("go");
        assert_eq!(value(&machine, "visits"), Value::F64(11.0));
    }
}

#[test]
fn the_schema_has_the_data_and_what_scripts_declare() {
    let program = chart(
        r#"<script>var b = a + 1, c; d = b</script>
        <datamodel><data id="a">4</data><data id="bad" expr="nobody"/><data id="text">"a  b"</data></datamodel>
        <state id="s"><onentry><send event="e" idlocation="c"/></onentry></state>"#,
    );
    let names: Vec<_> = program.schema().unwrap().columns().map(|it| it.0).collect();
    assert_eq!(names, ["a", "bad", "text", "b", "c", "d"]);
    let values = ["bad", "text", "d"].map(|name| value(&started(&program), name));
    assert_eq!(values, [Value::None, Value::new("a  b"), Value::F64(5.0)]);
}

#[test]
fn a_host_can_give_variables_typed_columns() {
    let program = chart(
        r#"<datamodel><data id="n"/><data id="speed"/><data id="odd"/><data id="label"/><data id="own" expr="0.1"/></datamodel>
        <state id="a">
          <transition event="error" target="failed"/>
          <transition event="go">
            <if cond="odd = n % 2 == 1"><script>speed = n++ * own</script><else/><script>n /= 4</script></if>
            <assign location="label" expr="'n' + n"/>
          </transition>
        </state><state id="failed"/>"#,
    );
    let mut schema = Schema::new();
    let (n, speed) = (schema.column::<i32>("n"), schema.column::<f32>("speed"));
    let (odd, label) = (schema.column::<bool>("odd"), schema.column::<String>("label"));
    // All agents at once run as a mask, and a few as a list.
    for stride in [1, 97] {
        let mut world = World::default();
        let crowd = world.add_population(&schema, &program).unwrap();
        let starts: Vec<i32> = (0..3000).collect();
        let agents = world.spawn(crowd, Spawn::new(3000).each(n, &starts)).unwrap();
        world.tick(0.0).unwrap();
        past_faults(world.handle(&Vec::from_iter(agents.iter().copied().step_by(stride)), "go"));
        for (start, &agent) in starts.into_iter().zip(&agents) {
            let expected = match start % 4 {
                _ if start % stride as i32 != 0 => (start, 0.0, false, String::new(), "a"),
                0 => (start / 4, 0.0, false, format!("n{}", start / 4), "a"),
                2 => (start, 0.0, false, String::new(), "failed"),
                _ => (
                    start + 1,
                    (f64::from(start) * 0.1) as f32,
                    true,
                    format!("n{}", start + 1),
                    "a",
                ),
            };
            let found = (
                *world.get(agent, n).unwrap(),
                *world.get(agent, speed).unwrap(),
                *world.get(agent, odd).unwrap(),
                world.get(agent, label).unwrap().clone(),
                world.machine(crowd).unwrap().active_states(agent).unwrap()[0],
            );
            assert_eq!(found, expected, "agent {start}");
        }
    }
}
