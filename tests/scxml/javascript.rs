//! Expressions and scripts mean what they do in JavaScript.

use stateup::scxml;

use crate::support::*;

/// The type and text of `x` after `script`.
#[track_caller]
fn outcome(script: &str) -> String {
    let body = format!(
        "<script><![CDATA[var x; {script}\nvar notes = typeof x + ' ' + x]]></script><state id='a'/>"
    );
    let machine = started(&scxml::parse(&document("name='door'", &body)).unwrap());
    assert!(machine.faults().is_empty(), "{:?}", machine.faults());
    notes(&machine)
}

#[test]
fn operators_follow_javascript() {
    for (expression, expected) in [
        ("7 / 2", "number 3.5"),
        ("-1 / 0", "number -Infinity"),
        ("0 / 0", "number NaN"),
        ("-7 % 3", "number -1"),
        ("2 ** 3 ** 2", "number 512"),
        ("0.1 + 0.2", "number 0.30000000000000004"),
        ("1e21 + ' ' + 1e-7 + ' ' + -0", "string 1e+21 1e-7 0"),
        ("1 + 2 + '3' + 4", "string 334"),
        ("'6' * ' 7 ' - true + null", "number 41"),
        ("+'inf'", "number NaN"),
        ("undefined + 1", "number NaN"),
        ("1 == '1' && 0 == '' && true == 1 && null == undefined", "boolean true"),
        ("1 === '1' || null == 0 || NaN == NaN || null === undefined", "boolean false"),
        ("'10' < '9' && !('10' < 9) && null >= 0", "boolean true"),
        ("0 || '' || 'last'", "string last"),
        ("'a' && 0 && nobody", "number 0"),
        ("0 ?? 1", "number 0"),
        ("null ?? 1", "number 1"),
        ("'' ? 1 : NaN ? 2 : '0' ? 3 : 4", "number 3"),
        ("typeof nobody + typeof null + typeof In('a')", "string undefinedobjectboolean"),
        ("(5 & 3 | 8 ^ 1) + ~0 + (1 << 33) + (-1 >>> 28)", "number 25"),
        ("0x1F + .5 + 5.", "number 36.5"),
        (r#"'\x41\u00e9\'' + "\ud83d\ude00".length"#, "string Aé'2"),
        ("Math.round(-2.5) + Math.max(1, '4', 2) + Math.pow(2, 3)", "number 10"),
        ("Math.random() < 1 && isNaN(Math.min(1, 'x'))", "boolean true"),
        ("_name", "string door"),
    ] {
        assert_eq!(outcome(&format!("x = {expression}")), expected, "{expression}");
    }
}

#[test]
fn statements_follow_javascript() {
    for (script, expected) in [
        ("var a = '5'; x = a++ + ':' + a + ':' + --a", "string 5:6:5"),
        ("x = 2; x *= x += 1; x -= 1", "number 5"),
        ("var a = 0; false && a++; true || a++; 1 ? a += 10 : a++; x = a", "number 10"),
        ("x = 1 // one\n/* two\n */ x += 1\n++x\nx = x\n+ 1", "number 4"),
        ("x = 1; var x;;", "number 1"),
        ("if (x) x = 1; else if (!x) { x = 2; if (x > 2) x = 3 } else x = 4", "number 2"),
        ("var not = 1, time = 2, $ = 3; x = not + time + $", "number 6"),
    ] {
        assert_eq!(outcome(script), expected, "{script}");
    }
}

#[test]
fn in_takes_a_computed_name() {
    let block = "<raise event='a'/><raise event='b'/>";
    assert_eq!(notes(&noting(block, "In(_event.name)")), "true, false");
}
