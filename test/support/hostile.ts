/** What a node might print: markup, the end of a CDATA section, terminal escapes, and characters that XML forbids. */
export const HOSTILE =
  '</script><img src=x onerror="alert(1)">]]>&amp; \x1b]0;title\x07\x1b[2J\x9b31m\u202e \x00\x08\ufffe\uffff end';

export const STEERS_A_TERMINAL = /[^\P{Cc}\n\t]|\p{Bidi_Control}/u;
