//! Parses expressions and assignments by precedence climbing.
//!
//! No tree it returns is taller than [`MAX_HEIGHT`], so later passes may recurse freely.

use std::ops::Range;

use smol_str::SmolStr;

use super::ast::{Arithmetic, Assignment, Expr, Form, Statement};
use super::lexer::{INTEGER_TOO_LARGE, Lexeme, LineBreaks, Token, syntax_error, tokenize};
use crate::error::{Error, ErrorKind, Result};

/// The longest source accepted.
pub(crate) const MAX_SOURCE_BYTES: usize = 64 * 1024;
/// The tallest tree accepted. A lone name or literal has height 1.
pub(crate) const MAX_HEIGHT: usize = 128;
/// Parentheses add recursion but no height; this leaves room for a pair at every level.
const MAX_RECURSION: usize = 2 * MAX_HEIGHT;

/// Parses one expression, in which line breaks count as spaces.
pub(crate) fn parse_expression(source: &str) -> Result<Expr> {
    let mut parser = Parser::new(source, LineBreaks::AreSpaces)?;
    let tree = parser.expression(Level::Choice)?;
    parser.expect(&Token::End, "an operator or the end of the expression")?;
    Ok(*tree.expr)
}

/// Parses one or more assignments, separated by `;` or line breaks.
pub(crate) fn parse_statements(source: &str) -> Result<Vec<Statement>> {
    let mut parser = Parser::new(source, LineBreaks::EndStatements)?;
    let mut statements = Vec::new();
    loop {
        while parser.eat(&Token::Separator) {}
        if *parser.peek() == Token::End {
            break;
        }
        statements.push(parser.statement()?);
        if *parser.peek() != Token::End {
            parser.expect(&Token::Separator, "an operator, `;` or a new line")?;
        }
    }
    if statements.is_empty() {
        return Err(parser.unexpected("an assignment such as `a = 1`"));
    }
    Ok(statements)
}

pub(crate) fn check_length(source: &str) -> Result<()> {
    let length = source.len();
    if length > MAX_SOURCE_BYTES {
        let message = format!("the source is {length} bytes long; the limit is {MAX_SOURCE_BYTES}");
        return Err(Error::new(ErrorKind::Limit, message));
    }
    Ok(())
}

pub(crate) fn too_deep(source: &str, span: Range<usize>) -> Error {
    let message = format!("this expression is more than {MAX_HEIGHT} operations deep");
    Error::new(ErrorKind::Limit, message)
        .caret(source, span)
        .fix("split it into shorter expressions")
}

/// How tightly an operator binds, loosest first.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Level {
    Choice,
    Or,
    And,
    Not,
    Compare,
    Sum,
    Product,
    Unary,
}

/// The level of an infix operator, and the loosest level its next operand may have.
fn infix_levels(token: &Token) -> Option<(Level, Level)> {
    Some(match token {
        Token::Question => (Level::Choice, Level::Choice),
        Token::Or => (Level::Or, Level::And),
        Token::And => (Level::And, Level::Not),
        Token::Compare(_) => (Level::Compare, Level::Sum),
        Token::Arithmetic(Arithmetic::Add | Arithmetic::Subtract) => (Level::Sum, Level::Product),
        Token::Arithmetic(_) => (Level::Product, Level::Unary),
        _ => return None,
    })
}

struct Tree {
    expr: Box<Expr>,
    height: usize,
}

struct Parser<'a> {
    source: &'a str,
    lexemes: Vec<Lexeme>,
    next: usize,
    recursion: usize,
}

impl<'a> Parser<'a> {
    fn new(source: &'a str, line_breaks: LineBreaks) -> Result<Self> {
        check_length(source)?;
        let lexemes = tokenize(source, line_breaks)?;
        Ok(Self { source, lexemes, next: 0, recursion: 0 })
    }

