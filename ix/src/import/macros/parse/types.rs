//! Type names and declarators. A type that does not depend on an argument becomes one node.

use std::collections::{BTreeSet, HashSet};

use esh_glue::{Node, NodeIndex, Parameter, Scalar, Signature, Type, TypeIndex};

use super::{Local, Parsed, Parser, Refusal, parameter, tokens};

const TAGS: [&str; 3] = ["struct", "union", "enum"];
const TYPE_OF: [&str; 3] = ["typeof", "__typeof", "__typeof__"];
const MEASURES: [&str; 4] = ["sizeof", "_Alignof", "__alignof__", "__alignof"];

/// The placeholders that stand, somewhere, where only a type can.
pub fn type_parameters<'a>(tokens: &[&'a str]) -> HashSet<&'a str> {
    let is_operand =
        |token: &str| tokens::is_word(token) || tokens::is_number(token) || tokens::is_string(token);
    let is_type = |position: usize| {
        let (before, after) = (&tokens[..position], &tokens[position + 1..]);
        let stars = after.iter().take_while(|token| matches!(**token, "*" | "const")).count();
        match (before, &after[stars..]) {
            ([.., "struct" | "union" | "enum" | "." | "->"], _) => false,
            ([.., "const"], _) => !matches!(before, [.., "*", _]),
            ([.., "__builtin_types_compatible_p", "("], _) => true,
            (_, [")" | ",", ..]) if stars > 0 => true,
            ([.., outer, "("], _) if tokens::is_word(outer) => false,
            ([.., "("], [")", "++" | "--", next, ..]) => is_operand(next),
            ([.., "("], [")", next, ..]) => is_operand(next) || matches!(*next, "{" | "~" | "!"),
            ([] | [.., "{" | ";" | "typedef"], [name, next, ..]) => {
                tokens::is_word(name) && (*next == "=" || stars == 0 && matches!(*next, ";" | "," | "["))
            }
            _ => false,
        }
    };
    let positions =
        (0..tokens.len()).filter(|&position| parameter(tokens[position]).is_some() && is_type(position));
    positions.map(|position| tokens[position]).collect()
}

/// The words after which a parenthesis starts an operand, rather than a call's arguments or a statement's test.
const BEFORE_OPERAND: [&str; 4] = ["case", "do", "else", "__extension__"];

/// The positions of the other parameters that may be types, because they stand as in `(t)-x` or `(t)(x)`. A tree
/// leaves `sizeof(t)` open by itself, and its parse rules out those that are values elsewhere. Without one, they are
/// those that are only measured, added to or subtracted from, since a string for any other is a value or does not compile.
pub fn ambiguous_parameters(tokens: &[&str], has_tree: bool) -> BTreeSet<u32> {
    let certain = type_parameters(tokens);
    let (mut ambiguous, mut values) = (BTreeSet::new(), BTreeSet::new());
    for (position, token) in tokens.iter().enumerate().filter(|(_, token)| !certain.contains(*token)) {
        let Some(own) = parameter(token) else { continue };
        let may_be_type = match (&tokens[..position], &tokens[position + 1..]) {
            ([.., outer, "("], [")", ..]) if MEASURES.contains(outer) || TYPE_OF.contains(outer) => !has_tree,
            ([.., "("], [")", next, ..]) if has_tree => {
                matches!(*next, "+" | "-" | "*" | "&" | "(" | "++" | "--")
            }
            ([.., outer, "("], _) if tokens::is_word(outer) && !BEFORE_OPERAND.contains(outer) => false,
            ([.., "("], [")", "+" | "-", ..]) => true,
            _ => false,
        };
        if may_be_type { &mut ambiguous } else { &mut values }.insert(own);
    }
    if has_tree { ambiguous } else { &ambiguous - &values }
}

/// What a declarator does to the type before it.
enum Derivation {
    Pointer,
    Array(Option<NodeIndex>),
    Function(Vec<Parameter>, bool),
}

impl<'a> Parser<'a> {
    /// Whether the token `ahead` places on is the first of a type.
    pub(super) fn starts_type(&mut self, ahead: usize) -> bool {
        let token = self.peek(ahead);
        match self.local(token) {
            Some(local) => matches!(local, Local::Typedef(_)),
            None => {
                [&Scalar::KEYWORDS[..], &TAGS, &TYPE_OF, &["const", "_Atomic"]]
                    .iter()
                    .any(|words| words.contains(&token))
                    || self.type_parameters.contains(token)
                    || tokens::is_word(token) && self.scope.type_named(token).is_some()
            }
        }
    }

    pub(super) fn type_name(&mut self) -> Parsed {
        let base = self.specifiers()?;
        match self.declarator(base)? {
            (None, ty) => Ok(ty),
            _ => Err(Refusal::Malformed),
        }
    }

