//! The command line.

use std::num::NonZeroUsize;

use stateup::SimdLimit;

use crate::sections::SECTIONS;
use crate::workload::SIZES;

/// What the user asked for. An empty list selects everything.
#[derive(Debug, Default, PartialEq)]
pub struct Arguments {
    sections: Vec<String>,
    pub sizes: Vec<usize>,
    pub only: Vec<String>,
    pub rounds: Option<NonZeroUsize>,
    pub simd: SimdLimit,
}

pub fn usage() -> String {
    let sections: Vec<_> = SECTIONS.iter().map(|&(name, _)| name).collect();
    format!(
        "\
usage: stateup-bench [SECTION]... [AGENTS]... [OPTION]...

SECTION               {}
AGENTS                {}
--only NAME           time only the contender with exactly this name; may be repeated
--rounds N            rounds per contender; a very slow peer still gets one
--simd avx2|portable  the widest instructions for crowds, the peers' included",
        sections.join(", "),
        SIZES.map(|size| size.to_string()).join(", "),
    )
}

impl Arguments {
    pub fn parse(words: impl IntoIterator<Item = String>) -> Result<Self, String> {
        let (mut parsed, mut words) = (Self::default(), words.into_iter());
        while let Some(word) = words.next() {
            let mut value = || words.next().ok_or_else(|| format!("`{word}` needs a value"));
            match word.as_str() {
                "--only" => parsed.only.push(value()?),
                "--rounds" => parsed.rounds = Some(rounds(&value()?)?),
                "--simd" => parsed.simd = simd(&value()?)?,
                _ if SECTIONS.iter().any(|&(name, _)| name == word) => parsed.sections.push(word),
                _ => match word.parse() {
                    Ok(size) if SIZES.contains(&size) => parsed.sizes.push(size),
                    _ => return Err(format!("`{word}` is not a section, a size or an option")),
                },
            }
        }
        Ok(parsed)
    }

    pub fn selects(&self, section: &str) -> bool {
        self.sections.is_empty() || self.sections.iter().any(|name| name == section)
    }
}

fn rounds(value: &str) -> Result<NonZeroUsize, String> {
    value.parse().map_err(|_| format!("`--rounds` takes a whole number from 1, not `{value}`"))
}

fn simd(value: &str) -> Result<SimdLimit, String> {
    match value {
        "avx2" => Ok(SimdLimit::Avx2),
        "portable" => Ok(SimdLimit::Portable),
        _ => Err(format!("`--simd` takes `avx2` or `portable`, not `{value}`")),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse(line: &str) -> Result<Arguments, String> {
        Arguments::parse(line.split(' ').map(String::from))
    }

    #[test]
    fn filters_and_options_mix_in_any_order() {
        let expected = Arguments {
            sections: vec!["nodes".into()],
            sizes: vec![1],
            only: vec!["guard".into(), "sequence".into()],
            rounds: NonZeroUsize::new(1000),
            simd: SimdLimit::Avx2,
        };
        let line = "--only guard nodes --rounds 1000 1 --simd avx2 --only sequence";
        assert_eq!(parse(line), Ok(expected));
    }

    #[test]
    fn a_bad_argument_is_named() {
        for line in ["gaurd", "500", "--only", "--rounds 0", "--simd sse", "--fast"] {
            let culprit = format!("`{}`", line.rsplit(' ').next().unwrap());
            assert!(parse(line).unwrap_err().contains(&culprit), "{line}");
        }
    }
}
