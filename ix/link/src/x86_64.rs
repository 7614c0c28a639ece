//! The few instructions that an image needs besides compiled code.

use crate::{Function, Image, Kind, Section, Target};

const LOAD_FIRST_ARGUMENT_ADDRESS: &[u8] = &[0x48, 0x8d, 0x3d]; // lea rdi, [rip + ...]
const LOAD_R10_ADDRESS: &[u8] = &[0x4c, 0x8d, 0x15]; // lea r10, [rip + ...]
const LOAD_R11: &[u8] = &[0x4c, 0x8b, 0x1d]; // mov r11, [rip + ...]
const JUMP_TO_R11_UNLESS_ZERO: &[u8] = &[0x4d, 0x85, 0xdb, 0x74, 0x03, 0x41, 0xff, 0xe3]; // test; jz; jmp r11
const SET_R11: &[u8] = &[0x41, 0xbb]; // mov r11d, ...
const JUMP_THROUGH: &[u8] = &[0xff, 0x25]; // jmp [rip + ...]

impl Image {
    /// Has `function`, which another file defines, called with `argument` when the image is loaded.
    pub fn add_constructor(&mut self, function: &str, argument: Target, priority: Option<u16>) {
        let start = self.append(Section::Code, &[], 16);
        self.instruction(LOAD_FIRST_ARGUMENT_ADDRESS, Kind::Relative, argument);
        let end =
            self.instruction(JUMP_THROUGH, Kind::RelativeIndirect, Target::External(function.to_owned()));
        self.functions.push(Function {
            name: "esh_constructor".to_owned(),
            range: start..end,
            is_global: false,
            lines: Vec::new(),
        });
        let entry = self.append(Section::Constructors(priority), &[0; 8], 8);
        self.relocate(
            Section::Constructors(priority),
            entry,
            Kind::Absolute64,
            Target::at(Section::Code, start),
        );
    }

    /// Defines a function that jumps to the address in `cell`. While that is zero it jumps to `binder` instead,
    /// with the address of `context` in r10 and `number` in r11, which no call passes arguments in.
    pub fn add_forwarder(&mut self, name: &str, cell: Target, binder: &str, context: Target, number: u32) {
        let start = self.append(Section::Code, &[], 16);
        self.instruction(LOAD_R11, Kind::Relative, cell);
        self.append(Section::Code, JUMP_TO_R11_UNLESS_ZERO, 1);
        self.instruction(LOAD_R10_ADDRESS, Kind::Relative, context);
        self.append(Section::Code, &[SET_R11, &number.to_le_bytes()].concat(), 1);
        let end = self.instruction(JUMP_THROUGH, Kind::RelativeIndirect, Target::External(binder.to_owned()));
        self.functions.push(Function {
            name: name.to_owned(),
            range: start..end,
            is_global: true,
            lines: Vec::new(),
        });
    }

    /// Adds an instruction that ends in the distance to `target`, and gives where it ends.
    fn instruction(&mut self, opcode: &[u8], kind: Kind, target: Target) -> usize {
        self.append(Section::Code, opcode, 1);
        let operand = self.append(Section::Code, &[0; 4], 1);
        self.relocate(Section::Code, operand, kind, target);
        operand + 4
    }
}
