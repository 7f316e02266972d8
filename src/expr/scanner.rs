//! A position in source text, for the lexer of each dialect.

use super::lexer::syntax_error;
use crate::error::Error;

pub(crate) struct Scanner<'a> {
    pub source: &'a str,
    /// Where the token being read begins.
    pub start: usize,
    pub at: usize,
}

impl<'a> Scanner<'a> {
    pub fn new(source: &'a str) -> Self {
        Self { source, start: 0, at: 0 }
    }

    pub fn rest(&self) -> &'a str {
        &self.source[self.at..]
    }

    pub fn taken(&self) -> &'a str {
        &self.source[self.start..self.at]
    }

    pub fn peek(&self) -> Option<char> {
        self.rest().chars().next()
    }

    pub fn take_if(&mut self, wanted: impl Fn(char) -> bool) -> Option<char> {
        let next = self.peek().filter(|&c| wanted(c))?;
        self.at += next.len_utf8();
        Some(next)
    }

    pub fn skip_while(&mut self, wanted: impl Fn(char) -> bool) {
        while self.take_if(&wanted).is_some() {}
    }

    pub fn eat(&mut self, text: &str) -> bool {
        let found = self.rest().starts_with(text);
        if found {
            self.at += text.len();
        }
        found
    }

    pub fn error(&self, message: impl Into<String>) -> Error {
        syntax_error(self.source, self.start..self.at, message)
    }
}
