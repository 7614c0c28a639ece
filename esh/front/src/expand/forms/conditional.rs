//! The forms that choose: `if`, `and`, `or`, `cond` and `case`.
//!
//! As `syntax-rules` macros they would copy their remaining clauses at each step, in quadratic time.

use crate::error::Result;
use crate::expand::{Expansion, Special, Use};
use crate::tree::{Expression, Kind, Variable};
use crate::{Datum, Syntax};

/// `(or operand ...)`
pub(in crate::expand) fn disjunction(mut operands: Vec<Expression>) -> Expression {
    if operands.len() > 1 {
        Kind::Or.with(operands)
    } else {
        operands.pop().unwrap_or_else(|| boolean(false))
    }
}

fn boolean(truth: bool) -> Expression {
    Expression::literal(Datum::Boolean(truth))
}

/// A clause of `cond` or `case`.
enum Clause {
    Guarded {
        test: Expression,
        result: Expression,
    },
    /// The value of the test, if it is true, goes into the variable.
    Passing {
        test: Expression,
        variable: Variable,
        result: Expression,
    },
    Test(Expression),
    Else(Expression),
}

/// Tries `clauses` in order.
fn chain(clauses: Vec<Clause>) -> Expression {
    clauses.into_iter().rfold(Expression::unspecified(), |rest, clause| match clause {
        Clause::Guarded { test, result } => Kind::If.with([test, result, rest]),
        Clause::Passing { test, variable, result } => {
            let choice = Kind::If.with([Expression::local(&variable), result, rest]);
            Kind::Let(vec![variable]).with([test, choice])
        }
        Clause::Test(test) => Kind::Or.with([test, rest]),
        Clause::Else(result) => result,
    })
}

impl Expansion<'_> {
    pub(in crate::expand) fn conditional(&mut self, form: Use) -> Result<Expression> {
        if !matches!(form.operands.len(), 2 | 3) {
            return Err(form.malformed());
        }
        let mut parts = self.expressions(form.operands)?;
        parts.resize_with(3, Expression::unspecified);
        Ok(Kind::If.with(parts))
    }

    pub(in crate::expand) fn conjunction(&mut self, form: Use) -> Result<Expression> {
        let mut tests = self.expressions(form.operands)?;
        let last = tests.pop().unwrap_or_else(|| boolean(true));
        Ok(tests.into_iter().rfold(last, |rest, test| Kind::If.with([test, rest, boolean(false)])))
    }

    pub(in crate::expand) fn cond(&mut self, form: Use) -> Result<Expression> {
        let clauses = form.operands.iter().enumerate().map(|(index, clause)| {
            let (test, results) = form.clause(clause)?;
            if self.is_else(test, &form.operands[index + 1..])? {
                return Ok(Clause::Else(self.results(form, clause, results)?));
            }
            let test = self.expression(test)?;
            let variable = Variable::temporary();
            Ok(match self.passed_on(clause, results, &variable)? {
                Some(result) => Clause::Passing { test, variable, result },
                None if results.is_empty() => Clause::Test(test),
                None => Clause::Guarded { test, result: self.sequence(results)? },
            })
        });
        clauses.collect::<Result<_>>().map(chain)
    }

    pub(in crate::expand) fn case(&mut self, form: Use) -> Result<Expression> {
        let (value, clauses) = form.first_and_rest()?;
        let (key, value) = (Variable::temporary(), self.expression(value)?);
        let labels =
            clauses.iter().filter_map(|clause| clause.spine().0.first()).flat_map(|labels| labels.spine().0);
        let guard = self.guard_case(&key, &Vec::from_iter(labels));
        let clauses = clauses.iter().enumerate().map(|(index, clause)| {
            let (labels, results) = form.clause(clause)?;
            let result = match self.passed_on(clause, results, &key)? {
                Some(result) => result,
                None => self.results(form, clause, results)?,
            };
            if self.is_else(labels, &clauses[index + 1..])? {
                return Ok(Clause::Else(result));
            }
            let tests = form.list(labels)?.iter().map(|label| {
                let label = self.quotation(label)?;
                Ok(self.call_built_in("eqv?", [Expression::local(&key), label]))
            });
            Ok(Clause::Guarded { test: disjunction(tests.collect::<Result<_>>()?), result })
        });
        let mut clauses: Vec<_> = clauses.collect::<Result<_>>()?;
        let otherwise = clauses.pop_if(|last| matches!(last, Clause::Else(_)));
        clauses.extend(guard.map(Clause::Test).into_iter().chain(otherwise));
        Ok(Kind::Let(vec![key]).with([value, chain(clauses)]))
    }

    /// Whether a clause starts with `else`, in which case none may follow it.
    fn is_else(&mut self, head: &Syntax, following: &[Syntax]) -> Result<bool> {
        match (self.is(head, Special::Else), following.first()) {
            (true, Some(next)) => Err(next.error("no clause may follow an `else` clause")),
            (is_else, _) => Ok(is_else),
        }
    }

    /// If `results` are `=> receiver`, the call of that on `argument`.
    fn passed_on(
        &mut self,
        clause: &Syntax,
        results: &[Syntax],
        argument: &Variable,
    ) -> Result<Option<Expression>> {
        match results {
            [arrow, receiver] if self.is(arrow, Special::Arrow) => {
                let call = Kind::Call.with([self.expression(receiver)?, Expression::local(argument)]);
                Ok(Some(call.at(clause.span())))
            }
            [arrow, ..] if self.is(arrow, Special::Arrow) => {
                Err(clause.error("one procedure must follow `=>`"))
            }
            _ => Ok(None),
        }
    }

    /// The expressions of a clause that must have some.
    fn results(&mut self, form: Use, clause: &Syntax, results: &[Syntax]) -> Result<Expression> {
        if results.is_empty() { Err(form.special.malformed(clause)) } else { self.sequence(results) }
    }
}
