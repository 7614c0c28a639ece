//! Machine code as text, for `disassemble`.

use iced_x86::{Decoder, DecoderOptions, FastFormatter};

/// Each instruction of `code`, after its offset. Jumps give their targets as offsets too.
pub fn disassemble(code: &[u8]) -> Vec<(u32, String)> {
    let mut formatter = FastFormatter::new();
    formatter.options_mut().set_space_after_operand_separator(true);
    formatter.options_mut().set_use_hex_prefix(true);
    formatter.options_mut().set_uppercase_hex(false);
    let spell = |instruction: iced_x86::Instruction| {
        let mut text = String::new();
        formatter.format(&instruction, &mut text);
        (instruction.ip() as u32, text)
    };
    Decoder::new(u64::BITS, code, DecoderOptions::NONE).into_iter().map(spell).collect()
}
