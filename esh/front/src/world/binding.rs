//! What an identifier can mean.

use std::sync::Arc;

use crate::bytecode::GlobalName;
use crate::expand::{Macro, Special};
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
}

impl Binding {
    /// The top-level variable that it is known to stand for.
    pub fn global(&self) -> Option<&GlobalName> {
        match self {
            Self::Defined(global) | Self::Imported(global) => Some(global),
            Self::Late { default, .. } => default.as_ref(),
            Self::Local(_) | Self::Special(_) | Self::Macro(_) => None,
        }
    }

    /// Whether two identifiers with these bindings match as literals: they have the same binding, or
    /// none and the same name.
    pub fn is_same(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Local(this), Self::Local(that)) => this == that,
            (Self::Special(this), Self::Special(that)) => this == that,
            (Self::Macro(this), Self::Macro(that)) => Arc::ptr_eq(this, that),
            (Self::Late { own: this, default: None }, Self::Late { own: that, default: None }) => {
                this.name == that.name
            }
            _ => self.global().is_some() && self.global() == other.global(),
        }
    }
}
