//! The core language: what the expander makes, the passes rewrite, and the generator consumes.
//!
//! Every node keeps its subexpressions in one vector, in the order in which they are evaluated, so a
//! pass names the kinds that it cares about and walks the others blindly. Each variable is bound by
//! exactly one node, so code can move without renaming.

mod print;

use std::hash::{Hash, Hasher};
use std::sync::Arc;

use rustc_hash::FxHashSet;

use crate::bytecode::{Binary, Constant, GlobalName, Ternary, Unary};
use crate::{Datum, Span, Symbol};

#[derive(Clone)]
pub(crate) struct Expression {
    pub kind: Kind,
    pub parts: Vec<Expression>,
    /// Its place; without one it has that of the expression around it.
    pub span: Option<Span>,
}

/// What an expression does. The brackets list its parts.
#[derive(Clone)]
pub(crate) enum Kind {
    Constant(Constant),
    Local(Variable),
    Global(GlobalName),
    /// What the passes get for one that may be a macro of C's with `static` variables. Each instruction that names such a
    /// macro has its own, so no pass may make two of this.
    Late(GlobalName),
    /// The variable `own` of a top level, which stands for the built-in `default` until it is defined.
    Inherited {
        own: GlobalName,
        default: GlobalName,
    },
    /// `[value]`. Boxing removes it.
    SetLocal(Variable),
    /// `[value]`
    SetGlobal(GlobalName),
    /// `[value]`
    DefineGlobal(GlobalName),
    /// `[test, consequent, alternative]`
    If,
    /// `[operand, ..., last]`
    Or,
    /// `[effect, ..., last]`
    Sequence,
    /// `[body of each clause, ...]`
    Lambda(Lambda),
    /// `[callee, argument, ...]`
    Call,
    /// `[value, ..., body]`. Each value sees the variables before its own.
    Let(Vec<Variable>),
    /// `[producer, body]`
    Receive(Formals),
    /// `[value, ..., body]`, as in `letrec*`. Letrec fixing removes it.
    Letrec(Vec<Target>),
    /// `[lambda, ..., body]`, for variables that are never assigned.
    Fix(Vec<Variable>),
    /// `[lambda, ..., body]`, for procedures that capture nothing, and so have one closure each.
    Lifted(Vec<Variable>),
    /// The closure of such a procedure.
    Static(Variable),
    /// `[initial value, ..., body]`
    Loop {
        label: Variable,
        variables: Vec<Variable>,
    },
    /// `[next value, ...]`, in a tail position of the loop with this label and in the same frame.
    Continue(Variable),
    /// `[operand, ...]`
    Operation(Operation),
    /// `[argument, ...]` of a call of this variable, for which the operations stand until it is defined.
    Provisional(GlobalName, Vec<Operation>),
    /// `[value]`
    MakeBox,
    /// `[box]`
    Unbox,
    /// `[box, value]`
    SetBox,
    /// `[value]`, which is also the result.
    CheckAssigned(Symbol),
}

/// A local variable. It is equal only to its own clones.
#[derive(Clone)]
pub(crate) struct Variable(Arc<Option<Symbol>>);

/// A parameter list.
#[derive(Clone)]
pub(crate) struct Formals<T = Variable> {
    /// The required parameters, and then the rest parameter if there is one.
    pub variables: Vec<T>,
    pub rest: bool,
}

#[derive(Clone)]
pub(crate) struct Lambda {
    pub name: Option<Symbol>,
    pub clauses: Vec<Formals>,
    /// The variable that always holds this very closure. Closure conversion fills it in.
    pub itself: Option<Variable>,
    /// Its other free variables. Closure conversion fills them in.
    pub captures: Vec<Variable>,
}

/// Where one step of a `letrec*` puts its result.
#[derive(Clone)]
pub(crate) enum Target {
    Variable(Variable),
    Values(Formals),
    Nowhere,
}

/// A primitive that has an instruction.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Operation {
    Unary(Unary),
    Binary(Binary),
    Ternary(Ternary),
}

impl Kind {
    /// The top-level variable that it refers to, or the built-in one which that stands for so far.
    pub fn global(&self) -> Option<&GlobalName> {
        match self {
            Self::Global(global) | Self::Inherited { default: global, .. } => Some(global),
            _ => None,
        }
    }

    pub fn with(self, parts: impl Into<Vec<Expression>>) -> Expression {
        Expression { kind: self, parts: parts.into(), span: None }
    }

    /// A binding form over `values` and `body`.
    pub fn around(self, mut values: Vec<Expression>, body: Expression) -> Expression {
        values.push(body);
        self.with(values)
    }
}

impl Expression {
    pub fn literal(datum: Datum) -> Self {
        Kind::Constant(Constant::Datum(datum)).with([])
    }

    pub fn unspecified() -> Self {
        Kind::Constant(Constant::Unspecified).with([])
    }

    pub fn local(variable: &Variable) -> Self {
        Kind::Local(variable.clone()).with([])
    }

    /// Evaluates `steps` in order, for the value of the last.
    pub fn sequence(mut steps: Vec<Self>) -> Self {
        if steps.len() > 1 {
            Kind::Sequence.with(steps)
        } else {
            steps.pop().unwrap_or_else(Self::unspecified)
        }
    }

    /// Evaluates `body` with each of `variables` bound to its value.
    pub fn bind(variables: Vec<Variable>, values: Vec<Self>, body: Self) -> Self {
        if variables.is_empty() { body } else { Kind::Let(variables).around(values, body) }
    }

