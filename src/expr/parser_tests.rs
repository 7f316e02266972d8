//! Grouping, literals, errors and limits of the parser.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::*;

fn show(expr: &Expr) -> String {
    match &expr.form {
        Form::Name(name) => name.to_string(),
        Form::Field(base, field) => format!("{}.{field}", show(base)),
        Form::Negate(a) => format!("(-{})", show(a)),
        Form::Not(a) => format!("(!{})", show(a)),
        Form::Arithmetic(op, a, b) => format!("({} {op:?} {})", show(a), show(b)),
        Form::Compare(op, a, b) => format!("({} {op:?} {})", show(a), show(b)),
        Form::And(a, b) => format!("({} and {})", show(a), show(b)),
        Form::Or(a, b) => format!("({} or {})", show(a), show(b)),
        Form::Choice(a, b, c) => format!("({} ? {} : {})", show(a), show(b), show(c)),
        Form::Call(name, all) => {
            format!("{name}({})", Vec::from_iter(all.iter().map(show)).join(", "))
        }
        literal => format!("{literal:?}"),
    }
}

#[test]
fn operators_group_by_precedence() {
    for (source, grouped) in [
        ("a - b - c * d", "((a Subtract b) Subtract (c Multiply d))"),
        ("-a // b % +c", "(((-a) FloorDivide b) Remainder c)"),
        ("a or b && c\n|| d", "((a or (b and c)) or d)"),
        ("not a == b and c", "((!(a Equal b)) and c)"),
        ("!a == b", "((!a) Equal b)"),
        ("(a < b) != c", "((a Less b) NotEqual c)"),
        ("a or b ? c : d ? e : f", "((a or b) ? c : (d ? e : f))"),
        ("-f(größe.x.y, g())", "(-f(größe.x.y, g()))"),
    ] {
        assert_eq!(show(&parse_expression(source).unwrap()), grouped);
    }
}

#[test]
fn literals_are_read_in_every_spelling() {
    for (source, form) in [
        ("1_000", Form::Int(1000)),
        ("0x1e", Form::Int(30)),
        ("-9223372036854775808", Form::Int(i64::MIN)),
        (".5", Form::Float(0.5)),
        ("1.", Form::Float(1.0)),
        ("-25e-1", Form::Float(-2.5)),
        ("True", Form::Bool(true)),
        (r#"'#\'\"\\\n\t'"#, Form::Text("#'\"\\\n\t".into())),
    ] {
        assert_eq!(parse_expression(source).unwrap().form, form);
    }
}

#[test]
fn a_line_break_ends_only_a_complete_statement() {
    let source = "\u{feff}# start\r\n\r\na = b + # more\r\n c\r\nd.e //= (f\n- g); h = i;\n";
    let statements = parse_statements(source).unwrap();
    let shown = statements.iter().map(|statement| match statement {
        Statement::Assign(it) => format!("{} = {}", show(&it.target), show(&it.value)),
        Statement::Command(call) => show(call),
        Statement::Control(_) => unreachable!("only dialects have these"),
    });
    assert_eq!(
        Vec::from_iter(shown),
        ["a = (b Add c)", "d.e = (d.e FloorDivide (f Subtract g))", "h = i"]
    );
}

#[test]
fn syntax_errors_give_the_cause_or_the_fix() {
    for (source, told) in [
        ("x = a < b < c", "a < b and b < c"),
        ("x = a ** b", "pow(a, b)"),
        ("x = (a = b)", "`==`"),
        ("x = a == not b", "parentheses"),
        ("x = 9223372036854775808", "64 bits"),
        ("x = 1e999", "too large"),
        ("x = 1__0", "valid number"),
        ("x = 1.2.3", "valid number"),
        ("x = 'a\n'", "not closed"),
        (r"x = '\q'", "unknown escape"),
        ("x = (a", "expected `)`"),
        ("x + 1", "must be an assignment"),
        ("f() = 1", "name or a field"),
        (" ; # nothing", "expected an assignment"),
    ] {
        let error = parse_statements(source).unwrap_err();
        assert_eq!(error.kind(), ErrorKind::Syntax, "{error}");
        assert!(error.to_string().contains(told), "{error}");
    }
}

#[test]
fn height_and_length_are_limited_on_a_small_stack() {
    let check = || {
        let kind = |source: String| parse_expression(&source).err().map(|error| error.kind());
        let nest = |open: &str, close: &str, n| format!("{}a{}", open.repeat(n), close.repeat(n));
        for (open, close) in
            [("", "+a"), ("", ".a"), ("-", ""), ("f(", ")"), ("(a*", ")"), ("a?a:", "")]
        {
            assert_eq!(kind(nest(open, close, MAX_HEIGHT - 1)), None);
            assert_eq!(kind(nest(open, close, MAX_HEIGHT)), Some(ErrorKind::Limit));
            assert_eq!(kind(nest(open, close, 10_000)), Some(ErrorKind::Limit));
        }
        assert_eq!(kind(nest("(", ")", 10_000)), Some(ErrorKind::Limit));
        assert_eq!(kind(nest(" ", "", MAX_SOURCE_BYTES - 1)), None);
        assert_eq!(kind(nest(" ", "", MAX_SOURCE_BYTES)), Some(ErrorKind::Limit));
    };
    let thread = std::thread::Builder::new().stack_size(1 << 20).spawn(check);
    thread.unwrap().join().unwrap();
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 2000, rng_seed: RngSeed::Fixed(1), ..Default::default() })]

    #[test]
    fn any_text_parses_or_is_refused_with_a_caret(source in r#"[-+*/=<!?:.,;()'\\#_01exé \r\n]{0,12}"#) {
        for error in [parse_expression(&source).err(), parse_statements(&source).err()].into_iter().flatten() {
            prop_assert!(error.to_string().contains('^'));
        }
    }
}
