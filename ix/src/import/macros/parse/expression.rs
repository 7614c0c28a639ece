//! Expressions. Parentheses leave no node, so an argument that a macro only passes on is seen as that.

use esh_glue::{Binary, Node, NodeIndex, PLACEHOLDER, Scalar, Unary};

use super::{Local, Parsed, Parser, REST, Refusal, parameter, parameter_prefix, tokens};

/// The binary operators by rising precedence.
const LEVELS: [&[&str]; 10] = [
    &["||"],
    &["&&"],
    &["|"],
    &["^"],
    &["&"],
    &["==", "!="],
    &["<", ">", "<=", ">="],
    &["<<", ">>"],
    &["+", "-"],
    &["*", "/", "%"],
];

/// An argument that stands between two operands is taken for a comparison.
fn precedence(token: &str) -> Option<usize> {
    let token = if parameter(token).is_some() { "<" } else { token };
    LEVELS.iter().position(|operators| operators.contains(&token))
}

impl Parser<'_> {
    pub(super) fn expression(&mut self) -> Parsed {
        let mut operands = vec![self.assignment()?];
        while self.accept(",") {
            operands.push(self.assignment()?);
        }
        if let [only] = operands[..] { Ok(only) } else { self.add(Node::Sequence(operands)) }
    }

    pub(super) fn assignment(&mut self) -> Parsed {
        let place = self.conditional()?;
        let Some(symbol) = self.peek(0).strip_suffix('=') else { return Ok(place) };
        self.next();
        let operator = Binary::spelled(symbol);
        let value = self.nested(Self::assignment)?;
        self.add(Node::Assign { operator, place, value, gives_old: false })
    }

    pub(super) fn conditional(&mut self) -> Parsed {
        let test = self.binary(0)?;
        if !self.accept("?") {
            return Ok(test);
        }
        let consequent = (self.peek(0) != ":").then(|| self.nested(Self::expression)).transpose()?;
        self.expect(":")?;
        let alternative = self.nested(Self::conditional)?;
        self.add(Node::Conditional(test, consequent, alternative))
    }

    fn binary(&mut self, lowest: usize) -> Parsed {
        let mut left = self.unary()?;
        while let Some(level) = precedence(self.peek(0)).filter(|&level| level >= lowest) {
            let symbol = self.next();
            let right = self.binary(level + 1)?;
            // `lowest` is this level just after `==` or `!=`.
            let precedes_order = precedence(self.peek(0)) == Some(level) && self.peek(0) != symbol;
            if parameter(symbol).is_some() && (lowest == level || precedes_order) {
                return Err(Refusal::UnclearPrecedence);
            }
            left = self.add(match (Binary::spelled(symbol), parameter(symbol)) {
                (Some(operator), _) => Node::Binary(operator, left, right),
                (_, Some(position)) => Node::Compare(position, left, right),
                _ if symbol == "&&" => Node::And(left, right),
                _ => Node::Or(left, right),
            })?;
        }
        Ok(left)
    }

    fn unary(&mut self) -> Parsed {
        let operator = match self.peek(0) {
            "+" => Unary::Plus,
            "-" => Unary::Negate,
            "~" => Unary::Complement,
            "!" => Unary::Not,
            "*" => Unary::Dereference,
            "&" => Unary::Address,
            "sizeof" => Unary::Size,
            "_Alignof" | "__alignof__" | "__alignof" => Unary::Alignment,
            "++" | "--" => {
                let (symbol, place) = (self.next(), self.nested(Self::unary)?);
                return self.step(symbol, place, false);
            }
            "(" if self.starts_type(1) || self.is_before_cast() => return self.cast(),
            _ => return self.primary().and_then(|primary| self.postfix(primary)),
        };
        self.next();
        let measures = matches!(operator, Unary::Size | Unary::Alignment);
        let operand = if measures && self.peek(0) == "(" && self.starts_type(1) {
            self.parenthesized(Self::type_name)?
        } else {
            self.nested(Self::unary)?
        };
        self.add(Node::Unary(operator, operand))
    }

    /// Whether this is like `(type)(long)x`, where the argument can only be a type.
    fn is_before_cast(&mut self) -> bool {
        parameter(self.peek(1)).is_some() && [self.peek(2), self.peek(3)] == [")", "("] && self.starts_type(4)
    }

    fn cast(&mut self) -> Parsed {
        let ty = self.parenthesized(Self::type_name)?;
        if self.peek(0) == "{" {
            let list = self.list()?;
            return self.add(Node::Compound { ty, list }).and_then(|literal| self.postfix(literal));
        }
        let value = self.nested(Self::unary)?;
        self.add(Node::Cast { ty, value })
    }

    fn step(&mut self, symbol: &str, place: NodeIndex, gives_old: bool) -> Parsed {
        let operator = Some(if symbol == "++" { Binary::Add } else { Binary::Subtract });
        let value = self.add(Node::Integer(Scalar::Int, 1))?;
        self.add(Node::Assign { operator, place, value, gives_old })
    }

    fn postfix(&mut self, mut operand: NodeIndex) -> Parsed {
        loop {
            operand = match self.next() {
                "[" => {
                    let index = self.nested(Self::expression)?;
                    self.expect("]")?;
                    let address = self.add(Node::Binary(Binary::Add, operand, index))?;
                    self.add(Node::Unary(Unary::Dereference, address))?
                }
                "(" => {
                    let arguments = self.separated(")", Self::item)?;
                    self.add(Node::Call(operand, arguments))?
                }
                "." | "->" => {
                    let name = self.word()?;
                    self.add(Node::Member(operand, name.to_owned()))?
                }
                symbol @ ("++" | "--") => self.step(symbol, operand, true)?,
                _ => {
                    self.position -= 1;
                    return Ok(operand);
                }
            };
        }
    }

    /// An argument, an initializer, or all the arguments of `...`.
    pub(super) fn item(&mut self) -> Parsed {
        if self.peek(0) == REST && matches!(self.peek(1), "," | ")" | "}") {
            self.next();
            return self.add(Node::Rest);
        }
        if self.peek(0) == "{" { self.list() } else { self.assignment() }
    }

    pub(super) fn list(&mut self) -> Parsed {
        self.expect("{")?;
        let items = self.separated("}", |parser| {
            let mut designators = Vec::new();
            loop {
                if parser.accept(".") {
                    let name = parser.word()?;
                    designators.push(parser.add(Node::Name(name.to_owned()))?);
                } else if parser.accept("[") {
                    designators.push(parser.conditional()?);
                    parser.expect("]")?;
                } else {
                    break;
                }
            }
            if !designators.is_empty() {
                parser.expect("=")?;
            }
            Ok((designators, parser.item()?))
        })?;
        self.add(Node::List(items))
    }

    fn primary(&mut self) -> Parsed {
        let token = self.peek(0);
        if token == "(" {
            return self.parenthesized(|parser| {
                if parser.accept("{") { parser.statements("}") } else { parser.expression() }
            });
        } else if tokens::is_string(token) || parameter(token).is_some() && tokens::is_string(self.peek(1)) {
            return self.strings();
        } else if tokens::is_word(token) {
            return self.identifier();
        }
        self.next();
        let literal = match tokens::is_number(token) {
            true => tokens::number(token)?,
            false => tokens::character(token).ok_or(Refusal::Malformed)?,
        };
        self.add(literal)
    }

    fn strings(&mut self) -> Parsed {
        let mut pieces = Vec::new();
        loop {
            let piece = match (self.peek(0), parameter(self.peek(0))) {
                (_, Some(position)) => Node::Parameter(position),
                (token, _) if token.contains(REST) => return Err(Refusal::NeedsCompiler),
                (token, _) if tokens::is_string(token) => {
                    tokens::string(token).ok_or(Refusal::NeedsCompiler)?
                }
                _ => break,
            };
            self.next();
            pieces.push(self.add(piece)?);
        }
        if let [only] = pieces[..] { Ok(only) } else { self.add(Node::Concatenation(pieces)) }
    }

    fn identifier(&mut self) -> Parsed {
        if self.starts_type(0) && parameter(self.peek(0)).is_none_or(|own| self.only_types.contains(&own)) {
            return Err(Refusal::Malformed);
        }
        let name = self.next();
        let node = match (name, self.local(name), parameter_prefix(name)) {
            (_, Some(Local::Variable(declaration)), _) => Node::Local(declaration),
            (_, _, Some((position, ""))) => Node::Parameter(position),
            // `INT64_C` and its kin paste a suffix to a number, which comes to adding a zero of that type.
            (_, _, Some((position, suffix))) if suffix.chars().all(|letter| "uUlL".contains(letter)) => {
                let zero = self.add(tokens::number(&format!("0{suffix}"))?)?;
                Node::Binary(Binary::Add, self.add(Node::Parameter(position))?, zero)
            }
            ("_Generic", ..) => self.parenthesized(Self::generic)?,
            ("__builtin_types_compatible_p", ..) => self.parenthesized(|parser| {
                let left = parser.type_name()?;
                parser.expect(",")?;
                Ok(Node::SameType(left, parser.type_name()?))
            })?,
            ("__ix_choose", ..) => self.parenthesized(|parser| {
                let test = parser.assignment()?;
                let first = parser.expect(",").and_then(|()| parser.assignment())?;
                Ok(Node::If(test, first, Some(parser.expect(",").and_then(|()| parser.assignment())?)))
            })?,
            _ if name.contains(REST) => return Err(Refusal::NeedsCompiler),
            _ if name.contains(PLACEHOLDER) => Node::Name(name.to_owned()),
            _ => self.scope.value_named(name)?,
        };
        self.add(node)
    }

    fn generic(&mut self) -> Parsed<Node> {
        let (subject, mut cases) = (self.assignment()?, Vec::new());
        while self.accept(",") {
            let ty = (!self.accept("default")).then(|| self.type_name()).transpose()?;
            self.expect(":")?;
            cases.push((ty, self.assignment()?));
        }
        Ok(Node::Generic(subject, cases))
    }
}
