//! Splits source text into tokens, and decides which line breaks end a statement.

use std::ops::Range;

use smol_str::SmolStr;
use unicode_ident::{is_xid_continue, is_xid_start};

use super::ast::{Arithmetic, Comparison};
use crate::error::{Error, ErrorKind, Result};

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Token {
    Bool(bool),
    /// Unsigned, because the digits of `i64::MIN` fit only once the parser adds the sign.
    Int(u64),
    Float(f64),
    Text(SmolStr),
    Name(SmolStr),
    Arithmetic(Arithmetic),
    Compare(Comparison),
    /// `=`, or a compound form such as `+=`.
    Assign(Option<Arithmetic>),
    And,
    Or,
    Not,
    Bang,
    Question,
    Colon,
    Dot,
    Comma,
    Open,
    Close,
    /// `;`, or a line break that ends a statement.
    Separator,
    End,
}

impl Token {
    fn ends_operand(&self) -> bool {
        use Token::*;
        matches!(self, Bool(_) | Int(_) | Float(_) | Text(_) | Name(_) | Close)
    }
}

/// A token and the bytes of its source.
pub(super) struct Lexeme {
    pub token: Token,
    pub span: Range<usize>,
}

/// What a line break means after a complete operand, outside parentheses.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum LineBreaks {
    AreSpaces,
    EndStatements,
}

/// Each symbol comes before those it starts with.
const SYMBOLS: &[(&str, Token)] = &[
    ("//=", Token::Assign(Some(Arithmetic::FloorDivide))),
    ("+=", Token::Assign(Some(Arithmetic::Add))),
    ("-=", Token::Assign(Some(Arithmetic::Subtract))),
    ("*=", Token::Assign(Some(Arithmetic::Multiply))),
    ("/=", Token::Assign(Some(Arithmetic::Divide))),
    ("%=", Token::Assign(Some(Arithmetic::Remainder))),
    ("//", Token::Arithmetic(Arithmetic::FloorDivide)),
    ("+", Token::Arithmetic(Arithmetic::Add)),
    ("-", Token::Arithmetic(Arithmetic::Subtract)),
    ("*", Token::Arithmetic(Arithmetic::Multiply)),
    ("/", Token::Arithmetic(Arithmetic::Divide)),
    ("%", Token::Arithmetic(Arithmetic::Remainder)),
    ("<=", Token::Compare(Comparison::LessOrEqual)),
    (">=", Token::Compare(Comparison::GreaterOrEqual)),
    ("==", Token::Compare(Comparison::Equal)),
    ("!=", Token::Compare(Comparison::NotEqual)),
    ("<", Token::Compare(Comparison::Less)),
    (">", Token::Compare(Comparison::Greater)),
    ("=", Token::Assign(None)),
    ("&&", Token::And),
    ("||", Token::Or),
    ("!", Token::Bang),
    ("?", Token::Question),
    (":", Token::Colon),
    (".", Token::Dot),
    (",", Token::Comma),
    ("(", Token::Open),
    (")", Token::Close),
    (";", Token::Separator),
];

/// Operators of other languages, with what to write instead.
const FOREIGN_OPERATORS: &[(&str, &str)] = &[
    ("**", "write `pow(a, b)`"),
    ("^", "for a power, write `pow(a, b)`"),
    ("&", "write `and` or `&&`"),
    ("|", "write `or` or `||`"),
];

pub(super) const INTEGER_TOO_LARGE: &str = "this integer does not fit in 64 bits";

pub(crate) fn syntax_error(source: &str, span: Range<usize>, message: impl Into<String>) -> Error {
    Error::new(ErrorKind::Syntax, message).caret(source, span)
}

/// The tokens of `source`. The last is [`Token::End`], placed right after the one before it.
pub(super) fn tokenize(source: &str, line_breaks: LineBreaks) -> Result<Vec<Lexeme>> {
    let mut lexer = Lexer { source, start: 0, at: 0 };
    let mut lexemes: Vec<Lexeme> = Vec::new();
    let mut open_parentheses = 0_usize;
    while let Some(first) = lexer.peek() {
        lexer.start = lexer.at;
        let token = match first {
            '#' => {
                lexer.skip_while(|c| !is_line_break(c));
                continue;
            }
            _ if first.is_whitespace() || first == '\u{feff}' => {
                lexer.at += first.len_utf8();
                let ends_statement = is_line_break(first)
                    && line_breaks == LineBreaks::EndStatements
                    && open_parentheses == 0
                    && lexemes.last().is_some_and(|last| last.token.ends_operand());
                if !ends_statement {
                    continue;
                }
                Token::Separator
            }
            '\'' | '"' => lexer.text(first)?,
            _ if starts_number(lexer.rest()) => lexer.number()?,
            _ if first == '_' || is_xid_start(first) => lexer.word(),
            _ => lexer.symbol(first)?,
        };
        match token {
            Token::Open => open_parentheses += 1,
            Token::Close => open_parentheses = open_parentheses.saturating_sub(1),
            _ => {}
        }
        lexemes.push(Lexeme { token, span: lexer.start..lexer.at });
    }
    let end = lexemes.last().map_or(0, |last| last.span.end);
    lexemes.push(Lexeme { token: Token::End, span: end..end });
    Ok(lexemes)
}

