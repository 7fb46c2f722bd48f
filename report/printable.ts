/** What can steer a terminal, or make it show text in another order. */
const CONTROLS = /[^\P{Cc}\n\t]|\p{Bidi_Control}/gu;

function hexOf(character: string, digits: number): string {
  return character.charCodeAt(0).toString(16).padStart(digits, '0');
}

/** Nodes' output reaches the terminal inside findings and errors, and must not be able to steer it. */
export function printable(text: string): string {
  return text.replace(CONTROLS, (control) =>
    control <= '\xff' ? `\\x${hexOf(control, 2)}` : `\\u${hexOf(control, 4)}`,
  );
}

/** The same value as `JSON.stringify` gives, which itself escapes only the controls below the space. */
export function printableJson(value: unknown): string {
  return JSON.stringify(value).replace(CONTROLS, (control) => `\\u${hexOf(control, 4)}`);
}
