//! Splits JavaScript into tokens.

use std::ops::Range;

use smol_str::SmolStr;
use unicode_ident::{is_xid_continue, is_xid_start};

use super::values::parse_number;
use crate::error::Result;
use crate::expr::Scanner;
use crate::formats::unsupported;

#[derive(Clone, PartialEq)]
pub(super) enum Token {
    Number(f64),
    Text(SmolStr),
    /// A name or a keyword.
    Word,
    Symbol,
    End,
}

pub(super) struct Lexeme {
    pub token: Token,
    pub span: Range<usize>,
    pub starts_line: bool,
}

/// Each comes before those it starts with.
const SYMBOLS: &str = ">>>= === !== >>> **= <<= >>= &&= ||= ??= ... == != <= >= && || ?? ++ -- += -= *= \
                       /= %= &= |= ^= ** << >> => + - * / % & | ^ ~ ! < > = ? : . , ; ( ) [ ] { }";

fn starts_name(c: char) -> bool {
    matches!(c, '_' | '$') || is_xid_start(c)
}

fn continues_name(c: char) -> bool {
    c == '$' || is_xid_continue(c)
}

pub(super) fn is_name(text: &str) -> bool {
    text.starts_with(starts_name) && text.chars().all(continues_name)
}

/// The last token is [`Token::End`].
pub(super) fn tokenize(source: &str) -> Result<Vec<Lexeme>> {
    let mut lexer = Lexer { scanner: Scanner::new(source) };
    let mut lexemes = Vec::new();
    loop {
        let gap = lexer.scanner.at;
        lexer.skip_gap()?;
        let starts_line = source[gap..lexer.scanner.at].contains(['\n', '\r']);
        let token = lexer.token()?;
        let is_last = token == Token::End;
        lexemes.push(Lexeme { token, span: lexer.scanner.start..lexer.scanner.at, starts_line });
        if is_last {
            return Ok(lexemes);
        }
    }
}

struct Lexer<'a> {
    scanner: Scanner<'a>,
}

impl Lexer<'_> {
    fn skip_gap(&mut self) -> Result<()> {
        loop {
            self.scanner.skip_while(char::is_whitespace);
            self.scanner.start = self.scanner.at;
            if self.scanner.eat("//") {
                self.scanner.skip_while(|c| c != '\n');
            } else if self.scanner.eat("/*") {
                let end = self.scanner.rest().find("*/");
                self.scanner.at +=
                    end.ok_or_else(|| self.scanner.error("this comment is not closed"))? + 2;
            } else {
                return Ok(());
            }
        }
    }

    fn token(&mut self) -> Result<Token> {
        let rest = self.scanner.rest();
        if rest.strip_prefix('.').unwrap_or(rest).starts_with(|c: char| c.is_ascii_digit()) {
            return self.number();
        } else if SYMBOLS.split(' ').any(|symbol| self.scanner.eat(symbol)) {
            return Ok(Token::Symbol);
        }
        match self.scanner.take_if(|_| true) {
            None => Ok(Token::End),
            Some(quote @ ('\'' | '"')) => self.text(quote),
            Some('`') => Err(unsupported("template strings are not supported")
                .caret(self.scanner.source, self.scanner.start..self.scanner.at)
                .fix("join strings with `+`")),
            Some(first) if starts_name(first) => {
                self.scanner.skip_while(continues_name);
                Ok(Token::Word)
            }
            Some(other) => {
                Err(self.scanner.error(format!("unexpected character `{}`", other.escape_debug())))
            }
        }
    }

    fn number(&mut self) -> Result<Token> {
        let is_hex = self.scanner.eat("0x") || self.scanner.eat("0X");
        let in_number = |c| c == '.' || continues_name(c);
        self.scanner.skip_while(in_number);
        if !is_hex
            && self.scanner.taken().ends_with(['e', 'E'])
            && (self.scanner.eat("+") || self.scanner.eat("-"))
        {
            self.scanner.skip_while(in_number);
        }
        // With a leading zero, digits would be octal.
        let is_octal = matches!(self.scanner.taken().as_bytes(), [b'0', b'0'..=b'9', ..]);
        match parse_number(self.scanner.taken()) {
            number if number.is_nan() || is_octal => {
                Err(self.scanner.error("this is not a valid number"))
            }
            number => Ok(Token::Number(number)),
        }
    }

    fn text(&mut self, quote: char) -> Result<Token> {
        let mut units = Vec::new();
        loop {
            match self.scanner.take_if(|_| true) {
                None | Some('\n') => return Err(self.scanner.error("this string is not closed")),
                Some(c) if c == quote => break,
                Some('\\') => self.escape(&mut units)?,
                Some(c) => units.extend(&*c.encode_utf16(&mut [0; 2])),
            }
        }
        let text = String::from_utf16(&units);
        Ok(Token::Text(
            text.map_err(|_| self.scanner.error("this string has half a character"))?.into(),
        ))
    }

    fn escape(&mut self, units: &mut Vec<u16>) -> Result<()> {
        let before_digit = self.scanner.rest().chars().nth(1).is_some_and(|c| c.is_ascii_digit());
        let character = match self.scanner.take_if(|_| true) {
            Some(kind @ ('x' | 'u')) => {
                let length = if kind == 'x' { 2 } else { 4 };
                let digits = self.scanner.rest().get(..length).filter(|it| !it.starts_with('+'));
                let unit = digits.and_then(|it| u16::from_str_radix(it, 16).ok());
                units.push(
                    unit.ok_or_else(|| {
                        self.scanner.error(format!("expected {length} hex digits"))
                    })?,
                );
                self.scanner.at += length;
                return Ok(());
            }
            None | Some('\n') => return Ok(()),
            Some('0') if !before_digit => '\0',
            Some('0'..='7') => return Err(self.scanner.error("octal escapes are not allowed")),
            Some('n') => '\n',
            Some('r') => '\r',
            Some('t') => '\t',
            Some('b') => '\u{8}',
            Some('v') => '\u{b}',
            Some('f') => '\u{c}',
            Some(itself) => itself,
        };
        units.extend(&*character.encode_utf16(&mut [0; 2]));
        Ok(())
    }
}
