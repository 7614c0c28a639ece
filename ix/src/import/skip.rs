//! The reasons for not importing a name. Each can follow "because".

use esh_glue::Entity;

#[derive(Clone, Copy, Debug, PartialEq, thiserror::Error)]
pub enum Skip {
    #[error("it is a function-like macro")]
    FunctionLikeMacro,
    #[error("it is a macro that expands to nothing")]
    EmptyMacro,
    #[error("it is a macro that is neither a value nor a type")]
    Fragment,
    #[error("its value depends on where or when it is compiled")]
    Circumstantial,
    #[error("its value is not known until the program runs")]
    NotConstant,
    #[error("it is a constant of a type that glue cannot hold")]
    UnrepresentableConstant,
    #[error("it is a static function, which no library exports")]
    StaticFunction,
    #[error("it is a static variable, which no library exports")]
    StaticVariable,
    #[error("it does not use the C calling convention")]
    CallingConvention,
}

impl From<Skip> for Entity {
    fn from(skip: Skip) -> Entity {
        let callable =
            matches!(skip, Skip::FunctionLikeMacro | Skip::StaticFunction | Skip::CallingConvention);
        Entity::Skipped { reason: skip.to_string(), callable }
    }
}
