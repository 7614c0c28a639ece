//! What an identifier can mean.

use std::sync::Arc;

use crate::bytecode::{GlobalName, Home};
use crate::expand::{Macro, PatternBinding, Special, Transformer};
use crate::tree::Variable;

#[derive(Clone)]
pub(crate) enum Binding {
    Local(Variable),
    /// A variable of the top level in which it was looked up.
    Defined(GlobalName),
    /// A variable from elsewhere, which cannot be assigned from here.
    Imported(GlobalName),
    /// A name that its top level may yet define. Until it does, `own` stands for what it inherits, which
    /// is `default` where that is known without asking the host.
    Late {
        own: GlobalName,
        default: Option<GlobalName>,
    },
    Special(Special),
    Macro(Arc<Macro>),
    /// A macro that is a procedure.
    Transformer(Arc<Transformer>),
    /// A variable of a `syntax-case` pattern.
    Pattern(Arc<PatternBinding>),
}

impl Binding {
    /// The top-level variable that it is known to stand for.
    pub fn global(&self) -> Option<&GlobalName> {
        match self {
            Self::Defined(global) | Self::Imported(global) => Some(global),
            Self::Late { default, .. } => default.as_ref(),
            _ => None,
        }
    }

    /// Whether two identifiers with these bindings match as literals: they have the same binding, or
    /// none and the same name.
    pub fn is_same(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Local(this), Self::Local(that)) => this == that,
            (Self::Special(this), Self::Special(that)) => this == that,
            (Self::Macro(this), Self::Macro(that)) => Arc::ptr_eq(this, that),
            (Self::Transformer(this), Self::Transformer(that)) => Arc::ptr_eq(this, that),
            (Self::Pattern(this), Self::Pattern(that)) => Arc::ptr_eq(this, that),
            (Self::Late { own: this, default: None }, Self::Late { own: that, default: None }) => {
                this.name == that.name
            }
            // The core library takes a name that it does not bind, such as a literal, for a primitive.
            (
                Self::Imported(GlobalName { home: Home::Primitive, name }),
                Self::Late { own, default: None },
            ) => *name == own.name,
            _ => self.global().is_some() && self.global() == other.global(),
        }
    }
}
