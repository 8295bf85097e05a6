// arm64 functions with and without a frame record, for .text at 0x400000.
    .macro  function name
    .type   \name, %function
\name:
    .cfi_startproc
    .endm

    .macro  end name
    .cfi_endproc
    .size   \name, . - \name
    .endm

    .macro  caller name, callee
    function \name
    stp     x29, x30, [sp, -16]!
    .cfi_def_cfa_offset 16
    .cfi_offset 29, -16
    .cfi_offset 30, -8
    mov     x29, sp
    bl      \callee
    ldp     x29, x30, [sp], 16
    .cfi_restore 30
    .cfi_restore 29
    .cfi_def_cfa_offset 0
    ret
    end     \name
    .endm

    .global main
    caller  main, outer     // 0x400000
    caller  outer, middle   // 0x400014
    caller  middle, leaf    // 0x400028

    function leaf           // 0x40003c
    str     x19, [sp, -16]!
    .cfi_def_cfa_offset 16
    .cfi_offset 19, -16
    ldr     x19, [sp], 16
    .cfi_restore 19
    .cfi_def_cfa_offset 0
    ret
    end     leaf

    .type   no_rules, %function
no_rules:                   // 0x400048
    ret
    .size   no_rules, . - no_rules
