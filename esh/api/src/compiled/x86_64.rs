//! The way from the first call of an exported function to its procedure.

/// Where an exported function jumps until it has an address, with its object's header in r10 and its number in r11.
/// This keeps every register that can hold an argument, asks for the address, and goes on to it.
#[unsafe(naked)]
#[unsafe(no_mangle)]
unsafe extern "C" fn esh_object_bind() {
    std::arch::naked_asm!(
        "push rbp",
        "mov rbp, rsp",
        ".irp register, rdi, rsi, rdx, rcx, r8, r9",
        "push \\register",
        ".endr",
        "sub rsp, 128",
        ".irp number, 0, 1, 2, 3, 4, 5, 6, 7",
        "movups [rsp + 16 * \\number], xmm\\number",
        ".endr",
        "mov rdi, r10",
        "mov esi, r11d",
        "call {bind}",
        "mov r11, rax",
        ".irp number, 0, 1, 2, 3, 4, 5, 6, 7",
        "movups xmm\\number, [rsp + 16 * \\number]",
        ".endr",
        "add rsp, 128",
        ".irp register, r9, r8, rcx, rdx, rsi, rdi",
        "pop \\register",
        ".endr",
        "pop rbp",
        "jmp r11",
        bind = sym super::object::bind,
    )
}
