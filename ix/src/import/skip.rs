//! The reasons for not importing a name. Each can follow "because".

use esh_glue::Entity;

#[derive(Clone, Copy, Debug, PartialEq, thiserror::Error)]
pub enum Skip {
    #[error("it is a macro that is not a whole expression or statement")]
    FunctionLikeFragment,
    #[error("it is a macro that jumps out of the C function around it")]
    JumpingMacro,
    #[error("it is a macro whose grouping depends on the operator that it is given")]
    UnclearPrecedence,
    #[error("it is one of the compiler's intrinsics")]
    Intrinsic,
    #[error("it is a macro that expands to nothing")]
    EmptyMacro,
    #[error("it is a macro that is neither a value nor a type")]
    Fragment,
    #[error("its value depends on where or when it is compiled")]
    Circumstantial,
    #[error("it is a constant of a type that glue cannot hold")]
    UnrepresentableConstant,
    #[error("it is a static function that the header does not define")]
    UndefinedStaticFunction,
    #[error("it does not use the C calling convention")]
    CallingConvention,
    #[error("the header tests for the compiler, and does not tell clang of it what it tells cc")]
    Disputed,
}

impl From<Skip> for Entity {
    fn from(skip: Skip) -> Entity {
        use Skip::*;
        let callable =
            !matches!(skip, EmptyMacro | Fragment | Circumstantial | UnrepresentableConstant | Disputed);
        Entity::Skipped { reason: skip.to_string(), callable }
    }
}