    fn statement(&mut self) -> Result<Statement> {
        let start = self.span().start;
        let target = self.expression(Level::Choice)?;
        let Token::Assign(operator) = *self.peek() else {
            if !matches!(self.peek(), Token::Separator | Token::End) {
                return Err(self.unexpected("`=`"));
            }
            let fix = match target.expr.form {
                Form::Call(..) => return Ok(Statement::Command(*target.expr)),
                Form::Compare(..) => "assign with `=`, as in `a = b`",
                _ => "store the result, as in `a = b + 1`",
            };
            return Err(self.error_from(start, "a statement must be an assignment").fix(fix));
        };
        let is_place = matches!(target.expr.form, Form::Name(_) | Form::Field(..));
        if !is_place || self.source[start..].starts_with('+') {
            return Err(self.error_from(start, "only a name or a field can be assigned to"));
        }
        self.next += 1;
        let mut value = self.expression(Level::Choice)?;
        if let Some(operator) = operator {
            let form = Form::Arithmetic(operator, target.expr.clone(), value.expr);
            value = self.node(form, start, target.height.max(value.height))?;
        }
        Ok(Statement::Assign(Assignment { target: *target.expr, value: *value.expr }))
    }

    /// Parses as far as operators bind at least as tightly as `loosest`.
    fn expression(&mut self, loosest: Level) -> Result<Tree> {
        if self.recursion == MAX_RECURSION {
            return Err(self.too_deep(self.span()));
        }
        self.recursion += 1;
        let mut tree = self.prefixed(loosest)?;
        while let Some((level, operand_level)) = infix_levels(self.peek())
            && level >= loosest
        {
            tree = self.infix(tree, operand_level)?;
        }
        self.recursion -= 1;
        Ok(tree)
    }

    fn infix(&mut self, left: Tree, operand_level: Level) -> Result<Tree> {
        let start = left.expr.span.start;
        let operator = self.peek().clone();
        self.next += 1;
        let right = self.expression(operand_level)?;
        let mut tallest = left.height.max(right.height);
        let form = match operator {
            Token::Or => Form::Or(left.expr, right.expr),
            Token::And => Form::And(left.expr, right.expr),
            Token::Arithmetic(operator) => Form::Arithmetic(operator, left.expr, right.expr),
            Token::Compare(_) if matches!(self.peek(), Token::Compare(_)) => {
                return Err(syntax_error(
                    self.source,
                    self.span(),
                    "comparisons cannot be chained",
                )
                .fix("write `a < b and b < c`"));
            }
            Token::Compare(operator) => Form::Compare(operator, left.expr, right.expr),
            _ => {
                self.expect(&Token::Colon, "the `:` of `test ? a : b`")?;
                let otherwise = self.expression(Level::Choice)?;
                tallest = tallest.max(otherwise.height);
                Form::Choice(left.expr, right.expr, otherwise.expr)
            }
        };
        self.node(form, start, tallest)
    }

    fn prefixed(&mut self, loosest: Level) -> Result<Tree> {
        let start = self.span().start;
        let (wrap, level): (fn(Box<Expr>) -> Form, _) = match self.peek() {
            Token::Not if loosest > Level::Not => {
                return Err(syntax_error(self.source, self.span(), "`not` needs parentheses here")
                    .fix("write `(not a)` or `!a`"));
            }
            Token::Not => (Form::Not, Level::Not),
            Token::Bang => (Form::Not, Level::Unary),
            Token::Arithmetic(Arithmetic::Subtract) => (Form::Negate, Level::Unary),
            Token::Arithmetic(Arithmetic::Add) => {
                self.next += 1;
                let mut operand = self.expression(Level::Unary)?;
                operand.expr.span.start = start;
                return Ok(operand);
            }
            _ => return self.atom().and_then(|atom| self.fields(atom)),
        };
        let negative = *self.peek() == Token::Arithmetic(Arithmetic::Subtract);
        self.next += 1;
        if negative && matches!(self.peek(), Token::Int(_) | Token::Float(_)) {
            return self.literal(start, -1);
        }
        let operand = self.expression(level)?;
        self.node(wrap(operand.expr), start, operand.height)
    }

