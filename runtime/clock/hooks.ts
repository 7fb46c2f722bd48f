/**
 * The x86-64 code that takes the place of the vDSO's three clock functions. Each asks the kernel, and adds a shift if
 * it was asked for the wall clock. Its data follows it: two slots for the shift in nanoseconds, and a byte that says
 * which is in force, since only a single byte is sure to be written at one instant.
 */
const LISTING = `
  b8 e4 00 00 00        clock_gettime:  mov eax, 228
  0f 05                                 syscall
  85 ff                                 test edi, edi              ; CLOCK_REALTIME
  74 05                                 jz wall
  83 ff 05                              cmp edi, 5                 ; CLOCK_REALTIME_COARSE
  75 5a                                 jne done
  48 89 f7              wall:           mov rdi, rsi
  41 b8 01 00 00 00                     mov r8d, 1
  eb 0d                                 jmp shift
  b8 60 00 00 00        gettimeofday:   mov eax, 96
  0f 05                                 syscall
  41 b8 e8 03 00 00                     mov r8d, 1000
  85 c0                 shift:          test eax, eax              ; rdi has seconds, and then units of r8 ns
  75 3e                                 jnz done
  48 85 ff                              test rdi, rdi
  74 39                                 jz done
  48 8d 15 50 00 00 00                  lea rdx, [slots]
  0f b6 4a 10                           movzx ecx, byte [rdx + 16]
  48 69 37 00 ca 9a 3b                  imul rsi, [rdi], 1000000000
  48 03 34 ca                           add rsi, [rdx + rcx * 8]
  48 8b 47 08                           mov rax, [rdi + 8]
  49 f7 e0                              mul r8                     ; which also clears rdx
  48 01 f0                              add rax, rsi
  b9 00 ca 9a 3b                        mov ecx, 1000000000
  48 f7 f1                              div rcx
  48 89 07                              mov [rdi], rax
  48 89 d0                              mov rax, rdx
  31 d2                                 xor edx, edx
  49 f7 f0                              div r8
  48 89 47 08                           mov [rdi + 8], rax
  31 c0                                 xor eax, eax
  c3                    done:           ret
  57                    time:           push rdi
  50                                    push rax                   ; room for a timespec
  50                                    push rax
  bf 05 00 00 00                        mov edi, 5
  48 89 e6                              mov rsi, rsp
  e8 85 ff ff ff                        call clock_gettime
  58                                    pop rax
  59                                    pop rcx
  5f                                    pop rdi
  48 85 ff                              test rdi, rdi
  74 e7                                 jz done
  48 89 07                              mov [rdi], rax
  c3                                    ret
  90                                    nop                        ; so that the slots are aligned`;

function bytesOf(listing: string): Buffer {
  return Buffer.from(
    listing
      .match(/(?<=^ +)(\w\w )+/gm)
      ?.join('')
      .replaceAll(' ', '') ?? '',
    'hex',
  );
}

export const HOOK_CODE = bytesOf(LISTING);

export const CLOCK_FUNCTIONS = ['clock_gettime', 'gettimeofday', 'time'] as const;

/** Where in the code one of those starts. */
export function hookOffsetOf(name: (typeof CLOCK_FUNCTIONS)[number]): number {
  return bytesOf(LISTING.slice(0, LISTING.lastIndexOf('\n', LISTING.indexOf(` ${name}:`)))).length;
}
