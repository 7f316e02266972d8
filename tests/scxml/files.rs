//! Files as people and editors save them.

use std::path::PathBuf;

use stateup::{ErrorKind, scxml};

const DOOR: &str =
    "<scxml>\n<state id='tür'>\n<onentry><script>a = 1\nb = 2</script></onentry>\n</state></scxml>";

fn saved(name: &str, bytes: impl AsRef<[u8]>) -> PathBuf {
    let path = PathBuf::from(env!("CARGO_TARGET_TMPDIR")).join(name);
    std::fs::write(&path, bytes).unwrap();
    path
}

fn latin1(text: &str) -> Vec<u8> {
    text.chars().map(|c| c as u8).collect()
}

#[test]
fn encodings_and_line_ends_do_not_matter() {
    let clean = scxml::parse(DOOR).unwrap().to_string();
    for bytes in [
        format!("\u{feff}\r\n<?xml version='1.0'?>\r\n{}", DOOR.replace('\n', "\r\n")).into_bytes(),
        format!("<!DOCTYPE scxml>{}", DOOR.replace('\n', "\r")).into_bytes(),
        format!("\u{feff}{DOOR}").encode_utf16().flat_map(u16::to_le_bytes).collect(),
        latin1(&format!("<?xml version='1.0' encoding='ISO-8859-1'?>{DOOR}")),
    ] {
        assert_eq!(scxml::load(saved("door.scxml", bytes)).unwrap().to_string(), clean);
    }
}

#[test]
fn errors_name_the_file() {
    let invoking = saved("invoking.scxml", "<scxml>\r\n<state>\r\n<invoke/></state></scxml>");
    let missing = invoking.with_file_name("missing.scxml");
    for (path, kind, message) in [
        (invoking, ErrorKind::Unsupported, ", line 3, <invoke>: invoking"),
        (
            saved("latin.scxml", latin1(DOOR)),
            ErrorKind::Syntax,
            ", line 2: the text is not valid UTF-8",
        ),
        (missing, ErrorKind::Io, ": cannot read it"),
    ] {
        let error = scxml::load(&path).unwrap_err();
        assert_eq!(error.kind(), kind);
        assert!(error.to_string().starts_with(&format!("{}{message}", path.display())), "{error}");
    }
}
