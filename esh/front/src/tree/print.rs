//! The core language as text, in a Scheme-like notation.
//!
//! The second variable to be called `x` prints as `x.2`, and an integrated primitive as `[car x]`.

use std::fmt;

use rustc_hash::FxHashMap;

use super::{Expression, Formals, Kind, Target, Variable};
use crate::Symbol;

impl fmt::Display for Expression {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        Printer { out, names: FxHashMap::default(), namesakes: FxHashMap::default() }.expression(self)
    }
}

struct Printer<'a, 'out> {
    out: &'a mut fmt::Formatter<'out>,
    names: FxHashMap<Variable, String>,
    namesakes: FxHashMap<Option<Symbol>, usize>,
}

impl Printer<'_, '_> {
    fn expression(&mut self, expression: &Expression) -> fmt::Result {
        let parts = &expression.parts[..];
        let head = match &expression.kind {
            Kind::Constant(constant) => return write!(self.out, "{constant}"),
            Kind::Global(global) | Kind::Late(global) | Kind::Inherited { own: global, .. } => {
                return write!(self.out, "{global}");
            }
            Kind::Local(variable) | Kind::Static(variable) => {
                let name = self.name(variable);
                return self.out.write_str(&name);
            }
            Kind::Operation(operation) => return self.form(&format!("[{}", operation.name()), parts, "]"),
            Kind::Provisional(global, _) => return self.form(&format!("[provisional {global}"), parts, "]"),
            Kind::Call => {
                self.out.write_str("(")?;
                self.expression(&parts[0])?;
                return self.form("", &parts[1..], ")");
            }
            Kind::Lambda(lambda) => {
                self.out.write_str("(lambda")?;
                if !lambda.captures.is_empty() {
                    let captures = self.names(&lambda.captures).join(" ");
                    write!(self.out, " {{{captures}}}")?;
                }
                for (formals, body) in lambda.clauses.iter().zip(parts) {
                    let formals = self.formals(formals);
                    write!(self.out, " {formals} ")?;
                    self.expression(body)?;
                }
                return self.out.write_str(")");
            }
            Kind::Let(variables) => return self.bindings("let", variables, Self::name, parts),
            Kind::Fix(variables) => return self.bindings("fix", variables, Self::name, parts),
            Kind::Lifted(variables) => return self.bindings("lifted", variables, Self::name, parts),
            Kind::Letrec(targets) => return self.bindings("letrec", targets, Self::target, parts),
            Kind::Loop { label, variables } => {
                let head = format!("loop {}", self.name(label));
                return self.bindings(&head, variables, Self::name, parts);
            }
            Kind::SetLocal(variable) => format!("set! {}", self.name(variable)),
            Kind::SetGlobal(global) => format!("set! {global}"),
            Kind::DefineGlobal(global) => format!("define {global}"),
            Kind::Receive(formals) => format!("receive {}", self.formals(formals)),
            Kind::Continue(label) => format!("continue {}", self.name(label)),
            Kind::If => "if".into(),
            Kind::Or => "or".into(),
            Kind::Sequence => "begin".into(),
            Kind::MakeBox => "box".into(),
            Kind::Unbox => "unbox".into(),
            Kind::SetBox => "set-box!".into(),
            Kind::CheckAssigned(_) => "check-assigned".into(),
        };
        self.form(&format!("({head}"), parts, ")")
    }

    fn form(&mut self, open: &str, parts: &[Expression], close: &str) -> fmt::Result {
        self.out.write_str(open)?;
        for part in parts {
            self.out.write_str(" ")?;
            self.expression(part)?;
        }
        self.out.write_str(close)
    }

    fn bindings<T>(
        &mut self,
        head: &str,
        targets: &[T],
        describe: fn(&mut Self, &T) -> String,
        parts: &[Expression],
    ) -> fmt::Result {
        write!(self.out, "({head} (")?;
        for (index, target) in targets.iter().enumerate() {
            let open = format!("{}({}", if index == 0 { "" } else { " " }, describe(self, target));
            self.form(&open, &parts[index..=index], ")")?;
        }
        self.form(")", &parts[targets.len()..], ")")
    }

    fn target(&mut self, target: &Target) -> String {
        match target {
            Target::Variable(variable) => self.name(variable),
            Target::Values(formals) => self.formals(formals),
            Target::Nowhere => "_".into(),
        }
    }

    fn formals(&mut self, formals: &Formals) -> String {
        let mut names = self.names(&formals.variables);
        if formals.rest {
            names.insert(formals.required(), ".".into());
        }
        format!("({})", names.join(" "))
    }

    fn names(&mut self, variables: &[Variable]) -> Vec<String> {
        variables.iter().map(|variable| self.name(variable)).collect()
    }

    fn name(&mut self, variable: &Variable) -> String {
        let name = self.names.entry(variable.clone()).or_insert_with(|| {
            let count = self.namesakes.entry(variable.name().cloned()).or_default();
            *count += 1;
            match variable.name() {
                None => format!("%{count}"),
                Some(name) if *count == 1 => name.to_string(),
                Some(name) => format!("{name}.{count}"),
            }
        });
        name.clone()
    }
}