    pub(super) fn specifiers(&mut self) -> Parsed {
        let (mut words, mut named, mut is_const) = (Vec::new(), None, false);
        loop {
            if self.accept("const") {
                is_const = true;
            } else if Scalar::KEYWORDS.contains(&self.peek(0)) {
                words.push(self.next());
            } else if named.is_none() && words.is_empty() {
                named = Some(self.named_type()?);
            } else {
                break;
            }
        }
        let ty = match named {
            Some(named) if words.is_empty() => named,
            Some(_) => return Err(Refusal::Malformed),
            None if words == ["void"] => self.add_type(Type::Void)?,
            None => self.add_type(Type::Scalar(Scalar::from_keywords(&words).ok_or(Refusal::Malformed)?))?,
        };
        match self.known(ty) {
            Some(known) if is_const => self.add_type(Type::Const(known)),
            _ => Ok(ty),
        }
    }

    fn named_type(&mut self) -> Parsed {
        let word = self.word()?;
        let node = if let Some(Local::Typedef(ty)) = self.local(word) {
            return Ok(ty);
        } else if let Some(position) = parameter(word) {
            Node::TypeOf(self.add(Node::Parameter(position))?)
        } else if TYPE_OF.contains(&word) {
            Node::TypeOf(self.parenthesized(|parser| {
                if parser.starts_type(0) { parser.type_name() } else { parser.expression() }
            })?)
        } else if word == "_Atomic" || TAGS.contains(&word) && (self.peek(0) == "{" || self.peek(1) == "{") {
            // A definition at the very start is a declaration for a file, rather than part of a statement.
            return Err(if self.position == 1 { Refusal::Malformed } else { Refusal::NeedsCompiler });
        } else {
            let name =
                if TAGS.contains(&word) { format!("{word} {}", self.word()?) } else { word.to_owned() };
            self.scope.type_named(&name).map_or(Node::NamedType(name), Node::Type)
        };
        self.add(node)
    }

    /// The name that a declarator declares, if any, and the type that it makes of `base`.
    pub(super) fn declarator(&mut self, base: NodeIndex) -> Parsed<(Option<&'a str>, NodeIndex)> {
        let (name, derivations) = self.derivations()?;
        let derive = |ty: NodeIndex, derivation| match (derivation, self.known(ty)) {
            (Derivation::Pointer, Some(known)) => self.add_type(Type::Pointer(known)),
            (Derivation::Pointer, None) => self.add(Node::PointerTo(ty)),
            (Derivation::Array(length), _) => self.add(Node::ArrayOf(ty, length)),
            (Derivation::Function(parameters, variadic), Some(result)) => {
                self.add_type(Type::Function(Signature { result, parameters, variadic }))
            }
            (Derivation::Function(..), None) => Err(Refusal::NeedsCompiler),
        };
        if name.is_some() && matches!(derivations.last(), Some(Derivation::Function(..))) {
            return Err(Refusal::Malformed);
        }
        Ok((name, derivations.into_iter().try_fold(base, derive)?))
    }

    /// The derivations of a declarator, in the order that they apply to its base type.
    fn derivations(&mut self) -> Parsed<(Option<&'a str>, Vec<Derivation>)> {
        let mut derivations = Vec::new();
        while self.accept("*") {
            self.accept("const");
            derivations.push(Derivation::Pointer);
        }
        let (name, inner) = match (self.peek(0), self.peek(1)) {
            ("(", "*") => self.parenthesized(Self::derivations)?,
            (token, _) => (tokens::is_word(token).then(|| self.next()), Vec::new()),
        };
        let mut suffixes = Vec::new();
        loop {
            if self.accept("[") {
                let length = (self.peek(0) != "]").then(|| self.nested(Self::assignment)).transpose()?;
                self.expect("]")?;
                suffixes.push(Derivation::Array(length));
            } else if self.accept("(") {
                suffixes.push(self.parameters()?);
            } else {
                derivations.extend(suffixes.into_iter().rev().chain(inner));
                return Ok((name, derivations));
            }
        }
    }

    fn parameters(&mut self) -> Parsed<Derivation> {
        let mut variadic = self.peek(0) == ")";
        self.position += usize::from(self.peek(0) == "void" && self.peek(1) == ")");
        let parameters = self.separated(")", |parser| {
            if parser.accept("...") {
                variadic = true;
                return Ok(None);
            }
            let base = parser.specifiers()?;
            let (_, ty) = parser.declarator(base)?;
            let ty = parser.known(ty).ok_or(Refusal::NeedsCompiler)?;
            Ok(Some(Parameter { name: None, ty, bound: None, nonnull: false }))
        })?;
        Ok(Derivation::Function(parameters.into_iter().flatten().collect(), variadic))
    }

    fn known(&self, ty: NodeIndex) -> Option<TypeIndex> {
        if let Node::Type(known) = self.nodes[ty as usize] { Some(known) } else { None }
    }

    fn add_type(&mut self, ty: Type) -> Parsed {
        let known = self.scope.intern(ty);
        self.add(Node::Type(known))
    }
}