    /// The same, where no value sees the variables. One that is `assigned` gets its location after the last value that
    /// may capture a continuation, since each return from that must make a new one.
    pub fn bind_together(
        mut variables: Vec<Variable>,
        values: Vec<Self>,
        body: Self,
        assigned: &FxHashSet<Variable>,
    ) -> Self {
        let runs_code =
            |value: &Self| !matches!(value.kind, Kind::Constant(_) | Kind::Local(_) | Kind::Lambda(_));
        let early = values.iter().rposition(runs_code).unwrap_or(0);
        let body = body.rebinding(&mut variables[..early], assigned);
        Self::bind(variables, values, body)
    }

    /// Has each of `variables` that is `assigned` arrive in a temporary, and be bound to that around this expression.
    pub fn rebinding(self, variables: &mut [Variable], assigned: &FxHashSet<Variable>) -> Self {
        let (late, values) = variables
            .iter_mut()
            .filter(|variable| assigned.contains(&**variable))
            .map(|variable| (std::mem::replace(variable, Variable::temporary()), Self::local(variable)))
            .unzip();
        Self::bind(late, values, self)
    }

    pub fn lambda(clauses: Vec<Formals>, bodies: Vec<Self>) -> Self {
        Kind::Lambda(Lambda { name: None, clauses, itself: None, captures: Vec::new() }).with(bodies)
    }

    /// Receives the values of `producer` as `formals` would, and gives each to `store`.
    pub fn spread<T>(formals: Formals<T>, producer: Self, store: impl Fn(T) -> Kind) -> Self {
        let variables: Vec<_> = formals.variables.iter().map(|_| Variable::temporary()).collect();
        let stores = formals.variables.into_iter().zip(&variables);
        let stores = stores.map(|(place, value)| store(place).with([Self::local(value)])).collect();
        Kind::Receive(Formals { variables, rest: formals.rest }).with([producer, Self::sequence(stores)])
    }

    /// The same expression, at `span` unless it already has a place.
    pub fn at(self, span: Option<&Span>) -> Self {
        Self { span: self.span.or_else(|| span.cloned()), ..self }
    }

    /// The same expression, called `name` if it is a procedure without a name.
    pub fn named(mut self, name: &Symbol) -> Self {
        if let Kind::Lambda(lambda) = &mut self.kind {
            lambda.name.get_or_insert_with(|| name.clone());
        }
        self
    }

    /// Replaces this expression with what `rewrite` makes of it, at the same place.
    pub fn rewrite(&mut self, rewrite: impl FnOnce(Self) -> Self) {
        let span = self.span.clone();
        *self = rewrite(std::mem::replace(self, Self::unspecified())).at(span.as_ref());
    }

    /// Visits this expression and all inside it, each after its parts.
    pub fn walk(&mut self, visit: &mut impl FnMut(&mut Self)) {
        self.parts.iter_mut().for_each(|part| part.walk(visit));
        visit(self);
    }

    /// The parts whose value is the value of the whole.
    pub fn tails(&mut self) -> &mut [Self] {
        let count = match self.kind {
            Kind::If => 2,
            Kind::Or
            | Kind::Sequence
            | Kind::Let(_)
            | Kind::Receive(_)
            | Kind::Letrec(_)
            | Kind::Fix(_)
            | Kind::Lifted(_)
            | Kind::Loop { .. } => 1,
            _ => 0,
        };
        let first = self.parts.len() - count;
        &mut self.parts[first..]
    }
}

/// The parts of a kind that has a fixed number of them.
pub(crate) fn exactly<const COUNT: usize>(parts: Vec<Expression>) -> [Expression; COUNT] {
    parts.try_into().unwrap_or_else(|_| unreachable!("this kind of expression has {COUNT} parts"))
}

/// The parts of a kind that ends in a body or a last operand.
pub(crate) fn split_last(mut parts: Vec<Expression>) -> (Vec<Expression>, Expression) {
    let last = parts.pop().expect("this kind of expression has a last part");
    (parts, last)
}

impl Variable {
    pub fn new(name: Symbol) -> Self {
        Self(Arc::new(Some(name)))
    }

    /// A variable that the compiler makes up, and debuggers do not show.
    pub fn temporary() -> Self {
        Self(Arc::new(None))
    }

    pub fn name(&self) -> Option<&Symbol> {
        self.0.as_ref().as_ref()
    }
}

impl PartialEq for Variable {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}

impl Eq for Variable {}

impl Hash for Variable {
    fn hash<H: Hasher>(&self, state: &mut H) {
        Arc::as_ptr(&self.0).hash(state);
    }
}

impl<T> Formals<T> {
    pub fn fixed(variables: Vec<T>) -> Self {
        Self { variables, rest: false }
    }

    pub fn required(&self) -> usize {
        self.variables.len() - usize::from(self.rest)
    }

    pub fn accepts(&self, count: usize) -> bool {
        count == self.required() || self.rest && count > self.required()
    }
}

impl Lambda {
    /// Whether it has one clause, and that takes exactly `count` arguments.
    pub fn takes_exactly(&self, count: usize) -> bool {
        matches!(&self.clauses[..], [only] if !only.rest && only.variables.len() == count)
    }
}

impl Target {
    pub fn variables(&self) -> &[Variable] {
        match self {
            Self::Variable(variable) => std::slice::from_ref(variable),
            Self::Values(formals) => &formals.variables,
            Self::Nowhere => &[],
        }
    }
}

impl Operation {
    pub fn operand_count(self) -> usize {
        match self {
            Self::Unary(_) => 1,
            Self::Binary(_) => 2,
            Self::Ternary(_) => 3,
        }
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Unary(operation) => operation.name(),
            Self::Binary(operation) => operation.name(),
            Self::Ternary(operation) => operation.name(),
        }
    }
}
