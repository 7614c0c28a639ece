//! The entry of every generic function on x86-64. It searches the [cache](super::cache) and jumps to the method with
//! the arguments still in their registers, so it makes no frame and a tail call stays one.

use std::arch::global_asm;

use super::Generic;
use super::cache::{self, Line};
use crate::engine::layout;
use crate::object::{Closure, Vector};
use crate::{TypeId, Value};

const WORD: usize = size_of::<Value>();

// A chain ends in #f, whose payload is zero. A type's number stands in its word where a fixnum's bits do.
global_asm!(
    r#"
    .macro esh_match_argument position, register
        movzx r10d, word ptr [rax + {words} + 2 * \position]
        xor r10d, \register
        test [rax + {masks} + 2 * \position], r10w
        jnz 2f
    .endm
    .text
    .p2align 4
    .globl esh_generic_entry
    .hidden esh_generic_entry
    .type esh_generic_entry, @function
    esh_generic_entry:
        mov rax, rdi
        shr rax, {payload_shift}
        mov rax, [rax + {cache}]
        shr rax, {payload_shift}
        lea r10d, [rdx - {typed_tag}]
        xor r11d, r11d
        test r10b, {tag_mask}
        cmovnz r10d, r11d
        and r10d, [rax + {mask}]
        mov rax, [rax + {chains} + 2 * r10]
    3:  shr rax, {payload_shift}
        jz esh_send_call
        cmp esi, [rax + {quick_count}]
        jne 2f
        esh_match_argument 0, edx
        cmp qword ptr [rax + {masks}], 0xffff
        ja 5f
    4:  mov rdi, [rax + {procedure}]
        movzx eax, di
        cmp eax, {closure}
        jne esh_dispatch_entry
        mov rax, rdi
        shr rax, {payload_shift}
        mov rax, [rax + {template}]
        shr rax, {payload_shift}
        jmp [rax + {entry}]
    5:  esh_match_argument 1, ecx
        esh_match_argument 2, r8d
        esh_match_argument 3, r9d
        jmp 4b
    2:  mov rax, [rax + {next}]
        jmp 3b
    "#,
    payload_shift = const Value::PAYLOAD_SHIFT,
    typed_tag = const Value::TYPED_TAG,
    tag_mask = const Value::TAG_MASK,
    cache = const Generic::CACHE * WORD,
    mask = const (Vector::ELEMENTS + cache::MASK) * WORD,
    chains = const (Vector::ELEMENTS + cache::CHAINS) * WORD,
    quick_count = const Line::QUICK_COUNT * WORD,
    masks = const Line::MASKS * WORD,
    words = const Line::WORDS * WORD,
    procedure = const Line::PROCEDURE * WORD,
    next = const Line::NEXT * WORD,
    closure = const TypeId::CLOSURE.word(),
    template = const Closure::TEMPLATE * WORD,
    entry = const layout::template::ENTRY,
);