    fn atom(&mut self) -> Result<Tree> {
        let start = self.span().start;
        if self.eat(&Token::Open) {
            let mut inner = self.expression(Level::Choice)?;
            self.expect(&Token::Close, "`)`")?;
            inner.expr.span = self.span_from(start);
            return Ok(inner);
        }
        match self.name() {
            Some(name) if self.eat(&Token::Open) => self.call(name, start),
            Some(name) => self.node(Form::Name(name), start, 0),
            None => self.literal(start, 1),
        }
    }

    /// The sign is part of a number, so that the least value of each integer type is a literal.
    fn literal(&mut self, start: usize, sign: i8) -> Result<Tree> {
        let form = match self.peek() {
            Token::Bool(value) => Form::Bool(*value),
            Token::Text(text) => Form::Text(text.clone()),
            Token::Float(size) => Form::Float(f64::from(sign) * size),
            Token::Int(size) => {
                i64::try_from(i128::from(sign) * i128::from(*size)).map(Form::Int).map_err(
                    |_| syntax_error(self.source, start..self.span().end, INTEGER_TOO_LARGE),
                )?
            }
            _ => return Err(self.unexpected("a value")),
        };
        self.next += 1;
        self.node(form, start, 0)
    }

    fn call(&mut self, function: SmolStr, start: usize) -> Result<Tree> {
        let mut arguments = Vec::new();
        let mut tallest = 0;
        while !self.eat(&Token::Close) {
            let argument = self.expression(Level::Choice)?;
            tallest = tallest.max(argument.height);
            arguments.push(*argument.expr);
            if *self.peek() != Token::Close {
                self.expect(&Token::Comma, "`,` or `)`")?;
            }
        }
        self.node(Form::Call(function, arguments), start, tallest)
    }

    fn fields(&mut self, mut tree: Tree) -> Result<Tree> {
        let start = tree.expr.span.start;
        while self.eat(&Token::Dot) {
            let field = self.name().ok_or_else(|| self.unexpected("a field name"))?;
            tree = self.node(Form::Field(tree.expr, field), start, tree.height)?;
        }
        Ok(tree)
    }

    /// Makes the node that ends at the last token taken.
    fn node(&self, form: Form, start: usize, tallest_child: usize) -> Result<Tree> {
        let span = self.span_from(start);
        if tallest_child >= MAX_HEIGHT {
            return Err(self.too_deep(span));
        }
        Ok(Tree { expr: Box::new(Expr { form, span }), height: tallest_child + 1 })
    }

    fn peek(&self) -> &Token {
        &self.lexemes[self.next].token
    }

    fn span(&self) -> Range<usize> {
        self.lexemes[self.next].span.clone()
    }

    fn span_from(&self, start: usize) -> Range<usize> {
        start..self.lexemes[self.next - 1].span.end
    }

    fn eat(&mut self, token: &Token) -> bool {
        let found = self.peek() == token;
        self.next += usize::from(found);
        found
    }

    fn name(&mut self) -> Option<SmolStr> {
        let Token::Name(name) = self.peek().clone() else {
            return None;
        };
        self.next += 1;
        Some(name)
    }

    /// Takes the token that must follow a complete expression.
    fn expect(&mut self, token: &Token, wanted: &str) -> Result<()> {
        if self.eat(token) {
            return Ok(());
        }
        let error = self.unexpected(wanted);
        Err(match self.peek() {
            Token::Assign(None) => error.fix("to compare, write `==`"),
            _ => error,
        })
    }

    fn unexpected(&self, wanted: &str) -> Error {
        let found = match (self.peek(), &self.source[self.span()]) {
            (Token::End, _) => "the end of the text".into(),
            (Token::Text(_), _) => "a string".into(),
            (_, "\n" | "\r") => "the end of the line".into(),
            (_, text) => format!("`{text}`"),
        };
        syntax_error(self.source, self.span(), format!("expected {wanted}, found {found}"))
    }

    fn error_from(&self, start: usize, message: &str) -> Error {
        syntax_error(self.source, self.span_from(start), message)
    }

    fn too_deep(&self, span: Range<usize>) -> Error {
        too_deep(self.source, span)
    }
}

#[cfg(test)]
#[path = "parser_tests.rs"]
mod tests;
