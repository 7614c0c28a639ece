//! The primitives that have no instruction, but that native code does itself or calls directly.

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::{self, InstBuilder};
use esh_front::bytecode::{Binary, Ternary, Unary};
use esh_runtime::engine::REGISTER_ARGUMENTS;
use esh_runtime::object::{Bytevector, Pair, Text};
use esh_runtime::primitives::{accessor, options};
use esh_runtime::{Primitive, TypeId, Value};

use crate::objects::record_type;
use crate::operand::Operand;
use crate::translate::Translator;

/// A longer list or vector is made by the primitive, in less code.
const MAX_FRESH_ELEMENTS: usize = 16;
/// The code points below this are all characters.
const FIRST_SURROGATE: i64 = 0xd800;

impl Translator<'_> {
    /// The call that one of `apply` or its kin comes to, if its arguments are known.
    pub fn applied(&self, callee: Operand, arguments: &[Operand]) -> Option<(Operand, Vec<Operand>)> {
        match (callee.constant()?.to::<&Primitive>()?.name, arguments) {
            ("apply", &[procedure, ref first @ .., list]) => {
                Some((procedure, [first, &self.fresh_list_elements(list)?].concat()))
            }
            ("%apply-values", &[consumer, result]) => Some((consumer, self.spread(result)?)),
            _ => None,
        }
    }

    /// The primitives that can take fresh objects as they are. If it gives nothing, it has emitted nothing.
    pub fn structural_primitive(
        &mut self,
        primitive: &'static Primitive,
        arguments: &[Operand],
    ) -> Option<Operand> {
        let (name, is_short) = (primitive.name, arguments.len() <= MAX_FRESH_ELEMENTS);
        Some(match (name, arguments) {
            (_, &[operand]) if let Some(operation) = Unary::named(name) => self.unary(operation, operand),
            (_, &[left, right]) if let Some(operation) = Binary::named(name) => {
                self.binary(operation, left, right)
            }
            (_, &[object, key, value]) if let Some(operation) = Ternary::named(name) => {
                self.ternary(operation, [object, key, value])
            }
            ("list", _) if is_short => self.fresh_list(arguments),
            ("vector", _) if is_short => self.fresh_sequence(TypeId::VECTOR, arguments),
            ("values", &[value]) => value,
            ("values", _) if is_short => {
                // Values cross a join one by one, which a fresh object among them could not.
                let mut values = arguments.to_vec();
                self.realize(&mut values);
                self.fresh_sequence(TypeId::VALUES, &values)
            }
            ("%record", &[ty, ref fields @ ..]) => self.fresh(record_type(ty)?, fields.to_vec()),
            ("%options", &[list, Operand::Constant(signature)]) => self.sort_options(list, signature)?,
            ("length", &[list]) => Operand::integer(self.fresh_list_elements(list)?.len()),
            ("setter", &[Operand::Constant(getter)]) => {
                Operand::Constant(accessor::fixed_setter(self.thread, getter)?)
            }
            ("boolean?", &[operand]) => self.is_of_type(operand, TypeId::BOOLEAN),
            ("bytevector?", &[operand]) => self.is_of_type(operand, TypeId::BYTEVECTOR),
            ("keyword?", &[operand]) => self.is_of_type(operand, TypeId::KEYWORD),
            ("eof-object?", &[operand]) => self.identical(operand, Operand::Constant(Value::EOF)),
            ("procedure?", &[operand]) if operand.known_type() == Some(TypeId::CLOSURE) => {
                Operand::boolean(true)
            }
            ("real-part", &[number]) => self.complex_part(primitive, number, 0)?,
            ("imag-part", &[number]) => self.complex_part(primitive, number, 1)?,
            ("string-length", &[text]) => {
                self.read(primitive, text, TypeId::STRING, Text::LENGTH, Some(TypeId::FIXNUM))
            }
            ("bytevector-length", &[bytes]) => {
                self.read(primitive, bytes, TypeId::BYTEVECTOR, Bytevector::LENGTH, Some(TypeId::FIXNUM))
            }
            _ => return None,
        })
    }

    /// Sorts the optional and keyword arguments of an inlined call now, by trying a call with the same keywords.
    fn sort_options(&mut self, list: Operand, signature: Value) -> Option<Operand> {
        let arguments = self.fresh_list_elements(list).filter(|_| self.may_exit())?;
        let is_keyword = |operand: Operand| operand.known_type() == Some(TypeId::KEYWORD);
        let stand_in = |(position, &operand): (usize, &Operand)| {
            if is_keyword(operand) { operand.constant() } else { Some(Value::fixnum(position as i64)) }
        };
        let stand_ins: Vec<Value> = arguments.iter().enumerate().map(stand_in).collect::<Option<_>>()?;
        let trial = self.thread.list(&stand_ins);
        let sorted = options::sort(self.thread, trial, signature.to()?).ok()?;
        self.guess(|this| {
            for &argument in arguments.iter().filter(|argument| argument.known_type().is_none()) {
                let (word, miss) = (this.word(argument), this.miss());
                let is_keyword = this.has_type(word, TypeId::KEYWORD);
                this.when(is_keyword, miss);
            }
        });
        let (rest, options) = sorted.as_slice().split_last()?;
        let mut elements: Vec<Operand> = options
            .iter()
            .map(|&option| {
                option.to().map_or(Operand::Constant(option), |position: usize| arguments[position])
            })
            .collect();
        elements.push(
            (rest.pairs().count()..arguments.len())
                .fold(list, |list, _| self.part(list, TypeId::PAIR, Pair::CDR)),
        );
        Some(self.fresh_sequence(TypeId::VECTOR, &elements))
    }

    /// The other primitives, none of whose arguments is fresh.
    pub fn inline_primitive(
        &mut self,
        primitive: &'static Primitive,
        arguments: &[Operand],
    ) -> Option<Operand> {
        let callee = primitive.value();
        match (primitive.name, arguments) {
            ("%record", &[ty, ref fields @ ..]) => {
                self.instead_of_calling(callee, arguments, |this| this.record_of_dynamic_type(ty, fields))
            }
            ("%record-set!", &[record, ty, position, value]) => {
                self.instead_of_calling(callee, arguments, |this| {
                    let address = this.record_field(record, ty, position);
                    this.set_slot(address, 0, value)
                })
            }
            ("%enumerator-for", _) if let Some(result) = self.inline_enumerator(callee, arguments) => {
                Some(result)
            }
            ("%result-enumeration", _) => self.inline_enumeration(callee, arguments),
            ("char->integer", &[character]) => self.instead_of_calling(callee, arguments, |this| {
                let word = this.as_typed(character, TypeId::CHAR);
                let code = this.payload(word);
                Operand::fixnum(this.tag(code))
            }),
            ("integer->char", &[code]) if self.may_exit() => {
                self.instead_of_calling(callee, arguments, |this| {
                    let word = this.as_typed(code, TypeId::FIXNUM);
                    let is_low = this.compare(IntCC::UnsignedLessThan, word, Value::fixnum(FIRST_SURROGATE));
                    this.require(is_low);
                    let code = this.untag(word);
                    this.character(code)
                })
            }
            (name, &[left, right]) if let Some(condition) = character_order(name) => {
                self.instead_of_calling(callee, arguments, |this| {
                    let (left, right) =
                        (this.as_typed(left, TypeId::CHAR), this.as_typed(right, TypeId::CHAR));
                    Operand::Test(this.builder.ins().icmp(condition, left, right))
                })
            }
            ("string-ref", &[text, index]) if self.may_exit() => {
                self.instead_of_calling(callee, arguments, |this| {
                    let bytes = this.ascii_bytes(text);
                    let byte = this.byte(bytes, index);
                    this.character(byte)
                })
            }
            _ => self
                .inline_numeric(primitive, arguments)
                .or_else(|| self.inline_c_primitive(primitive, arguments))
                .or_else(|| self.leaf_primitive(primitive, arguments)),
        }
    }

    pub fn leaf_primitive(
        &mut self,
        primitive: &'static Primitive,
        arguments: &[Operand],
    ) -> Option<Operand> {
        primitive
            .leaf
            .filter(|_| arguments.len() <= REGISTER_ARGUMENTS && primitive.arity.accepts(arguments.len()))?;
        self.instead_of_calling(primitive.value(), arguments, |this| {
            let result = this.call_leaf(primitive, arguments);
            let has_succeeded = this.compare(IntCC::NotEqual, result, Value::UNBOUND);
            this.require(has_succeeded);
            Operand::Word(result, None)
        })
    }

    fn character(&mut self, code: ir::Value) -> Operand {
        Operand::Word(self.typed(TypeId::CHAR, code), Some(TypeId::CHAR))
    }

    /// The bytevector of a string that is required to have one byte for each character.
    fn ascii_bytes(&mut self, text: Operand) -> Operand {
        let text = self.as_typed(text, TypeId::STRING);
        let (bytes, characters) = (self.slot(text, Text::UTF8), self.slot(text, Text::LENGTH));
        self.as_typed(Operand::Word(bytes, None), TypeId::BYTEVECTOR);
        let length = self.slot(bytes, Bytevector::LENGTH);
        let is_ascii = self.builder.ins().icmp(IntCC::Equal, length, characters);
        self.require(is_ascii);
        Operand::Word(bytes, Some(TypeId::BYTEVECTOR))
    }
}

fn character_order(name: &str) -> Option<IntCC> {
    let operation = Binary::named(name.strip_prefix("char")?.strip_suffix('?')?)?;
    crate::arithmetic::conditions(operation).map(|(condition, _)| condition)
}