fn is_line_break(c: char) -> bool {
    matches!(c, '\n' | '\r')
}

fn starts_number(text: &str) -> bool {
    let digits = text.strip_prefix('.').unwrap_or(text);
    digits.starts_with(|c: char| c.is_ascii_digit())
}

struct Lexer<'a> {
    source: &'a str,
    /// Where the token being read begins.
    start: usize,
    at: usize,
}

impl<'a> Lexer<'a> {
    fn rest(&self) -> &'a str {
        &self.source[self.at..]
    }

    fn taken(&self) -> &'a str {
        &self.source[self.start..self.at]
    }

    fn peek(&self) -> Option<char> {
        self.rest().chars().next()
    }

    fn take_if(&mut self, wanted: impl Fn(char) -> bool) -> Option<char> {
        let next = self.peek().filter(|&c| wanted(c))?;
        self.at += next.len_utf8();
        Some(next)
    }

    fn skip_while(&mut self, wanted: impl Fn(char) -> bool) {
        while self.take_if(&wanted).is_some() {}
    }

    fn eat(&mut self, text: &str) -> bool {
        let found = self.rest().starts_with(text);
        if found {
            self.at += text.len();
        }
        found
    }

    fn error(&self, message: impl Into<String>) -> Error {
        syntax_error(self.source, self.start..self.at, message)
    }

    fn word(&mut self) -> Token {
        self.skip_while(is_xid_continue);
        match self.taken() {
            "true" | "True" => Token::Bool(true),
            "false" | "False" => Token::Bool(false),
            "and" => Token::And,
            "or" => Token::Or,
            "not" => Token::Not,
            name => Token::Name(name.into()),
        }
    }

    fn symbol(&mut self, first: char) -> Result<Token> {
        // `**` would otherwise be read as two multiplications.
        if !self.rest().starts_with("**")
            && let Some((_, token)) = SYMBOLS.iter().find(|(text, _)| self.eat(text))
        {
            return Ok(token.clone());
        }
        if let Some((text, fix)) = FOREIGN_OPERATORS.iter().find(|(text, _)| self.eat(text)) {
            return Err(self.error(format!("there is no `{text}` operator")).fix(*fix));
        }
        self.at += first.len_utf8();
        Err(self.error(format!("unexpected character `{}`", first.escape_debug())))
    }

    fn number(&mut self) -> Result<Token> {
        let radix = if self.eat("0x") || self.eat("0X") { 16 } else { 10 };
        let digits_start = self.at;
        // Letters and points are taken too, so that `1.2.3` and `5s` are refused whole.
        let in_number = |c| c == '.' || is_xid_continue(c);
        self.skip_while(in_number);
        if radix == 10 && self.taken().ends_with(['e', 'E']) && (self.eat("+") || self.eat("-")) {
            self.skip_while(in_number);
        }
        let malformed = || self.error("this is not a valid number");
        let written = &self.source[digits_start..self.at];
        let is_digit = |c: char| c.is_digit(radix);
        let between_digits = |at: usize| {
            written[..at].ends_with(is_digit) && written[at + 1..].starts_with(is_digit)
        };
        if written.is_empty() || !written.match_indices('_').all(|(at, _)| between_digits(at)) {
            return Err(malformed());
        }
        let digits = written.replace('_', "");
        if digits.chars().all(is_digit) {
            let integer = u64::from_str_radix(&digits, radix);
            return integer.map(Token::Int).map_err(|_| self.error(INTEGER_TOO_LARGE));
        }
        match digits.parse::<f64>() {
            Ok(float) if radix == 10 && float.is_finite() => Ok(Token::Float(float)),
            Ok(_) if radix == 10 => Err(self.error("this number is too large for an f64")),
            _ => Err(malformed()),
        }
    }

    fn text(&mut self, quote: char) -> Result<Token> {
        self.at += quote.len_utf8();
        let mut text = String::new();
        loop {
            match self.string_character(quote)? {
                c if c == quote => return Ok(Token::Text(text.into())),
                '\\' => text.push(self.escape(quote)?),
                c => text.push(c),
            }
        }
    }

    fn string_character(&mut self, quote: char) -> Result<char> {
        self.take_if(|c| !is_line_break(c)).ok_or_else(|| {
            self.error("this string is not closed")
                .fix(format!("add `{quote}` before the end of the line"))
        })
    }

    fn escape(&mut self, quote: char) -> Result<char> {
        let backslash = self.at - 1;
        match self.string_character(quote)? {
            'n' => Ok('\n'),
            't' => Ok('\t'),
            c @ ('\\' | '\'' | '"') => Ok(c),
            c => {
                let message = format!("unknown escape `\\{c}`");
                Err(syntax_error(self.source, backslash..self.at, message)
                    .fix(r#"use one of `\\`, `\n`, `\t`, `\'` and `\"`"#))
            }
        }
    }
}
